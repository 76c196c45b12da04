#include "nvfuser/link/request.h"

#include "ir/input_options.h"
#include "nvfuser/writer/argument.h"

static json_t *describe_scalar(FshArena *arena, FshValue value)
{
    /* JSON has no infinity. */
    if (fsh_dtype_is_real(value.dtype))
        return json_pack("{s:s}", "real", fsh_real_text(arena, "%.17g", value.real));
    return json_pack("{s:o}", "value",
                     value.dtype == FSH_BOOL ? json_boolean(value.integer)
                                             : json_integer(value.integer));
}

static json_t *integers(const int64_t *values, int count)
{
    json_t *array = json_array();
    for (int i = 0; i < count; i++)
        json_array_append_new(array, json_integer(values[i]));
    return array;
}

static json_t *describe_tensor(FshArena *arena, const FshTensor *tensor)
{
    FshStridedView view = fsh_strided_view(arena, tensor);
    return json_pack("{s:s, s:s, s:I, s:I, s:o, s:o}", "dtype",
                     fsh_spell_torch_dtype(tensor->dtype, FSH_PASTE_PYTHON), "device",
                     tensor->options && tensor->options->is_cpu ? "cpu" : "cuda:0", "elements",
                     (json_int_t)view.storage_size, "offset", (json_int_t)view.offset, "sizes",
                     integers(view.sizes, view.rank), "strides", integers(view.strides, view.rank));
}

json_t *fsh_worker_request(FshArena *arena, const FshWorkerProgram *program, bool is_automatic)
{
    json_t *inputs = json_array();
    FSH_EACH (input, program->inputs)
        json_array_append_new(inputs, input.tensor ? describe_tensor(arena, input.tensor)
                                                   : describe_scalar(arena, input.scalar->value));
    return json_pack("{s:b, s:s, s:o}", "automatic", is_automatic, "code", program->code, "inputs",
                     inputs);
}
