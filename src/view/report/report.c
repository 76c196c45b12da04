/* Puts the report's sections together. Whatever a user wrote passes through put_text. */
#include "view/report/report.h"

#include "idmodel/promotion.h"
#include "ir/notation.h"
#include "lang/text.h"
#include "view/code.h"
#include "view/picture/formats.h"
#include "view/picture/kernel_view.h"
#include "view/picture/slides.h"
#include "view/report/page.h"

/* The page is 1,280 pixels wide, less its margins. Tall pieces only need scrolling to. */
#define ROOM ((FshPlanePoint){1220, 2400})

static const char *const owners[FSH_LOWERING_COUNT] = {"fsh", "nvFuser"};

typedef struct {
    const FshReport *report;
    const FshSubject *subject;
    FshArena *arena;
    GString *html;
    const int *kernel_numbers; /* by segment */
    int kernel_count;
    int figures; /* so far */
} Page;

static void put(Page *page, const char *format, ...) G_GNUC_PRINTF(2, 3);

static void put(Page *page, const char *format, ...)
{
    FSH_FORMATTED(text, format);
    g_string_append(page->html, text);
}

static void put_text(Page *page, const char *before, const char *text, const char *after)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    g_autofree char *escaped = g_markup_escape_text(valid, -1);
    put(page, "%s%s%s", before, escaped, after);
}

static void put_figure(Page *page, const FshScene *scene, const char *attributes)
{
    put(page, "<figure %s>", attributes);
    fsh_append_svg(page->html, scene, page->figures++);
    put(page, "</figure>\n");
}

static void put_picture(Page *page, const FshPicture *picture)
{
    put(page, "<div data-mode=\"%s\">\n", fsh_mode_name(picture->mode));
    put_figure(page, fsh_legend_scene(picture), "class=\"legend\"");
    FSH_EACH (section, picture->sections) {
        FshSceneList scenes = fsh_section_scenes(picture, &section);
        FSH_EACH (scene, scenes)
            put_figure(page, scene,
                       fsh_arena_printf(page->arena, "data-kernel=\"%d\"",
                                        section.kernel->numbers.items[0]));
    }
    put(page, "</div>\n");
}

static void put_group(Page *page, const FshPalette *palette, FshGroup group)
{
    FshAxisList members = fsh_group_members(page->arena, palette->graph, group);
    const FshAxis *first = members.items[0];
    bool *is_in = FSH_NEW_ARRAY(page->arena, bool, page->kernel_count + 1);
    FSH_EACH (axis, members)
        if (axis->tensor && !axis->tensor->is_input)
            is_in[page->kernel_numbers[axis->tensor->segment]] = true;
    put(page, "<tr data-kernel=\"");
    for (int number = 1; number <= page->kernel_count; number++)
        if (is_in[number])
            put(page, "%d ", number);
    put(page, "\"><th>G%d</th><td>", fsh_look_of(palette, first)->number);
    FSH_EACH (axis, members) {
        put(page, "<span class=\"axis\" tabindex=\"0\" data-axis=\"%d\">", axis->id);
        put_text(page, "", fsh_axis_reference(page->arena, axis), "</span> ");
    }
    put(page, "</td>");
    if (palette->mode == FSH_MODE_LOOP) {
        const FshAxis *promotion = fsh_promotion(page->subject->model, first);
        put_text(page, "<td>", promotion ? fsh_axis_text(page->arena, promotion) : "nothing",
                 "</td>");
    }
    put(page, "</tr>\n");
}

static void put_groups(Page *page, FshMode mode)
{
    put(page, "<details data-mode=\"%s\"%s><summary>%s</summary>\n", fsh_mode_name(mode),
        mode == fsh_telling_mode(page->subject->fusion) ? " open" : "", fsh_mode_name(mode));
    put_picture(page, fsh_draw_groups(page->subject, mode));
    put_picture(page, fsh_draw_val_graph(page->subject, mode));
    put(page,
        "<details><summary>the members of each group</summary>\n"
        "<table><tr><th>group</th><th>axes</th>%s</tr>\n",
        mode == FSH_MODE_LOOP ? "<th>promoted to</th>" : "");
    const FshPalette *palette = fsh_palette_new(page->subject, mode);
    FshIntList groups = fsh_graph_groups(page->arena, palette->graph);
    FSH_EACH (group, groups)
        if (fsh_group_size(palette->graph, group) > 1)
            put_group(page, palette, group);
    put(page, "</table></details></details>\n");
}

static void put_model(Page *page)
{
    FshMode mode = fsh_telling_mode(page->subject->fusion);
    put(page, "<section id=\"fusion\"><h2>Flow</h2>\n");
    put_picture(page, fsh_draw_fusion(page->subject));
    put(page, "</section>\n<section id=\"groups\"><h2>Groups</h2>\n");
    put_groups(page, mode);
    for (FshMode other = 0; other <= FSH_MODE_LOOP; other++)
        if (other != mode)
            put_groups(page, other);
    put(page, "</section>\n<section id=\"transforms\"><h2>Transforms</h2>\n");
    put_picture(page, fsh_draw_transforms(page->subject));
    put(page, "</section>\n");
}

