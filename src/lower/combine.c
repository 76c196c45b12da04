/* Combining within one thread. */
#include "lower/combine.h"

#include <float.h>

#include "lower/fast_math.h"
#include "lower/values.h"

FshDType fsh_accumulator_dtype(const FshLowering *lowering, const FshTensor *result)
{
    FshDType dtype = result->dtype;
    if (result->definition->kind == FSH_WELFORD && dtype == FSH_I64)
        return lowering->program->index_dtype;
    if (fsh_dtype_is_narrow(dtype))
        return FSH_F32;
    return dtype == FSH_BOOL ? FSH_I32 : dtype;
}

FshPartial fsh_identity(FshLowering *lowering, const FshOp *op)
{
    FshKernelBuilder *builder = lowering->builder;
    FshPartial identity = {0};
    for (int i = 0; i < op->outputs.count; i++) {
        FshDType dtype = op->outputs.items[i]->dtype;
        FshOperator by = op->kind != FSH_ONLINE ? op->op : i ? FSH_OP_ADD : FSH_OP_MAXIMUM;
        const FshExpr *value = op->kind == FSH_WELFORD
                                   ? fsh_number(builder, 0, dtype)
                                   : fsh_constant(builder, fsh_operator_identity(by, dtype));
        identity.parts[i] =
            fsh_cast(builder, value, fsh_accumulator_dtype(lowering, op->outputs.items[i]));
    }
    return identity;
}

void fsh_append_assign_parts(FshLowering *lowering, FshBlock *block, FshPartial total,
                             FshPartial value)
{
    for (int i = 0; i < 3 && total.parts[i]; i++)
        fsh_append_assign(lowering->builder, block, total.parts[i], value.parts[i]);
}

FshPartial fsh_let_parts(FshLowering *lowering, FshBlock *block, const FshOp *op, FshPartial value)
{
    for (int i = 0; i < op->outputs.count; i++) {
        const char *name = fsh_arena_printf(lowering->arena, "%s_part", op->outputs.items[i]->name);
        FshDType dtype = fsh_accumulator_dtype(lowering, op->outputs.items[i]);
        value.parts[i] = fsh_let_mutable(lowering->builder, block, name,
                                         fsh_cast(lowering->builder, value.parts[i], dtype));
    }
    for (int i = op->outputs.count; i < 3; i++)
        value.parts[i] = NULL;
    return value;
}

/* `more` over `both`. With one more element it folds to a constant in an unrolled loop. Otherwise
 * it only weighs the distance between two averages, for which the GPU's reciprocal is exact enough.
 */
static const FshExpr *share_of(FshKernelBuilder *builder, const FshExpr *more, const FshExpr *both,
                               FshDType real)
{
    const FshExpr *part = fsh_cast(builder, more, real);
    const FshExpr *whole = fsh_cast(builder, both, real);
    if (more->kind == FSH_EXPR_CONSTANT || real != FSH_F32)
        return fsh_binary(builder, FSH_OP_DIV, part, whole);
    const FshExpr *inverse =
        fsh_operation(builder, FSH_OP_FAST_RECIPROCAL, (const FshExpr *[3]){whole}, real);
    return fsh_where(builder, fsh_binary(builder, FSH_OP_EQ, more, both),
                     fsh_number(builder, 1, real), fsh_binary(builder, FSH_OP_MUL, part, inverse));
}

/* Chan's update. An empty `more` gets no weight, so two empty parts give no NaN. */
static void combine_welford(FshKernelBuilder *builder, FshBlock *block, FshPartial total,
                            FshPartial more)
{
    g_assert(total.parts[0] && total.parts[2] && more.parts[1] && more.parts[2]);
    const FshExpr *average = total.parts[0];
    const FshExpr *count = total.parts[2];
    FshDType real = average->dtype;
    const FshExpr *counted =
        fsh_index_operation(builder, FSH_OP_ADD, count, more.parts[2], -INT64_MAX, INT64_MAX);
    const FshExpr *both = counted;
    if (more.parts[2]->kind != FSH_EXPR_CONSTANT)
        both = fsh_binary(builder, FSH_OP_MAXIMUM, both, fsh_number(builder, 1, both->dtype));

    const FshExpr *delta =
        fsh_let(builder, block, "delta", fsh_binary(builder, FSH_OP_SUB, more.parts[0], average));
    const FshExpr *share = share_of(builder, more.parts[2], both, real);
    const FshExpr *step =
        fsh_let(builder, block, "step", fsh_binary(builder, FSH_OP_MUL, delta, share));

    const FshExpr *spread =
        fsh_binary(builder, FSH_OP_MUL,
                   fsh_binary(builder, FSH_OP_MUL, step, fsh_cast(builder, count, real)), delta);
    if (more.parts[1]->kind != FSH_EXPR_CONSTANT)
        spread = fsh_binary(builder, FSH_OP_ADD, more.parts[1], spread);
    fsh_append_assign(builder, block, average, fsh_binary(builder, FSH_OP_ADD, average, step));
    fsh_append_assign(builder, block, total.parts[1],
                      fsh_binary(builder, FSH_OP_ADD, total.parts[1], spread));
    fsh_append_assign(builder, block, count, counted);
}

