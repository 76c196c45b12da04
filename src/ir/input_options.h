/* An input as its caller hands it over: how it is declared, where it lies, and what it holds. */
#pragma once

#include "ir/tensor.h"

/* What the kernel may take for granted of one axis, as in nvFuser's contiguity. */
typedef enum {
    FSH_CONTIGUITY_OPEN,  /* not declared: it is contiguous whenever the bound strides are */
    FSH_CONTIGUITY_TRUE,  /* its stride is the span of the next inner axis */
    FSH_CONTIGUITY_FALSE, /* its stride is an argument of the kernel */
    FSH_CONTIGUITY_NONE,  /* a broadcast, which is expanded unless its size is a literal 1 */
} FshContiguity;

typedef enum {
    FSH_VALUES_RANDOM,
    FSH_VALUES_UNIFORM,  /* from the first scalar up to, but without, the second */
    FSH_VALUES_INTEGERS, /* likewise, but whole numbers in any dtype */
    FSH_VALUES_CONSTANT, /* the one scalar */
    FSH_VALUES_IOTA,     /* a start, then one step for row-major order or one for each axis */
    FSH_VALUES_EYE,      /* 1 where the last two coordinates are equal, else 0 */
    FSH_VALUES_LIST,     /* the elements in row-major order; NULL for a random one */
} FshValuesKind;

typedef struct {
    FshValuesKind kind;
    FshScalarList scalars;
} FshGivenValues;

/* The options of `input`. A list is empty, or has an entry for each axis. */
struct FshInputOptions {
    FshScalarList strides;
    FshIntList stride_order;            /* 0 for the innermost axis */
    FSH_LIST(FshContiguity) contiguity; /* in memory order, outermost first */
    int64_t offset;                     /* elements from an aligned address to the first one */
    bool is_cpu;
    FshGivenValues values;

    FshAxisList axes; /* the allocation domain as declared; fsh_add_input fills it in */
};

/* An axis that was split or merged takes after the innermost axis that it comes from. */
FshContiguity fsh_declared_contiguity(const FshTensor *tensor, const FshAxis *axis);

/* The order in which `strides=` alone lays the axes out, outermost first: by falling stride, while
 * the `fixed` ones, which take no memory, stay where they are. */
void fsh_order_by_stride(int rank, const int64_t *strides, const bool *fixed, int *order);
