#include "view/cause.h"

#include "ir/notation.h"
#include "view/code.h"
#include "view/lowering/causes.h"

static const char *deed_text(const FshSourceMap *source_map, const FshTouch *touch)
{
    return fsh_arena_printf(source_map->arena, "line %d %s", touch->moment.stmt->position.line,
                            touch->is_write ? "writes" : "reads");
}

static const char *guard_text(FshArena *arena, FshPredicate predicate)
{
    const char *axis = predicate.axis ? fsh_axis_text(arena, predicate.axis) : "a loop";
    if (predicate.kind == FSH_PREDICATE_ONE_WRITER)
        return fsh_arena_printf(arena, "%s is 0",
                                fsh_parallel_type_label(predicate.index->hardware));
    if (predicate.kind == FSH_PREDICATE_DUPLICATE)
        return fsh_arena_printf(arena, "the index of %s, which repeats the same element, is 0",
                                axis);
    return fsh_arena_printf(arena, "the index of %s is in range", axis);
}

static const char *parting_text(const FshSourceMap *source_map, const FshParting *parting)
{
    FshArena *arena = source_map->arena;
    const char *name = parting->tensor ? parting->tensor->name : NULL;
    const FshTouch *touch = &parting->touch;
    const FshLoopMisfit *misfit = &parting->misfit;
    switch (parting->kind) {
    case FSH_PARTS_UNKNOWN:
        return NULL;
    case FSH_PARTS_AT_REUSE:
        return fsh_arena_printf(arena,
                                "a buffer's reuse: nvFuser gives %s the memory of %s while %s is "
                                "still needed, and fsh keeps the two apart (`alloc %s`)",
                                parting->other.tensor->name, name, name,
                                parting->other.tensor->name);
    case FSH_PARTS_AT_SIZE:
        return fsh_arena_printf(
            arena, "a buffer's size: nvFuser gives %s %s, and fsh %" PRId64 " (`alloc %s`)", name,
            fsh_count_text(arena, touch->buffer->size, "element"), parting->own_count, name);
    case FSH_PARTS_AT_BARRIER:
        return fsh_arena_printf(arena,
                                "a missing barrier: the values of %s cross %s, so fsh puts one "
                                "between their writes and reads (`why sync %s`)",
                                name, fsh_types_text(arena, parting->types), name);
    case FSH_PARTS_AT_COPY:
        return fsh_arena_printf(arena,
                                "a missing barrier: nvFuser lets one writer store %s and all read "
                                "it back, where fsh has each reader keep its own copy (`alloc %s`)",
                                name, name);
    case FSH_PARTS_AT_PREDICATE:
        return fsh_arena_printf(
            arena,
            "a missing predicate: fsh computes %s only where %s, and %s %s elsewhere too (`why "
            "predicate %s`)",
            name,
            fsh_enumerate(arena, FSH_COLLECT(FshTextList, arena, predicate, parting->predicates,
                                             guard_text(arena, predicate))),
            deed_text(source_map, touch), touch->buffer->name, name);
    case FSH_PARTS_AT_EXTENT:
        return fsh_arena_printf(arena,
                                "a loop's extent: the loop of line %d has %s, but %s is computed "
                                "in it along %s, which has %" PRId64 " (`loops`)",
                                misfit->loop->position.line,
                                fsh_count_text(arena, misfit->trips, "trip"), name,
                                fsh_axis_text(arena, misfit->axis), misfit->scheduled_trips);
    case FSH_PARTS_AT_INDEX:
        return fsh_arena_printf(
            arena, "an index: %s %s at index %" PRId64 ", but it lies at %" PRId64 " (`index %s`)",
            deed_text(source_map, touch), fsh_touched_text(arena, touch), touch->index,
            parting->own_count,
            touch->moment.provenance.tensor ? touch->moment.provenance.tensor->name : name);
    case FSH_PARTS_AT_OCCUPANT:
        return fsh_arena_printf(
            arena, "an index: %s %s at index %" PRId64 ", where %s %s (`index %s`)",
            deed_text(source_map, touch), fsh_touched_text(arena, touch), touch->index,
            deed_text(source_map, &parting->other), fsh_touched_text(arena, &parting->other), name);
    case FSH_PARTS_AT_OMISSION:
        return fsh_arena_printf(arena,
                                "a statement that does not run: fsh computes %s, and nvFuser's "
                                "kernel does not (`why predicate %s`)",
                                fsh_touched_text(arena, touch), name);
    }
    g_assert_not_reached();
}

