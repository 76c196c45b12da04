/* Packs twice with one packer: a section's pieces into frames under its heading, and the frames
 * onto slides. Each slide then settles its looks, so that no two groups on it share one. */
#include "view/picture/slides.h"

#include "view/picture/overview.h"

enum { MARGIN = 32, TITLE_TOP = 22, LEGEND_TOP = 66, CONTENT_TOP = 116, HEADING_HEIGHT = 30 };
enum { PIECE_GAP = 18, FRAME_GAP = 36, KEY_GAP = 22, WIDTHS_TRIED = 8, MOST_TITLE = 96 };

enum { MOST_PAGES = 24 };

static const double TITLE_SCALE = 2;
static const double LEGEND_SCALE = 1.15;
static const double MOST_SCALE = 2;

FshPicture *fsh_picture_new(const FshSubject *subject, const char *title, FshMode mode)
{
    FshPicture *picture = FSH_NEW(subject->arena, FshPicture);
    *picture = (FshPicture){subject, title, .mode = mode};
    return picture;
}

void fsh_explain(FshPicture *picture, const char *fill, const char *sample, const char *meaning)
{
    FshArena *arena = picture->subject->arena;
    const char *label = fsh_styled(arena, FSH_FAINT, meaning);
    FSH_PUSH(
        arena, picture->legend,
        (FshLegendKey){fill, sample ? fsh_arena_printf(arena, "%s %s", sample, label) : label});
}

typedef FSH_LIST(FshRectangle) Rectangles;

typedef struct {
    Rectangles places; /* of the first scenes, as many as fit */
    FshPlanePoint size;
} Packing;

static bool is_free(Rectangles taken, FshRectangle box, double gap)
{
    return FSH_ALL(other, taken,
                   box.x >= other.x + other.width + gap || other.x >= box.x + box.width + gap ||
                       box.y >= other.y + other.height + gap ||
                       other.y >= box.y + box.height + gap);
}

/* Each goes to the highest free corner that earlier ones have made. The first always has a place.
 */
static Packing pack(FshArena *arena, FshSceneList scenes, FshPlanePoint room, double gap)
{
    Packing packing = {0};
    FshPlanePoints corners = {0};
    FSH_EACH (scene, scenes) {
        FshRectangle best = {0, corners.count > 0 ? G_MAXDOUBLE : 0, scene->size.x, scene->size.y};
        FSH_EACH (corner, corners) {
            FshRectangle box = {corner.x, corner.y, best.width, best.height};
            if (box.x + box.width <= room.x && box.y + box.height <= room.y &&
                (box.y < best.y || (box.y == best.y && box.x < best.x)) &&
                is_free(packing.places, box, gap))
                best = box;
        }
        if (best.y == G_MAXDOUBLE)
            break;
        FSH_PUSH(arena, packing.places, best);
        FshPlanePoint end = {best.x + best.width, best.y + best.height};
        packing.size = (FshPlanePoint){MAX(packing.size.x, end.x), MAX(packing.size.y, end.y)};
        FSH_PUSH(arena, corners, (FshPlanePoint){end.x + gap, best.y});
        FSH_PUSH(arena, corners, (FshPlanePoint){best.x, end.y + gap});
        FSH_PUSH(arena, corners, (FshPlanePoint){0, end.y + gap});
    }
    return packing;
}

static double scale_in(FshPlanePoint size, FshPlanePoint room)
{
    return MIN(room.x / MAX(size.x, 1), room.y / MAX(size.y, 1));
}

/* As many as fit, in the arrangement that can be enlarged most. */
static Packing pack_well(FshArena *arena, FshSceneList scenes, FshPlanePoint room, double gap)
{
    Packing best = pack(arena, scenes, room, gap);
    scenes.count = best.places.count;
    for (int i = WIDTHS_TRIED - 1; i > 0 && scenes.count > 1; i--) {
        Packing other =
            pack(arena, scenes, (FshPlanePoint){room.x * i / WIDTHS_TRIED, room.y}, gap);
        if (other.places.count < scenes.count)
            break;
        if (MIN(scale_in(other.size, room), MOST_SCALE) > scale_in(best.size, room))
            best = other;
    }
    return best;
}

/* Takes the first scenes off the list, and joins them. `top` is left free. */
static FshScene *take_together(FshArena *arena, FshSceneList *scenes, FshPlanePoint room,
                               double gap, double top)
{
    Packing packing = pack_well(arena, *scenes, room, gap);
    FshScene *whole = fsh_scene_new(arena);
    const FshScene *first = scenes->items[0];
    const FshScene *last = first;
    FSH_EACH (place, packing.places) {
        last = *scenes->items++;
        scenes->count--;
        fsh_put_scene(whole, last, (FshPlanePoint){place.x, place.y + top}, 1);
    }
    whole->caption = first == last || !first->caption || !last->caption
                         ? first->caption
                         : fsh_arena_printf(arena, "%s … %s", first->caption, last->caption);
    return whole;
}

