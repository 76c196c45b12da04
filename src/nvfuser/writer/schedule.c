#include "nvfuser/writer/schedule.h"

#include "ir/layout.h"
#include "nvfuser/writer/code.h"
#include "schedule/propagate.h"

typedef struct {
    FshWriter *writer;
    const FshFusion *fusion;
    const FshStep *step;
    const FshTensor *tensor;
    const char *name; /* the tensor's, in the code */
    bool is_python;
} Call;

static bool has_number(const Call *call, int index)
{
    return index < call->step->numbers.count;
}

/* "" if it is left out. */
static const char *number(const Call *call, int index)
{
    return has_number(call, index)
               ? fsh_write_integer(call->writer, call->step->numbers.items[index])
               : "";
}

static const char *parallel_type_text(FshWriter *writer, int type)
{
    return fsh_write_text(writer, "ParallelType.%s", "ParallelType::%s",
                          fsh_spell_parallel_type((FshParallelType)type, writer->format));
}

/* NULL for a result that has no name. */
static FshTextList tensor_texts(const Call *call, FshTextList names)
{
    FshTextList texts = {0};
    FSH_EACH (name, names) {
        const FshTensor *tensor = fsh_fusion_find(call->fusion, name).tensor;
        FSH_PUSH(call->writer->arena, texts,
                 tensor ? fsh_write_tensor(call->writer, tensor) : NULL);
    }
    return texts;
}

static const char *axes_text(FshWriter *writer, const FshTensor *tensor, FshAxisList domain,
                             const char *python, const char *cpp)
{
    FshTextList axes = {0};
    FSH_EACH (axis, tensor->allocation) {
        int position = fsh_axis_position(domain, axis);
        if (position < 0)
            return NULL;
        FSH_PUSH(writer->arena, axes,
                 fsh_write_text(writer, python, cpp, fsh_write_tensor(writer, tensor), position));
    }
    return fsh_write_list(writer, axes);
}

/* Only an input can have gaps. NULL in Python, which has one flag for all axes, if they differ. */
static const char *contiguity_text(FshWriter *writer, const FshTensor *tensor)
{
    const FshLayout *layout = tensor->is_input ? fsh_layout_new(writer->arena, tensor) : NULL;
    int count = layout && layout->axes.count == tensor->allocation.count ? layout->axes.count : 0;
    FshTextList flags = {0};
    bool is_seen[2] = {false, false};
    for (int i = 0; i < count; i++) {
        bool is_broadcast = layout->axes.items[i]->kind == FSH_AXIS_BROADCAST;
        bool flag = fsh_counts_as_contiguous(layout, i);
        is_seen[flag] |= !is_broadcast;
        FSH_PUSH(writer->arena, flags,
                 is_broadcast ? "std::nullopt" : fsh_write_flag(writer, flag));
    }
    if (!is_seen[false] || !is_seen[true])
        return fsh_write_flag(writer, !is_seen[false]);
    return writer->format == FSH_PASTE_PYTHON
               ? NULL
               : fsh_arena_printf(writer->arena, "std::vector<std::optional<bool>>%s",
                                  fsh_write_list(writer, flags));
}

bool fsh_write_allocation(FshWriter *writer, const FshTensor *tensor)
{
    const char *axes = axes_text(writer, tensor, tensor->loop, "%s.axis(%d)", "%s->axis(%d)");
    if (!axes)
        axes = axes_text(writer, tensor, tensor->logical, "%s.get_logical_domain()[%d]",
                         "%s->getLogicalDomain().at(%d)");
    const char *contiguity = axes ? contiguity_text(writer, tensor) : NULL;
    if (contiguity)
        fsh_write_line(writer, "%s.set_allocation_domain(%s, %s)",
                       "%s->setAllocationDomain(%s, %s);", fsh_write_tensor(writer, tensor), axes,
                       contiguity);
    return contiguity;
}

