#include "view/picture/label.h"

#include "ir/composite.h"
#include "ir/op_text.h"

enum { MOST_NAME = 26, NAME_ENDING = 8, MOST_NUMBER = 24 };

static bool is_style(char character)
{
    return character >= FSH_UPRIGHT && character <= FSH_ITALIC;
}

static int columns_at(const char *at)
{
    return is_style(*at) ? 0 : 1 + g_unichar_iswide(g_utf8_get_char(at));
}

int fsh_label_columns(const char *label)
{
    int columns = 0;
    for (const char *at = label; *at; at = g_utf8_next_char(at))
        columns += columns_at(at);
    return columns;
}

double fsh_label_width(const char *label)
{
    return fsh_label_columns(label) * FSH_CHARACTER_WIDTH * FSH_TYPE_SIZE;
}

static const char *after_columns(const char *text, int columns)
{
    while (*text && (columns -= columns_at(text)) >= 0)
        text = g_utf8_next_char(text);
    return text;
}

const char *fsh_label_text(FshArena *arena, const char *text, int most)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    g_autoptr(GString) label = g_string_new(NULL);
    for (const char *at = valid; *at; at = g_utf8_next_char(at))
        g_string_append_unichar(label,
                                g_unichar_isprint(g_utf8_get_char(at)) ? g_utf8_get_char(at) : ' ');
    if (*after_columns(label->str, most)) {
        g_string_truncate(label, (gsize)(after_columns(label->str, most - 1) - label->str));
        g_string_append(label, "…");
    }
    return fsh_arena_strdup(arena, label->str);
}

FshTextList fsh_label_lines(FshArena *arena, const char *text, int width)
{
    FshTextList lines = {0};
    const char *rest = fsh_label_text(arena, text, G_MAXINT);
    do {
        const char *end = after_columns(rest, width);
        const char *space = *end ? g_strrstr_len(rest, end - rest, " ") : NULL;
        if (space && space - rest > width / 2)
            end = space + 1;
        FSH_PUSH(arena, lines, fsh_arena_span(arena, rest, end));
        rest = end;
    } while (*rest);
    return lines;
}

const char *fsh_styled(FshArena *arena, FshTextStyle style, const char *label)
{
    return fsh_arena_printf(arena, "%c%s%c", style, label, FSH_UPRIGHT);
}

FshTextRuns fsh_label_runs(FshArena *arena, const char *label)
{
    FshTextRuns runs = {0};
    FshTextStyle style = FSH_UPRIGHT;
    while (*label) {
        const char *end = label;
        while (*end && !is_style(*end))
            end++;
        if (end > label)
            FSH_PUSH(arena, runs, (FshTextRun){style, fsh_arena_span(arena, label, end)});
        style = *end ? (FshTextStyle)*end : style;
        label = end + (*end != '\0');
    }
    return runs;
}

const char *fsh_unstyled(FshArena *arena, const char *label)
{
    FshTextRuns runs = fsh_label_runs(arena, label);
    return FSH_JOIN(arena, run, runs, "", run.text);
}

const char *fsh_label_list(FshArena *arena, FshTextList labels, int most)
{
    int total = labels.count;
    int room = most - (int)strlen(fsh_arena_printf(arena, " +%d", total));
    int used = 0;
    for (labels.count = 0; labels.count < total; labels.count++) {
        used += fsh_label_columns(labels.items[labels.count]) + (labels.count > 0 ? 2 : 0);
        if (labels.count > 0 && used > (labels.count + 1 == total ? most : room))
            break;
    }
    const char *shown = fsh_join(arena, labels, ", ");
    return labels.count == total ? shown
                                 : fsh_arena_printf(arena, "%s +%d", shown, total - labels.count);
}

/* Tensors that are made from one another differ in their endings. */
const char *fsh_name_label(FshArena *arena, const FshTensor *tensor)
{
    const char *name = tensor->name;
    if (strlen(name) > MOST_NAME)
        name = fsh_arena_printf(arena, "%.*s…%s", MOST_NAME - NAME_ENDING - 1, name,
                                name + strlen(name) - NAME_ENDING);
    return fsh_styled(arena, FSH_BOLD, fsh_label_text(arena, name, MOST_NAME));
}

const char *fsh_names_label(FshArena *arena, FshTensorList tensors, int most)
{
    return fsh_label_list(
        arena, FSH_COLLECT(FshTextList, arena, tensor, tensors, fsh_name_label(arena, tensor)),
        most);
}

