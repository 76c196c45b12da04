#include "nvfuser/dump/define.h"

#include "base/limits.h"
#include "ir/op_text.h"
#include "nvfuser/draft/assume.h"
#include "nvfuser/draft/guess.h"
#include "nvfuser/dump/input.h"
#include "nvfuser/dump/read.h"
#include "nvfuser/dump/reduction.h"
#include "nvfuser/dump/scalar.h"
#include "nvfuser/spelling.h"

typedef struct {
    FshDump *dump;
    FshArena *arena;
    const FshDumpOp *op;
    const FshTensor *output; /* the model */
    const char *operand;     /* the first one's name */
    FshTreeList arguments;
} Defining;

static const char *list_text(Defining *defining, FshTextList items)
{
    if (FSH_ANY(item, items, !item))
        return NULL;
    return fsh_bracketed(defining->arena, items);
}

/* `function(operand, [items])`, or NULL if an item is. */
static const char *call_with(Defining *defining, const char *function, FshTextList items)
{
    const char *list = list_text(defining, items);
    return list ? fsh_arena_printf(defining->arena, "%s(%s, %s)", function, defining->operand, list)
                : NULL;
}

static void push_integer(Defining *defining, FshTextList *list, int64_t value)
{
    FSH_PUSH(defining->arena, *list, fsh_arena_printf(defining->arena, "%" PRId64, value));
}

static FshAxisList operand_axes(Defining *defining)
{
    return fsh_draft_axes(defining->dump->draft, defining->operand);
}

static const char *unreadable(Defining *defining)
{
    fsh_draft_stop(defining->dump->draft, "the arguments of `%s` cannot be read",
                   defining->op->value->name);
    return NULL;
}

/* `Set`, `CpAsync.Permute` and the like. False if the operation is no copy. */
static bool read_copy_kind(const FshDumpOp *op, FshCopyKind *kind)
{
    if (op->value->kind != FSH_TREE_CALL)
        return false;
    const FshTree *callee = fsh_child(op->value, 0);
    if (callee->kind == FSH_TREE_MEMBER && strcmp(callee->name, "Permute") == 0)
        callee = fsh_child(callee, 0);
    return fsh_read_copy_kind(callee->name, kind);
}

static bool keep_copy_kind(Defining *defining, FshCopyKind kind)
{
    FshDraft *draft = defining->dump->draft;
    const FshTree *hint = fsh_dump_argument(defining->op, "cache_op");
    FshCacheOp cache = FSH_CACHE_DEFAULT;
    if (hint && !fsh_read_cache_op(hint->name, &cache))
        return fsh_draft_stop(draft, "`%s` is not a cache hint that fsh knows", hint->name);
    const char *name = defining->output->name;
    bool is_said = kind == fsh_draft_tensor(draft, name)->definition->copy_kind &&
                   (cache == FSH_CACHE_DEFAULT || cache == fsh_usual_cache_op(kind));
    return is_said ||
           fsh_draft_step(draft, FSH_DRAFT_DEFINES, fsh_copy_kind_step(name, kind, cache));
}

static const char *permute(Defining *defining)
{
    FshCopyKind kind;
    bool is_cut = read_copy_kind(defining->op, &kind) && kind == FSH_COPY_SEGMENT_SET;
    const FshTensor *output = defining->output;
    FshTextList dims = {0};
    bool moves = false;
    for (int i = 0; i < output->logical.count; i++) {
        int source = fsh_axis_position(output->root, output->logical.items[i]);
        moves |= source != i;
        push_integer(defining, &dims, source);
    }
    return moves || output->has_root
               ? call_with(defining, "permute", dims)
               : fsh_arena_printf(defining->arena, "%s(%s)", is_cut ? "segment_set" : "set",
                                  defining->operand);
}

/* Which of the `longer` axes the `shorter` lack. Older dumps print no flags. */
static void find_flags(Defining *defining, FshAxisList longer, FshAxisList shorter, bool *flags)
{
    const FshTree *printed = fsh_dump_argument(defining->op, "flags");
    bool fits = printed && printed->children.count == longer.count;
    for (int i = 0; fits && i < longer.count; i++) {
        flags[i] = fsh_is_among(fsh_child(printed, i)->name, "true 1");
        fits = !flags[i] || longer.items[i]->kind == FSH_AXIS_BROADCAST;
    }
    for (int i = 0, next = 0; !fits && i < longer.count; i++) {
        flags[i] = longer.items[i]->kind == FSH_AXIS_BROADCAST &&
                   (next == shorter.count || shorter.items[next]->kind != FSH_AXIS_BROADCAST);
        next += !flags[i] && next < shorter.count;
    }
}

