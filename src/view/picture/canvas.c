/* The frame, text and colours of a picture, and the choice of tensors for it. */
#include "view/picture/canvas.h"

#include <math.h>

#include "ir/op_text.h"

#define CODE_FONT "DejaVu Sans Mono,Menlo,Consolas,monospace"

enum { TITLE_WIDTH = 90, REMARK_WIDTH = 130, MOST_PARAGRAPH = 1200, MOST_NAME = 24 };

static void free_string(void *string)
{
    g_string_free(string, true);
}

static GString *string_new(FshArena *arena)
{
    return fsh_arena_adopt(arena, g_string_new(NULL), free_string);
}

void fsh_explain(FshArena *arena, FshHeading *heading, const char *colour, const char *sample,
                 const char *meaning)
{
    FSH_PUSH(arena, heading->legend,
             fsh_arena_printf(arena, "<FONT COLOR=\"%s\">%s</FONT> %s   ", colour, sample,
                              fsh_faint(arena, fsh_label_text(arena, meaning, REMARK_WIDTH))));
}

static void draw_heading(FshCanvas *canvas, const FshHeading *heading)
{
    FshArena *arena = canvas->arena;
    fsh_draw(canvas,
             "label=<" FSH_TABLE "<TR><TD ALIGN=\"LEFT\"><FONT " FSH_PROSE
             " POINT-SIZE=\"20\"><B>%s</B></FONT></TD></TR>\n<TR><TD ALIGN=\"LEFT\">",
             fsh_label_text(arena, heading->title, TITLE_WIDTH));
    FSH_EACH (key, heading->legend)
        fsh_draw(canvas, "%s", key);
    fsh_draw(canvas, "</TD></TR>\n");
    if (heading->remark)
        fsh_draw(canvas, "<TR><TD ALIGN=\"LEFT\">%s</TD></TR>\n",
                 fsh_faint(arena, fsh_label_paragraph(arena, heading->remark, REMARK_WIDTH)));
    fsh_draw(canvas, "<TR><TD></TD></TR></TABLE>>\n");
}

FshCanvas *fsh_canvas_new(FshArena *arena, const FshHeading *heading)
{
    FshCanvas *canvas = FSH_NEW(arena, FshCanvas);
    *canvas = (FshCanvas){.arena = arena, .dot = string_new(arena)};
    fsh_draw(canvas, "digraph fsh {\n");
    for (const char *const *kind = (const char *const[]){"graph", "node", "edge", NULL}; *kind;
         kind++)
        fsh_draw(canvas, "%s [fontname=\"" CODE_FONT "\" fontsize=12 fontcolor=\"" FSH_INK "\"]\n",
                 *kind);
    fsh_draw(canvas,
             "graph [pad=0.2 nodesep=0.25 ranksep=0.3 labelloc=t labeljust=l tooltip=\" \" %s]\n"
             "node [shape=none margin=0 width=0 height=0 tooltip=\" \"]\n"
             "edge [color=\"" FSH_FAINT_INK "\" arrowsize=0.6 tooltip=\" \"]\n",
             heading->attributes);
    draw_heading(canvas, heading);
    return canvas;
}

const char *fsh_canvas_finish(FshCanvas *canvas)
{
    fsh_draw(canvas, "}\n");
    return canvas->dot->str;
}

void fsh_draw(FshCanvas *canvas, const char *format, ...)
{
    FSH_FORMATTED(text, format);
    g_string_append(canvas->dot, text);
}

/* Graphviz reads `]` as markup, and expands a backslash and a letter even inside HTML. */
static void append_escaped(GString *label, gunichar character)
{
    if (character == '\\')
        g_string_append(label, "&#92;&#92;");
    else if (character < 0x80 && strchr("&<>\"']", (int)character))
        g_string_append_printf(label, "&#%u;", character);
    else
        g_string_append_unichar(label, g_unichar_isprint(character) ? character : ' ');
}

const char *fsh_label_text(FshArena *arena, const char *text, int most)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    g_autoptr(GString) label = g_string_new(valid[0] ? "" : " ");
    bool is_cut = g_utf8_strlen(valid, -1) > most;
    const char *end = is_cut ? g_utf8_offset_to_pointer(valid, most - 1) : strchr(valid, 0);
    for (const char *at = valid; at < end; at = g_utf8_next_char(at))
        append_escaped(label, g_utf8_get_char(at));
    return fsh_arena_printf(arena, "%s%s", label->str, is_cut ? "…" : "");
}