const FshExpr *fsh_shifted_exp(FshLowering *lowering, const FshExpr *value, const FshExpr *peak)
{
    FshKernelBuilder *builder = lowering->builder;
    FshDType real = peak->dtype;
    const FshExpr *lowest = fsh_constant(
        builder, fsh_value_cast(FSH_REAL(real == FSH_F64 ? -DBL_MAX : -FLT_MAX), real));
    const FshExpr *distance[3] = {
        fsh_binary(builder, FSH_OP_SUB, value, fsh_binary(builder, FSH_OP_FMAX, peak, lowest))};
    return fsh_math_expr(lowering, NULL, FSH_OP_EXP, distance, real);
}

static const FshExpr *rescaled(FshLowering *lowering, FshPartial partial, const FshExpr *peak)
{
    return fsh_binary(lowering->builder, FSH_OP_MUL, partial.parts[1],
                      fsh_shifted_exp(lowering, partial.parts[0], peak));
}

static void combine_online(FshLowering *lowering, FshBlock *block, FshPartial total,
                           FshPartial more)
{
    FshKernelBuilder *builder = lowering->builder;
    const FshExpr *peak = fsh_let(
        builder, block, "peak", fsh_binary(builder, FSH_OP_MAXIMUM, total.parts[0], more.parts[0]));
    fsh_append_assign(builder, block, total.parts[1],
                      fsh_binary(builder, FSH_OP_ADD, rescaled(lowering, total, peak),
                                 rescaled(lowering, more, peak)));
    fsh_append_assign(builder, block, total.parts[0], peak);
}

void fsh_append_combine(FshLowering *lowering, FshBlock *block, const FshOp *op, FshPartial total,
                        FshPartial more)
{
    FshKernelBuilder *builder = lowering->builder;
    for (int i = 0; i < op->outputs.count; i++)
        more.parts[i] = fsh_cast(builder, more.parts[i], total.parts[i]->dtype);
    if (op->kind == FSH_WELFORD)
        combine_welford(builder, block, total, more);
    else if (op->kind == FSH_ONLINE)
        combine_online(lowering, block, total, more);
    else
        fsh_append_assign(builder, block, total.parts[0],
                          fsh_binary(builder, op->op, total.parts[0], more.parts[0]));
}

/* Combining across threads and blocks: device functions written in the kernel IR, so that the
 * simulator steps through and checks the very code that the GPU runs. None ends with a barrier:
 * the passes "syncs" and "smem" keep its scratch from being overwritten too soon. */

enum { MOST_WARPS_IN_TURN = 4 };

typedef struct {
    FshLowering *lowering;
    FshKernelBuilder *builder;
    FshFunction *function;
    const FshOp *op;
    FshPartialList values;
    const FshExpr *slots;
    FshFlatIndex member; /* the thread's place among those that it is reduced with */
    FshFlatIndex group;  /* which of the block's reductions that is */
} Writer;

int fsh_halvings(FshFlatIndex threads)
{
    enum { MOST = 10 }; /* a block has at most 1024 threads */
    return threads.count->kind == FSH_EXPR_CONSTANT ? (int)g_bit_storage((gulong)threads.size - 1)
                                                    : MOST;
}

bool fsh_begin_block_function(FshLowering *lowering, const char *name, const char *comment,
                              FshFunction **function)
{
    if (lowering->kernels.count > 1)
        name = fsh_arena_printf(lowering->arena, "%s_%s", lowering->kernel->kernel->name, name);
    return fsh_begin_function(lowering->builder, name, comment, function);
}

