/* Each line goes to the part that is being printed. nvFuser's threads write to one stream, so a
 * dump may be broken off, even inside a line, by another thread's dump or kernel:
 *
 *     %kernel {                       the first thread
 *       ... -> iS9{4}
 *         Inputs:                     the second begins, after the first one's indentation
 *     ...
 *     } // %kernel
 *     Split: iS9{4} by ...            the first goes on
 *
 * So the open dumps are a stack, and a dump that ends hands over to the one that it interrupted.
 * Threads that take turns more often defeat this. The dump reader then finds that what the dumps
 * repeat does not agree, and the log is refused. */
#include "nvfuser/log/outline.h"

enum { MOST_EXCEPTION_LINES = 60 };

typedef enum { BEFORE, INPUTS, OUTPUTS, BODY, TRANSFORMS } Section;

typedef struct {
    FshPrint *print;
    GString *text;
    Section section;
    int indent;
    bool has_body;
    bool is_body_empty;
    bool is_mid_line;
} Open;

typedef struct {
    FshArena *arena;
    const FshPaste *paste;
    FshLogList logs;
    FshLog *log;
    FSH_LIST(Open *) parts;
    FSH_LIST(Open *) interrupted;
    Open *open;               /* or NULL */
    bool ends_all;            /* each dump has its last line, so one that lacks it yet will go on */
    bool awaits_whole;        /* a title says that the next dump is not a segment */
    bool has_segments;        /* of the present fusion */
    bool in_parameters;       /* of a scheduler, where a launch is only a wish */
    FshPrintedLaunch *launch; /* whose arguments are being listed, or NULL */
    const char *at;           /* the next line */
    int line;                 /* the number of the last one taken */
} Outliner;

/* NULL past the last. */
static char *take_line(Outliner *outliner)
{
    const char *start = outliner->at;
    if (!*start)
        return NULL;
    const char *end = strchrnul(start, '\n');
    outliner->at = end + (*end == '\n');
    outliner->line++;
    return fsh_arena_span(outliner->arena, start, end);
}

static bool is_line(const char *word, const char *text)
{
    return g_str_has_prefix(word, text) && !*fsh_first_word(word + strlen(text));
}

static void begin_log(Outliner *outliner)
{
    outliner->log = FSH_NEW(outliner->arena, FshLog);
    FSH_PUSH(outliner->arena, outliner->logs, outliner->log);
    outliner->has_segments = false;
    outliner->interrupted.count = 0;
}

static bool is_unfinished(const Outliner *outliner)
{
    const Open *open = outliner->open;
    return open && outliner->ends_all && open->print->has_heading && !open->print->is_closed &&
           open->print->kind != FSH_PRINTS_GROUP;
}

static void free_text(void *text)
{
    g_string_free(text, true);
}

static void begin_print(Outliner *outliner)
{
    if (is_unfinished(outliner)) {
        FSH_PUSH(outliner->arena, outliner->interrupted, outliner->open);
        outliner->log->is_tangled = true;
    }
    if (outliner->log->launches.count || (outliner->awaits_whole && outliner->has_segments))
        begin_log(outliner);
    Open *open = outliner->open = FSH_NEW(outliner->arena, Open);
    open->print = FSH_NEW(outliner->arena, FshPrint);
    open->print->kind = FSH_PRINTS_MATH;
    open->print->text = (FshPaste){FSH_PASTE_DUMP, .shifts = outliner->paste->shifts};
    open->text = fsh_arena_adopt(outliner->arena, g_string_new(NULL), free_text);
    FSH_PUSH(outliner->arena, outliner->parts, open);
    FSH_PUSH(outliner->arena, outliner->log->prints, open->print);
}

/* Something that is no dump begins. */
static void leave_print(Outliner *outliner)
{
    if (is_unfinished(outliner))
        outliner->log->is_tangled = true;
    else
        outliner->open = NULL;
}

