/* Each checker fires on a faulty kernel, and is silent on its mended twin. */
#include "kernel/runtime.h"
#include "kernel/verify.h"
#include "kernel_support.h"

static FshBuffer *input(FshSketch *s, int64_t size)
{
    return fsh_sketch_buffer(s, FSH_GLOBAL, FSH_BUFFER_INPUT, FSH_F32, size);
}

static FshBuffer *scratch(FshSketch *s, FshMemory memory, int64_t size)
{
    return fsh_sketch_buffer(s, memory, FSH_BUFFER_SCRATCH, FSH_F32, size);
}

static void read_at(FshSketch *s, FshBuffer *buffer, const char *index)
{
    fsh_let(s->builder, s->at, "seen", fsh_sketch_load(s, buffer, index));
}

START_TEST(an_index_is_out_of_bounds_in_any_memory)
{
    static const char *const indices[] = {"t + 1", "t - 1", "40"};
    static const int culprits[] = {39, 0, 0};
    g_autoptr(FshSketch) s = fsh_sketch_new(2, 40);
    fsh_sketch_store(s, scratch(s, (FshMemory)(_i / 3), 40), indices[_i % 3], s->thread);
    ck_assert_int_eq(fsh_sketch_run(s, 1), FSH_FAULT_OUT_OF_BOUNDS);
    ck_assert_int_eq(s->fault.touch.moment.thread, culprits[_i % 3]);
    fsh_assert_contains(fsh_sketch_report(s), "holds 40 elements");
}
END_TEST

START_TEST(a_load_that_where_does_not_take_is_not_checked)
{
    g_autoptr(FshSketch) s = fsh_sketch_new(1, 64);
    FshBuffer *out = scratch(s, FSH_GLOBAL, 64);
    fsh_sketch_store(s, out, "t",
                     fsh_where(s->builder, fsh_sketch_index(s, "t < 10"),
                               fsh_sketch_load(s, input(s, 10), "t"),
                               fsh_number(s->builder, -1, FSH_F32)));
    ck_assert_int_eq(fsh_sketch_run(s, 1), FSH_FAULT_NONE);
    ck_assert(fsh_sketch_result(s, out, 9) == 9 && fsh_sketch_result(s, out, 10) == -1);
}
END_TEST

START_TEST(a_vector_must_be_aligned)
{
    g_autoptr(FshSketch) s = fsh_sketch_new(1, 8);
    FshBuffer *own = scratch(s, FSH_LOCAL, 4);
    fsh_sketch_copy(s, fsh_sketch_access(s, own, "0"),
                    fsh_sketch_access(s, input(s, 64), _i ? "t * 6" : "t * 8"), 4);
    ck_assert_int_eq(fsh_sketch_run(s, 1), _i ? FSH_FAULT_MISALIGNED : FSH_FAULT_NONE);
    if (_i)
        fsh_assert_contains(fsh_sketch_report(s),
                            "misaligned access: thread 1 of block 0 reads data[6]");
}
END_TEST

START_TEST(a_read_needs_a_write_in_any_memory)
{
    g_autoptr(FshSketch) s = fsh_sketch_new(1, 32);
    FshBuffer *buffer = scratch(s, (FshMemory)_i, 32);
    const char *index = _i == FSH_LOCAL ? "3" : "t";
    fsh_sketch_if(s, fsh_sketch_index(s, "t < 20"));
    fsh_sketch_store(s, buffer, index, s->thread);
    read_at(s, buffer, index);
    ck_assert_int_eq(fsh_sketch_run(s, 1), FSH_FAULT_NONE);
    s->at = &s->kernel->body;
    read_at(s, buffer, index);
    ck_assert_int_eq(fsh_sketch_run(s, 1), FSH_FAULT_UNINITIALISED);
    fsh_assert_contains(fsh_sketch_report(s), "uninitialised read: thread 20 of block 0 reads");
}
END_TEST

START_TEST(a_local_is_uninitialised_again_in_each_iteration)
{
    g_autoptr(FshSketch) s = fsh_sketch_new(1, _i ? 1 : 32);
    FshVariable *i = fsh_variable_new(s->builder, "i", FSH_I32);
    FshStmt *loop = fsh_append_for(s->builder, s->at, i, fsh_sketch_index(s, "2"));
    s->at = &loop->body;
    FshBuffer *own = scratch(s, FSH_LOCAL, 2);
    fsh_sketch_if(
        s, fsh_binary(s->builder, FSH_OP_EQ, fsh_read(s->builder, i), fsh_sketch_index(s, "0")));
    fsh_sketch_store(s, own, "1", s->thread);
    s->at = &loop->body;
    read_at(s, own, "1");
    ck_assert_int_eq(fsh_sketch_run(s, 1), FSH_FAULT_UNINITIALISED);
}
END_TEST

