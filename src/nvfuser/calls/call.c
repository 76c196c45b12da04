/* Sends a call to the part that knows it. */
#include "nvfuser/calls/call.h"

#include "nvfuser/calls/algorithm.h"
#include "nvfuser/calls/builtin.h"
#include "nvfuser/calls/device.h"
#include "nvfuser/calls/fusion.h"
#include "nvfuser/calls/harness.h"
#include "nvfuser/calls/list.h"
#include "nvfuser/calls/operation.h"
#include "nvfuser/calls/sizes.h"
#include "nvfuser/calls/torch.h"
#include "nvfuser/calls/unknown.h"

FshTerm *fsh_call_argument(const FshPasteCall *call, int position, const char *keywords)
{
    return fsh_argument(&call->arguments, position, keywords);
}

FshLvalue fsh_argument_lvalue(const FshArguments *arguments, int position)
{
    FshTerm *value = fsh_argument(arguments, position, "");
    const FshCallSite *site = arguments->site;
    bool is_kept =
        site && position < site->lvalues.count && site->lvalues.items[position].value == value;
    return is_kept ? site->lvalues.items[position] : fsh_temporary(value);
}

FshTerm *fsh_call_yields(FshPasteCall *call, FshLvalue result)
{
    if (call->arguments.site)
        call->arguments.site->result = result;
    return result.value;
}

FshTerm *fsh_call_by_name(FshPasteCall *call, const FshCallRow *rows, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (fsh_is_among(call->name, rows[i].names))
            return rows[i].read(call);
    return NULL;
}

FshTerm *fsh_call_by_signature(FshPasteCall *call, const FshSignatureRow *rows, size_t count)
{
    for (const FshSignatureRow *row = rows; row < rows + count; row++)
        if (fsh_is_among(call->name, row->names) &&
            fsh_arguments_fit(&call->arguments, row->most, row->keywords) &&
            (!row->least || fsh_call_argument(call, row->least - 1, "")))
            return row->read(call);
    return NULL;
}

/* What PyTorch yields may be a view, and code that may not run must not write for good. */
static FshTerm *call_torch(FshPasteCall *call)
{
    FshReader *reader = call->reader;
    FshTerm *array =
        fsh_term_is(call->self, FSH_TERM_ARRAY) ? call->self : fsh_call_argument(call, 0, "");
    FshPasteCall qualified = *call;
    /* C++ finds PyTorch's `abs` by its argument. */
    if (!call->self && fsh_term_is(array, FSH_TERM_ARRAY) && fsh_reader_is_cpp(reader) &&
        fsh_find_operation(call, &(FshOperationRow){0}))
        qualified.qualifier = "at";
    FshTerm *result = fsh_call_torch(&qualified);
    bool has_array = result && fsh_term_is(array, FSH_TERM_ARRAY);
    if (fsh_term_is(result, FSH_TERM_UNKNOWN)) {
        result = fsh_term_unknown_from(reader, FSH_TERMS(result, has_array ? array : NULL), "?");
        result->library = "torch";
        result->fusion = NULL;
    }
    if (has_array && reader->doubt.cause && g_str_has_suffix(call->name, "_") &&
        strcmp(call->name, "__getitem__") != 0)
        fsh_spoil(reader, array, reader->doubt.cause);
    return result;
}

FshTerm *fsh_reader_call(FshPasteCall *call)
{
    static FshTerm *(*const parts[])(FshPasteCall *) = {
        call_torch,       fsh_call_list,   fsh_call_algorithm, fsh_call_builtin,
        fsh_call_harness, fsh_call_device, fsh_call_sizes,     fsh_call_fusion,
    };
    const FshCallSite *site = call->arguments.site;
    for (size_t i = 0; i < G_N_ELEMENTS(parts) && !(site && site->unknown_spread); i++) {
        FshTerm *result = parts[i](call);
        if (result)
            return result;
    }
    return fsh_call_unknown(call);
}