static const char *broadcast(Defining *defining)
{
    bool flags[FSH_MAX_RANK];
    find_flags(defining, defining->output->logical, operand_axes(defining), flags);
    FshTextList words = FSH_TABULATE(FshTextList, defining->arena, i,
                                     defining->output->logical.count, flags[i] ? "true" : "false");
    return call_with(defining, "broadcast", words);
}

static const char *squeeze(Defining *defining)
{
    bool flags[FSH_MAX_RANK];
    FshAxisList axes = operand_axes(defining);
    find_flags(defining, axes, defining->output->logical, flags);
    FshTextList dims = {0};
    bool is_expanded = false;
    for (int i = 0; i < axes.count; i++)
        if (flags[i]) {
            push_integer(defining, &dims, i);
            is_expanded |= axes.items[i]->expanded != NULL;
        }
    return fsh_arena_printf(defining->arena, "squeeze(%s, %s%s)", defining->operand,
                            list_text(defining, dims), is_expanded ? ", expanded=true" : "");
}

static FshTextList output_shape(Defining *defining, bool only_expanded)
{
    FshTextList sizes = {0};
    FSH_EACH (axis, defining->output->logical) {
        const FshDumpAxis *printed = fsh_dump_axis(axis);
        /* Before "1 ex 8", an expanded axis had the extent itself. */
        bool stays = only_expanded &&
                     (axis->kind != FSH_AXIS_BROADCAST || !strcmp(printed->extent->name, "1"));
        FSH_PUSH(defining->arena, sizes,
                 printed->expanded ? fsh_dump_text(defining->dump, printed->expanded)
                 : stays           ? "-1"
                                   : fsh_dump_text(defining->dump, printed->extent));
    }
    return sizes;
}

static const char *expand(Defining *defining)
{
    return call_with(defining, "expand", output_shape(defining, true));
}

/* A shape of numbers alone tells how many elements the operand has. */
static void guess_elements(Defining *defining)
{
    FshAxisList axes = defining->output->logical;
    int64_t sizes[FSH_MAX_RANK];
    for (int dim = 0; dim < axes.count; dim++) {
        const FshTree *extent = fsh_dump_axis(axes.items[dim])->extent;
        if (extent->kind != FSH_TREE_NUMBER || !fsh_dump_value(defining->dump, extent, &sizes[dim]))
            return;
    }
    fsh_guess_reshape(defining->dump->draft, defining->operand, sizes, axes.count);
}

/* Assumed sizes grow until the reshape's factors divide them and leave more than 1. */
static const char *reshape(Defining *defining)
{
    FshTextList shape = output_shape(defining, false);
    guess_elements(defining);
    FSH_EACH (axis, defining->output->logical) {
        int64_t divisor = 2;
        int64_t factor;
        const FshTree *extent = fsh_dump_axis(axis)->extent;
        for (; axis->is_rfactor && fsh_is_among(extent->name, "ceilDiv /") &&
               extent->children.count > 1;
             extent = fsh_child(extent, extent->children.count - 2))
            if (fsh_dump_value(defining->dump, FSH_LAST(extent->children), &factor))
                divisor = MIN(divisor * CLAMP(factor, 1, INT32_MAX), INT32_MAX);
        while (extent->kind == FSH_TREE_OPERATOR)
            extent = FSH_LAST(extent->children);
        const FshScalar *symbol = fsh_fusion_find(fsh_draft_fusion(defining->dump->draft),
                                                  fsh_dump_key(defining->dump, extent))
                                      .scalar;
        if (symbol && divisor > 2)
            fsh_guess_multiple(defining->dump->draft, symbol, divisor);
    }
    return call_with(defining, "reshape", shape);
}

