#include "nvfuser/kernel/parameters.h"

#include "nvfuser/kernel/cursor.h"
#include "nvfuser/kernel/type.h"

enum { MOST_PARAMETERS = 4096 }; /* CUDA passes at most 32 KiB */

FshNvDeclaredList fsh_nv_parameters(FshNvTranslator *reader, const FshLexeme **name)
{
    fsh_nv_expect(reader, "__global__");
    fsh_nv_expect(reader, "void");
    while (fsh_nv_takes(reader, "__launch_bounds__") || fsh_nv_takes(reader, "__cluster_dims__"))
        fsh_nv_skip_brackets(reader, "(");
    *name = reader->at;
    fsh_nv_name(reader);
    fsh_nv_expect(reader, "(");
    FshNvDeclaredList parameters = {0};
    int pointers = 0;
    while (fsh_nv_has_item(reader, ")", parameters.count)) {
        FshNvDeclared parameter = {.type = fsh_nv_type(reader)};
        parameter.name = reader->at;
        fsh_nv_name(reader);
        FshNvType type = parameter.type;
        bool is_word = type.kind == FSH_NV_TYPE_SCALAR && type.dtype == FSH_I64;
        if (is_word && type.is_pointer)
            parameter.role = FSH_NV_RANDOM_POINTER;
        else if (is_word && parameters.count && FSH_LAST(parameters).role == FSH_NV_RANDOM_POINTER)
            parameter.role = pointers++ % 2 ? FSH_NV_OFFSET : FSH_NV_SEED;
        else if (type.is_pointer || type.is_reference ||
                 (type.kind != FSH_NV_TYPE_SCALAR && type.kind != FSH_NV_TYPE_TENSOR &&
                  type.kind != FSH_NV_TYPE_HOST_SCALAR))
            fsh_nv_fail(reader, parameter.name,
                        "fsh's kernel reader knows only tensors and numbers as parameters");
        FSH_PUSH(reader->arena, parameters, parameter);
        if (parameters.count > MOST_PARAMETERS)
            fsh_nv_fail(reader, parameter.name, "a kernel may have at most %d parameters",
                        MOST_PARAMETERS);
    }
    return parameters;
}
