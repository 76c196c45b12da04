/* A program's source with its launches, and its times on a GPU. */
#include "view/code.h"

#include "ir/notation.h"
#include "view/moment.h"
#include "view/table.h"

const char *fsh_launch_text(FshArena *arena, const FshKernel *kernel)
{
    const int64_t *dims = kernel->dims;
    return fsh_arena_printf(arena,
                            "grid (%" PRId64 ", %" PRId64 ", %" PRId64 "), block (%" PRId64
                            ", %" PRId64 ", %" PRId64 "), %" PRId64 " bytes of shared memory",
                            dims[FSH_BIDX], dims[FSH_BIDY], dims[FSH_BIDZ], dims[FSH_TIDX],
                            dims[FSH_TIDY], dims[FSH_TIDZ], kernel->shared_bytes);
}

static void append_launch(FshArena *arena, GString *text, const FshKernel *kernel)
{
    g_string_append_printf(text, "\n// At the present sizes, %s takes %s.\n", kernel->name,
                           fsh_launch_text(arena, kernel));
    FSH_EACH (buffer, kernel->globals)
        g_string_append_printf(text, "//   %s: %s\n", buffer->name,
                               fsh_count_text(arena, buffer->size, "element"));
    FSH_EACH (argument, kernel->arguments)
        g_string_append_printf(text, "//   %s = %s\n", argument->name,
                               fsh_value_text(arena, argument->argument_value));
}

static bool takes_arguments(const FshProgram *program)
{
    return FSH_ANY(kernel, program->kernels, kernel->arguments.count > 0);
}

const char *fsh_code_text(FshArena *arena, const FshProgram *program)
{
    g_autoptr(GString) text = g_string_new(fsh_print_program(arena, program)->text);
    FSH_EACH (kernel, program->kernels)
        append_launch(arena, text, kernel);
    if (!fsh_is_nvfusers(program) && program->index_dtype == FSH_I32 && takes_arguments(program))
        g_string_append(text, "// Indices have 32 bits. For over 2^30 elements, bind the sizes and "
                              "generate it again.\n");
    return fsh_arena_strdup(arena, text->str);
}

static const char *lowering_name(bool is_nvfusers)
{
    return is_nvfusers ? "nvfuser" : "fsh";
}

void fsh_set_lowering(FshReply *reply, const FshProgram *program)
{
    fsh_reply_set(reply, "lowering", json_string(lowering_name(fsh_is_nvfusers(program))));
}

static const char *owned_text(FshArena *arena, const char *owner, int count)
{
    return count == 1 ? fsh_arena_printf(arena, "%s's kernel", owner)
                      : fsh_arena_printf(arena, "%s's %d kernels", owner, count);
}

const char *fsh_whose_kernels_text(FshArena *arena, const FshProgram *program)
{
    int theirs = FSH_SUM(int, kernel, program->provenance->kernels, kernel.is_nvfusers);
    int ours = program->kernels.count - theirs;
    if (theirs == 0)
        return owned_text(arena, "fsh", ours);
    const char *text = owned_text(arena, "nvFuser", theirs);
    return ours ? fsh_arena_printf(arena, "%s and %d of fsh's", text, ours) : text;
}

void fsh_note_own_segments(FshReply *reply, const FshProgram *program)
{
    FshArena *arena = reply->arena;
    FshTextList segments = {0};
    FSH_EACH (own, program->provenance->kernels) {
        FshTextList results = {0};
        FSH_EACH (buffer, own.kernel->globals) {
            const FshTensor *tensor = fsh_buffer_tensor(program, buffer);
            if (tensor && !tensor->is_input && tensor->segment == own.segment)
                FSH_PUSH(arena, results, tensor->name);
        }
        if (!own.is_nvfusers)
            FSH_PUSH(arena, segments,
                     fsh_arena_printf(arena, "%d (%s)", own.segment + 1,
                                      fsh_join(arena, results, ", ")));
    }
    if (segments.count)
        fsh_note(reply, "nvFuser has no kernel for %s %s, so fsh computes %s in the place of ATen",
                 segments.count == 1 ? "segment" : "segments", fsh_enumerate(arena, segments),
                 segments.count == 1 ? "it" : "them");
}

json_t *fsh_launch_json(const FshProgram *program, const FshKernel *kernel)
{
    const char *whose = lowering_name(fsh_kernel_provenance(program, kernel).is_nvfusers);
    return json_pack("{ss so so sI ss*}", "name", kernel->name, "grid",
                     fsh_integers_json(3, &kernel->dims[FSH_BIDX]), "block",
                     fsh_integers_json(3, &kernel->dims[FSH_TIDX]), "shared_bytes",
                     (json_int_t)kernel->shared_bytes, "lowering",
                     fsh_is_nvfusers(program) ? whose : NULL);
}

