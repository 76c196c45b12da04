/* Steps 1, 2 and 4 of loop promotion: an axis that lacks a dimension gets a stand-in that has it.
 */
#include <string.h>

#include "idmodel/coverage.h"
#include "idmodel/promoter.h"
#include "idmodel/traversal.h"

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

static void note(const FshPromoter *promoter, FshPromotionEvent event)
{
    FSH_PUSH(promoter->model->arena, fsh_record_of(promoter, event.axis)->events, event);
}

static Key meeting(const FshPromoter *promoter, const FshAxis *in_exact, const FshAxis *in_loop)
{
    return (Key){{fsh_group_of(promoter->exact, in_exact), fsh_group_of(promoter->loop, in_loop)}};
}

void fsh_resolve_broadcasts(FshPromoter *promoter)
{
    const FshValGraph *both = promoter->both;
    g_autoptr(GHashTable) meetings = g_hash_table_new(hash_key, equal_keys);
    FshIntList groups = fsh_graph_groups(promoter->scratch, both);
    FSH_EACH (group, groups) {
        FshAxis *first = fsh_group_first(both, group);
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
        FshGroup group = fsh_group_of(both, pair.producer);
        FSH_PUSH(promoter->model->arena, resolutions[group], pair);
        if (!promoter->stand_ins[group])
            promoter->stand_ins[group] = resolver;
        is_ambiguous[group] |= resolver != promoter->stand_ins[group];
    }

    FSH_EACH (group, groups) {
        if (!promoter->stand_ins[group])
            continue;
        note(promoter,
             (FshPromotionEvent){
                 1, is_ambiguous[group] ? FSH_PROMOTION_AMBIGUOUS : FSH_PROMOTION_RESOLVED,
                 fsh_group_first(both, group), promoter->stand_ins[group], resolutions[group]});
        if (is_ambiguous[group])
            promoter->stand_ins[group] = NULL;
    }
}

/* A transform can stand in for another only in the same loops, or a private loop would be promoted
 * into another tensor's. */
static Key reuse_key(const FshPromoter *promoter, int transform, const int *inputs)
{
    Key key = {{promoter->loop->transform_sets[transform].group}};
    for (int i = 0; i < FSH_END_SLOTS && inputs[i] != FSH_NONE; i++)
        key.groups[1 + i] = inputs[i] < promoter->original_count
                                ? fsh_group_at(promoter->both, inputs[i])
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
static bool promote_inputs(const FshPromoter *promoter, const FshOutline *transform,
                           FshAxis **inputs)
{
    bool any = false;
    FSH_EACH_AT_END (input, transform, FSH_USES) {
        FshGroup group = fsh_group_at(promoter->both, input);
        const FshPromotionRecord *record =
            promoter->model->records[fsh_group_at(promoter->loop, input)];
        FshAxis *stand_in = promoter->stand_ins[group];
        if (!stand_in && record->starts_step_4 && leaves_a_loop_group(promoter->loop, transform))
            stand_in = record->choices[0].chosen;
        *inputs++ = stand_in ? stand_in : fsh_group_first(promoter->both, group);
        any |= stand_in != NULL;
    }
    return any;
}

static void push_through(FshPromoter *promoter, GHashTable *reusable, int id, int step)
{
    FshAxis *inputs[FSH_END_SLOTS] = {0};
    if (!promote_inputs(promoter, &promoter->both->outlines[id], inputs))
        return;
    const FshTransform *transform = promoter->both->transforms[id].transform;
    Key key = reuse_key(promoter, id, (int[]){inputs[0]->id, inputs[1] ? inputs[1]->id : FSH_NONE});
    const FshTransform *promoted = g_hash_table_lookup(reusable, &key);
    bool is_replayed = !promoted;
    if (is_replayed)
        promoted = fsh_model_replay(promoter->model, transform, inputs);

    for (int i = 0; i < transform->output_count; i++) {
        FshAxis *output = transform->outputs[i];
        if (fsh_mapped(promoter->exact, output, promoted->outputs[i]))
            continue;
        promoter->stand_ins[fsh_group_of(promoter->both, output)] = promoted->outputs[i];
        if (is_replayed)
            fsh_graph_map(promoter->loop, (FshLink){output, promoted->outputs[i], FSH_LINK_REPLAY,
                                                    .transforms = {transform, promoted}});
        note(promoter,
             (FshPromotionEvent){step, is_replayed ? FSH_PROMOTION_REPLAYED : FSH_PROMOTION_REUSED,
                                 .axis = output, .stand_in = promoted->outputs[i]});
    }
}

static FshIntList in_order(const FshPromoter *promoter)
{
    FshIntList exact_sources = fsh_source_groups(promoter->scratch, promoter->model);
    FshIntList sources = {0};
    FSH_EACH (source, exact_sources)
        FSH_EACH_MEMBER (id, promoter->exact->axis_sets, source)
            if (id < promoter->original_count && fsh_group_at(promoter->both, id) == id)
                FSH_PUSH(promoter->scratch, sources, id);
    return fsh_graph_order(promoter->scratch, promoter->both, sources);
}

void fsh_push_stand_ins(FshPromoter *promoter, int step)
{
    const FshValGraph *both = promoter->both;
    FshIntList order = in_order(promoter);
    g_autoptr(GHashTable) reusable = g_hash_table_new(hash_key, equal_keys);
    FSH_EACH (id, order)
        insert_first(promoter->scratch, reusable,
                     reuse_key(promoter, id, fsh_outline_end(&both->outlines[id], FSH_USES)),
                     both->transforms[id].transform);
    FSH_EACH (id, order)
        push_through(promoter, reusable, id, step);
}
