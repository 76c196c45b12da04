/* Calls that ask about the fusion, its tensors and their axes. */
#include <inttypes.h>
#include <string.h>

#include "import/reader.h"

FshTerm *fsh_term_size(FshReader *reader, const FshTerm *term, int64_t dim)
{
    const FshTensor *tensor = fsh_term_tensor(reader, term);
    FshAxisList axes = tensor ? fsh_visible_axes(reader->arena, tensor) : (FshAxisList){0};
    if (dim < -axes.count || dim >= axes.count) {
        FshTerm *unknown = fsh_term(reader, FSH_TERM_UNKNOWN, "size");
        unknown->cause = (FshTerm *)term;
        return unknown;
    }
    const FshScalar *extent = fsh_axis_full_extent(axes.items[dim < 0 ? dim + axes.count : dim]);
    FshTerm *size = fsh_term_number(reader, extent->value);
    if (extent->kind != FSH_SCALAR_LITERAL) {
        size->kind = FSH_TERM_SCALAR;
        size->text = extent->name ? fsh_arena_strdup(reader->arena, extent->name)
                                  : fsh_arena_printf(reader->arena, "size(%s, %" PRId64 ")",
                                                     term->text, dim);
    }
    return size;
}

FshTerm *fsh_term_shape(FshReader *reader, const FshTerm *term)
{
    const FshTensor *tensor = fsh_term_tensor(reader, term);
    if (!tensor)
        return fsh_term_size(reader, term, 0);
    FshTermList sizes = {0};
    for (int dim = 0; dim < fsh_visible_axes(reader->arena, tensor).count; dim++)
        FSH_PUSH(reader->arena, sizes, fsh_term_size(reader, term, dim));
    return fsh_term_list(reader, sizes);
}

static FshTerm *tensor_domain(FshPasteCall *call, const FshTensor *tensor)
{
    const struct {
        const char *names;
        FshAxisList axes;
    } domains[] = {
        {"getLoopDomain getLeafDomain get_loop_domain", tensor->loop},
        {"getLogicalDomain getMaybeRFactorDomain getRFactorDomain get_logical_domain",
         tensor->logical},
        {"getRootDomain getMaybeRootDomain get_root_domain", tensor->root},
        {"getAllocationDomain getMaybeAllocationDomain get_allocation_domain", tensor->allocation},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(domains); i++)
        if (fsh_is_among(call->name, domains[i].names))
            return fsh_term_domain(call->reader, call->self->text, domains[i].axes);
    return NULL;
}

static FshTerm *tensor_term(FshReader *reader, const FshTensor *tensor)
{
    return tensor ? fsh_term(reader, FSH_TERM_TENSOR, fsh_arena_strdup(reader->arena, tensor->name))
                  : NULL;
}

/* An operation stands as its first output. */
static FshTerm *neighbours(FshPasteCall *call, const FshTensor *tensor)
{
    FshReader *reader = call->reader;
    FshTermList items = {0};
    if (strcmp(call->name, "producerTvsOf") != 0) {
        FSH_EACH (use, tensor->uses)
            FSH_PUSH(reader->arena, items, tensor_term(reader, use->outputs.items[0]));
    } else if (tensor->definition) {
        FSH_EACH (operand, tensor->definition->operands)
            if (operand.tensor)
                FSH_PUSH(reader->arena, items, tensor_term(reader, operand.tensor));
    }
    return fsh_term_list(reader, items);
}

static FshTerm *without_reductions(FshReader *reader, const FshTerm *axes)
{
    FshTermList kept = {0};
    FSH_EACH (item, axes->items)
        if (!item->axis || item->axis->kind != FSH_AXIS_REDUCTION)
            FSH_PUSH(reader->arena, kept, item);
    return fsh_term_list(reader, kept);
}

static FshTerm *ask_tensor(FshPasteCall *call, const FshTensor *tensor)
{
    FshReader *reader = call->reader;
    int64_t dim = 0;
    bool has_dim = fsh_term_as_integer(fsh_call_argument(call, 0, "dim index"), &dim);
    if (fsh_is_among(call->name, "as domain definition"))
        return call->self;
    if (fsh_is_among(call->name, "shape tensor_sizes"))
        return fsh_term_shape(reader, call->self);
    if (!strcmp(call->name, "size") && has_dim)
        return fsh_term_size(reader, call->self, dim);
    if (!strcmp(call->name, "axis") && has_dim && fsh_wrap_position(&dim, tensor->loop.count))
        return fsh_term_item(fsh_term_domain(reader, call->self->text, tensor->loop), (int)dim);
    if (fsh_is_among(call->name, "nDims ndim num_dims"))
        return fsh_term_integer(reader, call->name[1] == 'D'
                                            ? tensor->loop.count
                                            : fsh_visible_axes(reader->arena, tensor).count);
    if (fsh_is_among(call->name, "isFusionInput isFusionOutput"))
        return fsh_term_boolean(call->reader,
                                strstr(call->name, "Input") ? tensor->is_input : tensor->is_output);
    if (fsh_is_among(call->name, "hasReduction is_reduction"))
        return fsh_term_boolean(call->reader, fsh_tensor_has_reduction(tensor));
    if (!strcmp(call->name, "input") && tensor->definition &&
        fsh_term_as_integer(fsh_call_argument(call, 0, ""), &dim) && dim >= 0 &&
        dim < tensor->definition->operands.count)
        return tensor_term(reader, tensor->definition->operands.items[dim].tensor);
    if (fsh_is_among(call->name, "consumerTvsOf producerTvsOf uses"))
        return neighbours(call, tensor);
    if (!strcmp(call->name, "output"))
        return call->self;
    if (!strcmp(call->name, "getValType"))
        return fsh_term(reader, FSH_TERM_WORD, "TensorView");
    if (!strcmp(call->name, "isA") && !strcmp(call->type, "TensorView"))
        return fsh_term_boolean(reader, true);
    if (fsh_is_among(call->name, "dtype getDataType"))
        return fsh_term_dtype(reader, tensor->dtype);
    return tensor_domain(call, tensor);
}

