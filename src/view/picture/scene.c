#include "view/picture/scene.h"

#include <math.h>

enum { TIP_LENGTH = 7, CARD_MARGIN = 7, CUT_OVERLAP = 90 };

const char *fsh_hue(int look)
{
    /* Paul Tol's "light" scheme, which he made for labelled cells, with lavender for its grey. */
    static const char *const hues[FSH_HUE_COUNT] = {"#77aadd", "#ee8866", "#eedd88", "#44bb99",
                                                    "#ffaabb", "#99ddff", "#bbcc33", "#c9a7eb"};
    return hues[look % FSH_HUE_COUNT];
}

FshScene *fsh_scene_new(FshArena *arena)
{
    FshScene *scene = FSH_NEW(arena, FshScene);
    scene->arena = arena;
    return scene;
}

static void reach(FshScene *scene, double x, double y)
{
    scene->size = (FshPlanePoint){MAX(scene->size.x, x), MAX(scene->size.y, y)};
}

static void put_shape(FshScene *scene, FshShape shape)
{
    reach(scene, shape.box.x + shape.box.width, shape.box.y + shape.box.height);
    FSH_EACH (point, shape.points)
        reach(scene, point.x, point.y);
    FSH_PUSH(scene->arena, scene->shapes, shape);
}

void fsh_put_box(FshScene *scene, FshRectangle box, FshBoxStyle style)
{
    put_shape(scene, (FshShape){FSH_SHAPE_BOX, box, style,
                                .look = style.group ? style.group->look : FSH_NO_LOOK});
}

void fsh_put_label(FshScene *scene, FshPlanePoint start, const char *label, const char *ink)
{
    FshRectangle box = {start.x, start.y - FSH_TYPE_SIZE / 2.0, fsh_label_width(label),
                        FSH_TYPE_SIZE};
    if (box.width > 0)
        put_shape(scene, (FshShape){FSH_SHAPE_LABEL, box, {.ink = ink}, .label = label});
}

void fsh_put_centred(FshScene *scene, FshPlanePoint centre, const char *label)
{
    fsh_put_label(scene, (FshPlanePoint){centre.x - fsh_label_width(label) / 2, centre.y}, label,
                  NULL);
}

double fsh_cell_width(const char *label)
{
    return ceil(fsh_label_width(label)) + 2 * FSH_CELL_MARGIN;
}

void fsh_put_cell(FshScene *scene, FshRectangle box, const char *label, FshBoxStyle style)
{
    if (style.fill || style.pen.colour)
        fsh_put_box(scene, box, style);
    reach(scene, box.x + box.width, box.y + box.height);
    fsh_put_label(
        scene,
        (FshPlanePoint){box.x + FSH_CELL_MARGIN, box.y + MIN(box.height, FSH_CELL_HEIGHT) / 2},
        label, style.ink);
}

FshScene *fsh_card(FshArena *arena, FshTextList lines, FshBoxStyle style)
{
    FshScene *card = fsh_scene_new(arena);
    double width = 0;
    FSH_EACH (line, lines)
        width = MAX(width, ceil(fsh_label_width(line)));
    fsh_put_box(
        card,
        (FshRectangle){0, 0, width + 2 * CARD_MARGIN, lines.count * FSH_LINE_HEIGHT + CARD_MARGIN},
        style);
    for (int i = 0; i < lines.count; i++)
        fsh_put_label(card,
                      (FshPlanePoint){CARD_MARGIN, CARD_MARGIN / 2.0 + (i + 0.5) * FSH_LINE_HEIGHT},
                      lines.items[i], style.ink);
    return card;
}

void fsh_put_bar(FshScene *scene, FshPlanePoint corner)
{
    fsh_put_box(scene, (FshRectangle){corner.x, corner.y, FSH_BAR_WIDTH, FSH_CELL_HEIGHT},
                (FshBoxStyle){.fill = FSH_INK});
}

static FshPlanePoints points_of(FshArena *arena, const FshPlanePoint *points, int count)
{
    return (FshPlanePoints){fsh_arena_copy(arena, points, sizeof *points * count), count, count};
}

void fsh_put_curve(FshScene *scene, FshPlanePoints points, FshPen pen)
{
    put_shape(scene, (FshShape){FSH_SHAPE_CURVE, .style.pen = pen, .points = points});
}

void fsh_put_tip(FshScene *scene, FshPlanePoint base, FshPlanePoint tip, const char *colour)
{
    FshPlanePoint side = {(tip.y - base.y) / 2, (base.x - tip.x) / 2};
    FshPlanePoint corners[] = {
        tip, {base.x + side.x, base.y + side.y}, {base.x - side.x, base.y - side.y}};
    put_shape(scene, (FshShape){FSH_SHAPE_TIP, .style.fill = colour,
                                .points = points_of(scene->arena, corners, 3)});
}

