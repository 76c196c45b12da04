/* nvFuser's words for dtypes, parallel types and operators, for the readers and the exporters. */
#pragma once

#include "ir/copy_kind.h"
#include "nvfuser/import.h"

/* These take the spelling of any kind of paste, and of PyTorch. */
bool fsh_read_dtype(const char *word, FshDType *dtype);
bool fsh_read_parallel_type(const char *word, FshParallelType *type);
bool fsh_read_copy_kind(const char *word, FshCopyKind *kind);
bool fsh_read_cache_op(const char *word, FshCacheOp *cache);
/* The operator of a reduction or a scan. */
bool fsh_read_reduction(const char *word, FshOperator *op);
/* Whether a reduction in `dtype` that starts from `value` has the results of one without. */
bool fsh_is_identity(FshOperator op, FshValue value, FshDType dtype);
/* The fsh function for an element-wise operation or its sign, or NULL. */
const char *fsh_read_operator(const char *word, int arity);
/* The same as an expression in which $N is the Nth operand; some take several operations. */
const char *fsh_read_elementwise(FshArena *arena, const char *word, int arity);

const char *fsh_spell_dtype(FshDType dtype);                          /* "BFloat16" */
const char *fsh_spell_torch_dtype(FshDType dtype, FshPasteKind kind); /* "bfloat16", "kBFloat16" */
const char *fsh_spell_parallel_type(FshParallelType type, FshPasteKind kind);
/* These are NULL if Python has no word for it. */
const char *fsh_spell_copy_kind(FshCopyKind copy, FshPasteKind kind); /* "cp_async", "CpAsync" */
const char *fsh_spell_cache_op(FshCacheOp cache, FshPasteKind kind);
const char *fsh_spell_reduction(FshOperator op); /* "Add" */

FshStep fsh_copy_kind_step(const char *name, FshCopyKind kind, FshCacheOp cache);

/* A number as fsh, Python and C++ all read it back, unless it is a bool or not finite. */
const char *fsh_spell_number(FshArena *arena, FshValue value);
