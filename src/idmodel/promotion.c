/* Loop promotion chooses, for each loop group, the axis whose extent the real loop has. The members
 * of a group differ when a tensor with a broadcast is inlined into one that resolves it.
 *
 *     Y[3, 4] = B[1, 4] + X;  merge the axes of both, split both by 2, and inline B at 1
 *
 * B's loops are [2, 2] and Y's are [6, 2], and their outer ones are one loop. It must run 6 times,
 * and B must then be indexed as if it had been 3x4 all along. nvFuser's five steps find that:
 *
 * 1. Intersect the exact and the loop graph: the IEL graph. Promote each broadcast to the axis that
 *    resolves it in the same loop: B's 1 to Y's 3.
 * 2. Push that through the transforms, reusing one that exists or replaying it: B's 1x4 becomes Y's
 *    3x4, and the halves of its split become a 6 and a 2 that are exactly mapped to Y's.
 * 3. In each loop group, take the last axes, or their IEL promotions, and choose the first that
 *    covers everything that any member is made of (see coverage.c): a 6.
 * 4. Where only one output of a split is inlined, push the choices of step 3 through it again.
 * 5. Choose again as in step 3.
 *
 * Every decision goes into the group's record, which `why promoted` reads. If no loop mixes
 * extents, all five are skipped. */
#include "idmodel/promotion.h"

#include "idmodel/coverage.h"
#include "idmodel/traversal.h"
#include "valgraph/unite.h"

/* Replays only ever add new axes to a loop group, so the fusion's own axes keep their groups, and
 * nvFuser's snapshot of the loop graph is the loop graph without the new ones. */
typedef struct {
    FshIdModel *model;
    FshArena *scratch;
    FshValGraph *loop;
    const FshValGraph *exact;
    int original_count; /* the fusion's own axes have lower ids */
    FshIntList groups;  /* of the loop graph */

    const FshValGraph *iel;   /* the IEL graph: exact and loop at once. It does not grow */
    FshAxis **iel_promotions; /* by group of `iel` */
} Promoter;

static FshPromotionRecord *record_of(const Promoter *promoter, const FshAxis *axis)
{
    return promoter->model->records[fsh_group_of(promoter->loop, axis)];
}

/* Three groups at most: small enough to hash whole. */
typedef struct {
    int groups[3];
} Key;

static guint hash_key(const void *data)
{
    const int *groups = ((const Key *)data)->groups;
    return ((guint)groups[0] * 1000003U + (guint)groups[1]) * 1000003U + (guint)groups[2];
}

static gboolean equal_keys(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(Key)) == 0;
}

static void insert_first(FshArena *arena, GHashTable *table, Key key, void *value)
{
    if (!g_hash_table_contains(table, &key))
        g_hash_table_insert(table, fsh_arena_copy(arena, &key, sizeof key), value);
}

static void note(const Promoter *promoter, FshPromotionEvent event)
{
    FSH_PUSH(promoter->model->arena, record_of(promoter, event.axis)->events, event);
}

static Key meeting(const Promoter *promoter, const FshAxis *in_exact, const FshAxis *in_loop)
{
    return (Key){{fsh_group_of(promoter->exact, in_exact), fsh_group_of(promoter->loop, in_loop)}};
}

/* Step 1. */
static void resolve_broadcasts(Promoter *promoter)
{
    const FshValGraph *iel = promoter->iel;
    g_autoptr(GHashTable) meetings = g_hash_table_new(hash_key, equal_keys);
    FshIntList groups = fsh_graph_groups(promoter->scratch, iel);
    FSH_EACH (group, groups) {
        FshAxis *first = fsh_group_first(iel, group);
        if (fsh_group_size(promoter->loop, fsh_group_of(promoter->loop, first)) > 1)
            insert_first(promoter->scratch, meetings, meeting(promoter, first, first), first);
    }

    int count = promoter->original_count;
    bool *is_ambiguous = FSH_NEW_ARRAY(promoter->scratch, bool, count);
    FshAxisPairList *resolutions = FSH_NEW_ARRAY(promoter->scratch, FshAxisPairList, count);
    FSH_EACH (pair, promoter->model->resolutions) {
        Key key = meeting(promoter, pair.consumer, pair.producer);
        FshAxis *resolver = g_hash_table_lookup(meetings, &key);
        if (!resolver)
            continue;
        FshGroup group = fsh_group_of(iel, pair.producer);
        FSH_PUSH(promoter->model->arena, resolutions[group], pair);
        if (!promoter->iel_promotions[group])
            promoter->iel_promotions[group] = resolver;
        is_ambiguous[group] |= resolver != promoter->iel_promotions[group];
    }

    FSH_EACH (group, groups) {
        if (!promoter->iel_promotions[group])
            continue;
        note(promoter,
             (FshPromotionEvent){
                 1, is_ambiguous[group] ? FSH_PROMOTION_AMBIGUOUS : FSH_PROMOTION_RESOLVED,
                 fsh_group_first(iel, group), promoter->iel_promotions[group], resolutions[group]});
        if (is_ambiguous[group])
            promoter->iel_promotions[group] = NULL;
    }
}