static FshKernelViews kernels_of(const Page *page, const FshProgram *program)
{
    FshSubject *subject = fsh_arena_copy(page->arena, page->subject, sizeof *subject);
    subject->program = program;
    FshKernelViews views = fsh_kernel_views(fsh_palette_new(subject, FSH_MODE_LOOP));
    return FSH_SELECT(page->arena, view, views, view->code);
}

/* The number of the kernel whose name is a word of `line`, or 0. */
static int kernel_named(FshKernelViews kernels, const char *line)
{
    FSH_EACH (kernel, kernels) {
        const char *name = strstr(line, kernel->code->name);
        if (name && fsh_name_end(name) == name + strlen(kernel->code->name))
            return kernel->numbers.items[0];
    }
    return 0;
}

/* What follows a line that names a kernel is about that kernel. */
static void put_answer(Page *page, const char *answer, const FshProgram *program)
{
    FshKernelViews kernels = kernels_of(page, program);
    g_auto(GStrv) lines = g_strsplit(answer, "\n", 0);
    put(page, "<pre><span class=\"answer\">");
    for (char **line = lines; *line; line++) {
        int number = kernel_named(kernels, *line);
        if (number > 0)
            put(page, "</span><span class=\"answer\" data-kernel=\"%d\">", number);
        put_text(page, "", *line, line[1] ? "\n" : "");
    }
    put(page, "</span></pre>\n");
}

static void put_allocations(Page *page, const char *whose)
{
    const FshReport *report = page->report;
    put(page, "<section id=\"allocations\"><h2>Allocations</h2>\n%s", whose);
    put_answer(page, report->allocations, fsh_lowering_program(report->lowering));
    if (report->verdicts.count > 0) {
        put(page, "<details><summary>the verdict on each axis</summary>\n");
        FSH_EACH (verdict, report->verdicts) {
            put(page, "<pre class=\"answer\" data-kernel=\"%d\">",
                page->kernel_numbers[verdict.tensor->segment]);
            put_text(page, "", verdict.text, "</pre>\n");
        }
        put(page, "</details>\n");
    }
    put(page, "</section>\n");
}

static void put_lowering(Page *page)
{
    const FshReport *report = page->report;
    const FshProgram *program = page->subject->program;
    bool is_own = program == report->kernels[FSH_OWN_KERNELS].program;
    const char *whose =
        is_own ? "" : "<p class=\"note\">In fsh's lowering of the same schedule:</p>\n";
    if (program) {
        put(page, "<section id=\"loops\"><h2>Loops</h2>\n");
        put_picture(page, fsh_draw_loops(page->subject));
        put(page, "</section>\n");
    }
    if (report->lowering)
        put_allocations(page, whose);
    if (!program)
        return;
    put(page, "<section id=\"shared\"><h2>Shared memory</h2>\n");
    put_picture(page, fsh_draw_shared_memory(page->subject));
    if (report->lowering) {
        put(page, "%s", whose);
        put_answer(page, report->shared_memory, fsh_lowering_program(report->lowering));
    }
    put(page, "</section>\n<section id=\"profile\"><h2>Profile</h2>\n");
    put_answer(page, report->profile, program);
    put(page, "</section>\n");
}

/* Each statement has the number by which answers cite it: its line in its file. */
static void put_script(Page *page)
{
    put(page, "<section id=\"script\"><h2>Script</h2><ol>\n");
    const char *file = NULL;
    FSH_EACH (origin, page->report->script) {
        if (fsh_is_from_auto(origin))
            put(page, "<li class=\"unnumbered\"");
        else
            put(page, "<li value=\"%d\"", origin->line);
        if (g_strcmp0(file, origin->file) != 0 &&
            (file || page->subject->fusion->has_several_files))
            put_text(page, " data-file=\"", origin->file, "\"");
        file = origin->file;
        put_text(page, ">", origin->text, "</li>\n");
    }
    put(page, "</ol></section>\n");
}

/* A kernel's lines begin with the comments before its `__global__`. */
static void put_listing(Page *page, const FshProgram *program, const FshListing *listing)
{
    FshKernelViews kernels = kernels_of(page, program);
    const char *const *lines = listing->lines.items;
    int *numbers = FSH_NEW_ARRAY(page->arena, int, listing->lines.count);
    for (int i = 0, number = 0; i < listing->lines.count; i++) {
        int named = strstr(lines[i], "__global__") ? kernel_named(kernels, lines[i]) : 0;
        for (int earlier = i - 1; named && earlier >= 0 && g_str_has_prefix(lines[earlier], "//");
             earlier--)
            numbers[earlier] = named;
        numbers[i] = number = named ? named : number;
    }
    for (int i = 0; i < listing->lines.count; i++) {
        put(page, "<li value=\"%d\"", i + 1);
        if (numbers[i] > 0)
            put(page, " data-kernel=\"%d\"", numbers[i]);
        put_text(page, ">", lines[i], "</li>\n");
    }
}

