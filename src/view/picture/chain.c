/* The chain that maps two axes: each axis in its tensor's domain, and each link with its reason. */
#include "idmodel/explain.h"
#include "idmodel/proof_text.h"
#include "ir/notation.h"
#include "view/picture/kernel_view.h"
#include "view/picture/slides.h"

enum { MOST_DEFINITION = 36, REASON_WIDTH = 72, MOST_REASON_LINES = 10, MOST_PATH = 30 };
enum { MOST_LINKS = 14, INSET = 6, CELL_GAP = 3, ARROW_LEFT = 24, LEAST_LINK = 34 };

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

/* The tensor, and under it the domain, in which the axis stands out. */
static FshScene *draw_step(const FshPalette *palette, FshAxis *axis)
{
    FshArena *arena = palette->subject->arena;
    const FshTensor *owner = axis->tensor;
    const char *name = NULL;
    FshAxisList domain = domain_holding(axis, &name);
    int inlined = owner && domain.items == owner->loop.items ? owner->compute_at : 0;
    if (domain.count == 0)
        domain = (FshAxisList){&axis, 1, 1};
    FshScene *inside = fsh_scene_new(arena);
    fsh_put_label(inside, (FshPlanePoint){0, FSH_LINE_HEIGHT / 2.0},
                  fsh_arena_printf(arena, "%s%s%s",
                                   owner ? fsh_definition_label(arena, owner, MOST_DEFINITION) : "",
                                   owner ? "  " : "", fsh_styled(arena, FSH_FAINT, name)),
                  NULL);
    FshRectangle box = {0, FSH_LINE_HEIGHT + 2, 0, FSH_CELL_HEIGHT};
    for (int i = 0; i < domain.count; i++, box.x += box.width + CELL_GAP) {
        FshBoxStyle style = fsh_cell_style(palette, domain.items[i]);
        if (domain.items[i] == axis)
            style.pen = FSH_ACCENT_PEN;
        else
            style.group = NULL;
        const char *label = fsh_cell_label(palette, domain.items[i]);
        box.width = fsh_cell_width(label);
        fsh_put_cell(inside, box, label, style);
        if (i + 1 == inlined) {
            fsh_put_bar(inside, (FshPlanePoint){box.x + box.width + CELL_GAP, box.y});
            box.x += FSH_BAR_WIDTH + CELL_GAP;
        }
    }
    FshScene *step = fsh_scene_new(arena);
    fsh_put_box(step, (FshRectangle){0, 0, inside->size.x + 2 * INSET, inside->size.y + 2 * INSET},
                FSH_CARD);
    fsh_put_scene(step, inside, (FshPlanePoint){INSET, INSET}, 1);
    return step;
}

/* An arrow with `lines` beside it, and then `to`. */
static FshScene *draw_link(const FshPalette *palette, FshTextList lines, FshAxis *to, bool holds)
{
    FshScene *link = fsh_scene_new(palette->subject->arena);
    double height = MAX(lines.count * FSH_LINE_HEIGHT + 2 * INSET, LEAST_LINK);
    fsh_put_descent(link, (FshPlanePoint){ARROW_LEFT, 0}, (FshPlanePoint){ARROW_LEFT, height},
                    (FshPen){FSH_ACCENT, 2, !holds}, holds);
    for (int i = 0; i < lines.count; i++)
        fsh_put_label(link,
                      (FshPlanePoint){2 * ARROW_LEFT,
                                      height / 2 + (i - (lines.count - 1) / 2.0) * FSH_LINE_HEIGHT},
                      lines.items[i], NULL);
    fsh_put_scene(link, draw_step(palette, to), (FshPlanePoint){0, height}, 1);
    return link;
}

static FshTextList reason_lines(FshArena *arena, const char *reason)
{
    return fsh_label_lines(arena, fsh_label_text(arena, reason, MOST_REASON_LINES * REASON_WIDTH),
                           REASON_WIDTH);
}

static FshTextList link_lines(FshArena *arena, const FshLink *link)
{
    FshTextList lines = reason_lines(arena, fsh_link_text(arena, link));
    const FshOrigin *origin = fsh_link_origin(link);
    if (!origin)
        return lines;
    /* Cut apart, so that a long path leaves room for the statement. */
    const char *place = fsh_label_text(arena, fsh_origin_place(arena, origin), MOST_PATH);
    const char *citation = fsh_arena_printf(arena, "%s: %s", place, origin->text);
    FSH_PUSH(arena, lines,
             fsh_styled(arena, FSH_FAINT, fsh_label_text(arena, citation, REASON_WIDTH)));
    return lines;
}

