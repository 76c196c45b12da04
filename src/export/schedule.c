/* Scheduling statements as nvFuser's calls. Each has just run on the workbench, so it is valid. */
#include <string.h>

#include "base/word.h"
#include "export/writer.h"
#include "ir/layout.h"

typedef struct {
    FshWriter *writer;
    const FshFusion *fusion;
    FshWordList words; /* after the verb, without flags and options */
    const FshStatement *statement;
    const FshTensor *tensor; /* the first word's */
    const char *name;
    bool is_on_allocation;
    bool is_python;
} Step;

static const char *number(const Step *step, int index)
{
    g_assert(index < step->words.count);
    const char *word = step->words.items[index].text;
    const FshScalar *scalar = fsh_fusion_find(step->fusion, word).scalar;
    return scalar ? fsh_write_integer(step->writer, fsh_size(scalar)) : word;
}

static bool has_flag(const Step *step, const char *flag)
{
    for (int i = 2; i < step->statement->words.count; i++)
        if (fsh_same_word(step->statement->words.items[i].text, flag))
            return true;
    return false;
}

static const char *parallel_type_text(FshWriter *writer, const char *word)
{
    FshParallelType type = FSH_SERIAL;
    fsh_parallel_type_parse(word, &type);
    return fsh_write_text(writer, "ParallelType.%s", "ParallelType::%s",
                          fsh_spell_parallel_type(type, writer->format));
}

static FshTextList node_texts(FshWriter *writer, const FshFusion *fusion, const FshNode *node)
{
    FshNodeList items = node->kind == FSH_NODE_LIST ? node->children : (FshNodeList){&node, 1, 1};
    FshTextList texts = {0};
    FSH_EACH (item, items) {
        const FshTensor *tensor =
            item->kind == FSH_NODE_NAME ? fsh_fusion_find(fusion, item->name).tensor : NULL;
        FSH_PUSH(writer->arena, texts,
                 tensor                        ? fsh_write_tensor(writer, tensor)
                 : item->kind == FSH_NODE_NAME ? parallel_type_text(writer, item->name)
                                               : fsh_write_integer(writer, item->value.integer));
    }
    return texts;
}

