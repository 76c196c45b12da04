/* A panel for each tensor: its domains as rows, and the transforms between them. */
#include "view/picture/derivation.h"
#include "view/picture/kernel_view.h"
#include "view/picture/likeness.h"
#include "view/picture/slides.h"

enum { MOST_UNFOLDED = 6, MOST_DETAILED = 12, MOST_DETAILED_AXES = 100, MOST_DEFINITION = 40 };
enum { MARGIN = 8, ARROW_HEIGHT = 16, LEAST_LINE = 44 };

/* Equal domains share the row of the later one. */
static FshDomainRows loop_rows(FshArena *arena, const FshTensor *tensor)
{
    FshDomainRows rows = {0};
    if (!fsh_same_axes(tensor->root, tensor->logical))
        FSH_PUSH(arena, rows, (FshDomainRow){"root", tensor->root, 0});
    if (!fsh_same_axes(tensor->logical, tensor->loop))
        FSH_PUSH(arena, rows, (FshDomainRow){"logical", tensor->logical, 0});
    FSH_PUSH(arena, rows, (FshDomainRow){"loop", tensor->loop, tensor->compute_at});
    return rows;
}

static bool has_promotions(const FshIdModel *model, const FshTensor *tensor)
{
    return FSH_ANY(axis, tensor->loop, fsh_real_promotion(model, axis) != NULL);
}

/* Each is cut to the width of its cell. */
static void draw_promotions(FshScene *scene, const FshPalette *palette, const FshTensor *tensor,
                            const FshDerivation *loops)
{
    FshArena *arena = scene->arena;
    for (int i = 0; i < tensor->loop.count; i++) {
        const FshAxis *promotion =
            fsh_real_promotion(palette->subject->model, tensor->loop.items[i]);
        if (!promotion)
            continue;
        int most = fsh_label_columns(fsh_cell_label(palette, tensor->loop.items[i]));
        FshPlanePoint from = fsh_derivation_foot(loops, i);
        FshPlanePoint to = {from.x, from.y + ARROW_HEIGHT};
        fsh_put_descent(scene, from, to, FSH_ACCENT_PEN, true);
        const char *lines[] = {fsh_extent_label(arena, promotion->extent, most),
                               promotion->tensor ? promotion->tensor->name : "replayed"};
        for (int line = 0; line < 2; line++)
            fsh_put_centred(
                scene, (FshPlanePoint){to.x, to.y + (line + 0.5) * FSH_LINE_HEIGHT},
                fsh_styled(arena, FSH_ACCENTED,
                           fsh_label_text(arena, fsh_unstyled(arena, lines[line]), most)));
    }
}

static FshScene *draw_domains(const FshPalette *palette, const FshTensor *tensor)
{
    FshArena *arena = palette->subject->arena;
    FshScene *scene = fsh_scene_new(arena);
    const FshDerivation *loops = fsh_lay_out_derivation(palette, loop_rows(arena, tensor));
    fsh_draw_derivation(scene, loops, (FshPlanePoint){0});
    draw_promotions(scene, palette, tensor, loops);
    if (fsh_same_axes(tensor->allocation, tensor->logical) ||
        fsh_same_axes(tensor->allocation, tensor->loop))
        return scene;
    FshDomainRows rows = {0};
    FSH_PUSH(arena, rows, (FshDomainRow){"logical", tensor->logical, 0});
    FSH_PUSH(arena, rows, (FshDomainRow){"alloc", tensor->allocation, 0});
    fsh_draw_derivation(scene, fsh_lay_out_derivation(palette, rows),
                        (FshPlanePoint){0, scene->size.y + FSH_LINE_HEIGHT});
    return scene;
}

