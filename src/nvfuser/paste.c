/* A paste's kind and its line prefix both come from its anchors: words that only nvFuser's text
 * has, and that begin a line there. Whatever stands before an anchor is the prefix, be it a time,
 * a rank, a quotation mark or pytest's E. */
#include "nvfuser/paste.h"

typedef FSH_LIST(char *) LineList;

typedef struct {
    FshPasteKind kind;
    const char *clue; /* in every line that matches, and much faster to look for */
    const char *pattern;
} Anchor;

/* In order of preference. A repro is worth more than the dump in its error message, and less than
 * a log, which has the segments or the kernels too. */
static const Anchor anchors[] = {
    {FSH_PASTE_DUMP, "Segmented_Fusion Dump: --", "Segmented_Fusion Dump: --"},
    {FSH_PASTE_DUMP, "Codegen output for kernel", "=++ Codegen output for kernel"},
    {FSH_PASTE_PYTHON, ".add_output(", "\\b\\w++\\.add_output\\("},
    {FSH_PASTE_CPP, "put(", "\\b\\w++(\\(\\))?(\\.|->)add(Out|In)put\\("},
    {FSH_PASTE_DUMP, "%kernel", "(?<!// )%kernel(_math)? *\\{"},
    {FSH_PASTE_PYTHON, "=", "\\b\\w++ ?= ?\\w++\\.(define_tensor|from_pytorch)\\("},
    {FSH_PASTE_CPP, "Tensor",
     "\\b(auto|TensorView ?\\*) ?\\w++ = (make\\w*Tensor|TensorViewBuilder)\\("},
    {FSH_PASTE_DUMP, "[", "\\bT\\d++(_[gls]\\w*+)?\\[ ?([irbn?][A-Za-z.]++\\d++\\{|\\] *= )"},
    {FSH_PASTE_DUMP, "__global__", "__global__ void .*\\b(nvfuser_\\w++ *\\(|Tensor<)"},
    {FSH_PASTE_DUMP, "[",
     "^\\s*+([Tt]|[Tt][Vv])\\d++ ?[:=]? ?\\[ ?[IBib]\\d*+(, ?[IBib]?\\d*+)*+ ?\\]\\s*+$"},
};
static const Anchor *const sketch_anchor = &anchors[G_N_ELEMENTS(anchors) - 1];

static LineList split_lines(FshArena *arena, const char *text)
{
    if (g_str_has_prefix(text, "\xEF\xBB\xBF"))
        text += 3;
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    char *out = fsh_arena_alloc(arena, strlen(valid) + 1);
    LineList lines = {0};
    FSH_PUSH(arena, lines, out);
    for (const char *in = valid; *in; in++) {
        if (*in == '\n') {
            *out++ = '\0';
            FSH_PUSH(arena, lines, out);
        } else if (in[0] == '\xC2' && in[1] == '\xA0') { /* web pages indent with these */
            *out++ = ' ';
            in++;
        } else if (in[0] == '\033' && in[1] == '[') { /* a terminal's colour */
            in += 1 + strspn(in + 2, "0123456789;");
            in += in[1] == 'm';
        } else if (*in != '\r') {
            *out++ = *in;
        }
    }
    return lines;
}

/* Python's tracebacks quote source lines, which must not be read a second time. */
static void blank_tracebacks(LineList lines)
{
    for (int i = 0; i + 1 < lines.count; i++)
        if (strstr(lines.items[i], "File \"") && strstr(lines.items[i], "\", line ") &&
            !strstr(lines.items[i + 1], "Error: "))
            lines.items[i + 1][0] = '\0';
}

/* A script of fsh's may hold nvFuser's kernels. */
static bool opens_kernel_statement(const char *line)
{
    return g_str_has_prefix(fsh_first_word(line), "kernel ") && strstr(line, "\"\"\"");
}