void fsh_put_straight(FshScene *scene, FshPlanePoint from, FshPlanePoint to, FshPen pen)
{
    fsh_put_curve(scene, points_of(scene->arena, (FshPlanePoint[]){from, from, to, to}, 4), pen);
}

void fsh_put_descent(FshScene *scene, FshPlanePoint from, FshPlanePoint to, FshPen pen,
                     bool has_tip)
{
    FshPlanePoint end = {to.x, to.y - (has_tip ? TIP_LENGTH : 0)};
    double middle = (from.y + end.y) / 2;
    FshPlanePoint points[] = {from, {from.x, middle}, {end.x, middle}, end};
    fsh_put_curve(scene, points_of(scene->arena, points, 4), pen);
    if (has_tip)
        fsh_put_tip(scene, end, to, pen.colour);
}

static FshShape moved(FshArena *arena, FshShape shape, FshPlanePoint by, double scale)
{
    if (shape.points.count == 0)
        shape.box = (FshRectangle){by.x + shape.box.x * scale, by.y + shape.box.y * scale,
                                   shape.box.width * scale, shape.box.height * scale};
    shape.points = FSH_COLLECT(FshPlanePoints, arena, point, shape.points,
                               (FshPlanePoint){by.x + point.x * scale, by.y + point.y * scale});
    shape.style.pen.width *= scale;
    shape.style.rounding *= scale;
    return shape;
}

void fsh_put_scene(FshScene *scene, const FshScene *part, FshPlanePoint corner, double scale)
{
    FSH_EACH (shape, part->shapes)
        put_shape(scene, moved(scene->arena, shape, corner, scale));
    reach(scene, corner.x + part->size.x * scale, corner.y + part->size.y * scale);
}

static FshPlanePoint within(FshPlanePoint point, FshPlanePoint room)
{
    return (FshPlanePoint){CLAMP(point.x, 0, room.x), CLAMP(point.y, 0, room.y)};
}

/* Trims `shape` to the room. False if nothing is left, or only a part of a label. */
static bool trim(FshShape *shape, FshPlanePoint room)
{
    bool shows = false;
    for (int i = 0; i < shape->points.count; i++) {
        FshPlanePoint *point = &shape->points.items[i];
        FshPlanePoint inside = within(*point, room);
        shows |= inside.x == point->x && inside.y == point->y;
        *point = inside;
    }
    if (shape->points.count > 0)
        return shows;
    FshRectangle box = shape->box;
    if (shape->kind == FSH_SHAPE_LABEL)
        return box.x >= 0 && box.y >= 0 && box.x + box.width <= room.x &&
               box.y + box.height <= room.y;
    FshPlanePoint first = within((FshPlanePoint){box.x, box.y}, room);
    FshPlanePoint last = within((FshPlanePoint){box.x + box.width, box.y + box.height}, room);
    shape->box = (FshRectangle){first.x, first.y, last.x - first.x, last.y - first.y};
    return shape->box.width > 0 && shape->box.height > 0;
}

static FshScene *window_at(const FshScene *scene, FshPlanePoint corner, FshPlanePoint room)
{
    FshScene *window = fsh_scene_new(scene->arena);
    window->caption = scene->caption;
    FSH_EACH (shape, scene->shapes) {
        shape = moved(scene->arena, shape, (FshPlanePoint){-corner.x, -corner.y}, 1);
        if (trim(&shape, room))
            put_shape(window, shape);
    }
    return window;
}

static int window_count(double length, double room, double step)
{
    return length <= room ? 1 : 1 + (int)ceil((length - room) / step);
}

FshSceneList fsh_cut_scene(FshScene *scene, FshPlanePoint room)
{
    FshSceneList windows = {0};
    double widest = CUT_OVERLAP;
    FSH_EACH (shape, scene->shapes)
        if (shape.kind == FSH_SHAPE_LABEL)
            widest = MAX(widest, shape.box.width);
    FshPlanePoint step = {MAX(room.x - widest, CUT_OVERLAP), room.y - CUT_OVERLAP};
    int columns = window_count(scene->size.x, room.x, step.x);
    int count = columns * window_count(scene->size.y, room.y, step.y);
    for (int i = 0; i < count; i++) {
        div_t place = div(i, columns);
        FshPlanePoint corner = {place.rem * step.x, place.quot * step.y};
        FshScene *window = count == 1 ? scene : window_at(scene, corner, room);
        if (FSH_ANY(shape, window->shapes, shape.kind == FSH_SHAPE_LABEL))
            FSH_PUSH(scene->arena, windows, window);
    }
    return windows;
}

const char *fsh_run_ink(const FshShape *label, FshTextStyle style)
{
    return label->style.ink        ? label->style.ink
           : style == FSH_FAINT    ? FSH_FAINT_INK
           : style == FSH_ACCENTED ? FSH_ACCENT
                                   : FSH_INK;
}

double fsh_baseline(const FshShape *label)
{
    return label->box.y + 0.85 * label->box.height;
}
