#include "nvfuser/torch/reduction.h"

#include "nvfuser/calls/domain.h"
#include "nvfuser/torch/argument.h"

/* `reduced` has a bit for each axis. */
static FshTerm *reduce(FshPasteCall *call, uint64_t reduced, bool keeps_axes, FshDType dtype)
{
    const FshTorchTensor *source = call->self->array;
    FshTorchTensor result = *source;
    result.dtype = dtype;
    result.shape = (FshTorchShape){0};
    for (int dim = 0; dim < source->shape.rank; dim++)
        if (keeps_axes || !(reduced >> dim & 1))
            result.shape.sizes[result.shape.rank++] =
                reduced >> dim & 1 ? 1 : source->shape.sizes[dim];
    fsh_torch_lay_out(&result.shape, FSH_TORCH_CONTIGUOUS);
    fsh_torch_blur(call->reader, &result, source);
    return fsh_torch_term(call->reader, &result);
}

static FshTerm *reduction(FshPasteCall *call)
{
    const FshTorchTensor *source = call->self->array;
    const FshTerm *axes = fsh_call_argument(call, 0, "dim");
    const FshTerm *keeps = fsh_call_argument(call, 1, "keepdim");
    int64_t dims[FSH_MAX_RANK];
    int count = !fsh_term_is_given(axes)          ? 0
                : fsh_term_as_integer(axes, dims) ? 1
                                                  : fsh_term_as_integers(axes, dims);
    uint64_t reduced = count ? 0 : UINT64_MAX;
    for (int i = 0; i < count; i++) {
        if (!fsh_wrap_position(&dims[i], source->shape.rank) || reduced >> dims[i] & 1)
            return NULL;
        reduced |= UINT64_C(1) << dims[i];
    }
    return count >= 0 && (!keeps || keeps->kind == FSH_TERM_NUMBER)
               ? reduce(call, reduced, fsh_term_is_true(keeps), source->dtype)
               : NULL;
}

/* Yields the result, the mean and the reciprocal of the deviation. */
static FshTerm *layer_norm(FshPasteCall *call)
{
    const FshTorchTensor *source = call->self->array;
    int64_t sizes[FSH_MAX_RANK];
    int kept = source->shape.rank - fsh_term_as_integers(fsh_call_argument(call, 0, ""), sizes);
    if (kept < 0 || kept >= source->shape.rank)
        return NULL;
    FshDType wide = fsh_dtype_is_narrow(source->dtype) && !source->is_cpu ? FSH_F32 : source->dtype;
    return fsh_term_container(call->reader, FSH_TUPLE,
                              FSH_TERMS(reduce(call, 0, true, source->dtype),
                                        reduce(call, UINT64_MAX << kept, true, wide),
                                        reduce(call, UINT64_MAX << kept, true, wide)));
}

FshTerm *fsh_call_torch_reduction(FshPasteCall *call)
{
    static const FshSignatureRow rows[] = {{"sum mean amax amin", 0, 2, "dim keepdim", reduction},
                                           {"native_layer_norm", 4, 4, "", layer_norm}};
    const FshTorchTensor *source = call->self->array;
    bool is_random =
        source->storage->kind == FSH_STORAGE_RANDOM || source->storage->kind == FSH_STORAGE_UNIFORM;
    return is_random && fsh_dtype_is_real(source->dtype) && fsh_torch_count(&source->shape) > 0
               ? fsh_call_by_signature(call, rows, G_N_ELEMENTS(rows))
               : NULL;
}