/* Each value has a slot for each of `slots` threads or warps. */
static FshPartial scratch_at(Writer *writer, int value, const FshExpr *index)
{
    FshKernelBuilder *builder = writer->builder;
    index = fsh_flatten(builder, fsh_index(builder, value), writer->slots, index);
    FshPartial loads = {0};
    for (int i = 0; i < writer->op->outputs.count; i++)
        loads.parts[i] =
            fsh_load(builder, (FshAccess){writer->function->buffers.items[i], index, {0}});
    return loads;
}

static void save_values(Writer *writer, FshBlock *block, const FshExpr *index)
{
    for (int i = 0; i < writer->values.count; i++)
        fsh_append_assign_parts(writer->lowering, block, scratch_at(writer, i, index),
                                writer->values.items[i]);
}

static void load_values(Writer *writer, FshBlock *block, const FshExpr *index)
{
    for (int i = 0; i < writer->values.count; i++)
        fsh_append_assign_parts(writer->lowering, block, writer->values.items[i],
                                scratch_at(writer, i, index));
}

/* The temporaries get names that are unique in the program, or they would clash. */
static void combine(Writer *writer, FshBlock *block, FshPartial total, FshPartial more)
{
    writer->builder->function = NULL;
    fsh_append_combine(writer->lowering, block, writer->op, total, more);
    writer->builder->function = writer->function;
}

/* Butterfly over each aligned run of `lanes` lanes. */
static void shuffle_lanes(Writer *writer, FshBlock *block, int lanes, const char *unit)
{
    FshKernelBuilder *builder = writer->builder;
    for (int mask = lanes / 2; mask > 0; mask /= 2) {
        FSH_EACH (value, writer->values) {
            FshPartial other = {0};
            for (int i = 0; i < writer->op->outputs.count; i++) {
                FshStmt *shuffle = fsh_append(builder, block, FSH_STMT_SHUFFLE);
                shuffle->value = value.parts[i];
                shuffle->count = mask;
                shuffle->variable =
                    fsh_variable_new(builder,
                                     fsh_arena_printf(builder->arena, "%s_%d_%saway",
                                                      shuffle->value->variable->name, mask, unit),
                                     shuffle->value->dtype);
                other.parts[i] = fsh_read(builder, shuffle->variable);
            }
            combine(writer, block, value, other);
        }
    }
}

/* Each lane takes the total of one warp, and they are shuffled again. */
static void combine_many_warps(Writer *writer, const FshExpr *first, int warps)
{
    FshKernelBuilder *builder = writer->builder;
    FshBlock *body = &writer->function->body;
    int lanes = 1 << g_bit_storage((gulong)warps - 1);
    const FshExpr *warp = fsh_mod(builder, writer->member.index, fsh_index(builder, lanes));
    FshBlock *present = body;
    if (warps < lanes) {
        FshStmt *choice =
            fsh_append_if(builder, body, fsh_less(builder, warp, fsh_index(builder, warps)));
        present = &choice->body;
        FSH_EACH (value, writer->values)
            fsh_append_assign_parts(writer->lowering, &choice->otherwise, value,
                                    fsh_identity(writer->lowering, writer->op));
    }
    load_values(writer, present, fsh_add(builder, first, warp));
    shuffle_lanes(writer, body, lanes, "warps_");
}

static void write_by_warps(Writer *writer)
{
    FshKernelBuilder *builder = writer->builder;
    FshBlock *body = &writer->function->body;
    const FshExpr *warp_size = fsh_index(builder, FSH_WARP_SIZE);
    shuffle_lanes(writer, body, FSH_WARP_SIZE, "");

    const FshExpr *warps = fsh_div(builder, writer->member.count, warp_size);
    const FshExpr *first = fsh_mul(builder, writer->group.index, warps);
    const FshExpr *lane = fsh_mod(builder, writer->member.index, warp_size);
    FshStmt *leader = fsh_append_if(
        builder, body, fsh_index_binary(builder, FSH_OP_EQ, lane, fsh_index(builder, 0)));
    const FshExpr *warp = fsh_div(builder, writer->member.index, warp_size);
    save_values(writer, &leader->body, fsh_add(builder, first, warp));
    fsh_append(builder, body, FSH_STMT_BARRIER);
    if (warps->kind == FSH_EXPR_CONSTANT && warps->value.integer > MOST_WARPS_IN_TURN &&
        warps->value.integer <= FSH_WARP_SIZE) {
        combine_many_warps(writer, first, (int)warps->value.integer);
        return;
    }

    /* Every thread adds the warps up in the same order, so all get the same bits. */
    load_values(writer, body, first);
    FshVariable *other = fsh_variable_new(builder, "warp", builder->program->index_dtype);
    FshStmt *loop = fsh_append_for(builder, body, other, warps);
    loop->start = fsh_index(builder, 1);
    if (warps->kind == FSH_EXPR_CONSTANT)
        loop->unrolling = FSH_UNROLLED;
    const FshExpr *at = fsh_add(builder, first, fsh_read_index(builder, other, INT64_MAX));
    for (int i = 0; i < writer->values.count; i++)
        combine(writer, &loop->body, writer->values.items[i], scratch_at(writer, i, at));
}