static bool transform(const Call *call, const char *method, const char *arguments)
{
    if (call->step->domain == FSH_LOOP_DOMAIN)
        fsh_write_line(call->writer, "%s.%s(%s)", "%s->%s(%s);", call->name, method, arguments);
    if (call->step->domain == FSH_LOOP_DOMAIN || fsh_write_allocation(call->writer, call->tensor))
        return true;
    if (!call->is_python)
        fsh_write_line(call->writer, "",
                       "{\n    AbstractTensor allocation(%1$s->getMaybeAllocationDomain());\n"
                       "    allocation.%2$s(%3$s);\n"
                       "    %1$s->setAllocationDomain(allocation.as<IterDomain*>(), true);\n  }",
                       call->name, method, arguments);
    return !call->is_python;
}

static bool split(const Call *call)
{
    const char *side = call->step->choice == FSH_SPLIT_OUTER
                           ? fsh_by_format(call->writer, ", inner_split=False", ", false")
                           : "";
    return transform(
        call, "split",
        fsh_arena_printf(call->writer->arena, "%s, %s%s", number(call, 0), number(call, 1), side));
}

static bool merge(const Call *call)
{
    const char *inner = has_number(call, 1)
                            ? number(call, 1)
                            : fsh_write_integer(call->writer, call->step->numbers.items[0] + 1);
    return transform(call, "merge",
                     fsh_arena_printf(call->writer->arena, "%s, %s", number(call, 0), inner));
}

static bool reorder(const Call *call)
{
    FshTextList moves = {0};
    for (int i = 0; has_number(call, i); i += 2)
        FSH_PUSH(call->writer->arena, moves,
                 fsh_write_text(call->writer, "%s: %s", "{%s, %s}", number(call, i),
                                number(call, i + 1)));
    return transform(
        call, "reorder",
        fsh_arena_printf(call->writer->arena, "{%s}", fsh_join(call->writer->arena, moves, ", ")));
}

static bool parallelize(const Call *call)
{
    if (!fsh_spell_parallel_type((FshParallelType)call->step->choice, call->writer->format))
        return false;
    fsh_write_line(call->writer, "%s.axis(%s).parallelize(%s)", "%s->axis(%s)->parallelize(%s);",
                   call->name, number(call, 0),
                   parallel_type_text(call->writer, call->step->choice));
    const FshOp *op = call->writer->final->tensors.items[call->tensor->id]->definition;
    if (call->step->choice == FSH_BULK && op && op->copy_kind == FSH_COPY_PLAIN)
        fsh_draft_note(call->writer->draft,
                       "a bulk axis needs a TMA load in nvFuser; `copy_kind %s tma` asks for one",
                       call->tensor->name);
    return true;
}

static bool pad_to_warp(const Call *call)
{
    if (!call->is_python)
        fsh_write_line(call->writer, "", "%s->axis(%s)->padToMultipleOfWarp(%s);", call->name,
                       number(call, 0), number(call, 1));
    return !call->is_python;
}

static bool propagate(const Call *call)
{
    FshWriter *writer = call->writer;
    FshTextList only = tensor_texts(call, call->step->names);
    const char *selected = only.count
                               ? fsh_write_text(writer, ", %s", "    SetSelector selector(%s);\n",
                                                fsh_write_list(writer, only))
                               : "";
    const char *propagator =
        call->step->choice
            ? "MostInlinedTransformPropagator propagator"
            : fsh_arena_printf(writer->arena, "TransformPropagator propagator(%s%s%s)", call->name,
                               has_number(call, 0) ? ", " : "", number(call, 0));
    fsh_write_line(writer, "fd.sched.transform_like(%1$s%2$s)",
                   "{\n%2$s    %3$s;\n"
                   "    MaxLogicalDomainInfoSpanningTree(%1$s%4$s).traverse(&propagator);\n  }",
                   call->name, selected, propagator, only.count ? ", &selector" : "");
    return true;
}

