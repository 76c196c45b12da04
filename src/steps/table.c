/* The scheduling steps: what each does, and then the table. */
#include "steps/table.h"

#include "eval/names.h"
#include "ir/notation.h"
#include "schedule/copy_choice.h"
#include "schedule/inlining.h"
#include "schedule/loop_base.h"
#include "schedule/loops_like.h"
#include "schedule/parallel.h"
#include "schedule/propagate.h"
#include "schedule/segment.h"
#include "schedule/spanning_tree.h"
#include "schedule/state.h"
#include "schedule/storage.h"

/* One that is past the range of an int stays out of every range. */
static int number(const FshBoundStep *s, int index, int fallback)
{
    FshNumberList numbers = s->step->numbers;
    return index < numbers.count ? (int)CLAMP(numbers.items[index], -G_MAXINT, G_MAXINT) : fallback;
}

static const bool *selected(const FshBoundStep *s)
{
    return s->others.count || s->step->selects_none
               ? fsh_mark_tensors(s->arena, s->fusion, s->others)
               : NULL;
}

static bool split(const FshBoundStep *s, GError **error)
{
    return fsh_split(s->fusion, s->tensor, s->step->domain, number(s, 0, 0),
                     s->step->numbers.items[1], s->step->choice != FSH_SPLIT_OUTER, error);
}

static bool merge(const FshBoundStep *s, GError **error)
{
    FshScheduledDomain domain = s->step->domain;
    int outer = number(s, 0, 0);
    if (!fsh_resolve_axis(s->tensor, domain, &outer, error))
        return false;
    if (s->step->numbers.count == 1 &&
        outer + 1 == (domain == FSH_LOOP_DOMAIN ? s->tensor->loop : s->tensor->allocation).count)
        return fsh_fail(error, FSH_ERROR_SCHEDULE,
                        "axis %d is the last of %s, so there is no next one to merge it with; "
                        "name the outer of two axes, or both",
                        outer, s->tensor->name);
    return fsh_merge(s->fusion, s->tensor, domain, outer, number(s, 1, outer + 1), error);
}

static bool reorder(const FshBoundStep *s, GError **error)
{
    FshMoveList moves = {0};
    for (int i = 0; i < s->step->numbers.count; i += 2)
        FSH_PUSH(s->arena, moves, (FshMove){number(s, i, 0), number(s, i + 1, 0)});
    return fsh_reorder(s->fusion, s->tensor, s->step->domain, moves, error);
}

static bool set_loop(const FshBoundStep *s, GError **error)
{
    if (!s->step->choice && s->step->names.count == 0)
        return fsh_fail(error, FSH_ERROR_SCHEDULE, "the loops of %s need an axis to start from",
                        s->tensor->name);
    FshAxisList axes = (FshAxisList[]){{0}, s->tensor->logical, s->tensor->root}[s->step->choice];
    FSH_EACH (name, s->step->names) {
        FSH_PUSH(s->arena, axes, fsh_read_axis(s->fusion, &(FshWord){.text = name}, error));
        if (!FSH_LAST(axes))
            return false;
    }
    FshAxisList own = FSH_SELECT(s->arena, axis, axes, axis->tensor == s->tensor);
    if (own.count == axes.count || s->tensor->is_input || fsh_covers_tensor(s->tensor, own))
        return fsh_set_loop_base(s->fusion, s->tensor, axes, error);
    return fsh_check_live(s->fusion, s->tensor, (FshPosition){0}, error) &&
           fsh_set_loops_like(s->fusion, (FshTensorList){(FshTensor **)&s->tensor, 1, 1}, axes,
                              false, error);
}

static bool resize(const FshBoundStep *s, GError **error)
{
    return fsh_resize(s->fusion, s->tensor, number(s, 0, 0), number(s, 1, 0), number(s, 2, 0),
                      error);
}

static bool add_loop(const FshBoundStep *s, GError **error)
{
    return fsh_add_loop(s->fusion, s->tensor, number(s, 0, 0), s->step->numbers.items[1],
                        s->step->choice == FSH_ADDS_BROADCAST, error);
}

