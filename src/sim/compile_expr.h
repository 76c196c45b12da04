/* Compiles expressions and memory accesses to register code. */
#pragma once

#include "sim/compiler.h"

void fsh_push_binding(FshCompiler *compiler, FshBinding binding);
void fsh_leave_scope(FshCompiler *compiler, const FshBinding *outer);
const FshBuffer *fsh_actual_buffer(const FshCompiler *compiler, const FshBuffer *buffer);
FshStorageSlot *fsh_find_storage_slot(FshCompiler *compiler, const FshBuffer *buffer);
FshRegister fsh_compile_expr(FshCompiler *compiler, const FshExpr *expr);

/* A site with its index and coordinates computed. */
FshSite *fsh_compile_site(FshCompiler *compiler, const FshAccess *access, int width,
                          bool is_vector);

/* One element, also through a view. */
void fsh_compile_store(FshCompiler *compiler, const FshAccess *access, FshRegister value);
FshRegister fsh_emit_load(FshCompiler *compiler, FshSite *site);
void fsh_emit_store(FshCompiler *compiler, FshSite *site, FshRegister value);