static bool parallelize_like(const Call *call)
{
    FshWriter *writer = call->writer;
    FshTextList only = tensor_texts(call, call->step->names);
    FshTextList types = {0};
    for (int type = 0; type < FSH_PARALLEL_TYPE_COUNT; type++)
        if (call->step->types & 1U << type &&
            fsh_spell_parallel_type((FshParallelType)type, writer->format))
            FSH_PUSH(writer->arena, types, parallel_type_text(writer, type));
    if (call->step->types && !types.count)
        return false;
    const char *rest = types.count ? fsh_arena_printf(writer->arena, ", {%s}",
                                                      fsh_join(writer->arena, types, ", "))
                                   : "";
    if (types.count || only.count || has_number(call, 0))
        rest = fsh_arena_printf(writer->arena, ", %s, %s%s",
                                has_number(call, 0) ? number(call, 0) : "-1",
                                fsh_write_list(writer, only), rest);
    fsh_write_line(writer, "fd.sched.parallelize_like(%s%s)",
                   "scheduler_utils::parallelizeAllLike(%s%s);", call->name, rest);
    return true;
}

static bool compute_at(const Call *call)
{
    static const char *const modes[] = {
        [FSH_COMPUTE_AT_STANDARD] = "",
        [FSH_COMPUTE_AT_BEST_EFFORT] = ", ComputeAtMode::BestEffort",
        [FSH_COMPUTE_AT_MOST_INLINED] = ", ComputeAtMode::MostInlined"};
    fsh_write_line(call->writer, "", "%s->computeAt(%s, %s%s);", call->name,
                   tensor_texts(call, call->step->names).items[0], number(call, 0),
                   modes[call->step->choice]);
    return true;
}

static const char *effort(const Call *call)
{
    return call->step->choice == FSH_BEST_EFFORT
               ? fsh_by_format(call->writer, ", best_effort=True", ", true")
               : "";
}

static bool inline_at(const Call *call)
{
    fsh_write_line(call->writer, "fd.sched.inline_at(%1$s, %2$s%3$s, selected_tensors=[%1$s])",
                   "%1$s->inlineAt(%2$s%3$s);", call->name, number(call, 0), effort(call));
    return true;
}

static bool inline_all_at(const Call *call)
{
    FshTextList only = tensor_texts(call, call->step->names);
    fsh_write_line(call->writer,
                   only.count ? "fd.sched.inline_at(%1$s, %2$s%3$s, selected_tensors=%4$s)"
                              : "fd.sched.inline_at(%1$s, %2$s%3$s)",
                   only.count ? "inlineSelectedAt(%4$s, %1$s, %2$s%3$s);"
                              : "inlineAllAt(%1$s, %2$s%3$s);",
                   call->name, number(call, 0), effort(call), fsh_write_list(call->writer, only));
    return true;
}

static bool inline_most(const Call *call)
{
    FshTextList names = tensor_texts(call, call->step->names);
    fsh_write_line(call->writer, "fd.sched.inline_most(%s)",
                   names.count ? "inlineMost(std::vector<TensorView*>%s);" : "inlineMost(%s);",
                   names.count ? fsh_write_list(call->writer, names) : "");
    return true;
}

static bool memory(const Call *call)
{
    static const char *const names[][2] = {
        {"local", "Local"}, {"shared", "Shared"}, {"global", "Global"}};
    const char *const *name = names[call->tensor->memory];
    if (call->is_python && call->tensor->memory == FSH_GLOBAL) /* the word is reserved */
        fsh_write_line(call->writer, "%s.set_memory_type(getattr(MemoryType, \"global\"))", "",
                       call->name);
    else
        fsh_write_line(call->writer, "%s.set_memory_type(MemoryType.%s)",
                       "%s->setMemoryType(MemoryType::%s);", call->name, name[!call->is_python]);
    return true;
}

static const char *copy_kind_text(FshWriter *writer, FshCopyKind kind)
{
    const char *word = fsh_spell_copy_kind(kind, writer->format);
    return word ? fsh_write_text(writer, "LoadStoreOpType.%s", "LoadStoreOpType::%s", word) : NULL;
}

static const char *cache_op_text(FshWriter *writer, FshCacheOp cache)
{
    return fsh_write_text(writer,
                          cache == FSH_CACHE_GLOBAL ? "getattr(CacheOp, \"%s\")" : "CacheOp.%s",
                          "CacheOp::%s", fsh_spell_cache_op(cache, writer->format));
}

