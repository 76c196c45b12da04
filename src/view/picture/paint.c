/* Slides as PNG and PDF, through cairo. */
#include <cairo-pdf.h>
#include <png.h>

#include "view/picture/formats.h"
#include "view/picture/slides.h"

static void set_ink(cairo_t *painter, const char *colour, double opacity)
{
    uint64_t rgb = g_ascii_strtoull(colour + 1, NULL, 16);
    cairo_set_source_rgba(painter, (double)(rgb >> 16) / 255, (double)(rgb >> 8 & 255) / 255,
                          (double)(rgb & 255) / 255, opacity);
}

static void stroke(cairo_t *painter, FshPen pen)
{
    if (pen.colour) {
        set_ink(painter, pen.colour, 1);
        cairo_set_line_width(painter, pen.width);
        cairo_set_dash(painter, (const double[]){5, 4}, pen.is_dashed ? 2 : 0, 0);
        cairo_stroke(painter);
    }
    cairo_new_path(painter);
}

static void trace_box(cairo_t *painter, FshRectangle box, double rounding)
{
    double radius = MIN(rounding, MIN(box.width, box.height) / 2);
    for (int corner = 0; radius > 0 && corner < 4; corner++)
        cairo_arc(painter, box.x + (corner == 1 || corner == 2 ? box.width - radius : radius),
                  box.y + (corner >= 2 ? box.height - radius : radius), radius,
                  G_PI + corner * G_PI_2, G_PI + (corner + 1) * G_PI_2);
    if (radius > 0)
        cairo_close_path(painter);
    else
        cairo_rectangle(painter, box.x, box.y, box.width, box.height);
}

/* Within the present path. */
static void paint_stripes(cairo_t *painter, FshRectangle box, int look)
{
    const double pitch = 2 * FSH_STRIPE_WIDTH * G_SQRT2;
    cairo_save(painter);
    cairo_clip(painter);
    for (int i = 0; i * pitch < box.width + box.height + pitch; i++) {
        cairo_move_to(painter, box.x + i * pitch + pitch, box.y - pitch);
        cairo_rel_line_to(painter, -box.height - 2 * pitch, box.height + 2 * pitch);
    }
    set_ink(painter, fsh_hue(look), FSH_STRIPE_OPACITY);
    cairo_set_line_width(painter, FSH_STRIPE_WIDTH);
    cairo_set_dash(painter, NULL, 0, 0);
    cairo_stroke(painter);
    cairo_restore(painter);
}

static void paint_box(cairo_t *painter, const FshShape *shape)
{
    bool is_solid = shape->look != FSH_NO_LOOK && !fsh_is_striped(shape->look);
    const char *fill = is_solid ? fsh_hue(shape->look) : shape->style.fill;
    trace_box(painter, shape->box, shape->style.rounding);
    if (fill) {
        set_ink(painter, fill, 1);
        cairo_fill_preserve(painter);
    }
    if (fsh_is_striped(shape->look)) {
        paint_stripes(painter, shape->box, shape->look);
        trace_box(painter, shape->box, shape->style.rounding);
    }
    stroke(painter, shape->style.pen);
}

static void paint_label(cairo_t *painter, FshArena *scratch, const FshShape *shape)
{
    cairo_set_font_size(painter, shape->box.height);
    cairo_move_to(painter, shape->box.x, fsh_baseline(shape));
    FshTextRuns runs = fsh_label_runs(scratch, shape->label);
    FSH_EACH (run, runs) {
        cairo_select_font_face(
            painter, FSH_PICTURE_FONT,
            run.style == FSH_ITALIC ? CAIRO_FONT_SLANT_OBLIQUE : CAIRO_FONT_SLANT_NORMAL,
            run.style == FSH_BOLD ? CAIRO_FONT_WEIGHT_BOLD : CAIRO_FONT_WEIGHT_NORMAL);
        set_ink(painter, fsh_run_ink(shape, run.style), 1);
        cairo_show_text(painter, run.text);
    }
    cairo_new_path(painter);
}

static void paint_curve(cairo_t *painter, const FshShape *shape)
{
    const FshPlanePoint *at = shape->points.items;
    cairo_move_to(painter, at[0].x, at[0].y);
    for (int i = 1; i + 2 < shape->points.count; i += 3)
        cairo_curve_to(painter, at[i].x, at[i].y, at[i + 1].x, at[i + 1].y, at[i + 2].x,
                       at[i + 2].y);
    stroke(painter, shape->style.pen);
}