static bool transform_like(const FshBoundStep *s, GError **error)
{
    const char *name = s->step->names.items[0];
    const FshAxis *axis = fsh_read_axis(s->fusion, &(FshWord){.text = name}, error);
    if (!axis)
        return false;
    if (!axis->definition)
        return fsh_fail(error, FSH_ERROR_SCHEDULE,
                        "no transform makes %s; name a result of a split, merge or resize", name);
    const FshTransform *model = fsh_as_printed(axis->definition);
    bool is_backward = (s->step->kind == FSH_STEP_UNDO_TRANSFORM) != (model != axis->definition);
    FshIntList positions =
        s->step->numbers.count
            ? FSH_TABULATE(FshIntList, s->arena, i, s->step->numbers.count, number(s, i, 0))
            : fsh_loops_for(s->arena, s->fusion, s->tensor, model, is_backward);
    if (positions.count == 0)
        return fsh_fail(error, FSH_ERROR_SCHEDULE,
                        "the loops of %s are not mapped to what this transform (%s) %s; name the "
                        "loops to use",
                        s->tensor->name, fsh_transform_text(s->arena, model),
                        is_backward ? "gives" : "takes");
    return fsh_transform_like(s->fusion, s->tensor, model, positions, is_backward, error);
}

static bool check_all_live(const FshBoundStep *s, GError **error)
{
    const FshTensor *dead = fsh_is_live(s->fusion, s->tensor)
                                ? FSH_FIND(tensor, s->others, !fsh_is_live(s->fusion, tensor))
                                : s->tensor;
    return !dead || fsh_check_live(s->fusion, dead, (FshPosition){0}, error);
}

static bool loops_like(const FshBoundStep *s, GError **error)
{
    int segment = fsh_kernel_of(s->fusion, s->tensor);
    FshTensorList tensors = selected(s)
                                ? s->others
                                : FSH_SELECT(s->arena, tensor, fsh_dataflow(s->fusion)->tensors,
                                             tensor->segment == segment);
    return check_all_live(s, error) &&
           fsh_set_loops_like(s->fusion, tensors, s->tensor->loop,
                              s->step->choice == FSH_FROM_PRESENT_LOOPS, error);
}

static bool propagate_resize(const FshBoundStep *s, GError **error)
{
    return check_all_live(s, error) && fsh_propagate_resize(s->fusion, s->tensor, error);
}

static bool cancel_reshapes(const FshBoundStep *s, GError **error)
{
    return check_all_live(s, error) &&
           fsh_cancel_reshapes(s->fusion, s->tensor, s->step->choice == FSH_KEEPS_INNERMOST, error);
}

static bool parallelize(const FshBoundStep *s, GError **error)
{
    return fsh_parallelize(s->fusion, s->tensor, number(s, 0, 0), (FshParallelType)s->step->choice,
                           error);
}

static bool pad_to_warp(const FshBoundStep *s, GError **error)
{
    return fsh_pad_to_warp(s->tensor, number(s, 0, 0), number(s, 1, 0), error);
}

static bool propagate(const FshBoundStep *s, GError **error)
{
    int position = number(s, 0, -1);
    FshTreeOptions tree = {.position = FSH_WHOLE_TENSOR, .selected = selected(s)};
    return fsh_resolve_position(s->tensor, &position, error) &&
           fsh_propagate(s->fusion, s->tensor, s->step->choice ? FSH_MOST_INLINED : position, tree,
                         error);
}

static bool parallelize_like(const FshBoundStep *s, GError **error)
{
    return fsh_parallelize_like(
        s->fusion, s->tensor, (FshLikeness){number(s, 0, -1), selected(s), s->step->types}, error);
}

static bool compute_at(const FshBoundStep *s, GError **error)
{
    return fsh_check_live(s->fusion, s->others.items[0], (FshPosition){0}, error) &&
           fsh_compute_at(s->fusion, s->tensor, s->others.items[0], number(s, 0, 0),
                          (FshComputeAtMode)s->step->choice, error);
}

static bool compute_with(const FshBoundStep *s, GError **error)
{
    return fsh_compute_with(s->fusion, s->tensor, number(s, 0, 0), s->step->choice, error);
}

static bool inline_at(const FshBoundStep *s, GError **error)
{
    if (s->step->choice == FSH_FORCED)
        return fsh_force_inlining(s->fusion, s->tensor, number(s, 0, 0), error);
    return fsh_inline_at(s->fusion, s->tensor, number(s, 0, 0), s->step->choice, error);
}

static bool inline_all_at(const FshBoundStep *s, GError **error)
{
    return fsh_inline_all_at(s->fusion, s->tensor, number(s, 0, 0), s->step->choice, selected(s),
                             error);
}

static bool inline_most(const FshBoundStep *s, GError **error G_GNUC_UNUSED)
{
    fsh_inline_most(s->fusion, s->others);
    return true;
}

static bool uninline(const FshBoundStep *s, GError **error)
{
    return fsh_uninline(s->fusion, s->tensor, number(s, 0, 0), error);
}

static bool segment(const FshBoundStep *s, GError **error)
{
    return fsh_segment(s->fusion, s->others, error);
}

