/* The steps that schedule one tensor. */
#include "base/word.h"
#include "nvfuser/calls/copy_kind.h"
#include "nvfuser/calls/definition.h"
#include "nvfuser/calls/domain.h"
#include "nvfuser/calls/step.h"
#include "nvfuser/spelling.h"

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
    return fsh_step_emit(
        step, (FshStep){FSH_STEP_SPLIT, .numbers = FSH_NUMBERS(axis, size), .choice = !is_inner});
}

static FshTerm *merge(FshPasteStep *step)
{
    int64_t outer = fsh_step_integer(step, 1, "axis axis_o dim", 0);
    if (!fsh_step_argument(step, 2, "axis_i"))
        return fsh_step_emit(step, (FshStep){FSH_STEP_MERGE, .numbers = FSH_NUMBERS(outer)});
    int64_t inner = fsh_step_integer(step, 2, "axis_i", 0);
    return fsh_step_emit(step, (FshStep){FSH_STEP_MERGE, .numbers = FSH_NUMBERS(outer, inner)});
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
        fsh_step_emit(step, (FshStep){FSH_STEP_MERGE, .numbers = FSH_NUMBERS(first)});
    return step->is_unclear ? NULL : step->tensor;
}

static FshTerm *reorder(FshPasteStep *step)
{
    int places[FSH_MAX_RANK];
    int count = loop_count(step);
    if (!fsh_read_reordering(fsh_step_argument(step, 1, "old2new"), count, places))
        return NULL;
    FshNumberList moves = {0};
    for (int i = 0; i < count; i++)
        if (places[i] != i) {
            FSH_PUSH(step->reader->arena, moves, i);
            FSH_PUSH(step->reader->arena, moves, places[i]);
        }
    return moves.count ? fsh_step_emit(step, (FshStep){FSH_STEP_REORDER, .numbers = moves})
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
        return fsh_step_emit(
            step, (FshStep){FSH_STEP_PARALLELIZE, .numbers = FSH_NUMBERS(axis), .choice = type});
    return fsh_reader_stop(step->reader, "the parallel type %s is not supported", word->text);
}

static FshTerm *pad_to_warp(FshPasteStep *step)
{
    int axis = loop_position(step);
    int64_t size = fsh_step_integer(step, 1, "", 0);
    step->is_unclear |= axis < 0;
    return size
               ? fsh_step_emit(step,
                               (FshStep){FSH_STEP_PAD_TO_WARP, .numbers = FSH_NUMBERS(axis, size)})
               : fsh_step_emit(step, (FshStep){FSH_STEP_PAD_TO_WARP, .numbers = FSH_NUMBERS(axis)});
}

static FshTerm *cache(FshPasteStep *step)
{
    FshStepKind kind = strpbrk(step->name, "F") || strstr(step->name, "fork") ? FSH_STEP_CACHE_FORK
                       : strpbrk(step->name, "Bb") ? FSH_STEP_CACHE_BEFORE
                                                   : FSH_STEP_CACHE_AFTER;
    FshTerm *uses = fsh_step_argument(step, 4, "cached_uses");
    if (uses && !fsh_reader_needs(step->reader, uses))
        return fsh_term_failure(step->reader);
    FshStep made = {.kind = kind, step->tensor->text};
    for (int i = 0; uses && i < uses->items.count; i++)
        FSH_PUSH(step->reader->arena, made.names,
                 fsh_term_text(step->reader, uses->items.items[i]));
    FSH_EACH (name, made.names)
        if (!name)
            return fsh_term_failure(step->reader);
    if (!fsh_step_integer(step, 3, "propagate_allocation_domain", true) &&
        fsh_term_tensor(step->reader, step->tensor)->has_allocation)
        return NULL;
    FshTerm *result = fsh_reader_define(step->reader, 1, NULL, &made);
    if (result->kind == FSH_TERM_TENSOR && kind != FSH_STEP_CACHE_FORK)
        fsh_read_copy_kind_step(step->reader, kind == FSH_STEP_CACHE_AFTER ? result : step->tensor,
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
    if (!fsh_term_text(reader, group ? group : step->tensor) || !fsh_term_text(reader, axes))
        return fsh_term_failure(reader);
    FshStep made = {FSH_STEP_RFACTOR, step->tensor->text, .names = fsh_step_tensors(step, group)};
    FshTermList positions = axes->kind == FSH_TERM_LIST ? axes->items : FSH_TERMS(axes);
    FSH_EACH (position, positions) {
        FSH_PUSH(reader->arena, made.numbers, 0);
        step->is_unclear |= !fsh_term_as_integer(position, &FSH_LAST(made.numbers));
    }
    if (step->is_unclear)
        return NULL;
    int place = 0;
    while (group && place < group->items.count &&
           fsh_term_tensor(reader, group->items.items[place]) != tensor)
        place++;
    FshTerm *stages =
        fsh_reader_define(reader, group ? CLAMP(group->items.count, 1, 3) : 1, NULL, &made);
    return !fsh_step_argument(step, 2, "") && place < stages->items.count
               ? stages->items.items[place]
               : stages;
}

static FshTerm *memory(FshPasteStep *step)
{
    FshTerm *type = fsh_step_argument(step, 1, "memory_type");
    if (!fsh_term_is(type, FSH_TERM_WORD))
        return NULL;
    g_autofree char *word = g_strdelimit(g_strdup(type->text), "_", '\0');
    int memory = fsh_find_word(word, fsh_memory_names, FSH_GLOBAL + 1);
    return memory < 0
               ? fsh_reader_stop(step->reader, "the memory type %s is not supported", type->text)
               : fsh_step_emit(step, (FshStep){FSH_STEP_MEMORY, .choice = memory});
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
    return fsh_step_emit(step, (FshStep){FSH_STEP_CIRCULAR_BUFFER, .numbers = FSH_NUMBERS(stages)});
}

static FshTerm *swizzle(FshPasteStep *step)
{
    FshTerm *type = fsh_step_argument(step, 1, "");
    int first = fsh_term_is(type, FSH_TERM_WORD) ? 2 : 1;
    int64_t x = fsh_step_integer(step, first, "x", 0);
    int64_t y = fsh_step_integer(step, first + 1, "y", 0);
    if ((first == 2 && strcmp(type->text, "XOR") != 0) || fsh_step_argument(step, first + 2, ""))
        return NULL;
    return fsh_step_emit(step, (FshStep){FSH_STEP_SWIZZLE, .numbers = FSH_NUMBERS(x, y)});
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
