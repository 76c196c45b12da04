#include "nvfuser/log/aten.h"

#include "ir/layout.h"
#include "nvfuser/draft/input.h"
#include "nvfuser/spelling.h"
#include "nvfuser/syntax/lexeme.h"

/* A session of its own for the segment: what it reads becomes inputs, at the present sizes. */
typedef struct {
    FshDraft *draft;
    FshArena *arena;
    GHashTable *known; /* names */
    FshDraftStatementList statements;
    FshTextList inputs;
} Excerpt;

static void add_statement(Excerpt *excerpt, const char *text)
{
    if (text)
        FSH_PUSH(excerpt->arena, excerpt->statements, (FshDraftStatement){.text = text});
}

static void declare_scalar(Excerpt *excerpt, const char *name, const FshScalar *scalar)
{
    FshArena *arena = excerpt->arena;
    const char *value = fsh_spell_number(arena, scalar->value);
    if (g_hash_table_add(excerpt->known, fsh_arena_strdup(arena, name)))
        add_statement(excerpt, scalar->is_constant
                                   ? fsh_arena_printf(arena, "%s = %s", name, value)
                                   : fsh_arena_printf(arena, "input %s %s=%s", name,
                                                      fsh_dtype_name(scalar->value.dtype), value));
}

static void declare_tensor(Excerpt *excerpt, const FshTensor *tensor)
{
    FshArena *arena = excerpt->arena;
    const FshLayout *layout = fsh_layout_new(arena, tensor);
    FshTorchShape shape = {.rank = layout->visible.count, .offset = layout->offset};
    FshDeclaredInput input = {
        .dtype = tensor->dtype, .rank = shape.rank, .run = layout->strides ? &shape : NULL};
    bool is_fixed[FSH_MAX_RANK];
    for (int dim = 0; dim < shape.rank; dim++) {
        const FshAxis *axis = layout->visible.items[dim];
        const FshScalar *extent = fsh_axis_full_extent(axis);
        int place = fsh_axis_position(layout->axes, axis);
        FshDeclaredAxis *declared = &input.axes[dim];
        shape.sizes[dim] = declared->size = fsh_size(extent);
        shape.strides[dim] = layout->strides ? layout->strides[dim] : 1;
        is_fixed[dim] = axis->kind == FSH_AXIS_BROADCAST;
        declared->contiguity = is_fixed[dim] ? FSH_CONTIGUITY_NONE
                               : place < 0 || fsh_counts_as_contiguous(layout, place)
                                   ? FSH_CONTIGUITY_TRUE
                                   : FSH_CONTIGUITY_FALSE;
        if (extent->kind == FSH_SCALAR_SYMBOL)
            declare_scalar(excerpt, declared->symbol = extent->name, extent);
        else if (!extent->is_constant || (declared->size == 1 && !is_fixed[dim]))
            declared->symbol = fsh_arena_printf(arena, "%s_extent%d", tensor->name, dim);
    }
    fsh_order_by_stride(shape.rank, shape.strides, is_fixed, input.order);
    FSH_PUSH(arena, excerpt->inputs, fsh_arena_strdup(arena, tensor->name));
    add_statement(excerpt, fsh_input_statement(excerpt->draft, tensor->name, &input));
}

static void add_definition(Excerpt *excerpt, FshDraftStatement definition)
{
    const FshFusion *fusion = fsh_draft_fusion(excerpt->draft);
    FshLexemeList words = fsh_read_lexemes(
        excerpt->arena, &(FshPaste){.kind = FSH_PASTE_PYTHON, .text = definition.text});
    if (definition.step || fsh_fusion_find(fusion, words.items[0].text).scalar ||
        fsh_is_among(words.items[0].text, "input bind assume"))
        return;
    /* The names before the equals sign are made here, and so are those of `rename`. */
    bool is_read = false;
    FSH_EACH (word, words) {
        FshOperand named =
            word.kind == FSH_LEXEME_NAME ? fsh_fusion_find(fusion, word.text) : (FshOperand){0};
        is_read |= fsh_lexeme_is(&word, "=");
        if (named.scalar)
            declare_scalar(excerpt, word.text, named.scalar);
        else if (named.tensor && g_hash_table_add(excerpt->known, (char *)word.text) && is_read)
            declare_tensor(excerpt, named.tensor);
    }
    FSH_PUSH(excerpt->arena, excerpt->statements, definition);
}

static void respell(GHashTable *renamed, const char **names, int count)
{
    for (int i = 0; i < count; i++)
        if (names[i] && g_hash_table_contains(renamed, names[i]))
            names[i] = g_hash_table_lookup(renamed, names[i]);
}