static const char *verdict_text(FshArena *arena, const FshBlame *blame)
{
    switch (blame->kind) {
    case FSH_BLAME_LOWERING:
        return "nvFuser's lowering is at fault: fsh's kernel for the same schedule matches the "
               "reference";
    case FSH_BLAME_ASSUMED:
        return fsh_arena_printf(arena,
                                "not settled: fsh's kernel for the same schedule matches the "
                                "reference, but both rest on what the import assumed: %s",
                                fsh_enumerate(arena, blame->assumptions));
    case FSH_BLAME_NARROW_SUM:
        g_assert(blame->parting.tensor);
        return fsh_arena_printf(
            arena,
            "probably rounding: nvFuser keeps the running total of %s in %s, as "
            "the definition says, where fsh and the reference use f32; cast "
            "before the reduction",
            blame->parting.tensor->name, fsh_dtype_name(blame->parting.tensor->dtype));
    case FSH_BLAME_SCHEDULE:
        return fsh_arena_printf(arena, "the schedule is illegal, though nvFuser took it: %s",
                                fsh_cause_text(arena, blame->model, blame->diagnosis));
    case FSH_BLAME_OTHER_LAUNCH:
        return fsh_arena_printf(arena,
                                "not settled: fsh lowers the session's schedule to another launch, "
                                "%s. Either the launch is wrong, or the log lacks the schedule, "
                                "which NVFUSER_DUMP=fusion_ir prints",
                                fsh_launch_text(arena, blame->own_kernel));
    case FSH_BLAME_OWN_KERNEL:
        return "not settled: this is fsh's own kernel, for a segment that has none of nvFuser's";
    case FSH_BLAME_UNSETTLED:
        return fsh_arena_printf(arena,
                                "not settled, since fsh's own kernels for this schedule do not "
                                "pass either: %.*s",
                                (int)strcspn(blame->obstacle, "\n"), blame->obstacle);
    }
    g_assert_not_reached();
}

const char *fsh_blame_text(const FshSourceMap *source_map, const FshBlame *blame)
{
    FshArena *arena = source_map->arena;
    const FshParting *parting = &blame->parting;
    const char *where = parting_text(source_map, parting);
    g_autoptr(GString) text = g_string_new("cause: ");
    g_string_append(text, verdict_text(arena, blame));
    if (where)
        g_string_append_printf(text, "\n  they part at %s", where);
    else if (blame->kind == FSH_BLAME_LOWERING)
        g_string_append(text, "\n  fsh cannot tell where they part; `code` under each `set "
                              "lowering` shows the two");
    if (parting->origin)
        g_string_append_printf(text, "\n  the scheduling of %s behind it is %s",
                               parting->tensor->name, fsh_origin_text(arena, parting->origin));
    if (blame->diagnosis && blame->diagnosis->origin)
        g_string_append_printf(text, "\n  the statement behind it is %s",
                               fsh_origin_text(arena, blame->diagnosis->origin));
    if (blame->diagnosis)
        g_string_append(text, "\n  after `set lowering fsh`, `lower` gives the steps that mend it");
    return fsh_arena_strdup(arena, text->str);
}

json_t *fsh_blame_json(const FshSourceMap *source_map, const FshBlame *blame)
{
    static const char *const blamed[] = {
        [FSH_BLAME_LOWERING] = "lowering",      [FSH_BLAME_SCHEDULE] = "schedule",
        [FSH_BLAME_OTHER_LAUNCH] = "unsettled", [FSH_BLAME_OWN_KERNEL] = "unsettled",
        [FSH_BLAME_UNSETTLED] = "unsettled",    [FSH_BLAME_ASSUMED] = "unsettled",
        [FSH_BLAME_NARROW_SUM] = "rounding",
    };
    static const char *const partings[] = {
        [FSH_PARTS_UNKNOWN] = NULL,        [FSH_PARTS_AT_REUSE] = "reuse",
        [FSH_PARTS_AT_SIZE] = "size",      [FSH_PARTS_AT_BARRIER] = "barrier",
        [FSH_PARTS_AT_COPY] = "barrier",   [FSH_PARTS_AT_PREDICATE] = "predicate",
        [FSH_PARTS_AT_EXTENT] = "extent",  [FSH_PARTS_AT_INDEX] = "index",
        [FSH_PARTS_AT_OCCUPANT] = "index", [FSH_PARTS_AT_OMISSION] = "omission",
    };
    const FshParting *parting = &blame->parting;
    const FshTensor *tensor = blame->diagnosis ? blame->diagnosis->tensor : parting->tensor;
    const FshOrigin *origin = blame->diagnosis ? blame->diagnosis->origin : parting->origin;
    return json_pack("{ss ss? ss? ss? ss}", "at_fault", blamed[blame->kind], "parts_at",
                     partings[parting->kind], "tensor", tensor ? tensor->name : NULL, "statement",
                     origin ? origin->text : NULL, "text", fsh_blame_text(source_map, blame));
}