/* A write, a read of the neighbour's element and a write again. Bit n of _i drops barrier n. */
START_TEST(threads_race_without_a_barrier)
{
    g_autoptr(FshSketch) s = fsh_sketch_new(1, 64);
    FshBuffer *buffer = scratch(s, _i & 4 ? FSH_GLOBAL : FSH_SHARED, 64);
    fsh_sketch_store(s, buffer, "t", s->thread);
    fsh_sketch_add(s, _i & 1 ? FSH_STMT_FENCE : FSH_STMT_BARRIER);
    read_at(s, buffer, "(t + 1) % 64");
    fsh_sketch_add(s, _i & 2 ? FSH_STMT_FENCE : FSH_STMT_BARRIER);
    fsh_sketch_store(s, buffer, "t", s->block);
    ck_assert_int_eq(fsh_sketch_run(s, 1), _i & 3 ? FSH_FAULT_RACE : FSH_FAULT_NONE);
    if (!(_i & 3))
        return;
    ck_assert(s->fault.touch.is_write == !(_i & 1) && s->fault.other.is_write == (_i & 1));
    ck_assert_int_eq(s->fault.touch.moment.thread, 0);
    ck_assert_int_eq(s->fault.other.moment.thread, _i & 1 ? 1 : 63);
}
END_TEST

START_TEST(a_write_races_with_one_of_many_readers)
{
    g_autoptr(FshSketch) s = fsh_sketch_new(1, 64);
    FshBuffer *tile = scratch(s, FSH_SHARED, 64);
    fsh_sketch_store(s, tile, "t", s->thread);
    fsh_sketch_add(s, FSH_STMT_BARRIER);
    read_at(s, tile, _i ? "0" : "t / 64");
    fsh_sketch_if(s, fsh_sketch_index(s, "t == 63"));
    fsh_sketch_store(s, tile, "0", s->thread);
    ck_assert_int_eq(fsh_sketch_run(s, 1), FSH_FAULT_RACE);
    ck_assert_int_eq(s->fault.other.moment.thread, 62);
}
END_TEST

START_TEST(threads_may_write_one_place_only_with_one_value)
{
    g_autoptr(FshSketch) s = fsh_sketch_new(3, 64);
    FshBuffer *buffer = scratch(s, _i & 1 ? FSH_GLOBAL : FSH_SHARED, 32);
    fsh_sketch_store(s, buffer, "t / 2", fsh_sketch_index(s, _i & 2 ? "t" : "t / 2"));
    read_at(s, buffer, "t / 2");
    ck_assert_int_eq(fsh_sketch_run(s, 1), _i & 2 ? FSH_FAULT_RACE : FSH_FAULT_NONE);
    if (_i & 2)
        fsh_assert_contains(fsh_sketch_report(s),
                            "and thread 0 of block 0 writes it, with no barrier");
}
END_TEST

/* Each block reads its neighbour's elements, which on one core are not written yet. */
START_TEST(blocks_race_without_a_grid_barrier_on_any_number_of_cores)
{
    g_autoptr(FshSketch) s = fsh_sketch_new(64, 1024);
    FshBuffer *data = scratch(s, FSH_GLOBAL, 65536);
    FshBuffer *out = scratch(s, FSH_GLOBAL, 65536);
    fsh_sketch_store(s, data, "b * 1024 + t", s->block);
    FshStmt *barrier = fsh_append_grid_barrier(
        s->builder, s->at, fsh_sketch_buffer(s, FSH_GLOBAL, FSH_BUFFER_COUNTER, FSH_I32, 1));
    fsh_sketch_store(s, out, "b * 1024 + t", fsh_sketch_load(s, data, "(b + 1) % 64 * 1024 + t"));
    ck_assert_int_eq(fsh_sketch_run(s, 1 + 3 * _i), FSH_FAULT_NONE);
    ck_assert(fsh_sketch_result(s, out, 5) == 1 && fsh_sketch_result(s, out, 65535) == 0);

    *barrier = (FshStmt){.id = barrier->id, .kind = FSH_STMT_BARRIER};
    ck_assert_int_eq(fsh_sketch_run(s, 1 + 3 * _i), FSH_FAULT_RACE);
    fsh_assert_contains(fsh_sketch_report(s),
                        "race: thread 0 of block 0 reads data[1024] and thread 0 of "
                        "block 1 writes it, with no grid barrier");
}
END_TEST

