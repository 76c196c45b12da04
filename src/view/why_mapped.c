/* Why two axes are mapped, or what keeps them apart. */
#include "idmodel/explain.h"
#include "idmodel/proof_text.h"
#include "ir/notation.h"
#include "steps/text.h"
#include "view/model.h"
#include "view/model_words.h"
#include "view/table.h"

enum { LINKS_AT_EACH_END = 2, DEEPEST_INDENT = 6, INDENT = 2 };

/* A lemma that is being printed, and the link to print next. */
typedef struct {
    int lemma;
    int link;
    int depth;
} Frame;

typedef struct {
    FshArena *arena;
    const FshIdModel *model;
    FshProof proof;
    bool shows_all;
    FshTable *table;
    int rows;
    bool is_abridged;
    bool *is_shown; /* by lemma */
    FSH_LIST(Frame) frames;
} Printer;

/* An operation is in the link's text already, so its statement would say it twice. */
static const char *cited_link(FshArena *arena, const FshIdModel *model, const FshLink *link)
{
    const FshOrigin *origin = fsh_link_origin(link);
    const char *text = fsh_link_text(arena, link);
    if (origin && origin->line > 0 && link->kind <= FSH_LINK_SIBLING)
        text = fsh_arena_printf(arena, "%s (%s)", text, fsh_origin_place(arena, origin));
    else
        text = fsh_arena_printf(arena, "%s%s", text, fsh_cite(arena, origin));
    if (link->kind == FSH_LINK_INLINING &&
        !fsh_mapped(fsh_id_model_graph(model, FSH_MODE_BROADCAST), link->from, link->to))
        return fsh_arena_printf(arena, "%s, across a merged broadcast", text);
    return text;
}

static void add_row(Printer *printer, int depth, const char *sign, const char *left,
                    const char *right)
{
    int indent = INDENT * MIN(depth, DEEPEST_INDENT);
    fsh_table_row(printer->table,
                  fsh_arena_printf(printer->arena, "%*s%s %s", indent, "", sign, left), right);
    printer->rows++;
}

static void open_lemma(Printer *printer, int number, int depth)
{
    const FshLemma *lemma = &printer->proof.items[number];
    const char *from = fsh_axis_mention(printer->arena, lemma->from);
    if (!printer->shows_all && printer->rows >= FSH_SCREEN_ROWS - 2 * LINKS_AT_EACH_END) {
        printer->is_abridged = true;
    } else if (printer->is_shown[number]) {
        add_row(printer, depth, " ", from, "is mapped as shown above");
    } else {
        printer->is_shown[number] = true;
        add_row(printer, depth, " ", from, "");
        FSH_PUSH(printer->arena, printer->frames, (Frame){number, 0, depth});
    }
}

/* The middle of a long chain becomes one row. */
static bool skip_middle(Printer *printer, Frame *frame, FshChain chain)
{
    int longest = printer->proof.count == 1 ? FSH_SCREEN_ROWS / 2 : 2 * LINKS_AT_EACH_END + 1;
    if (printer->shows_all || chain.count <= longest || frame->link != LINKS_AT_EACH_END)
        return false;
    frame->link = chain.count - LINKS_AT_EACH_END;
    add_row(printer, frame->depth, "=",
            fsh_axis_mention(printer->arena, chain.items[frame->link].from),
            fsh_arena_printf(printer->arena, "by way of %d more links",
                             chain.count - 2 * LINKS_AT_EACH_END));
    printer->is_abridged = true;
    return true;
}

/* A frame whose link is -1 has yet to be opened. */
static void print_next_row(Printer *printer)
{
    Frame frame = printer->frames.items[--printer->frames.count];
    const FshLemma *lemma = &printer->proof.items[frame.lemma];
    if (frame.link < 0) {
        open_lemma(printer, frame.lemma, frame.depth);
        return;
    }
    if (frame.link == lemma->chain.count)
        return;
    skip_middle(printer, &frame, lemma->chain);
    const FshLink *link = &lemma->chain.items[frame.link];
    FshIntList premises = lemma->premises[frame.link];
    add_row(printer, frame.depth, "=", fsh_axis_mention(printer->arena, link->to),
            cited_link(printer->arena, printer->model, link));
    FSH_PUSH(printer->arena, printer->frames, (Frame){frame.lemma, frame.link + 1, frame.depth});
    for (int i = premises.count - 1; i >= 0; i--)
        FSH_PUSH(printer->arena, printer->frames, (Frame){premises.items[i], -1, frame.depth + 1});
}