/* A transform can stand in for another only in the same loops, or a private loop would be promoted
 * into another tensor's. */
static Key reuse_key(const Promoter *promoter, int transform, const int *inputs)
{
    Key key = {{promoter->loop->transform_sets[transform].group}};
    for (int i = 0; i < FSH_END_SLOTS && inputs[i] != FSH_NONE; i++)
        key.groups[1 + i] = inputs[i] < promoter->original_count
                                ? fsh_group_at(promoter->iel, inputs[i])
                                : inputs[i];
    return key;
}

/* Without this test, a merge of x and y within one loop would become (x y)(x y). */
static bool leaves_a_loop_group(const FshValGraph *loop, const FshOutline *transform)
{
    FSH_EACH_AT_END (input, transform, FSH_USES) {
        bool stays = false;
        FSH_EACH_AT_END (output, transform, FSH_DEFINITIONS)
            stays |= fsh_group_at(loop, input) == fsh_group_at(loop, output);
        if (!stays)
            return true;
    }
    return false;
}

/* False if no input is promoted. */
static bool promote_inputs(const Promoter *promoter, const FshOutline *transform, FshAxis **inputs)
{
    bool any = false;
    FSH_EACH_AT_END (input, transform, FSH_USES) {
        FshGroup group = fsh_group_at(promoter->iel, input);
        const FshPromotionRecord *record =
            promoter->model->records[fsh_group_at(promoter->loop, input)];
        FshAxis *iel_promotion = promoter->iel_promotions[group];
        if (!iel_promotion && record->starts_step_4 &&
            leaves_a_loop_group(promoter->loop, transform))
            iel_promotion = record->choices[0].chosen;
        *inputs++ = iel_promotion ? iel_promotion : fsh_group_first(promoter->iel, group);
        any |= iel_promotion != NULL;
    }
    return any;
}

static void push_through(Promoter *promoter, GHashTable *reusable, int id, int step)
{
    FshAxis *inputs[FSH_END_SLOTS] = {0};
    if (!promote_inputs(promoter, &promoter->iel->outlines[id], inputs))
        return;
    const FshTransform *transform = promoter->iel->transforms[id].transform;
    Key key = reuse_key(promoter, id, (int[]){inputs[0]->id, inputs[1] ? inputs[1]->id : FSH_NONE});
    const FshTransform *promoted = g_hash_table_lookup(reusable, &key);
    bool is_replayed = !promoted;
    if (is_replayed)
        promoted = fsh_model_replay(promoter->model, transform, inputs);

    for (int i = 0; i < transform->output_count; i++) {
        FshAxis *output = transform->outputs[i];
        if (fsh_mapped(promoter->exact, output, promoted->outputs[i]))
            continue;
        promoter->iel_promotions[fsh_group_of(promoter->iel, output)] = promoted->outputs[i];
        if (is_replayed)
            fsh_graph_map(promoter->loop, (FshLink){output, promoted->outputs[i], FSH_LINK_REPLAY,
                                                    .transforms = {transform, promoted}});
        note(promoter,
             (FshPromotionEvent){step, is_replayed ? FSH_PROMOTION_REPLAYED : FSH_PROMOTION_REUSED,
                                 .axis = output, .iel_promotion = promoted->outputs[i]});
    }
}

