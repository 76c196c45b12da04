#include "nvfuser/calls/query.h"

#include "nvfuser/calls/domain.h"
#include "nvfuser/draft/assume.h"
#include "nvfuser/source/container.h"
#include "nvfuser/source/pasted_fusion.h"
#include "nvfuser/source/reader.h"
#include "nvfuser/spelling.h"

FshTerm *fsh_term_size(FshReader *reader, const FshTerm *term, int64_t dim)
{
    const FshTensor *tensor = fsh_term_tensor(reader, term);
    FshAxisList axes = tensor ? fsh_visible_axes(reader->arena, tensor) : (FshAxisList){0};
    if (dim < -axes.count || dim >= axes.count)
        return fsh_term_unknown_from(reader, FSH_TERMS((FshTerm *)term),
                                     "a tensor has no such axis");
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
    FshTermList sizes =
        FSH_TABULATE(FshTermList, reader->arena, dim, fsh_visible_axes(reader->arena, tensor).count,
                     fsh_term_size(reader, term, dim));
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
    for (size_t i = 0; i < G_N_ELEMENTS(domains); i++) {
        if (!fsh_is_among(call->name, domains[i].names))
            continue;
        /* Without "Maybe", a domain that the tensor does not have of its own is empty. */
        bool is_empty = (!strcmp(call->name, "getAllocationDomain") && !tensor->has_allocation);
        FshTerm *list = fsh_term_domain(call->reader, call->self->text,
                                        is_empty ? (FshAxisList){0} : domains[i].axes);
        list->text = i == 0 && fsh_reader_is_cpp(call->reader) ? call->self->text : "";
        return list;
    }
    return NULL;
}

static FshTerm *tensor_term(FshReader *reader, const FshTensor *tensor)
{
    return tensor ? fsh_term(reader, FSH_TERM_TENSOR, fsh_arena_strdup(reader->arena, tensor->name))
                  : NULL;
}

static FshTerm *operation_term(FshReader *reader, const FshOp *op)
{
    if (!op)
        return fsh_term_none(reader);
    FshTerm *term = tensor_term(reader, op->outputs.items[0]);
    term->kind = FSH_TERM_OPERATION;
    return term;
}

/* Each once. nvFuser's uses are only those that lead to an output. */
static FshTerm *neighbours(FshPasteCall *call, const FshTensor *tensor)
{
    FshReader *reader = call->reader;
    FshTerm *found = fsh_container_new(reader, FSH_SET, (FshTermList){0});
    g_autoptr(FshArena) scratch = fsh_arena_new();
    FshOpList live = *call->name == 'p' ? (FshOpList){0}
                                        : fsh_live_ops(scratch, fsh_draft_fusion(reader->draft));
    reader->draft->walk_count += live.count > 0;
    FSH_EACH (op, live)
        FSH_EACH (operand, op->operands)
            for (int i = 0; operand.tensor == tensor && i < op->outputs.count; i++)
                fsh_container_add(reader, found,
                                  *call->name == 'u' ? operation_term(reader, op)
                                                     : tensor_term(reader, op->outputs.items[i]),
                                  false);
    if (*call->name == 'p' && tensor->definition)
        FSH_EACH (operand, tensor->definition->operands)
            if (operand.tensor)
                fsh_container_add(reader, found, tensor_term(reader, operand.tensor), false);
    return fsh_term_list(reader, found->items);
}

/* nvFuser's class for an operation. NULL for a part of what is one operation there. */
static const char *class_of(const FshOp *op)
{
    static const char *const by_arity[] = {NULL, "UnaryOp", "BinaryOp", "TernaryOp"};
    if (op->composite)
        return NULL;
    switch (op->kind) {
    case FSH_POINTWISE:
        return op->op == FSH_OP_SET ? "LoadStoreOp" : by_arity[MIN(op->operands.count, 3)];
    case FSH_BROADCAST:
        return "BroadcastOp";
    case FSH_SQUEEZE:
        return "SqueezeOp";
    case FSH_EXPAND:
        return "ExpandOp";
    case FSH_RESHAPE:
        return "ReshapeOp ViewOp";
    case FSH_SLICE:
        return "SliceOp";
    case FSH_PAD:
        return "PadOp";
    case FSH_CAT:
        return "CatOp";
    case FSH_REDUCTION:
        return "ReductionOp";
    case FSH_WELFORD:
        return "WelfordOp";
    case FSH_SCAN:
        return "ScanOp";
    case FSH_FULL:
        return "FullOp";
    case FSH_IOTA:
        return "IotaOp";
    case FSH_GATHER:
        return "GatherOp TorchGatherOp";
    case FSH_INDEX_SELECT:
        return "IndexSelectOp";
    case FSH_UNIFORM:
    case FSH_FOLD:
    case FSH_ONLINE:
        return NULL;
    }
    return NULL;
}

