#include "auto/schedulers/vector.h"

#include "auto/analysis/groups.h"
#include "auto/analysis/survey.h"
#include "ir/layout.h"

/* A transfer of at least this fraction of the largest counts in the choice. */
enum { LARGE_FRACTION = 8 };
/* With fewer, the ends of a row would be much of it. And accesses of half the width do as well. */
enum { LEAST_PEELED_VECTORS = 64 };

static int64_t power_of_two_in(int64_t count)
{
    return count & -count;
}

static int element_bytes(const FshTransfer *transfer)
{
    return fsh_dtype_bytes(transfer->tensor->dtype);
}

/* The extent of the innermost dimensions along which the transfer does not move. */
static int64_t constant_span(FshAutoPlan *plan, const FshTransfer *transfer, FshIterDimList order)
{
    FshIterDimList real = fsh_real_iter_dims(plan, transfer->tensor->logical, transfer->iter_dims);
    FshIterDimList own = fsh_dimensions_of(&plan->iter_space, real, false);
    int first = order.count;
    while (first > 0 && !FSH_HAS(own, order.items[first - 1]))
        first--;
    if (first == order.count)
        return 1;
    return fsh_space_size((FshIterDimList){order.items + first, order.count - first, 0});
}

static bool is_lookup(const FshTransfer *transfer)
{
    const FshOp *reader = transfer->is_direct ? transfer->consumers.items[0] : NULL;
    return reader && reader->kind == FSH_GATHER;
}

/* What a vector must divide for lowering to prove it contiguous at any binding: the innermost axis
 * and dimension, unless the `inner` dimensions are just the tensor's own innermost axes. */
static int64_t provable_run(FshAutoPlan *plan, const FshTransfer *transfer, FshIterDimList inner)
{
    FshIterDimList own = fsh_laid_out_iter_dims(plan, transfer);
    if (!inner.count || !own.count || !FSH_LAST(own))
        return 1;
    bool is_flat = !transfer->is_direct && own.count >= inner.count;
    for (int i = 1; is_flat && i <= inner.count; i++)
        is_flat = own.items[own.count - i] == inner.items[inner.count - i];
    if (is_flat)
        return fsh_space_size(inner);
    FshIterDimList dimensions =
        fsh_dimensions_of(&plan->iter_space, (FshIterDimList){&FSH_LAST(own), 1, 1}, false);
    if (FSH_LAST(dimensions) != FSH_LAST(inner))
        return 1;
    return fsh_common_divisor(FSH_LAST(own)->size, FSH_LAST(inner)->size);
}

static void measure_runs(FshAutoPlan *plan, const FshFusionGroup *group, FshIterDimList order,
                         FshIterDimList inner, FshVector *vector)
{
    int64_t inner_size = fsh_space_size(inner);
    fsh_number_dimensions(&plan->iter_space, order);
    FSH_EACH (transfer, group->transfers) {
        FshIterDigit digit = fsh_address_digit(plan, transfer);
        bool is_contiguous = digit.stride == 1 && transfer->elements && !is_lookup(transfer);
        transfer->run = is_contiguous ? fsh_common_divisor(digit.span, inner_size) : 1;
    }
    FSH_EACH (transfer, group->transfers) {
        int64_t span = MAX(transfer->run, constant_span(plan, transfer, order));
        if (span > 1)
            vector->span = MIN(vector->span, span);
        transfer->run = fsh_common_divisor(transfer->run, provable_run(plan, transfer, inner));
    }
}

static const char *explain(FshAutoPlan *plan, const FshTransfer *narrowest, int64_t width)
{
    int64_t bytes = width * element_bytes(narrowest);
    if (bytes == FSH_VECTOR_BYTES)
        return fsh_arena_printf(plan->arena, "16-byte accesses: %" PRId64 " %s at a time", width,
                                fsh_dtype_name(narrowest->tensor->dtype));
    return fsh_arena_printf(plan->arena,
                            "%" PRId64 "-byte accesses to %s: the sizes, strides and other dtypes "
                            "allow no wider",
                            bytes, narrowest->tensor->name);
}

FshVector fsh_choose_vector(FshAutoPlan *plan, const FshFusionGroup *group, FshIterDimList order,
                            int inner_count)
{
    FshIterDimList inner = {inner_count ? order.items + order.count - inner_count : NULL,
                            inner_count, 0};
    FshVector vector = {.width = 1, .span = fsh_space_size(inner)};
    measure_runs(plan, group, order, inner, &vector);

    if (FSH_ANY(store, group->transfers, store->is_store && fsh_has_padded_rows(plan, store)))
        FSH_EACH (transfer, group->transfers)
            transfer->run = 1;
    int64_t largest = 0;
    FSH_EACH (transfer, group->transfers)
        largest = MAX(largest, transfer->elements);
    const FshTransfer *narrowest = NULL;
    int widest = 1;
    FSH_EACH (transfer, group->transfers) {
        if (transfer->elements < largest / LARGE_FRACTION)
            continue;
        vector.load_bytes += transfer->is_store ? 0 : element_bytes(transfer);
        widest = MAX(widest, element_bytes(transfer));
        int64_t width =
            MIN(power_of_two_in(transfer->run), FSH_VECTOR_BYTES / element_bytes(transfer));
        if (width > vector.width && plan->fallback != FSH_NO_VECTORS) {
            vector.width = width;
            narrowest = transfer;
        }
    }
    /* A wider dtype takes two accesses for each vector, and no more. */
    vector.width = MIN(vector.width, 2 * FSH_VECTOR_BYTES / widest);
    vector.width = power_of_two_in(fsh_common_divisor(vector.width, group->period));
    if (narrowest)
        vector.reason = explain(plan, narrowest, vector.width);
    else if (plan->fallback != FSH_NO_VECTORS)
        vector.reason = "no large operand has contiguous runs of an even length here";
    return vector;
}

