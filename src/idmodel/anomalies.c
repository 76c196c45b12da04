#include "idmodel/anomalies.h"

#include "idmodel/proof_text.h"
#include "idmodel/traversal.h"
#include "ir/notation.h"
#include "valgraph/graph.h"

enum { MOST_STATEMENTS_CITED = 4 };

static FshSelfMapping find_in(const FshValGraph *graph, FshTensor *tensor, FshAxisList axes,
                              const char *domain)
{
    for (int i = 0; i < axes.count; i++)
        for (int k = i + 1; k < axes.count; k++)
            if (fsh_mapped(graph, axes.items[i], axes.items[k]))
                return (FshSelfMapping){tensor, domain, {axes.items[i], axes.items[k]}};
    return (FshSelfMapping){0};
}

FshSelfMapping fsh_loop_self_mapping(const FshValGraph *graph, FshTensor *tensor)
{
    return find_in(graph, tensor, tensor->loop, "loop");
}

FshSelfMapping fsh_self_mapping(const FshValGraph *graph, FshTensor *tensor)
{
    FshSelfMapping mapping = find_in(graph, tensor, tensor->logical, "logical");
    if (!mapping.tensor && tensor->has_root)
        mapping = find_in(graph, tensor, tensor->root, "root");
    return mapping.tensor ? mapping : fsh_loop_self_mapping(graph, tensor);
}

const char *fsh_self_mapping_text(FshArena *arena, const FshValGraph *graph,
                                  const FshSelfMapping *mapping)
{
    g_autoptr(FshArena) scratch = fsh_arena_new();
    FshChain chain = fsh_prove(fsh_prover_new(scratch, graph), mapping->axes[0], mapping->axes[1]);
    g_autoptr(GHashTable) cited = g_hash_table_new(NULL, NULL);
    g_autoptr(GString) statements = g_string_new("");
    FSH_EACH (link, chain) {
        const FshOrigin *origin = fsh_link_origin(&link);
        if (!origin || !g_hash_table_add(cited, (void *)origin))
            continue;
        if (g_hash_table_size(cited) > MOST_STATEMENTS_CITED) {
            g_string_append(statements, "; ...");
            break;
        }
        g_string_append_printf(statements, "%s%s", statements->len ? "; " : "",
                               fsh_origin_text(scratch, origin));
    }
    return fsh_arena_printf(arena, "two %s axes of %s, %s and %s, are mapped to each other (%s)",
                            mapping->domain, mapping->tensor->name,
                            fsh_axis_mention(scratch, mapping->axes[0]),
                            fsh_axis_mention(scratch, mapping->axes[1]), statements->str);
}

FshCycleList fsh_graph_cycles(FshArena *arena, const FshValGraph *graph)
{
    g_autoptr(FshArena) scratch = fsh_arena_new();
    const int *components = fsh_graph_components(scratch, graph);
    FshIntList *members = FSH_NEW_ARRAY(scratch, FshIntList, graph->axis_capacity + 1);
    FshIntList groups = fsh_graph_groups(scratch, graph);
    FSH_EACH (group, groups)
        FSH_PUSH(scratch, members[components[group]], group);

    FshCycleList cycles = {0};
    FSH_EACH (group, groups) {
        FshIntList component = members[components[group]];
        if (component.count > 1 && component.items[0] == group)
            FSH_PUSH(arena, cycles, FSH_COPY_LIST(arena, component));
    }
    return cycles;
}
