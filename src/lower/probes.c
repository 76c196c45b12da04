/* Before each statement that reads a probed tensor, one more copies that element out:
 *
 *     if (row < 128) probes_f32[4096 + row] = Sum;
 *     Y[k0] = E[i1] / Sum;
 *
 * Reads are recorded and not writes, because only reads are always under their tensor's bounds. The
 * probes go in after every decision is made, so the barriers, buffers and planted faults are those
 * of the kernel without them. */
#include "lower/probes.h"

#include "base/array.h"
#include "lower/lowering.h"

typedef struct {
    FshKernelBuilder *builder;
    const FshProbe **probes; /* by tensor id */
    const FshStmt *reader;
    FshBlock *block;
} Prober;

static void append_record(Prober *prober, const FshProbe *probe, FshAccess read)
{
    FshKernelBuilder *builder = prober->builder;
    const FshExpr *zero = fsh_index(builder, 0);
    const FshExpr *place = zero;
    const FshExpr *is_inside = NULL;
    FshAxisList axes = fsh_visible_axes(builder->arena, probe->tensor);
    for (int i = 0; i < read.coordinates.count; i++) {
        if (axes.items[i]->kind == FSH_AXIS_BROADCAST)
            continue;
        const FshExpr *at = read.coordinates.items[i];
        const FshExpr *extent = fsh_index(builder, probe->shape[i]);
        is_inside = fsh_both(builder, is_inside, fsh_index_binary(builder, FSH_OP_GE, at, zero));
        is_inside = fsh_both(builder, is_inside, fsh_less(builder, at, extent));
        place = fsh_flatten(builder, place, extent, at);
    }
    FshBlock *block = prober->block;
    if (is_inside)
        block = &fsh_append_if(builder, block, is_inside)->body;
    place = fsh_add(builder, place, fsh_index(builder, probe->first));
    fsh_append_assign(builder, block,
                      fsh_load(builder, (FshAccess){(FshBuffer *)probe->buffer, place, {0}}),
                      fsh_load(builder, read));
}

static FshAccess vector_element(FshKernelBuilder *builder, const FshStmt *copy, int number)
{
    const FshExpr *offset = fsh_index(builder, number);
    FshAccess element = {copy->source.buffer, fsh_add(builder, copy->source.index, offset), {0}};
    FSH_EACH (coordinate, copy->source.coordinates)
        FSH_PUSH(builder->arena, element.coordinates,
                 fsh_substitute(builder, coordinate, copy->variable, offset));
    return element;
}

static void record_read(FshAccess access, bool is_write, void *data)
{
    Prober *prober = data;
    const FshStmt *reader = prober->reader;
    const FshTensor *tensor = fsh_buffer_tensor(prober->builder->program, access.buffer);
    const FshProbe *probe = tensor ? prober->probes[tensor->id] : NULL;
    /* What a reduction reads of itself is not finished. */
    if (is_write || !probe || access.coordinates.count != probe->rank ||
        fsh_are_siblings(fsh_stmt_tensor(prober->builder->program, reader), tensor))
        return;
    if (reader->kind != FSH_STMT_COPY)
        append_record(prober, probe, access);
    for (int k = 0; reader->kind == FSH_STMT_COPY && k < reader->count; k++)
        append_record(prober, probe, vector_element(prober->builder, reader, k));
}

static FshBlock probed_block(Prober *prober, FshBlock stmts)
{
    FshBlock block = {0};
    FSH_EACH (stmt, stmts) {
        prober->reader = stmt;
        prober->block = &block;
        fsh_visit_accesses(stmt, record_read, prober);
        stmt->body = probed_block(prober, stmt->body);
        stmt->otherwise = probed_block(prober, stmt->otherwise);
        FSH_PUSH(prober->builder->arena, block, stmt);
    }
    return block;
}

static bool lay_out(FshKernelBuilder *builder, FshTensorList tensors, FshProbeList *probes,
                    GError **error)
{
    FshBuffer *buffers[FSH_DTYPE_COUNT] = {0};
    FSH_EACH (tensor, tensors) {
        FshBuffer **buffer = &buffers[tensor->dtype];
        if (!*buffer)
            *buffer = fsh_buffer_new(
                builder,
                fsh_arena_printf(builder->arena, "probes_%s", fsh_dtype_name(tensor->dtype)),
                tensor->dtype, FSH_GLOBAL, FSH_BUFFER_INTERMEDIATE, 0);
        FshProbe probe = {.tensor = tensor, .buffer = *buffer, .first = (*buffer)->size};
        FshAxisList axes = fsh_visible_axes(builder->arena, tensor);
        FSH_EACH (axis, axes)
            probe.shape[probe.rank++] = fsh_size(axis->extent);
        int64_t count = fsh_shape_count(probe.rank, probe.shape);
        if (count < 0 || count > INT32_MAX - probe.first)
            return fsh_fail(error, FSH_ERROR_LIMIT, "they hold more than %d values", INT32_MAX);
        (*buffer)->size += count;
        FSH_PUSH(builder->arena, *probes, probe);
    }
    return true;
}

bool fsh_lower_with_probes(FshLowering *lowering, FshTensorList tensors, FshProbeList *probes,
                           GError **error)
{
    FshKernelBuilder *builder = lowering->builder;
    if (!fsh_lower_until(lowering, fsh_passes_through("unroll"), error) ||
        !lay_out(builder, tensors, probes, error))
        return false;
    Prober prober = {
        .builder = builder,
        .probes = FSH_NEW_ARRAY(builder->arena, const FshProbe *, lowering->fusion->tensors.count)};
    for (int i = 0; i < probes->count; i++)
        prober.probes[probes->items[i].tensor->id] = &probes->items[i];
    fsh_work_on(lowering, NULL);
    FSH_EACH (kernel, builder->program->kernels)
        kernel->body = probed_block(&prober, kernel->body);
    return fsh_lower_until(lowering, fsh_pass_count(), error);
}