static const char *pad(Defining *defining)
{
    const FshTree *widths = fsh_dump_argument(defining->op, NULL);
    if (!widths || widths->children.count % 2)
        return unreadable(defining);
    FshTextList last_first = {0};
    for (int i = widths->children.count - 1; i >= 0; i--)
        FSH_PUSH(defining->arena, last_first,
                 fsh_dump_text(defining->dump, fsh_child(widths, i ^ 1)));
    const char *fill = defining->op->outputs.items[0]->fill;
    if (fill && g_ascii_isalpha(*fill))
        fill = fsh_dump_scalar(defining->dump, fill);
    const char *list = list_text(defining, last_first);
    if (!fill)
        fsh_draft_assume(defining->dump->draft,
                         "0 for what `pad` fills in, which a dump does not show");
    return list && fill
               ? fsh_arena_printf(defining->arena, "pad(%s, %s, %s)", defining->operand, list, fill)
               : call_with(defining, "pad", last_first);
}

static const char *slice(Defining *defining)
{
    const FshTree *ranges = fsh_dump_argument(defining->op, NULL);
    FshTextList bounds[2] = {{0}};
    if (!ranges)
        return unreadable(defining);
    for (int dim = 0; dim < ranges->children.count; dim++) {
        const FshTree *range = fsh_child(ranges, dim);
        int64_t stop;
        int64_t step = 1;
        if (range->children.count < 2 ||
            (range->children.count > 2 &&
             !fsh_dump_value(defining->dump, fsh_child(range, 2), &step)))
            return unreadable(defining);
        if (step != 1) {
            fsh_draft_stop(defining->dump->draft, "a slice's steps must be 1, here as in nvFuser");
            return NULL;
        }
        FshAxisList axes = operand_axes(defining);
        if (dim < axes.count && fsh_dump_value(defining->dump, fsh_child(range, 1), &stop) &&
            stop > fsh_size(axes.items[dim]->extent))
            fsh_guess_size(defining->dump->draft, axes.items[dim]->extent, stop);
        for (int i = 0; i < 2; i++)
            FSH_PUSH(defining->arena, bounds[i],
                     fsh_dump_text(defining->dump, fsh_child(range, i)));
    }
    const char *starts = list_text(defining, bounds[0]);
    const char *stops = list_text(defining, bounds[1]);
    return starts && stops ? fsh_arena_printf(defining->arena, "slice(%s, %s, %s)",
                                              defining->operand, starts, stops)
                           : NULL;
}

static const char *dtype_of_output(Defining *defining)
{
    FshDType dtype = FSH_F32;
    const char *word = defining->op->outputs.items[0]->dtype;
    FSH_EACH (argument, defining->arguments)
        word = !word && argument->kind == FSH_TREE_NAME && fsh_read_dtype(argument->name, &dtype)
                   ? argument->name
                   : word;
    fsh_read_dtype(word ? word : "float", &dtype);
    return fsh_dtype_name(dtype);
}

/* full({sizes}, value), iota(length, start, step, dtype), rng_uniform({sizes}, ...). */
static const char *factory(Defining *defining)
{
    const char *name = defining->op->value->name;
    bool is_iota = strcmp(name, "iota") == 0;
    int count = !strcmp(name, "full")                                           ? 1
                : is_iota || strstr(name, "_range") || strstr(name, "_general") ? 2
                                                                                : 0;
    if (defining->arguments.count <= count)
        return unreadable(defining);
    FshTextList items = {0};
    FSH_PUSH(defining->arena, items,
             is_iota ? fsh_dump_text(defining->dump, defining->arguments.items[0])
                     : list_text(defining, output_shape(defining, false)));
    for (int i = 1; i <= count; i++)
        FSH_PUSH(defining->arena, items,
                 fsh_dump_text(defining->dump, defining->arguments.items[i]));
    if (!list_text(defining, items))
        return NULL;
    if (g_str_has_prefix(name, "rng_")) {
        fsh_draft_note(defining->dump->draft,
                       "fsh draws its own random numbers, which are not nvFuser's");
        name = strstr(name, "normal") ? "normal" : "uniform";
    }
    return fsh_arena_printf(defining->arena, "%s(%s, %s%s)", name,
                            fsh_join(defining->arena, items, ", "), count ? "" : "0.0, 1.0, ",
                            dtype_of_output(defining));
}