/* Python can give a copy its kind only when it makes the cache. */
static bool copy_kind(const Call *call)
{
    FshWriter *writer = call->writer;
    const FshOp *op = call->tensor->definition;
    if (writer->has_kind[op->id] || call->is_python)
        return writer->has_kind[op->id];
    const char *copy =
        fsh_arena_printf(writer->arena, "%s->definition()->as<LoadStoreOp>()", call->name);
    FshCacheOp cache = op->cache_op ? op->cache_op : fsh_usual_cache_op(op->copy_kind);
    fsh_write_line(writer, "", "%s->setOpType(%s);", copy, copy_kind_text(writer, op->copy_kind));
    if (cache != FSH_CACHE_DEFAULT)
        fsh_write_line(writer, "", "%s->setCacheOp(%s);", copy, cache_op_text(writer, cache));
    return true;
}

static bool set_allocation(const Call *call)
{
    return fsh_write_allocation(call->writer, call->tensor);
}

/* C++ for T[1], T.logical[1] or T.root[1], with the tensor in `owner`; NULL for any other name. */
static const char *named_axis_text(const Call *call, const char *name, const FshTensor **owner)
{
    g_auto(GStrv) parts =
        g_regex_split_simple("^(\\w+)(|\\.logical|\\.root)\\[(\\d+)\\]$", name, 0, 0);
    *owner = g_strv_length(parts) > 3 ? fsh_fusion_find(call->fusion, parts[1]).tensor : NULL;
    if (!*owner)
        return NULL;
    const char *domain = !*parts[2] ? "Loop" : parts[2][1] == 'l' ? "Logical" : "MaybeRoot";
    return fsh_arena_printf(call->writer->arena, "%s->get%sDomain().at(%s)",
                            fsh_write_tensor(call->writer, *owner), domain, parts[3]);
}

/* For a loop that is a logical or a root axis; else NULL. */
static const char *defining_axis_text(const Call *call, const FshAxis *axis)
{
    int logical = fsh_axis_position(call->tensor->logical, axis);
    int root = fsh_axis_position(call->tensor->root, axis);
    if (logical < 0 && root < 0)
        return NULL;
    return fsh_arena_printf(call->writer->arena, "%s->get%sDomain().at(%d)", call->name,
                            logical < 0 ? "Root" : "Logical", logical < 0 ? root : logical);
}

static bool set_loop(const Call *call)
{
    FshArena *arena = call->writer->arena;
    FshTextList named = {0};
    FshTextList own = {0};
    bool was_transformed = false;
    for (int i = 0; i < call->tensor->loop.count; i++) {
        const FshAxis *axis = call->tensor->loop.items[i];
        const FshTensor *owner = NULL;
        const char *text = call->step->names.count
                               ? named_axis_text(call, call->step->names.items[i], &owner)
                               : NULL;
        bool is_foreign = owner && owner != call->tensor;
        text = text ? text : defining_axis_text(call, axis);
        if (call->is_python || !text)
            return false;
        was_transformed |= is_foreign && !fsh_is_added(axis);
        FSH_PUSH(arena, named, text);
        FSH_PUSH(arena, own,
                 is_foreign ? fsh_arena_printf(arena, "%s->cloneWithoutRFactor(true)", text)
                            : text);
    }
    fsh_write_line(call->writer, "",
                   was_transformed ? "scheduler_tools::scheduleLoopDomainsLike({%s}, %s);"
                                   : "%s->setLoopDomain(%s);",
                   call->name, fsh_write_list(call->writer, was_transformed ? named : own));
    return true;
}

static bool resize(const Call *call)
{
    if (!call->is_python)
        fsh_write_line(call->writer, "",
                       "%s->resize(%s, IrBuilder::create<Val>(%sL, DataType::Index), "
                       "IrBuilder::create<Val>(%sL, DataType::Index));",
                       call->name, number(call, 0), number(call, 1), number(call, 2));
    return !call->is_python;
}