static bool memory(const FshBoundStep *s, GError **error)
{
    return fsh_set_memory(s->fusion, s->tensor, (FshMemory)s->step->choice, error);
}

static bool set_allocation(const FshBoundStep *s, GError **error G_GNUC_UNUSED)
{
    fsh_set_allocation(s->fusion, s->tensor,
                       s->step->choice ? s->tensor->logical : s->tensor->loop);
    return true;
}

static bool circular_buffer(const FshBoundStep *s, GError **error)
{
    if (s->step->choice != FSH_SWITCHED_OFF)
        return fsh_circular_buffer(s->fusion, s->tensor, number(s, 0, 0), error);
    s->tensor->stages = 0;
    return true;
}

static bool copy_kind(const FshBoundStep *s, GError **error)
{
    return fsh_choose_copy_kind(s->tensor, (FshCopyKind)s->step->choice, (FshCacheOp)s->step->hint,
                                error);
}

static bool pad_shared(const FshBoundStep *s, GError **error)
{
    return fsh_pad_shared(s->tensor, number(s, 0, FSH_PADDING_AUTO), error);
}

static bool swizzle(const FshBoundStep *s, GError **error)
{
    if (s->step->choice != FSH_SWITCHED_OFF)
        return fsh_swizzle(s->fusion, s->tensor, number(s, 0, 0), number(s, 1, 0), error);
    s->tensor->swizzle[0] = s->tensor->swizzle[1] = NULL;
    return true;
}

static bool tensor_cores(const FshBoundStep *s, GError **error)
{
    if (s->step->choice != FSH_SWITCHED_OFF)
        return fsh_use_tensor_cores(s->fusion, s->tensor, error);
    s->tensor->uses_tensor_cores = false;
    return true;
}

static bool specialize(const FshBoundStep *s, GError **error)
{
    return fsh_specialise_loop(s->fusion, s->tensor, number(s, 0, 0), error);
}

static bool peel(const FshBoundStep *s, GError **error)
{
    s->tensor->is_peeled = s->step->choice != FSH_SWITCHED_OFF;
    return !s->tensor->is_input ||
           fsh_fail(error, FSH_ERROR_SCHEDULE,
                    "%s is an input; peel the copy that loads it, as in C = cache_after(%s)",
                    s->tensor->name, s->tensor->name);
}

#define CHOICES(...)                                                                               \
    .choices = (const char *const[])                                                               \
    {                                                                                              \
        __VA_ARGS__, NULL                                                                          \
    }
#define EXAMPLE "input T0 f32[M=8, 128]\nT1 = exp(T0)\nT2 = T1 * 2\noutput T2\n"
#define SLICE_EXAMPLE "input T0 f32[18]\nT1 = exp(T0)\nT2 = slice(T1, [3], [14])\noutput T2\n"
#define RESHAPE_EXAMPLE "input T0 f32[4, 6]\nT1 = reshape(T0, [24])\nT2 = -T1\noutput T2\n"
#define TILE_EXAMPLE                                                                               \
    "input T0 f32[32, 32]\nT1 = set(T0)\nT2 = transpose(T1, 0, 1)\noutput T2\nmemory T1 shared\n"