static void write_by_halving(Writer *writer, bool is_along_x)
{
    FshKernelBuilder *builder = writer->builder;
    FshBlock *body = &writer->function->body;
    /* Neighbouring threads use neighbouring banks, whether or not they reduce together. */
    const FshExpr *first = is_along_x ? fsh_mul(builder, writer->group.index, writer->member.count)
                                      : writer->group.index;
    const FshExpr *stride = is_along_x ? fsh_index(builder, 1) : writer->group.count;
    const FshExpr *own = fsh_flatten(builder, writer->member.index, stride, first);
    save_values(writer, body, own);
    fsh_append(builder, body, FSH_STMT_BARRIER);

    bool is_fixed = writer->member.count->kind == FSH_EXPR_CONSTANT;
    int rounds = fsh_halvings(writer->member);
    const FshExpr *left = fsh_let_mutable(builder, body, "left", writer->member.count);
    FshVariable *halving = fsh_variable_new(builder, "halving", builder->program->index_dtype);
    FshBlock *round = &fsh_append_for(builder, body, halving, fsh_index(builder, rounds))->body;
    if (!is_fixed)
        round =
            &fsh_append_if(builder, round, fsh_less(builder, fsh_index(builder, 1), left))->body;
    const FshExpr *kept = fsh_let(
        builder, round, "kept",
        fsh_div(builder, fsh_add(builder, left, fsh_index(builder, 1)), fsh_index(builder, 2)));
    FshStmt *active = fsh_append_if(
        builder, round, fsh_less(builder, fsh_add(builder, writer->member.index, kept), left));
    for (int i = 0; i < writer->values.count; i++)
        combine(writer, &active->body, scratch_at(writer, i, own),
                scratch_at(writer, i, fsh_flatten(builder, kept, stride, own)));
    fsh_append_assign(builder, round, left, kept);
    fsh_append(builder, round, FSH_STMT_BARRIER);

    load_values(writer, body, first);
}

/* Whether each reduction is an aligned run of lanes in a full warp. */
static bool fits_in_a_warp(const Writer *writer, FshTypeSet types)
{
    const FshKernelPlan *kernel = writer->lowering->kernel;
    FshTypeSet others = kernel->launched & FSH_THREAD_TYPES & ~types;
    bool is_innermost = !others || (others & -others) > types;
    return is_innermost && writer->member.count->kind == FSH_EXPR_CONSTANT &&
           FSH_WARP_SIZE % writer->member.size == 0 &&
           (writer->member.size == FSH_WARP_SIZE ||
            (kernel->kernel->fixed_threads && kernel->kernel->fixed_threads % FSH_WARP_SIZE == 0));
}

static const char *reduction_name(const Writer *writer, const char *level, FshTypeSet types,
                                  int count)
{
    const FshOp *op = writer->op;
    return fsh_arena_printf(
        writer->builder->arena, "%s_%s_%s_%s%s%s%s", level,
        op->kind == FSH_WELFORD ? "welford" : fsh_operator_info(op->op)->name,
        fsh_dtype_name(fsh_accumulator_dtype(writer->lowering, op->outputs.items[0])),
        types & FSH_TYPE_BIT(FSH_TIDX) ? "x" : "", types & FSH_TYPE_BIT(FSH_TIDY) ? "y" : "",
        types & FSH_TYPE_BIT(FSH_TIDZ) ? "z" : "",
        count > 1 ? fsh_arena_printf(writer->builder->arena, "_of_%d", count) : "");
}