static const char *expression_of(FshArena *arena, const FshOp *op)
{
    return strstr(fsh_op_text(arena, op), " = ") + strlen(" = ");
}

static const char *operation_name(FshArena *arena, const FshOp *op)
{
    if (!op)
        return "input";
    if (op->kind == FSH_POINTWISE && !fsh_result(op)->has_root)
        return fsh_operator_info(op->op)->name;
    if (op->kind == FSH_REDUCTION && op->composite && op->composite->kind <= FSH_COMPOSITE_LINEAR)
        return "matmul";
    const char *text = expression_of(arena, op);
    return fsh_arena_span(arena, text, text + strcspn(text, "("));
}

typedef struct {
    const char *name;
    int count;
    int dullness;
} Tally;

/* What reduces or moves data says more than arithmetic, and that more than a copy. */
static int dullness(const FshOp *op)
{
    if (!op || op->kind == FSH_BROADCAST || op->kind == FSH_EXPAND || op->kind == FSH_SQUEEZE)
        return 3;
    if (op->kind != FSH_POINTWISE || fsh_result(op)->has_root)
        return 0;
    if (op->op == FSH_OP_SET || op->op == FSH_OP_CAST)
        return 3;
    return fsh_operator_info(op->op)->typing == FSH_TYPING_REAL ? 1 : 2;
}

const char *fsh_operations_label(FshArena *arena, FshTensorList tensors, int most)
{
    FSH_LIST(Tally) tallies = {0};
    FSH_EACH (tensor, tensors) {
        const char *name = operation_name(arena, tensor->definition);
        int at = 0;
        while (at < tallies.count && !g_str_equal(tallies.items[at].name, name))
            at++;
        if (at == tallies.count)
            FSH_PUSH(arena, tallies, (Tally){name, 0, dullness(tensor->definition)});
        tallies.items[at].count++;
    }
    FshTextList labels = {0};
    for (int level = 0; level <= dullness(NULL); level++)
        FSH_EACH (tally, tallies)
            if (tally.dullness == level)
                FSH_PUSH(arena, labels,
                         tally.count == 1
                             ? tally.name
                             : fsh_arena_printf(arena, "%s×%d", tally.name, tally.count));
    const char *list = fsh_label_list(arena, labels, most);
    const char *rest = strstr(list, " +");
    return rest ? fsh_arena_printf(arena, "%.*s …", (int)(rest - list), list) : list;
}

const char *fsh_definition_label(FshArena *arena, const FshTensor *tensor, int most)
{
    const char *name = fsh_name_label(arena, tensor);
    if (!tensor->definition)
        return fsh_arena_printf(arena, "%s input", name);
    const char *text = expression_of(arena, tensor->definition);
    /* A list of flags or sizes is the first thing to go. */
    const char *list = strstr(text, ", [");
    if (list && (int)strlen(text) > most)
        text = fsh_arena_printf(arena, "%.*s, …)", (int)(list - text), text);
    return fsh_arena_printf(arena, "%s = %s", name, fsh_label_text(arena, text, most));
}

bool fsh_is_long_extent(FshArena *arena, const FshScalar *extent, int most)
{
    return !extent->is_constant && (int)strlen(fsh_scalar_text(arena, extent)) > most;
}

const char *fsh_extent_label(FshArena *arena, const FshScalar *extent, int most)
{
    if (fsh_is_long_extent(arena, extent, most))
        return fsh_styled(arena, FSH_ITALIC, fsh_integer_text(arena, fsh_size(extent)));
    return fsh_label_text(arena, fsh_scalar_text(arena, extent), MOST_NUMBER);
}

const char *fsh_axis_label(FshArena *arena, const FshAxis *axis)
{
    const char *type = fsh_is_hardware_type(axis->parallel)
                           ? fsh_parallel_type_name(axis->parallel)
                           : fsh_parallel_type_label(axis->parallel);
    const char *extent = fsh_extent_label(arena, axis->extent, FSH_LONG_EXTENT);
    if (axis->expanded)
        extent = fsh_arena_printf(arena, "%s ex %s", extent,
                                  fsh_extent_label(arena, axis->expanded, FSH_LONG_EXTENT));
    const char kind = "irb"[axis->kind];
    return fsh_arena_printf(arena, "%c%s%d{%s}", kind, type, axis->number, extent);
}
