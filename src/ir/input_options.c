#include "ir/input_options.h"

FshContiguity fsh_declared_contiguity(const FshTensor *tensor, const FshAxis *axis)
{
    if (axis->kind == FSH_AXIS_BROADCAST)
        return FSH_CONTIGUITY_NONE;
    if (!tensor->options || !tensor->options->contiguity.count)
        return FSH_CONTIGUITY_OPEN;
    while (axis->definition) {
        const FshTransform *transform = axis->definition;
        axis = transform->inputs[transform->input_count - 1];
        if (axis->kind == FSH_AXIS_BROADCAST)
            axis = transform->inputs[0];
    }
    int place = fsh_axis_position(tensor->options->axes, axis);
    return place < 0 ? FSH_CONTIGUITY_OPEN : tensor->options->contiguity.items[place];
}

void fsh_order_by_stride(int rank, const int64_t *strides, const bool *fixed, int *order)
{
    for (int i = 0; i < rank; i++) {
        order[i] = i;
        for (int at = i, j = i - 1; j >= 0 && !fixed[i]; j--) {
            if (fixed[order[j]] || strides[order[j]] >= strides[i])
                continue;
            order[at] = order[j];
            order[j] = i;
            at = j;
        }
    }
}
