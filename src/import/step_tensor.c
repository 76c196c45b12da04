/* The steps that schedule one tensor. */
#include <inttypes.h>
#include <string.h>

#include "import/copy_kind.h"
#include "import/spelling.h"
#include "import/step.h"

static FshTerm *split(FshPasteStep *step)
{
    FshTerm *factor = fsh_step_argument(step, 2, "factor");
    if (fsh_term_is(factor, FSH_TERM_SCALAR))
        return fsh_reader_stop(step->reader, "a split by the symbolic factor %s is not supported",
                               factor->text);
    bool is_inner =
        fsh_step_integer(step, 3, "inner_split", strcmp(step->name, "outer_split") != 0);
    int64_t axis = fsh_step_integer(step, 1, "axis dim", 0);
    int64_t size = fsh_step_integer(step, 2, "factor", 0);
    return fsh_step_emit(step, "split %s %" PRId64 " %" PRId64 "%s", step->tensor->text, axis, size,
                         is_inner ? "" : " outer");
}

static FshTerm *merge(FshPasteStep *step)
{
    int64_t outer = fsh_step_integer(step, 1, "axis axis_o dim", 0);
    if (!fsh_step_argument(step, 2, "axis_i"))
        return fsh_step_emit(step, "merge %s %" PRId64, step->tensor->text, outer);
    int64_t inner = fsh_step_integer(step, 2, "axis_i", 0);
    return fsh_step_emit(step, "merge %s %" PRId64 " %" PRId64, step->tensor->text, outer, inner);
}

static int loop_count(FshPasteStep *step)
{
    return fsh_term_tensor(step->reader, step->tensor)->loop.count;
}

static FshTerm *flatten(FshPasteStep *step)
{
    int count = loop_count(step);
    int64_t first = CLAMP(fsh_step_integer(step, 1, "from", 0), -count, count);
    int64_t last = CLAMP(fsh_step_integer(step, 2, "to", -1), -count, count);
    first += first < 0 ? count : 0;
    for (int64_t i = first; i < last + (last < 0 ? count : 0); i++)
        fsh_step_emit(step, "merge %s %" PRId64, step->tensor->text, first);
    return step->is_unclear ? NULL : step->tensor;
}

static FshTerm *reorder(FshPasteStep *step)
{
    int places[FSH_MAX_RANK];
    int count = loop_count(step);
    if (!fsh_read_reordering(fsh_step_argument(step, 1, "old2new"), count, places))
        return NULL;
    g_autoptr(GString) moves = g_string_new(NULL);
    for (int i = 0; i < count; i++)
        if (places[i] != i)
            g_string_append_printf(moves, " %d:%d", i, places[i]);
    return moves->len ? fsh_step_emit(step, "reorder %s%s", step->tensor->text, moves->str)
                      : step->tensor;
}

static int loop_position(FshPasteStep *step)
{
    const FshTensor *tensor = fsh_term_tensor(step->reader, step->tensor);
    return step->tensor->axis ? fsh_term_axis_position(step->tensor, tensor->loop) : -1;
}

static FshTerm *parallelize(FshPasteStep *step)
{
    bool is_on_axis = step->tensor->kind == FSH_TERM_AXIS;
    int64_t axis = is_on_axis ? loop_position(step) : fsh_step_integer(step, 1, "axis", 0);
    FshTerm *word = fsh_step_argument(step, is_on_axis ? 1 : 2, "parallel_type");
    FshParallelType type;
    if (is_on_axis && axis < 0)
        return fsh_reader_stop(
            step->reader, "`parallelize` is not supported for an axis that is not a loop of %s",
            step->tensor->text);
    if (!fsh_term_is(word, FSH_TERM_WORD))
        return NULL;
    if (fsh_read_parallel_type(word->text, &type))
        return fsh_step_emit(step, "parallelize %s %" PRId64 " %s", step->tensor->text, axis,
                             fsh_parallel_type_name(type));
    return fsh_reader_stop(step->reader, "the parallel type %s is not supported", word->text);
}

static FshTerm *pad_to_warp(FshPasteStep *step)
{
    int axis = loop_position(step);
    int64_t size = fsh_step_integer(step, 1, "", 0);
    step->is_unclear |= axis < 0;
    return size ? fsh_step_emit(step, "pad_to_warp %s %d %" PRId64, step->tensor->text, axis, size)
                : fsh_step_emit(step, "pad_to_warp %s %d", step->tensor->text, axis);
}

static FshTerm *cache(FshPasteStep *step)
{
    const char *place = strpbrk(step->name, "F")     ? "fork"
                        : strpbrk(step->name, "Bb")  ? "before"
                        : strstr(step->name, "fork") ? "fork"
                                                     : "after";
    FshTerm *uses = fsh_step_argument(step, 4, "cached_uses");
    const char *users = uses && fsh_term_is_true(uses) ? fsh_term_text(step->reader, uses) : "";
    if (!users)
        return fsh_term_failure(step->reader);
    if (!fsh_step_integer(step, 3, "propagate_allocation_domain", true) &&
        fsh_term_tensor(step->reader, step->tensor)->has_allocation)
        return NULL;
    FshTerm *result =
        fsh_reader_define(step->reader, 1,
                          fsh_arena_printf(step->reader->arena, "cache_%s(%s%s%s)", place,
                                           step->tensor->text, *users ? ", " : "", users),
                          fsh_draft_schedule);
    if (result->kind == FSH_TERM_TENSOR && *place != 'f')
        fsh_read_copy_kind_step(step->reader, *place == 'a' ? result : step->tensor,
                                fsh_step_argument(step, 1, "op_type"),
                                fsh_step_argument(step, 2, "cache_op"));
    return result;
}

