/* What the parts of the kernel reader share.
 *
 * The reader makes one pass over the lexemes, and builds the IR as it goes. An expression yields an
 * operand. Only scalars reach the IR; pointers, tensors' descriptions, tuples and functions are
 * resolved while reading. A call reads the text of its function again, with the arguments bound:
 *
 *     float* p; p = T0.data + i4;      p is (buffer T0, offset i4)
 *     loadGeneric<float, 4>(q, p + 8)  a copy of 4 elements from T0[i4 + 8]
 *     blockReduce<...>(T2[0], ...)     its row of runtime.def, with `out` bound to T2[0]
 *
 * A scalar that changes or comes from memory is a local buffer of one element, so that the checkers
 * follow it. The others are variables, or constants where the sizes and the launch decide them.
 *
 * The first error stays, and from then on the cursor sees nothing and operands mean nothing. The
 * parser of syntax/ cannot serve here: it drops pointer casts, and passes over what it cannot read.
 */
#pragma once

#include "nvfuser/kernel/reader.h"
#include "nvfuser/syntax/lexeme.h"

typedef enum {
    FSH_NV_TYPE_SCALAR,
    FSH_NV_TYPE_BYTES, /* void or char, behind a pointer */
    FSH_NV_TYPE_AUTO,
    FSH_NV_TYPE_DEDUCED, /* a template's parameter that no argument has decided yet */
    FSH_NV_TYPE_ARRAY,
    FSH_NV_TYPE_TENSOR,
    FSH_NV_TYPE_HOST_SCALAR, /* CpuScalarTensor */
    FSH_NV_TYPE_DIM3,
} FshNvTypeKind;

typedef struct {
    FshNvTypeKind kind;
    FshDType dtype;
    const char *name; /* as it was spelled */
    int64_t length;   /* of an array */
    int rank;
    int stride_count;
    bool is_const;
    bool is_shared;
    bool is_pointer;
    bool is_reference;
} FshNvType;

typedef enum {
    FSH_NV_IS_NOTHING,
    FSH_NV_IS_SCALAR,  /* `expr` */
    FSH_NV_IS_POINTER, /* to element `expr` of `buffer`, or to an array of `length` there */
    FSH_NV_IS_NULL,
    FSH_NV_IS_ARRAY,   /* `length` elements of `buffer` from `expr` on */
    FSH_NV_IS_BYTES,   /* a pointer to byte `expr` of shared memory */
    FSH_NV_IS_ADDRESS, /* what toSmem gives: an integer that means byte `expr` of `buffer` */
    FSH_NV_IS_TENSOR,  /* `items` are its fields, by FshNvField */
    FSH_NV_IS_TUPLE,   /* of `items`. Subscripts, sums and assignments apply to each */
    FSH_NV_IS_TYPE,
    FSH_NV_IS_FUNCTION, /* `name` with the template arguments `items`, or the lambda at `code` */
    FSH_NV_IS_OBJECT,   /* of the class `name` */
} FshNvOperandKind;

typedef enum { FSH_NV_DATA, FSH_NV_SIZES, FSH_NV_STRIDES, FSH_NV_FIELD_COUNT } FshNvField;

typedef struct FshNvOperand FshNvOperand;
typedef struct FshNvBinding FshNvBinding;
typedef FSH_LIST(FshNvOperand) FshNvOperandList;

struct FshNvOperand {
    FshNvOperandKind kind;
    const FshExpr *expr;
    bool is_place;   /* a scalar that can be assigned */
    bool is_scratch; /* bytes that the runtime functions use */
    FshBuffer *buffer;
    int64_t length;
    FshNvOperandList items;
    FshNvOperand *field;   /* where a tensor's field that has no value yet will get one */
    const FshNvType *type; /* of a type, or of a tensor */
    const char *name;
    const FshLexeme *code;
    const FshNvBinding *members; /* of an object, or of a method's */
};

struct FshNvBinding {
    const char *name;
    FshNvOperand value;
    int frame; /* 0 for a name that every function sees */
    int scope;
    FshNvBinding *previous; /* in the order of declaration */
    FshNvBinding *hidden;   /* of the same name */
};

/* The kernel, or one call of a function or a lambda. */
typedef struct {
    int id;
    bool is_runtime;
    bool is_kernel;
    int loops; /* open ones */
} FshNvFrame;

typedef struct {
    FshArena *arena; /* lasts only while reading */
    FshKernelBuilder *builder;
    const FshNvKernel *source;
    FshKernel *kernel;
    GError *error;

    const FshLexeme *at;
    int nesting;
    int64_t fuel;
    GHashTable *weights; /* FshExpr to its size as a tree */

    GHashTable *bindings;
    FshNvBinding *newest;
    int scope;
    int scope_count; /* numbers frames too */
    FshNvFrame frame;
    GHashTable *assigned; /* the names in the kernel's text that change after their first value */

    FshBlock *block;         /* where statements go */
    int dead_arms;           /* open operands of `?:` that a constant rules out */
    GHashTable *definitions; /* a runtime function's text to its lexemes */
    const char *callee;      /* the runtime function that the kernel is calling, or NULL */
    FshPosition call;
    int64_t local_bytes;        /* of the open scopes */
    FshBufferList wide_indices; /* tensors of `nvfuser_index_t` that fsh holds in more bits */
    bool has_clusters;
} FshNvTranslator;
