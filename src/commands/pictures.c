#include "commands/pictures.h"

#include "base/stream.h"
#include "commands/diff.h"
#include "commands/model_words.h"
#include "commands/output_file.h"
#include "session/arguments.h"
#include "session/user_files.h"
#include "view/picture/formats.h"
#include "view/picture/graphviz.h"
#include "view/picture/kernel_view.h"
#include "view/picture/slides.h"

enum { WHAT_WORD, FILE_WORD, FIRST_DETAIL };

typedef enum { PNG, SVG, PDF, DOT } Format;

bool fsh_begin_subject(FshCall *call, FshSubject *subject, GError **error)
{
    if (call->fusion->outputs.count == 0)
        return fsh_fail(error, FSH_ERROR_USAGE,
                        "there is nothing to draw yet; define a tensor and mark it with `output`");
    *subject = (FshSubject){call->arena, call->fusion, fsh_session_model(call->session),
                            .room = FSH_SLIDE_ROOM};
    return fsh_check_graphviz(error);
}

static bool read_kernel(FshCall *call, const FshWord *word, const char *value, FshSubject *subject,
                        GError **error)
{
    int count;
    fsh_kernel_numbers(call->arena, call->fusion, &count);
    int64_t number;
    if (!g_ascii_string_to_signed(value, 10, 1, count, &number, NULL))
        return fsh_fail_at(error, word->position, FSH_ERROR_USAGE,
                           "the kernels are numbered from 1 to %d", count);
    subject->kernel = (int)number;
    return true;
}

/* Takes `title=TEXT`, `kernel=N` and `pages=all` out of the call's words. */
static bool read_options(FshCall *call, FshSubject *subject, const char **title, GError **error)
{
    enum { TITLE, KERNEL, PAGES };
    static const char *const names[] = {"title", "kernel", "pages", NULL};
    FshWordList rest = {0};
    FSH_PUSH(call->arena, rest, call->words[WHAT_WORD]);
    FSH_PUSH(call->arena, rest, call->words[FILE_WORD]);
    for (int i = FIRST_DETAIL; i < call->count; i++) {
        const FshWord *word = &call->words[i];
        const char *sign = word->text + strcspn(word->text, "=[{");
        if (*sign != '=' || strchr("\"'", *word->rest)) {
            FSH_PUSH(call->arena, rest, *word);
            continue;
        }
        int option = fsh_find_choice(fsh_arena_span(call->arena, word->text, sign), word->position,
                                     names, error);
        if (option < 0 ||
            (option == KERNEL && !read_kernel(call, word, sign + 1, subject, error)) ||
            (option == PAGES &&
             fsh_find_choice(sign + 1, word->position, (const char *[]){"all", NULL}, error) < 0))
            return false;
        *title = option == TITLE ? sign + 1 : *title;
        subject->shows_all |= option == PAGES;
    }
    call->words = rest.items;
    call->count = rest.count;
    return true;
}

static bool read_focus(FshCall *call, int first, FshSubject *subject, GError **error)
{
    for (int i = first; i < call->count; i++) {
        if (fsh_names_an_axis(call, call->words[i].text)) {
            FshAxis *axis = fsh_model_axis_argument(call, i, error);
            if (!axis)
                return false;
            FSH_PUSH(call->arena, subject->axes, axis);
        } else {
            FshTensor *tensor = fsh_live_tensor_argument(call, i, error);
            if (!tensor)
                return false;
            FSH_PUSH(call->arena, subject->tensors, tensor);
        }
    }
    return !subject->kernel ||
           fsh_kernel_views(fsh_palette_new(subject, FSH_MODE_PERMISSIVE)).count > 0 ||
           fsh_fail(error, FSH_ERROR_USAGE, "kernel %d has none of these; leave out `kernel=`",
                    subject->kernel);
}

static FshPicture *draw_fusion(FshCall *call, FshSubject *subject, GError **error)
{
    return read_focus(call, FIRST_DETAIL, subject, error) ? fsh_draw_fusion(subject) : NULL;
}

static FshPicture *draw_transforms(FshCall *call, FshSubject *subject, GError **error)
{
    return read_focus(call, FIRST_DETAIL, subject, error) ? fsh_draw_transforms(subject) : NULL;
}

static FshPicture *draw_graph(FshCall *call, FshSubject *subject, GError **error)
{
    FshMode mode = FSH_MODE_EXACT;
    bool has_mode = call->count > FIRST_DETAIL &&
                    !fsh_fusion_find(call->fusion, call->words[FIRST_DETAIL].text).tensor &&
                    !fsh_names_an_axis(call, call->words[FIRST_DETAIL].text);
    if ((has_mode && !fsh_mode_argument(call, FIRST_DETAIL, &mode, error)) ||
        !read_focus(call, FIRST_DETAIL + has_mode, subject, error))
        return NULL;
    return fsh_draw_val_graph(subject, mode);
}

