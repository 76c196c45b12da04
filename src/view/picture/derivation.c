#include "view/picture/derivation.h"

#include "idmodel/proof_text.h"

enum { CELL_GAP = 4, LINE_WIDTH = 24, NAME_WIDTH = 66 };
enum { STEP_HEIGHT = 36, REORDER_HEIGHT = 26, LABEL_GAP = 4, LABEL_HEIGHT = 16, MOST_NAME = 30 };

/* An axis in one layer: a cell, or a line on its way further down. */
typedef struct {
    FshAxis *axis;
    bool is_cell;
    int width; /* with room for the label of its transform, and for a bar */
    int x;     /* of the middle */
} Spot;

typedef struct {
    const FshDomainRow *row; /* or NULL between two domains */
    FSH_LIST(Spot) spots;
    FshTransformList steps; /* that lead to the next layer */
    int top;
    int height;
} Layer;

struct FshDerivation {
    const FshPalette *palette;
    FSH_LIST(Layer) layers;
    FshPlanePoint size;
};

static const Spot *spot_of(const Layer *layer, const FshAxis *axis)
{
    for (int i = 0; i < layer->spots.count; i++)
        if (layer->spots.items[i].axis == axis)
            return &layer->spots.items[i];
    return NULL;
}

static const FshTransform *step_taking(const Layer *layer, const FshAxis *axis)
{
    return FSH_FIND(step, layer->steps,
                    step->inputs[0] == axis || (step->input_count > 1 && step->inputs[1] == axis));
}

static FshAxisList axes_of(FshArena *arena, const Layer *layer)
{
    return FSH_COLLECT(FshAxisList, arena, spot, layer->spots, spot.axis);
}

/* Takes every transform whose inputs the layer has. Their outputs stand where the inputs stood. */
static Layer layer_after(FshArena *arena, Layer *layer, FshTransformList transforms, FshAxisList to)
{
    FSH_EACH (transform, transforms)
        if (spot_of(layer, transform->inputs[0]) &&
            spot_of(layer, transform->inputs[transform->input_count - 1]))
            FSH_PUSH(arena, layer->steps, transform);
    Layer next = {0};
    FSH_EACH (spot, layer->spots) {
        const FshTransform *step = step_taking(layer, spot.axis);
        if (!step)
            FSH_PUSH(arena, next.spots, (Spot){.axis = spot.axis});
        for (int i = 0; step && step->inputs[0] == spot.axis && i < step->output_count; i++)
            FSH_PUSH(arena, next.spots,
                     (Spot){.axis = step->outputs[i],
                            .is_cell = fsh_axis_position(to, step->outputs[i]) < 0});
    }
    return next;
}

static void add_row(FshArena *arena, FshDerivation *derivation, const FshDomainRow *row)
{
    if (derivation->layers.count > 0) {
        FshTransformList transforms =
            fsh_transforms_between(arena, axes_of(arena, &FSH_LAST(derivation->layers)), row->axes);
        for (;;) {
            Layer next = layer_after(arena, &FSH_LAST(derivation->layers), transforms, row->axes);
            if (FSH_LAST(derivation->layers).steps.count == 0 ||
                fsh_same_axes(axes_of(arena, &next), row->axes))
                break;
            FSH_PUSH(arena, derivation->layers, next);
        }
    }
    /* Before a reorder, the axes are shown in the order that their transforms left them in. */
    Layer *last = derivation->layers.count > 0 ? &FSH_LAST(derivation->layers) : NULL;
    for (int i = 0; last && last->steps.count == 0 && i < last->spots.count; i++)
        last->spots.items[i].is_cell = true;
    Layer layer = {.row = row};
    FSH_EACH (axis, row->axes)
        FSH_PUSH(arena, layer.spots, (Spot){.axis = axis, .is_cell = true});
    FSH_PUSH(arena, derivation->layers, layer);
}

static const char *step_label(FshArena *arena, const FshTransform *step)
{
    return fsh_label_text(arena, fsh_transform_name(arena, step), MOST_NAME);
}

static int step_x(const Layer *next, const FshTransform *step)
{
    return (spot_of(next, step->outputs[0])->x +
            spot_of(next, step->outputs[step->output_count - 1])->x) /
           2;
}

/* Moves the spots apart as little as it can, in order: those that crowd each other move as one. */
static void separate(Layer *layer)
{
    Spot *spots = layer->spots.items;
    for (int end = 1; end <= layer->spots.count; end++) {
        int first = end - 1;
        int pull = spots[first].x - spots[first].width / 2; /* on the left edge, summed */
        int left = pull;
        while (first > 0 && spots[first - 1].x + spots[first - 1].width / 2 > left) {
            first--;
            pull +=
                spots[first].x - spots[first].width / 2 - (end - first - 1) * spots[first].width;
            left = pull / (end - first);
        }
        for (int i = first; i < end; left += spots[i++].width)
            spots[i].x = left + spots[i].width / 2;
    }
}

static int cell_width(const FshPalette *palette, const FshAxis *axis)
{
    return (int)fsh_cell_width(fsh_cell_label(palette, axis));
}

