#include "nvfuser/kernel/scope.h"

#include "nvfuser/kernel/cursor.h"

FshNvScope fsh_nv_open_scope(FshNvTranslator *reader)
{
    FshNvScope outer = {reader->newest, reader->scope, reader->local_bytes, reader->frame};
    reader->scope = ++reader->scope_count;
    return outer;
}

FshNvScope fsh_nv_open_frame(FshNvTranslator *reader, bool is_runtime)
{
    FshNvScope outer = fsh_nv_open_scope(reader);
    reader->frame = (FshNvFrame){.id = reader->scope, .is_runtime = is_runtime};
    return outer;
}

void fsh_nv_close_scope(FshNvTranslator *reader, FshNvScope outer)
{
    for (; reader->newest != outer.newest; reader->newest = reader->newest->previous)
        g_hash_table_insert(reader->bindings, (void *)reader->newest->name, reader->newest->hidden);
    reader->scope = outer.scope;
    reader->local_bytes = outer.local_bytes;
    reader->frame = outer.frame;
}

void fsh_nv_bind(FshNvTranslator *reader, const FshLexeme *at, const char *name, FshNvOperand value)
{
    FshNvBinding *hidden = g_hash_table_lookup(reader->bindings, name);
    if (hidden && hidden->scope == reader->scope)
        fsh_nv_fail(reader, at, "`%s` is declared twice", name);
    FshNvBinding *binding = FSH_NEW(reader->arena, FshNvBinding);
    *binding = (FshNvBinding){name, value, reader->frame.id, reader->scope, reader->newest, hidden};
    reader->newest = binding;
    g_hash_table_insert(reader->bindings, (void *)name, binding);
}

FshNvOperand *fsh_nv_lookup(const FshNvTranslator *reader, const char *name)
{
    FshNvBinding *binding = g_hash_table_lookup(reader->bindings, name);
    while (binding && binding->frame != 0 && binding->frame != reader->frame.id)
        binding = binding->hidden;
    return binding ? &binding->value : NULL;
}
