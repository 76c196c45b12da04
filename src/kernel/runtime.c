#include "kernel/runtime.h"

static const FshExpr *hardware(FshKernelBuilder *builder, FshExprKind kind, FshParallelType type)
{
    return fsh_hardware(builder, kind, type, INT32_MAX);
}

static void write_grid_barrier(FshKernelBuilder *builder, FshFunction *function)
{
    FshBuffer *counter = fsh_add_pointer(builder, "counter", FSH_I32, FSH_GLOBAL);
    const FshExpr *is_first = NULL;
    const FshExpr *blocks = NULL;
    for (FshParallelType i = 0; i < 3; i++) {
        const FshExpr *thread = hardware(builder, FSH_EXPR_HARDWARE_INDEX, FSH_TIDX + i);
        const FshExpr *size = hardware(builder, FSH_EXPR_HARDWARE_SIZE, FSH_BIDX + i);
        is_first =
            fsh_both(builder, is_first,
                     fsh_binary(builder, FSH_OP_EQ, thread, fsh_number(builder, 0, thread->dtype)));
        blocks =
            blocks ? fsh_index_operation(builder, FSH_OP_MUL, blocks, size, 1, INT32_MAX) : size;
    }
    fsh_append(builder, &function->body, FSH_STMT_BARRIER);
    FshBlock *first = &fsh_append_if(builder, &function->body, is_first)->body;
    FshAccess arrivals = {fsh_append_view(builder, first, "arrivals", FSH_U32, counter),
                          fsh_number(builder, 0, FSH_I32),
                          {0}};
    arrivals.buffer->is_volatile = true;
    blocks = fsh_let(builder, first, "blocks", fsh_cast(builder, blocks, FSH_U32));
    fsh_append(builder, first, FSH_STMT_FENCE);
    FshStmt *arrival = fsh_append(builder, first, FSH_STMT_ATOMIC_ADD);
    arrival->variable = fsh_variable_new(builder, "earlier", FSH_U32);
    arrival->target = arrivals;
    arrival->value = fsh_number(builder, 1, FSH_U32);
    fsh_append(builder, first, FSH_STMT_WHILE)->value = fsh_binary(
        builder, FSH_OP_EQ, fsh_binary(builder, FSH_OP_DIV, fsh_load(builder, arrivals), blocks),
        fsh_binary(builder, FSH_OP_DIV, fsh_read(builder, arrival->variable), blocks));
    fsh_append(builder, first, FSH_STMT_FENCE);
    fsh_append(builder, &function->body, FSH_STMT_BARRIER);
    function->orders = FSH_GRID_SCOPE;
}

FshStmt *fsh_append_grid_barrier(FshKernelBuilder *builder, FshBlock *block, FshBuffer *counter)
{
    FshFunction *function;
    if (fsh_begin_function(builder, "grid_barrier",
                           "Waits for every block. The counter starts at 0 and only grows, so it "
                           "serves a loop.",
                           &function)) {
        write_grid_barrier(builder, function);
        fsh_end_function(builder);
    }
    FshStmt *call = fsh_append_call(builder, block, function, NULL);
    FSH_PUSH(builder->arena, call->buffers, counter);
    return call;
}

static const FshExpr *with(FshKernelBuilder *builder, FshOperator op, const FshExpr *z,
                           uint64_t bits)
{
    return fsh_binary(builder, op, z, fsh_number(builder, (int64_t)bits, FSH_U64));
}

/* One round of SplitMix64, from `state` after `steps` more steps. */
static const FshExpr *split_mix(FshKernelBuilder *builder, FshBlock *body, const FshExpr *z,
                                const FshExpr *steps)
{
    static const struct {
        int shift;
        uint64_t factor;
    } stirs[] = {{30, 0xBF58476D1CE4E5B9}, {27, 0x94D049BB133111EB}, {31, 0}};
    fsh_append_assign(
        builder, body, z,
        fsh_binary(builder, FSH_OP_ADD, z, with(builder, FSH_OP_MUL, steps, 0x9E3779B97F4A7C15)));
    for (size_t i = 0; i < G_N_ELEMENTS(stirs); i++) {
        const FshExpr *mixed =
            fsh_binary(builder, FSH_OP_BIT_XOR, z,
                       with(builder, FSH_OP_SHIFT_RIGHT, z, (uint64_t)stirs[i].shift));
        fsh_append_assign(builder, body, z,
                          stirs[i].factor ? with(builder, FSH_OP_MUL, mixed, stirs[i].factor)
                                          : mixed);
    }
    return z;
}

static void write_uniform_draw(FshKernelBuilder *builder, FshBlock *body)
{
    const FshExpr *stream = fsh_add_parameter(builder, "stream", FSH_I64, false);
    const FshExpr *count = fsh_add_parameter(builder, "count", FSH_I64, false);
    const FshExpr *z = fsh_let_mutable(builder, body, "z", fsh_cast(builder, stream, FSH_U64));
    split_mix(builder, body, z, fsh_number(builder, 1, FSH_U64));
    split_mix(builder, body, z, with(builder, FSH_OP_ADD, fsh_cast(builder, count, FSH_U64), 1));
    const FshExpr *middle = fsh_binary(
        builder, FSH_OP_ADD, fsh_cast(builder, with(builder, FSH_OP_SHIFT_RIGHT, z, 12), FSH_F64),
        fsh_constant(builder, FSH_REAL(0.5)));
    fsh_append(builder, body, FSH_STMT_RETURN)->value =
        fsh_binary(builder, FSH_OP_DIV, middle, fsh_number(builder, INT64_C(1) << 52, FSH_F64));
}

const FshExpr *fsh_append_uniform_draw(FshKernelBuilder *builder, FshBlock *block,
                                       const FshExpr *stream, const FshExpr *count)
{
    FshFunction *function;
    if (fsh_begin_function(builder, "uniform_draw",
                           "Draw number `count` of `stream`, in (0, 1): two rounds of SplitMix64.",
                           &function)) {
        function->has_result = true;
        function->result = FSH_F64;
        write_uniform_draw(builder, &function->body);
        fsh_end_function(builder);
    }
    FshStmt *call = fsh_append_call(builder, block, function, "draw");
    FSH_PUSH(builder->arena, call->arguments, stream);
    FSH_PUSH(builder->arena, call->arguments, count);
    return fsh_read(builder, call->variable);
}