static json_t *arguments_json(const FshKernel *kernel)
{
    json_t *arguments = FSH_JSON_ARRAY(buffer, kernel->globals,
                                       json_pack("{ss ss sI}", "name", buffer->name, "dtype",
                                                 fsh_dtype_name(buffer->dtype), "elements",
                                                 (json_int_t)buffer->size));
    FSH_EACH (argument, kernel->arguments) {
        FshValue value = argument->argument_value;
        json_t *number =
            fsh_dtype_is_real(value.dtype) ? json_real(value.real) : json_integer(value.integer);
        json_array_append_new(arguments,
                              json_pack("{ss ss so?}", "name", argument->name, "dtype",
                                        fsh_dtype_name(argument->dtype), "value", number));
    }
    return arguments;
}

void fsh_set_launches(FshReply *reply, const FshProgram *program)
{
    json_t *kernels = json_array();
    FSH_EACH (kernel, program->kernels) {
        json_t *launch = fsh_launch_json(program, kernel);
        json_object_set_new(launch, "cooperative", json_boolean(kernel->is_cooperative));
        json_object_set_new(launch, "arguments", arguments_json(kernel));
        json_array_append_new(kernels, launch);
    }
    fsh_reply_set(reply, "kernels", kernels);
    fsh_set_lowering(reply, program);
}

static const char *decimal(FshArena *arena, double value)
{
    return fsh_real_text(arena, "%.1f", value);
}

static double bytes_per_second(const FshTiming *timing, FshTimes times)
{
    return times.median > 0 ? 1e6 * (double)timing->bytes / times.median : 0;
}

static json_t *times_json(const FshTiming *timing, FshTimes times)
{
    return json_pack("{sf sf sf sf}", "median_us", times.median, "p10_us", times.low, "p90_us",
                     times.high, "bytes_per_second", bytes_per_second(timing, times));
}

static void add_times_row(FshArena *arena, FshTable *table, const char *name,
                          const FshTiming *timing, FshTimes times)
{
    fsh_table_row(
        table, name, decimal(arena, times.median),
        fsh_arena_printf(arena, "%s to %s", decimal(arena, times.low), decimal(arena, times.high)),
        decimal(arena, bytes_per_second(timing, times) / 1e9));
}

/* The share of an SM's warps that can be resident. */
static double occupancy(const FshKernel *kernel, FshKernelFacts facts, const FshDevice *device)
{
    int64_t threads = kernel->dims[FSH_TIDX] * kernel->dims[FSH_TIDY] * kernel->dims[FSH_TIDZ];
    int64_t warps = (threads + FSH_WARP_SIZE - 1) / FSH_WARP_SIZE;
    return (double)(facts.blocks_per_sm * warps * FSH_WARP_SIZE) / device->threads_per_sm;
}

static void show_kernel_facts(FshReply *reply, const FshProgram *program, const FshTiming *timing)
{
    fsh_set_launches(reply, program);
    for (int i = 0; i < program->kernels.count; i++) {
        const FshKernel *kernel = program->kernels.items[i];
        FshKernelFacts facts = timing->kernels[i];
        double share = occupancy(kernel, facts, &timing->device);
        fsh_say(reply, "%s: %s", kernel->name, fsh_launch_text(reply->arena, kernel));
        fsh_say(reply, "  %d registers and %d bytes of local memory a thread; occupancy %s%%",
                facts.registers, facts.local_bytes, decimal(reply->arena, 100 * share));
        json_object_update_new(json_array_get(json_object_get(reply->json, "kernels"), i),
                               json_pack("{si si sf}", "registers", facts.registers, "local_bytes",
                                         facts.local_bytes, "occupancy", share));
    }
}

void fsh_show_timing(FshReply *reply, const FshProgram *program, const FshTiming *timing)
{
    FshArena *arena = reply->arena;
    double share = timing->program.median > 0 ? timing->copy.median / timing->program.median : 0;
    fsh_say(reply, "%s us on %s: %s%% of the bandwidth of a copy",
            decimal(arena, timing->program.median), timing->device.name,
            decimal(arena, 100 * share));
    FshTable *table = fsh_table_new(reply, "", "median us", "middle 80%", "GB/s", NULL);
    add_times_row(arena, table, "fusion", timing, timing->program);
    add_times_row(arena, table, "device copy", timing, timing->copy);
    fsh_table_print(table);
    fsh_say(reply, "%d runs, each from a cold L2; %" PRId64 " bytes of inputs and outputs",
            timing->runs, timing->bytes);
    show_kernel_facts(reply, program, timing);

    fsh_reply_set(reply, "device", json_string(timing->device.name));
    fsh_reply_set(reply, "runs", json_integer(timing->runs));
    fsh_reply_set(reply, "bytes", json_integer(timing->bytes));
    fsh_reply_set(reply, "fusion", times_json(timing, timing->program));
    fsh_reply_set(reply, "copy", times_json(timing, timing->copy));
}