/* The tensors or parallel types of `key=[...]`. */
static FshTextList option(const Step *step, const char *key)
{
    FSH_EACH (word, step->statement->words) {
        const char *value = strchr(word.text, '=');
        g_autofree char *name = value ? g_strndup(word.text, value - word.text) : NULL;
        const FshNode *node =
            name && fsh_same_word(name, key)
                ? fsh_parse_expression(step->writer->arena, value + 1, word.position, NULL)
                : NULL;
        if (node)
            return node_texts(step->writer, step->fusion, node);
    }
    return (FshTextList){0};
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

static bool transform(const Step *step, const char *method, const char *arguments)
{
    if (!step->is_on_allocation)
        fsh_write_line(step->writer, "%s.%s(%s)", "%s->%s(%s);", step->name, method, arguments);
    if (!step->is_on_allocation || fsh_write_allocation(step->writer, step->tensor))
        return true;
    if (!step->is_python)
        fsh_write_line(step->writer, "",
                       "{\n    AbstractTensor allocation(%1$s->getMaybeAllocationDomain());\n"
                       "    allocation.%2$s(%3$s);\n"
                       "    %1$s->setAllocationDomain(allocation.as<IterDomain*>(), true);\n  }",
                       step->name, method, arguments);
    return !step->is_python;
}

static bool split(const Step *step)
{
    const char *side = has_flag(step, "outer")
                           ? fsh_by_format(step->writer, ", inner_split=False", ", false")
                           : "";
    return transform(
        step, "split",
        fsh_arena_printf(step->writer->arena, "%s, %s%s", number(step, 1), number(step, 2), side));
}

static bool merge(const Step *step)
{
    const char *inner =
        step->words.count > 2
            ? number(step, 2)
            : fsh_write_integer(step->writer, g_ascii_strtoll(number(step, 1), NULL, 10) + 1);
    return transform(step, "merge",
                     fsh_arena_printf(step->writer->arena, "%s, %s", number(step, 1), inner));
}

static bool reorder(const Step *step)
{
    FshTextList moves = {0};
    for (int i = 1; i < step->words.count; i++) {
        const char *move = step->words.items[i].text;
        int length = (int)strcspn(move, ":");
        FSH_PUSH(step->writer->arena, moves,
                 fsh_write_text(step->writer, "%.*s: %s", "{%.*s, %s}", length, move,
                                move + length + (move[length] != '\0')));
    }
    return transform(
        step, "reorder",
        fsh_arena_printf(step->writer->arena, "{%s}", fsh_join(step->writer->arena, moves, ", ")));
}

static bool parallelize(const Step *step)
{
    fsh_write_line(step->writer, "%s.axis(%s).parallelize(%s)", "%s->axis(%s)->parallelize(%s);",
                   step->name, number(step, 1),
                   parallel_type_text(step->writer, step->words.items[2].text));
    const FshOp *op = step->writer->final->tensors.items[step->tensor->id]->definition;
    if (fsh_same_word(step->words.items[2].text, "bulk") && op && op->copy_kind == FSH_COPY_PLAIN)
        fsh_draft_note(step->writer->draft,
                       "a bulk axis needs a TMA load in nvFuser; `copy_kind %s tma` asks for one",
                       step->tensor->name);
    return true;
}

static bool pad_to_warp(const Step *step)
{
    if (!step->is_python)
        fsh_write_line(step->writer, "", "%s->axis(%s)->padToMultipleOfWarp(%s);", step->name,
                       number(step, 1), step->words.count > 2 ? number(step, 2) : "");
    return !step->is_python;
}

static bool propagate(const Step *step)
{
    FshWriter *writer = step->writer;
    FshTextList only = option(step, "only");
    const char *selected = only.count
                               ? fsh_write_text(writer, ", %s", "    SetSelector selector(%s);\n",
                                                fsh_write_list(writer, only))
                               : "";
    const char *propagator =
        has_flag(step, "most_inlined")
            ? "MostInlinedTransformPropagator propagator"
            : fsh_arena_printf(writer->arena, "TransformPropagator propagator(%s%s%s)", step->name,
                               step->words.count > 1 ? ", " : "",
                               step->words.count > 1 ? number(step, 1) : "");
    fsh_write_line(writer, "fd.sched.transform_like(%1$s%2$s)",
                   "{\n%2$s    %3$s;\n"
                   "    MaxLogicalDomainInfoSpanningTree(%1$s%4$s).traverse(&propagator);\n  }",
                   step->name, selected, propagator, only.count ? ", &selector" : "");
    return true;
}

static bool parallelize_like(const Step *step)
{
    FshWriter *writer = step->writer;
    FshTextList only = option(step, "only");
    FshTextList types = option(step, "types");
    const char *rest = types.count ? fsh_arena_printf(writer->arena, ", {%s}",
                                                      fsh_join(writer->arena, types, ", "))
                                   : "";
    if (types.count || only.count || step->words.count > 1)
        rest = fsh_arena_printf(writer->arena, ", %s, %s%s",
                                step->words.count > 1 ? number(step, 1) : "-1",
                                fsh_write_list(writer, only), rest);
    fsh_write_line(writer, "fd.sched.parallelize_like(%s%s)",
                   "scheduler_utils::parallelizeAllLike(%s%s);", step->name, rest);
    return true;
}

static bool compute_at(const Step *step)
{
    const FshTensor *consumer = fsh_fusion_find(step->fusion, step->words.items[1].text).tensor;
    fsh_write_line(step->writer, "", "%s->computeAt(%s, %s%s);", step->name,
                   fsh_write_tensor(step->writer, consumer), number(step, 2),
                   has_flag(step, "best_effort")    ? ", ComputeAtMode::BestEffort"
                   : has_flag(step, "most_inlined") ? ", ComputeAtMode::MostInlined"
                                                    : "");
    return true;
}

static const char *effort(const Step *step)
{
    return has_flag(step, "best_effort")
               ? fsh_by_format(step->writer, ", best_effort=True", ", true")
               : "";
}

static bool inline_at(const Step *step)
{
    fsh_write_line(step->writer, "fd.sched.inline_at(%1$s, %2$s%3$s, selected_tensors=[%1$s])",
                   "%1$s->inlineAt(%2$s%3$s);", step->name, number(step, 1), effort(step));
    return true;
}

static bool inline_all_at(const Step *step)
{
    FshTextList only = option(step, "only");
    fsh_write_line(step->writer,
                   only.count ? "fd.sched.inline_at(%1$s, %2$s%3$s, selected_tensors=%4$s)"
                              : "fd.sched.inline_at(%1$s, %2$s%3$s)",
                   only.count ? "inlineSelectedAt(%4$s, %1$s, %2$s%3$s);"
                              : "inlineAllAt(%1$s, %2$s%3$s);",
                   step->name, number(step, 1), effort(step), fsh_write_list(step->writer, only));
    return true;
}

static bool inline_most(const Step *step)
{
    FshTextList names = {0};
    FSH_EACH (word, step->words)
        FSH_PUSH(step->writer->arena, names,
                 fsh_write_tensor(step->writer, fsh_fusion_find(step->fusion, word.text).tensor));
    fsh_write_line(step->writer, "fd.sched.inline_most(%s)",
                   names.count ? "inlineMost(std::vector<TensorView*>%s);" : "inlineMost(%s);",
                   names.count ? fsh_write_list(step->writer, names) : "");
    return true;
}

static bool memory(const Step *step)
{
    static const char *const names[][2] = {
        {"local", "Local"}, {"shared", "Shared"}, {"global", "Global"}};
    const char *const *name = names[step->tensor->memory];
    if (step->is_python && step->tensor->memory == FSH_GLOBAL) /* the word is reserved */
        fsh_write_line(step->writer, "%s.set_memory_type(getattr(MemoryType, \"global\"))", "",
                       step->name);
    else
        fsh_write_line(step->writer, "%s.set_memory_type(MemoryType.%s)",
                       "%s->setMemoryType(MemoryType::%s);", step->name, name[!step->is_python]);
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
static bool copy_kind(const Step *step)
{
    FshWriter *writer = step->writer;
    const FshOp *op = step->tensor->definition;
    if (writer->has_kind[op->id] || step->is_python)
        return writer->has_kind[op->id];
    const char *copy =
        fsh_arena_printf(writer->arena, "%s->definition()->as<LoadStoreOp>()", step->name);
    FshCacheOp cache = op->cache_op ? op->cache_op : fsh_usual_cache_op(op->copy_kind);
    fsh_write_line(writer, "", "%s->setOpType(%s);", copy, copy_kind_text(writer, op->copy_kind));
    if (cache != FSH_CACHE_DEFAULT)
        fsh_write_line(writer, "", "%s->setCacheOp(%s);", copy, cache_op_text(writer, cache));
    return true;
}

static bool set_allocation(const Step *step)
{
    return fsh_write_allocation(step->writer, step->tensor);
}

static bool set_loop(const Step *step)
{
    FshTextList axes = {0};
    FSH_EACH (axis, step->tensor->loop) {
        int logical = fsh_axis_position(step->tensor->logical, axis);
        int root = fsh_axis_position(step->tensor->root, axis);
        if (step->is_python || (logical < 0 && root < 0))
            return false;
        FSH_PUSH(step->writer->arena, axes,
                 fsh_arena_printf(step->writer->arena, "%s->get%sDomain().at(%d)", step->name,
                                  logical < 0 ? "Root" : "Logical", logical < 0 ? root : logical));
    }
    fsh_write_line(step->writer, "", "%s->setLoopDomain(%s);", step->name,
                   fsh_write_list(step->writer, axes));
    return true;
}

static bool circular_buffer(const Step *step)
{
    if (!step->is_python)
        fsh_write_line(step->writer, "", "%s->circularBuffer(%s);", step->name, number(step, 1));
    return !step->is_python;
}

/* nvFuser swizzles the loops, which give the layout only if there is no allocation domain. */
static bool swizzle(const Step *step)
{
    if (step->tensor->has_allocation)
        return false;
    fsh_draft_note(step->writer->draft, "nvFuser swizzles loops, so it may inline %s less",
                   step->tensor->name);
    fsh_write_line(step->writer, "%s.swizzle(%s, %s)", "%s->swizzle(SwizzleType::XOR, %s, %s);",
                   step->name, number(step, 1), number(step, 2));
    return true;
}

bool fsh_write_step(FshWriter *writer, const FshStatement *statement)
{
    static const struct {
        const char *verb;
        bool (*write)(const Step *step);
    } verbs[] = {
        {"split", split},
        {"merge", merge},
        {"reorder", reorder},
        {"parallelize", parallelize},
        {"pad_to_warp", pad_to_warp},
        {"propagate", propagate},
        {"parallelize_like", parallelize_like},
        {"compute_at", compute_at},
        {"inline_at", inline_at},
        {"inline_all_at", inline_all_at},
        {"inline_most", inline_most},
        {"memory", memory},
        {"copy_kind", copy_kind},
        {"set_allocation", set_allocation},
        {"set_loop", set_loop},
        {"circular_buffer", circular_buffer},
        {"swizzle", swizzle},
    };
    Step step = {writer, fsh_draft_fusion(writer->draft), .statement = statement,
                 .is_python = writer->format == FSH_PASTE_PYTHON};
    for (int i = 1; i < statement->words.count; i++) {
        FshWord word = statement->words.items[i];
        if (!strchr(word.text, '=') && (i == 1 || !fsh_same_word(word.text, "most_inlined")))
            FSH_PUSH(writer->arena, step.words, word);
    }
    if (step.words.count) {
        const char *first = step.words.items[0].text;
        g_autofree char *name = g_strndup(first, strcspn(first, "."));
        step.tensor = fsh_fusion_find(step.fusion, name).tensor;
        step.name = step.tensor ? fsh_write_tensor(writer, step.tensor) : NULL;
        step.is_on_allocation =
            g_ascii_tolower(first[strlen(name)] ? first[strlen(name) + 1] : 0) == 'a';
    }
    for (size_t i = 0; i < G_N_ELEMENTS(verbs); i++)
        if (fsh_same_word(statement->words.items[0].text, verbs[i].verb))
            return verbs[i].write(&step);
    return false;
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

bool fsh_write_staging(FshWriter *writer, const FshStatement *statement)
{
    const FshFusion *fusion = fsh_draft_fusion(writer->draft);
    const FshNode *call = statement->expression;
    FshNodeList arguments = FSH_COPY_LIST(writer->arena, call->children);
    for (int i = 0; i < arguments.count; i++)
        if (arguments.items[i]->kind == FSH_NODE_KEYWORD)
            arguments.items[i] = arguments.items[i]->children.items[0];
    FshTextList tensors = node_texts(writer, fusion, arguments.items[0]);
    FshTextList names = {0};
    FSH_EACH (target, statement->targets) {
        const FshTensor *made = fsh_fusion_find(fusion, target.text).tensor;
        FSH_PUSH(writer->arena, names, made ? fsh_write_tensor(writer, made) : NULL);
    }
    const char *second =
        arguments.count > 1 ? fsh_write_list(writer, node_texts(writer, fusion, arguments.items[1]))
                            : "";
    bool is_fork = fsh_same_word(call->name, "cache_fork");
    bool is_before = fsh_same_word(call->name, "cache_before");
    if ((is_before && *second) || fsh_same_word(call->name, "recompute") ||
        (writer->format == FSH_PASTE_PYTHON && (tensors.count > 1 || is_fork)))
        return false;
    if (tensors.count > 1) {
        const char *stages = fsh_write_spare(writer, "stages");
        fsh_write_line(writer, "", "auto %s = %s->rFactor(%s, %s);", stages, tensors.items[0],
                       second, fsh_write_list(writer, tensors));
        for (int i = 0; i < names.count; i++)
            if (names.items[i])
                fsh_write_line(writer, "", "TensorView* %s = %s.at(%d);", names.items[i], stages,
                               i);
        return true;
    }
    const char *method = fsh_same_word(call->name, "rfactor")
                             ? fsh_by_format(writer, "rfactor", "rFactor")
                         : is_before ? fsh_by_format(writer, "cache_before", "cacheBefore")
                         : is_fork   ? "cacheFork"
                                     : fsh_by_format(writer, "cache_after", "cacheAfter");
    if (*second && *method == 'c') {
        FshTextList uses = node_texts(writer, fusion, arguments.items[1]);
        for (int i = 0; i < uses.count; i++)
            uses.items[i] =
                fsh_write_text(writer, "%s.definition()", "%s->definition()", uses.items[i]);
        second = fsh_write_list(writer, uses);
    }
    if (*method == 'c' && !is_fork)
        second = cache_arguments(writer, is_before, second);
    fsh_write_line(writer, "%s = %s.%s(%s)", "TensorView* %s = %s->%s(%s);",
                   fsh_write_tensor(writer, FSH_LAST(fusion->tensors)), tensors.items[0], method,
                   second);
    return true;
}