static FshSceneList frames_of(FshArena *arena, const char *heading, FshSceneList pieces,
                              FshPlanePoint room)
{
    FshSceneList frames = {0};
    while (pieces.count > 0)
        FSH_PUSH(arena, frames,
                 take_together(arena, &pieces, room, PIECE_GAP, heading ? HEADING_HEIGHT : 0));
    for (int i = 0; heading && i < frames.count; i++) {
        FshScene *frame = frames.items[i];
        const char *part = fsh_arena_printf(arena, "  part %d of %d", i + 1, frames.count);
        fsh_put_label(frame, (FshPlanePoint){0, FSH_LINE_HEIGHT / 2.0},
                      fsh_arena_printf(arena, "%s%s", heading,
                                       frames.count > 1 ? fsh_styled(arena, FSH_FAINT, part) : ""),
                      NULL);
        double y = FSH_LINE_HEIGHT + 3;
        fsh_put_straight(frame, (FshPlanePoint){0, y}, (FshPlanePoint){frame->size.x, y},
                         FSH_RULE_PEN);
    }
    return frames;
}

typedef struct {
    FshSceneList contents;
    FshPlacedParts parts;
} Layout;

static Layout lay_out(FshArena *arena, const FshSection *sections, int count)
{
    FshPlanePoint room = FSH_SLIDE_ROOM;
    Layout layout = {0};
    FshSceneList frames = {0};
    for (const FshSection *section = sections; section < sections + count; section++) {
        FshSceneList pieces = {0};
        FSH_EACH (piece, section->pieces) {
            FshSceneList windows = fsh_cut_scene(piece, room);
            FSH_PUSH_ALL(arena, pieces, windows);
        }
        FshSceneList own = frames_of(arena, section->heading, pieces, room);
        FSH_EACH (frame, own) {
            FSH_PUSH(arena, frames, frame);
            FSH_PUSH(arena, layout.parts, (FshPlacedPart){section->kernel, frame->caption, 0});
        }
    }
    room.y += HEADING_HEIGHT;
    for (int placed = 0; frames.count > 0;) {
        FSH_PUSH(arena, layout.contents, take_together(arena, &frames, room, FRAME_GAP, 0));
        while (placed < layout.parts.count - frames.count)
            layout.parts.items[placed++].page = layout.contents.count;
    }
    return layout;
}

bool fsh_fits_one_slide(const FshPicture *picture)
{
    double area = 0;
    FSH_EACH (section, picture->sections)
        area += FSH_SUM(double, piece, section.pieces, piece->size.x * piece->size.y);
    return area < FSH_SLIDE_ROOM.x * FSH_SLIDE_ROOM.y &&
           lay_out(picture->subject->arena, picture->sections.items, picture->sections.count)
                   .contents.count <= 1;
}

FSH_DEFINE_ORDER(by_rank, FshShape *, shape, shape->style.group->rank)

/* By rank, each group takes the look that it would like, or else the first that is free. When none
 * is left, it goes plain. */
static void settle_looks(FshScene *scene)
{
    FSH_LIST(FshShape *) boxes = {0};
    for (int i = 0; i < scene->shapes.count; i++)
        if (scene->shapes.items[i].style.group && scene->shapes.items[i].look != FSH_NO_LOOK)
            FSH_PUSH(scene->arena, boxes, &scene->shapes.items[i]);
    if (boxes.count == 0)
        return;
    qsort(boxes.items, boxes.count, sizeof(FshShape *), by_rank);
    const FshGroupLook *holders[FSH_LOOK_COUNT] = {0};
    FSH_EACH (box, boxes) {
        const FshGroupLook *group = box->style.group;
        box->look = holders[group->look] ? FSH_NO_LOOK : group->look;
        for (int look = 0; look < FSH_LOOK_COUNT; look++)
            if (holders[look] ? holders[look]->number == group->number : box->look == FSH_NO_LOOK)
                box->look = look;
        if (box->look != FSH_NO_LOOK)
            holders[box->look] = group;
    }
}

