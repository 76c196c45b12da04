/* Loops that lanes leave early, calls with results, views, and blocks that wait for each other. */
#include "kernel/runtime.h"
#include "kernel/verify.h"
#include "kernel_support.h"

static const FshExpr *with(FshSketch *s, FshOperator op, const FshExpr *a, int64_t b)
{
    return fsh_binary(s->builder, op, a, fsh_number(s->builder, b, a->dtype));
}

static FshStmt *leave_if(FshSketch *s, FshBlock *block, FshStmtKind kind, const FshExpr *condition)
{
    return fsh_append(s->builder, &fsh_append_if(s->builder, block, condition)->body, kind);
}

/* Runs clean in the simulator, and leaves the same bytes in `out` on a device if there is one. */
static void assert_runs(FshSketch *s, const FshBuffer *out)
{
    ck_assert(fsh_verify_program(s->builder->program, NULL));
    ck_assert_int_eq(fsh_sketch_run(s, 1), FSH_FAULT_NONE);
    fsh_sketch_assert_same_on_device(s, out);
}

/* The steps of Collatz's sequence from `n` to 1, or -1 if it passes 100 on the way. */
static FshFunction *collatz(FshSketch *s)
{
    FshKernelBuilder *b = s->builder;
    FshFunction *function;
    fsh_begin_function(b, "collatz", NULL, &function);
    function->has_result = true;
    function->result = FSH_I32;
    FshBlock *body = &function->body;
    const FshExpr *n = fsh_let_mutable(b, body, "n", fsh_add_parameter(b, "first", FSH_I32, false));
    const FshExpr *steps = fsh_let_mutable(b, body, "steps", fsh_number(b, 0, FSH_I32));
    FshStmt *loop = fsh_append(b, body, FSH_STMT_WHILE);
    loop->value = with(s, FSH_OP_GT, n, 0);
    leave_if(s, &loop->body, FSH_STMT_BREAK, with(s, FSH_OP_EQ, n, 1));
    leave_if(s, &loop->body, FSH_STMT_RETURN, with(s, FSH_OP_GT, n, 100))->value =
        fsh_number(b, -1, FSH_I32);
    fsh_append_assign(b, &loop->body, n,
                      fsh_where(b, with(s, FSH_OP_EQ, with(s, FSH_OP_FMOD, n, 2), 0),
                                with(s, FSH_OP_DIV, n, 2),
                                with(s, FSH_OP_ADD, with(s, FSH_OP_MUL, n, 3), 1)));
    fsh_append_assign(b, &loop->body, steps, with(s, FSH_OP_ADD, steps, 1));
    fsh_append(b, body, FSH_STMT_RETURN)->value = steps;
    fsh_end_function(b);
    return function;
}

START_TEST(each_lane_breaks_and_returns_by_itself)
{
    int threads = _i ? 40 : 1;
    g_autoptr(FshSketch) s = fsh_sketch_new(40 / threads, threads);
    FshBuffer *out = fsh_sketch_buffer(s, FSH_GLOBAL, FSH_BUFFER_OUTPUT, FSH_I32, 40);
    FshStmt *call = fsh_append_call(s->builder, s->at, collatz(s), "count");
    FSH_PUSH(s->arena, call->arguments, fsh_sketch_index(s, "b + t"));
    fsh_sketch_store(s, out, "b + t", fsh_read(s->builder, call->variable));
    assert_runs(s, out);
    for (int first = 0; first < 40; first++) {
        int steps = 0;
        int n = first;
        for (; n > 1 && n <= 100; steps++)
            n = n % 2 ? 3 * n + 1 : n / 2;
        ck_assert_int_eq((int)fsh_sketch_result(s, out, first), n > 100 ? -1 : steps);
    }
}
END_TEST

START_TEST(a_for_loop_and_a_kernel_can_be_left)
{
    g_autoptr(FshSketch) s = fsh_sketch_new(1, 8);
    FshKernelBuilder *b = s->builder;
    FshBuffer *out = fsh_sketch_buffer(s, FSH_GLOBAL, FSH_BUFFER_OUTPUT, FSH_I32, 8);
    fsh_sketch_store(s, out, "t", fsh_number(b, -1, FSH_I32));
    leave_if(s, s->at, FSH_STMT_RETURN, fsh_sketch_index(s, "t == 6"));
    FshVariable *trip = fsh_variable_new(b, "trip", FSH_I32);
    s->at = &fsh_append_for(b, s->at, trip, fsh_number(b, 5, FSH_I32))->body;
    leave_if(s, s->at, FSH_STMT_BREAK, fsh_binary(b, FSH_OP_EQ, fsh_read(b, trip), s->thread));
    fsh_sketch_store(s, out, "t", fsh_read(b, trip));
    assert_runs(s, out);
    static const int last_trips[] = {-1, 0, 1, 2, 3, 4, -1, 4};
    for (int t = 0; t < 8; t++)
        ck_assert_int_eq((int)fsh_sketch_result(s, out, t), last_trips[t]);
}
END_TEST