static void add_reduction_parameters(Writer *writer, FshPartialList variables, bool needs_scratch)
{
    static const char *const welford_names[] = {"average", "m2", "count"};
    FshArena *arena = writer->builder->arena;
    FSH_EACH (variable, variables) {
        FshPartial value = {0};
        for (int i = 0; i < 3 && variable.parts[i]; i++) {
            const char *name = writer->op->kind == FSH_WELFORD ? welford_names[i] : "value";
            FshDType dtype = variable.parts[i]->dtype;
            if (needs_scratch && writer->values.count == 0)
                fsh_add_pointer(writer->builder, fsh_arena_printf(arena, "%s_scratch", name), dtype,
                                FSH_SHARED);
            if (variables.count > 1)
                name = fsh_arena_printf(arena, "%s%d", name, writer->values.count);
            value.parts[i] = fsh_add_parameter(writer->builder, name, dtype, true);
        }
        FSH_PUSH(arena, writer->values, value);
    }
}

void fsh_pass_scratch(FshLowering *lowering, FshStmt *call, const char *suffix, FshDType dtype,
                      FshMemory memory, int64_t size)
{
    FshKernelBuilder *builder = lowering->builder;
    const char *name =
        fsh_arena_printf(builder->arena, "%s_%s", builder->provenance.tensor->name, suffix);
    FSH_PUSH(builder->arena, call->buffers,
             fsh_buffer_new(builder, name, dtype, memory,
                            memory == FSH_GLOBAL ? FSH_BUFFER_COUNTER : FSH_BUFFER_SCRATCH, size));
    if (memory == FSH_SHARED)
        FSH_PUSH(builder->arena, lowering->kernel->kernel->shared, FSH_LAST(call->buffers));
}

/* The maximum goes first, so that each thread rescales its sum only once. */
static void reduce_online(FshLowering *lowering, FshBlock *block, const FshOp *op, FshTypeSet types,
                          FshPartialList variables)
{
    FshKernelBuilder *builder = lowering->builder;
    FshPartialList own = FSH_COLLECT(
        FshPartialList, lowering->arena, variable, variables,
        (FshPartial){{fsh_let(builder, block, "own_peak", variable.parts[0]), variable.parts[1]}});
    for (int part = 0; part < 2; part++) {
        for (int i = 0; part && i < variables.count; i++)
            fsh_append_assign(builder, block, variables.items[i].parts[1],
                              rescaled(lowering, own.items[i], variables.items[i].parts[0]));
        FshOp alone = {.kind = FSH_REDUCTION,
                       .op = part ? FSH_OP_ADD : FSH_OP_MAXIMUM,
                       .outputs = {&op->outputs.items[part], 1, 0}};
        fsh_append_block_reduction(lowering, block, &alone, types,
                                   FSH_COLLECT(FshPartialList, lowering->arena, variable, variables,
                                               (FshPartial){{variable.parts[part]}}));
    }
}

void fsh_append_block_reduction(FshLowering *lowering, FshBlock *block, const FshOp *op,
                                FshTypeSet types, FshPartialList variables)
{
    g_assert(variables.count > 0);
    Writer writer = {.lowering = lowering,
                     .builder = lowering->builder,
                     .op = op,
                     .member = fsh_flat_hardware(lowering, types),
                     .group = fsh_flat_hardware(lowering, FSH_THREAD_TYPES & ~types)};
    if (fsh_is_constant(writer.member.count, 1))
        return;
    if (op->kind == FSH_ONLINE) {
        reduce_online(lowering, block, op, types, variables);
        return;
    }
    bool in_a_warp = fits_in_a_warp(&writer, types);
    bool by_warps = (types & FSH_TYPE_BIT(FSH_TIDX)) && lowering->kernel->has_whole_warps;
    FshFlatIndex threads = fsh_flat_hardware(lowering, FSH_THREAD_TYPES);
    int sharers = by_warps ? FSH_WARP_SIZE : 1;
    writer.slots = fsh_div(writer.builder, threads.count, fsh_index(writer.builder, sharers));
    const char *comment =
        fsh_arena_printf(lowering->arena, "Gives every thread the total along %s.",
                         fsh_types_text(lowering->arena, types));
    const char *name =
        reduction_name(&writer, in_a_warp ? "warp" : "block", types, variables.count);
    if (fsh_begin_block_function(lowering, name, comment, &writer.function)) {
        add_reduction_parameters(&writer, variables, !in_a_warp);
        if (in_a_warp)
            shuffle_lanes(&writer, &writer.function->body, (int)writer.member.size, "");
        else if (by_warps)
            write_by_warps(&writer);
        else
            write_by_halving(&writer, types & FSH_TYPE_BIT(FSH_TIDX));
        fsh_end_function(writer.builder);
    }

    FshStmt *call = fsh_append_call(writer.builder, block, writer.function, NULL);
    FSH_EACH (variable, variables)
        for (int i = 0; i < op->outputs.count; i++)
            FSH_PUSH(lowering->arena, call->arguments, variable.parts[i]);
    for (int i = 0; !in_a_warp && i < op->outputs.count; i++)
        fsh_pass_scratch(lowering, call, "scratch", variables.items[0].parts[i]->dtype, FSH_SHARED,
                         fsh_saturating_mul(threads.size / sharers, variables.count));
}