/* The last block to arrive reads what the others wrote. _i drops one of three orderings. */
START_TEST(a_counter_orders_blocks_only_with_its_fence_and_barriers)
{
    g_autoptr(FshSketch) s = fsh_sketch_new(64, 1024);
    FshBuffer *data = scratch(s, FSH_GLOBAL, 65536);
    FshBuffer *flag = fsh_sketch_buffer(s, FSH_SHARED, FSH_BUFFER_SCRATCH, FSH_I32, 1);
    fsh_sketch_store(s, data, "b * 1024 + t", s->block);
    fsh_sketch_add(s, _i == 1 ? FSH_STMT_ASYNC_COMMIT : FSH_STMT_FENCE);
    fsh_sketch_add(s, _i == 2 ? FSH_STMT_ASYNC_COMMIT : FSH_STMT_BARRIER);
    fsh_sketch_if(s, fsh_sketch_index(s, "t == 0"));
    FshStmt *add = fsh_sketch_add(s, FSH_STMT_ATOMIC_ADD);
    add->variable = fsh_variable_new(s->builder, "arrived", FSH_I32);
    add->target =
        fsh_sketch_access(s, fsh_sketch_buffer(s, FSH_GLOBAL, FSH_BUFFER_COUNTER, FSH_I32, 1), "0");
    add->value = fsh_sketch_index(s, "1");
    fsh_sketch_store(s, flag, "0", fsh_read(s->builder, add->variable));
    s->at = &s->kernel->body;
    fsh_sketch_add(s, _i == 3 ? FSH_STMT_ASYNC_COMMIT : FSH_STMT_BARRIER);
    fsh_sketch_if(s, fsh_binary(s->builder, FSH_OP_EQ,
                                _i == 3 ? s->block : fsh_sketch_load(s, flag, "0"),
                                fsh_sketch_index(s, "63")));
    read_at(s, data, "t % 63 * 1024 + t");
    for (int cores = 1; cores <= 3; cores += 2) {
        ck_assert_int_eq(fsh_sketch_run(s, cores), _i ? FSH_FAULT_RACE : FSH_FAULT_NONE);
        ck_assert(!_i || (s->fault.touch.moment.block == 63 && s->fault.has_other));
    }
}
END_TEST

/* Two groups are committed. A wait for one pending group lands the first alone. */
START_TEST(an_asynchronous_copy_races_until_its_group_is_waited_for)
{
    static const char *const reads[] = {"t * 4", "128 + t * 4", "(t * 4 + 4) % 128"};
    g_autoptr(FshSketch) s = fsh_sketch_new(1, 32);
    FshBuffer *tile = scratch(s, FSH_SHARED, 256);
    FshBuffer *source = input(s, 256);
    FshBuffer *out = scratch(s, FSH_GLOBAL, 32);
    for (int stage = 0; stage < 2; stage++) {
        FshStmt *copy = fsh_sketch_copy(s, fsh_sketch_access(s, tile, reads[stage]),
                                        fsh_sketch_access(s, source, reads[stage]), 4);
        copy->is_async = true;
        copy->value = fsh_sketch_index(s, "t < 30");
        fsh_sketch_add(s, FSH_STMT_ASYNC_COMMIT);
    }
    fsh_sketch_add(s, FSH_STMT_ASYNC_WAIT)->count = 1;
    fsh_sketch_store(s, out, "t", fsh_sketch_load(s, tile, reads[_i]));
    ck_assert_int_eq(fsh_sketch_run(s, 1), _i ? FSH_FAULT_RACE : FSH_FAULT_NONE);
    if (_i)
        fsh_assert_contains(fsh_sketch_report(s),
                            _i == 1 ? "no wait for the asynchronous copy" : "no barrier");
    else
        ck_assert(fsh_sketch_result(s, out, 29) == 116 && fsh_sketch_result(s, out, 30) == 0);
}
END_TEST

START_TEST(a_barrier_needs_every_thread)
{
    static const char *const conditions[] = {"t < 40", "b < 1", "b < 1"};
    static const char *const reports[] = {
        "thread 0 of block 0 reaches a barrier, but thread 40 of block 0 does not",
        "but thread 0 of block 1 does not"};
    g_autoptr(FshSketch) s = fsh_sketch_new(2, 64);
    FshBuffer *counter = fsh_sketch_buffer(s, FSH_GLOBAL, FSH_BUFFER_COUNTER, FSH_I32, 1);
    fsh_sketch_if(s, fsh_sketch_index(s, conditions[_i]));
    if (_i == 1)
        fsh_append_grid_barrier(s->builder, s->at, counter);
    else
        fsh_sketch_add(s, FSH_STMT_BARRIER);
    ck_assert(fsh_verify_program(s->builder->program, NULL));
    ck_assert_int_eq(fsh_sketch_run(s, 1), _i < 2 ? FSH_FAULT_DIVERGENCE : FSH_FAULT_NONE);
    if (_i < 2)
        fsh_assert_contains(fsh_sketch_report(s), reports[_i]);
}
END_TEST