static void append(Outliner *outliner, const char *text, size_t length, bool ends_line)
{
    Open *open = outliner->open;
    if (!open->is_mid_line)
        FSH_PUSH(outliner->arena, open->print->text.lines, outliner->line);
    g_string_append_len(open->text, text, (ssize_t)length);
    if (ends_line)
        g_string_append_c(open->text, '\n');
    open->is_mid_line = !ends_line;
}

static Section heading_of(const char *word)
{
    if (g_str_has_prefix(word, "%kernel"))
        return BODY;
    if (g_str_has_prefix(word, "Inputs:") || is_line(word, "inputs:"))
        return INPUTS;
    return g_str_has_prefix(word, "Outputs:") || is_line(word, "outputs:") ? OUTPUTS : BEFORE;
}

static void read_heading(Outliner *outliner, const char *line, Section section)
{
    const char *word = fsh_first_word(line);
    Open *open = outliner->open;
    if (open && open->is_body_empty && section == INPUTS && !outliner->ends_all) {
        outliner->log->prints.count--; /* an empty body is no dump */
        open = outliner->open = NULL;
    }
    bool is_titled = open && open->print->kind == FSH_PRINTS_GROUP && !open->has_body;
    bool is_first = open && !open->print->has_heading && !outliner->awaits_whole &&
                    !outliner->log->launches.count;
    if (!open || open->has_body || (section == INPUTS && !is_titled && !is_first))
        begin_print(outliner);
    open = outliner->open;
    FshPrint *print = open->print;
    if (outliner->awaits_whole)
        print->kind = FSH_PRINTS_WHOLE;
    if (section == BODY && print->kind == FSH_PRINTS_MATH && !strstr(word, "_math"))
        print->kind = FSH_PRINTS_SCHEDULE;
    outliner->has_segments |= print->kind != FSH_PRINTS_WHOLE;
    outliner->awaits_whole = outliner->in_parameters = false;
    print->has_heading = true;
    open->section = section;
    open->indent = (int)(word - line);
    /* A group's operations follow its outputs, without a heading. */
    open->has_body = section == BODY || *word == 'o';
    open->is_body_empty = section == BODY;
    append(outliner, line, strlen(line), true);
}

static const char *leading_name(FshArena *arena, const char *word)
{
    size_t length = *word == 'T' ? 1 + strspn(word + 1, "0123456789") : strcspn(word, " ,");
    return fsh_arena_span(arena, word, word + length);
}

static void read_dump_line(Outliner *outliner, const char *line)
{
    Open *open = outliner->open;
    FshPrint *print = open->print;
    const char *word = fsh_first_word(line);
    bool is_indented = word - line > open->indent;
    append(outliner, line, strlen(line), true);
    open->is_body_empty &= !*word;
    if (*word && !is_indented && open->section == OUTPUTS && open->has_body)
        open->section = BODY;
    if (!*word || print->is_closed)
        return;
    if (g_str_has_prefix(word, "TransformPrinter"))
        open->section = TRANSFORMS;
    else if (g_str_has_prefix(word, "group id: "))
        print->group = (int)CLAMP(g_ascii_strtoll(strchr(word, ':') + 1, NULL, 10), 0, G_MAXINT16);
    else if (open->section == INPUTS)
        FSH_PUSH(outliner->arena, print->inputs, leading_name(outliner->arena, word));
    else if (open->section == OUTPUTS)
        FSH_PUSH(outliner->arena, print->outputs, leading_name(outliner->arena, word));
    else if (open->section == BODY && !is_indented && word[*word == '(' ? 2 : 0] == 'T')
        FSH_PUSH(outliner->arena, print->defined, leading_name(outliner->arena, strchr(word, 'T')));
    print->is_closed = *word == '}' && open->has_body;
    if (print->is_closed && outliner->interrupted.count)
        outliner->open = outliner->interrupted.items[--outliner->interrupted.count];
}

/* In nvfuser_pointwise_f0_c1_r0_g2, the fusion is `_f0_c1_r0` and the group is 2. */
static const char *group_suffix(const char *name)
{
    const char *suffix = strrchr(name, '_');
    return suffix && suffix[1] == 'g' && g_ascii_isdigit(suffix[2]) ? suffix : NULL;
}