static void say_proof(FshReply *reply, const FshIdModel *model, FshProof proof, bool shows_all)
{
    Printer printer = {reply->arena,
                       model,
                       proof,
                       shows_all,
                       fsh_table_new(reply, "", "", NULL),
                       .is_shown = FSH_NEW_ARRAY(reply->arena, bool, proof.count)};
    open_lemma(&printer, 0, 0);
    while (printer.frames.count > 0)
        print_next_row(&printer);
    fsh_table_print(printer.table);
    if (printer.is_abridged)
        fsh_say(reply, "add `all` for every link");
}

static json_t *link_json(FshArena *arena, const FshLink *link, FshIntList premises)
{
    json_t *numbers = FSH_JSON_ARRAY(number, premises, json_integer(number));
    json_t *transforms = json_array();
    for (int i = 0; i < 2 && link->transforms[i]; i++)
        json_array_append_new(transforms, fsh_transform_json(link->transforms[i]));
    if (link->between)
        json_array_append_new(transforms, fsh_transform_json(link->between));
    return json_pack("{so so ss ss ss? so so so}", "from", fsh_named_axis_json(arena, link->from),
                     "to", fsh_named_axis_json(arena, link->to), "kind",
                     fsh_link_kind_name(link->kind), "reason", fsh_link_text(arena, link), "op",
                     link->op ? link->op->outputs.items[0]->name : NULL, "transforms", transforms,
                     "statement", fsh_statement_json(fsh_link_origin(link)), "premises", numbers);
}

static json_t *proof_json(FshArena *arena, FshProof proof)
{
    json_t *chains = json_array();
    FSH_EACH (lemma, proof) {
        json_t *links = FSH_JSON_TABULATE(
            i, lemma.chain.count, link_json(arena, &lemma.chain.items[i], lemma.premises[i]));
        json_array_append_new(chains, links);
    }
    return chains;
}

/* Says the answer, and returns the modes that map the two. */
static FshTextList say_answer(FshReply *reply, const FshIdModel *model,
                              const FshMappingQuery *query)
{
    FshArena *arena = reply->arena;
    FshAxis *const *axes = query->axes;
    bool is_mapped = fsh_mapped(fsh_id_model_graph(model, query->mode), axes[0], axes[1]);
    const char *relation =
        query->mode == FSH_MODE_LOOP
            ? "one loop"
            : fsh_arena_printf(arena, "mapped in the %s graph", fsh_mode_name(query->mode));
    fsh_say(reply, "%s: %s and %s are %s%s", is_mapped ? "yes" : "no",
            fsh_axis_reference(arena, axes[0]), fsh_axis_reference(arena, axes[1]),
            is_mapped ? "" : "not ", axes[0] == axes[1] ? "the same axis" : relation);

    FshTextList modes = {0};
    json_t *names = json_array();
    for (int mode = 0; mode < FSH_MODE_COUNT; mode++) {
        if (fsh_mapped(fsh_id_model_graph(model, mode), axes[0], axes[1])) {
            FSH_PUSH(arena, modes, fsh_mode_name(mode));
            json_array_append_new(names, json_string(fsh_mode_name(mode)));
        }
    }
    fsh_reply_set(reply, "mode", json_string(fsh_mode_name(query->mode)));
    fsh_reply_set(reply, "axes", fsh_named_axes_json(arena, (FshAxisList){(FshAxis **)axes, 2, 0}));
    fsh_reply_set(reply, "mapped", json_boolean(is_mapped));
    fsh_reply_set(reply, "mapped_in", names);
    return modes;
}

void fsh_view_mapped(FshReply *reply, const FshIdModel *model, const FshMappingQuery *query)
{
    say_answer(reply, model, query);
    FshProver *prover = fsh_prover_new(reply->arena, fsh_id_model_graph(model, query->mode));
    FshProof proof = fsh_prove_in_full(prover, query->axes[0], query->axes[1]);
    if (reply->wants_json)
        fsh_reply_set(reply, "chains", proof_json(reply->arena, proof));
    else if (query->axes[0] != query->axes[1])
        say_proof(reply, model, proof, query->shows_all);
}