static void place_layer(const FshPalette *palette, Layer *layer, const Layer *next)
{
    FshArena *arena = palette->subject->arena;
    for (int i = 0; i < layer->spots.count; i++) {
        Spot *spot = &layer->spots.items[i];
        const FshTransform *step = step_taking(layer, spot->axis);
        const Spot *below = next ? spot_of(next, spot->axis) : NULL;
        if (below && layer->steps.count == 0 && i < next->spots.count)
            below = &next->spots.items[i];
        spot->width = spot->is_cell ? cell_width(palette, spot->axis) + CELL_GAP : LINE_WIDTH;
        /* A transform's label stands over its outputs, which together must be as wide. */
        const FshTransform *made_by = spot->axis->definition;
        if (made_by)
            spot->width = MAX(spot->width, (int)fsh_cell_width(step_label(arena, made_by)) /
                                               made_by->output_count);
        if (layer->row && layer->row->inlined > 0 &&
            (i == layer->row->inlined || i + 1 == layer->row->inlined))
            spot->width += FSH_BAR_WIDTH + CELL_GAP;
        spot->x = step && next ? step_x(next, step) : below ? below->x : 0;
        if (spot->is_cell)
            layer->height = FSH_CELL_HEIGHT;
    }
    if (layer->row)
        layer->height = FSH_CELL_HEIGHT;
    separate(layer);
}

/* Moves it all to the right of the rows' names, and gives each layer its top. */
static void measure(FshDerivation *derivation)
{
    int left = 0;
    int right = 0;
    FSH_EACH (layer, derivation->layers)
        FSH_EACH (spot, layer.spots) {
            left = MIN(left, spot.x - spot.width / 2);
            right = MAX(right, spot.x + spot.width / 2);
        }
    int top = 0;
    for (int i = 0; i < derivation->layers.count; i++) {
        Layer *layer = &derivation->layers.items[i];
        for (int s = 0; s < layer->spots.count; s++)
            layer->spots.items[s].x += NAME_WIDTH - left;
        layer->top = top;
        derivation->size = (FshPlanePoint){NAME_WIDTH + right - left, top + layer->height};
        top += layer->height + (layer->steps.count > 0 ? STEP_HEIGHT : REORDER_HEIGHT);
    }
}

const FshDerivation *fsh_lay_out_derivation(const FshPalette *palette, FshDomainRows rows)
{
    FshArena *arena = palette->subject->arena;
    FshDerivation *derivation = FSH_NEW(arena, FshDerivation);
    derivation->palette = palette;
    for (int i = 0; i < rows.count; i++)
        add_row(arena, derivation, &rows.items[i]);
    Layer *layers = derivation->layers.items;
    for (int last = derivation->layers.count - 1, i = last; i >= 0; i--)
        place_layer(palette, &layers[i], i < last ? &layers[i + 1] : NULL);
    measure(derivation);
    return derivation;
}

FshPlanePoint fsh_derivation_size(const FshDerivation *derivation)
{
    return derivation->size;
}

FshPlanePoint fsh_derivation_foot(const FshDerivation *derivation, int position)
{
    return (FshPlanePoint){FSH_LAST(derivation->layers).spots.items[position].x,
                           derivation->size.y};
}

static void draw_spots(FshScene *scene, const FshPalette *palette, const Layer *layer,
                       FshPlanePoint corner)
{
    double top = corner.y + layer->top;
    if (layer->row)
        fsh_put_label(scene, (FshPlanePoint){corner.x, top + FSH_CELL_HEIGHT / 2.0},
                      fsh_styled(scene->arena, FSH_FAINT, layer->row->name), NULL);
    for (int i = 0; i < layer->spots.count; i++) {
        Spot spot = layer->spots.items[i];
        double x = corner.x + spot.x;
        double width = cell_width(palette, spot.axis);
        if (spot.is_cell)
            fsh_put_cell(scene, (FshRectangle){x - width / 2, top, width, FSH_CELL_HEIGHT},
                         fsh_cell_label(palette, spot.axis), fsh_cell_style(palette, spot.axis));
        else if (layer->height > 0)
            fsh_put_straight(scene, (FshPlanePoint){x, top},
                             (FshPlanePoint){x, top + layer->height}, FSH_THIN_PEN);
        if (layer->row && i + 1 == layer->row->inlined)
            fsh_put_bar(scene, (FshPlanePoint){x + width / 2 + CELL_GAP - 1, top});
    }
}

/* The label leaves more room on the side where the lines fan out. */
static int label_top(const FshTransform *step)
{
    return step->input_count > 1 ? STEP_HEIGHT - LABEL_HEIGHT - LABEL_GAP - 2 : LABEL_GAP;
}

static void draw_steps(FshScene *scene, const Layer *layer, const Layer *next, FshPlanePoint corner)
{
    double top = corner.y + layer->top + layer->height;
    double bottom = corner.y + next->top;
    FSH_EACH (spot, layer->spots) {
        const FshTransform *step = step_taking(layer, spot.axis);
        const Spot *below = spot_of(next, spot.axis);
        if (step || below)
            fsh_put_descent(
                scene, (FshPlanePoint){corner.x + spot.x, top},
                step ? (FshPlanePoint){corner.x + step_x(next, step), top + label_top(step)}
                     : (FshPlanePoint){corner.x + below->x, bottom},
                FSH_THIN_PEN, false);
    }
    FSH_EACH (step, layer->steps) {
        FshPlanePoint foot = {corner.x + step_x(next, step), top + label_top(step) + LABEL_HEIGHT};
        fsh_put_centred(scene, (FshPlanePoint){foot.x, foot.y - LABEL_HEIGHT / 2.0},
                        fsh_styled(scene->arena, FSH_FAINT, step_label(scene->arena, step)));
        for (int i = 0; i < step->output_count; i++)
            fsh_put_descent(scene, foot,
                            (FshPlanePoint){corner.x + spot_of(next, step->outputs[i])->x, bottom},
                            FSH_THIN_PEN, false);
    }
}

void fsh_draw_derivation(FshScene *scene, const FshDerivation *derivation, FshPlanePoint corner)
{
    const Layer *layers = derivation->layers.items;
    for (int i = 0; i < derivation->layers.count; i++) {
        draw_spots(scene, derivation->palette, &layers[i], corner);
        if (i > 0)
            draw_steps(scene, &layers[i - 1], &layers[i], corner);
    }
}
