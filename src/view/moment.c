#include "view/moment.h"

#include <math.h>

#include "ir/notation.h"

enum { MOST_JOINED_LINES = 8 };

const char *fsh_position_text(FshArena *arena, const FshKernel *kernel, FshParallelType x,
                              int64_t number)
{
    int used = kernel->dims[x + 2] > 1 ? 3 : kernel->dims[x + 1] > 1 ? 2 : 1;
    if (used == 1)
        return fsh_integer_text(arena, number);
    const char *z =
        used == 3 ? fsh_arena_printf(arena, ", %" PRId64, fsh_hardware_index(kernel, x + 2, number))
                  : "";
    return fsh_arena_printf(arena, "(%" PRId64 ", %" PRId64 "%s)",
                            fsh_hardware_index(kernel, x, number),
                            fsh_hardware_index(kernel, x + 1, number), z);
}

json_t *fsh_integers_json(int count, const int64_t *integers)
{
    return FSH_JSON_TABULATE(i, count, json_integer(integers[i]));
}

json_t *fsh_position_json(const FshKernel *kernel, FshParallelType x, int64_t number)
{
    int64_t parts[3];
    for (int i = 0; i < 3; i++)
        parts[i] = fsh_hardware_index(kernel, x + i, number);
    return fsh_integers_json(3, parts);
}

const char *fsh_thread_text(const FshSourceMap *source_map, const FshMoment *moment)
{
    FshArena *arena = source_map->arena;
    bool names_kernel = source_map->program->kernels.count > 1;
    const char *whose = !fsh_is_nvfusers(source_map->program) ? names_kernel ? " in" : ""
                        : fsh_kernel_provenance(source_map->program, moment->kernel).is_nvfusers
                            ? " of nvFuser's kernel"
                            : " of fsh's kernel";
    return fsh_arena_printf(arena, "thread %s of block %s%s%s%s",
                            fsh_position_text(arena, moment->kernel, FSH_TIDX, moment->thread),
                            fsh_position_text(arena, moment->kernel, FSH_BIDX, moment->block),
                            whose, names_kernel ? " " : "",
                            names_kernel ? moment->kernel->name : "");
}

const char *fsh_element_text(FshArena *arena, const char *name, int rank,
                             const int64_t *coordinates)
{
    g_autofree char *subscripts = fsh_shape_text(rank, coordinates);
    return fsh_arena_printf(arena, "%s%s", name, rank > 0 ? subscripts : "");
}

const char *fsh_touched_text(FshArena *arena, const FshTouch *touch)
{
    const FshBuffer *buffer = touch->buffer;
    if (touch->rank >= 0)
        return fsh_element_text(arena, touch->tensor->name, touch->rank, touch->coordinates);
    return fsh_arena_printf(arena, "%s%s[%" PRId64 "]", buffer->name,
                            touch->tensor ? ".buffer" : "", touch->index);
}

const char *fsh_number_text(FshArena *arena, FshValue value)
{
    if (!fsh_dtype_is_real(value.dtype) || !isfinite(value.real))
        return fsh_value_text(arena, value);
    const char *format = value.dtype == FSH_F64   ? "%.15g"
                         : value.dtype == FSH_F32 ? "%.7g"
                                                  : "%.4g";
    return fsh_real_text(arena, format, value.real);
}

json_t *fsh_number_json(FshValue value)
{
    if (value.dtype == FSH_BOOL)
        return json_boolean(value.integer);
    if (!fsh_dtype_is_real(value.dtype))
        return json_integer(value.integer);
    if (isfinite(value.real))
        return json_real(value.real);
    return json_string(isnan(value.real) ? "nan" : value.real > 0 ? "inf" : "-inf");
}

const char *fsh_line_text(const FshSourceMap *source_map, const FshStmt *stmt)
{
    const FshListing *listing = source_map->listing;
    const char *line = listing->lines.items[stmt->position.line - 1];
    line += strspn(line, " \t");
    /* nvFuser puts each operand on a line of its own. */
    for (int next = stmt->position.line;
         fsh_is_nvfusers(source_map->program) && !strpbrk(line, ";{}") &&
         next < MIN(listing->lines.count, stmt->position.line + MOST_JOINED_LINES) &&
         !listing->statements.items[next];
         next++) {
        const char *more = listing->lines.items[next];
        line = fsh_arena_printf(source_map->arena, "%s%s%s", line,
                                g_str_has_suffix(line, "(") ? "" : " ", more + strspn(more, " \t"));
    }
    return line;
}

const FshOrigin *fsh_moment_origin(const FshMoment *moment)
{
    FshStmtProvenance from = moment->provenance;
    return from.origin ? from.origin : from.tensor ? from.tensor->origin : NULL;
}

const char *fsh_provenance_text(FshArena *arena, const FshOrigin *origin)
{
    return fsh_arena_printf(arena, "from %s%s", fsh_is_from_auto(origin) ? "" : "script ",
                            fsh_origin_text(arena, origin));
}

json_t *fsh_script_line_json(const FshOrigin *origin)
{
    return origin && !fsh_is_from_auto(origin) ? json_integer(origin->line) : json_null();
}

void fsh_append_source(const FshSourceMap *source_map, GString *text, const FshMoment *moment)
{
    g_string_append_printf(text, "    line %d: %s\n", moment->stmt->position.line,
                           fsh_line_text(source_map, moment->stmt));
    if (moment->call != moment->stmt && moment->call->position.line == moment->stmt->position.line)
        g_string_append_printf(text, "    inside %s\n", moment->call->function->name);
    else if (moment->call != moment->stmt)
        g_string_append_printf(text, "    called from line %d: %s\n", moment->call->position.line,
                               fsh_line_text(source_map, moment->call));
    const FshOrigin *origin = fsh_moment_origin(moment);
    if (origin)
        g_string_append_printf(text, "    %s\n", fsh_provenance_text(source_map->arena, origin));
}

json_t *fsh_moment_json(const FshSourceMap *source_map, const FshMoment *moment)
{
    json_t *json = json_pack("{ss so so}", "kernel", moment->kernel->name, "block",
                             fsh_position_json(moment->kernel, FSH_BIDX, moment->block), "thread",
                             fsh_position_json(moment->kernel, FSH_TIDX, moment->thread));
    if (!moment->stmt)
        return json;
    json_object_set_new(json, "line", json_integer(moment->stmt->position.line));
    json_object_set_new(json, "code", json_string(fsh_line_text(source_map, moment->stmt)));
    const FshOrigin *origin = fsh_moment_origin(moment);
    json_object_set_new(json, "script_line", fsh_script_line_json(origin));
    json_object_set_new(json, "script_file", json_pack("s?", origin ? origin->file : NULL));
    json_object_set_new(json, "statement", origin ? json_string(origin->text) : json_null());
    return json;
}

json_t *fsh_touch_json(const FshSourceMap *source_map, const FshTouch *touch)
{
    json_t *json =
        touch->moment.kernel ? fsh_moment_json(source_map, &touch->moment) : json_object();
    if (!touch->buffer)
        return json;
    json_object_set_new(json, "buffer", json_string(touch->buffer->name));
    json_object_set_new(json, "memory", json_string(fsh_memory_name(touch->buffer->memory)));
    json_object_set_new(json, "index", json_integer(touch->index));
    if (touch->moment.kernel)
        json_object_set_new(json, "access", json_string(touch->is_write ? "write" : "read"));
    if (touch->rank >= 0) {
        json_object_set_new(json, "tensor", json_string(touch->tensor->name));
        json_object_set_new(json, "element", fsh_integers_json(touch->rank, touch->coordinates));
    }
    return json;
}