static FshTerm *ask_axis(FshPasteCall *call, const FshTensor *tensor)
{
    const FshAxis *axis = call->self->axis;
    if (fsh_is_among(call->name, "isReduction is_reduction"))
        return fsh_term_boolean(call->reader, axis->kind == FSH_AXIS_REDUCTION);
    if (!strcmp(call->name, "isBroadcast"))
        return fsh_term_boolean(call->reader, axis->kind == FSH_AXIS_BROADCAST);
    int dim = fsh_term_axis_position(call->self, fsh_visible_axes(call->reader->arena, tensor));
    if (fsh_is_among(call->name, "extent expandedExtent getMaybeExpandedExtent") && dim >= 0)
        return fsh_term_size(call->reader, call->self, dim);
    return NULL;
}

static FshTerm *all_tensors(FshPasteCall *call)
{
    FshReader *reader = call->reader;
    FshTermList items = {0};
    reader->draft->walk_count++;
    g_autoptr(FshArena) scratch = fsh_arena_new();
    const FshFusion *fusion = fsh_draft_fusion(reader->draft);
    FshTensorList tensors =
        !strcmp(call->name, "outputs") ? fusion->outputs : fsh_live_tensors(scratch, fusion);
    FshTerm *excepted = fsh_call_argument(call, 1, "");
    FSH_EACH (tensor, tensors) {
        bool reduces =
            fsh_tensor_has_reduction(tensor) && tensor->definition->outputs.items[0] == tensor;
        if ((!strcmp(call->name, "inputs") && !tensor->is_input) ||
            (!strcmp(call->name, "getReductionTvs") && !reduces))
            continue;
        FshTerm *term = tensor_term(reader, tensor);
        if (!excepted || !fsh_term_is_true(fsh_fold(reader, "in", term, excepted)))
            FSH_PUSH(reader->arena, items, term);
    }
    return fsh_term_list(reader, items);
}

FshTerm *fsh_call_query(FshPasteCall *call)
{
    FshReader *reader = call->reader;
    FshTerm *first = fsh_call_argument(call, 0, "arg");
    bool is_query = fsh_is_among(
        call->name, "size shape tensor_sizes is_reduction at consumerTvsOf producerTvsOf");
    if (is_query && first && (!call->self || fsh_is_among(call->qualifier, "ops sched ir_utils"))) {
        FshPasteCall method = {reader, call->name, "", "", .self = first};
        if (fsh_call_argument(call, 1, "dim index"))
            fsh_add_argument(reader, &method.arguments, "",
                             fsh_call_argument(call, 1, "dim index"));
        return first->kind == FSH_TERM_UNKNOWN ? first : fsh_reader_call(&method);
    }
    bool is_on_fusion = fsh_is_among(call->qualifier, "fd fusion sched");
    if (fsh_is_among(call->name, "allTvs allTvsExcept getReductionTvs") ||
        (is_on_fusion && fsh_is_among(call->name, "tensors vals usedMathVals inputs outputs")))
        return all_tensors(call);
    if (!strcmp(call->name, "filterByType") || (!strcmp(call->name, "value") && call->self))
        return call->self && !first ? call->self : first;
    if (!strcmp(call->name, "noReductions") && fsh_term_is(first, FSH_TERM_LIST))
        return without_reductions(reader, first);
    if (!strcmp(call->name, "getCurFusion"))
        return fsh_term(reader, FSH_TERM_WORD, "fd");
    if (!strcmp(call->name, "get") && is_on_fusion)
        return call->self;
    if (!strcmp(call->name, "getParallelDim") && first) {
        int size = strcmp(first->text, "TIDx") == 0 ? FSH_ASSUMED_THREADS : FSH_ASSUMED_FACTOR;
        fsh_draft_note(reader->draft, "assumed %d for the size of %s", size, first->text);
        return fsh_term_integer(reader, size);
    }
    if (!strcmp(call->name, "Slice"))
        return first && first->kind == FSH_TERM_LIST
                   ? first
                   : fsh_term_list(reader, call->arguments.values);
    const FshTensor *tensor =
        fsh_reader_is_idle(reader) ? NULL : fsh_term_tensor(reader, call->self);
    if (!tensor)
        return NULL;
    return call->self->kind == FSH_TERM_AXIS ? ask_axis(call, tensor) : ask_tensor(call, tensor);
}