static void put_sources(Page *page, const FshListing *const *listings)
{
    const FshReportedKernels *kernels = page->report->kernels;
    bool has_both = kernels[FSH_NVFUSER_KERNELS].program || kernels[FSH_NVFUSER_KERNELS].failure;
    put(page, "<aside>");
    put_script(page);
    for (int i = 0; i < 1 + has_both; i++) {
        put(page, "<section id=\"%s\" class=\"code\"><h2>%s%s</h2><ol>\n",
            i == FSH_OWN_KERNELS ? "kernel" : "nvfuser", has_both ? owners[i] : "",
            has_both ? "'s kernel" : "Kernel");
        if (listings[i])
            put_listing(page, kernels[i].program, listings[i]);
        put(page, "</ol>");
        if (!listings[i])
            put_text(page, "<p class=\"refusal\">It does not lower: ", kernels[i].failure, "</p>");
        put(page, "</section>\n");
    }
    put(page, "</aside>\n");
}

static void put_summary(Page *page)
{
    const FshReport *report = page->report;
    for (int i = 0; i < FSH_LOWERING_COUNT; i++) {
        const FshProgram *program = report->kernels[i].program;
        if (report->kernels[i].failure) {
            put(page, "<p class=\"refusal\">%s does not lower it: ", owners[i]);
            put_text(page, "", report->kernels[i].failure, "</p>\n");
        }
        FshKernelViews kernels = program && program == page->subject->program
                                     ? kernels_of(page, program)
                                     : (FshKernelViews){0};
        FSH_EACH (kernel, kernels) {
            int number = kernel->numbers.items[0];
            put(page, "<p class=\"launch\" data-kernel=\"%d\"><b>Kernel %d</b>, %s's ", number,
                number, owners[fsh_viewed_plan(page->subject, kernel) ? FSH_OWN_KERNELS : i]);
            put_text(page, "", kernel->code->name, ": ");
            put_text(page, "", fsh_launch_text(page->arena, kernel->code), "</p>\n");
        }
    }
    if (report->lowering)
        for (const char *const *note = fsh_lowering_notes(report->lowering); *note; note++)
            put_text(page, "<p class=\"note\">Note: ", *note, "</p>\n");
}

static void put_head(Page *page)
{
    g_autofree char *title = g_path_get_basename(page->report->name);
    *strrchr(title, '.') = '\0';
    put(page, "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
              "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
              "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
              "style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n");
    put_text(page, "<title>", title, "</title>\n");
    put(page, "<style>\n%s</style></head>\n<body data-mode=\"%s\">\n", fsh_report_style,
        fsh_mode_name(fsh_telling_mode(page->subject->fusion)));
    put_text(page, "<header><h1>", title, "</h1><nav></nav>\n");
    put(page, "<select id=\"filter\" aria-label=\"kernel\"%s><option value=\"\">All kernels",
        page->kernel_count > 1 ? "" : " hidden");
    for (int number = 1; number <= page->kernel_count; number++)
        put(page, "<option value=\"%d\">Kernel %d", number, number);
    put(page,
        "</select>\n<select id=\"dock\" aria-label=\"sources\"><option value=\"32vh\">Sources: "
        "small"
        "<option value=\"70vh\">Sources: large<option value=\"0px\">Sources: hidden</select>\n");
    put(page,
        "<p id=\"status\" aria-live=\"polite\">Point at an axis to light up its group, its script "
        "lines and its kernel lines; click to keep them lit. Ctrl and the wheel zoom a "
        "picture.</p></header>\n");
}

static void put_behaviour(Page *page, const FshListing *const *listings)
{
    json_t *links = fsh_report_links(page->report, listings);
    char *text = json_dumps(links, JSON_COMPACT);
    g_autoptr(GString) data = g_string_new(text);
    free(text);
    json_decref(links);
    g_string_replace(data, "<", "\\u003c", 0);
    put(page, "<script type=\"application/json\" id=\"links\">%s</script>\n<script>\n%s</script>\n",
        data->str, fsh_report_behaviour);
}

GBytes *fsh_report_page(const FshReport *report)
{
    FshArena *arena = report->subject.arena;
    FshSubject subject = report->subject;
    subject.room = ROOM;
    subject.shows_repeats = true;
    Page page = {report, &subject, arena, .html = g_string_new(NULL)};
    page.kernel_numbers = fsh_kernel_numbers(arena, subject.fusion, &page.kernel_count);
    const FshListing *listings[FSH_LOWERING_COUNT] = {0};
    for (int i = 0; i < FSH_LOWERING_COUNT; i++)
        if (report->kernels[i].program)
            listings[i] = fsh_print_program(arena, report->kernels[i].program);
    put_head(&page);
    put(&page, "<main>\n");
    put_summary(&page);
    put_model(&page);
    put_lowering(&page);
    put(&page, "</main>\n");
    put_sources(&page, listings);
    put_behaviour(&page, listings);
    put(&page, "</body></html>\n");
    return g_string_free_to_bytes(page.html);
}
