/* Sends a call of PyTorch's to the part that follows it. What none follows is unknown. */
#include "nvfuser/calls/torch.h"

#include "nvfuser/calls/domain.h"
#include "nvfuser/torch/argument.h"
#include "nvfuser/torch/elementwise.h"
#include "nvfuser/torch/factory.h"
#include "nvfuser/torch/reduction.h"
#include "nvfuser/torch/view.h"

void fsh_torch_spoil(FshReader *reader, const FshTerm *array, const char *reason)
{
    if (!array->array->storage->unknown)
        array->array->storage->unknown = fsh_term_unknown(reader, "%s", reason);
}

FshTerm *fsh_torch_snapshot(FshReader *reader, const FshTerm *list)
{
    FshTerm *copy = fsh_term_list(reader, list->items);
    for (int i = 0; i < copy->items.count; i++) {
        if (copy->items.items[i]->kind != FSH_TERM_ARRAY)
            continue;
        FshTorchTensor tensor = *copy->items.items[i]->array;
        tensor.storage = fsh_arena_copy(reader->arena, tensor.storage, sizeof *tensor.storage);
        FshTerm *frozen = fsh_torch_term(reader, &tensor);
        if (frozen) {
            frozen->position = copy->items.items[i]->position;
            copy->items.items[i] = frozen;
        }
    }
    return copy;
}

static FshTerm *find_unknown(FshReader *reader, const FshArguments *arguments)
{
    for (int i = 0; i < arguments->values.count; i++) {
        FshTerm *value = arguments->values.items[i];
        FshTerm *unknown = value->kind == FSH_TERM_OBJECT ? find_unknown(reader, &value->arguments)
                                                          : fsh_term_find_unknown(reader, value);
        if (unknown && strcmp(arguments->keywords.items[i], "device") != 0)
            return unknown;
    }
    return NULL;
}

static const FshTerm *find_undefined(const FshArguments *arguments)
{
    FSH_EACH (value, arguments->values)
        FSH_EACH (item, value->items)
            if (item->kind == FSH_TERM_WORD && !*item->qualifier && g_ascii_isalpha(*item->text))
                return item;
    return NULL;
}

/* The result of a call that is not followed, which also spoils what it may write. */
static FshTerm *give_up(FshPasteCall *call, bool writes_self)
{
    FshReader *reader = call->reader;
    const FshTerm *cause = find_unknown(reader, &call->arguments);
    const FshTerm *undefined = find_undefined(&call->arguments);
    const char *dtype = fsh_torch_missing_dtype(call);
    const char *name = *call->name == '_' && strstr(call->name, "item") ? "[]" : call->name;
    FshTerm *unknown =
        cause && cause->reason ? fsh_arena_copy(reader->arena, cause, sizeof *cause)
        : undefined ? fsh_term_unknown(reader, "`%s` is not defined in the paste", undefined->text)
        : dtype     ? fsh_term_unknown(reader, "the dtype %s is not supported", dtype)
                    : fsh_term_unknown(reader, "this use of PyTorch's `%s` is not followed", name);
    const FshTerm *written = writes_self ? call->self : fsh_call_argument(call, -1, "out");
    if (fsh_term_is(written, FSH_TERM_ARRAY))
        fsh_torch_spoil(reader, written, unknown->reason);
    return unknown;
}

FshTerm *fsh_fold_arrays(FshReader *reader, const char *sign, FshTerm *a, FshTerm *b)
{
    size_t length = strlen(sign);
    bool assigns = length > 1 && sign[length - 1] == '=' && !fsh_is_among(sign, "== != <= >=");
    bool writes = assigns && a->kind == FSH_TERM_ARRAY;
    const char *name = fsh_arena_span(reader->arena, sign, sign + length - assigns);
    FshTerm *result = fsh_torch_operate(reader, name, a, b);
    if (writes)
        result = fsh_torch_update(reader, a, result);
    FshPasteCall call = {reader, sign, "", "", .self = a};
    for (int i = 0; !result && i < (b ? 2 : 1); i++)
        fsh_add_argument(reader, &call.arguments, "", i ? b : a);
    return result ? result : give_up(&call, writes);
}