/* Along the other axes, the indices are no longer than the table. */
static void guess_index_sizes(Defining *defining, const char *indices, int64_t looked_up)
{
    FshDraft *draft = defining->dump->draft;
    for (int dim = 0; dim < operand_axes(defining).count; dim++) {
        FshAxisList own = fsh_draft_axes(draft, indices);
        int64_t most = fsh_axis_size(operand_axes(defining).items[dim]);
        if (dim != looked_up && dim < own.count && fsh_axis_size(own.items[dim]) > most)
            fsh_guess_size(draft, own.items[dim]->extent, most);
    }
}

static const char *on_tensors(Defining *defining)
{
    const char *name = defining->op->value->name;
    const FshTree *dim = fsh_dump_argument(defining->op, "dim");
    FshTextList items = fsh_dump_names(defining->arena, defining->op->operands);
    if (fsh_dump_argument(defining->op, "max_norm")) {
        fsh_draft_stop(defining->dump->draft, "an embedding's `max_norm` is not supported");
        return NULL;
    }
    if (dim && !strstr(name, "elect") && items.count == 2)
        guess_index_sizes(defining, items.items[1], g_ascii_strtoll(dim->name, NULL, 10));
    if (dim) {
        FSH_PUSH(defining->arena, items, dim->name);
        name = strstr(name, "elect")   ? "index_select"
               : strstr(name, "ather") ? "gather"
                                       : "take_along_axis";
    }
    return fsh_arena_printf(defining->arena, "%s(%s)", name,
                            fsh_join(defining->arena, items, ", "));
}

static const char *attention(Defining *defining)
{
    FshDump *dump = defining->dump;
    bool is_backward = strcmp(defining->op->value->name, "sdpa") != 0;
    const FshTree *dropout = fsh_dump_argument(defining->op, "dropout_p");
    double probability = 0;
    if (dropout && (!fsh_dump_constant(dropout, &probability) || probability != 0)) {
        fsh_draft_stop(dump->draft, "attention with dropout is not supported");
        return NULL;
    }
    FshTextList items = fsh_dump_names(defining->arena, defining->op->operands);
    items.count = is_backward ? items.count : MIN(items.count, 3);
    static const char *const keywords[] = {"bias", "mask", "is_causal", "scale"};
    for (size_t i = 0; i < G_N_ELEMENTS(keywords); i++) {
        const FshTree *argument = fsh_dump_argument(defining->op, keywords[i]);
        const char *text = argument ? fsh_dump_text(dump, argument) : NULL;
        if (argument && !text)
            return NULL;
        if (text)
            FSH_PUSH(defining->arena, items,
                     fsh_arena_printf(defining->arena, "%s=%s", keywords[i], text));
    }
    return fsh_arena_printf(defining->arena, "sdpfa_%s(%s)", is_backward ? "bwd" : "fwd",
                            fsh_join(defining->arena, items, ", "));
}

/* It makes broadcasts into axes of their own, as a choice under a condition of that shape does. */
static const char *repeat(Defining *defining)
{
    const char *shape = list_text(defining, output_shape(defining, false));
    return shape ? fsh_arena_printf(defining->arena, "where(full(%s, true, bool), %s, %s)", shape,
                                    defining->operand, defining->operand)
                 : NULL;
}

/* It names the axis, not its place. */
static const char *select_one(Defining *defining)
{
    const FshTree *axis = fsh_dump_argument(defining->op, "axis");
    const FshTree *index = fsh_dump_argument(defining->op, "index");
    const FshMention *mention = axis ? axis->lexeme->mention : NULL;
    if (!mention || mention->name || !index || !defining->op->operands.count)
        return unreadable(defining);
    FshAxisList axes = fsh_visible_axes(defining->arena, &defining->op->operands.items[0]->model);
    int dim = 0;
    while (dim < axes.count && axes.items[dim]->number != mention->axes.items[0].number)
        dim++;
    const char *place = fsh_dump_text(defining->dump, index);
    return place ? fsh_arena_printf(defining->arena, "select(%s, %s, %d)", defining->operand, place,
                                    dim)
                 : NULL;
}