/* How much of `line` looks like `prefix`, whatever its numbers and their padding; or 0. */
static int prefix_length(const char *line, const char *prefix)
{
    const char *at = line;
    for (prefix = fsh_first_word(prefix); *prefix; prefix = fsh_first_word(prefix)) {
        at = fsh_first_word(at);
        if (g_ascii_isdigit(*prefix) && g_ascii_isdigit(*at)) {
            prefix += strspn(prefix, "0123456789");
            at += strspn(at, "0123456789");
        } else if (*prefix++ != *at++) {
            return 0;
        }
    }
    return (int)(at - line);
}

/* A log's prefix is on the lines around it too. */
static bool is_shared(LineList lines, int place, const char *text)
{
    return (place > 0 && prefix_length(lines.items[place - 1], text)) ||
           (place + 1 < lines.count && prefix_length(lines.items[place + 1], text));
}

/* What stands before a tensor may be the sentence that quotes it. */
static bool is_prose(LineList lines, int place, const char *text)
{
    const char *rest = fsh_first_word(lines.items[place] + strlen(text));
    const char *next = place + 1 < lines.count ? lines.items[place + 1] : "";
    bool begins_entry = strstr(rest, "] =") || strstr(rest, ") =") ||
                        *fsh_first_word(next) == '=' || strstr(next, " domain");
    return *rest == 'T' && !begins_entry && !is_shared(lines, place, text);
}

/* What stands before an anchor may be code, as in `if (c) fusion.addOutput(t)`. */
static bool is_code(LineList lines, int place, const char *text)
{
    const char *word = fsh_first_word(text);
    return g_ascii_isalpha(*word) &&
           (!is_shared(lines, place, text) || strchr(";{", text[strlen(text) - 1]) ||
            g_str_has_prefix(word, "if ") || g_str_has_prefix(word, "for "));
}

/* The shortest text before a match, without the space after it; NULL if no line matches. */
static const char *find_prefix(FshArena *arena, LineList lines, const Anchor *anchor)
{
    g_autoptr(GRegex) regex = g_regex_new(anchor->pattern, G_REGEX_RAW, 0, NULL);
    bool is_dump = anchor->kind == FSH_PASTE_DUMP;
    const char *shortest = NULL;
    bool is_quoted = false;
    bool is_in_comment = false; /* C++'s, which may quote the repro that a test was made from */
    for (int i = 0; i < lines.count; i++) {
        const char *line = lines.items[i];
        g_autoptr(GMatchInfo) match = NULL;
        int length;
        is_in_comment =
            (is_in_comment || g_str_has_prefix(fsh_first_word(line), "/*")) && !strstr(line, "*/");
        if (is_in_comment || !strstr(line, anchor->clue) ||
            !g_regex_match(regex, line, 0, &match) || *fsh_first_word(line) == '#' ||
            !g_match_info_fetch_pos(match, 0, &length, NULL))
            continue;
        while (length > 0 && g_ascii_isspace(line[length - 1]))
            length--;
        g_autofree char *text = g_strndup(line, length);
        if (length == 0 || (!is_dump && is_code(lines, i, text)))
            return "";
        if (is_dump && is_prose(lines, i, text))
            is_quoted = true;
        else if (!shortest || (size_t)length < strlen(shortest))
            shortest = fsh_arena_strdup(arena, text);
    }
    return shortest || !is_quoted ? shortest : "";
}

static int cut_prefix(char *line, const char *prefix)
{
    if (strcmp(prefix, "+") == 0) { /* a diff: keep what it adds and what it leaves */
        if (*line == '+' || *line == '-')
            *line = *line == '+' ? ' ' : '\0';
        return 0;
    }
    if (strcmp(prefix, "...") == 0 && g_str_has_prefix(line, ">>>"))
        return 3;
    return prefix_length(line, prefix);
}

/* The tag by which a launcher tells its processes apart, before the column `end`; or NULL. */
static char *writer_of(const GRegex *tags, const char *line, int end)
{
    g_autoptr(GMatchInfo) match = NULL;
    return g_regex_match_full(tags, line, end, 0, 0, &match, NULL) ? g_match_info_fetch(match, 0)
                                                                   : NULL;
}