START_TEST(a_shuffle_needs_whole_warps)
{
    g_autoptr(FshSketch) s = fsh_sketch_new(1, _i == 2 ? 40 : 96);
    FshBuffer *out = scratch(s, FSH_GLOBAL, 96);
    fsh_sketch_if(s, fsh_sketch_index(s, _i == 1 ? "t < 48" : "t < 64"));
    FshStmt *shuffle = fsh_sketch_add(s, FSH_STMT_SHUFFLE);
    shuffle->variable = fsh_variable_new(s->builder, "other", FSH_I32);
    shuffle->value = s->thread;
    shuffle->count = 4;
    fsh_sketch_store(s, out, "t", fsh_read(s->builder, shuffle->variable));
    ck_assert_int_eq(fsh_sketch_run(s, 1), _i ? FSH_FAULT_DIVERGENCE : FSH_FAULT_NONE);
    if (_i)
        fsh_assert_contains(fsh_sketch_report(s),
                            _i == 1 ? "thread 48 of block 0 does not" : "not whole");
    else
        ck_assert(fsh_sketch_result(s, out, 33) == 37);
}
END_TEST

START_TEST(a_buffer_is_lost_only_where_another_overwrites_it)
{
    g_autoptr(FshSketch) s = fsh_sketch_new(1, 32);
    FshBuffer *first = scratch(s, (FshMemory)_i, 32);
    FshBuffer *second = scratch(s, (FshMemory)_i, 32);
    second->offset = first->offset;
    second->storage = _i == FSH_SHARED ? NULL : first;
    const char *index = _i == FSH_LOCAL ? "0" : "t";
    fsh_sketch_store(s, first, index, s->thread);
    FshStmt *branch = fsh_sketch_if(s, fsh_sketch_index(s, "7 < t"));
    fsh_sketch_store(s, second, index, s->block);
    s->at = &branch->otherwise;
    read_at(s, first, index);
    ck_assert_int_eq(fsh_sketch_run(s, 1), FSH_FAULT_NONE);
    s->at = &s->kernel->body;
    read_at(s, first, index);
    ck_assert_int_eq(fsh_sketch_run(s, 1), FSH_FAULT_OVERWRITTEN);
    ck_assert_int_eq(s->fault.touch.moment.thread, 8);
    ck_assert_ptr_eq(s->fault.other.buffer, second);
}
END_TEST

START_TEST(every_element_of_an_output_must_be_written)
{
    g_autoptr(FshSession) session = fsh_test_session("input X f32[5, 8]\nY = -X\noutput Y");
    g_autoptr(FshSketch) s = fsh_sketch_new(1, 40);
    FshBuffer *out = fsh_sketch_buffer(s, FSH_GLOBAL, FSH_BUFFER_OUTPUT, FSH_F32, 40);
    const FshTensor *y = fsh_test_tensor(session, "Y");
    fsh_hold_tensor(s->arena, s->builder->program, out, y, fsh_layout_new(s->arena, y));
    fsh_sketch_if(s, fsh_sketch_index(s, _i ? "t < 37" : "t < 40"));
    fsh_sketch_store(s, out, "t", s->thread);
    ck_assert_int_eq(fsh_sketch_run(s, 1), _i ? FSH_FAULT_NEVER_WRITTEN : FSH_FAULT_NONE);
    if (_i)
        ck_assert_str_eq(fsh_sketch_report(s), "output never written: no thread writes Y[4, 5]");
}
END_TEST

void fsh_add_checker_tests(TCase *tests)
{
    tcase_add_loop_test(tests, an_index_is_out_of_bounds_in_any_memory, 0, 9);
    tcase_add_test(tests, a_load_that_where_does_not_take_is_not_checked);
    tcase_add_loop_test(tests, a_vector_must_be_aligned, 0, 2);
    tcase_add_loop_test(tests, a_read_needs_a_write_in_any_memory, 0, 3);
    tcase_add_loop_test(tests, a_local_is_uninitialised_again_in_each_iteration, 0, 2);
    tcase_add_loop_test(tests, threads_race_without_a_barrier, 0, 8);
    tcase_add_loop_test(tests, a_write_races_with_one_of_many_readers, 0, 2);
    tcase_add_loop_test(tests, threads_may_write_one_place_only_with_one_value, 0, 4);
    tcase_add_loop_test(tests, blocks_race_without_a_grid_barrier_on_any_number_of_cores, 0, 2);
    tcase_add_loop_test(tests, a_counter_orders_blocks_only_with_its_fence_and_barriers, 0, 4);
    tcase_add_loop_test(tests, an_asynchronous_copy_races_until_its_group_is_waited_for, 0, 3);
    tcase_add_loop_test(tests, a_barrier_needs_every_thread, 0, 3);
    tcase_add_loop_test(tests, a_shuffle_needs_whole_warps, 0, 3);
    tcase_add_loop_test(tests, a_buffer_is_lost_only_where_another_overwrites_it, 0, 3);
    tcase_add_loop_test(tests, every_element_of_an_output_must_be_written, 0, 2);
}
