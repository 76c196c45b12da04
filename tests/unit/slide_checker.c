#include "slide_checker.h"

#include <stdlib.h>

#include "suites.h"

enum { WIDTH = 1920, HEIGHT = 1080, LEAST_TYPE = 14, SAMPLES = 24 };

/* DejaVu Sans Mono's, as shares of the type's size. */
static const double ADVANCE = 1233.0 / 2048;
static const double ASCENT = 0.8;

typedef struct {
    FshArena *arena;
    FshSeenSlide slide;
} Reading;

static const char *attribute(const char **names, const char **values, const char *wanted)
{
    for (; *names; names++, values++)
        if (g_str_equal(*names, wanted))
            return *values;
    return NULL;
}

static void follow_curve(Reading *reading, const char *path)
{
    FSH_LIST(double) numbers = {0};
    for (char *at = (char *)path; *at;)
        FSH_PUSH(reading->arena, numbers, g_ascii_strtod(at + 1, &at));
    for (int first = 0; first + 8 <= numbers.count; first += 6)
        for (int step = 0; step <= SAMPLES; step++) {
            double t = (double)step / SAMPLES;
            const double weights[] = {(1 - t) * (1 - t) * (1 - t), 3 * t * (1 - t) * (1 - t),
                                      3 * t * t * (1 - t), t * t * t};
            FshSeenShape point = {0};
            for (int i = 0; i < 4; i++) {
                point.x += weights[i] * numbers.items[first + 2 * i];
                point.y += weights[i] * numbers.items[first + 2 * i + 1];
            }
            FSH_PUSH(reading->arena, reading->slide.track, point);
        }
}

static void open_element(GMarkupParseContext *context G_GNUC_UNUSED, const char *name,
                         const char **names, const char **values, void *data,
                         GError **error G_GNUC_UNUSED)
{
    Reading *reading = data;
    FshArena *arena = reading->arena;
#define NUMBER(key) g_ascii_strtod(attribute(names, values, key), NULL)
    const char *group = attribute(names, values, "data-group");
    const char *axis = attribute(names, values, "data-axis");
    if (g_str_equal(name, "svg"))
        ck_assert(NUMBER("width") == WIDTH && NUMBER("height") == HEIGHT);
    else if (g_str_equal(name, "path") && attribute(names, values, "stroke"))
        follow_curve(reading, attribute(names, values, "d"));
    else if (g_str_equal(name, "text"))
        FSH_PUSH(arena, reading->slide.labels,
                 (FshSeenShape){NUMBER("x"), NUMBER("y") - ASCENT * NUMBER("font-size"), 0,
                                NUMBER("font-size"), .text = ""});
    else if (g_str_equal(name, "rect") && attribute(names, values, "x"))
        FSH_PUSH(arena, reading->slide.boxes,
                 (FshSeenShape){NUMBER("x"), NUMBER("y"), NUMBER("width"), NUMBER("height"), NULL,
                                fsh_arena_strdup(arena, attribute(names, values, "fill")),
                                group ? fsh_arena_strdup(arena, group) : NULL,
                                axis ? atoi(axis) : -1});
#undef NUMBER
}

static void take_text(GMarkupParseContext *context, const char *text, gsize size, void *data,
                      GError **error G_GNUC_UNUSED)
{
    Reading *reading = data;
    const char *element = g_markup_parse_context_get_element(context);
    if (!g_str_equal(element, "text") && !g_str_equal(element, "tspan"))
        return;
    FshSeenShape *label = &FSH_LAST(reading->slide.labels);
    label->text = fsh_arena_printf(reading->arena, "%s%.*s", label->text, (int)size, text);
    label->width = (double)g_utf8_strlen(label->text, -1) * ADVANCE * label->height;
}

FshSeenSlide fsh_see_slide(FshArena *arena, const char *svg)
{
    Reading reading = {.arena = arena};
    const GMarkupParser parser = {.start_element = open_element, .text = take_text};
    g_autoptr(GMarkupParseContext) context = g_markup_parse_context_new(&parser, 0, &reading, NULL);
    ck_assert(g_markup_parse_context_parse(context, svg, -1, NULL));
    ck_assert(g_markup_parse_context_end_parse(context, NULL));
    return reading.slide;
}

static bool overlap(FshSeenShape a, FshSeenShape b, double depth)
{
    return a.x + depth < b.x + b.width && b.x + depth < a.x + a.width &&
           a.y + depth < b.y + b.height && b.y + depth < a.y + a.height;
}

static bool leaves_page(FshSeenShape shape)
{
    return shape.x < 0 || shape.y < 0 || shape.x + shape.width > WIDTH ||
           shape.y + shape.height > HEIGHT;
}

static const char *label_flaw(FshArena *arena, FshSeenShapes labels)
{
    for (int i = 0; i < labels.count; i++) {
        FshSeenShape label = labels.items[i];
        if (label.height < LEAST_TYPE)
            return fsh_arena_printf(arena, "the type of \"%s\" is too small", label.text);
        if (leaves_page(label))
            return fsh_arena_printf(arena, "\"%s\" leaves the page", label.text);
        for (int k = 0; k < i; k++)
            if (overlap(label, labels.items[k], 0))
                return fsh_arena_printf(arena, "\"%s\" overlaps \"%s\"", label.text,
                                        labels.items[k].text);
    }
    return NULL;
}

/* No two groups of the page share a look, so none of one column do. Plain is no look. */
static const char *look_flaw(FshArena *arena, FshSeenShapes boxes)
{
    FshSeenShapes cells = FSH_SELECT(arena, box, boxes, box.group);
    FSH_EACH (a, cells)
        FSH_EACH (b, cells)
            if (!g_str_equal(a.fill, "#fefefe") &&
                g_str_equal(a.fill, b.fill) != g_str_equal(a.group, b.group))
                return fsh_arena_printf(arena, "%s is %s, and %s is %s", a.group, a.fill, b.group,
                                        b.fill);
    return NULL;
}

const char *fsh_slide_flaw(FshArena *arena, const FshSeenSlide *slide, bool is_graph)
{
    const double touch = 3;
    if (FSH_ANY(box, slide->boxes, leaves_page(box)) ||
        FSH_ANY(point, slide->track, leaves_page(point)))
        return "a box or a line leaves the page";
    FSH_EACH (point, slide->track)
        if (is_graph && FSH_ANY(box, slide->boxes, overlap(point, box, touch)))
            return fsh_arena_printf(arena, "an edge runs behind a box at %.0f, %.0f", point.x,
                                    point.y);
    const char *flaw = label_flaw(arena, slide->labels);
    return flaw ? flaw : look_flaw(arena, slide->boxes);
}