static FshTruth is_a(FshReader *reader, const FshTerm *term, const char *class)
{
    const FshTensor *tensor = fsh_term_tensor(reader, term);
    if (term->kind == FSH_TERM_NONE ||
        (term->kind == FSH_TERM_SCALAR && !strcmp(class, "TensorView")))
        return FSH_NO;
    if (!tensor || !*class)
        return FSH_MAYBE;
    if (term->kind != FSH_TERM_OPERATION)
        return fsh_is_among(class, term->kind == FSH_TERM_AXIS ? "IterDomain Val Statement"
                                                               : "TensorView Val Statement");
    if (fsh_is_among(class, "Expr Statement"))
        return FSH_YES;
    const char *own = tensor->definition ? class_of(tensor->definition) : NULL;
    return own && g_str_has_suffix(class, "Op") && strcmp(class, "MmaOp") != 0
               ? fsh_is_among(class, own)
               : FSH_MAYBE;
}

static FshTerm *ask_kind(FshPasteCall *call)
{
    const FshCallSite *site = call->arguments.site;
    FshTreeList classes = site && site->callee ? site->callee->types : (FshTreeList){0};
    FshTruth truth = is_a(call->reader, call->self, call->type);
    for (int i = 1; i < classes.count && truth == FSH_NO; i++)
        truth = is_a(call->reader, call->self, classes.items[i]->name);
    return truth == FSH_MAYBE ? NULL : fsh_term_boolean(call->reader, truth);
}

static FshTerm *of_class(FshReader *reader, const FshTerm *list, const char *class)
{
    FshTermList kept = {0};
    if (!fsh_term_is(list, FSH_TERM_LIST))
        return NULL;
    FSH_EACH (item, list->items) {
        FshTruth truth = is_a(reader, item, class);
        if (truth == FSH_MAYBE)
            return NULL;
        if (truth)
            FSH_PUSH(reader->arena, kept, item);
    }
    return fsh_term_list(reader, kept);
}

static FshTerm *ask_operation(FshPasteCall *call, const FshOp *op)
{
    FshReader *reader = call->reader;
    bool is_input = fsh_is_among(call->name, "input inputs in");
    if (!op || !class_of(op) || (!is_input && !fsh_is_among(call->name, "output outputs out")))
        return NULL;
    FshTermList values = {0};
    for (int i = 0; i < (is_input ? op->operands.count : op->outputs.count); i++) {
        FshTerm *value =
            tensor_term(reader, is_input ? op->operands.items[i].tensor : op->outputs.items[i]);
        FSH_PUSH(reader->arena, values,
                 value ? value : fsh_term_unknown(reader, "a scalar operand is not followed"));
    }
    int64_t at = 0;
    if (g_str_has_suffix(call->name, "s"))
        return fsh_term_list(reader, values);
    FshTerm *index = fsh_call_argument(call, 0, "");
    return (!index || fsh_term_as_integer(index, &at)) && at >= 0 && at < values.count
               ? values.items[at]
               : NULL;
}

static FshTerm *without_reductions(FshReader *reader, const FshTerm *axes)
{
    FshTermList kept = {0};
    FSH_EACH (item, axes->items) {
        if (!item->axis || item->axis->id < 0)
            return NULL;
        if (item->axis->kind != FSH_AXIS_REDUCTION)
            FSH_PUSH(reader->arena, kept, item);
    }
    return fsh_term_list(reader, kept);
}