static const char *scan(Defining *defining)
{
    const FshTree *dim = fsh_dump_argument(defining->op, "dim");
    const FshTree *kind = fsh_dump_argument(defining->op, "op_type");
    const FshTree *first = fsh_dump_argument(defining->op, "init");
    FshOperator op;
    if (!dim || !kind || !first || !fsh_read_reduction(kind->name, &op))
        return unreadable(defining);
    const char *initial = fsh_dump_text(defining->dump, first);
    return initial ? fsh_arena_printf(defining->arena, "cum%s(%s, %s, %s)", fsh_reduction_name(op),
                                      defining->operand, dim->name, initial)
                   : NULL;
}

static const char *product_sum(Defining *defining)
{
    FshAxisList axes = defining->output->logical;
    FshTextList dims = {0};
    if (defining->op->operands.count != 2)
        return unreadable(defining);
    for (int i = 0; i < axes.count; i++)
        if (axes.items[i]->kind == FSH_AXIS_REDUCTION)
            push_integer(defining, &dims, i);
    return fsh_arena_printf(defining->arena, "sum(%s * %s, %s)", defining->operand,
                            defining->op->operands.items[1]->model.name, list_text(defining, dims));
}

static bool is_op(const FshDumpTensor *tensor, const char *names)
{
    return tensor->definition && fsh_is_among(tensor->definition->value->name, names) &&
           tensor->definition->operands.count > 0;
}

/* `cat` makes its own pads. Where they serve anything else, the sum of the pads is the same. */
static const char *cat(Defining *defining)
{
    const FshDumpOp *op = defining->op;
    FshTextList parts = {0};
    FSH_EACH (padded, op->operands)
        if (padded->is_waiting && is_op(padded, "pad"))
            FSH_PUSH(defining->arena, parts, padded->definition->operands.items[0]->model.name);
    if (parts.count == op->operands.count && parts.count)
        return fsh_arena_printf(defining->arena, "cat(%s, %s)", list_text(defining, parts),
                                FSH_LAST(defining->arguments)->name);
    fsh_draft_note(defining->dump->draft,
                   "a `cat` of tensors that are padded already is their sum");
    char *sum =
        (char *)fsh_join(defining->arena, fsh_dump_names(defining->arena, op->operands), ", ");
    return g_strdelimit(sum, ",", '+');
}

static const char *pointwise(Defining *defining)
{
    FshDumpTensorList operands = defining->op->operands;
    for (int i = 1; i < operands.count; i++)
        for (int j = 0; j < i && i < 3; j++)
            fsh_guess_alike(defining->dump->draft, operands.items[j]->model.name,
                            operands.items[i]->model.name);
    const FshTree *value = defining->op->value;
    const char *text = fsh_dump_text(defining->dump, value);
    if (text && operands.count == 0) /* a fill, as older dumps print it */
        return fsh_arena_printf(defining->arena, "full(%s, %s, %s)",
                                list_text(defining, output_shape(defining, false)), text,
                                dtype_of_output(defining));
    if (text && g_str_has_prefix(text, "cast(") && defining->op->outputs.items[0]->dtype)
        return fsh_arena_printf(defining->arena, "cast(%s, %s)", defining->operand,
                                dtype_of_output(defining));
    return text && value->kind == FSH_TREE_NAME ? permute(defining) : text;
}

static bool define(Defining *defining, FshTextList names)
{
    static const struct {
        const char *names;
        const char *(*write)(Defining *defining);
    } kinds[] = {
        {"transpose", permute},
        {"broadcast", broadcast},
        {"squeeze", squeeze},
        {"expand", expand},
        {"view reshape", reshape},
        {"pad", pad},
        {"slice", slice},
        {"cat", cat},
        {"select", select_one},
        {"scan", scan},
        {"sdpa sdpa_bwd", attention},
        {"repeat", repeat},
        {"mma", product_sum},
        {"full iota rng_uniform rng_uniform_range rng_normal_standard rng_normal_general", factory},
        {"index_select indexSelect take_along_axis takeAlongAxis torch_gather torchGather gather "
         "matmul linear embedding",
         on_tensors},
    };
    const FshTree *value = defining->op->value;
    if (fsh_is_among(value->name, "reduction Welford") && defining->op->operands.count)
        return fsh_dump_define_reduction(defining->dump, defining->op);
    FshCopyKind copy_kind;
    bool is_copy = read_copy_kind(defining->op, &copy_kind);
    const char *(*write)(Defining *) = is_copy ? permute : pointwise;
    for (size_t i = 0; i < G_N_ELEMENTS(kinds) && value->kind == FSH_TREE_CALL; i++)
        if (fsh_is_among(value->name, kinds[i].names))
            write = kinds[i].write;
    const char *text = write(defining);
    FshDraft *draft = defining->dump->draft;
    if (!text || !fsh_draft_define(draft, "%s = %s", fsh_join(defining->arena, names, ", "), text))
        return false;
    for (int i = 0; write == cat && i < defining->op->operands.count; i++)
        if (defining->op->operands.items[i]->is_waiting)
            fsh_draft_define(draft, "rename %s_%d %s", names.items[0], i + 1,
                             defining->op->operands.items[i]->model.name);
    return !is_copy || keep_copy_kind(defining, copy_kind);
}