static bool add_loop(const Call *call)
{
    if (call->is_python || call->step->choice != FSH_ADDS_BROADCAST)
        return false;
    fsh_write_line(call->writer, "", "%s->broadcast(%s, %s);", call->name, number(call, 0),
                   number(call, 1));
    return true;
}

/* nvFuser finds the loops by itself. Only a resize can be told which to take. */
static bool transform_like(const Call *call)
{
    const FshTensor *owner;
    const char *model = named_axis_text(call, call->step->names.items[0], &owner);
    if (call->is_python || !model || fsh_has_hand_made_loops(owner))
        return false;
    bool is_backward = call->step->kind == FSH_STEP_UNDO_TRANSFORM;
    if (!has_number(call, 0)) {
        fsh_write_line(
            call->writer, "",
            "scheduler_tools::scheduleLoopDomainsBy({%s}, {%s->definition()}, Direction::%s);",
            call->name, model, is_backward ? "Backward" : "Forward");
        return true;
    }
    if (is_backward || !FSH_ANY(axis, call->tensor->loop,
                                axis->definition && axis->definition->kind == FSH_RESIZE &&
                                    axis->definition->origin == call->fusion->factory.origin))
        return false;
    fsh_write_line(call->writer, "",
                   "%1$s->resize(%2$s, %3$s->definition()->as<Resize>()->leftExpand(), "
                   "%3$s->definition()->as<Resize>()->rightExpand(), %3$s->getIterType());",
                   call->name, number(call, 0), model);
    return true;
}

static bool loops_like(const Call *call)
{
    FshTextList only = tensor_texts(call, call->step->names);
    if (!call->is_python)
        fsh_write_line(call->writer, "",
                       "scheduler_tools::scheduleLoopDomainsLike(%s, %s->getLoopDomain()%s);",
                       only.count ? fsh_write_list(call->writer, only)
                                  : fsh_arena_printf(call->writer->arena, "%s->fusion()->allTvs()",
                                                     call->name),
                       call->name, call->step->choice == FSH_FROM_PRESENT_LOOPS ? ", true" : "");
    return !call->is_python;
}

static bool propagate_resize(const Call *call)
{
    if (!call->is_python)
        fsh_write_line(call->writer, "",
                       "scheduler_tools::propagateResizeToInputs(%s->definition());", call->name);
    return !call->is_python;
}

static bool cancel_reshapes(const Call *call)
{
    if (!call->is_python)
        fsh_write_line(call->writer, "", "scheduler_tools::cancelReshapeInLoopDomains(%s%s);",
                       call->name, call->step->choice == FSH_KEEPS_INNERMOST ? ", true" : "");
    return !call->is_python;
}

static bool compute_with(const Call *call)
{
    if (!call->is_python)
        fsh_write_line(call->writer, "", "%s->computeWith(%s%s);", call->name, number(call, 0),
                       effort(call));
    return !call->is_python;
}

static bool circular_buffer(const Call *call)
{
    if (!call->is_python)
        fsh_write_line(call->writer, "", "%s->circularBuffer(%s);", call->name, number(call, 0));
    return !call->is_python;
}

/* nvFuser swizzles the loops, which give the layout only if there is no allocation domain. */
static bool swizzle(const Call *call)
{
    if (call->tensor->has_allocation)
        return false;
    fsh_draft_note(call->writer->draft, "nvFuser swizzles loops, so it may inline %s less",
                   call->tensor->name);
    fsh_write_line(call->writer, "%s.swizzle(%s, %s)", "%s->swizzle(SwizzleType::XOR, %s, %s);",
                   call->name, number(call, 0), number(call, 1));
    return true;
}

/* For the cache that has just been made, with the kind that its copy has in the end. `uses` is ""
 * for all of them. */
