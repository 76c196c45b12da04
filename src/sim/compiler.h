/* What the parts of the simulator's compiler share. */
#pragma once

#include "sim/code.h"

/* A loop, function or kernel that some lanes may leave early. */
typedef struct FshExit FshExit;
struct FshExit {
    bool is_loop;
    FshRegister stays;  /* false in the lanes that have left */
    FshRegister result; /* of a function that has one */
    FshExit *outer;
};

typedef struct {
    FshArena *arena;
    const FshProgram *program;
    FshCode *code;
    bool checks;
    bool is_observed;

    const FshPoint *point; /* the statement being compiled */
    const FshBinding *scope;
    GHashTable *bindings;   /* FshVariable or FshBuffer to its innermost FshBinding */
    GHashTable *computed;   /* FshExpr to FshRegister, within one statement */
    GHashTable *invariants; /* what a value is made of, as GBytes, to its FshRegister */
    int64_t stack_top;
    int64_t flags; /* of the present mask */
    int mask_depth;
    int loop_depth;
    FshExit *exit;  /* the innermost */
    bool in_while;  /* in its condition */
    int lazy_depth; /* inside operands that not every lane evaluates */
    bool in_coordinates;
    bool lacks_variable; /* a coordinate named one that is out of scope */
} FshCompiler;

/* The lanes where a condition holds, up to fsh_end_branch. */
typedef struct {
    bool is_varying;
    int jump; /* the instruction that skips the branch */
    int64_t flags;
    int64_t outer_flags;
} FshBranch;

/* emit.c */
int fsh_emit(FshCompiler *compiler, FshInstruction instruction);
void fsh_aim_here(FshCompiler *compiler, int jump);
int64_t fsh_register_bytes(const FshCompiler *compiler, FshDType dtype, bool is_varying);
FshRegister fsh_stack_registers(FshCompiler *compiler, FshDType dtype, bool is_varying, int count);
FshRegister fsh_lasting_registers(FshCompiler *compiler, FshDType dtype, bool is_varying,
                                  int64_t count);
FshRegister fsh_nth_register(const FshCompiler *compiler, FshRegister first, int n);
FshRegister fsh_emit_constant(FshCompiler *compiler, FshValue value);
FshRegister fsh_emit_integer(FshCompiler *compiler, FshDType dtype, int64_t value);
FshRegister fsh_emit_varying(FshCompiler *compiler, FshRegister value);
FshRegister fsh_emit_cast(FshCompiler *compiler, FshRegister value, FshDType dtype);
FshRegister fsh_emit_operator(FshCompiler *compiler, FshOperator op, const FshRegister *operands);
FshRegister fsh_emit_binary(FshCompiler *compiler, FshOperator op, FshRegister a, FshRegister b);
/* Idle lanes of `to` keep their values if `is_masked`, and are spoiled otherwise. */
void fsh_emit_move(FshCompiler *compiler, FshRegister to, FshRegister from, bool is_masked);
FshBranch fsh_begin_branch(FshCompiler *compiler, FshRegister condition, bool wanted);
void fsh_switch_branch(FshCompiler *compiler, FshBranch *branch);
void fsh_end_branch(FshCompiler *compiler, FshBranch branch);

/* compile_expr.c */
void fsh_push_binding(FshCompiler *compiler, FshBinding binding);
void fsh_leave_scope(FshCompiler *compiler, const FshBinding *outer);
const FshBuffer *fsh_actual_buffer(const FshCompiler *compiler, const FshBuffer *buffer);
FshHome *fsh_find_home(FshCompiler *compiler, const FshBuffer *buffer);
FshRegister fsh_compile_expr(FshCompiler *compiler, const FshExpr *expr);
/* A site with its index and coordinates computed. */
FshSite *fsh_compile_site(FshCompiler *compiler, const FshAccess *access, int width,
                          bool is_vector);
/* One element, also through a view. */
void fsh_compile_store(FshCompiler *compiler, const FshAccess *access, FshRegister value);
FshRegister fsh_emit_load(FshCompiler *compiler, FshSite *site);
void fsh_emit_store(FshCompiler *compiler, FshSite *site, FshRegister value);
