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
