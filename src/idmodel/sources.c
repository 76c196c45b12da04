/* Finds the exact groups that all the others derive from. An input that is added to a reshaped
 * tensor is not one of them: the reshape makes it. */
#include "idmodel/coverage.h"
#include "idmodel/traversal.h"

static bool all_marked(const FshValGraph *graph, const FshMarks *marks, FshAxisList axes)
{
    FSH_EACH (axis, axes)
        if (!fsh_is_marked(marks, fsh_group_of(graph, axis)))
            return false;
    return true;
}

typedef struct {
    FshArena *scratch;
    const FshValGraph *exact;
    const int *components; /* once they are needed */
    FshMarks is_source;
    FshMarks explored;
    FshMarks known;
} SourceSearch;

/* The transforms behind `group`, back to what can be had without it, which it marks as known: the
 * other sources, and all that is not on a cycle through it. */
static FshTransformList history_of(SourceSearch *search, FshGroup group)
{
    FshTransformList history = fsh_group_definitions(search->scratch, search->exact, group);
    if (history.count > 0 && !search->components)
        search->components = fsh_graph_components(search->scratch, search->exact);
    fsh_marks_clear(&search->explored);
    fsh_marks_clear(&search->known);
    fsh_mark(&search->explored, group);
    for (int next = 0; next < history.count; next++) {
        FshAxisList inputs = fsh_transform_end(history.items[next], FSH_USES);
        FSH_EACH (input, inputs) {
            FshGroup earlier = fsh_group_of(search->exact, input);
            if (!fsh_mark(&search->explored, earlier))
                continue;
            if (fsh_is_marked(&search->is_source, earlier) ||
                search->components[earlier] != search->components[group])
                fsh_mark(&search->known, earlier);
            else
                FSH_EACH_SLOT (slot, search->exact, earlier, FSH_DEFINITIONS)
                    FSH_PUSH(search->scratch, history,
                             search->exact->transforms[slot / FSH_SLOTS].transform);
        }
    }
    return history;
}

static bool derives_from_others(SourceSearch *search, FshGroup group)
{
    FshTransformList history = history_of(search, group);
    for (bool grew = true; grew;) {
        grew = false;
        for (int i = history.count - 1; i >= 0; i--) {
            const FshTransform *step = history.items[i];
            if (!all_marked(search->exact, &search->known, fsh_transform_end(step, FSH_USES)))
                continue;
            for (int k = 0; k < step->output_count; k++)
                grew |= fsh_mark(&search->known, fsh_group_of(search->exact, step->outputs[k]));
        }
    }
    return fsh_is_marked(&search->known, group);
}

FshIntList fsh_source_groups(FshArena *arena, const FshIdModel *model)
{
    g_autoptr(FshArena) scratch = fsh_arena_new();
    const FshValGraph *exact = model->kernel_graphs[FSH_MODE_EXACT];
    int count = model->factory.axis_count;
    SourceSearch search = {scratch,
                           exact,
                           NULL,
                           fsh_marks_new(scratch, count),
                           fsh_marks_new(scratch, count),
                           fsh_marks_new(scratch, count)};

    FshIntList candidates = {0};
    FSH_EACH (axis, model->unpaired_roots)
        if (fsh_mark(&search.is_source, fsh_group_of(exact, axis)))
            FSH_PUSH(scratch, candidates, fsh_group_of(exact, axis));

    FshIntList sources = {0};
    FSH_EACH (group, candidates) {
        if (derives_from_others(&search, group))
            fsh_unmark(&search.is_source, group);
        else
            FSH_PUSH(arena, sources, group);
    }
    return sources;
}