static FshTerm *copy_kind(FshPasteStep *step)
{
    FshTerm *word = fsh_step_argument(step, 1, "");
    bool is_kind = !strcmp(step->name, "setOpType");
    fsh_read_copy_kind_step(step->reader,
                            fsh_term(step->reader, FSH_TERM_TENSOR, step->tensor->text),
                            is_kind ? word : NULL, is_kind ? NULL : word);
    return word ? fsh_term_none(step->reader) : NULL;
}

static FshTerm *rfactor(FshPasteStep *step)
{
    FshReader *reader = step->reader;
    FshTerm *axes = fsh_step_argument(step, 1, "axes dims");
    FshTerm *group = fsh_step_argument(step, 2, "");
    const FshTensor *tensor = fsh_term_tensor(reader, step->tensor);
    if (!axes)
        return NULL;
    if (!group && tensor->definition && tensor->definition->outputs.count > 1) {
        group = fsh_term_list(reader, (FshTermList){0});
        FSH_EACH (sibling, tensor->definition->outputs)
            FSH_PUSH(reader->arena, group->items, fsh_term(reader, FSH_TERM_TENSOR, sibling->name));
    }
    const char *tensors = fsh_term_text(reader, group ? group : step->tensor);
    const char *list = fsh_term_text(reader, axes);
    if (!tensors || !list)
        return fsh_term_failure(reader);
    int place = 0;
    while (group && place < group->items.count &&
           fsh_term_tensor(reader, group->items.items[place]) != tensor)
        place++;
    FshTerm *stages = fsh_reader_define(
        reader, group ? CLAMP(group->items.count, 1, 3) : 1,
        fsh_arena_printf(reader->arena, "rfactor(%s, %s)", tensors, list), fsh_draft_schedule);
    return !fsh_step_argument(step, 2, "") && place < stages->items.count
               ? stages->items.items[place]
               : stages;
}

static FshTerm *memory(FshPasteStep *step)
{
    FshTerm *type = fsh_step_argument(step, 1, "memory_type");
    if (!fsh_term_is(type, FSH_TERM_WORD))
        return NULL;
    g_autofree char *word = g_ascii_strdown(type->text, -1);
    return fsh_step_emit(step, "memory %s %s", step->tensor->text, g_strdelimit(word, "_", '\0'));
}

static FshTerm *circular_buffer(FshPasteStep *step)
{
    int64_t stages = fsh_step_integer(step, 1, "number_of_stages", 2);
    int64_t distance = fsh_step_integer(step, 2, "prefetch_distance", -1);
    if (distance != -1 && (stages < 1 || distance != stages - 1))
        return fsh_reader_stop(
            step->reader,
            "`%s` is not supported with a prefetch distance other than one less than the stages",
            step->name);
    return fsh_step_emit(step, "circular_buffer %s %" PRId64, step->tensor->text, stages);
}

static FshTerm *swizzle(FshPasteStep *step)
{
    FshTerm *type = fsh_step_argument(step, 1, "");
    int first = fsh_term_is(type, FSH_TERM_WORD) ? 2 : 1;
    int64_t x = fsh_step_integer(step, first, "x", 0);
    int64_t y = fsh_step_integer(step, first + 1, "y", 0);
    if ((first == 2 && strcmp(type->text, "XOR") != 0) || fsh_step_argument(step, first + 2, ""))
        return NULL;
    return fsh_step_emit(step, "swizzle %s %" PRId64 " %" PRId64, step->tensor->text, x, y);
}

const FshStepRow fsh_tensor_steps[] = {
    {"split inner_split outer_split", 4, "axis dim factor inner_split", split},
    {"merge", 3, "axis axis_o axis_i dim", merge},
    {"flatten", 3, "to", flatten},
    {"reorder", 2, "old2new", reorder},
    {"parallelize", 3, "axis parallel_type", parallelize},
    {"padToMultipleOfWarp", 2, "", pad_to_warp},
    {"cacheAfter cache_after", 5, "op_type cache_op propagate_allocation_domain cached_uses",
     cache},
    {"cacheBefore cache_before", 2, "op_type", cache},
    {"cacheFork cache_fork", 1, "", cache},
    {"setOpType setCacheOp", 2, "", copy_kind},
    {"rFactor rfactor reduction_factor", 3, "axes dims", rfactor},
    {"rfactorHelper rFactorHelper", 2, "", rfactor},
    {"setMemoryType set_memory_type", 2, "memory_type", memory},
    {"circularBuffer doubleBuffer circular_buffer", 3, "number_of_stages prefetch_distance",
     circular_buffer},
    {"swizzle", 4, "x y", swizzle},
    {0},
};
