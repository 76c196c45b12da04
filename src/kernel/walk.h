/* Visits and rewrites the statements and expressions of the kernel IR. */
#pragma once

#include "kernel/build.h"

/* Every statement in `block`, each before those inside it. */
typedef void (*FshStmtVisitor)(FshStmt *stmt, void *data);
void fsh_visit_stmts(FshBlock block, FshStmtVisitor visit, void *data);

/* Whether it holds for `stmt` or a statement inside it. */
typedef bool (*FshStmtTest)(const FshStmt *stmt, const void *data);
bool fsh_stmt_contains(const FshStmt *stmt, FshStmtTest holds, const void *data);

/* The buffers that `stmt` itself touches. `index` is NULL for one that it hands to a function. */
typedef void (*FshAccessVisitor)(FshAccess access, bool is_write, void *data);
void fsh_visit_accesses(const FshStmt *stmt, FshAccessVisitor visit, void *data);

/* Replaces each expression that `stmt` itself executes by what `map` returns. */
typedef const FshExpr *(*FshExprMap)(const FshExpr *expr, void *data);
void fsh_map_exprs(FshKernelBuilder *builder, FshStmt *stmt, FshExprMap map, void *data);

/* A load's index or an operation's operands. Returns how many. */
int fsh_expr_parts(const FshExpr *expr, const FshExpr **parts);

/* Adds to `seen` each part of `expr` that is not there yet, and visits the variables among them. */
typedef void (*FshVariableVisitor)(const FshVariable *variable, void *data);
void fsh_visit_variables(const FshExpr *expr, GHashTable *seen, FshVariableVisitor visit,
                         void *data);

/* Puts `value` for `variable`, in coordinates too, and simplifies. */
const FshExpr *fsh_substitute(FshKernelBuilder *builder, const FshExpr *expr,
                              const FshVariable *variable, const FshExpr *value);
void fsh_substitute_in_block(FshKernelBuilder *builder, FshBlock block, const FshVariable *variable,
                             const FshExpr *value);

/* Appends a deep copy of `stmt` to `block`. */
FshStmt *fsh_append_clone(FshKernelBuilder *builder, FshBlock *block, const FshStmt *stmt);
