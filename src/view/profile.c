#include "view/profile.h"

#include "view/code.h"
#include "view/table.h"

static const char *ratio_text(FshArena *arena, int64_t part, int64_t whole)
{
    return whole == 0 ? "-" : fsh_real_text(arena, "%.2f", (double)part / (double)whole);
}

static const char *buffer_name(const FshProgram *program, const FshBuffer *buffer)
{
    return buffer->rank >= 0 ? fsh_buffer_tensor(program, buffer)->name : buffer->name;
}

static bool is_wanted(const FshProgram *program, const FshBuffer *buffer, const FshTensor *only)
{
    return !only || fsh_buffer_tensor(program, buffer) == only;
}

/* "4.00 (least 4.00)" for global memory. */
static const char *sectors_text(FshArena *arena, const FshBuffer *buffer, FshTraffic traffic)
{
    if (buffer->memory != FSH_GLOBAL)
        return "";
    return fsh_arena_printf(arena, "%s (least %s)",
                            ratio_text(arena, traffic.transfers, traffic.requests),
                            ratio_text(arena, traffic.least_transfers, traffic.requests));
}

static const char *conflicts_text(FshArena *arena, const FshBuffer *buffer, FshTraffic traffic)
{
    int64_t conflicts = traffic.transfers - traffic.least_transfers;
    if (buffer->memory == FSH_GLOBAL)
        return "";
    if (conflicts == 0)
        return "0";
    const char *ways = ratio_text(arena, traffic.transfers, traffic.least_transfers);
    int length = (int)strlen(ways) - (g_str_has_suffix(ways, ".00") ? 3 : 0);
    return fsh_arena_printf(arena, "%" PRId64 " (%.*s-way)", conflicts, length, ways);
}

static json_t *traffic_json(const FshProgram *program, const FshBuffer *buffer, FshTraffic traffic)
{
    json_t *json = json_pack("{ss ss sI sI}", "buffer", buffer_name(program, buffer), "memory",
                             fsh_memory_name(buffer->memory), "bytes", (json_int_t)traffic.bytes,
                             "requests", (json_int_t)traffic.requests);
    if (buffer->memory == FSH_GLOBAL) {
        json_object_set_new(json, "sectors", json_integer(traffic.transfers));
        json_object_set_new(json, "least_sectors", json_integer(traffic.least_transfers));
    } else {
        json_object_set_new(json, "bank_conflicts",
                            json_integer(traffic.transfers - traffic.least_transfers));
    }
    return json;
}

static void say_launches(FshReply *reply, const FshProgram *program)
{
    json_t *kernels = json_array();
    FSH_EACH (kernel, program->kernels) {
        fsh_say(reply, "%s: %s", kernel->name, fsh_launch_text(reply->arena, kernel));
        json_array_append_new(kernels, fsh_launch_json(program, kernel));
    }
    fsh_reply_set(reply, "kernels", kernels);
}

static void print_apart(FshReply *reply, FshTable *table)
{
    fsh_say(reply, "%s", "");
    fsh_table_print(table);
}

static void say_buffers(FshReply *reply, const FshProgram *program, const FshProfile *profile,
                        const FshTensor *only)
{
    FshArena *arena = reply->arena;
    FshTable *table = fsh_table_new(reply, "tensor", "memory", "read", "written", "least",
                                    "sectors a request", "bank conflicts", NULL);
    json_t *rows = json_array();
    FSH_EACH (row, profile->buffers) {
        const FshBuffer *buffer = row.buffer;
        if (!is_wanted(program, buffer, only))
            continue;
        bool is_global = buffer->memory == FSH_GLOBAL;
        FshTraffic both = {.bytes = row.reads.bytes + row.writes.bytes,
                           .requests = row.reads.requests + row.writes.requests,
                           .transfers = row.reads.transfers + row.writes.transfers,
                           .least_transfers =
                               row.reads.least_transfers + row.writes.least_transfers};
        fsh_table_row(table, buffer_name(program, buffer), fsh_memory_name(buffer->memory),
                      fsh_integer_text(arena, row.reads.bytes),
                      fsh_integer_text(arena, row.writes.bytes),
                      is_global ? fsh_integer_text(arena, row.least_bytes) : "",
                      sectors_text(arena, buffer, both), conflicts_text(arena, buffer, both));
        json_t *json = traffic_json(program, buffer, both);
        json_object_set_new(json, "bytes_read", json_integer(row.reads.bytes));
        json_object_set_new(json, "bytes_written", json_integer(row.writes.bytes));
        if (is_global)
            json_object_set_new(json, "least_bytes", json_integer(row.least_bytes));
        json_array_append_new(rows, json);
    }
    if (only && json_array_size(rows) == 0)
        fsh_say(reply, "%s is neither read nor written in global or shared memory", only->name);
    else
        print_apart(reply, table);
    fsh_reply_set(reply, "tensors", rows);
}

static void say_lines(FshReply *reply, const FshProgram *program, const FshProfile *profile,
                      const FshTensor *only)
{
    FshArena *arena = reply->arena;
    FshTable *table = fsh_table_new(reply, "line", "access", "width", "bytes", "least",
                                    "sectors a request", "bank conflicts", NULL);
    json_t *rows = json_array();
    FSH_EACH (row, profile->lines) {
        if (!is_wanted(program, row.buffer, only))
            continue;
        bool is_global = row.buffer->memory == FSH_GLOBAL;
        int line = row.stmt->position.line;
        fsh_table_row(table, fsh_integer_text(arena, line),
                      fsh_arena_printf(arena, "%s %s", row.is_write ? "write" : "read",
                                       buffer_name(program, row.buffer)),
                      fsh_integer_text(arena, row.access_bytes),
                      fsh_integer_text(arena, row.traffic.bytes),
                      is_global ? fsh_integer_text(arena, row.traffic.distinct_bytes) : "",
                      sectors_text(arena, row.buffer, row.traffic),
                      conflicts_text(arena, row.buffer, row.traffic));
        json_t *json = traffic_json(program, row.buffer, row.traffic);
        json_object_set_new(json, "line", json_integer(line));
        json_object_set_new(json, "access", json_string(row.is_write ? "write" : "read"));
        json_object_set_new(json, "width", json_integer(row.access_bytes));
        if (is_global)
            json_object_set_new(json, "least_bytes", json_integer(row.traffic.distinct_bytes));
        json_array_append_new(rows, json);
    }
    if (!only || json_array_size(rows) > 0)
        print_apart(reply, table);
    fsh_reply_set(reply, "lines", rows);
}

void fsh_view_profile(FshReply *reply, const FshSourceMap *source_map, const FshProfile *profile,
                      const FshTensor *only)
{
    int64_t bytes = profile->global_bytes_read + profile->global_bytes_written;
    fsh_say(reply, "%" PRId64 " bytes of global memory moved%s; %" PRId64 " bank conflicts", bytes,
            profile->least_global_bytes
                ? fsh_arena_printf(reply->arena, ", %s times the least possible",
                                   ratio_text(reply->arena, bytes, profile->least_global_bytes))
                : "",
            profile->bank_conflicts);
    fsh_reply_set(reply, "bytes_read", json_integer(profile->global_bytes_read));
    fsh_reply_set(reply, "bytes_written", json_integer(profile->global_bytes_written));
    fsh_reply_set(reply, "least_bytes", json_integer(profile->least_global_bytes));
    fsh_reply_set(reply, "bank_conflicts", json_integer(profile->bank_conflicts));
    say_launches(reply, source_map->program);
    say_buffers(reply, source_map->program, profile, only);
    say_lines(reply, source_map->program, profile, only);
}
