#include "view/lowering/causes.h"

#include "idmodel/explain.h"
#include "idmodel/parallel_types.h"
#include "ir/input_options.h"
#include "ir/notation.h"

static const char *type_twice_text(FshArena *arena, const FshDiagnosis *diagnosis)
{
    const FshAxis *const *axes = diagnosis->axes;
    const char *spread = "";
    g_assert(axes[0] && axes[1]);
    if (axes[2] != axes[0] && axes[2] != axes[1])
        spread = fsh_arena_printf(arena, " (through a loop that it shares with %s)",
                                  fsh_axis_reference(arena, axes[2]));
    else if (axes[0]->parallel != diagnosis->type || axes[1]->parallel != diagnosis->type)
        spread = " (through a loop that it shares)";
    return fsh_arena_printf(arena,
                            "%s binds %s twice, on %s and %s%s, so only its diagonal would be "
                            "computed; give one of them another type, or merge the two",
                            diagnosis->tensor->name, fsh_parallel_type_name(diagnosis->type),
                            fsh_axis_reference(arena, axes[0]), fsh_axis_reference(arena, axes[1]),
                            spread);
}

static const char *cross_thread_text(FshArena *arena, const FshIdModel *model,
                                     const FshDiagnosis *diagnosis)
{
    const FshAxis *const *axes = diagnosis->axes;
    g_assert(diagnosis->other);
    const char *writer = diagnosis->tensor->name;
    const char *reader = diagnosis->other->name;
    const char *other_side = "does not use it";
    if (axes[1])
        other_side = fsh_arena_printf(
            arena, "binds it to %s%s%s", fsh_axis_reference(arena, axes[1]), model ? ": " : "",
            model ? fsh_not_mapped_text(arena, model, FSH_MODE_LOOP, axes[0], axes[1]) : "");
    return fsh_arena_printf(
        arena,
        "%s reads elements of %s that other %s computed, and cannot see their %s memory. %s binds "
        "%s to %s, and %s %s",
        reader, writer, fsh_is_block_type(diagnosis->type) ? "blocks" : "threads",
        fsh_memory_name(diagnosis->tensor->memory), writer, fsh_parallel_type_name(diagnosis->type),
        fsh_axis_reference(arena, axes[0]), reader, other_side);
}

static bool has_open_inner_stride(const FshTensor *tensor)
{
    return tensor->is_input &&
           fsh_declared_contiguity(tensor, FSH_LAST(tensor->allocation)) == FSH_CONTIGUITY_FALSE;
}

static const char *tensor_cores_text(FshArena *arena, const FshTensor *sum, const char *need)
{
    return fsh_arena_printf(
        arena, "%s [%s] cannot use tensor cores: %s. `auto matmul` shows a schedule that can",
        sum->name, fsh_axes_text(arena, sum->loop), need);
}

