/* How a loop came by its extent: the steps of promotion that touched its group. */
#include "idmodel/explain.h"
#include "idmodel/proof_text.h"
#include "ir/notation.h"
#include "view/model.h"
#include "view/model_words.h"
#include "view/promotion_summary.h"
#include "view/table.h"

enum { MOST_CAUSES = 2, MOST_EVENTS = 4, MOST_CANDIDATES = 4, MOST_TOKENS = 6 };

typedef struct {
    FshArena *arena;
    const FshIdModel *model;
    const FshPromotionRecord *record;
    const FshAxis *axis;
    bool shows_all;
    bool is_abridged;
    FshTable *table;
    FshNearness nearness;
} Story;

static bool are_mapped(const Story *story, FshMode mode, const FshAxis *a, const FshAxis *b)
{
    return fsh_mapped(fsh_kernel_graph(story->model, mode), a, b);
}

/* The record names whichever member came first. This is the same event, told of the nearest. */
static FshPromotionEvent told_nearby(const Story *story, FshPromotionEvent event)
{
    const FshNearness *nearness = &story->nearness;
    if (event.resolutions.count > 0) {
        FshAxisPair pair = fsh_nearest_resolution(nearness, &event, NULL);
        event.axis = pair.producer;
        event.iel_promotion = pair.consumer;
        return event;
    }
    event.axis = fsh_nearest_twin_in_loop(nearness, event.axis);
    if (event.kind == FSH_PROMOTION_REUSED)
        event.iel_promotion = fsh_nearest_twin_in_loop(nearness, event.iel_promotion);
    return event;
}

static const char *member_text(const Story *story, const FshAxis *axis)
{
    return fsh_axis_mention(story->arena, fsh_nearest_equal_in_loop(&story->nearness, axis));
}

static const char *inputs_text(const Story *story, const FshTransform *transform)
{
    FshTextList inputs = {0};
    for (int i = 0; i < transform->input_count; i++) {
        const FshAxis *input = transform->inputs[i];
        FSH_PUSH(story->arena, inputs,
                 transform->outputs[0]->tensor ? fsh_axis_mention(story->arena, input)
                                               : member_text(story, input));
    }
    return fsh_enumerate(story->arena, inputs);
}

static const char *stretching_text(const Story *story, FshAxisPair pair)
{
    FshArena *arena = story->arena;
    const char *text = fsh_arena_printf(arena, "the broadcast %s is stretched to %s%s",
                                        fsh_axis_mention(arena, pair.producer),
                                        fsh_axis_mention(arena, pair.consumer),
                                        fsh_cite(arena, pair.consumer->tensor->definition->origin));
    return fsh_arena_printf(arena, "%s, %s the same loop", text,
                            are_mapped(story, FSH_MODE_LOOP, pair.producer, pair.consumer)
                                ? "in"
                                : "whose equal is in");
}

static const char *event_text(const Story *story, const FshPromotionEvent *recorded)
{
    FshArena *arena = story->arena;
    FshPromotionEvent event = told_nearby(story, *recorded);
    const char *axis = fsh_axis_mention(arena, event.axis);
    const char *iel_promotion = fsh_axis_mention(arena, event.iel_promotion);
    const FshTransform *own = event.axis->definition;
    switch (event.kind) {
    case FSH_PROMOTION_RESOLVED:
        return stretching_text(story, (FshAxisPair){event.axis, event.iel_promotion});
    case FSH_PROMOTION_AMBIGUOUS:
        return fsh_arena_printf(
            arena, "%s, and %s, so neither stands in; nvFuser stops here",
            stretching_text(story, (FshAxisPair){event.axis, event.iel_promotion}),
            stretching_text(story,
                            fsh_nearest_resolution(&story->nearness, &event, event.iel_promotion)));
    case FSH_PROMOTION_REUSED:
        return fsh_arena_printf(arena, "%s stands in for %s: it is the same %s, of %s",
                                iel_promotion, axis, fsh_transform_name(arena, own),
                                inputs_text(story, event.iel_promotion->definition));
    case FSH_PROMOTION_REPLAYED:
        return fsh_arena_printf(
            arena, "%s is made to stand in for %s: its %s is repeated on %s in place of %s",
            iel_promotion, axis, fsh_transform_name(arena, own),
            inputs_text(story, event.iel_promotion->definition), inputs_text(story, own));
    }
    g_assert_not_reached();
}

static const char *step_label(FshArena *arena, int step)
{
    return fsh_arena_printf(arena, "step %d", step);
}

/* The events of steps `first` to `last`. The one about the axis in question is never left out. */
static void add_events(Story *story, int first, int last)
{
    const FshValGraph *exact = fsh_kernel_graph(story->model, FSH_MODE_EXACT);
    int count = 0;
    FSH_EACH (event, story->record->events) {
        if (event.step < first || event.step > last)
            continue;
        if (++count <= MOST_EVENTS || story->shows_all ||
            fsh_mapped(exact, event.axis, story->axis))
            fsh_table_row(story->table, step_label(story->arena, event.step),
                          event_text(story, &event));
        else
            story->is_abridged = true;
    }
}