static bool is_same_fusion(const char *a, const char *b)
{
    const char *starts[] = {g_strrstr(a, "_f"), g_strrstr(b, "_f")};
    if (!starts[0] || !starts[1] || !group_suffix(starts[0]))
        return true;
    return strncmp(starts[0], starts[1], (size_t)(group_suffix(starts[0]) - starts[0]) + 1) == 0;
}

/* It ends at the brace that closes its body. */
static void read_kernel(Outliner *outliner, const char *line)
{
    FshPrintedKernel kernel = {.line = outliner->line, .group = -1};
    const char *name = strstr(line, "void ");
    name = name ? name + strlen("void ") : "";
    if (strstr(name, "nvfuser_") && strstr(name, "nvfuser_") < strchrnul(name, '<'))
        name = strstr(name, "nvfuser_");
    kernel.name = fsh_arena_span(outliner->arena, name, name + strcspn(name, "( "));
    if (group_suffix(kernel.name))
        kernel.group =
            (int)MIN(g_ascii_strtoll(group_suffix(kernel.name) + 2, NULL, 10), G_MAXINT16);
    size_t indent = (size_t)(fsh_first_word(line) - line);
    g_autoptr(GString) text = g_string_new(NULL);
    for (int depth = 0; line; line = kernel.is_closed ? NULL : take_line(outliner)) {
        g_string_append(text, line + MIN(indent, (size_t)(fsh_first_word(line) - line)));
        g_string_append_c(text, '\n');
        for (const char *at = line; (at = strpbrk(at, "{}")); at++) {
            depth += *at == '{' ? 1 : -1;
            kernel.is_closed = depth <= 0;
        }
    }
    kernel.text = fsh_arena_strdup(outliner->arena, text->str);
    FshLog *log = outliner->log;
    if (log->kernels.count && !is_same_fusion(log->kernels.items[0]->name, kernel.name))
        begin_log(outliner);
    outliner->has_segments = true;
    FSH_PUSH(outliner->arena, outliner->log->kernels,
             fsh_arena_copy(outliner->arena, &kernel, sizeof kernel));
}

static bool opens_exception(const char *word)
{
    if (*word == 'T' && g_ascii_isdigit(word[1]))
        return false;
    return strstr(word, "INTERNAL ASSERT FAILED") || strstr(word, "Error: ") ||
           strstr(word, "C++ exception with description") || g_str_has_prefix(word, "what():");
}

static bool is_title(const char *word)
{
    static const char *const titles[] = {
        "Segment the fusion", "Segmented_Fusion Dump: -- Re-written", "Fusion before ",
        "Concretized Fusion", "Fusion IR after pre-segmenter",        "Fusion after ",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(titles); i++)
        if (g_str_has_prefix(word, titles[i]))
            return true;
    return false;
}

/* Its lines stay to be read, since a message may hold a dump. */
static void read_exception(Outliner *outliner, const char *first)
{
    Outliner ahead = *outliner;
    g_autoptr(GString) text = g_string_new(fsh_first_word(first));
    const char *line;
    for (int i = 0; i < MOST_EXCEPTION_LINES && (line = take_line(&ahead)); i++) {
        if (g_str_has_prefix(fsh_first_word(line), "frame #") || heading_of(fsh_first_word(line)))
            break;
        g_string_append_printf(text, "\n%s", line);
    }
    outliner->log->exception =
        (FshRemark){{outliner->line, 1}, fsh_arena_strdup(outliner->arena, g_strchomp(text->str))};
    if (outliner->open && outliner->open->print->is_closed)
        outliner->open = NULL;
}

static FshPrintedLaunch *add_launch(Outliner *outliner)
{
    FshPrintedLaunch *launch = FSH_NEW(outliner->arena, FshPrintedLaunch);
    *launch = (FshPrintedLaunch){.group = -1, .line = outliner->line};
    FSH_PUSH(outliner->arena, outliner->log->launches, launch);
    outliner->open = NULL;
    return launch;
}