static FshTerm *describe(FshPasteCall *call)
{
    FshReader *reader = call->reader;
    const FshTorchTensor *tensor = call->self->array;
    const FshTorchShape *shape = &tensor->shape;
    if (fsh_is_among(call->name, "size sizes shape stride strides")) {
        const int64_t *values = call->name[1] == 't' ? shape->strides : shape->sizes;
        int64_t dim;
        if (call->arguments.values.count == 0)
            return fsh_term_integers(reader, values, shape->rank);
        return fsh_term_as_integer(fsh_call_argument(call, 0, "dim"), &dim) &&
                       fsh_wrap_position(&dim, shape->rank)
                   ? fsh_term_integer(reader, values[dim])
                   : NULL;
    }
    if (fsh_is_among(call->name, "requires_grad_ set_requires_grad Parameter"))
        return call->self;
    if (call->arguments.values.count)
        return NULL;
    FshValue value;
    if (strcmp(call->name, "item") == 0)
        return fsh_torch_number(call->self, &value) ? fsh_term_number(reader, value) : NULL;
    if (fsh_is_among(call->name, "detach data"))
        return fsh_torch_term(reader, tensor);
    if (fsh_is_among(call->name, "options dtype scalar_type device")) {
        FshTerm *options = fsh_torch_options_of(reader, tensor);
        const char *keyword = *call->name == 's' ? "dtype" : call->name;
        return *call->name == 'o' ? options : fsh_argument(&options->arguments, -1, keyword);
    }
    if (fsh_is_among(call->name, "is_cuda is_cpu"))
        return fsh_term_boolean(reader, tensor->is_cpu == (call->name[4] == 'p'));
    if (strcmp(call->name, "is_contiguous") == 0)
        return fsh_term_boolean(reader, fsh_torch_has_format(shape, FSH_TORCH_CONTIGUOUS));
    if (strcmp(call->name, "storage_offset") == 0)
        return fsh_term_integer(reader, shape->offset);
    if (fsh_is_among(call->name, "dim ndim ndimension"))
        return fsh_term_integer(reader, shape->rank);
    return fsh_is_among(call->name, "numel nelement")
               ? fsh_term_integer(reader, fsh_torch_count(shape))
               : NULL;
}

static FshTerm *set_item(FshPasteCall *call)
{
    FshPasteCall subscript = {call->reader, "__getitem__", "", "", .self = call->self};
    for (int i = 0; i < call->arguments.values.count; i++)
        if (!*call->arguments.keywords.items[i])
            fsh_add_argument(call->reader, &subscript.arguments, "",
                             call->arguments.values.items[i]);
    FshTerm *part = fsh_call_torch_view(&subscript);
    return part ? fsh_torch_assign(call->reader, part, fsh_call_argument(call, -1, "value")) : NULL;
}

static FshTerm *call_method(FshPasteCall *call)
{
    static FshTerm *(*const parts[])(FshPasteCall *) = {
        describe, fsh_call_torch_view, fsh_call_torch_factory, fsh_call_torch_elementwise,
        fsh_call_torch_reduction};
    bool sets_item = strcmp(call->name, "__setitem__") == 0;
    FshTerm *result = sets_item ? set_item(call) : NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(parts) && !result && !sets_item; i++)
        result = parts[i](call);
    bool writes = sets_item || g_str_has_suffix(call->name, "_out") ||
                  (*call->name != '_' && g_str_has_suffix(call->name, "_"));
    return result ? result : give_up(call, writes);
}

FshTerm *fsh_call_torch(FshPasteCall *call)
{
    if (fsh_term_is(call->self, FSH_TERM_ARRAY))
        return call_method(call);
    FshTerm *first = fsh_call_argument(call, 0, "");
    if (!strcmp(call->name, "compile") && !strcmp(call->qualifier, "torch") &&
        fsh_term_is(first, FSH_TERM_FUNCTION))
        return first;
    FshTerm *result = fsh_call_torch_options(call);
    if (result || fsh_is_among(call->name, "Size IntArrayRef") ||
        (!fsh_is_among(call->qualifier, "torch at nn functional F init") &&
         strcmp(call->name, "make_tensor") != 0))
        return result;
    FshPasteCall method = *call;
    method.self = fsh_call_argument(call, 0, "input");
    if (!fsh_term_is(method.self, FSH_TERM_ARRAY)) {
        method.self = NULL;
        result = fsh_call_torch_factory(&method);
        return result ? result : give_up(&method, false);
    }
    method.arguments = (FshArguments){0};
    for (int i = 1; i < call->arguments.values.count; i++)
        fsh_add_argument(call->reader, &method.arguments, call->arguments.keywords.items[i],
                         call->arguments.values.items[i]);
    return call_method(&method);
}
