/* Properties of the debugger and the checkers, on lowered kernels. */
#include "random_script.h"
#include "running/inputs.h"
#include "running/pause.h"
#include "session/dispatch.h"
#include "sim/origin.h"
#include "sim/recall.h"
#include "support.h"

static const char *const scripts[] = {
    /* Device functions, shuffles and shared scratch. */
    "input X f32[3, 100]\nS = sum(X, [1])\nY = X / broadcast(S, [false, true])\noutput Y\n"
    "split Y 1 64\npropagate Y\nP = rfactor(S, [1])\nparallelize Y 0 BIDx\nparallelize Y 2 TIDx\n"
    "parallelize_like Y\ninline_most",
    /* The last block to arrive finishes. */
    "input X f32[5, 7]\nY = sum(X, [0, 1])\noutput Y\nparallelize Y 0 BIDx\nparallelize Y 1 TIDx",
    /* Grid barriers. */
    "input X f32[4, 6]\nS = sum(X, [0])\nY = X - broadcast(S, [true, false])\noutput Y\n"
    "parallelize Y 0 BIDx\nparallelize Y 1 TIDx\nparallelize_like Y",
    /* An input that is overwritten. */
    "input X f32[6, 5]\nY = X * 2\noutput Y alias=X\nparallelize Y 0 BIDx\nparallelize Y 1 TIDx",
    /* A shared tile with ragged edges. */
    "input X f32[R=11, C=9]\nT = set(X)\nY = permute(T, [1, 0])\noutput Y\n"
    "split T 1 4; split T 0 4; reorder T 1:2\nsplit Y 1 4; split Y 0 4; reorder Y 2:0 0:1\n"
    "parallelize T 0 BIDy; parallelize T 1 BIDx; parallelize T 2 TIDy; parallelize T 3 TIDx\n"
    "parallelize Y 0 BIDy; parallelize Y 1 BIDx; parallelize Y 2 TIDy; parallelize Y 3 TIDx\n"
    "memory T shared\ninline_at T 2",
};
enum { SCRIPT_COUNT = G_N_ELEMENTS(scripts), RANDOM_COUNT = 30 };

static void add_bytes(GChecksum *sum, const void *bytes, size_t count)
{
    g_checksum_update(sum, bytes, (gssize)count);
}

static void add_buffer(GChecksum *sum, const FshViewpoint *viewpoint, const FshBuffer *buffer)
{
    for (int64_t index = 0; index < MIN(buffer->size, 256); index++) {
        FshValue value = {0};
        int64_t seen[] = {fsh_read_place(viewpoint, buffer, index, &value), 0};
        seen[1] = value.integer;
        add_bytes(sum, seen, sizeof seen);
    }
}

static void add_thread(GChecksum *sum, const FshViewpoint *viewpoint)
{
    add_bytes(sum, &(bool){fsh_is_active(viewpoint->machine->block, viewpoint->thread)},
              sizeof(bool));
    for (const FshBinding *binding = viewpoint->point->scope; binding;
         binding = binding->previous) {
        FshValue value;
        if (binding->buffer && binding->actual->memory == FSH_LOCAL)
            add_buffer(sum, viewpoint, binding->actual);
        else if (binding->variable && fsh_read_binding(viewpoint, binding, &value))
            add_bytes(sum, &value.integer, sizeof value.integer);
    }
}