/* Adds to the last piece, or starts another with the step that it left off at. */
static void add_link(FshSceneList *pieces, const FshPalette *palette, FshAxis *from,
                     const FshScene *link)
{
    if (pieces->count == 0 || FSH_LAST(*pieces)->size.y + link->size.y > palette->subject->room.y)
        FSH_PUSH(palette->subject->arena, *pieces, draw_step(palette, from));
    FshScene *piece = FSH_LAST(*pieces);
    fsh_put_scene(piece, link, (FshPlanePoint){0, piece->size.y}, 1);
}

/* The middle of a long chain is left out. */
static FshSceneList draw_lemma(const FshPalette *palette, const FshLemma *lemma)
{
    FshArena *arena = palette->subject->arena;
    FshSceneList pieces = {0};
    FSH_PUSH(arena, pieces, draw_step(palette, lemma->from));
    FshChain chain = lemma->chain;
    int skipped =
        chain.count > MOST_LINKS && !palette->subject->shows_all ? chain.count - MOST_LINKS + 1 : 0;
    for (int i = 0; i < chain.count; i++) {
        const FshLink *link = &chain.items[i];
        bool is_gap = skipped > 0 && i == MOST_LINKS / 2;
        i += is_gap ? skipped - 1 : 0;
        FshTextList lines =
            is_gap ? reason_lines(arena, fsh_arena_printf(arena, "%d more links", skipped))
                   : link_lines(arena, link);
        add_link(&pieces, palette, link->from, draw_link(palette, lines, chain.items[i].to, true));
    }
    return pieces;
}

/* The chain and, while all fits one slide, the chains that its links rest on. */
static void add_proof(FshPicture *picture, const FshPalette *palette, FshProof proof)
{
    FshArena *arena = palette->subject->arena;
    fsh_add_section(picture, NULL, fsh_count_text(arena, proof.items[0].chain.count, "link"),
                    draw_lemma(palette, &proof.items[0]));
    for (int i = 1; i < proof.count; i++) {
        const FshLemma *lemma = &proof.items[i];
        if (lemma->chain.count == 0)
            continue;
        const char *text = fsh_arena_printf(arena, "This rests on %s being mapped to %s",
                                            fsh_axis_reference(arena, lemma->from),
                                            fsh_axis_reference(arena, lemma->to));
        fsh_add_section(picture, NULL,
                        fsh_styled(arena, FSH_BOLD, fsh_label_text(arena, text, 2 * REASON_WIDTH)),
                        draw_lemma(palette, lemma));
        if (!fsh_fits_one_slide(picture)) {
            picture->sections.count--;
            picture->remark = "Some links rest on further chains, which are left out.";
            return;
        }
    }
}

FshPicture *fsh_draw_chain(const FshSubject *subject, FshMode mode, FshAxis *a, FshAxis *b)
{
    FshArena *arena = subject->arena;
    FshSubject *focused = fsh_arena_copy(arena, subject, sizeof *subject);
    FSH_PUSH(arena, focused->axes, a);
    FSH_PUSH(arena, focused->axes, b);
    const FshPalette *palette = fsh_palette_new(focused, mode);
    bool is_mapped = fsh_mapped(palette->graph, a, b);
    FshPicture *picture =
        fsh_picture_new(focused,
                        fsh_arena_printf(arena, "Why %s and %s are %sin one %s group",
                                         fsh_axis_reference(arena, a), fsh_axis_reference(arena, b),
                                         is_mapped ? "" : "not ", fsh_mode_name(mode)),
                        mode);
    FshTensorList owners = {0};
    FSH_EACH (axis, focused->axes)
        if (axis->tensor)
            FSH_PUSH(arena, owners, axis->tensor);
    fsh_explain_groups(picture, palette);
    fsh_explain_axes(picture, owners);
    if (is_mapped) {
        add_proof(picture, palette, fsh_prove_in_full(fsh_prover_new(arena, palette->graph), a, b));
        return picture;
    }
    FshSceneList pieces = {0};
    FshTextList lines = reason_lines(arena, fsh_not_mapped_text(arena, subject->model, mode, a, b));
    add_link(&pieces, palette, a, draw_link(palette, lines, b, false));
    fsh_add_section(picture, NULL, NULL, pieces);
    return picture;
}
