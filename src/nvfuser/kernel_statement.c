#include "nvfuser/kernel_statement.h"

#include "base/limits.h"
#include "base/word.h"
#include "ir/notation.h"
#include "lang/text.h"

static const char *extents_text(FshArena *arena, FshExtentList extents)
{
    return FSH_JOIN(arena, extent, extents, ", ", fsh_integer_text(arena, extent));
}

static const char *shape_text(FshArena *arena, const FshPassed *passed)
{
    FshTextList items =
        FSH_COLLECT(FshTextList, arena, size, passed->shape, fsh_integer_text(arena, size));
    if (passed->strides.count)
        FSH_PUSH(arena, items,
                 fsh_arena_printf(arena, "strides=[%s]", extents_text(arena, passed->strides)));
    return fsh_bracketed(arena, items);
}

const char *fsh_passed_text(FshArena *arena, const FshPassed *passed)
{
    switch (passed->kind) {
    case FSH_PASS_NAMED:
        return fsh_arena_printf(arena, "%s%s", passed->name,
                                passed->shape.count ? shape_text(arena, passed) : "");
    case FSH_PASS_ARRAY:
        return passed->strides.count ? fsh_arena_printf(arena, "_%s", shape_text(arena, passed))
                                     : shape_text(arena, passed);
    case FSH_PASS_PRIVATE:
        return fsh_arena_printf(arena, "private(%s%s)", passed->name,
                                passed->shape.count ? shape_text(arena, passed) : "");
    case FSH_PASS_LITERAL:
        return fsh_value_text(arena, fsh_dtype_is_real(passed->value.dtype)
                                         ? FSH_REAL(passed->value.real)
                                         : passed->value);
    case FSH_PASS_WORK:
        return fsh_arena_printf(arena, "work(%s)", extents_text(arena, passed->shape));
    case FSH_PASS_SEMAPHORES:
        return fsh_arena_printf(arena, "semaphores(%s)", extents_text(arena, passed->shape));
    }
    g_assert_not_reached();
}

static void append_dims(FshArena *arena, GString *text, const char *name, const int64_t *dims)
{
    if (dims[0] > 0)
        g_string_append_printf(text, " %s=[%s]", name,
                               extents_text(arena, (FshExtentList){(int64_t *)dims, 3, 0}));
}

static const char *words_text(FshArena *arena, const FshKernelStatement *kernel)
{
    g_autoptr(GString) text = g_string_new("kernel");
    append_dims(arena, text, "grid", kernel->grid);
    append_dims(arena, text, "block", kernel->block);
    if (kernel->shared)
        g_string_append_printf(text, " shared=%" PRId64, kernel->shared);
    if (kernel->is_wide)
        g_string_append(text, " index=i64");
    if (kernel->has_no_segment)
        g_string_append(text, " segment=none");
    if (kernel->arguments.count)
        g_string_append_printf(
            text, " arguments=[%s]",
            FSH_JOIN(arena, passed, kernel->arguments, ", ", fsh_passed_text(arena, &passed)));
    if (kernel->names.count)
        g_string_append_printf(text, " names=[%s]",
                               FSH_JOIN(arena, name, kernel->names, ", ",
                                        fsh_arena_printf(arena, "%s=%s", name.in_kernel,
                                                         name.in_session ? name.in_session : "_")));
    if (kernel->stamp)
        g_string_append_printf(text, " stamp=%s", kernel->stamp);
    return fsh_arena_strdup(arena, text->str);
}

const char *fsh_kernel_statement_text(FshArena *arena, const FshKernelStatement *kernel)
{
    g_autofree char *block = fsh_fenced_text(kernel->text);
    return fsh_arena_printf(arena, "%s %s", words_text(arena, kernel), block);
}

const char *fsh_kernel_statement_line(FshArena *arena, const FshKernelStatement *kernel)
{
    g_autofree char *encoded = g_uri_escape_string(kernel->text, "()[]{},;=+", false);
    return fsh_arena_printf(arena, "%s encoded=\"%s\"", words_text(arena, kernel), encoded);
}

typedef struct {
    FshArena *arena;
    FshKernelStatement *kernel;
    const char *text; /* after the word's = */
    FshPosition position;
    GError **error;
} Option;

static bool expected(const Option *option, FshPosition position, const char *what)
{
    return fsh_fail_at(option->error, position, FSH_ERROR_USAGE, "expected %s", what);
}