/* The position, all memory with its shadow, and the variables and locals of the first threads. */
static char *fingerprint(const FshDebugger *debugger)
{
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_MD5);
    const FshMachine *machine = debugger->machine;
    FshViewpoint viewpoint = fsh_debugger_viewpoint(debugger);
    FSH_EACH (buffer, machine->program->buffers) {
        FshByteRange ranges[FSH_RANGES_OF_A_GLOBAL];
        for (int i = fsh_global_ranges(machine, buffer, ranges); i-- > 0;)
            add_bytes(sum, ranges[i].start, ranges[i].bytes);
        if (viewpoint.point && buffer->memory == FSH_SHARED &&
            g_hash_table_contains(machine->block->code->storage_slots, buffer))
            add_buffer(sum, &viewpoint, buffer);
    }
    for (viewpoint.thread = 0;
         viewpoint.point && viewpoint.thread < MIN(machine->block->code->thread_count, 40);
         viewpoint.thread++)
        add_thread(sum, &viewpoint);
    return g_strdup_printf("%p %d %d %s", (const void *)viewpoint.point, (int)debugger->time,
                           machine->block ? (int)machine->block->number : -1,
                           g_checksum_get_string(sum));
}

static FshSession *session_number(int number)
{
    g_autofree char *random =
        number < SCRIPT_COUNT ? NULL : fsh_random_script(number, FSH_RANDOM_SCHEDULED);
    return fsh_test_session(random ? random : scripts[number]);
}

static FshStopReason move(FshDebugger *debugger, FshMotion motion)
{
    FshStop stop;
    ck_assert(fsh_debugger_move(debugger, &(FshItinerary){.motion = motion}, &stop, NULL));
    ck_assert_int_ne(stop.reason, FSH_STOP_FAULT);
    return stop.reason;
}

START_TEST(stepping_forward_and_back_restores_the_state)
{
    g_autoptr(FshSession) session = session_number(_i);
    if (!fsh_launchable_program(session, NULL, NULL)) {
        ck_assert_int_ge(_i, SCRIPT_COUNT);
        return;
    }
    fsh_test_text(session, "debug");
    FshDebugger *debugger = fsh_session_pause(session, NULL)->debugger;
    g_autoptr(GRand) random = g_rand_new_with_seed(_i);
    g_autoptr(GPtrArray) states = g_ptr_array_new_with_free_func(g_free);
    debugger->thread = _i % 2 * g_rand_int_range(random, 0, 1024);
    for (int round = 0; round < 6; round++) {
        for (int steps = g_rand_int_range(random, 1, 60); steps > 0 && debugger->machine->block;
             steps--) {
            g_ptr_array_add(states, fingerprint(debugger));
            move(debugger, FSH_STEP);
        }
        for (int steps = round < 5 ? g_rand_int_range(random, 1, 20) : INT_MAX;
             steps > 0 && states->len > 0; steps--) {
            move(debugger, FSH_REVERSE_STEP);
            g_autofree char *before = g_ptr_array_steal_index(states, states->len - 1);
            g_autofree char *now = fingerprint(debugger);
            ck_assert_str_eq(now, before);
        }
    }
    ck_assert_int_eq(move(debugger, FSH_REVERSE_STEP), FSH_STOP_BEGINNING);
}
END_TEST

/* Runs a mutant. False if there is no such guard. */
static bool run_mutant(FshSession *session, const char *kind, int number, int *caught)
{
    g_autofree char *statement = g_strdup_printf("set drop.%s %d", kind, number);
    g_autoptr(GError) error = NULL;
    if (!fsh_session_run(session, statement, NULL, NULL, NULL) ||
        !fsh_session_program(session, NULL, NULL))
        return false;
    fsh_session_run(session, "run sim", NULL, NULL, &error);
    ck_assert_msg(!error || error->code == FSH_ERROR_FAULT || *kind == 'p', "%s: %s", statement,
                  error ? error->message : "");
    if (error && error->code == FSH_ERROR_FAULT) {
        ck_assert_ptr_null(strstr(error->message, "another thread"));
        fsh_test_text(session, "where");
    }
    *caught += error != NULL;
    return true;
}

