/* The `compare` command: holds a result from elsewhere against the reference. */
#include "commands/compare.h"

#include "running/inputs.h"
#include "schedule/state.h"
#include "session/arguments.h"
#include "session/array_file.h"
#include "view/comparison.h"

static FshArray *read_result(FshCall *call, const FshTensor *tensor, GError **error)
{
    int meaning = fsh_meaning_argument(call, 2, error);
    if (meaning < 0)
        return NULL;
    const char *path = fsh_find_array_file(call->session, call->words[1].text, call->reply);
    fsh_remember_read(call->session, path);
    g_autoptr(FshArray) array =
        fsh_read_array_file(path, tensor->name, tensor->dtype, (FshArrayMeaning)meaning, error);
    if (!array || fsh_array_fits(array, tensor))
        return g_steal_pointer(&array);
    int64_t shape[FSH_MAX_RANK];
    int rank = fsh_tensor_shape(tensor, shape);
    g_autofree char *found = fsh_shape_text(array->rank, array->shape);
    g_autofree char *wanted = fsh_shape_text(rank, shape);
    return fsh_fail_null(error, FSH_ERROR_USAGE, "%s has shape %s, but %s has shape %s",
                         call->words[1].text, found, tensor->name, wanted);
}

bool fsh_run_compare(FshCall *call, GError **error)
{
    FshSession *session = call->session;
    FshTensor *tensor = fsh_live_tensor_argument(call, 0, error);
    if (!tensor)
        return false;
    g_autoptr(FshArray) got = read_result(call, tensor, error);
    if (!got)
        return fsh_locate_error(error, call->words[1].position);
    /* This settles the inputs as `run` does. */
    if (fsh_session_settings(session)->validate && !fsh_session_reference(session, error))
        return false;
    g_autoptr(FshReference) reference =
        fsh_session_evaluate(session, (FshTensorList){&tensor, 1, 1}, error);
    if (!reference)
        return false;
    FshComparison comparison = fsh_reference_compare_alone(reference, tensor, got, NULL);
    if (!fsh_keep_going(fsh_session_progress(session), error))
        return false;
    const bool *matters =
        fsh_mark_upstream(call->arena, call->fusion, (FshTensorList){&tensor, 1, 1});
    FshTextList drawn = {0};
    FSH_EACH (input, call->fusion->inputs)
        if (input.tensor && matters[input.tensor->id] &&
            fsh_is_drawn_at_random(fsh_session_inputs(session, NULL), input.tensor))
            FSH_PUSH(call->arena, drawn, input.tensor->name);
    return fsh_view_result_from_file(call->reply, call->words[1].text, &comparison, drawn, error);
}
