/* The arguments and results of PyTorch's calls: sizes, dtypes, devices and memory formats. */
#pragma once

#include "nvfuser/torch/storage.h"

typedef struct {
    FshDType dtype;
    bool has_dtype;
    bool has_open_dtype;
    bool has_device;
    bool is_cpu;
    FshTorchFormat format;
    bool copies;
} FshTorchOptions;

/* Reads the positional arguments from `first` on, and all keywords but `own`, as options. False if
 * one is no option that is followed. */
bool fsh_torch_options(const FshPasteCall *call, int first, const char *own,
                       FshTorchOptions *options);
void fsh_torch_take_options(FshTorchTensor *tensor, const FshTorchOptions *options);
/* A tensor with no axes or storage yet, on the default device, in the default real dtype. */
FshTorchTensor fsh_torch_default(FshReader *reader);

/* Calls on C++'s TensorOptions, and those that name or choose a dtype or a device; else NULL. */
FshTerm *fsh_call_torch_options(FshPasteCall *call);
FshTerm *fsh_torch_options_of(FshReader *reader, const FshTorchTensor *tensor);
/* The name of a dtype among the arguments that fsh lacks, or NULL. */
const char *fsh_torch_missing_dtype(const FshPasteCall *call);

/* One list, or integers, from argument `*position` on, which moves past them. Yields how many there
 * are, or -1. */
int fsh_torch_integers(const FshPasteCall *call, int *position, const char *keywords,
                       int64_t *values);
/* Leaves `value` as it is if the argument is absent or None. False if it is no integer. */
bool fsh_torch_integer(const FshPasteCall *call, int position, const char *keywords,
                       int64_t *value);
/* A number, or a known tensor with one element. */
bool fsh_torch_number(const FshTerm *term, FshValue *value);
/* A tensor as it is, and a number as a tensor with no axes. False for anything else. */
bool fsh_torch_operand(FshReader *reader, const FshTerm *term, FshTorchTensor *operand);

/* NULL if PyTorch would refuse the tensor. */
FshTerm *fsh_torch_term(FshReader *reader, const FshTorchTensor *tensor);