/* The broadcasts, in the loops that this one is made from, where its stand-ins began. */
static void add_causes(Story *story)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    FSH_LIST(const FshPromotionRecord *) records = {0};
    FSH_PUSH(story->arena, records, story->record);
    g_hash_table_add(seen, (void *)story->record);
    int count = 0;
    for (int next = 0; next < records.count; next++) {
        const FshPromotionRecord *record = records.items[next];
        FSH_EACH (event, record->events) {
            const FshTransform *step = event.step > 1 ? event.axis->definition : NULL;
            for (int i = 0; step && i < step->input_count; i++) {
                const FshPromotionRecord *earlier =
                    fsh_promotion_record(story->model, step->inputs[i]);
                if (g_hash_table_add(seen, (void *)earlier))
                    FSH_PUSH(story->arena, records, earlier);
            }
            if (next == 0 || step)
                continue;
            if (++count <= MOST_CAUSES || story->shows_all)
                fsh_table_row(story->table, "upstream", event_text(story, &event));
            else
                story->is_abridged = true;
        }
    }
}

static const char *token_text(const Story *story, const FshAxis *token)
{
    return fsh_axis_mention(story->arena, fsh_nearest_equal(&story->nearness, token));
}

static const char *tokens_text(Story *story, FshAxisList tokens)
{
    int shown = story->shows_all ? tokens.count : MIN(tokens.count, MOST_TOKENS);
    FshTextList phrases =
        FSH_TABULATE(FshTextList, story->arena, i, shown, token_text(story, tokens.items[i]));
    story->is_abridged |= shown < tokens.count;
    return tokens.count > 0 ? fsh_enumerate_some(story->arena, phrases, tokens.count)
                            : "nothing but broadcasts";
}

/* A candidate is judged by what the loop needs, and so it is told in those terms. */
static const char *candidate_text(Story *story, const FshChoice *choice,
                                  const FshCandidate *candidate)
{
    const char *name = member_text(story, candidate->axis);
    if (candidate->misses)
        return fsh_arena_printf(story->arena, "  %s lacks %s", name,
                                token_text(story, candidate->misses));
    const char *verdict = candidate->axis != choice->chosen ? "would do too"
                          : choice->chosen == fsh_final_choice(story->record)->chosen
                              ? "chosen"
                              : "chosen for now";
    return fsh_arena_printf(story->arena, "  %s covers %s: %s", name,
                            tokens_text(story, choice->needed), verdict);
}

static void add_choice(Story *story, int step, const FshChoice *choice)
{
    FshArena *arena = story->arena;
    if (choice->rule == FSH_CHOICE_UNIFORM)
        fsh_table_row(story->table, "shortcut",
                      "no loop of this fusion mixes different axes, so each takes its member with "
                      "the simplest extent");
    if (choice->rule == FSH_CHOICE_RESHAPED)
        fsh_table_row(story->table, step_label(arena, step),
                      fsh_arena_printf(arena,
                                       "%s is chosen: a reshape or a resize made it, and what they "
                                       "make lacks nothing",
                                       fsh_axis_mention(arena, choice->chosen)));
    if (choice->rule != FSH_CHOICE_COVERAGE)
        return;
    fsh_table_row(
        story->table, step_label(arena, step),
        fsh_arena_printf(arena, "the loop must cover %s; %s", tokens_text(story, choice->needed),
                         choice->candidates.count > 0
                             ? "the candidates follow"
                             : "every member is inlined further, so none is a candidate"));
    int count = 0;
    FSH_EACH (candidate, choice->candidates) {
        if (++count <= MOST_CANDIDATES || story->shows_all || candidate.axis == choice->chosen)
            fsh_table_row(story->table, "", candidate_text(story, choice, &candidate));
        else
            story->is_abridged = true;
    }
}

static void tell(Story *story)
{
    const FshPromotionRecord *record = story->record;
    add_causes(story);
    add_events(story, 1, 2);
    add_choice(story, 3, &record->choices[0]);
    if (record->starts_step_4)
        fsh_table_row(story->table, "step 4",
                      "a split of this loop is only partly inlined, so the choice is passed on to "
                      "the halves that are not");
    add_events(story, 4, 4);
    if (fsh_final_choice(record)->chosen != record->choices[0].chosen)
        add_choice(story, 5, &record->choices[1]);
    if (record->stays_broadcast)
        fsh_table_row(story->table, "finish",
                      "the loop holds nothing but one broadcast, so it stays a broadcast");
}

static const char *promotion_text(const Story *story)
{
    FshArena *arena = story->arena;
    const FshAxis *promotion = story->record->promotion;
    const FshAxis *nearest = fsh_nearest_equal_in_loop(&story->nearness, promotion);
    const char *target = fsh_axis_mention(arena, promotion);
    if (are_mapped(story, FSH_MODE_EXACT, story->axis, promotion))
        target = fsh_arena_printf(arena, "its equal, %s", target);
    else if (nearest != promotion)
        target = fsh_arena_printf(arena, "%s, which equals %s", fsh_axis_text(arena, promotion),
                                  fsh_axis_mention(arena, nearest));
    return fsh_arena_printf(
        arena, "%s is %s%s: its loop has extent %s", fsh_axis_mention(arena, story->axis),
        promotion == story->axis ? "its own promotion" : "promoted to ",
        promotion == story->axis ? "" : target, fsh_bound_text(arena, promotion->extent));
}

