/* Loop promotion: chooses for each loop group the axis whose extent the real loop has. */
#include "idmodel/coverage.h"
#include "idmodel/marks.h"
#include "idmodel/promoter.h"

typedef struct {
    const FshPromoter *promoter;
    FshCoverage *coverage;
    bool *has_use;   /* by axis id */
    bool *leads_out; /* by axis id: a use has an output in another loop group */
    FshMarks seen;   /* by exact group */
    FshMarks needed; /* by token */
} Chooser;

/* The fusion's own members of a loop group: those that promotion adds come after them. */
#define FSH_EACH_ORIGINAL(id, promoter, group)                                                     \
    for (int id = (promoter)->loop->axis_sets[group].members.first;                                \
         (id) != FSH_NONE && (id) < (promoter)->original_count;                                    \
         (id) = (promoter)->loop->axis_sets[id].next)

static FshAxis *axis_at(const FshPromoter *promoter, int id)
{
    return promoter->loop->axes[id].axis;
}

static bool is_all_like(const FshPromoter *promoter, FshGroup group, const FshAxis *axis)
{
    FSH_EACH_ORIGINAL (id, promoter, group)
        if (fsh_group_at(promoter->exact, id) != fsh_group_of(promoter->exact, axis))
            return false;
    return true;
}

static bool loops_are_uniform(const FshPromoter *promoter)
{
    FshMarks checked = fsh_marks_new(promoter->scratch, promoter->original_count);
    FSH_EACH (tensor, promoter->model->tensors) {
        FSH_EACH (axis, tensor->loop) {
            FshGroup group = fsh_group_of(promoter->loop, axis);
            if (fsh_mark(&checked, group) && !is_all_like(promoter, group, axis))
                return false;
        }
    }
    return true;
}

static void choose_simplest(const FshPromoter *promoter, FshGroup group)
{
    FshAxis *best = fsh_group_first(promoter->loop, group);
    FSH_EACH_ORIGINAL (id, promoter, group) {
        const FshScalar *extent = axis_at(promoter, id)->extent;
        if (extent->is_constant != best->extent->is_constant
                ? extent->is_constant
                : extent->operation_count < best->extent->operation_count)
            best = axis_at(promoter, id);
    }
    FshPromotionRecord *record = promoter->model->records[group];
    record->choices[0] = (FshChoice){.rule = FSH_CHOICE_UNIFORM, .chosen = best};
    record->promotion = best;
}

static bool is_terminal(const Chooser *chooser, FshGroup group, int id)
{
    return fsh_group_size(chooser->promoter->loop, group) == 1 ||
           (!chooser->promoter->model->has_partners[id] &&
            (!chooser->has_use[id] || chooser->leads_out[id]));
}

static bool is_reshaped(const FshAxis *axis)
{
    if (!axis->is_rfactor || !axis->tensor->has_root ||
        fsh_axis_position(axis->tensor->logical, axis) < 0)
        return false;
    FSH_EACH (other, axis->tensor->logical)
        if (other->is_rfactor && other->kind == FSH_AXIS_REDUCTION)
            return false;
    return true;
}

static FshAxisList all_covered(Chooser *chooser, FshGroup group)
{
    const FshPromoter *promoter = chooser->promoter;
    if (fsh_group_size(promoter->loop, group) == 1)
        return fsh_covered_by(chooser->coverage, axis_at(promoter, group));

    FshAxisList needed = {0};
    fsh_marks_clear(&chooser->needed);
    FSH_EACH_ORIGINAL (id, promoter, group) {
        FshAxisList tokens = fsh_covered_by(chooser->coverage, axis_at(promoter, id));
        FSH_EACH (token, tokens)
            if (fsh_mark(&chooser->needed, token->id))
                FSH_PUSH(promoter->model->arena, needed, token);
    }
    return needed;
}

static FshChoice choose(Chooser *chooser, FshGroup group)
{
    const FshPromoter *promoter = chooser->promoter;
    FshChoice choice = {.rule = FSH_CHOICE_COVERAGE, .needed = all_covered(chooser, group)};
    fsh_marks_clear(&chooser->seen);
    FSH_EACH_ORIGINAL (id, promoter, group) {
        FshAxis *terminal = axis_at(promoter, id);
        if (!is_terminal(chooser, group, id))
            continue;
        if (is_reshaped(terminal))
            return (FshChoice){.rule = FSH_CHOICE_RESHAPED, .chosen = terminal};

        FshAxis *stand_in = promoter->stand_ins[fsh_group_of(promoter->both, terminal)];
        FshCandidate candidate = {.terminal = terminal, .axis = stand_in ? stand_in : terminal};
        if (!fsh_mark(&chooser->seen, fsh_group_of(promoter->exact, candidate.axis)))
            continue;
        candidate.covers = fsh_covered_by(chooser->coverage, candidate.axis);
        candidate.misses = fsh_first_uncovered(chooser->coverage, candidate.covers, choice.needed);
        FSH_PUSH(promoter->model->arena, choice.candidates, candidate);
        if (!choice.chosen && !candidate.misses)
            choice.chosen = candidate.axis;
    }
    return choice;
}