static bool read_program(FshCall *call, FshSubject *subject, GError **error)
{
    return read_focus(call, FIRST_DETAIL, subject, error) &&
           (subject->program = fsh_session_program(call->session, call->reply, error));
}

static FshPicture *draw_loops(FshCall *call, FshSubject *subject, GError **error)
{
    return read_program(call, subject, error) ? fsh_draw_loops(subject) : NULL;
}

static FshPicture *draw_shared_memory(FshCall *call, FshSubject *subject, GError **error)
{
    return read_program(call, subject, error) ? fsh_draw_shared_memory(subject) : NULL;
}

static FshPicture *draw_chain(FshCall *call, FshSubject *subject, GError **error)
{
    if (call->count != FIRST_DETAIL + 3 || subject->kernel)
        return fsh_fail_null(error, FSH_ERROR_USAGE,
                             "`render why` takes a file, a mode and two axes, as in `render why "
                             "why.png loop T2[0] T4[0]`");
    FshMode mode;
    if (!fsh_mode_argument(call, FIRST_DETAIL, &mode, error))
        return NULL;
    FshAxis *a = fsh_model_axis_argument(call, FIRST_DETAIL + 1, error);
    FshAxis *b = a ? fsh_model_axis_argument(call, FIRST_DETAIL + 2, error) : NULL;
    return b ? fsh_draw_chain(subject, mode, a, b) : NULL;
}

static FshPicture *draw_diff(FshCall *call, FshSubject *subject, GError **error)
{
    if (call->count != FIRST_DETAIL + 1 || subject->kernel)
        return fsh_fail_null(error, FSH_ERROR_USAGE,
                             "`render diff` takes a file and a checkpoint, as in `render diff "
                             "diff.png before`");
    const FshDiff *diff = fsh_diff_argument(call, FIRST_DETAIL, error);
    return diff ? fsh_draw_diff(subject, diff, call->words[FIRST_DETAIL].text) : NULL;
}

static const struct {
    const char *name;
    FshPicture *(*draw)(FshCall *call, FshSubject *subject, GError **error);
} kinds[] = {
    {"graph", draw_graph}, {"fusion", draw_fusion},      {"transforms", draw_transforms},
    {"loops", draw_loops}, {"smem", draw_shared_memory}, {"why", draw_chain},
    {"diff", draw_diff},
};

/* The modes, then the other kinds. */
static int kind_argument(FshCall *call, GError **error)
{
    const char *choices[FSH_MODE_COUNT + G_N_ELEMENTS(kinds) + 1] = {0};
    for (int mode = 0; mode < FSH_MODE_COUNT; mode++)
        choices[mode] = fsh_mode_name(mode);
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        choices[FSH_MODE_COUNT + i] = kinds[i].name;
    return fsh_choice_argument(call, WHAT_WORD, choices, error);
}

static bool read_format(const FshWord *file, Format *format, GError **error)
{
    static const char *const endings[] = {
        [PNG] = ".png", [SVG] = ".svg", [PDF] = ".pdf", [DOT] = ".dot"};
    const char *ending =
        fsh_is_unnamed_stream(file->text) ? endings[DOT] : strrchr(file->text, '.');
    for (*format = PNG; ending && *format <= DOT; ++*format)
        if (g_ascii_strcasecmp(ending, endings[*format]) == 0)
            return true;
    return fsh_fail_at(error, file->position, FSH_ERROR_USAGE,
                       "cannot tell the format of '%s'; end it in .png, .svg, .pdf or .dot",
                       file->text);
}

/* The first page has the name that was given, and page 2 of a.png is a.page02.png. */
static const char *page_path(FshArena *arena, const char *path, int page)
{
    const char *ending = strrchr(path, '.');
    return page == 1 ? path
                     : fsh_arena_printf(arena, "%.*s.page%02d%s", (int)(ending - path), path, page,
                                        ending);
}

static GBytes *svg_of(const FshScene *slide)
{
    GString *svg = g_string_new("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n");
    fsh_append_svg(svg, slide, 0);
    return g_string_free_to_bytes(svg);
}