static json_t *token_json(const Story *story, const FshAxis *token)
{
    return fsh_named_axis_json(story->arena,
                               token ? fsh_nearest_equal(&story->nearness, token) : NULL);
}

static json_t *tokens_json(const Story *story, FshAxisList tokens)
{
    return FSH_JSON_ARRAY(token, tokens, token_json(story, token));
}

/* What it is made of, and what is needed that those parts hold. */
static json_t *covers_json(const Story *story, const FshChoice *choice,
                           const FshCandidate *candidate)
{
    json_t *list = tokens_json(story, candidate->covers);
    for (int i = 0; i < choice->needed.count && choice->needed.items[i] != candidate->misses; i++)
        if (fsh_axis_position(candidate->covers, choice->needed.items[i]) < 0)
            json_array_append_new(list, token_json(story, choice->needed.items[i]));
    return list;
}

static json_t *choice_json(const Story *story, int step, const FshChoice *choice)
{
    static const char *const rules[] = {[FSH_CHOICE_UNIFORM] = "uniform",
                                        [FSH_CHOICE_RESHAPED] = "reshaped",
                                        [FSH_CHOICE_COVERAGE] = "coverage"};
    FshArena *arena = story->arena;
    json_t *candidates = FSH_JSON_ARRAY(
        candidate, choice->candidates,
        json_pack("{so so so so}", "member", fsh_named_axis_json(arena, candidate.terminal), "axis",
                  fsh_named_axis_json(arena, candidate.axis), "covers",
                  covers_json(story, choice, &candidate), "lacks",
                  token_json(story, candidate.misses)));
    return json_pack("{si ss so so so}", "step", step, "rule", rules[choice->rule], "needed",
                     tokens_json(story, choice->needed), "candidates", candidates, "chosen",
                     fsh_named_axis_json(arena, choice->chosen));
}

static void set_json(FshReply *reply, const Story *story)
{
    static const char *const kinds[] = {"resolved", "ambiguous", "reused", "replayed"};
    FshArena *arena = reply->arena;
    const FshPromotionRecord *record = story->record;
    json_t *events = json_array();
    FSH_EACH (recorded, record->events) {
        FshPromotionEvent event = told_nearby(story, recorded);
        json_array_append_new(events, json_pack("{si ss so so ss}", "step", event.step, "kind",
                                                kinds[event.kind], "axis",
                                                fsh_named_axis_json(arena, event.axis), "stand_in",
                                                fsh_named_axis_json(arena, event.iel_promotion),
                                                "reason", event_text(story, &recorded)));
    }
    json_t *choices = json_array();
    for (int round = 0; round < 2 && record->choices[round].rule != FSH_CHOICE_NOT_MADE; round++)
        json_array_append_new(choices, choice_json(story, 3 + 2 * round, &record->choices[round]));

    fsh_reply_set(reply, "axis", fsh_named_axis_json(arena, story->axis));
    fsh_reply_set(reply, "promotion", fsh_named_axis_json(arena, record->promotion));
    fsh_reply_set(reply, "stand_ins", events);
    fsh_reply_set(reply, "choices", choices);
    fsh_reply_set(reply, "partly_inlined", json_boolean(record->starts_step_4));
    fsh_reply_set(reply, "stays_broadcast", json_boolean(record->stays_broadcast));
}

void fsh_view_why_promoted(FshReply *reply, const FshIdModel *model, const FshAxis *axis,
                           bool shows_all)
{
    static const FshPromotionRecord unused = {0};
    FshArena *arena = reply->arena;
    const FshPromotionRecord *record = fsh_promotion_record(model, axis);
    Story story = {arena,
                   model,
                   record ? record : &unused,
                   axis,
                   shows_all,
                   .table = fsh_table_new(reply, "", "", NULL),
                   .nearness = fsh_nearness(arena, model, axis)};
    bool is_promoted = story.record->promotion;
    const char *summary = is_promoted ? fsh_promotion_summary(arena, &story.nearness, axis)
                                      : fsh_no_promotion_text(arena, model, axis);
    if (reply->wants_json) {
        fsh_reply_set(reply, "summary", json_string(summary));
        set_json(reply, &story);
        return;
    }
    if (is_promoted) {
        fsh_say(reply, "%s.", summary);
        fsh_table_row(story.table, "result", promotion_text(&story));
    } else {
        fsh_say_labelled(reply, "no promotion:", summary);
    }
    const FshValGraph *loop = fsh_id_model_graph(model, FSH_MODE_LOOP);
    fsh_table_row(story.table, "loop",
                  fsh_group_text(reply, loop, fsh_group_of(loop, axis), shows_all));
    tell(&story);
    fsh_table_print(story.table);
    if (story.is_abridged)
        fsh_say(reply, "add `all` for the rest");
}
