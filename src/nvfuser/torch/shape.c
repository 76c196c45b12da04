#include "nvfuser/torch/shape.h"

#include <glib.h>

#include "base/saturating.h"

int64_t fsh_torch_count(const FshTorchShape *shape)
{
    int64_t count = 1;
    for (int dim = 0; dim < shape->rank; dim++)
        count = fsh_saturating_mul(count, shape->sizes[dim]);
    return count;
}

int64_t fsh_torch_reach(const FshTorchShape *shape)
{
    int64_t reach = fsh_saturating_add(shape->offset, 1);
    for (int dim = 0; dim < shape->rank; dim++)
        reach = fsh_saturating_add(reach,
                                   fsh_saturating_mul(shape->strides[dim], shape->sizes[dim] - 1));
    return fsh_torch_count(shape) ? reach : 0;
}

/* `order` lists the axes from the innermost. */
static void pack(FshTorchShape *shape, const int *order)
{
    int64_t span = 1;
    for (int i = 0; i < shape->rank; i++) {
        shape->strides[order[i]] = span;
        span = fsh_saturating_mul(span, MAX(shape->sizes[order[i]], 1));
    }
    shape->offset = 0;
}

static bool pack_as(FshTorchShape *shape, FshTorchFormat format)
{
    bool has_channels = format != FSH_TORCH_CONTIGUOUS;
    if (has_channels && shape->rank != (format == FSH_TORCH_CHANNELS_LAST ? 4 : 5))
        return false;
    int order[FSH_MAX_RANK] = {0};
    for (int i = 0, last = shape->rank - 1; i <= last; i++)
        order[i] = !has_channels || i == last ? last - i : i == 0 ? 1 : last + 1 - i;
    pack(shape, order);
    return true;
}

bool fsh_torch_same_strides(const FshTorchShape *a, const FshTorchShape *b)
{
    for (int dim = 0; dim < a->rank; dim++)
        if (a->sizes[dim] != 1 && a->strides[dim] != b->strides[dim])
            return false;
    return true;
}

bool fsh_torch_has_format(const FshTorchShape *shape, FshTorchFormat format)
{
    FshTorchShape packed = *shape;
    if (format == FSH_TORCH_CONTIGUOUS && fsh_torch_count(shape) == 0)
        return true;
    return pack_as(&packed, format) && fsh_torch_same_strides(shape, &packed);
}

/* Positive if axis `a` should lie outside axis `b`, negative if inside, and 0 if nothing says. */
static int compare_axes(const FshTorchShape *operands, int count, int a, int b)
{
    for (int i = 0; i < count; i++) {
        const int64_t *strides = operands[i].strides;
        if (strides[a] == 0 || strides[b] == 0)
            continue;
        if (strides[a] != strides[b])
            return strides[a] > strides[b] ? 1 : -1;
        if (operands[i].sizes[a] > operands[i].sizes[b])
            return 1;
    }
    return 0;
}

/* The comparison is no ordering, so the result depends on this being an insertion sort. */
static void pack_like(FshTorchShape *shape, const FshTorchShape *operands, int count)
{
    int order[FSH_MAX_RANK] = {0};
    for (int i = 0; i < shape->rank; i++) {
        order[i] = shape->rank - 1 - i;
        for (int at = i, j = i - 1; j >= 0; j--) {
            int verdict = compare_axes(operands, count, order[j], order[at]);
            if (verdict < 0)
                break;
            if (verdict == 0)
                continue;
            int moved = order[at];
            order[at] = order[j];
            order[j] = moved;
            at = j;
        }
    }
    pack(shape, order);
}

bool fsh_torch_is_dense(const FshTorchShape *shape)
{
    int64_t count = fsh_torch_count(shape);
    for (int64_t span = 1; span < count;) {
        int dim = 0;
        while (dim < shape->rank && (shape->sizes[dim] == 1 || shape->strides[dim] != span))
            dim++;
        if (dim == shape->rank)
            return false;
        span = fsh_saturating_mul(span, shape->sizes[dim]);
    }
    return true;
}

bool fsh_torch_may_overlap(const FshTorchShape *shape)
{
    for (int dim = 0; dim < shape->rank; dim++) {
        FshTorchShape inner = *shape;
        inner.offset = 0;
        for (int i = 0; i < shape->rank; i++)
            if (i == dim || shape->strides[i] > shape->strides[dim])
                inner.sizes[i] = MIN(inner.sizes[i], 1);
        if (shape->sizes[dim] > 1 && shape->strides[dim] < fsh_torch_reach(&inner))
            return true;
    }
    return false;
}

