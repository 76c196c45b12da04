/* Whole warps scan by a butterfly: at each distance a lane learns the total of the other half of
 * its run, and counts that as earlier if it is the lower half. Other threads scan in shared memory,
 * where each round adds the value from twice as far back as the last (Hillis and Steele). */
#include "lower/block_scan.h"

typedef struct {
    FshLowering *lowering;
    FshKernelBuilder *builder;
    FshFunction *function;
    const FshOp *op;
    FshPartial total;
    FshPartial running;
    FshFlatIndex member; /* the thread's rank among those that it is scanned with */
    FshFlatIndex group;  /* which of the block's scans that is */
} Writer;

/* The group has `slots` of them. */
static FshPartial slot(const Writer *writer, const FshExpr *slots, const FshExpr *index)
{
    FshAccess access = {writer->function->buffers.items[0],
                        fsh_flatten(writer->builder, writer->group.index, slots, index),
                        {0}};
    return (FshPartial){{fsh_load(writer->builder, access)}};
}

static void combine(const Writer *writer, FshBlock *block, FshPartial total, FshPartial more)
{
    fsh_append_combine(writer->lowering, block, writer->op, total, more);
}

static FshBlock *if_less(const Writer *writer, FshBlock *block, const FshExpr *a, const FshExpr *b)
{
    const FshExpr *is_less = fsh_less(writer->builder, a, b);
    return &fsh_append_if(writer->builder, block, is_less)->body;
}

static void write_by_warps(const Writer *writer)
{
    FshKernelBuilder *builder = writer->builder;
    FshBlock *body = &writer->function->body;
    const FshExpr *rank = writer->member.index;
    for (int distance = 1; distance < FSH_WARP_SIZE; distance *= 2) {
        FshStmt *shuffle = fsh_append(builder, body, FSH_STMT_SHUFFLE);
        shuffle->value = writer->total.parts[0];
        shuffle->count = distance;
        shuffle->variable =
            fsh_variable_new(builder, fsh_arena_printf(builder->arena, "total_%d_away", distance),
                             shuffle->value->dtype);
        FshPartial other = {{fsh_read(builder, shuffle->variable)}};
        combine(writer,
                if_less(writer, body, fsh_index(builder, distance - 1),
                        fsh_mod(builder, rank, fsh_index(builder, 2 * distance))),
                writer->running, other);
        combine(writer, body, writer->total, other);
    }

    const FshExpr *warp_size = fsh_index(builder, FSH_WARP_SIZE);
    const FshExpr *warps = fsh_div(builder, writer->member.count, warp_size);
    const FshExpr *own = fsh_div(builder, rank, warp_size);
    fsh_append_assign_parts(
        writer->lowering,
        if_less(writer, body, fsh_mod(builder, rank, warp_size), fsh_index(builder, 1)),
        slot(writer, warps, own), writer->total);
    fsh_append(builder, body, FSH_STMT_BARRIER);

    fsh_append_assign_parts(writer->lowering, body, writer->total,
                            fsh_identity(writer->lowering, writer->op));
    FshVariable *variable = fsh_variable_new(builder, "warp", builder->program->index_dtype);
    FshBlock *each = &fsh_append_for(builder, body, variable, warps)->body;
    const FshExpr *warp = fsh_read_index(builder, variable, INT64_MAX);
    combine(writer, if_less(writer, each, warp, own), writer->running, slot(writer, warps, warp));
    combine(writer, each, writer->total, slot(writer, warps, warp));
}

static void write_by_doubling(const Writer *writer)
{
    FshLowering *lowering = writer->lowering;
    FshKernelBuilder *builder = writer->builder;
    FshBlock *body = &writer->function->body;
    const FshExpr *count = writer->member.count;
    const FshExpr *rank = writer->member.index;
    const FshExpr *one = fsh_index(builder, 1);
    fsh_append_assign_parts(lowering, body, slot(writer, count, rank), writer->total);
    fsh_append(builder, body, FSH_STMT_BARRIER);

    const FshExpr *distance = fsh_let_mutable(builder, body, "distance", one);
    FshBlock *round =
        &fsh_append_for(builder, body,
                        fsh_variable_new(builder, "doubling", builder->program->index_dtype),
                        fsh_index(builder, fsh_halvings(writer->member)))
             ->body;
    round = if_less(writer, round, distance, count);
    combine(writer, if_less(writer, round, distance, fsh_add(builder, rank, one)), writer->total,
            slot(writer, count, fsh_sub(builder, rank, distance)));
    fsh_append(builder, round, FSH_STMT_BARRIER);
    fsh_append_assign_parts(lowering, round, slot(writer, count, rank), writer->total);
    fsh_append_assign(builder, round, distance, fsh_add(builder, distance, distance));
    fsh_append(builder, round, FSH_STMT_BARRIER);

    combine(writer, if_less(writer, body, fsh_index(builder, 0), rank), writer->running,
            slot(writer, count, fsh_sub(builder, rank, one)));
    fsh_append_assign_parts(lowering, body, writer->total,
                            slot(writer, count, fsh_sub(builder, count, one)));
}

void fsh_append_block_scan(FshLowering *lowering, FshBlock *block, const FshOp *op,
                           FshLoopList threads, FshPartial total, FshPartial running)
{
    FshKernelBuilder *builder = lowering->builder;
    FshDType dtype = total.parts[0]->dtype;
    Writer writer = {lowering, builder, .op = op, .member = fsh_flat_hardware(lowering, 0)};
    const char *name = fsh_arena_printf(lowering->arena, "block_scan_%s_%s_",
                                        fsh_operator_info(op->op)->name, fsh_dtype_name(dtype));
    FshTypeSet types = 0;
    FSH_EACH (loop, threads) {
        types |= FSH_TYPE_BIT(loop->type);
        writer.member = fsh_flat_extend(lowering, writer.member,
                                        fsh_flat_hardware(lowering, FSH_TYPE_BIT(loop->type)));
        name = fsh_arena_printf(lowering->arena, "%s%c", name, "xyz"[loop->type - FSH_TIDX]);
    }
    if (fsh_is_constant(writer.member.count, 1))
        return;
    writer.group = fsh_flat_hardware(lowering, FSH_THREAD_TYPES & ~types);
    bool by_warps = FSH_LAST(threads)->type == FSH_TIDX && lowering->kernel->has_whole_warps;
    if (fsh_begin_block_function(
            lowering, name,
            "Adds the totals of the threads before this one to `running`, and gives every thread "
            "the total of all.",
            &writer.function)) {
        writer.total.parts[0] = fsh_add_parameter(builder, "total", dtype, true);
        writer.running.parts[0] = fsh_add_parameter(builder, "running", dtype, true);
        fsh_add_pointer(builder, "scratch", dtype, FSH_SHARED);
        (by_warps ? write_by_warps : write_by_doubling)(&writer);
        fsh_end_function(builder);
    }
    FshStmt *call = fsh_append_call(builder, block, writer.function, NULL);
    FSH_PUSH(lowering->arena, call->arguments, total.parts[0]);
    FSH_PUSH(lowering->arena, call->arguments, running.parts[0]);
    fsh_pass_scratch(lowering, call, "scratch", dtype, FSH_SHARED,
                     fsh_flat_hardware(lowering, FSH_THREAD_TYPES).size /
                         (by_warps ? FSH_WARP_SIZE : 1));
}