// clang-format off
static const FshStepInfo steps[] = {
    [FSH_STEP_SPLIT] = {"split", FSH_SHAPES_LOOPS,
     "T AXIS FACTOR [outer]",
     {FSH_WORD_DOMAIN, FSH_WORD_AXIS, FSH_WORD_FACTOR, FSH_WORD_CHOICE}, 3,
     CHOICES("inner", "outer"), .apply = split,
     .summary = "split a loop into an outer and an inner one",
     .details = "FACTOR is the inner extent or, with `outer`, the outer one. It need not divide "
                "the extent. AXIS is a position among T's loops, and a negative one counts from "
                "the end. `split T.alloc ...` splits the allocation domain instead.",
     .example = EXAMPLE "split T2 1 32\nassert extent(T2[1]) == 4\n"},
    [FSH_STEP_MERGE] = {"merge", FSH_SHAPES_LOOPS,
     "T AXIS [AXIS2]",
     {FSH_WORD_DOMAIN, FSH_WORD_AXIS, FSH_WORD_AXIS}, 2,
     .apply = merge,
     .summary = "merge two loops into one",
     .details = "AXIS is the outer part, and AXIS2, or else the next axis, the inner. A reduction "
                "merges only with a reduction. `merge T.alloc ...` merges in the allocation domain "
                "instead.",
     .example = EXAMPLE "merge T2 0\nassert extent(T2[0]) == 1024\n"},
    [FSH_STEP_REORDER] = {"reorder", FSH_SHAPES_LOOPS,
     "T OLD:NEW...",
     {FSH_WORD_DOMAIN, FSH_WORD_MOVES}, 2,
     .apply = reorder,
     .summary = "move loops to new places",
     .details = "The axes not named fill the free places in their present order. `reorder T.alloc "
                "...` changes the order in memory instead.",
     .example = EXAMPLE "reorder T2 1:0\nassert extent(T2[0]) == 128\n"},
    [FSH_STEP_RESIZE] = {"resize", FSH_SHAPES_LOOPS,
     "T AXIS LEFT RIGHT",
     {FSH_WORD_TENSOR, FSH_WORD_AXIS, FSH_WORD_COUNT, FSH_WORD_COUNT}, 4,
     .apply = resize,
     .summary = "add trips before and after a loop or, with negative amounts, leave some out",
     .details = "Added trips compute nothing. Lowering refuses a loop that leaves out an element "
                "which something needs. To line up with a slice or a pad, see propagate_resize.",
     .example = SLICE_EXAMPLE "resize T1 0 -3 -4\ninline_most\nassert allocated(T1) == 1\n"},
    [FSH_STEP_SET_LOOP] = {"set_loop", FSH_SHAPES_LOOPS,
     "T root|logical|AXIS...",
     {FSH_WORD_TENSOR, FSH_WORD_AXIS_NAMES}, 2,
     CHOICES("", "logical", "root"), .apply = set_loop,
     .summary = "start a tensor's loops over, from its own axes or from those of other tensors",
     .details = "nvFuser's setLoopDomain. A reshape, slice or pad that loops over its root has its "
                "producer's loops. Broadcasts may be left out. If T's own axes in the list cover "
                "it, those of other tensors are borrowed, and T is computed again along them. "
                "Otherwise T is transformed to the axes named, as by loops_like.",
     .example = "input T0 f32[4, 6]\nT1 = reshape(T0, [3, 8])\noutput T1\nset_loop T1 root\n"
                "assert extent(T1[0]) == 4\nrun sim\n"},
    [FSH_STEP_ADD_LOOP] = {"add_loop", FSH_SHAPES_LOOPS,
     "T POS EXTENT [broadcast]",
     {FSH_WORD_TENSOR, FSH_WORD_AXIS, FSH_WORD_FACTOR, FSH_WORD_CHOICE}, 3,
     CHOICES("", "broadcast"), .apply = add_loop,
     .summary = "add a loop over an axis that T lacks",
     .details = "T is computed again on each trip, unless the loop is a broadcast. The loop is "
                "mapped to no other tensor's; set_loop borrows one that is.",
     .example = EXAMPLE "add_loop T1 0 3\nassert extent(T1[0]) == 3\nrun sim\n"},
    [FSH_STEP_REPEAT_TRANSFORM] = {"repeat_transform", FSH_SHAPES_LOOPS,
     "T MODEL [AXIS] [AXIS2]",
     {FSH_WORD_TENSOR, FSH_WORD_AXIS_NAME, FSH_WORD_AXIS, FSH_WORD_AXIS}, 2,
     .apply = transform_like,
     .summary = "repeat on T's loops the split, merge or resize that made the axis MODEL",
     .details = "The copy has the same amounts, symbolic ones too, so the results are mapped. "
                "Without AXIS it takes the loops that are mapped to the transform's operands, as "
                "nvFuser's scheduleLoopDomainsBy does.",
     .example = SLICE_EXAMPLE "repeat_transform T1 T2[0]\nassert mapped(exact, T1[0], T2[0])\n"},
    [FSH_STEP_UNDO_TRANSFORM] = {"undo_transform", FSH_SHAPES_LOOPS,
     "T MODEL [AXIS] [AXIS2]",
     {FSH_WORD_TENSOR, FSH_WORD_AXIS_NAME, FSH_WORD_AXIS, FSH_WORD_AXIS}, 2,
     .apply = transform_like,
     .summary = "replace loops like the axis MODEL by what that was made from",
     .details = "It is repeat_transform backwards. The loops need the extents of the transform's "
                "results, and a split must be even.",
     .example = RESHAPE_EXAMPLE "undo_transform T2 T1[0]\nassert mapped(exact, T2[1], T0[1])\n"},
    [FSH_STEP_PARALLELIZE] = {"parallelize", FSH_SHAPES_LOOPS,
     "T AXIS TYPE",
     {FSH_WORD_TENSOR, FSH_WORD_AXIS, FSH_WORD_TYPE}, 3,
     .apply = parallelize,
     .summary = "bind a loop to blocks or threads, or vectorize or unroll it",
     .details = "TYPE is BIDx, BIDy or BIDz for blocks; TIDx, TIDy or TIDz for threads; vectorize "
                "for one wide load or store; unroll; unswitch to test bounds once for all the "
                "loops inside; bulk for a run copied from global to shared memory as a whole; "
                "group for the separate results of a reduction, which nothing is inlined into; or "
                "serial. vectorize, unroll and group need a constant extent.",
     .example = EXAMPLE "parallelize T2 0 BIDx\nparallelize T2 1 TIDx\nshow T2\n"},
    [FSH_STEP_PAD_TO_WARP] = {"pad_to_warp", FSH_SHAPES_LOOPS,
     "T AXIS [SIZE]",
     {FSH_WORD_TENSOR, FSH_WORD_AXIS, FSH_WORD_COUNT}, 2,
     .apply = pad_to_warp,
     .summary = "pad a TIDx loop to whole warps, so that it can reduce by shuffles",
     .details = "The block grows to the next multiple of 32 threads, if a reduction between local "
                "tensors runs along TIDx. With SIZE, the block is that wide at any "
                "bound sizes that fit.",
     .example = "input T0 f32[8, 100]\nT1 = sum(exp(T0), [1])\nT2 = log(T1)\noutput T2\n"
                "parallelize T1 1 TIDx\npad_to_warp T1 1\nparallelize_like T1\ndims\n"},
    [FSH_STEP_PROPAGATE] = {"propagate", FSH_SPANS_TENSORS,
     "T [POS] [most_inlined] [only=TENSORS]",
     {FSH_WORD_TENSOR, FSH_WORD_AXIS}, 1,
     CHOICES("", "most_inlined"), .takes_selection = true, .apply = propagate,
     .summary = "replay T's splits, merges and order on the other tensors",
     .details = "With POS, only T's first POS loops are replayed. A loop that is lost at a "
                "reduction or a broadcast is not scheduled beyond it, unless `most_inlined` is "
                "given. only=[A, B] goes to those tensors alone. Parallel types are not copied: "
                "see parallelize_like.",
     .example =
         EXAMPLE "split T2 1 32\npropagate T2\nassert mapped(exact, T1[2], T2[2])\n"},
    [FSH_STEP_LOOPS_LIKE] = {"loops_like", FSH_SPANS_TENSORS,
     "T [update] [only=TENSORS]",
     {FSH_WORD_TENSOR}, 1,
     CHOICES("", "update"), .takes_selection = true, .apply = loops_like,
     .summary = "give the other tensors loops that are exactly mapped to T's",
     .details = "nvFuser's scheduleLoopDomainsLike. Unlike propagate, it goes through slices, pads "
                "and reshapes both ways, and a tensor borrows the axes that it lacks. New loops take "
                "T's parallel types. Each tensor starts over from its root or, with `update`, goes "
                "on from its present loops.",
     .example = RESHAPE_EXAMPLE "set_loop T1 root\nloops_like T1\nassert extent(T2[1]) == 6\n"},
    [FSH_STEP_PROPAGATE_RESIZE] = {"propagate_resize", FSH_SPANS_TENSORS,
     "T",
     {FSH_WORD_TENSOR}, 1,
     .apply = propagate_resize,
     .summary = "make all that the slice or pad T is computed from loop over T's range",
     .details = "nvFuser's propagateResizeToInputs. Those tensors can then be inlined into T. One "
                "that another consumer needs whole must first get a copy, with `recompute`.",
     .example = SLICE_EXAMPLE "propagate_resize T2\ninline_most\nassert inlined(T1) == 1\n"},
    [FSH_STEP_CANCEL_RESHAPES] = {"cancel_reshapes", FSH_SPANS_TENSORS,
     "T [keep_innermost]",
     {FSH_WORD_TENSOR, FSH_WORD_CHOICE}, 1,
     CHOICES("", "keep_innermost"), .apply = cancel_reshapes,
     .summary = "make the tensors after T loop as if no reshape came between",
     .details = "nvFuser's cancelReshapeInLoopDomains. A reshape stays if its result is sliced, "
                "padded or reduced, and with keep_innermost so does the part that makes its last "
                "axis.",
     .example = RESHAPE_EXAMPLE "cancel_reshapes T0\nassert extent(T2[0]) == 4\n"},
    [FSH_STEP_PARALLELIZE_LIKE] = {"parallelize_like", FSH_SPANS_TENSORS,
     "T [POS] [only=TENSORS] [types=TYPES]",
     {FSH_WORD_TENSOR, FSH_WORD_AXIS}, 1,
     .takes_selection = true, .takes_types = true, .apply = parallelize_like,
     .summary = "give every loop that matches one of T's its parallel type",
     .details = "Serial is copied too, and so erases earlier choices. POS takes only T's first "
                "loops, only=[A, B] changes only those tensors, and types=[TIDx, BIDx] copies only "
                "those types.",
     .example = EXAMPLE "parallelize T2 1 TIDx\nparallelize_like T2\nshow T1\n"},
    [FSH_STEP_COMPUTE_AT] = {"compute_at", FSH_SPANS_TENSORS,
     "P C POS [standard|best_effort|most_inlined]",
     {FSH_WORD_TENSOR, FSH_WORD_CONSUMER, FSH_WORD_AXIS, FSH_WORD_CHOICE}, 3,
     CHOICES("standard", "best_effort", "most_inlined"), .apply = compute_at,
     .summary = "compute P inside the first POS loops of C, replaying C's transforms on it",
     .details = "The tensors between the two move with P. Where a tensor cannot go as far as POS, "
                "standard fails and best_effort stops; most_inlined ignores POS and takes each as "
                "far as it goes.",
     .example =
         EXAMPLE "split T2 1 32\ncompute_at T1 T2 2\nassert inlined(T1) == 2\n"},
    [FSH_STEP_COMPUTE_WITH] = {"compute_with", FSH_SPANS_TENSORS,
     "T POS [best_effort]",
     {FSH_WORD_TENSOR, FSH_WORD_AXIS, FSH_WORD_CHOICE}, 2,
     CHOICES("", "best_effort"), .apply = compute_with,
     .summary = "compute T inside the first POS loops of its first consumer, but store it whole",
     .details = "The buffer stays as inlining has it, so later consumers find all of T, and a "
                "tensor that is needed again after a reduction can share that reduction's loops. "
                "`uninline` takes it back.",
     .example = EXAMPLE "compute_with T1 1\nassert mapped(loop, T1[0], T2[0])\n"
                "assert allocated(T1) == 1024\n"},
    [FSH_STEP_INLINE_AT] = {"inline_at", FSH_SPANS_TENSORS,
     "T POS [best_effort|force]",
     {FSH_WORD_TENSOR, FSH_WORD_AXIS, FSH_WORD_CHOICE}, 2,
     CHOICES("", "best_effort", "force"), .apply = inline_at,
     .summary = "compute T inside its first POS loops, shared with its consumers",
     .details = "Inlining transforms nothing, so the loops must match already. It never "
                "lowers a position, as `uninline` does; -1 is after the last loop. `why inline T` "
                "says what stops it. `force` goes past that, and leaves it to lowering to refuse "
                "what cannot run.",
     .example = EXAMPLE "inline_at T1 1\nassert inlined(T1) == 1\n"},
    [FSH_STEP_INLINE_ALL_AT] = {"inline_all_at", FSH_SPANS_TENSORS,
     "T POS [best_effort] [only=TENSORS]",
     {FSH_WORD_TENSOR, FSH_WORD_AXIS}, 2,
     CHOICES("", "best_effort"), .takes_selection = true, .apply = inline_all_at,
     .summary = "inline every tensor at the position that matches POS in T",
     .details = "only=[A, B] inlines only those.",
     .example = EXAMPLE "inline_all_at T2 1\nassert inlined(T1) == 1\n"},
    [FSH_STEP_INLINE_MOST] = {"inline_most", FSH_SPANS_TENSORS,
     "[T...]",
     {FSH_WORD_TENSORS}, 0,
     .apply = inline_most,
     .summary = "inline every tensor, or those named, as far as it can go",
     .example = EXAMPLE "inline_most\nassert inlined(T1) == 2\n"},
    [FSH_STEP_UNINLINE] = {"uninline", FSH_SPANS_TENSORS,
     "T [POS]",
     {FSH_WORD_TENSOR, FSH_WORD_AXIS}, 1,
     .apply = uninline,
     .summary = "take T's inlining back to POS, or altogether",
     .details = "A loop that T no longer shares no longer takes its parallel type from other "
                "tensors. nvFuser has no such step, so `export` writes the schedule that results.",
     .example = EXAMPLE "inline_most\nuninline T1 1\nassert inlined(T1) == 1\n"},
    [FSH_STEP_SEGMENT] = {"segment", FSH_SPANS_TENSORS,
     "T...",
     {FSH_WORD_TENSORS}, 1,
     .apply = segment,
     .summary = "end a kernel: what these tensors need, and no earlier kernel has, is the next one",
     .details = "What is left is the last kernel. A tensor that a later kernel reads becomes "
                "global, and only `inline_at` inlines it. Propagation and inlining stop at a cut, so each "
                "kernel is scheduled on its own.",
     .example = EXAMPLE "segment T1\ninline_most\nassert inlined(T1) == 0\n"},
    [FSH_STEP_MEMORY] = {"memory", FSH_SHAPES_STORAGE,
     "T local|shared|global",
     {FSH_WORD_TENSOR, FSH_WORD_CHOICE}, 2,
     .choices = fsh_memory_names, .apply = memory,
     .summary = "keep a tensor in registers, shared memory or global memory",
     .details = "Inputs and outputs stay global; cache_after and cache_before make copies of them "
                "that can go elsewhere.",
     .example = EXAMPLE "memory T1 shared\nshow T1\n"},
    [FSH_STEP_SET_ALLOCATION] = {"set_allocation", FSH_SHAPES_STORAGE,
     "T loop|logical",
     {FSH_WORD_TENSOR, FSH_WORD_CHOICE}, 2,
     CHOICES("loop", "logical"), .apply = set_allocation,
     .summary = "lay a tensor out in the order of its present loop or logical domain",
     .details = "To transform the allocation domain alone, use split, merge and reorder on "
                "T.alloc.",
     .example = EXAMPLE
     "reorder T2 1:0\nset_allocation T2 loop\nassert extent(T2.alloc[0]) == 128\n"},
    [FSH_STEP_CIRCULAR_BUFFER] = {"circular_buffer", FSH_SHAPES_STORAGE,
     "T STAGES|off",
     {FSH_WORD_TENSOR, FSH_WORD_COUNT}, 2,
     CHOICES("", "off"), .apply = circular_buffer,
     .summary = "load a copy several iterations ahead of its use",
     .details = "2 is a double buffer. T must be inlined: the stages go round the innermost "
                "serial loop that it shares with its consumers.",
     .example = EXAMPLE "C = cache_after(T0)\nmemory C shared\ninline_all_at T2 1\n"
                                     "circular_buffer C 2\nassert allocated(C) == 256\n"},
    [FSH_STEP_COPY_KIND] = {"copy_kind", FSH_SHAPES_STORAGE,
     "T KIND [HINT]",
     {FSH_WORD_TENSOR, FSH_WORD_CHOICE, FSH_WORD_HINT}, 2,
     .choices = fsh_copy_kind_names, .apply = copy_kind,
     .summary = "choose the instruction of the copy that defines a tensor",
     .details = "KIND is nvFuser's LoadStoreOpType. fsh lowers set, segment_set and cp_async. It "
                "keeps cp_async_bulk, tma, ld_matrix, st_matrix, ld_tmem and st_tmem for `export`, "
                "and lowering refuses them. HINT is nvFuser's CacheOp, which is only exported: "
                "all_levels, streaming or global.",
     .example = EXAMPLE "C = cache_after(T0)\nmemory C shared\ninline_all_at T2 1\n"
                                     "copy_kind C cp_async\ncode\n"},
    [FSH_STEP_PAD_SHARED] = {"pad_shared", FSH_SHAPES_STORAGE,
     "T N|auto",
     {FSH_WORD_TENSOR, FSH_WORD_PADDING}, 2,
     CHOICES("", "auto"), .apply = pad_shared,
     .summary = "add elements to each row of a shared buffer",
     .details = "auto picks the least padding that removes bank conflicts.",
     .example = TILE_EXAMPLE "pad_shared T1 1\nsmem\n"},
    [FSH_STEP_SWIZZLE] = {"swizzle", FSH_SHAPES_STORAGE,
     "T X Y | T off",
     {FSH_WORD_TENSOR, FSH_WORD_AXIS, FSH_WORD_AXIS}, 2,
     CHOICES("", "off"), .apply = swizzle,
     .summary = "XOR the index of loop Y with that of loop X, in a shared buffer",
     .details = "It spreads a column over the banks without padding. The extent of Y must be a "
                "constant power of two.",
     .example = TILE_EXAMPLE "swizzle T1 0 1\nsmem\n"},
    [FSH_STEP_TENSOR_CORES] = {"tensor_cores", FSH_SHAPES_STORAGE,
     "T [off]",
     {FSH_WORD_TENSOR, FSH_WORD_CHOICE}, 1,
     CHOICES("", "off"), .apply = tensor_cores,
     .summary = "compute a sum of products with mma.sync",
     .details = "T is the sum. Its innermost loops must be the tile of one instruction; `auto "
                "matmul` prints such a schedule.",
     .example = "input A f16[16, 1, 16]\ninput B f16[1, 8, 16]\nC = sum(A * B, [2])\noutput C\n"
                "tensor_cores C\n"},
    [FSH_STEP_CACHE_AFTER] = {"cache_after", .family = FSH_MAKES_TENSORS},
    [FSH_STEP_CACHE_BEFORE] = {"cache_before", .family = FSH_MAKES_TENSORS},
    [FSH_STEP_CACHE_FORK] = {"cache_fork", .family = FSH_MAKES_TENSORS},
    [FSH_STEP_RECOMPUTE] = {"recompute", .family = FSH_MAKES_TENSORS},
    [FSH_STEP_RFACTOR] = {"rfactor", .family = FSH_MAKES_TENSORS},
    [FSH_STEP_FOLD] = {"fold", .family = FSH_MAKES_TENSORS},
    [FSH_STEP_ONLINE] = {"online", .family = FSH_MAKES_TENSORS},
    [FSH_STEP_SPECIALIZE] = {"specialize", FSH_SHAPES_STORAGE,
     "T AXIS",
     {FSH_WORD_TENSOR, FSH_WORD_AXIS}, 2,
     .apply = specialize,
     .summary = "compile the sizes in a loop's extent into the kernels as constants",
     .details = "The kernels no longer take those sizes as arguments, and lose the predicates and "
                "divisions that other values would need. A size that `bind` changes is an "
                "argument again.",
     .example = EXAMPLE "specialize T2 0\ncode\n"},
    [FSH_STEP_PEEL] = {"peel", FSH_SHAPES_STORAGE,
     "T [off]",
     {FSH_WORD_TENSOR, FSH_WORD_CHOICE}, 1,
     CHOICES("", "off"), .apply = peel,
     .summary = "let a vectorized copy move rows of any length",
     .details = "T is a vectorized load, store or copy. The kernel starts each row at "
                "its first aligned element, and moves the few at its two ends one at a time. All "
                "the peeled copies of a kernel must find their rows equally far from a boundary.",
     .example = "input T0 f32[8, 21]\nT1 = set(T0)\nT2 = exp(T1)\noutput T2\nsplit T2 1 4\n"
                "propagate T2\ninline_all_at T2 2\nparallelize T1 2 vectorize\npeel T1\nrun sim\n"},
};
// clang-format on
G_STATIC_ASSERT(G_N_ELEMENTS(steps) == FSH_STEP_KIND_COUNT);