const char *fsh_label_paragraph(FshArena *arena, const char *text, int width)
{
    GString *label = string_new(arena);
    g_auto(GStrv) words = g_strsplit(text, " ", -1);
    long column = 0;
    for (char **word = words; *word && label->len < MOST_PARAGRAPH; word++) {
        long length = g_utf8_strlen(*word, -1);
        bool wraps = column > 0 && column + 1 + length > width;
        g_string_append(label, wraps ? "<BR ALIGN=\"LEFT\"/>" : column > 0 ? " " : "");
        g_string_append(label, fsh_label_text(arena, *word, width));
        column = wraps ? length : column + 1 + length;
    }
    return g_string_append(label, " <BR ALIGN=\"LEFT\"/>")->str;
}

const char *fsh_faint(FshArena *arena, const char *markup)
{
    return fsh_arena_printf(arena, "<FONT " FSH_PROSE " COLOR=\"" FSH_FAINT_INK "\">%s</FONT>",
                            markup);
}

const char *fsh_accented(FshArena *arena, const char *markup)
{
    return fsh_arena_printf(arena, "<FONT COLOR=\"" FSH_ACCENT "\">%s</FONT>", markup);
}

int fsh_label_width(const char *markup)
{
    const double character_width = 7.5;
    int count = 0;
    for (const char *at = markup; *at; at = g_utf8_next_char(at)) {
        count += *at != '<';
        if (*at == '<' || *at == '&')
            at = strchr(at, *at == '<' ? '>' : ';');
    }
    /* Even, so that a label can be centred on a whole point. */
    return 2 * (int)ceil(count * character_width / 2);
}

const char *fsh_fill(int number)
{
    /* Paul Tol's "light" scheme, which he made for labelled cells. */
    static const char *const fills[FSH_FILL_COUNT] = {"#77aadd", "#ee8866", "#eedd88", "#44bb99",
                                                      "#ffaabb", "#99ddff", "#bbcc33", "#cccccc"};
    return fills[(unsigned)number % FSH_FILL_COUNT];
}

static bool has_focused_axis(const FshSubject *subject, const FshValGraph *graph,
                             const FshTensor *tensor)
{
    FshAxisList axes = fsh_tensor_axes(subject->arena, tensor);
    return FSH_ANY(axis, axes, FSH_ANY(focused, subject->axes, fsh_mapped(graph, axis, focused)));
}

FshTensorList fsh_subject_tensors(const FshSubject *subject, const FshValGraph *graph)
{
    bool *is_named = FSH_NEW_ARRAY(subject->arena, bool, subject->fusion->tensors.count);
    FSH_EACH (tensor, subject->tensors)
        is_named[tensor->id] = true;
    FshTensorList live = fsh_live_tensors(subject->arena, subject->fusion);
    return FSH_SELECT(subject->arena, tensor, live,
                      subject->tensors.count > 0
                          ? is_named[tensor->id]
                          : subject->axes.count == 0 || has_focused_axis(subject, graph, tensor));
}

bool fsh_check_picture_size(int count, int most, const char *things, const FshTensor *example,
                            GError **error)
{
    return count <= most ||
           fsh_fail(error, FSH_ERROR_LIMIT,
                    "this picture would have %d %s, and more than %d cannot be read; name the "
                    "tensors to draw after the file, such as %s",
                    count, things, most, example->name);
}

const char *fsh_class_names(FshArena *arena, FshTensorList tensors, int most)
{
    GString *names = string_new(arena);
    for (int i = 0; i < MIN(tensors.count, most); i++)
        g_string_append_printf(names, "%s%s", i > 0 ? ", " : "<B>",
                               fsh_label_text(arena, tensors.items[i]->name, MOST_NAME));
    g_string_append(names, "</B>");
    if (tensors.count > most)
        g_string_append_printf(names, " +%d", tensors.count - most);
    return names->str;
}

const char *fsh_definition_label(FshArena *arena, const FshTensor *tensor, int most)
{
    const char *rest = " input";
    if (tensor->definition)
        rest = strstr(fsh_op_text(arena, tensor->definition), " = ");
    /* A list of flags or sizes is the first thing to go. */
    const char *list = strstr(rest, ", [");
    if (list && (int)strlen(rest) > most)
        rest = fsh_arena_printf(arena, "%.*s, …)", (int)(list - rest), rest);
    return fsh_arena_printf(arena, "<B>%s</B>%s", fsh_label_text(arena, tensor->name, MOST_NAME),
                            fsh_label_text(arena, rest, most));
}