bool fsh_torch_lay_out(FshTorchShape *shape, FshTorchFormat format)
{
    if (format != FSH_TORCH_PRESERVE)
        return pack_as(shape, format);
    FshTorchShape old = *shape;
    shape->offset = 0;
    if (!fsh_torch_is_dense(shape))
        pack_like(shape, &old, 1);
    return true;
}

/* The old axes fall into runs that are contiguous in themselves. A view exists if no new axis
 * straddles two runs. */
bool fsh_torch_view(const FshTorchShape *old, FshTorchShape *view)
{
    if (fsh_torch_count(old) != fsh_torch_count(view))
        return false;
    pack_as(view, FSH_TORCH_CONTIGUOUS);
    view->offset = old->offset;
    if (fsh_torch_count(old) == 0)
        return true;
    int next = view->rank - 1;
    for (int dim = old->rank - 1; dim >= 0;) {
        int64_t base = old->strides[dim];
        int64_t run = old->sizes[dim--];
        while (dim >= 0 &&
               (old->sizes[dim] == 1 || old->strides[dim] == fsh_saturating_mul(run, base)))
            run *= old->sizes[dim--];
        int64_t taken = 1;
        for (; next >= 0 && (taken < run || view->sizes[next] == 1); taken *= view->sizes[next--])
            view->strides[next] = fsh_saturating_mul(taken, base);
        if (taken != run)
            return false;
    }
    return true;
}

bool fsh_torch_expand(const FshTorchShape *old, FshTorchShape *view)
{
    view->offset = old->offset;
    for (int dim = view->rank - 1; dim >= 0; dim--) {
        int source = dim - (view->rank - old->rank);
        int64_t size = source >= 0 ? old->sizes[source] : 1;
        if (size != view->sizes[dim] && size != 1)
            return false;
        if (size != view->sizes[dim] || old->rank == 0)
            view->strides[dim] = 0;
        else
            view->strides[dim] =
                source >= 0 ? old->strides[source]
                            : fsh_saturating_mul(view->sizes[dim + 1], view->strides[dim + 1]);
    }
    return view->rank >= old->rank;
}

/* Operands that are laid out alike pass that on, whatever sorting their strides would say. */
static bool follow_common_layout(const FshTorchShape *const *operands, int count,
                                 FshTorchShape *result)
{
    bool is_contiguous = true;
    bool has_channels_last = true;
    bool is_alike = true;
    for (int i = 0; i < count; i++) {
        if (operands[i]->rank != result->rank)
            return false;
        for (int dim = 0; dim < result->rank; dim++) {
            if (operands[i]->sizes[dim] != result->sizes[dim])
                return false;
            is_alike &= operands[i]->strides[dim] == operands[0]->strides[dim];
        }
        is_contiguous &= fsh_torch_has_format(operands[i], FSH_TORCH_CONTIGUOUS);
        has_channels_last &= fsh_torch_has_format(operands[i], FSH_TORCH_CHANNELS_LAST);
    }
    if (is_contiguous || has_channels_last)
        return pack_as(result, is_contiguous ? FSH_TORCH_CONTIGUOUS : FSH_TORCH_CHANNELS_LAST);
    if (!is_alike || !fsh_torch_is_dense(operands[0]))
        return false;
    *result = *operands[0];
    result->offset = 0;
    return true;
}

bool fsh_torch_elementwise(const FshTorchShape *const *operands, int count, FshTorchShape *result)
{
    *result = (FshTorchShape){0};
    for (int i = 0; i < count; i++)
        result->rank = MAX(result->rank, operands[i]->rank);
    for (int back = 1; back <= result->rank; back++) {
        result->sizes[result->rank - back] = 1;
        for (int i = 0; i < count; i++)
            if (back <= operands[i]->rank && operands[i]->sizes[operands[i]->rank - back] != 1)
                result->sizes[result->rank - back] = operands[i]->sizes[operands[i]->rank - back];
    }
    g_autofree FshTorchShape *expanded = g_new(FshTorchShape, count);
    for (int i = 0; i < count; i++) {
        expanded[i] = *result;
        if (!fsh_torch_expand(operands[i], &expanded[i]))
            return false;
        for (int dim = 0; dim < result->rank - operands[i]->rank; dim++)
            expanded[i].strides[dim] = 0;
    }
    if (!follow_common_layout(operands, count, result))
        pack_like(result, expanded, count);
    return true;
}

int64_t fsh_torch_place(const FshTorchShape *shape, int64_t element)
{
    int64_t place = shape->offset;
    for (int dim = shape->rank - 1; dim >= 0; element /= shape->sizes[dim--])
        place += element % shape->sizes[dim] * shape->strides[dim];
    return place;
}