static const char *edit_text(FshArena *arena, const FshEdit *edit)
{
    if (!edit->statement)
        return fsh_arena_printf(arena, "`%s`", fsh_step_text(arena, edit->step));
    const char *place = fsh_arena_printf(arena, "`%s` (%s)", edit->statement->text,
                                         fsh_origin_place(arena, edit->statement));
    if (!edit->removes)
        return fsh_arena_printf(arena, "`%s` right after %s", fsh_step_text(arena, edit->step),
                                place);
    if (edit->step)
        return fsh_arena_printf(arena, "`%s` in place of %s", fsh_step_text(arena, edit->step),
                                place);
    return fsh_arena_printf(arena, "leave out %s", place);
}

static const char *repair_text(FshArena *arena, const FshRepair *repair)
{
    g_autoptr(GString) text = g_string_new("");
    FSH_EACH (edit, repair->edits)
        g_string_append_printf(text, "%s%s", text->len ? ", then " : "", edit_text(arena, &edit));
    g_string_append(text, "; tried, and it maps them");
    if (repair->breakage)
        g_string_append_printf(text, ", but the schedule then does not lower: %s",
                               repair->breakage);
    return fsh_arena_strdup(arena, text->str);
}

static json_t *repair_json(FshArena *arena, const FshRepair *repair)
{
    if (repair->edits.count == 0)
        return json_null();
    json_t *edits = FSH_JSON_ARRAY(
        edit, repair->edits,
        json_pack("{so so ss?}", "remove", fsh_statement_json(edit.removes ? edit.statement : NULL),
                  "after", fsh_statement_json(edit.removes ? NULL : edit.statement), "add",
                  edit.step ? fsh_step_text(arena, edit.step) : NULL));
    return json_pack("{so ss?}", "edits", edits, "lowering_error", repair->breakage);
}

static json_t *cited_transform_json(const FshTransform *transform)
{
    if (!transform)
        return json_null();
    json_t *json = fsh_transform_json(transform);
    json_object_set_new(json, "statement", fsh_statement_json(transform->origin));
    return json;
}

static json_t *separation_json(FshArena *arena, const FshSeparation *separation, const char *text)
{
    json_t *gaps =
        FSH_JSON_ARRAY(gap, separation->gaps,
                       json_pack("{so ss si}", "axis", fsh_named_axis_json(arena, gap.axis),
                                 "consumer", gap.consumer->name, "position", gap.position));
    json_t *transforms =
        FSH_JSON_TABULATE(side, 2, cited_transform_json(separation->transforms[side]));
    FshAxisList axes = {(FshAxis **)separation->axes, 2, 0};
    FshAxisList partners = {(FshAxis **)separation->partners, 2, 0};
    return json_pack("{ss ss so sb so so so so}", "kind",
                     fsh_separation_kind_name(separation->kind), "reason", text, "axes",
                     fsh_named_axes_json(arena, axes), "upstream", separation->is_upstream,
                     "partners", fsh_named_axes_json(arena, partners), "transforms", transforms,
                     "source", fsh_named_axis_json(arena, separation->source), "not_inlined", gaps);
}

static const char *other_gaps(FshArena *arena, const FshSeparation *separation)
{
    enum { MOST_NAMED = 6 };
    FshTextList names = {0};
    for (int i = 1; i < MIN(separation->gaps.count, MOST_NAMED); i++)
        FSH_PUSH(arena, names, fsh_axis_reference(arena, separation->gaps.items[i].axis));

    return fsh_arena_printf(arena, "%s, further on that way, %s not inlined either",
                            fsh_enumerate_some(arena, names, separation->gaps.count - 1),
                            names.count > 1 ? "are" : "is");
}

void fsh_view_not_mapped(FshReply *reply, const FshIdModel *model, const FshMappingQuery *query,
                         const FshSeparation *separation, const FshRepair *repair)
{
    FshArena *arena = reply->arena;
    FshTextList modes = say_answer(reply, model, query);
    const char *cause = fsh_separation_text(arena, model, separation);

    FshTable *table = fsh_table_new(reply, "", "", NULL);
    fsh_table_row(table, "because", cause);
    if (separation->gaps.count > 1)
        fsh_table_row(table, "also", other_gaps(arena, separation));
    fsh_table_row(table, "mapped in", modes.count > 0 ? fsh_enumerate(arena, modes) : "no graph");
    if (repair->edits.count > 0)
        fsh_table_row(table, "change", repair_text(arena, repair));
    else if (repair->attempts > 0)
        fsh_table_row(table, "change", "none of the small changes that were tried maps them");
    fsh_table_print(table);

    fsh_reply_set(reply, "apart", separation_json(arena, separation, cause));
    fsh_reply_set(reply, "change", repair_json(reply->arena, repair));
}