static FshTerm *ask_tensor(FshPasteCall *call, const FshTensor *tensor)
{
    FshReader *reader = call->reader;
    int64_t dim = 0;
    bool has_dim = fsh_term_as_integer(fsh_call_argument(call, 0, "dim index"), &dim);
    if (!strcmp(call->name, "domain"))
        return call->self;
    if (!strcmp(call->name, "definition"))
        return operation_term(reader, tensor->definition);
    if (fsh_is_among(call->name, "fusion container"))
        return fsh_fusion_term(reader, reader->guard, false);
    if (!strcmp(call->name, "getComputeAtPosition"))
        return fsh_term_integer(reader, tensor->compute_at);
    if (!strcmp(call->name, "getMemoryType"))
        return fsh_term_word(
            reader, "MemoryType",
            (const char *[]){
                [FSH_LOCAL] = "Local", [FSH_SHARED] = "Shared", [FSH_GLOBAL] = "Global"}
                [tensor->memory]);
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
    if (fsh_is_among(call->name, "consumerTvsOf producerTvsOf uses"))
        return neighbours(call, tensor);
    if (!strcmp(call->name, "getValType"))
        return fsh_term_word(reader, "ValType", "TensorView");
    if (fsh_is_among(call->name, "dtype getDataType"))
        return fsh_term_dtype(reader, tensor->dtype);
    return tensor_domain(call, tensor);
}

static FshTerm *ask_axis(FshPasteCall *call, const FshTensor *tensor)
{
    FshReader *reader = call->reader;
    FshAxisList axes = fsh_tensor_axes(reader->arena, tensor);
    int place = fsh_term_axis_position(call->self, axes);
    if (place < 0)
        return NULL;
    const FshAxis *axis = axes.items[place];
    if (fsh_is_among(call->name, "isReduction is_reduction"))
        return fsh_term_boolean(reader, axis->kind == FSH_AXIS_REDUCTION);
    if (fsh_is_among(call->name, "isBroadcast is_broadcast"))
        return fsh_term_boolean(reader, axis->kind == FSH_AXIS_BROADCAST);
    if (!strcmp(call->name, "getParallelType"))
        return fsh_term_word(reader, "ParallelType",
                             fsh_spell_parallel_type(axis->parallel, FSH_PASTE_CPP));
    if (!fsh_is_among(call->name, "extent expandedExtent getMaybeExpandedExtent"))
        return NULL;
    int dim = fsh_term_axis_position(call->self, fsh_visible_axes(reader->arena, tensor));
    if (dim >= 0 && (!axis->expanded || strcmp(call->name, "extent") != 0))
        return fsh_term_size(reader, call->self, dim);
    return axis->extent->kind == FSH_SCALAR_LITERAL ? fsh_term_number(reader, axis->extent->value)
                                                    : NULL;
}

static FshTerm *all_operations(FshReader *reader)
{
    FshTermList items = {0};
    reader->draft->walk_count++;
    g_autoptr(FshArena) scratch = fsh_arena_new();
    FshOpList ops = fsh_live_ops(scratch, fsh_draft_fusion(reader->draft));
    FSH_EACH (op, ops)
        FSH_PUSH(reader->arena, items, operation_term(reader, op));
    return fsh_term_list(reader, items);
}

static FshTerm *all_inputs(FshReader *reader)
{
    FshTermList items = {0};
    reader->draft->walk_count++;
    FSH_EACH (input, fsh_draft_fusion(reader->draft)->inputs) {
        FshTerm *term = input.tensor
                            ? tensor_term(reader, input.tensor)
                            : fsh_term(reader, FSH_TERM_SCALAR,
                                       fsh_arena_strdup(reader->arena, input.scalar->name));
        term->number = input.tensor ? term->number : input.scalar->value;
        FSH_PUSH(reader->arena, items, term);
    }
    return fsh_term_list(reader, items);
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
    if (excepted && (excepted->kind != FSH_TERM_LIST || fsh_term_find_unknown(reader, excepted)))
        return NULL;
    FSH_EACH (tensor, tensors) {
        bool reduces =
            fsh_tensor_has_reduction(tensor) && tensor->definition->outputs.items[0] == tensor;
        if (!strcmp(call->name, "getReductionTvs") && !reduces)
            continue;
        FshTerm *term = tensor_term(reader, tensor);
        if (!excepted || !fsh_term_is_true(fsh_fold(reader, "in", term, excepted)))
            FSH_PUSH(reader->arena, items, term);
    }
    return fsh_term_list(reader, items);
}

