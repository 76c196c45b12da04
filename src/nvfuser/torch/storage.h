/* A PyTorch tensor is a view of a storage. What a storage holds is known as a rule where one is
 * simple, and else element by element if it is small. Past that only its range is known, and an
 * input that is made from it has assumed values. */
#pragma once

#include "nvfuser/source/reader.h"
#include "nvfuser/torch/shape.h"

typedef enum {
    FSH_STORAGE_EMPTY, /* not written yet */
    FSH_STORAGE_RANDOM,
    FSH_STORAGE_UNIFORM,  /* reals from `first` up to `second` */
    FSH_STORAGE_INTEGERS, /* likewise, in whatever dtype; both are i64 */
    FSH_STORAGE_CONSTANT, /* `first` */
    FSH_STORAGE_RAMP,     /* place p holds `first` + p * `second` */
    FSH_STORAGE_EYE,      /* row-major, with `first` columns */
    FSH_STORAGE_LIST,
} FshTorchStorageKind;

typedef struct {
    FshValue value;
    bool is_given; /* else it is random */
} FshTorchElement;

typedef struct {
    FshTorchStorageKind kind;
    FshValue first;
    FshValue second;
    const FshTorchElement *elements; /* of a list; replaced, never changed */
    int64_t size;
    bool is_assumed;  /* random values stand in for what the paste gives */
    FshTerm *unknown; /* after a write that is not followed; else NULL */
} FshTorchStorage;

typedef struct FshTorchTensor {
    FshTorchShape shape;
    FshDType dtype;
    bool has_open_dtype; /* the paste names its dtype, and does not define that name */
    bool is_cpu;
    FshTorchStorage *storage;
} FshTorchTensor;

enum { FSH_MOST_LISTED_ELEMENTS = 1 << 14 };

/* Gives a tensor with a shape a storage of its own. */
void fsh_torch_allocate(FshReader *reader, FshTorchTensor *tensor, FshTorchStorage contents);
/* Room for a list; NULL if it would be too long. */
FshTorchElement *fsh_torch_new_elements(FshReader *reader, int64_t count);

/* Row-major element `element` of a tensor. */
FshTorchElement fsh_torch_element(const FshTorchTensor *tensor, int64_t element);

/* Each allocates `result`, which has its shape and dtype, and to which the operands broadcast. The
 * first takes FSH_OP_SET for a copy, and works in `working`. */
void fsh_torch_compute(FshReader *reader, FshTorchTensor *result, FshOperator op, FshDType working,
                       const FshTorchTensor *const *operands);
/* With values from `source`'s range or 0, in an order that is not followed. */
void fsh_torch_blur(FshReader *reader, FshTorchTensor *result, const FshTorchTensor *source);

/* Writes `source`, which broadcasts to `target`, into the storage that `target` sees. */
void fsh_torch_write(FshReader *reader, const FshTorchTensor *target, const FshTorchTensor *source);

/* What follows `values=` in an input for this tensor, or NULL if its values are random. */
const char *fsh_torch_values_text(FshReader *reader, const FshTorchTensor *tensor,
                                  bool *is_assumed);