/* The items of a list; any other expression is its only item. */
static bool read_items(const Option *option, FshNodeList *items)
{
    const FshNode *node =
        fsh_parse_expression(option->arena, option->text, option->position, option->error);
    *items = (FshNodeList){0};
    if (node && node->kind == FSH_NODE_LIST)
        *items = node->children;
    else if (node)
        FSH_PUSH(option->arena, *items, node);
    return node;
}

static bool read_extents(const Option *option, FshNodeList nodes, int least, FshExtentList *extents)
{
    FSH_EACH (node, nodes) {
        if (node->kind != FSH_NODE_NUMBER || node->value.dtype != FSH_I64 ||
            node->value.integer < least)
            return fsh_fail_at(option->error, node->position, FSH_ERROR_USAGE,
                               "expected a whole number, %d or more", least);
        if (extents->count == FSH_MAX_RANK)
            return fsh_fail_at(option->error, node->position, FSH_ERROR_LIMIT,
                               "a tensor has at most %d axes", FSH_MAX_RANK);
        FSH_PUSH(option->arena, *extents, node->value.integer);
    }
    return true;
}

static bool read_dims(const Option *option, int64_t *dims)
{
    FshNodeList items;
    FshExtentList extents = {0};
    if (!read_items(option, &items) || !read_extents(option, items, 1, &extents))
        return false;
    for (int i = 0; i < 3; i++)
        dims[i] = i < extents.count ? extents.items[i] : 1;
    return (extents.count >= 1 && extents.count <= 3) ||
           expected(option, option->position, "one to three sizes, as in [128, 4]");
}

static bool read_grid(const Option *option)
{
    return read_dims(option, option->kernel->grid);
}

static bool read_block(const Option *option)
{
    return read_dims(option, option->kernel->block);
}

static bool read_shared(const Option *option)
{
    return g_ascii_string_to_signed(option->text, 10, 0, INT32_MAX, &option->kernel->shared,
                                    NULL) ||
           expected(option, option->position, "a number of bytes");
}

static bool read_index(const Option *option)
{
    option->kernel->is_wide = fsh_same_word(option->text, "i64");
    return option->kernel->is_wide || fsh_same_word(option->text, "i32") ||
           expected(option, option->position, "i32 or i64");
}

static bool read_segment(const Option *option)
{
    option->kernel->has_no_segment = fsh_same_word(option->text, "none");
    return option->kernel->has_no_segment || expected(option, option->position, "none");
}

static bool read_shape(const Option *option, FshNodeList nodes, FshPassed *passed)
{
    const FshNode *last = nodes.count ? FSH_LAST(nodes) : NULL;
    if (!last || last->kind != FSH_NODE_KEYWORD)
        return read_extents(option, nodes, 0, &passed->shape);
    const FshNode *strides = last->children.items[0];
    nodes.count--;
    if (!fsh_same_word(last->name, "strides") || strides->kind != FSH_NODE_LIST ||
        strides->children.count != nodes.count)
        return expected(option, last->position, "strides=[...], with a stride for each size");
    return read_extents(option, nodes, 0, &passed->shape) &&
           read_extents(option, strides->children, 0, &passed->strides);
}

static bool read_passed(const Option *option, const FshNode *node, FshPassed *passed)
{
    FshNodeList parts = node->children;
    const FshNode *first = parts.count ? parts.items[0] : NULL;
    if (node->kind == FSH_NODE_NAME) {
        *passed = (FshPassed){FSH_PASS_NAMED, .name = node->name};
        return true;
    }
    if (node->kind == FSH_NODE_NUMBER) {
        *passed = (FshPassed){FSH_PASS_LITERAL, .value = node->value};
        return true;
    }
    if (node->kind == FSH_NODE_OPERATOR && parts.count == 1 && g_str_equal(node->name, "-") &&
        first->kind == FSH_NODE_NUMBER && first->value.dtype != FSH_BOOL) {
        FshValue value = first->value;
        *passed = (FshPassed){FSH_PASS_LITERAL,
                              .value = value.dtype == FSH_F64
                                           ? FSH_REAL(-value.real)
                                           : (FshValue){FSH_I64, .integer = -value.integer}};
        return true;
    }
    if (node->kind == FSH_NODE_LIST) {
        *passed = (FshPassed){.kind = FSH_PASS_ARRAY};
        return read_shape(option, parts, passed);
    }
    if (node->kind == FSH_NODE_SUBSCRIPT && first && first->kind == FSH_NODE_NAME) {
        *passed = g_str_equal(first->name, "_") ? (FshPassed){.kind = FSH_PASS_ARRAY}
                                                : (FshPassed){FSH_PASS_NAMED, .name = first->name};
        return read_shape(option, (FshNodeList){parts.items + 1, parts.count - 1, 0}, passed);
    }
    bool is_call = node->kind == FSH_NODE_CALL && parts.count == 1;
    if (is_call && fsh_same_word(node->name, "private")) {
        if (!read_passed(option, first, passed))
            return false;
        bool is_named = passed->kind == FSH_PASS_NAMED;
        passed->kind = FSH_PASS_PRIVATE;
        return is_named || expected(option, first->position, "a name and sizes, as in T9[64, 128]");
    }
    if (is_call && (fsh_same_word(node->name, "work") || fsh_same_word(node->name, "semaphores"))) {
        *passed = (FshPassed){.kind = fsh_same_word(node->name, "work") ? FSH_PASS_WORK
                                                                        : FSH_PASS_SEMAPHORES};
        return read_extents(option, parts, 0, &passed->shape);
    }
    return expected(option, node->position,
                    "an argument: T0[64, 128], [64, 128], a scalar, work(N) or semaphores(N)");
}