/* The contents of each file. All are made before any is written. */
static GPtrArray *contents_of(FshCall *call, const FshPicture *picture, const char *title,
                              Format format, GError **error)
{
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    int left_out = 0;
    FshSceneList slides = format == DOT && fsh_is_all_graphs(picture)
                              ? (FshSceneList){0}
                              : fsh_slides(picture, title, &left_out);
    fsh_reply_set(call->reply, "pages", json_integer(MAX(slides.count, 1)));
    if (left_out > 0)
        fsh_note(call->reply, "%s left out; `pages=all` draws them too, and `kernel=N` one kernel",
                 fsh_count_text(call->arena, left_out, "more page"));
    for (int i = 0; i < (format == PNG || format == SVG ? slides.count : 1); i++) {
        if (!fsh_keep_going(fsh_session_progress(call->session), error))
            return NULL;
        GBytes *bytes = format == PNG   ? fsh_png_of(slides.items[i], error)
                        : format == SVG ? svg_of(slides.items[i])
                        : format == PDF ? fsh_pdf_of(slides, error)
                                        : fsh_dot_of(picture, title, slides);
        if (!bytes)
            return NULL;
        g_ptr_array_add(files, bytes);
    }
    return g_steal_pointer(&files);
}

static bool write_files(FshCall *call, const GPtrArray *files, Format format, GError **error)
{
    const FshWord *file = &call->words[FILE_WORD];
    int count = (int)files->len;
    if (count > 1 && fsh_is_stream(file->text))
        return fsh_fail_at(error, file->position, FSH_ERROR_USAGE,
                           "this picture has %d pages, and a pipe takes one file; write a .pdf",
                           count);
    FshTextList paths =
        FSH_TABULATE(FshTextList, call->arena, i, count, page_path(call->arena, file->text, i + 1));
    for (int i = 0; i < count; i++) {
        size_t size;
        const void *bytes = g_bytes_get_data(g_ptr_array_index(files, i), &size);
        if (!fsh_write_user_file(call->session, paths.items[i], bytes, size, call->reply, error))
            return fsh_locate_error(error, file->position);
    }
    fsh_say_written(call, FILE_WORD);
    fsh_reply_set(call->reply, "files", FSH_JSON_ARRAY(path, paths, json_string(path)));
    if (count > 1)
        fsh_say(call->reply, "it is the first of %d pages; the last is %s", count, FSH_LAST(paths));
    const char *stale =
        format == PNG || format == SVG ? page_path(call->arena, file->text, count + 1) : NULL;
    if (stale && g_file_test(stale, G_FILE_TEST_EXISTS))
        fsh_note(call->reply, "%s is left from a longer picture, and is no part of this one",
                 stale);
    return true;
}

static bool render(FshCall *call, GError **error)
{
    int kind = kind_argument(call, error);
    Format format;
    FshSubject subject;
    const char *title = NULL;
    if (kind < 0 || !read_format(&call->words[FILE_WORD], &format, error) ||
        !fsh_begin_subject(call, &subject, error) || !read_options(call, &subject, &title, error))
        return false;
    const FshPicture *picture = NULL;
    if (kind >= FSH_MODE_COUNT)
        picture = kinds[kind - FSH_MODE_COUNT].draw(call, &subject, error);
    else if (read_focus(call, FIRST_DETAIL, &subject, error))
        picture = fsh_draw_groups_and_graph(&subject, (FshMode)kind);
    g_autoptr(GPtrArray) files = picture ? contents_of(call, picture, title, format, error) : NULL;
    return files && write_files(call, files, format, error);
}

static const FshCommand commands[] = {
    {"render",
     "MODE|fusion|transforms|loops|smem FILE [T|AXIS...] | graph FILE [MODE] [T|AXIS...] | "
     "why FILE MODE AXIS AXIS | diff FILE CHECKPOINT",
     render, .least_words = 2, .most_words = FSH_ANY_COUNT,
     .summary = "draw a picture on 16:9 slides, as .png, .svg, .pdf or .dot",
     .details =
         "A MODE draws its groups as a table, `graph` its ValGraph, `fusion` the flow of data, "
         "`transforms` each tensor from root to loop, `loops` the loop nest with buffers and "
         "barriers, `smem` shared memory over time, `why` the chain that maps two axes, and "
         "`diff` what changed since a checkpoint. One tensor or an axis draws its "
         "neighbourhood, and several tensors just those. Add `kernel=N` for one kernel, or "
         "`title=\"TEXT\"`. What does not fit one slide becomes an overview and numbered pages; "
         "`pages=all` draws more than 24.",
     .example =
         FSH_PICTURE_EXAMPLE "render loop loop.svg title=\"A sum\"\nrender transforms e.dot E"},
    {0},
};

const FshCommandFamily fsh_pictures_commands = {"Pictures", commands};