static FshTerm *ask_fusion(FshPasteCall *call)
{
    FshReader *reader = call->reader;
    bool is_method = call->self && (fsh_term_is_fusion(call->self) ||
                                    fsh_is_among(call->qualifier, "fd fusion sched"));
    bool lists_tensors =
        fsh_is_among(call->name, "allTvs allTvsExcept getReductionTvs") ||
        (is_method && fsh_is_among(call->name, "tensors vals usedMathVals outputs"));
    if (!lists_tensors && strcmp(call->name, "getOpsOfType") != 0 &&
        !(is_method && fsh_is_among(call->name, "inputs exprs")))
        return NULL;
    if (reader->is_surveying || reader->is_elsewhere)
        return fsh_term_failure(reader);
    if (lists_tensors)
        return all_tensors(call);
    if (*call->name == 'i')
        return all_inputs(reader);
    const FshCallSite *site = call->arguments.site;
    if (site && site->callee && site->callee->types.count > 1)
        return NULL;
    return *call->name == 'e' ? all_operations(reader)
                              : of_class(reader, all_operations(reader), call->type);
}

static FshTerm *parallel_dim(FshReader *reader, const FshTerm *type)
{
    int size = strcmp(type->text, "TIDx") == 0 ? FSH_ASSUMED_THREADS : FSH_ASSUMED_FACTOR;
    if (!fsh_reader_is_idle(reader))
        fsh_draft_assume(reader->draft, "%d for the size of %s", size, type->text);
    return fsh_term_integer(reader, size);
}

static FshTerm *slice(FshPasteCall *call)
{
    static const char *const keywords[] = {"start", "stop", "step"};
    FshTerm *first = fsh_call_argument(call, 0, "");
    if (fsh_term_is(first, FSH_TERM_LIST))
        return first;
    FshTermList parts = {0};
    for (int i = 0; i < 3; i++) {
        FshTerm *part = fsh_call_argument(call, i, keywords[i]);
        FSH_PUSH(call->reader->arena, parts, part ? part : fsh_term_none(call->reader));
    }
    return fsh_term_list(call->reader, parts);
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
        return fsh_term_is_open(first) ? fsh_term_unknown_from(reader, FSH_TERMS(first), "?")
                                       : fsh_reader_call(&method);
    }
    if (!strcmp(call->name, "filterByType"))
        return of_class(reader, first, call->type);
    if (!strcmp(call->name, "noReductions") && fsh_term_is(first, FSH_TERM_LIST))
        return without_reductions(reader, first);
    if (!strcmp(call->name, "getCurFusion"))
        return fsh_fusion_term(reader, reader->guard, false);
    if (!strcmp(call->name, "get") && fsh_term_is(call->self, FSH_TERM_WORD) && !first)
        return call->self;
    if (!strcmp(call->name, "getParallelDim") && first && !fsh_term_is_open(first))
        return parallel_dim(reader, first);
    if (!strcmp(call->name, "Slice"))
        return slice(call);
    FshTerm *answer = ask_fusion(call);
    if (answer || !call->self || reader->is_elsewhere)
        return answer;
    if (!strcmp(call->name, "as") && !fsh_term_is_open(call->self))
        return call->self;
    if (fsh_is_among(call->name, "isA isStrictlyA isOneOf"))
        return ask_kind(call);
    const FshTensor *tensor = fsh_term_tensor(reader, call->self);
    if (!tensor)
        return NULL;
    return call->self->kind == FSH_TERM_AXIS        ? ask_axis(call, tensor)
           : call->self->kind == FSH_TERM_OPERATION ? ask_operation(call, tensor->definition)
                                                    : ask_tensor(call, tensor);
}