static bool is_dense(FshAutoPlan *plan, const FshTransfer *transfer, FshIterDimList order)
{
    FshIterDimList own = fsh_laid_out_iter_dims(plan, transfer);
    const FshLayout *layout = fsh_layout_new(plan->arena, transfer->tensor);
    bool is_alike = !transfer->is_direct && own.count == order.count && !layout->offset &&
                    !transfer->tensor->aliased_input && layout->size == fsh_space_size(order);
    for (int i = 0; is_alike && i < order.count; i++)
        is_alike = own.items[i] == order.items[i];
    return is_alike;
}

void fsh_try_peeling(FshAutoPlan *plan, const FshFusionGroup *group, FshIterDimList order,
                     FshVector *vector)
{
    FshTransferList rows =
        FSH_SELECT(plan->arena, transfer, group->transfers,
                   fsh_has_row(plan, transfer->tensor->logical, transfer->iter_dims));
    int least = FSH_VECTOR_BYTES;
    int most = 1;
    FSH_EACH (transfer, rows) {
        least = MIN(least, element_bytes(transfer));
        most = MAX(most, element_bytes(transfer));
    }
    int64_t width = MIN(FSH_VECTOR_BYTES / least, 2 * FSH_VECTOR_BYTES / most);
    /* An operand that all rows share could not be aligned with each. */
    if (plan->fallback != FSH_NO_FALLBACK || vector->width * 2 >= width ||
        FSH_LAST(order)->size < LEAST_PEELED_VECTORS * width || !rows.count ||
        !FSH_ALL(transfer, rows, is_dense(plan, transfer, order)) ||
        FSH_ANY(op, group->ops,
                op->kind == FSH_RESHAPE || op->kind == FSH_FOLD || fsh_op_has(op, FSH_RESIZES)))
        return;
    FSH_EACH (transfer, rows)
        transfer->run = width;
    *vector = (FshVector){width, FSH_LAST(order)->size, vector->load_bytes, true,
                          "16-byte accesses, from the first aligned element of each row"};
}

int fsh_vector_rank(FshVector vector, FshIterDimList order, int inner_count)
{
    int rank = 0;
    for (int64_t size = 1; rank < inner_count; rank++) {
        int64_t next = order.items[order.count - 1 - rank]->size;
        if (rank && size % vector.width == 0 && next > vector.span / size)
            break;
        size *= next;
    }
    return rank;
}

FshAxis *fsh_write_vector_split(FshScript *script, FshAxis **axis, FshVector vector)
{
    if (vector.width > 1)
        fsh_because(script, "%s", vector.reason);
    else if (*axis && vector.reason)
        fsh_remark(script, "No vectors: %s.", vector.reason);
    return fsh_write_split(script, axis, vector.width);
}

/* The iteration loop that lies `back` places from the end, if it has a constant extent. */
static FshAxis *inner_loop(const FshTensor *tensor, int back)
{
    for (int i = tensor->loop.count - 1; i >= 0; i--) {
        FshAxis *axis = tensor->loop.items[i];
        if (axis->kind == FSH_AXIS_ITERATION && back-- == 0)
            return axis->extent->is_constant && axis->parallel == FSH_SERIAL ? axis : NULL;
    }
    return NULL;
}

void fsh_vectorize_transfer(FshAutoPlan *plan, const FshTransfer *transfer, int64_t width)
{
    int64_t own = MIN(power_of_two_in(transfer->run), FSH_VECTOR_BYTES / element_bytes(transfer));
    FshAxis *axis = transfer->copy ? inner_loop(transfer->copy, 0) : NULL;
    if (!axis || MIN(own, width) == 1 || fsh_size(axis->extent) != width)
        return;
    if (own < width)
        axis = fsh_write_split(plan->script, &axis, own);
    fsh_write_parallelize(plan->script, axis, FSH_VECTORIZE);
}

void fsh_finish_transfers(FshAutoPlan *plan, const FshFusionGroup *group, FshVector vector,
                          bool unrolls)
{
    bool is_first = true;
    FSH_EACH (transfer, group->transfers) {
        bool is_ahead = unrolls && transfer->copy && !transfer->is_store &&
                        transfer->memory->memory == FSH_GLOBAL &&
                        fsh_is_full(plan, group, transfer);
        const FshAxis *axis = is_ahead ? inner_loop(transfer->copy, vector.width > 1) : NULL;
        if (axis && is_first)
            fsh_because(plan->script, "these loads are all issued before the arithmetic");
        is_first &= !axis;
        fsh_write_parallelize(plan->script, axis, FSH_UNROLL);
        fsh_vectorize_transfer(plan, transfer, vector.width);
        if (vector.is_peeled && transfer->run > 1)
            fsh_write_choice(plan->script, FSH_STEP_PEEL, transfer->copy, 0);
    }
}