/* Gives the tensor the name of one more unnamed step, which frees its own. NULL after a stop. */
static const char *set_aside(FshDump *dump, const char *name)
{
    const char *step;
    int number = 0;
    do
        step = fsh_arena_printf(dump->arena, "%s_%d", name, ++number);
    while (fsh_draft_tensor(dump->draft, step));
    return fsh_draft_define(dump->draft, "rename %s %s", name, step) ? step : NULL;
}

/* Where fsh's operation answers in another dtype than the printed one, it becomes the last of the
 * tensor's unnamed steps, and the tensor is a cast of it. */
static bool keep_dtype(FshDump *dump, const FshDumpTensor *printed)
{
    FshDraft *draft = dump->draft;
    const char *name = printed->model.name;
    const FshTensor *tensor = fsh_draft_tensor(draft, name);
    FshDType dtype;
    /* Attention's seed and offset are zeros here, of any dtype. */
    if (!tensor || !printed->dtype ||
        (!strcmp(printed->definition->value->name, "sdpa") && !strcmp(printed->dtype, "uint64_t")))
        return true;
    if (!fsh_read_dtype(printed->dtype, &dtype))
        return fsh_draft_stop(draft, "the dtype %s is not supported", printed->dtype);
    if (dtype == tensor->dtype)
        return true;
    const char *step = set_aside(dump, name);
    return step && fsh_draft_define(draft, "%s = cast(%s, %s)", name, step, fsh_dtype_name(dtype));
}

void fsh_dump_define_layout(FshDump *dump, const FshDumpTensor *tensor)
{
    const FshTensor *model = &tensor->model;
    FshAxisList axes = fsh_visible_axes(dump->arena, model);
    FshAxisList stored =
        FSH_SELECT(dump->arena, axis, model->allocation, fsh_axis_position(axes, axis) >= 0);
    FshTextList ranks = {0};
    bool moves = false;
    for (int dim = 0; dim < axes.count && stored.count == axes.count; dim++) {
        int place = fsh_axis_position(stored, axes.items[dim]);
        moves |= place != dim;
        FSH_PUSH(dump->arena, ranks, fsh_integer_text(dump->arena, axes.count - 1 - place));
    }
    const char *step = moves && tensor->is_made ? set_aside(dump, model->name) : NULL;
    if (step)
        fsh_draft_define(dump->draft, "%s = stride_order(%s, %s)", model->name, step,
                         fsh_bracketed(dump->arena, ranks));
}

void fsh_dump_define(FshDump *dump, const FshDumpOp *op)
{
    FshDumpTensor *output = op->outputs.items[0];
    Defining defining = {dump, dump->arena, op, &output->model, .operand = ""};
    if (op->operands.count)
        defining.operand = op->operands.items[0]->model.name;
    for (int i = 1; op->value->kind == FSH_TREE_CALL && i < op->value->children.count; i++)
        FSH_PUSH(dump->arena, defining.arguments, fsh_child(op->value, i));
    if (output->is_waiting)
        return;
    bool is_defined = define(&defining, fsh_dump_names(dump->arena, op->outputs));
    FSH_EACH (printed, op->outputs)
        is_defined = is_defined && keep_dtype(dump, printed);
    if (is_defined)
        return;
    /* With an input in its place, what follows can still show its own problems. */
    FSH_EACH (failed, op->outputs)
        if (!fsh_draft_tensor(dump->draft, failed->model.name))
            fsh_dump_declare(dump, &(FshDumpInput){failed->model.name, .tensor = failed});
}
