/* The chain that maps two axes: each axis in its tensor's domain, and each link with its reason. */
#include "idmodel/explain.h"
#include "idmodel/proof_text.h"
#include "ir/notation.h"
#include "view/picture/cells.h"

enum {
    MOST_STEPS = 10,
    LEAST_LINKS = 2,
    MOST_DEFINITION = 36,
    REASON_WIDTH = 70,
    MOST_CITATION = 80
};

static FshAxisList domain_holding(const FshAxis *axis, const char **name)
{
    static const char *const names[] = {"loop", "logical", "root", "allocation"};
    const FshTensor *tensor = axis->tensor;
    *name = tensor ? "between domains" : "made by promotion";
    if (!tensor)
        return (FshAxisList){0};
    const FshAxisList domains[] = {tensor->loop, tensor->logical, tensor->root, tensor->allocation};
    for (size_t i = 0; i < G_N_ELEMENTS(domains); i++)
        if (fsh_axis_position(domains[i], axis) >= 0) {
            *name = names[i];
            return domains[i];
        }
    return (FshAxisList){0};
}

typedef struct {
    FshCanvas *canvas;
    const FshPalette *palette;
    int steps; /* drawn so far */
} Ladder;

static void draw_step(Ladder *ladder, const FshAxis *axis)
{
    FshCanvas *canvas = ladder->canvas;
    FshArena *arena = canvas->arena;
    const char *name = NULL;
    FshAxisList domain = domain_holding(axis, &name);
    fsh_draw(canvas, "step%d [label=<" FSH_CARD "<TR><TD ALIGN=\"LEFT\">%s  %s</TD>",
             ladder->steps++,
             axis->tensor ? fsh_definition_label(arena, axis->tensor, MOST_DEFINITION) : "",
             fsh_faint(arena, name));
    const FshTensor *owner = axis->tensor;
    int inlined = owner && domain.items == owner->loop.items ? owner->compute_at : 0;
    if (domain.count == 0)
        fsh_draw_cell(canvas, ladder->palette, axis, (FshCell){.stands_out = true});
    for (int i = 0; i < domain.count; i++) {
        fsh_draw_cell(canvas, ladder->palette, domain.items[i],
                      (FshCell){.stands_out = domain.items[i] == axis});
        if (i + 1 == inlined)
            fsh_draw_gap(canvas, true);
    }
    fsh_draw(canvas, "</TR></TABLE>>]\n");
}

/* Draws `to`, and an arrow to it from the last step. */
static void draw_link(Ladder *ladder, const FshAxis *from, const FshAxis *to, const char *style,
                      const char *markup)
{
    draw_step(ladder, to);
    fsh_draw(ladder->canvas,
             "step%d:a%d:s -> step%d:a%d:n [color=\"" FSH_ACCENT "\" penwidth=2 %s "
             "label=<" FSH_TABLE "<TR><TD></TD><TD ALIGN=\"LEFT\"><FONT " FSH_PROSE
             ">%s</FONT></TD></TR></TABLE>>]\n",
             ladder->steps - 2, from->id, ladder->steps - 1, to->id, style, markup);
}

static const char *link_label(FshArena *arena, const FshLink *link)
{
    const FshOrigin *origin = fsh_link_origin(link);
    const char *reason = fsh_label_paragraph(arena, fsh_link_text(arena, link), REASON_WIDTH);
    if (!origin)
        return reason;
    /* Cut apart, so that a long path leaves room for the statement. */
    const char *citation = fsh_arena_printf(
        arena, "%s: %s", fsh_label_text(arena, fsh_origin_place(arena, origin), MOST_CITATION),
        fsh_label_text(arena, origin->text, MOST_CITATION));
    return fsh_arena_printf(arena, "%s%s<BR ALIGN=\"LEFT\"/>", reason, fsh_faint(arena, citation));
}

/* The middle of a chain of more than `most` links is left out. */
static void draw_chain(Ladder *ladder, const FshLemma *lemma, int most)
{
    FshArena *arena = ladder->canvas->arena;
    FshChain chain = lemma->chain;
    int skipped = chain.count > most ? chain.count - most + 1 : 0;
    draw_step(ladder, lemma->from);
    for (int i = 0; i < chain.count; i++) {
        const FshLink *link = &chain.items[i];
        bool is_gap = skipped > 0 && i == most / 2;
        i += is_gap ? skipped - 1 : 0;
        draw_link(ladder, link->from, chain.items[i].to, is_gap ? "style=dotted" : "",
                  is_gap ? fsh_arena_printf(arena, "%d more links", skipped)
                         : link_label(arena, link));
    }
}

/* The chain, and while there is room, the chains that its links rest on. */
static void draw_proof(Ladder *ladder, FshProof proof)
{
    FshCanvas *canvas = ladder->canvas;
    FshArena *arena = canvas->arena;
    draw_chain(ladder, &proof.items[0], MOST_STEPS - 1);
    for (int i = 1; i < proof.count && ladder->steps + LEAST_LINKS < MOST_STEPS; i++) {
        const FshLemma *lemma = &proof.items[i];
        if (lemma->chain.count == 0)
            continue;
        const char *text = fsh_arena_printf(
            arena, "This rests on %s being mapped to %s:", fsh_axis_reference(arena, lemma->from),
            fsh_axis_reference(arena, lemma->to));
        fsh_draw(canvas,
                 "premise%d [margin=0.1 label=<<FONT " FSH_PROSE "><B>%s</B></FONT>>]\n"
                 "step%d -> premise%d -> step%d [style=invis]\n",
                 i, fsh_label_text(arena, text, 2 * MOST_CITATION), ladder->steps - 1, i,
                 ladder->steps);
        draw_chain(ladder, lemma, MOST_STEPS - ladder->steps - 1);
    }
}

const char *fsh_draw_chain(const FshSubject *subject, FshMode mode, FshAxis *a, FshAxis *b)
{
    FshArena *arena = subject->arena;
    const FshPalette *palette = fsh_palette_new(subject, mode);
    bool is_mapped = fsh_mapped(palette->graph, a, b);
    FshHeading heading = {fsh_arena_printf(arena, "Why %s and %s are %sin one %s group",
                                           fsh_axis_reference(arena, a),
                                           fsh_axis_reference(arena, b), is_mapped ? "" : "not ",
                                           fsh_mode_name(mode)),
                          .attributes = "ranksep=0.1"};
    FshTensorList owners = {0};
    FshTensor *const ends[] = {a->tensor, b->tensor};
    for (size_t i = 0; i < G_N_ELEMENTS(ends); i++)
        if (ends[i])
            FSH_PUSH(arena, owners, ends[i]);
    fsh_explain_cells(&heading, palette, owners);
    Ladder ladder = {fsh_canvas_new(arena, &heading), palette, 0};
    if (is_mapped) {
        draw_proof(&ladder, fsh_prove_in_full(fsh_prover_new(arena, palette->graph), a, b));
    } else {
        const char *reason = fsh_not_mapped_text(arena, subject->model, mode, a, b);
        draw_step(&ladder, a);
        draw_link(&ladder, a, b, "style=dashed dir=both arrowhead=tee arrowtail=tee",
                  fsh_label_paragraph(arena, reason, REASON_WIDTH));
    }
    return fsh_canvas_finish(ladder.canvas);
}