/* Two segments may each call their copy of one tensor the same. */
static void free_names(FshDraft *draft, FshStepList steps, FshTextList tensors)
{
    g_autoptr(GHashTable) renamed = g_hash_table_new(g_str_hash, g_str_equal);
    for (int i = 0; i < steps.count; i++) {
        FshStep *step = &steps.items[i];
        FSH_EACH (name, step->results)
            g_hash_table_insert(renamed, (char *)name, (char *)fsh_draft_name(draft, name));
        respell(renamed, &step->tensor, 1);
        respell(renamed, step->names.items, step->names.count);
        respell(renamed, step->results.items, step->results.count);
    }
    respell(renamed, tensors.items, tensors.count);
}

static bool is_listed(FshTextList names, const char *name)
{
    return FSH_ANY(listed, names, !g_strcmp0(listed, name));
}

/* A later kernel may take a result with ATen's strides, which need not suit a vector. */
static bool vectorizes_result(FshStep step, FshTextList outputs)
{
    return step.kind == FSH_STEP_PARALLELIZE && step.choice == FSH_VECTORIZE &&
           is_listed(outputs, step.tensor);
}

FshAtenSchedule fsh_schedule_alone(FshDraft *draft, FshDraftStatementList definitions,
                                   FshTextList outputs)
{
    FshArena *arena = draft->arena;
    Excerpt excerpt = {draft, arena, .known = fsh_arena_table(arena, g_str_hash, g_str_equal)};
    FSH_EACH (definition, definitions)
        add_definition(&excerpt, definition);
    add_statement(&excerpt, fsh_arena_printf(arena, "output %s", fsh_join(arena, outputs, " ")));
    FshAtenSchedule schedule = {.inputs = excerpt.inputs};
    FshStepList steps = draft->callbacks.schedule_alone(draft->callbacks.session, arena,
                                                        excerpt.statements, &schedule.tensors);
    steps = FSH_SELECT(arena, step, steps, !vectorizes_result(step, outputs));
    free_names(draft, steps, schedule.tensors);
    /* Nothing is recomputed once there is a cut, and what is cut must exist. */
    int early = 0;
    for (int i = 0; i < steps.count; i++)
        if (steps.items[i].kind == FSH_STEP_SEGMENT || steps.items[i].kind == FSH_STEP_RECOMPUTE)
            early = i + 1;
    for (int i = 0; i < steps.count; i++) {
        FshStepList *part = steps.items[i].kind == FSH_STEP_SEGMENT ? &schedule.cuts
                            : i < early                             ? &schedule.before_cuts
                                                                    : &schedule.after_cuts;
        FSH_PUSH(arena, *part, steps.items[i]);
    }
    return schedule;
}

/* Alone, a step that names no tensors meant all. */
static FshStep confined(FshDraft *draft, const FshAtenSchedule *schedule, FshStep step)
{
    const FshTensor *tensor = step.tensor ? fsh_draft_tensor(draft, step.tensor) : NULL;
    if (step.kind == FSH_STEP_INLINE_MOST && !step.names.count)
        step.names = schedule->tensors;
    if (step.kind == FSH_STEP_CACHE_AFTER && !step.names.count && tensor &&
        FSH_ANY(use, tensor->uses, !is_listed(schedule->tensors, fsh_result(use)->name)))
        FSH_EACH (use, tensor->uses)
            if (is_listed(schedule->tensors, fsh_result(use)->name))
                FSH_PUSH(draft->arena, step.names, fsh_result(use)->name);
    return step;
}

void fsh_apply_alone(FshDraft *draft, FshAtenSchedule *schedule, FshStepList steps)
{
    /* A cache starts with its tensor's loops, which another segment may have propagated to. */
    FSH_EACH (name, schedule->inputs) {
        const FshTensor *input = fsh_draft_tensor(draft, name);
        if (steps.count && input && input->is_input && input->logical.count > 0 &&
            (input->loop.count != input->logical.count ||
             memcmp(input->loop.items, input->logical.items,
                    sizeof(FshAxis *) * (size_t)input->loop.count) != 0))
            fsh_draft_apply(draft, (FshStep){FSH_STEP_SET_LOOP, name, .choice = FSH_AS_LOGICAL});
    }
    FSH_EACH (step, steps)
        if (!schedule->is_given_up &&
            !fsh_draft_step(draft, FSH_DRAFT_TRIES, confined(draft, schedule, step))) {
            schedule->is_given_up = true;
            fsh_draft_note(draft,
                           "a segment of ATen's has only a part of the schedule that `auto` gives "
                           "it alone: %s",
                           draft->refusal);
        }
}