static void write_arrival(Writer *writer)
{
    FshKernelBuilder *builder = writer->builder;
    FshBlock *body = &writer->function->body;
    FshDType index_dtype = builder->program->index_dtype;
    const FshExpr *is_last = fsh_add_parameter(writer->builder, "is_last", FSH_BOOL, true);
    const FshExpr *group = fsh_add_parameter(writer->builder, "group", index_dtype, false);
    const FshExpr *blocks = fsh_add_parameter(writer->builder, "blocks", index_dtype, false);
    FshBuffer *counters = fsh_add_pointer(writer->builder, "counters", FSH_I32, FSH_GLOBAL);
    FshAccess shared = {fsh_add_pointer(writer->builder, "ticket", FSH_I32, FSH_SHARED),
                        fsh_index(builder, 0),
                        {0}};

    bool is_alone = writer->lowering->kernel->kernel->fixed_threads == 1;
    fsh_append(builder, body, FSH_STMT_FENCE);
    if (!is_alone)
        fsh_append(builder, body, FSH_STMT_BARRIER);
    const FshExpr *thread = fsh_flat_hardware(writer->lowering, FSH_THREAD_TYPES).index;
    const FshExpr *is_leader = fsh_index_binary(builder, FSH_OP_EQ, thread, fsh_index(builder, 0));
    FshBlock *leader = is_leader->kind == FSH_EXPR_CONSTANT
                           ? body
                           : &fsh_append_if(builder, body, is_leader)->body;
    FshStmt *add = fsh_append(builder, leader, FSH_STMT_ATOMIC_ADD);
    add->variable = fsh_variable_new(builder, "earlier", FSH_I32);
    add->target = (FshAccess){counters, group, {0}};
    add->value = fsh_number(builder, 1, FSH_I32);
    fsh_append(builder, leader, FSH_STMT_FENCE);
    fsh_append_assign(builder, leader, fsh_load(builder, shared), fsh_read(builder, add->variable));
    if (!is_alone)
        fsh_append(builder, body, FSH_STMT_BARRIER);
    fsh_append_assign(builder, body, is_last,
                      fsh_binary(builder, FSH_OP_EQ,
                                 fsh_cast(builder, fsh_load(builder, shared), index_dtype),
                                 fsh_sub(builder, blocks, fsh_index(builder, 1))));
}

const FshExpr *fsh_append_arrival(FshLowering *lowering, FshBlock *block, FshTypeSet types,
                                  const FshExpr *group, int64_t group_count)
{
    FshKernelBuilder *builder = lowering->builder;
    Writer writer = {.lowering = lowering, .builder = builder};
    if (fsh_begin_block_function(
            lowering, "arrive",
            "Publishes this block's writes, and tells the last of its group to do so.",
            &writer.function)) {
        write_arrival(&writer);
        fsh_end_function(builder);
    }
    const FshExpr *is_last =
        fsh_let_mutable(builder, block, "is_last", fsh_number(builder, false, FSH_BOOL));
    FshStmt *call = fsh_append_call(builder, block, writer.function, NULL);
    FSH_PUSH(lowering->arena, call->arguments, is_last);
    FSH_PUSH(lowering->arena, call->arguments, group);
    FSH_PUSH(lowering->arena, call->arguments, fsh_flat_hardware(lowering, types).count);
    fsh_pass_scratch(lowering, call, "arrivals", FSH_I32, FSH_GLOBAL, MAX(group_count, 1));
    fsh_pass_scratch(lowering, call, "ticket", FSH_I32, FSH_SHARED, 1);
    return is_last;
}