static FshIntList in_order(const Promoter *promoter)
{
    FshIntList exact_sources = fsh_source_groups(promoter->scratch, promoter->model);
    FshIntList sources = {0};
    FSH_EACH (source, exact_sources)
        FSH_EACH_MEMBER (id, promoter->exact->axis_sets, source)
            if (id < promoter->original_count && fsh_group_at(promoter->iel, id) == id)
                FSH_PUSH(promoter->scratch, sources, id);
    return fsh_graph_order(promoter->scratch, promoter->iel, sources);
}

/* Step 2 or 4. */
static void push_iel_promotions(Promoter *promoter, int step)
{
    const FshValGraph *iel = promoter->iel;
    FshIntList order = in_order(promoter);
    g_autoptr(GHashTable) reusable = g_hash_table_new(hash_key, equal_keys);
    FSH_EACH (id, order)
        insert_first(promoter->scratch, reusable,
                     reuse_key(promoter, id, fsh_outline_end(&iel->outlines[id], FSH_USES)),
                     iel->transforms[id].transform);
    FSH_EACH (id, order)
        push_through(promoter, reusable, id, step);
}

typedef struct {
    const Promoter *promoter;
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

static FshAxis *axis_at(const Promoter *promoter, int id)
{
    return promoter->loop->axes[id].axis;
}

static bool is_all_like(const Promoter *promoter, FshGroup group, const FshAxis *axis)
{
    FSH_EACH_ORIGINAL (id, promoter, group)
        if (fsh_group_at(promoter->exact, id) != fsh_group_of(promoter->exact, axis))
            return false;
    return true;
}

static bool loops_are_uniform(const Promoter *promoter)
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

static void choose_simplest(const Promoter *promoter, FshGroup group)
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
    return !FSH_ANY(other, axis->tensor->logical,
                    other->is_rfactor && other->kind == FSH_AXIS_REDUCTION);
}

static FshAxisList all_covered(Chooser *chooser, FshGroup group)
{
    const Promoter *promoter = chooser->promoter;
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
    const Promoter *promoter = chooser->promoter;
    FshChoice choice = {.rule = FSH_CHOICE_COVERAGE, .needed = all_covered(chooser, group)};
    fsh_marks_clear(&chooser->seen);
    FSH_EACH_ORIGINAL (id, promoter, group) {
        FshAxis *terminal = axis_at(promoter, id);
        if (!is_terminal(chooser, group, id))
            continue;
        if (is_reshaped(terminal))
            return (FshChoice){.rule = FSH_CHOICE_RESHAPED, .chosen = terminal};

        FshAxis *iel_promotion = promoter->iel_promotions[fsh_group_of(promoter->iel, terminal)];
        FshCandidate candidate = {.terminal = terminal,
                                  .axis = iel_promotion ? iel_promotion : terminal};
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
static void choose_all(const Promoter *promoter, int round)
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

static bool is_one_broadcast(const Promoter *promoter, FshGroup group)
{
    FSH_EACH_ORIGINAL (id, promoter, group)
        if (!fsh_is_broadcast(axis_at(promoter, id)))
            return false;
    return is_all_like(promoter, group, axis_at(promoter, group));
}

static bool select_for_step_4(const Promoter *promoter, FshIntList partly_inlined)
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

static void run_steps(Promoter *promoter)
{
    FshIntList partly_inlined = {0};
    FshMarks outputs = fsh_marks_new(promoter->scratch, promoter->original_count);
    FSH_EACH (group, promoter->groups)
        if (is_partly_inlined(promoter->loop, group, &outputs))
            FSH_PUSH(promoter->scratch, partly_inlined, group);

    promoter->iel = fsh_graph_intersection(promoter->scratch, promoter->exact, promoter->loop);
    promoter->iel_promotions =
        FSH_NEW_ARRAY(promoter->scratch, FshAxis *, promoter->original_count);
    resolve_broadcasts(promoter);
    push_iel_promotions(promoter, 2);
    choose_all(promoter, 0);

    if (select_for_step_4(promoter, partly_inlined)) {
        promoter->iel_promotions =
            FSH_NEW_ARRAY(promoter->scratch, FshAxis *, promoter->original_count);
        push_iel_promotions(promoter, 4);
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
    Promoter promoter = {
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