static bool read_arguments(const Option *option)
{
    FshNodeList items;
    if (!read_items(option, &items))
        return false;
    FshPassedList *arguments = &option->kernel->arguments;
    *arguments = (FshPassedList){0};
    FSH_EACH (item, items) {
        FshPassed passed;
        if (!read_passed(option, item, &passed))
            return false;
        FSH_PUSH(option->arena, *arguments, passed);
    }
    return true;
}

static bool is_name(const char *text)
{
    return *text && !*fsh_name_end(text);
}

static bool read_names(const Option *option)
{
    static const char form[] = "the kernel's names with the session's, as in [T3=T12, T4=Sum]";
    const char *text = option->text;
    if (*text != '[' || !g_str_has_suffix(text, "]"))
        return expected(option, option->position, form);
    char *inside = fsh_arena_span(option->arena, text + 1, text + strlen(text) - 1);
    g_auto(GStrv) pairs = g_strsplit(g_strstrip(inside), ",", 0);
    option->kernel->names = (FshRenamingList){0};
    for (char **pair = pairs; *pair; pair++) {
        g_auto(GStrv) sides = g_strsplit(*pair, "=", 0);
        if (g_strv_length(sides) != 2 || !is_name(g_strstrip(sides[0])) ||
            !is_name(g_strstrip(sides[1])))
            return expected(option, option->position, form);
        FSH_PUSH(option->arena, option->kernel->names,
                 (FshRenaming){fsh_arena_strdup(option->arena, sides[0]),
                               g_str_equal(sides[1], "_")
                                   ? NULL
                                   : fsh_arena_strdup(option->arena, sides[1])});
    }
    return true;
}

static bool read_stamp(const Option *option)
{
    const char *text = option->kernel->stamp = fsh_arena_strdup(option->arena, option->text);
    return (*text && !text[strspn(text, "0123456789abcdef")]) ||
           expected(option, option->position, "the digits that `save` wrote");
}

static bool read_encoded(const Option *option)
{
    g_autofree char *text = g_uri_unescape_string(option->text, NULL);
    if (!text || !g_utf8_validate(text, -1, NULL))
        return expected(option, option->position, "the text as `export` wrote it");
    option->kernel->text = fsh_arena_strdup(option->arena, text);
    return true;
}

static const struct {
    const char *name;
    bool (*read)(const Option *option);
} options[] = {
    {"grid", read_grid},   {"block", read_block},         {"shared", read_shared},
    {"index", read_index}, {"arguments", read_arguments}, {"names", read_names},
    {"stamp", read_stamp}, {"encoded", read_encoded},     {"segment", read_segment},
};

static bool read_word(FshArena *arena, const FshWord *word, FshKernelStatement *kernel,
                      GError **error)
{
    const char *end = fsh_name_end(word->text);
    g_autofree char *name = g_strndup(word->text, (gsize)(end - word->text));
    FshPosition position = {word->position.line, word->position.column + (int)strlen(name) + 1};
    for (size_t i = 0; i < G_N_ELEMENTS(options) && *end == '='; i++)
        if (fsh_same_word(name, options[i].name))
            return options[i].read(&(Option){arena, kernel, end + 1, position, error});
    return fsh_fail_at(error, word->position, FSH_ERROR_USAGE,
                       "unexpected '%.40s'; a kernel has grid=, block=, shared=, index=, "
                       "arguments= and names=",
                       word->text);
}

bool fsh_read_kernel_words(FshArena *arena, const FshWord *words, int count,
                           FshKernelStatement *kernel, GError **error)
{
    for (int i = 0; i < count; i++)
        if (!read_word(arena, &words[i], kernel, error))
            return false;
    return true;
}