/* The three dumps of a launch come in this order, and any may be missing. */
static bool read_launch_line(Outliner *outliner, const char *word)
{
    FshLog *log = outliner->log;
    FshPrintedLaunch *last = log->launches.count ? FSH_LAST(log->launches) : NULL;
    if (outliner->launch && fsh_read_argument_line(outliner->arena, outliner->launch, word))
        return true;
    outliner->launch = NULL;
    if (g_str_has_prefix(word, "Launch Parameters:")) {
        if (!outliner->in_parameters)
            fsh_read_launch_parameters(add_launch(outliner), word);
    } else if (g_str_has_prefix(word, "Arguments for ")) {
        outliner->launch = last && !last->has_arguments ? last : add_launch(outliner);
        fsh_read_arguments_heading(outliner->launch, word);
    } else if (g_str_has_prefix(word, "Index type: ")) {
        last = last && !last->index_bits ? last : add_launch(outliner);
        last->index_bits = strstr(word, "64") ? 64 : 32;
    } else {
        return false;
    }
    return true;
}

/* The rules of equals signs around a scheduler's parameters and around a kernel. */
static bool read_rule(Outliner *outliner, const char *word)
{
    if (!g_str_has_prefix(word, "=====") && !g_str_has_prefix(word, "// Codegen generated"))
        return false;
    outliner->in_parameters = strstr(word, "Parameters");
    if (outliner->in_parameters || strstr(word, "Stats") || strstr(word, "Properties") ||
        strstr(word, "Codegen"))
        leave_print(outliner);
    return true;
}

static void read_log_line(Outliner *outliner, const char *line)
{
    const char *broken = is_unfinished(outliner) ? strstr(line, "Inputs:") : NULL;
    if (broken && broken > line && outliner->open->has_body) {
        append(outliner, line, (size_t)(broken - line), false);
        line = broken;
    }
    const char *word = fsh_first_word(line);
    if (read_launch_line(outliner, word) || read_rule(outliner, word))
        return;
    if (!outliner->log->exception.text && opens_exception(word))
        read_exception(outliner, line);
    if (heading_of(word)) {
        read_heading(outliner, line, heading_of(word));
    } else if (is_title(word)) {
        outliner->awaits_whole = true;
    } else if (g_str_has_prefix(word, "g{(")) {
        begin_print(outliner);
        outliner->open->print->kind = FSH_PRINTS_GROUP;
        outliner->open->print->scheduler =
            fsh_arena_span(outliner->arena, word + 3, strchrnul(word, ')'));
    } else if (g_str_has_prefix(word, "__global__ ")) {
        leave_print(outliner);
        read_kernel(outliner, line);
    } else if (outliner->open) {
        read_dump_line(outliner, line);
    }
}

static int count_of(const char *text, const char *piece)
{
    int count = 0;
    for (; (text = strstr(text, piece)); text++)
        count++;
    return count;
}

FshLogList fsh_outline_log(FshArena *arena, const FshPaste *paste)
{
    Outliner outliner = {arena, paste, .at = paste->text};
    int ends = count_of(paste->text, "} // %kernel");
    outliner.ends_all = ends > 0 && count_of(paste->text, "%kernel") == 2 * ends;
    begin_log(&outliner);
    begin_print(&outliner);
    for (const char *line; (line = take_line(&outliner));)
        read_log_line(&outliner, line);
    FSH_EACH (part, outliner.parts)
        part->print->text.text = part->text->str;
    /* What comes before the first heading is a dump only if there is nothing else. */
    FshLog *first = outliner.logs.items[0];
    bool has_more = first->prints.count > 1 || first->kernels.count || outliner.logs.count > 1;
    if (has_more && !first->prints.items[0]->has_heading) {
        first->prints.items++;
        first->prints.count--;
    }
    return FSH_SELECT(arena, log, outliner.logs,
                      log->prints.count || log->kernels.count || log == FSH_LAST(outliner.logs));
}
