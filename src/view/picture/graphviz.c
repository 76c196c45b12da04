/* Lays DOT text out and renders it, in this process. */
#include <gvc.h>
#include <math.h>

#include "view/picture/picture.h"

/* Graphviz leaks a little for each label, from stacks too deep for a suppression to name it. */
#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>
#define WATCH_LEAKS(is_on) ((is_on) ? __lsan_enable() : __lsan_disable())
#else
#define WATCH_LEAKS(is_on) ((void)0)
#endif

static const char *const format_names[] = {"png", "svg", "pdf", "dot"};

/* A PNG fills a slide of this size, unless its text would then be too small or too large. */
enum { SLIDE_WIDTH = 1920, SLIDE_HEIGHT = 1080, LEAST_DPI = 96, MOST_DPI = 192 };
enum { MOST_PIXELS_A_SIDE = 5000, POINTS_AN_INCH = 72 };

bool fsh_picture_format(const char *path, FshPictureFormat *format, GError **error)
{
    const char *ending = strrchr(path, '.');
    for (size_t i = 0; ending && i < G_N_ELEMENTS(format_names); i++)
        if (g_ascii_strcasecmp(ending + 1, format_names[i]) == 0) {
            *format = (FshPictureFormat)i;
            return true;
        }
    return fsh_fail(error, FSH_ERROR_USAGE,
                    "cannot tell the format of '%s'; end it in .png, .svg, .pdf or .dot", path);
}

static int ignore_message(char *message G_GNUC_UNUSED)
{
    return 0;
}

static bool choose_resolution(Agraph_t *graph, GError **error)
{
    double width = fmax(GD_bb(graph).UR.x - GD_bb(graph).LL.x, 1) / POINTS_AN_INCH;
    double height = fmax(GD_bb(graph).UR.y - GD_bb(graph).LL.y, 1) / POINTS_AN_INCH;
    double dpi =
        floor(CLAMP(fmin(SLIDE_WIDTH / width, SLIDE_HEIGHT / height), LEAST_DPI, MOST_DPI));
    if (fmax(width, height) * dpi > MOST_PIXELS_A_SIDE)
        return fsh_fail(error, FSH_ERROR_LIMIT,
                        "this picture would be %d by %d pixels, too large to read; write an .svg, "
                        "which can be zoomed and searched, or name the tensors to draw after the "
                        "file",
                        (int)(width * dpi), (int)(height * dpi));
    GD_drawing(graph)->dpi = dpi;
    return true;
}

static GBytes *render_laid_out(GVC_t *context, Agraph_t *graph, FshPictureFormat format,
                               GError **error)
{
    if (format == FSH_PNG && !choose_resolution(graph, error))
        return NULL;
    char *data = NULL;
    /* Graphviz 13 widened the length from unsigned to size_t. */
    union {
        size_t wide;
        unsigned narrow;
    } length = {0};
    GBytes *bytes = NULL;
    if (gvRenderData(context, graph, format_names[format], &data, (void *)&length) == 0)
        bytes = g_bytes_new(data, length.narrow);
    else
        (void)fsh_fail(error, FSH_ERROR_FILE,
                       "Graphviz cannot write %s here; install its plug-ins (libgvc6 on Debian), "
                       "or write a .dot file",
                       format_names[format]);
    gvFreeRenderData(data);
    return bytes;
}

static GBytes *render_graph(GVC_t *context, Agraph_t *graph, FshPictureFormat format,
                            GError **error)
{
    /* A label that does not parse is an error that the result does not show. */
    GBytes *bytes = NULL;
    if (gvLayout(context, graph, "dot") == 0 && agerrors() < AGERR)
        bytes = render_laid_out(context, graph, format, error);
    else
        (void)fsh_fail(error, FSH_ERROR_FILE,
                       "Graphviz cannot lay this picture out; check that its plug-ins are "
                       "installed (libgvc6 on Debian), or write a .dot file");
    gvFreeLayout(context, graph);
    return bytes;
}

GBytes *fsh_render_picture(const char *dot, FshPictureFormat format, GError **error)
{
    if (format == FSH_DOT)
        return g_bytes_new(dot, strlen(dot));

    /* Graphviz keeps its state in globals, which sessions on other threads share. */
    static GMutex graphviz;
    g_mutex_lock(&graphviz);
    WATCH_LEAKS(false);
    agusererrf handler = agseterrf(ignore_message);
    agreseterrors();
    /* It is never freed: the Pango plug-in keeps a pointer to the name of the last font in it. */
    static GVC_t *context;
    if (!context)
        context = gvContext();
    Agraph_t *graph = agmemread(dot);
    GBytes *bytes = NULL;
    if (graph) {
        bytes = render_graph(context, graph, format, error);
        agclose(graph);
    } else {
        (void)fsh_fail(error, FSH_ERROR_FILE, "Graphviz cannot read this picture's DOT text");
    }
    agseterrf(handler);
    WATCH_LEAKS(true);
    g_mutex_unlock(&graphviz);
    return bytes;
}
