/* The values of the kernel IR: variables, buffers and expressions without side effects. */
#pragma once

#include "base/saturating.h"
#include "ir/tensor.h"

typedef struct FshExpr FshExpr;
typedef struct FshBuffer FshBuffer;
typedef FSH_LIST(const FshExpr *) FshExprList;
typedef FSH_LIST(FshBuffer *) FshBufferList;

/* A scalar of one thread. Names are unique in the program and valid in CUDA. */
typedef struct {
    int id; /* dense in the program */
    const char *name;
    FshDType dtype;
    bool is_mutable;         /* some statement assigns it. A parameter is then a reference */
    bool is_argument;        /* passed to the kernel at launch */
    FshValue argument_value; /* under the present bindings */
    const char *meaning;     /* of an argument: "extent N", "stride 1 of T0" */
} FshVariable;
typedef FSH_LIST(FshVariable *) FshVariableList;

typedef enum {
    FSH_BUFFER_INPUT,
    FSH_BUFFER_OUTPUT,
    FSH_BUFFER_INTERMEDIATE, /* holds a tensor, and starts uninitialised */
    FSH_BUFFER_SCRATCH,      /* holds no tensor, and starts uninitialised */
    FSH_BUFFER_COUNTER,      /* global integers; the host zeroes it before each launch */
    FSH_BUFFER_PARAMETER,    /* a device function's pointer */
    FSH_BUFFER_VIEW,         /* the bytes of `storage`, as elements that are at least as wide */
} FshBufferRole;

struct FshBuffer {
    int id; /* dense in the program */
    const char *name;
    FshDType dtype;
    FshMemory memory;
    FshBufferRole role;
    /* The array that it holds all or part of. The rank is -1 if it holds none. */
    int rank;
    const int64_t *shape;
    bool is_whole;          /* global, with every element of that array */
    const int64_t *strides; /* if it is whole, and the array's axes are not split or merged */
    int lead;               /* bytes from a device's aligned allocation to its first element */
    const char *meaning;    /* for its parameter's comment: "f32[N, 4]" */
    int64_t size;           /* elements under the present bindings, stages and padding included */
    int alignment;          /* bytes that its start must be a multiple of */
    bool is_scalar;         /* local and of one element: printed as a plain variable */
    bool is_volatile;       /* other blocks write it during the launch */
    /* The earlier local or global buffer whose memory this one reuses, or NULL. */
    FshBuffer *storage;
    /* A shared buffer's bytes from the start of the block's memory. Where sizes are symbolic the
     * kernel gets it through `offset_argument`. */
    int64_t offset;
    FshVariable *offset_argument;
};

/* False for a name of another buffer's elements. */
static inline bool fsh_has_own_elements(const FshBuffer *buffer)
{
    return buffer->role != FSH_BUFFER_PARAMETER && buffer->role != FSH_BUFFER_VIEW;
}

static inline int64_t fsh_buffer_bytes(const FshBuffer *buffer)
{
    return fsh_saturating_mul(buffer->size, fsh_dtype_bytes(buffer->dtype));
}

/* The buffer that owns the memory which `buffer` reuses, or `buffer` itself. */
static inline const FshBuffer *fsh_root_buffer(const FshBuffer *buffer)
{
    while (buffer->storage)
        buffer = buffer->storage;
    return buffer;
}

/* One element of a buffer. The coordinates are not printed or executed: they let a debugger speak
 * of tensor elements. There is one for each axis of the buffer's shape, or none. One more, if there
 * is, is a bool: whether the access is of an element at all. */
typedef struct {
    FshBuffer *buffer;
    const FshExpr *index;
    FshExprList coordinates;
} FshAccess;

typedef enum {
    FSH_EXPR_CONSTANT,
    FSH_EXPR_VARIABLE,
    FSH_EXPR_HARDWARE_INDEX, /* threadIdx.x and its kin, as a signed integer of `dtype` */
    FSH_EXPR_HARDWARE_SIZE,  /* blockDim.x and its kin, likewise */
    FSH_EXPR_LOAD,
    /* The operands have the dtype that the operator works in, which is a half only for set, cast
     * and where. Where, and, or evaluate only the operands that they need, as in C. Integer
     * division by zero happens only in values that nothing uses, and must not trap. The bitwise
     * or of two reals is that of their bits. */
    FSH_EXPR_OPERATION,
} FshExprKind;

/* Interned, except for loads, so that equal indices are one pointer. */
struct FshExpr {
    int id; /* dense in the program */
    FshExprKind kind;
    FshDType dtype;
    bool is_stable;           /* no load and no mutable variable in it */
    bool is_index_operation;  /* on indices, so it cannot overflow */
    uint16_t operation_count; /* as a tree, loads' indices apart; stops at UINT16_MAX */
    int rank; /* grows with the depth of the innermost loop whose index is in it; 0 for none */
    /* For stable integers, bounds that hold in every thread at any size. */
    int64_t least;
    int64_t most;
    FshValue value;
    const FshVariable *variable;
    FshParallelType hardware;
    FshAccess access;
    FshOperator op;
    const FshExpr *operands[3];
};

/* Each reshape doubles an index's tree, so a long one must be walked once and written once. A short
 * one is quicker to walk again than to look up. */
static inline bool fsh_is_long_expr(const FshExpr *expr)
{
    return expr->operation_count >= 32;
}

/* Evaluates the leaves that are not constants or arguments. */
typedef FshValue (*FshLeafReader)(const FshExpr *leaf, void *data);
FshValue fsh_expr_evaluate(const FshExpr *expr, FshLeafReader read, void *data);
