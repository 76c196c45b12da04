#include "nvfuser/dump/reduction.h"

#include "base/limits.h"
#include "ir/op_text.h"
#include "nvfuser/draft/restate.h"
#include "nvfuser/dump/read.h"
#include "nvfuser/dump/scalar.h"
#include "nvfuser/spelling.h"

/* False after a stop. */
static bool read_operator(FshDump *dump, const FshDumpOp *op, FshOperator *result)
{
    const FshTree *kind = fsh_dump_argument(op, "op");
    if (!fsh_read_reduction(kind->name, result))
        return fsh_draft_stop(dump->draft, "a reduction by `%s` is not supported", kind->name);
    if ((*result == FSH_OP_FMAX || *result == FSH_OP_FMIN) &&
        !fsh_dump_lets_nan_lose(dump, op->value))
        *result = *result == FSH_OP_FMAX ? FSH_OP_MAXIMUM : FSH_OP_MINIMUM;
    return true;
}

/* Its text, or "" if it changes nothing. NULL after a stop. */
static const char *initial_value(FshDump *dump, const FshDumpOp *op, FshOperator kind,
                                 FshDType dtype)
{
    const FshTree *tree = fsh_dump_argument(op, "value");
    FshValue value = {.dtype = FSH_F64};
    if (!tree || (fsh_dump_constant(tree, &value.real) && fsh_is_identity(kind, value, dtype)))
        return "";
    return fsh_dump_text(dump, tree);
}

/* The definition of the whole reduction, or NULL after a stop. */
static const char *reduction_text(FshDump *dump, const FshDumpOp *op, const char *name,
                                  const bool *is_reduced, int rank)
{
    FshArena *arena = dump->arena;
    const FshTensor *operand = fsh_draft_tensor(dump->draft, name);
    FshDType dtype = operand ? operand->dtype : FSH_F32;
    FshTextList dims = {0};
    for (int i = 0; i < rank; i++)
        if (is_reduced[i])
            FSH_PUSH(arena, dims, fsh_integer_text(arena, i));
    const char *list = fsh_join(arena, dims, ", ");
    if (!fsh_dump_argument(op, "op"))
        return fsh_arena_printf(arena, "welford(%s, [%s])", name, list);

    FshOperator kind;
    const char *initial =
        read_operator(dump, op, &kind) ? initial_value(dump, op, kind, dtype) : NULL;
    if (!initial)
        return NULL;
    bool accumulates = kind == FSH_OP_ADD || kind == FSH_OP_MUL;
    bool stays_narrow = accumulates && (dtype == FSH_I32 || dtype == FSH_BOOL);
    if (*initial && !accumulates)
        name = fsh_arena_printf(arena, "%s(%s, %s)", fsh_operator_info(kind)->name, name, initial);
    const char *text = fsh_arena_printf(arena, "%s(%s, [%s]%s)", fsh_reduction_name(kind), name,
                                        list, stays_narrow ? ", raw=true" : "");
    return *initial && accumulates
               ? fsh_arena_printf(arena, "%s(%s, %s)", fsh_operator_info(kind)->name, text, initial)
               : text;
}

/* The stages that wait for this reduction, the latest first, with any caches between them. */
static FshDumpTensorList waiting_stages(FshArena *arena, const FshDumpOp *op)
{
    FshDumpTensorList stages = {0};
    for (FshDumpTensor *stage = op->operands.items[0]; stage->is_waiting;
         stage = stage->definition->operands.items[0]) {
        stage->is_waiting = false;
        FSH_PUSH(arena, stages, stage);
    }
    return stages;
}

/* An axis of a stage's root is reduced there, or it lives on and is reduced further on. */
static void trace_reduced(FshArena *arena, const FshTensor *stage, bool *is_reduced)
{
    bool later[FSH_MAX_RANK];
    memcpy(later, is_reduced, sizeof later);
    FshAxisList visible = fsh_visible_axes(arena, stage);
    for (int i = 0; i < stage->root.count; i++) {
        int position = fsh_axis_position(visible, stage->root.items[i]);
        is_reduced[i] = position < 0 || later[position];
    }
}

static bool make_stage(FshDump *dump, FshTextList names, const FshDumpTensor *stage)
{
    const FshDumpOp *op = stage->definition;
    fsh_dump_fix_factors(dump, &stage->model);
    if (stage->model.has_root)
        return fsh_restate_rfactor(dump->draft, names, fsh_dump_names(dump->arena, op->outputs),
                                   &stage->model);
    return fsh_draft_step(dump->draft, FSH_DRAFT_DEFINES,
                          (FshStep){FSH_STEP_CACHE_AFTER, op->operands.items[0]->model.name,
                                    .results = {(const char **)&stage->model.name, 1, 0}});
}

bool fsh_dump_define_reduction(FshDump *dump, const FshDumpOp *op)
{
    FshArena *arena = dump->arena;
    FshDumpTensorList stages = waiting_stages(arena, op);
    FshAxisList axes = op->outputs.items[0]->model.logical;
    const FshDumpTensor *operand = op->operands.items[0];
    bool is_reduced[FSH_MAX_RANK] = {0};
    for (int i = 0; i < axes.count; i++)
        is_reduced[i] = axes.items[i]->kind == FSH_AXIS_REDUCTION;
    FSH_EACH (stage, stages) {
        trace_reduced(arena, &stage->model, is_reduced);
        axes = stage->model.root;
        operand = stage->definition->operands.items[0];
    }
    if (op->operands.count > 1 && !stages.count)
        return fsh_draft_stop(dump->draft, "this Welford goes on from partial results, and the "
                                           "dump does not show the stage that made them");
    const char *text = reduction_text(dump, op, operand->model.name, is_reduced, axes.count);
    FshTextList names = fsh_dump_names(arena, op->outputs);
    if (!text || !fsh_draft_define(dump->draft, "%s = %s", fsh_join(arena, names, ", "), text))
        return false;
    for (int i = stages.count - 1; i >= 0; i--)
        if (!make_stage(dump, names, stages.items[i]))
            return fsh_draft_stop(dump->draft, "the stage %s cannot be made",
                                  stages.items[i]->model.name);
    return true;
}