START_TEST(unsigned_integers_wrap_and_compare_as_in_c)
{
    g_autoptr(FshSketch) s = fsh_sketch_new(1, 2);
    FshBuffer *out = fsh_sketch_buffer(s, FSH_GLOBAL, FSH_BUFFER_OUTPUT, FSH_F64, 4);
    const FshExpr *below = with(s, FSH_OP_SUB, fsh_cast(s->builder, s->thread, FSH_U32), 1);
    fsh_sketch_store(s, out, "t", with(s, FSH_OP_SHIFT_RIGHT, below, 1));
    fsh_sketch_store(s, out, "t + 2", with(s, FSH_OP_GT, below, 5));
    assert_runs(s, out);
    ck_assert(fsh_sketch_result(s, out, 0) == INT32_MAX && fsh_sketch_result(s, out, 1) == 0);
    ck_assert(fsh_sketch_result(s, out, 2) == 1 && fsh_sketch_result(s, out, 3) == 0);
}
END_TEST

/* Halves go out as pairs and come back as f32: the high half of 1.0f is the bf16 1. */
START_TEST(a_view_is_the_bytes_of_its_storage)
{
    g_autoptr(FshSketch) s = fsh_sketch_new(1, 4);
    FshBuffer *halves = fsh_sketch_buffer(s, (FshMemory)_i, FSH_BUFFER_SCRATCH, FSH_BF16, 8);
    FshBuffer *out = fsh_sketch_buffer(s, FSH_GLOBAL, FSH_BUFFER_OUTPUT, FSH_F32, 8);
    FshBuffer *pairs = fsh_append_view(s->builder, s->at, "pairs", FSH_F32, halves);
    fsh_sketch_store(s, pairs, "t", fsh_sketch_index(s, "t + 1"));
    fsh_sketch_store(s, out, "t", fsh_sketch_load(s, halves, "2 * t + 1"));
    fsh_sketch_store(s, halves, "2 * t + 1", fsh_sketch_index(s, "t + 5"));
    fsh_sketch_store(s, out, "t + 4", fsh_sketch_load(s, pairs, "t"));
    assert_runs(s, out);
    for (int i = 0; i < 8; i++)
        ck_assert(fsh_sketch_result(s, out, i) == i + 1);

    fsh_sketch_store(s, out, "t", fsh_sketch_load(s, pairs, "t * 4"));
    ck_assert_int_eq(fsh_sketch_run(s, 1), FSH_FAULT_OUT_OF_BOUNDS);
}
END_TEST

enum { WHOLE, FIRST_BARRIER, FENCE, WAIT, LAST_BARRIER, ARRIVAL, PART_COUNT };

/* The checkers watch the grid barrier's own statements: without any one of them it is faulty. */
START_TEST(a_grid_barrier_needs_each_of_its_parts)
{
    g_autoptr(FshSketch) s = fsh_sketch_new(4, 32);
    FshBuffer *data = fsh_sketch_buffer(s, FSH_GLOBAL, FSH_BUFFER_SCRATCH, FSH_I32, 128);
    FshBuffer *out = fsh_sketch_buffer(s, FSH_GLOBAL, FSH_BUFFER_OUTPUT, FSH_I32, 128);
    FshBuffer *counter = fsh_sketch_buffer(s, FSH_GLOBAL, FSH_BUFFER_COUNTER, FSH_I32, 1);
    fsh_sketch_store(s, data, "b * 32 + t", s->block);
    FshBlock body = fsh_append_grid_barrier(s->builder, s->at, counter)->function->body;
    fsh_sketch_store(s, out, "b * 32 + t", fsh_sketch_load(s, data, "(b + 1) % 4 * 32 + t"));
    if (_i == FIRST_BARRIER || _i == LAST_BARRIER)
        body.items[_i == FIRST_BARRIER ? 0 : 2]->kind = FSH_STMT_FENCE;
    FSH_EACH (stmt, body.items[1]->body) {
        if (stmt->kind == FSH_STMT_FENCE && _i == FENCE)
            stmt->kind = FSH_STMT_ASYNC_COMMIT;
        if (stmt->kind == FSH_STMT_WHILE && _i == WAIT)
            stmt->value = fsh_binary(s->builder, FSH_OP_LT, stmt->value->operands[0],
                                     stmt->value->operands[1]);
        if (stmt->kind == FSH_STMT_ATOMIC_ADD && _i == ARRIVAL)
            stmt->value = fsh_number(s->builder, 0, FSH_U32);
    }
    ck_assert_int_eq(fsh_sketch_run(s, 1), _i == WHOLE     ? FSH_FAULT_NONE
                                           : _i == ARRIVAL ? FSH_FAULT_DEADLOCK
                                                           : FSH_FAULT_RACE);
    if (_i == ARRIVAL)
        fsh_assert_contains(fsh_sketch_report(s), "deadlock: thread 0 of block 0 waits");
}
END_TEST

void fsh_add_control_tests(TCase *tests)
{
    tcase_add_loop_test(tests, each_lane_breaks_and_returns_by_itself, 0, 2);
    tcase_add_test(tests, a_for_loop_and_a_kernel_can_be_left);
    tcase_add_test(tests, unsigned_integers_wrap_and_compare_as_in_c);
    tcase_add_loop_test(tests, a_view_is_the_bytes_of_its_storage, FSH_LOCAL, FSH_GLOBAL + 1);
    tcase_add_loop_test(tests, a_grid_barrier_needs_each_of_its_parts, WHOLE, PART_COUNT);
}
