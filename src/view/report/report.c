/* Puts the report's sections together. Whatever a user wrote passes through put_text. */
#include "view/report/report.h"

#include "idmodel/promotion.h"
#include "ir/notation.h"
#include "view/code.h"
#include "view/picture/cells.h"
#include "view/report/page.h"

typedef struct {
    const FshReport *report;
    const FshSubject *subject;
    FshArena *arena;
    GString *html;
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

/* `dot` is NULL if the picture was refused, for the reason in `*refusal`, which this clears. */
static void put_picture(Page *page, const char *dot, FshMode mode, GError **refusal)
{
    g_autoptr(GBytes) bytes = dot ? fsh_render_picture(dot, FSH_SVG, refusal) : NULL;
    if (!bytes) {
        put_text(page, "<p class=\"refusal\">Left out; `render` says: ", (*refusal)->message,
                 "</p>\n");
        g_clear_error(refusal);
        return;
    }
    g_autofree char *file = g_strndup(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
    /* The page holds many pictures, so ids become data; and the titles are only nodes' names. */
    g_autoptr(GRegex) titles = g_regex_new("<title>[^<]*</title>|<!--.*?-->", G_REGEX_RAW, 0, NULL);
    g_autofree char *bare =
        g_regex_replace_literal(titles, strstr(file, "<svg"), -1, 0, "", 0, NULL);
    g_autoptr(GString) svg = g_string_new(bare);
    g_string_replace(svg, "<g id=\"", "<g data-id=\"", 0);
    put(page, "<figure data-mode=\"%s\">%s</figure>\n", fsh_mode_name(mode), svg->str);
}

static void put_group(Page *page, const FshPalette *palette, FshGroup group)
{
    FshAxisList members = fsh_group_members(page->arena, palette->graph, group);
    const FshAxis *first = members.items[0];
    put(page, "<tr><th><span class=\"chip\" style=\"background:%s\">G%d</span></th><td>",
        fsh_group_fill(palette, first), fsh_palette_number(palette, first));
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
    g_autoptr(GError) refusal = NULL;
    put(page, "<details data-mode=\"%s\"%s><summary>%s</summary>\n", fsh_mode_name(mode),
        mode == fsh_telling_mode(page->subject->fusion) ? " open" : "", fsh_mode_name(mode));
    put_picture(page, fsh_draw_groups(page->subject, mode, &refusal), mode, &refusal);
    put(page, "<table><tr><th>group</th><th>axes</th>%s</tr>\n",
        mode == FSH_MODE_LOOP ? "<th>promoted to</th>" : "");
    const FshPalette *palette = fsh_palette_new(page->subject, mode);
    FshIntList groups = fsh_graph_groups(page->arena, palette->graph);
    FSH_EACH (group, groups)
        if (palette->numbers[group] > 0)
            put_group(page, palette, group);
    put(page, "</table></details>\n");
}

static void put_model(Page *page)
{
    g_autoptr(GError) refusal = NULL;
    FshMode mode = fsh_telling_mode(page->subject->fusion);
    put(page, "<section id=\"groups\"><h2>Groups</h2>\n");
    put_groups(page, mode);
    for (FshMode other = 0; other <= FSH_MODE_LOOP; other++)
        if (other != mode)
            put_groups(page, other);
    put(page, "</section>\n<section id=\"transforms\"><h2>Transforms</h2>\n");
    put_picture(page, fsh_draw_transforms(page->subject, &refusal), mode, &refusal);
    put(page, "</section>\n<section id=\"fusion\"><h2>Flow</h2>\n");
    put_picture(page, fsh_draw_fusion(page->subject, &refusal), mode, &refusal);
    put(page, "</section>\n");
}

static void put_lowering(Page *page)
{
    const FshReport *report = page->report;
    g_autoptr(GError) refusal = NULL;
    put(page, "<section id=\"loops\"><h2>Loops</h2>\n");
    put_picture(page, fsh_draw_loops(page->subject, report->lowering, &refusal), FSH_MODE_LOOP,
                &refusal);
    put_text(page,
             "</section>\n<section id=\"allocations\"><h2>Allocations</h2>\n<pre class=\"answer\">",
             report->allocations, "</pre>\n");
    if (report->verdicts)
        put_text(page, "<details><summary>the verdict on each axis</summary><pre class=\"answer\">",
                 report->verdicts, "</pre></details>\n");
    put(page, "</section>\n<section id=\"shared\"><h2>Shared memory</h2>\n");
    bool uses_shared_memory =
        FSH_ANY(kernel, fsh_lowering_program(report->lowering)->kernels, kernel->shared.count > 0);
    if (uses_shared_memory)
        put_picture(page, fsh_draw_shared_memory(page->subject, report->lowering, &refusal),
                    FSH_MODE_LOOP, &refusal);
    put_text(page, "<pre class=\"answer\">", report->shared_memory, "</pre></section>\n");
    put_text(page, "<section id=\"profile\"><h2>Profile</h2>\n<pre class=\"answer\">",
             report->profile, "</pre></section>\n");
}

static void put_sources(Page *page, const FshListing *listing)
{
    put(page, "<aside><section id=\"script\"><h2>Script</h2><ol>\n");
    FSH_EACH (origin, page->report->script)
        put_text(page, "<li>", origin->text, "</li>\n");
    put(page, "</ol></section>\n<section id=\"kernel\"><h2>Kernel</h2><ol>\n");
    if (listing)
        FSH_EACH (line, listing->lines)
            put_text(page, "<li>", line, "</li>\n");
    put(page, "</ol>");
    if (!listing)
        put_text(page, "<p class=\"refusal\">It does not lower: ", page->report->failure, "</p>");
    put(page, "</section></aside>\n");
}

static void put_summary(Page *page)
{
    const FshLowering *lowering = page->report->lowering;
    if (!lowering) {
        put_text(page, "<p class=\"refusal\">It does not lower: ", page->report->failure, "</p>\n");
        return;
    }
    FSH_EACH (kernel, fsh_lowering_program(lowering)->kernels) {
        put_text(page, "<p><b>", kernel->name, "</b>: ");
        put_text(page, "", fsh_launch_text(page->arena, kernel), "</p>\n");
    }
    for (const char *const *note = fsh_lowering_notes(lowering); *note; note++)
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
    put(page,
        "<p id=\"status\" aria-live=\"polite\">Point at an axis to light up its group, its script "
        "lines and its kernel lines. Click to keep them lit.</p></header>\n");
}

static void put_behaviour(Page *page, const FshListing *listing)
{
    json_t *links = fsh_report_links(page->report, listing);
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
    Page page = {report, &report->subject, arena, g_string_new(NULL)};
    const FshListing *listing =
        report->lowering ? fsh_print_program(arena, fsh_lowering_program(report->lowering)) : NULL;
    put_head(&page);
    put(&page, "<main>\n");
    put_summary(&page);
    put_model(&page);
    if (listing)
        put_lowering(&page);
    put(&page, "</main>\n");
    put_sources(&page, listing);
    put_behaviour(&page, listing);
    put(&page, "</body></html>\n");
    return g_string_free_to_bytes(page.html);
}