const char *fsh_cause_text(FshArena *arena, const FshIdModel *model, const FshDiagnosis *diagnosis)
{
    const FshTensor *tensor = diagnosis->tensor;
    const FshAxis *const *axes = diagnosis->axes;
    const char *name = tensor->name;
    const FshTensor *second = diagnosis->other ? diagnosis->other : tensor;
    const char *other = second->name;
    const char *axis = axes[0] ? fsh_axis_reference(arena, axes[0]) : "";
    switch (diagnosis->kind) {
    case FSH_CAUSE_TWO_TYPES:
        return fsh_parallel_conflict_text(arena, axes[0], axes[1]);
    case FSH_CAUSE_TYPE_TWICE:
        return type_twice_text(arena, diagnosis);
    case FSH_CAUSE_BULK_IS_NO_COPY:
        return fsh_arena_printf(arena,
                                "%s is bulk, but %s is no copy from global to shared memory; mark "
                                "an axis of `N = cache_after(INPUT)` after `memory N shared`",
                                axis, name);
    case FSH_CAUSE_SIBLINGS_DIFFER:
        return fsh_arena_printf(arena,
                                "%s and %s come from one Welford op and need the same loops, but "
                                "have [%s] and [%s]",
                                name, other, fsh_axes_text(arena, tensor->loop),
                                fsh_axes_text(arena, second->loop));
    case FSH_CAUSE_LOOP_BEFORE_RFACTOR:
        return fsh_arena_printf(arena,
                                "the loop of %s lies before the transforms that rfactor fixed, so "
                                "it runs over both what %s keeps and what it reduces; undo the "
                                "`propagate` that put it there, and use `propagate %s`",
                                axis, name, name);
    case FSH_CAUSE_SAME_LOOP:
        return fsh_arena_printf(arena, "inlining makes %s and %s one loop", axis,
                                fsh_axis_reference(arena, axes[1]));
    case FSH_CAUSE_NO_PROMOTION:
        return model ? fsh_no_promotion_text(arena, model, axes[0])
                     : fsh_arena_printf(arena, "the loop of %s has no promotion", axis);
    case FSH_CAUSE_NESTING_CYCLE:
        return fsh_arena_printf(arena, "the loop of %s would be both inside and outside another",
                                axis);
    case FSH_CAUSE_ORDER_CYCLE:
        return fsh_arena_printf(
            arena, "the loop of %s would have to run both before and after an operation outside it",
            axis);
    case FSH_CAUSE_NOT_COVERED:
        return fsh_arena_printf(
            arena, "the loops of %s are promoted to [%s], which do not cover it exactly once", name,
            fsh_axes_text(arena, diagnosis->promoted));
    case FSH_CAUSE_UNFINISHED_REDUCTION:
        return fsh_arena_printf(arena, "%s would read %s before the reduction along %s is complete",
                                other, name, axis);
    case FSH_CAUSE_OTHER_TRIPS:
        return fsh_arena_printf(arena, "%s needs elements from other trips of the loop of %s",
                                other, axis);
    case FSH_CAUSE_OUTSIDE_LOOP:
        return fsh_arena_printf(arena, "%s runs outside the loop of %s", other, axis);
    case FSH_CAUSE_EMPTY_AXIS:
        return fsh_arena_printf(
            arena, "%s would be computed along %s, which is empty at these sizes", name, axis);
    case FSH_CAUSE_CUT_OFF:
        return fsh_arena_printf(
            arena,
            "the loops of %s leave elements out, since they resize %s to %s, but %s; resize a copy "
            "of it instead, made with `recompute` or `cache_after`",
            name, fsh_axis_text(arena, axes[0]), fsh_axis_text(arena, axes[1]),
            diagnosis->other ? fsh_arena_printf(arena, "%s may read those", other)
                             : "it is an output");
    case FSH_CAUSE_SCAN_OUT_OF_ORDER:
        return fsh_arena_printf(arena,
                                "the loops of the scan %s do not walk %s in order: it may only be "
                                "split, with the serial parts nested from outer to inner",
                                name, fsh_axis_text(arena, axes[0]));
    case FSH_CAUSE_SCAN_SPREAD:
        return fsh_arena_printf(arena,
                                "the scan %s cannot bind %s to %s: a scan stays in one block, and "
                                "the parts of its axis that threads take must be adjacent",
                                name, axis, fsh_parallel_type_name(diagnosis->type));
    case FSH_CAUSE_UNFINISHED_SCAN:
        return fsh_arena_printf(arena,
                                "%s would read %s inside the loop of %s, but the threads are "
                                "scanned only after that loop",
                                other, name, axis);
    case FSH_CAUSE_CROSS_THREAD:
        return cross_thread_text(arena, model, diagnosis);
    case FSH_CAUSE_UNPROVEN_THREAD:
        return fsh_arena_printf(arena,
                                "the %s axes of %s and %s are mapped, but nothing proves that both "
                                "mean the same element",
                                fsh_parallel_type_name(diagnosis->type), name, other);
    case FSH_CAUSE_CROSS_KERNEL:
        return fsh_arena_printf(
            arena, "%s reads %s in a later kernel, and %s memory does not last that long", other,
            name, fsh_memory_name(tensor->memory));
    case FSH_CAUSE_ALLOCATION_BEFORE_RESHAPE:
        return fsh_arena_printf(
            arena,
            "%s is in global memory, and its allocation domain is not made from its logical axes "
            "by splits and merges",
            name);
    case FSH_CAUSE_ALLOCATION_LACKS_LOOP:
        return fsh_arena_printf(
            arena,
            "the inlined axis %s, %s, has no exact match in the allocation domain [%s], which a "
            "bulk copy or an mma must use as it is; transform %s.alloc as the loops were, use "
            "`set_allocation %s loop`, or inline %s less",
            axis, fsh_axis_text(arena, axes[0]), fsh_axes_text(arena, tensor->allocation), name,
            name, name);
    case FSH_CAUSE_SWIZZLE_NOT_KEPT:
    case FSH_CAUSE_SWIZZLE_EXTENT:
        return fsh_arena_printf(
            arena,
            "%s is swizzled along %s, which its buffer does not have%s; swizzle two axes that are "
            "not inlined",
            name, fsh_axis_text(arena, axes[0]),
            diagnosis->kind == FSH_CAUSE_SWIZZLE_EXTENT ? " as a power of two" : "");
    case FSH_CAUSE_CIRCULAR_IN_GLOBAL:
        return fsh_arena_printf(
            arena, "%s is a circular buffer, but is in global memory, which has no stages", name);
    case FSH_CAUSE_CIRCULAR_NOT_INLINED:
        return fsh_arena_printf(arena,
                                "%s is a circular buffer, but is not inlined, so there is no loop "
                                "to prefetch along; use `inline_at %s POS` to the right of a "
                                "serial axis",
                                name, name);
    case FSH_CAUSE_CIRCULAR_ONE_TRIP:
        return fsh_arena_printf(
            arena, "%s is a circular buffer, but no loop left of its position has a second trip",
            name);
    case FSH_CAUSE_CIRCULAR_SOURCE_INSIDE:
        return fsh_arena_printf(arena,
                                "%s cannot be loaded ahead: it reads %s, which is computed inside "
                                "the loop of %s; inline %s less",
                                other, name, axis, name);
    case FSH_CAUSE_VECTOR_MISALIGNED:
        return fsh_arena_printf(
            arena,
            "%s cannot move as one vector: a size, stride or offset of %s breaks the alignment",
            axis, fsh_integer_text(arena, ABS(fsh_size(diagnosis->misfit))));
    case FSH_CAUSE_VECTOR_OFFSET:
        return fsh_arena_printf(arena,
                                "%s cannot move as one vector: %s has a storage offset of %s, "
                                "which breaks the alignment",
                                axis, name, fsh_scalar_text(arena, diagnosis->misfit));
    case FSH_CAUSE_VECTOR_STRIDED:
        return fsh_arena_printf(
            arena, "%s cannot move as one vector: its elements lie %s apart in %s%s", axis,
            fsh_scalar_text(arena, diagnosis->misfit), name,
            has_open_inner_stride(tensor) ? ", whose innermost axis is declared not contiguous"
                                          : "");
    case FSH_CAUSE_VECTOR_SHAPE:
        return fsh_arena_printf(arena,
                                "%s cannot move as one vector: one access moves 2, 4, 8 or 16 "
                                "bytes of adjacent elements",
                                axis);
    case FSH_CAUSE_VECTOR_BODY:
        return fsh_arena_printf(
            arena, "%s cannot move as one vector: its loop holds a %s or more than one operation",
            axis, tensor->definition->kind == FSH_SCAN ? "scan" : "reduction");
    case FSH_CAUSE_MMA_ARCH:
        return tensor_cores_text(
            arena, tensor,
            "the architecture has no mma.sync for halves; use `set arch sm_80` or later");
    case FSH_CAUSE_MMA_LOOPS:
        return tensor_cores_text(arena, tensor,
                                 "its last loops must be 2 rows, 2 columns and 16 reduced, all "
                                 "serial, with TIDx of 32 and no parallel reduction");
    case FSH_CAUSE_MMA_OPERANDS:
        return tensor_cores_text(arena, tensor,
                                 "it must be an f32 sum of products of two shared tiles of one "
                                 "half type, with all in between fully inlined, and TIDx must "
                                 "merge 8 rows with 4 column pairs");
    case FSH_CAUSE_MMA_PARTIAL_TILES:
        return tensor_cores_text(arena, tensor,
                                 "it and its tiles must use every thread, and only their outermost "
                                 "splits may be uneven");
    case FSH_CAUSE_MMA_ROWS:
        return fsh_arena_printf(arena,
                                "%s cannot use tensor cores: ldmatrix needs the rows of %s in "
                                "aligned runs of 16 bytes",
                                other, name);
    }
    g_assert_not_reached();
}
