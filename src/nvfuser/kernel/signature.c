#include "nvfuser/kernel/signature.h"

#include "nvfuser/kernel/cursor.h"
#include "nvfuser/kernel/parameters.h"

static GHashTable *allocated_names(FshArena *arena, const char *text)
{
    static const char words[] = "// Allocate global tensor ";
    GHashTable *names = fsh_arena_table(arena, g_str_hash, g_str_equal);
    while ((text = strstr(text, words))) {
        text += strlen(words);
        g_hash_table_add(names, fsh_arena_span(arena, text, text + strcspn(text, " \r\n")));
    }
    return names;
}

bool fsh_read_nv_signature(FshArena *arena, const char *text, FshDType index_dtype,
                           FshNvSignature *signature, GError **error)
{
    g_autoptr(FshArena) scratch = fsh_arena_new();
    FshNvKernel source = {.text = text, .index_dtype = index_dtype};
    FshNvTranslator *reader =
        fsh_nv_translator_new(scratch, fsh_kernel_builder_new(scratch), &source);
    const FshLexeme *name;
    FshNvDeclaredList parameters = fsh_nv_parameters(reader, &name);
    if (reader->error) {
        g_propagate_error(error, reader->error);
        return false;
    }
    GHashTable *allocated = allocated_names(scratch, text);
    *signature = (FshNvSignature){.name = fsh_arena_strdup(arena, name->text)};
    FSH_EACH (parameter, parameters) {
        FshNvType type = parameter.type;
        if (parameter.role != FSH_NV_GIVEN)
            signature->draws_random_numbers = true;
        else
            FSH_PUSH(
                arena, signature->parameters,
                (FshNvParameter){.name = fsh_arena_strdup(arena, parameter.name->text),
                                 .dtype = type.dtype,
                                 .rank = type.kind == FSH_NV_TYPE_TENSOR ? type.rank : -1,
                                 .stride_count = type.stride_count,
                                 .is_work = g_hash_table_contains(allocated, parameter.name->text),
                                 .position = parameter.name->position});
    }
    return true;
}
