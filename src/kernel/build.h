/* Makes the variables, buffers, expressions and statements of one program. */
#pragma once

#include "kernel/provenance.h"

typedef struct {
    FshArena *arena;
    /* Every pass walks the statements and their expressions, so they lie close together. */
    FshArena *stmt_arena;
    FshArena *expr_arena;
    FshProgram *program;
    GHashTable *exprs;
    GHashTable *names;
    GHashTable *functions;        /* by the name that was asked for */
    FshStmtProvenance provenance; /* of the statements made from now on */
    /* The device function being written. Its names need not be unique in the program. */
    FshFunction *function;
    FshStmtProvenance callers_provenance;
} FshKernelBuilder;

FshKernelBuilder *fsh_kernel_builder_new(FshArena *arena);

/* `wanted`, changed as little as CUDA and the names given so far require. */
const char *fsh_unique_name(FshKernelBuilder *builder, const char *wanted);
FshVariable *fsh_variable_new(FshKernelBuilder *builder, const char *name, FshDType dtype);
FshVariable *fsh_argument_new(FshKernelBuilder *builder, const char *name, FshValue value,
                              const char *meaning);
FshBuffer *fsh_buffer_new(FshKernelBuilder *builder, const char *name, FshDType dtype,
                          FshMemory memory, FshBufferRole role, int64_t size);

/* False if there is one of that name already. Otherwise fsh_end_function must follow. */
bool fsh_begin_function(FshKernelBuilder *builder, const char *name, const char *comment,
                        FshFunction **function);
const FshExpr *fsh_add_parameter(FshKernelBuilder *builder, const char *name, FshDType dtype,
                                 bool is_mutable);
FshBuffer *fsh_add_pointer(FshKernelBuilder *builder, const char *name, FshDType dtype,
                           FshMemory memory);
void fsh_end_function(FshKernelBuilder *builder);

const FshExpr *fsh_constant(FshKernelBuilder *builder, FshValue value);
/* An integer as a constant of any dtype. */
const FshExpr *fsh_number(FshKernelBuilder *builder, int64_t value, FshDType dtype);
const FshExpr *fsh_read(FshKernelBuilder *builder, const FshVariable *variable);
/* The same, for an index known to lie in [0, most]. */
const FshExpr *fsh_read_index(FshKernelBuilder *builder, const FshVariable *variable, int64_t most);
const FshExpr *fsh_hardware(FshKernelBuilder *builder, FshExprKind kind, FshParallelType type,
                            int64_t most);
const FshExpr *fsh_load(FshKernelBuilder *builder, FshAccess access);
const FshExpr *fsh_cast(FshKernelBuilder *builder, const FshExpr *expr, FshDType dtype);

/* These fold constants and do no algebra: for that, see algebra.h. */
const FshExpr *fsh_operation(FshKernelBuilder *builder, FshOperator op,
                             const FshExpr *const *operands, FshDType dtype);
const FshExpr *fsh_binary(FshKernelBuilder *builder, FshOperator op, const FshExpr *a,
                          const FshExpr *b);
const FshExpr *fsh_where(FshKernelBuilder *builder, const FshExpr *condition, const FshExpr *a,
                         const FshExpr *b);
/* NULL stands for true, in the operands and in the result. */
const FshExpr *fsh_both(FshKernelBuilder *builder, const FshExpr *a, const FshExpr *b);

/* An operation on indices, which cannot overflow, with the bounds that the caller worked out. */
const FshExpr *fsh_index_operation(FshKernelBuilder *builder, FshOperator op, const FshExpr *a,
                                   const FshExpr *b, int64_t least, int64_t most);
bool fsh_is_constant(const FshExpr *expr, int64_t value);

/* Each of these appends a statement to `block` and returns it. */
FshStmt *fsh_append(FshKernelBuilder *builder, FshBlock *block, FshStmtKind kind);
FshStmt *fsh_append_copy_of(FshKernelBuilder *builder, FshBlock *block, const FshStmt *stmt);
FshStmt *fsh_append_declare(FshKernelBuilder *builder, FshBlock *block, FshBuffer *buffer);
FshStmt *fsh_append_for(FshKernelBuilder *builder, FshBlock *block, FshVariable *variable,
                        const FshExpr *stop);
FshStmt *fsh_append_if(FshKernelBuilder *builder, FshBlock *block, const FshExpr *condition);
/* Without its arguments. `result` names the variable of a function that has one. */
FshStmt *fsh_append_call(FshKernelBuilder *builder, FshBlock *block, const FshFunction *function,
                         const char *result);
/* `place` is a load or a mutable variable. */
FshStmt *fsh_append_assign(FshKernelBuilder *builder, FshBlock *block, const FshExpr *place,
                           const FshExpr *value);

FshBuffer *fsh_append_view(FshKernelBuilder *builder, FshBlock *block, const char *name,
                           FshDType dtype, FshBuffer *storage);

/* These declare a variable and return a read of it. */
const FshExpr *fsh_let(FshKernelBuilder *builder, FshBlock *block, const char *name,
                       const FshExpr *value);
const FshExpr *fsh_let_mutable(FshKernelBuilder *builder, FshBlock *block, const char *name,
                               const FshExpr *value);