/* Step 3, or in round 1 step 5. */
static void choose_all(const FshPromoter *promoter, int round)
{
    g_autoptr(FshArena) scratch = fsh_arena_new();
    const FshValGraph *loop = promoter->loop;
    int count = promoter->model->factory.axis_count;
    Chooser chooser = {
        .promoter = promoter,
        .coverage = fsh_coverage_new(scratch, promoter->model),
        .has_use = FSH_NEW_ARRAY(scratch, bool, count),
        .leads_out = FSH_NEW_ARRAY(scratch, bool, count),
        .seen = fsh_marks_new(scratch, count),
        .needed = fsh_marks_new(scratch, count),
    };
    for (int id = 0; id < loop->transform_capacity; id++) {
        if (!loop->transforms[id].transform)
            continue;
        FSH_EACH_AT_END (input, &loop->outlines[id], FSH_USES) {
            chooser.has_use[input] = true;
            FSH_EACH_AT_END (output, &loop->outlines[id], FSH_DEFINITIONS)
                chooser.leads_out[input] |= fsh_group_at(loop, input) != fsh_group_at(loop, output);
        }
    }
    FSH_EACH (group, promoter->groups)
        promoter->model->records[group]->choices[round] = choose(&chooser, group);
}

/* A split that is wholly inlined leads to two loop groups. Like nvFuser, this looks only at a group
 * whose first use is a split. */
static bool is_partly_inlined(const FshValGraph *loop, FshGroup group, FshMarks *outputs)
{
    int first = loop->axes[group].lists[FSH_USES].first;
    if (first == FSH_NONE || loop->outlines[first / FSH_SLOTS].kind != FSH_SPLIT)
        return false;
    int count = 0;
    fsh_marks_clear(outputs);
    FSH_EACH_SLOT (slot, loop, group, FSH_USES)
        FSH_EACH_AT_END (output, &loop->outlines[slot / FSH_SLOTS], FSH_DEFINITIONS)
            count += fsh_mark(outputs, fsh_group_at(loop, output));
    return count > 2;
}

static bool is_one_broadcast(const FshPromoter *promoter, FshGroup group)
{
    FSH_EACH_ORIGINAL (id, promoter, group)
        if (!fsh_is_broadcast(axis_at(promoter, id)))
            return false;
    return is_all_like(promoter, group, axis_at(promoter, group));
}

static bool select_for_step_4(const FshPromoter *promoter, FshIntList partly_inlined)
{
    bool any = false;
    FSH_EACH (group, partly_inlined) {
        FshPromotionRecord *record = promoter->model->records[group];
        const FshAxis *chosen = record->choices[0].chosen;
        record->starts_step_4 = chosen && !is_all_like(promoter, group, chosen);
        any |= record->starts_step_4;
    }
    return any;
}

static void run_steps(FshPromoter *promoter)
{
    FshIntList partly_inlined = {0};
    FshMarks outputs = fsh_marks_new(promoter->scratch, promoter->original_count);
    FSH_EACH (group, promoter->groups)
        if (is_partly_inlined(promoter->loop, group, &outputs))
            FSH_PUSH(promoter->scratch, partly_inlined, group);

    promoter->both = fsh_graph_intersection(promoter->scratch, promoter->exact, promoter->loop);
    promoter->stand_ins = FSH_NEW_ARRAY(promoter->scratch, FshAxis *, promoter->original_count);
    fsh_resolve_broadcasts(promoter);
    fsh_push_stand_ins(promoter, 2);
    choose_all(promoter, 0);

    if (select_for_step_4(promoter, partly_inlined)) {
        promoter->stand_ins = FSH_NEW_ARRAY(promoter->scratch, FshAxis *, promoter->original_count);
        fsh_push_stand_ins(promoter, 4);
        choose_all(promoter, 1);
    }

    FSH_EACH (group, promoter->groups) {
        FshPromotionRecord *record = promoter->model->records[group];
        FshAxis *chosen = fsh_final_choice(record)->chosen;
        record->stays_broadcast =
            chosen && !fsh_is_broadcast(chosen) && is_one_broadcast(promoter, group);
        record->promotion =
            record->stays_broadcast ? fsh_group_first(promoter->loop, group) : chosen;
    }
}

void fsh_promote_loops(FshIdModel *model)
{
    g_autoptr(FshArena) scratch = fsh_arena_new();
    FshPromoter promoter = {
        .model = model,
        .scratch = scratch,
        .loop = model->graphs[FSH_MODE_LOOP],
        .exact = model->kernel_graphs[FSH_MODE_EXACT],
        .original_count = model->factory.axis_count,
        .groups = fsh_graph_groups(scratch, model->graphs[FSH_MODE_LOOP]),
    };
    model->records = FSH_NEW_ARRAY(model->arena, FshPromotionRecord *, promoter.original_count);
    FSH_EACH (group, promoter.groups)
        model->records[group] = FSH_NEW(model->arena, FshPromotionRecord);

    if (loops_are_uniform(&promoter))
        FSH_EACH (group, promoter.groups)
            choose_simplest(&promoter, group);
    else
        run_steps(&promoter);
}

const FshPromotionRecord *fsh_promotion_record(const FshIdModel *model, const FshAxis *axis)
{
    FshGroup group = fsh_group_of(model->graphs[FSH_MODE_LOOP], axis);
    return group < model->fusion->factory.axis_count ? model->records[group] : NULL;
}

const FshChoice *fsh_final_choice(const FshPromotionRecord *record)
{
    return &record->choices[record->choices[1].chosen != NULL];
}

FshAxis *fsh_promotion(const FshIdModel *model, const FshAxis *axis)
{
    const FshPromotionRecord *record = fsh_promotion_record(model, axis);
    return record ? record->promotion : NULL;
}