/* A dropped barrier that changes a value must be reported as a fault, not left to the reference. */
START_TEST(dropped_guards_are_caught)
{
    int caught = 0;
    for (int i = 0; i < 2; i++) {
        g_autoptr(FshSession) session = session_number(_i);
        if (!fsh_launchable_program(session, NULL, NULL))
            return;
        fsh_test_text(session, "run sim");
        for (int number = 1;
             number <= 8 && run_mutant(session, i ? "predicate" : "barrier", number, &caught);)
            number++;
    }
    ck_assert(_i >= SCRIPT_COUNT || strstr(scripts[_i], "alias") || caught > 0);
}
END_TEST

/* In a sound kernel each read of a chain is of the element, and the value, that its writer wrote.
 */
START_TEST(origin_links_each_read_to_its_write)
{
    g_autoptr(FshSession) session = session_number(_i);
    const FshProgram *program = fsh_launchable_program(session, NULL, NULL);
    if (!program)
        return;
    g_autoptr(FshArena) arena = fsh_arena_new();
    FshTile tile = {.tensor = FSH_LAST(fsh_session_fusion(session)->outputs)};
    tile.rank = fsh_tensor_shape(tile.tensor, tile.stops);
    if (fsh_shape_count(tile.rank, tile.stops) == 0)
        return;
    for (int axis = 0; axis < tile.rank; axis++)
        tile.starts[axis] = tile.stops[axis] / 2;
    fsh_tile_unexpand(&tile);
    g_autoptr(FshGlobalMemory) memory = fsh_session_memory(session, program, NULL);
    const FshWriteLink *link;
    ck_assert(fsh_trace_origin(arena, program, memory, NULL,
                               &(FshOriginQuery){tile.tensor, tile.starts, INT_MAX}, &link, NULL));
    ck_assert_ptr_nonnull(link);
    while (link && link->sources.count > 0) {
        FSH_EACH (source, link->sources) {
            if (!source.source) {
                ck_assert_int_eq(source.read.buffer->role, FSH_BUFFER_INPUT);
                continue;
            }
            const FshTouch *write = &source.source->write;
            ck_assert_ptr_eq(write->buffer, source.read.buffer);
            ck_assert_int_eq(write->value.integer, source.read.value.integer);
            ck_assert_mem_eq(write->coordinates, source.read.coordinates,
                             sizeof write->coordinates);
        }
        link = link->sources.items[0].source;
    }
}
END_TEST

START_TEST(results_do_not_depend_on_the_cores)
{
    g_autoptr(FshSession) session =
        fsh_test_session("input X f32[300, 256]\nY = sum(X, [0])\noutput Y\nparallelize Y 0 "
                         "BIDx\nparallelize Y 1 TIDx");
    const FshProgram *program = fsh_session_program(session, NULL, NULL);
    const FshBuffer *output = fsh_whole_buffer(program, fsh_test_tensor(session, "Y"));
    g_autoptr(FshGlobalMemory) one = fsh_session_memory(session, program, NULL);
    g_autoptr(FshGlobalMemory) many = fsh_session_memory(session, program, NULL);
    FshFault fault;
    ck_assert(
        fsh_sim_run(program, one, &(FshSimOptions){.checks = true, .threads = 1}, &fault, NULL));
    ck_assert(
        fsh_sim_run(program, many, &(FshSimOptions){.checks = _i, .threads = 5}, &fault, NULL));
    ck_assert_mem_eq(fsh_global_bytes(one, output), fsh_global_bytes(many, output),
                     256 * sizeof(float));
}
END_TEST

void fsh_add_debugger_tests(TCase *tests)
{
    tcase_add_loop_test(tests, stepping_forward_and_back_restores_the_state, 0,
                        SCRIPT_COUNT + RANDOM_COUNT);
    tcase_add_loop_test(tests, dropped_guards_are_caught, 0, SCRIPT_COUNT + RANDOM_COUNT);
    tcase_add_loop_test(tests, origin_links_each_read_to_its_write, 0, SCRIPT_COUNT + RANDOM_COUNT);
    tcase_add_loop_test(tests, results_do_not_depend_on_the_cores, 0, 2);
}