static FshScene *draw_panel(const FshPalette *palette, FshTensorList alike)
{
    FshArena *arena = palette->subject->arena;
    const FshTensor *tensor = alike.items[0];
    FshScene *domains = draw_domains(palette, tensor);
    bool is_as_loops = tensor->has_allocation && fsh_same_axes(tensor->allocation, tensor->loop);
    const char *place = fsh_arena_printf(arena, "%s%s", fsh_memory_name(tensor->memory),
                                         is_as_loops ? ", allocated as its loops" : "");
    FshTextList lines = {0};
    FSH_PUSH(arena, lines,
             fsh_arena_printf(arena, "%s  %s", fsh_definition_label(arena, tensor, MOST_DEFINITION),
                              fsh_styled(arena, FSH_FAINT, place)));
    FshTensorList others = {alike.items + 1, alike.count - 1, 0};
    int most = MAX((int)(domains->size.x / fsh_label_width(" ")), LEAST_LINE) / 2;
    if (others.count > 0)
        FSH_PUSH(arena, lines,
                 fsh_arena_printf(
                     arena, "%s %s %s", fsh_styled(arena, FSH_FAINT, "also"),
                     fsh_names_label(arena, others, most - (int)strlen("also ")),
                     fsh_styled(arena, FSH_FAINT, fsh_operations_label(arena, others, most))));
    FshScene *title = fsh_card(arena, lines, (FshBoxStyle){0});
    FshScene *panel = fsh_scene_new(arena);
    FshBoxStyle style = FSH_CARD;
    if (palette->subject->tensors.count == 1 && palette->subject->tensors.items[0] == tensor)
        style.pen = FSH_ACCENT_PEN;
    fsh_put_box(panel,
                (FshRectangle){0, 0, MAX(title->size.x, domains->size.x + 2 * MARGIN),
                               title->size.y + domains->size.y + MARGIN},
                style);
    fsh_put_scene(panel, title, (FshPlanePoint){0}, 1);
    fsh_put_scene(panel, domains, (FshPlanePoint){MARGIN, title->size.y}, 1);
    panel->caption = fsh_name_label(arena, tensor);
    return panel;
}

/* Where a class's tensors differ, the one that is inlined furthest tells most. */
static FshTensorClasses classes_of(const FshPalette *palette, FshTensorList tensors,
                                   FshFolding folding)
{
    FshTensorClasses classes = FSH_CLASSES_BY(palette->subject->arena, tensor, tensors,
                                              fsh_likeness(palette, tensor, folding));
    FSH_EACH (alike, classes)
        for (int i = 1; i < alike.count; i++)
            if (alike.items[i]->compute_at > alike.items[0]->compute_at) {
                FshTensor *first = alike.items[0];
                alike.items[0] = alike.items[i];
                alike.items[i] = first;
            }
    return classes;
}

static FshFolding choose_folding(const FshPalette *palette, FshKernelViews kernels)
{
    FshArena *arena = palette->subject->arena;
    if (fsh_has_named_tensors(palette->subject) ||
        fsh_viewed_tensor_count(kernels) <= MOST_UNFOLDED)
        return FSH_FOLD_NONE;
    int count = 0;
    int axes = 0;
    FSH_EACH (kernel, kernels) {
        FshTensorClasses classes = classes_of(palette, kernel->tensors, FSH_FOLD_SAME_CELLS);
        count += classes.count;
        axes += FSH_SUM(int, alike, classes, fsh_tensor_axes(arena, alike.items[0]).count);
        if (count > MOST_DETAILED || axes > MOST_DETAILED_AXES)
            return FSH_FOLD_SAME_TRANSFORMS;
    }
    return FSH_FOLD_SAME_CELLS;
}

FshPicture *fsh_draw_transforms(const FshSubject *subject)
{
    FshArena *arena = subject->arena;
    const FshPalette *palette = fsh_palette_new(subject, fsh_telling_mode(subject->fusion));
    FshPicture *picture = fsh_picture_new(subject, "Transforms", palette->mode);
    FshKernelViews kernels = fsh_kernel_views(palette);
    FshFolding folding = choose_folding(palette, kernels);
    FshTensorList drawn = {0};
    FSH_EACH (kernel, kernels) {
        /* The loops of what a kernel only reads play no part in it. */
        FshTensorList tensors = folding == FSH_FOLD_SAME_TRANSFORMS && kernel->computed.count > 0
                                    ? kernel->computed
                                    : kernel->tensors;
        FshTensorClasses classes = classes_of(palette, tensors, folding);
        FSH_EACH (alike, classes)
            FSH_PUSH(arena, drawn, alike.items[0]);
        fsh_add_section(
            picture, kernel, NULL,
            FSH_COLLECT(FshSceneList, arena, alike, classes, draw_panel(palette, alike)));
    }
    fsh_explain_groups(picture, palette);
    fsh_explain_axes(picture, drawn);
    if (FSH_ANY(tensor, drawn, has_promotions(subject->model, tensor)))
        fsh_explain(picture, NULL, fsh_styled(arena, FSH_ACCENTED, "↓"), "promoted to");
    if (folding == FSH_FOLD_SAME_TRANSFORMS)
        picture->remark = "One tensor stands for all with the same transforms. Their extents, "
                          "groups and inlining may differ.";
    return picture;
}