static FshScene *legend_of(const FshPicture *picture, const char *lead)
{
    FshArena *arena = picture->subject->arena;
    FshScene *scene = fsh_scene_new(arena);
    FshPlanePoint at = {0, FSH_LINE_HEIGHT / 2.0};
    FSH_EACH (key, picture->legend) {
        if (key.fill) {
            fsh_put_box(scene, (FshRectangle){at.x, 2, FSH_TYPE_SIZE, FSH_TYPE_SIZE},
                        (FshBoxStyle){FSH_RULE_PEN, .fill = key.fill});
            at.x += FSH_TYPE_SIZE + FSH_CELL_MARGIN;
        }
        fsh_put_label(scene, at, key.label, NULL);
        at.x = scene->size.x + KEY_GAP;
    }
    const char *remark = fsh_arena_printf(arena, "%s%s%s", lead ? lead : "", lead ? ". " : "",
                                          picture->remark ? picture->remark : "");
    at = (FshPlanePoint){0, at.y + (picture->legend.count > 0 ? FSH_LINE_HEIGHT : 0)};
    int most = (int)(FSH_SLIDE_ROOM.x / LEGEND_SCALE / fsh_label_width(" "));
    fsh_put_label(scene, at, fsh_styled(arena, FSH_FAINT, fsh_label_text(arena, remark, most)),
                  NULL);
    return scene;
}

static void put_large(FshScene *slide, const char *label, FshPlanePoint corner, double scale)
{
    FshScene *line = fsh_scene_new(slide->arena);
    fsh_put_label(line, (FshPlanePoint){0, FSH_LINE_HEIGHT / 2.0}, label, NULL);
    fsh_put_scene(slide, line, corner, scale);
}

static FshScene *slide_of(const FshPicture *picture, const char *title, const FshScene *content,
                          int number, int count)
{
    FshArena *arena = picture->subject->arena;
    FshScene *slide = fsh_scene_new(arena);
    slide->caption = fsh_label_text(arena, title ? title : picture->title, MOST_TITLE);
    put_large(slide, fsh_styled(arena, FSH_BOLD, slide->caption),
              (FshPlanePoint){MARGIN, TITLE_TOP}, TITLE_SCALE);
    const char *page = fsh_arena_printf(arena, "%d / %d", number, count);
    double left = FSH_SLIDE_WIDTH - MARGIN - fsh_label_width(page) * TITLE_SCALE;
    if (count > 1)
        put_large(slide, fsh_styled(arena, FSH_FAINT, page), (FshPlanePoint){left, TITLE_TOP},
                  TITLE_SCALE);
    fsh_put_scene(slide, legend_of(picture, title ? picture->title : NULL),
                  (FshPlanePoint){MARGIN, LEGEND_TOP}, LEGEND_SCALE);
    FshPlanePoint room = {FSH_SLIDE_ROOM.x, FSH_SLIDE_ROOM.y + HEADING_HEIGHT};
    double scale = CLAMP(scale_in(content->size, room), 1, MOST_SCALE);
    fsh_put_scene(slide, content, (FshPlanePoint){MARGIN, CONTENT_TOP}, scale);
    slide->size = (FshPlanePoint){FSH_SLIDE_WIDTH, FSH_SLIDE_HEIGHT};
    settle_looks(slide);
    return slide;
}

FshSceneList fsh_slides(const FshPicture *picture, const char *title, int *left_out)
{
    FshArena *arena = picture->subject->arena;
    Layout layout = lay_out(arena, picture->sections.items, picture->sections.count);
    if (layout.contents.count == 0)
        FSH_PUSH(arena, layout.contents, fsh_scene_new(arena));
    *left_out = picture->subject->shows_all ? 0 : MAX(layout.contents.count - MOST_PAGES, 0);
    layout.contents.count -= *left_out;
    for (int i = 0; i < layout.parts.count; i++)
        layout.parts.items[i].page *= layout.parts.items[i].page <= layout.contents.count;
    FshPicture *overview = NULL;
    FshSceneList opening = {0};
    /* The overview gives page numbers, which depend on its own length. */
    bool has_overview = layout.contents.count > 1 && picture->sections.items[0].kernel;
    for (int length = 1; has_overview; length = opening.count) {
        overview = fsh_draw_overview(picture, layout.parts, length);
        opening = lay_out(arena, overview->sections.items, overview->sections.count).contents;
        while (opening.count < length)
            FSH_PUSH(arena, opening, fsh_scene_new(arena));
        if (opening.count == length)
            break;
    }
    FshSceneList slides = {0};
    int count = opening.count + layout.contents.count;
    FSH_EACH (content, opening)
        FSH_PUSH(arena, slides, slide_of(overview, title, content, slides.count + 1, count));
    FSH_EACH (content, layout.contents)
        FSH_PUSH(arena, slides, slide_of(picture, title, content, slides.count + 1, count));
    return slides;
}

FshScene *fsh_legend_scene(const FshPicture *picture)
{
    FshScene *legend = legend_of(picture, NULL);
    legend->size.y += FSH_CELL_MARGIN; /* for descenders */
    return legend;
}

FshSceneList fsh_section_scenes(const FshPicture *picture, const FshSection *section)
{
    FshSceneList frames = frames_of(picture->subject->arena, section->heading, section->pieces,
                                    picture->subject->room);
    FSH_EACH (frame, frames)
        settle_looks(frame);
    return frames;
}