static const char *cache_arguments(FshWriter *writer, bool is_before, const char *uses)
{
    const FshOp *made = FSH_LAST(fsh_draft_fusion(writer->draft)->ops);
    const FshOp *op = writer->final->ops.items[made->id];
    writer->has_kind[made->id] =
        copy_kind_text(writer, op->copy_kind) && !(is_before && op->cache_op != FSH_CACHE_DEFAULT);
    if (!writer->has_kind[made->id])
        op = made;
    bool is_cpp = writer->format == FSH_PASTE_CPP;
    bool has_hint = op->cache_op != FSH_CACHE_DEFAULT || (is_cpp && *uses);
    FshTextList arguments = {0};
    if (op->copy_kind != FSH_COPY_PLAIN || has_hint)
        FSH_PUSH(writer->arena, arguments, copy_kind_text(writer, op->copy_kind));
    if (has_hint)
        FSH_PUSH(writer->arena, arguments, cache_op_text(writer, op->cache_op));
    if (*uses)
        FSH_PUSH(writer->arena, arguments,
                 fsh_write_text(writer, "cached_uses=%s", "true, %s", uses));
    return fsh_join(writer->arena, arguments, ", ");
}

static bool write_made(const Call *call, const char *python, const char *cpp, const char *arguments)
{
    FshWriter *writer = call->writer;
    fsh_write_line(writer, "%s = %s.%s(%s)", "TensorView* %s = %s->%s(%s);",
                   fsh_write_tensor(writer, FSH_LAST(call->fusion->tensors)), call->name,
                   fsh_by_format(writer, python, cpp), arguments);
    return true;
}

static bool cache_after(const Call *call)
{
    FshWriter *writer = call->writer;
    FshTextList uses = tensor_texts(call, call->step->names);
    for (int i = 0; i < uses.count; i++)
        uses.items[i] =
            fsh_write_text(writer, "%s.definition()", "%s->definition()", uses.items[i]);
    return write_made(
        call, "cache_after", "cacheAfter",
        cache_arguments(writer, false, uses.count ? fsh_write_list(writer, uses) : ""));
}

static bool cache_before(const Call *call)
{
    return call->step->names.count == 0 &&
           write_made(call, "cache_before", "cacheBefore", cache_arguments(call->writer, true, ""));
}

static bool cache_fork(const Call *call)
{
    return !call->is_python && write_made(call, "", "cacheFork", "");
}

static bool rfactor(const Call *call)
{
    FshWriter *writer = call->writer;
    const FshStep *step = call->step;
    const char *axes = fsh_write_integers(writer, step->numbers.items, step->numbers.count);
    FshTextList tensors = tensor_texts(call, step->names);
    if (tensors.count <= 1)
        return write_made(call, "rfactor", "rFactor", axes);
    if (call->is_python)
        return false;
    FshTextList names = tensor_texts(call, step->results);
    const char *stages = fsh_write_spare(writer, "stages");
    fsh_write_line(writer, "", "auto %s = %s->rFactor(%s, %s);", stages, tensors.items[0], axes,
                   fsh_write_list(writer, tensors));
    for (int i = 0; i < names.count; i++)
        if (names.items[i])
            fsh_write_line(writer, "", "TensorView* %s = %s.at(%d);", names.items[i], stages, i);
    return true;
}

