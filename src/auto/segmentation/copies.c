#include "auto/segmentation/copies.h"

#include "auto/analysis/domain_map.h"
#include "auto/analysis/groups.h"
#include "auto/analysis/survey.h"

static bool stays_in_kernel(const FshAutoPlan *plan, FshTransferList loads)
{
    return loads.count &&
           FSH_ALL(load, loads, fsh_fusion_group_of(plan, load->consumers.items[0])->finishes);
}

/* Gives a tensor that other groups read a copy in memory, so that it can itself stay in
 * registers. An output is in global memory already. */
static void write_export(FshAutoPlan *plan, FshFusionGroup *group, FshTransfer *store,
                         FshTransferList loads)
{
    FshScript *script = plan->script;
    bool is_shared = !fsh_is_head(group);
    if ((store->tensor->is_output && !is_shared) || store->is_in_registers)
        return;
    FshOpList readers = {0};
    FSH_EACH (load, loads)
        FSH_PUSH_ALL(plan->arena, readers, load->consumers);
    fsh_because(script, "%s", fsh_cut_text(plan->arena, plan->cuts[store->tensor->id]));
    FshTensor *copy = fsh_write_cache(script, FSH_STEP_CACHE_AFTER, store->tensor, readers,
                                      is_shared ? "shared" : "global");
    if (!copy)
        return;
    if (is_shared || stays_in_kernel(plan, loads))
        fsh_write_choice(script, FSH_STEP_MEMORY, copy, is_shared ? FSH_SHARED : FSH_GLOBAL);
    FSH_EACH (load, loads)
        load->memory = copy;
    FSH_PUSH(plan->arena, group->added, copy);

    FshTransfer *export = store;
    if (store->tensor->is_output) {
        export = fsh_arena_copy(plan->arena, store, sizeof *store);
        FSH_PUSH(plan->arena, group->transfers, export);
        FSH_PUSH(plan->arena, store->consumers, copy->definition);
    }
    export->memory = export->copy = copy;
}

static void summarise_store(FshAutoPlan *plan, FshKernelSummary *summary, const FshTensor *tensor,
                            bool is_cut)
{
    FshArena *arena = plan->script->arena;
    FSH_PUSH(arena, summary->results, fsh_arena_strdup(arena, tensor->name));
    FshCut cut = plan->cuts[tensor->id];
    if (is_cut)
        FSH_PUSH(arena, summary->cuts,
                 (FshCut){cut.kind, cut.reader ? fsh_arena_strdup(arena, cut.reader) : NULL,
                          cut.other ? fsh_arena_strdup(arena, cut.other) : NULL,
                          FSH_LAST(summary->results),
                          cut.detail ? fsh_arena_strdup(arena, cut.detail) : NULL});
}

static void write_cut(FshAutoPlan *plan, int index, const FshTransferList *loads)
{
    FshScript *script = plan->script;
    FshFusionGroupList groups = plan->kernels.items[index].groups;
    const FshFusionGroup *last = FSH_LAST(groups);
    FshKernelSummary summary = {.scheduler =
                                    (last->finishes ? last->finishes : last)->scheduler->name};
    script->waits_for_blocks |= last->finishes != NULL;
    FshTensorList results = {0};
    FSH_EACH (group, groups) {
        for (int i = 0, count = group->transfers.count; i < count; i++) {
            FshTransfer *store = group->transfers.items[i];
            const FshTensor *tensor = store->tensor;
            if (store->is_store && loads[tensor->id].count)
                write_export(plan, group, store, loads[tensor->id]);
            if (!store->is_store || !(tensor->is_output || fsh_is_head(group)) ||
                stays_in_kernel(plan, loads[tensor->id]))
                continue;
            FSH_PUSH(plan->arena, results, store->memory);
            summarise_store(plan, &summary, tensor, loads[tensor->id].count && fsh_is_head(group));
        }
    }
    if (index < plan->kernels.count - 1) {
        fsh_because(script, "kernel %d ends here", index + 1);
        fsh_write(script,
                  (FshStep){FSH_STEP_SEGMENT, .names = fsh_tensor_names(script->arena, results)});
    }
    FSH_PUSH(script->arena, script->kernels, summary);
}

static FshTensor *add_copy(FshAutoPlan *plan, FshFusionGroup *group, FshTensor *copy)
{
    if (copy)
        FSH_PUSH(plan->arena, group->added, copy);
    return copy;
}

static void write_copy(FshAutoPlan *plan, FshFusionGroup *group, FshTransfer *transfer)
{
    FshScript *script = plan->script;
    FshTensor *memory = transfer->memory;
    if (transfer->is_in_registers)
        return;
    if (transfer->is_tiled && memory->memory == FSH_SHARED) {
        transfer->copy = memory;
    } else if (transfer->is_direct) {
        const FshOp *reader = transfer->consumers.items[0];
        transfer->copy = fsh_op_has(reader, FSH_REDUCES) ? NULL : fsh_result(reader);
    } else if (!transfer->is_store) {
        bool takes_all = transfer->consumers.count == memory->uses.count;
        FshOpList consumers = takes_all ? (FshOpList){0} : transfer->consumers;
        transfer->copy = add_copy(plan, group,
                                  fsh_write_cache(script, FSH_STEP_CACHE_AFTER, memory, consumers,
                                                  transfer->is_tiled ? "tile" : "reg"));
    } else if (!transfer->copy) {
        fsh_write_cache(script, FSH_STEP_CACHE_BEFORE, memory, transfer->consumers, "reg");
        transfer->copy = add_copy(plan, group, memory);
    }
}

/* For a pointwise group, the op that defines the output which the domain map chooses. */
static const FshOp *favourite_op(FshAutoPlan *plan, const FshFusionGroup *group)
{
    if (!fsh_is_pointwise(group))
        return NULL;
    FshTensorList outputs = {0};
    FSH_EACH (transfer, group->transfers)
        if (transfer->is_store)
            FSH_PUSH(plan->arena, outputs, transfer->tensor);
    const FshTensor *best =
        fsh_best_reference(fsh_domain_map_new(plan->arena, group->ops, outputs));
    return best ? best->definition : NULL;
}

void fsh_write_copies(FshAutoPlan *plan)
{
    const FshTransferList *loads = fsh_index_loads(plan);
    FSH_EACH (group, plan->groups)
        group->favourite = favourite_op(plan, group);
    for (int index = 0; index < plan->kernels.count; index++)
        write_cut(plan, index, loads);

    /* Caching and factoring give a tensor new axes, and a transfer's iteration dimensions are for
     * the old. */
    FSH_EACH (group, plan->groups)
        FSH_EACH (transfer, group->transfers)
            transfer->tensor = fsh_arena_copy(plan->arena, transfer->tensor, sizeof(FshTensor));
    fsh_because(plan->script, "loads and stores are copies, which can be vectorized");
    /* Stores come first, since caching an output moves its definition to a new tensor. */
    for (int takes_stores = 1; takes_stores >= 0; takes_stores--)
        for (int i = plan->groups.count - 1; i >= 0; i--)
            FSH_EACH (transfer, plan->groups.items[i]->transfers)
                if (transfer->is_store == takes_stores)
                    write_copy(plan, plan->groups.items[i], transfer);
    plan->script->next_reason = NULL;
}