/* Keeps the lines of the first process to write an anchor. A tag that never comes again is only a
 * line's number. */
static const char *keep_one_writer(FshArena *arena, LineList lines, const char *prefix,
                                   const char *pattern)
{
    g_autoptr(GRegex) tags = g_regex_new("(?i)(rank|pid|worker|proc\\w*)[ =:_-]{0,2}\\d++|"
                                         "\\[(default)?\\d++(,\\d++)?\\]|^\\s*\\d++:(?!\\d)",
                                         G_REGEX_RAW, 0, NULL);
    g_autoptr(GRegex) anchor = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    g_autoptr(GPtrArray) writers = g_ptr_array_new_with_free_func(g_free);
    const char *kept = NULL;
    FSH_EACH (line, lines) {
        char *writer = writer_of(tags, line, prefix_length(line, prefix));
        g_ptr_array_add(writers, writer);
        if (writer && !kept && g_regex_match(anchor, line, 0, NULL))
            kept = writer;
    }
    int own = 0;
    int others = 0;
    for (int i = 0; kept && i < lines.count; i++)
        if (writers->pdata[i])
            ++*(strcmp(writers->pdata[i], kept) == 0 ? &own : &others);
    if (own < 2 || !others)
        return NULL;
    for (int i = 0; i < lines.count; i++)
        if (writers->pdata[i] && strcmp(writers->pdata[i], kept) != 0)
            lines.items[i][0] = '\0';
    return fsh_arena_strdup(arena, kept);
}

static bool is_fence(const char *line)
{
    return g_str_has_prefix(fsh_first_word(line), "```") ||
           g_str_has_prefix(fsh_first_word(line), "~~~");
}

FshPaste fsh_paste_read(FshArena *arena, const char *text, FshPasteKind wanted)
{
    LineList lines = split_lines(arena, text);
    blank_tracebacks(lines);
    FshPaste paste = {.kind = FSH_PASTE_NONE};
    const char *prefix = NULL;
    bool is_script = FSH_ANY(line, lines, opens_kernel_statement(line));
    for (size_t i = 0; i < G_N_ELEMENTS(anchors) && !prefix && !is_script; i++) {
        const Anchor *anchor = &anchors[i];
        if ((!wanted || wanted == anchor->kind) && strstr(text, anchor->clue) &&
            (prefix = find_prefix(arena, lines, anchor))) {
            paste.kind = anchor->kind;
            paste.is_sketch = anchor == sketch_anchor;
            paste.writer = *prefix ? keep_one_writer(arena, lines, prefix, anchor->pattern) : NULL;
        }
    }
    paste.has_dump_too = prefix && paste.kind != FSH_PASTE_DUMP && strstr(text, "%kernel");

    g_autoptr(GString) kept = g_string_new(NULL);
    FSH_EACH (line, lines) {
        int shift = prefix ? cut_prefix(line, prefix) : 0;
        FSH_PUSH(arena, paste.shifts, shift);
        if (!is_fence(line + shift))
            g_string_append(kept, line + shift);
        g_string_append_c(kept, '\n');
    }
    paste.text = fsh_arena_strdup(arena, kept->str);
    return paste;
}

FshPosition fsh_paste_position(const FshPaste *paste, int line, int offset)
{
    if (paste->lines.count)
        line = paste->lines.items[MIN(line, paste->lines.count) - 1];
    int shift = line <= paste->shifts.count ? paste->shifts.items[line - 1] : 0;
    return (FshPosition){line, offset + shift + 1};
}

FshPasteKind fsh_paste_kind(const char *text)
{
    g_autoptr(FshArena) arena = fsh_arena_new();
    return fsh_paste_read(arena, text, FSH_PASTE_NONE).kind;
}

const char *fsh_paste_kind_name(FshPasteKind kind)
{
    static const char *const names[] = {"text", "Python repro", "IR dump", "C++ test"};
    return names[kind];
}