const FshStepInfo *fsh_step_info(FshStepKind kind)
{
    return &steps[kind];
}

bool fsh_find_step_kind(const char *name, bool is_call, FshStepKind *kind)
{
    for (int i = 0; i < FSH_STEP_KIND_COUNT; i++) {
        *kind = (FshStepKind)i;
        if ((steps[i].family == FSH_MAKES_TENSORS) == is_call && fsh_same_word(name, steps[i].name))
            return true;
    }
    return false;
}

FshStepWord fsh_step_word(const FshStepInfo *info, int index)
{
    for (int i = 0; i < FSH_MOST_STEP_WORDS; i++)
        if (i == index || info->words[i] >= FSH_WORD_MOVES)
            return info->words[i];
    return FSH_NO_WORD;
}

int fsh_most_step_words(const FshStepInfo *info)
{
    if (fsh_step_word(info, FSH_MOST_STEP_WORDS))
        return G_MAXINT;
    int count = 0;
    while (fsh_step_word(info, count))
        count++;
    return info->takes_selection ? FSH_MOST_STEP_WORDS : count;
}

static bool names_axes(const FshStepInfo *info)
{
    return info->words[1] == FSH_WORD_AXIS_NAME || info->words[1] == FSH_WORD_AXIS_NAMES;
}

bool fsh_number_is_axis(const FshStep *step, int index)
{
    const FshStepInfo *info = &steps[step->kind];
    FshStepWord word =
        fsh_step_word(info, index + 1 + (info->words[1] == FSH_WORD_CONSUMER || names_axes(info)));
    return word == FSH_WORD_AXIS || word == FSH_WORD_MOVES || step->kind == FSH_STEP_RFACTOR;
}

bool fsh_apply_step(FshFusion *fusion, const FshStep *step, GError **error)
{
    g_autoptr(FshArena) arena = fsh_arena_new();
    FshBoundStep bound = {arena, fusion, step, NULL, {0}};
    if (step->tensor) {
        bound.tensor = fsh_find_tensor(fusion, step->tensor, (FshPosition){0}, error);
        if (!bound.tensor)
            return false;
    }
    for (int i = 0; i < step->names.count && !names_axes(&steps[step->kind]); i++) {
        FSH_PUSH(arena, bound.others,
                 fsh_find_tensor(fusion, step->names.items[i], (FshPosition){0}, error));
        if (!FSH_LAST(bound.others))
            return false;
    }
    return steps[step->kind].apply(&bound, error);
}
