/* Finds what a word names. Each error points at the word and suggests a near spelling. */
#pragma once

#include "base/word.h"
#include "ir/fusion.h"
#include "lang/syntax.h"

FshTensor *fsh_find_tensor(const FshFusion *fusion, const char *name, FshPosition position,
                           GError **error);
/* T2_s, T2_s_float or T2_s_float[iS6{2}], as nvFuser and fsh print T2; or NULL. */
FshTensor *fsh_find_printed_tensor(const FshFusion *fusion, const char *text);
/* Fails unless the tensor is an input or reaches an output. This walks the fusion. */
bool fsh_check_live(const FshFusion *fusion, const FshTensor *tensor, FshPosition position,
                    GError **error);

/* T2[1], T2.root[0] or iS11, parsed or as a word. */
FshAxis *fsh_find_axis(const FshFusion *fusion, const FshNode *node, GError **error);
FshAxis *fsh_read_axis(const FshFusion *fusion, const FshWord *word, GError **error);

/* The position of the word among the NULL-terminated `choices`, or -1 with an error. */
int fsh_find_choice(const char *word, FshPosition position, const char *const *choices,
                    GError **error);

/* "unknown KIND 'WORD'", then the suggestion if there is one, or else the hint. Yields false. */
bool fsh_fail_unknown(GError **error, const char *kind, const FshSuggestion *suggestion,
                      const char *hint);
void fsh_suggest_tensors(FshSuggestion *suggestion, const FshFusion *fusion);
void fsh_suggest_symbols(FshSuggestion *suggestion, const FshFusion *fusion);
