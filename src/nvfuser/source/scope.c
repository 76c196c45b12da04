/* Looks names up, and is the one place where a variable or an item gets a new value. */
#include "nvfuser/source/scope.h"

#include "nvfuser/source/reader.h"
#include "nvfuser/source/record.h"

enum { TABLE_FUEL = 4 };

FshScope *fsh_scope_new(FshReader *reader, FshScopeKind kind, FshScope *outer)
{
    FshScope scope = {kind, outer, .birth = reader->clock};
    return fsh_arena_copy(reader->arena, &scope, sizeof scope);
}

FshLvalue fsh_scope_own(FshReader *reader, const FshScope *scope, const char *name)
{
    const FshLvalue *kept = scope->lvalues ? g_hash_table_lookup(scope->lvalues, name) : NULL;
    if (!kept)
        return (FshLvalue){0};
    FshLvalue lvalue = *kept;
    lvalue.value = fsh_lvalue_at(reader, kept->holder, kept->index).value;
    return lvalue;
}

FshLvalue fsh_scope_find(FshReader *reader, const FshScope *scope, const char *name)
{
    FshLvalue lvalue = {0};
    for (; scope && !lvalue.value; scope = scope->outer) {
        lvalue = fsh_scope_own(reader, scope, name);
        if (!lvalue.value && scope->self && fsh_reader_is_cpp(reader))
            lvalue = fsh_record_member(reader, scope->self, name);
    }
    return lvalue;
}

void fsh_scope_alias(FshReader *reader, FshScope *scope, const char *name, FshLvalue lvalue)
{
    if (!scope->lvalues) {
        fsh_reader_spends(reader, TABLE_FUEL);
        scope->lvalues = fsh_arena_table(reader->arena, g_str_hash, g_str_equal);
    }
    g_hash_table_insert(scope->lvalues, (char *)name,
                        fsh_arena_copy(reader->arena, &lvalue, sizeof lvalue));
}

FshLvalue fsh_scope_declare(FshReader *reader, FshScope *scope, const char *name, FshTerm *value)
{
    FshLvalue lvalue = fsh_lvalue_box(reader, value);
    lvalue.holder->birth = scope->birth;
    fsh_scope_alias(reader, scope, name, lvalue);
    return lvalue;
}

void fsh_scope_assign(FshReader *reader, FshScope *scope, const char *name, FshTerm *value)
{
    FshLvalue lvalue = fsh_scope_own(reader, scope, name);
    if (!lvalue.value)
        lvalue = fsh_scope_declare(reader, scope, name, fsh_term_none(reader));
    fsh_lvalue_store(reader, lvalue, value);
}

FshScope *fsh_scope_frame(FshScope *scope)
{
    while (scope->kind == FSH_SCOPE_BLOCK && scope->outer)
        scope = scope->outer;
    return scope;
}

FshTerm *fsh_scope_self(const FshScope *scope)
{
    while (scope && !scope->self)
        scope = scope->outer;
    return scope ? scope->self : NULL;
}

FshLvalue fsh_lvalue_at(FshReader *reader, FshTerm *holder, int64_t index)
{
    if (fsh_term_is_open(holder))
        return (FshLvalue){.value = fsh_term_unknown_from(reader, FSH_TERMS(holder), "?"),
                           .holder = holder->kind == FSH_TERM_UNKNOWN ? holder : NULL};
    if (index < 0 || index >= holder->items.count)
        return fsh_temporary(fsh_reader_raise(reader, "an index is out of range"));
    FshTerm *item = holder->items.items[index];
    if (item->kind == FSH_TERM_POINTER && *item->text == '&') /* in a row of C++'s `zip` */
        return fsh_lvalue_behind(reader, fsh_temporary(item));
    const FshTree *type = holder->tree;
    bool is_uniform = type && type->types.count &&
                      (holder->kind == FSH_TERM_BOX || holder->container == FSH_SEQUENCE);
    return (FshLvalue){.value = item,
                       .holder = holder,
                       .index = (int)index,
                       .type = is_uniform ? type->types.items[0] : NULL};
}

FshLvalue fsh_lvalue_box(FshReader *reader, FshTerm *value)
{
    FshTerm *box = fsh_term(reader, FSH_TERM_BOX, "");
    box->items = FSH_COPY_LIST(reader->arena, FSH_TERMS(value));
    return (FshLvalue){.value = value, .holder = box};
}

FshLvalue fsh_lvalue_behind(FshReader *reader, FshLvalue pointer)
{
    if (pointer.value->kind != FSH_TERM_POINTER)
        return pointer;
    FshLvalue lvalue = fsh_lvalue_at(reader, pointer.value->owner, pointer.value->number.integer);
    lvalue.type = lvalue.type ? lvalue.type : pointer.value->tree;
    return lvalue;
}

void fsh_lvalue_store(FshReader *reader, FshLvalue lvalue, FshTerm *value)
{
    FshTerm *holder = lvalue.holder;
    if (!holder || holder->kind == FSH_TERM_UNKNOWN || lvalue.index >= holder->items.count) {
        /* The place is somewhere in what the old value came from. */
        FshTerm *vague = holder ? holder : lvalue.value;
        if (vague->kind != FSH_TERM_UNKNOWN)
            return;
        fsh_spoil(reader, vague, vague);
        FSH_PUSH(reader->arena, vague->sources, value);
        if (!vague->fusion) {
            vague->fusion = fsh_term_fusion(reader, value);
            vague->is_holder = vague->fusion;
        }
        return;
    }
    FshTerm **item = &holder->items.items[lvalue.index];
    if (fsh_is_doubted(reader, holder) && *item != value) {
        value = fsh_term_unknown_from(reader, FSH_TERMS(reader->doubt.cause, *item, value), "?");
        if ((*item)->kind != FSH_TERM_UNKNOWN || (*item)->fusion != value->fusion)
            reader->oldest_loss = MIN(reader->oldest_loss, holder->birth);
    }
    *item = value;
}