static void paint_scene(cairo_t *painter, const FshScene *scene)
{
    g_autoptr(FshArena) scratch = fsh_arena_new();
    /* Hinting would round the width of each character, and labels would outgrow their boxes. */
    cairo_font_options_t *options = cairo_font_options_create();
    cairo_font_options_set_hint_metrics(options, CAIRO_HINT_METRICS_OFF);
    cairo_font_options_set_antialias(options, CAIRO_ANTIALIAS_GRAY);
    cairo_set_font_options(painter, options);
    cairo_font_options_destroy(options);
    set_ink(painter, "#ffffff", 1);
    cairo_paint(painter);
    FSH_EACH (shape, scene->shapes)
        switch (shape.kind) {
        case FSH_SHAPE_BOX:
            paint_box(painter, &shape);
            break;
        case FSH_SHAPE_LABEL:
            paint_label(painter, scratch, &shape);
            break;
        case FSH_SHAPE_CURVE:
            paint_curve(painter, &shape);
            break;
        case FSH_SHAPE_TIP:
            FSH_EACH (corner, shape.points)
                cairo_line_to(painter, corner.x, corner.y);
            set_ink(painter, shape.style.fill, 1);
            cairo_fill(painter);
        }
}

static cairo_status_t collect(void *bytes, const unsigned char *data, unsigned length)
{
    g_byte_array_append(bytes, data, length);
    return CAIRO_STATUS_SUCCESS;
}

/* Takes `surface` and `bytes`. */
static GBytes *finish(cairo_surface_t *surface, cairo_status_t status, GByteArray *bytes,
                      GError **error)
{
    cairo_surface_finish(surface);
    status = status ? status : cairo_surface_status(surface);
    cairo_surface_destroy(surface);
    if (status == CAIRO_STATUS_SUCCESS)
        return g_byte_array_free_to_bytes(bytes);
    g_byte_array_unref(bytes);
    return fsh_fail_null(error, FSH_ERROR_FILE,
                         "cairo cannot draw this picture (%s); write an .svg",
                         cairo_status_to_string(status));
}

/* cairo's own PNGs take four times as long to write. */
GBytes *fsh_png_of(const FshScene *slide, GError **error)
{
    cairo_surface_t *surface =
        cairo_image_surface_create(CAIRO_FORMAT_ARGB32, FSH_SLIDE_WIDTH, FSH_SLIDE_HEIGHT);
    cairo_t *painter = cairo_create(surface);
    paint_scene(painter, slide);
    cairo_status_t status = cairo_status(painter);
    cairo_destroy(painter);
    cairo_surface_flush(surface);
    png_image image = {.version = PNG_IMAGE_VERSION,
                       .width = FSH_SLIDE_WIDTH,
                       .height = FSH_SLIDE_HEIGHT,
                       .format =
                           G_BYTE_ORDER == G_LITTLE_ENDIAN ? PNG_FORMAT_BGRA : PNG_FORMAT_ARGB,
                       .flags = PNG_IMAGE_FLAG_FAST};
    png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);
    GByteArray *bytes = g_byte_array_sized_new(size);
    if (!status && !png_image_write_to_memory(&image, bytes->data, &size, false,
                                              cairo_image_surface_get_data(surface),
                                              cairo_image_surface_get_stride(surface), NULL))
        status = CAIRO_STATUS_WRITE_ERROR;
    g_byte_array_set_size(bytes, status ? 0 : size);
    return finish(surface, status, bytes, error);
}

GBytes *fsh_pdf_of(FshSceneList slides, GError **error)
{
    const double points_a_pixel = 0.5; /* 13⅓ by 7½ inches, the usual slide */
    GByteArray *bytes = g_byte_array_new();
    cairo_surface_t *surface = cairo_pdf_surface_create_for_stream(
        collect, bytes, FSH_SLIDE_WIDTH * points_a_pixel, FSH_SLIDE_HEIGHT * points_a_pixel);
    cairo_t *painter = cairo_create(surface);
    cairo_scale(painter, points_a_pixel, points_a_pixel);
    FSH_EACH (slide, slides) {
        paint_scene(painter, slide);
        cairo_show_page(painter);
    }
    cairo_status_t status = cairo_status(painter);
    cairo_destroy(painter);
    return finish(surface, status, bytes, error);
}