/* A step that nvFuser lacks has no `write`. */
static const struct {
    bool (*write)(const Call *call);
    FshStepExport facts;
} exports[] = {
    [FSH_STEP_SPLIT] = {split, {FSH_FROM_TENSORS, false}},
    [FSH_STEP_MERGE] = {merge, {FSH_FROM_TENSORS, false}},
    [FSH_STEP_REORDER] = {reorder, {FSH_FROM_TENSORS, false}},
    [FSH_STEP_RESIZE] = {resize, {FSH_FROM_TENSORS, false}},
    [FSH_STEP_SET_LOOP] = {set_loop, {FSH_FROM_TENSORS, false}},
    [FSH_STEP_ADD_LOOP] = {add_loop, {FSH_FROM_TENSORS, false}},
    [FSH_STEP_REPEAT_TRANSFORM] = {transform_like, {FSH_FROM_TENSORS, false}},
    [FSH_STEP_UNDO_TRANSFORM] = {transform_like, {FSH_FROM_TENSORS, false}},
    [FSH_STEP_PARALLELIZE] = {parallelize, {FSH_FROM_TENSORS, false}},
    [FSH_STEP_PAD_TO_WARP] = {pad_to_warp, {FSH_FROM_TENSORS, true}},
    [FSH_STEP_PROPAGATE] = {propagate, {FSH_FROM_TENSORS, false}},
    [FSH_STEP_LOOPS_LIKE] = {loops_like, {FSH_FROM_TENSORS, false}},
    [FSH_STEP_PROPAGATE_RESIZE] = {propagate_resize, {FSH_FROM_TENSORS, false}},
    [FSH_STEP_CANCEL_RESHAPES] = {cancel_reshapes, {FSH_FROM_TENSORS, false}},
    [FSH_STEP_PARALLELIZE_LIKE] = {parallelize_like, {FSH_FROM_TENSORS, false}},
    [FSH_STEP_COMPUTE_AT] = {compute_at, {FSH_FROM_TENSORS, false}},
    [FSH_STEP_COMPUTE_WITH] = {compute_with, {FSH_FROM_TENSORS, false}},
    [FSH_STEP_INLINE_AT] = {inline_at, {FSH_FROM_TENSORS, false}},
    [FSH_STEP_INLINE_ALL_AT] = {inline_all_at, {FSH_FROM_TENSORS, false}},
    [FSH_STEP_INLINE_MOST] = {inline_most, {FSH_FROM_TENSORS, false}},
    [FSH_STEP_UNINLINE] = {NULL, {FSH_FROM_TENSORS, false}},
    [FSH_STEP_SEGMENT] = {NULL, {FSH_IN_PLACE, false}},
    [FSH_STEP_MEMORY] = {memory, {FSH_FROM_TENSORS, false}},
    [FSH_STEP_SET_ALLOCATION] = {set_allocation, {FSH_FROM_TENSORS, false}},
    [FSH_STEP_CIRCULAR_BUFFER] = {circular_buffer, {FSH_AFTER_LOOPS, true}},
    [FSH_STEP_COPY_KIND] = {copy_kind, {FSH_IN_PLACE, true}},
    [FSH_STEP_PAD_SHARED] = {NULL, {FSH_AFTER_LOOPS, true}},
    [FSH_STEP_SWIZZLE] = {swizzle, {FSH_AFTER_LOOPS, true}},
    [FSH_STEP_TENSOR_CORES] = {NULL, {FSH_AFTER_LOOPS, false}},
    [FSH_STEP_CACHE_AFTER] = {cache_after, {FSH_IN_PLACE, false}},
    [FSH_STEP_CACHE_BEFORE] = {cache_before, {FSH_IN_PLACE, false}},
    [FSH_STEP_CACHE_FORK] = {cache_fork, {FSH_IN_PLACE, false}},
    [FSH_STEP_RECOMPUTE] = {NULL, {FSH_IN_PLACE, false}},
    [FSH_STEP_RFACTOR] = {rfactor, {FSH_IN_PLACE, false}},
    [FSH_STEP_FOLD] = {NULL, {FSH_IN_PLACE, false}},
    [FSH_STEP_ONLINE] = {NULL, {FSH_IN_PLACE, false}},
    [FSH_STEP_SPECIALIZE] = {NULL, {FSH_AFTER_LOOPS, true}},
    [FSH_STEP_PEEL] = {NULL, {FSH_AFTER_LOOPS, false}},
};
G_STATIC_ASSERT(G_N_ELEMENTS(exports) == FSH_STEP_KIND_COUNT);

const FshStepExport *fsh_step_export(FshStepKind kind)
{
    return &exports[kind].facts;
}

bool fsh_write_step(FshWriter *writer, const FshStep *step)
{
    const FshFusion *fusion = fsh_draft_fusion(writer->draft);
    const FshTensor *tensor = step->tensor ? fsh_fusion_find(fusion, step->tensor).tensor : NULL;
    Call call = {writer,
                 fusion,
                 step,
                 tensor,
                 tensor ? fsh_write_tensor(writer, tensor) : NULL,
                 writer->format == FSH_PASTE_PYTHON};
    return exports[step->kind].write && !step->selects_none && exports[step->kind].write(&call);
}
