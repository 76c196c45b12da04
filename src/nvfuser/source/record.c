/* A class is a scope. An instance has its fields, and finds the rest in its class and the bases. */
#include "nvfuser/source/record.h"

#include "nvfuser/calls/unknown.h"
#include "nvfuser/source/assign.h"
#include "nvfuser/source/convert.h"
#include "nvfuser/source/execute.h"
#include "nvfuser/source/function.h"
#include "nvfuser/source/pasted_fusion.h"
#include "nvfuser/source/reader.h"

/* What C++ does for each instance, rather than once for the class. */
static bool is_per_instance(const FshTree *member)
{
    if (member->kind == FSH_TREE_BLOCK && member->children.count)
        member = fsh_child(member, 0);
    return member->kind == FSH_TREE_UNREAD ||
           (member->kind == FSH_TREE_DECLARE && fsh_child(member, 0)->declared &&
            !fsh_child(member, 0)->declared->is_static);
}

FshTerm *fsh_class_define(FshReader *reader, const FshTree *tree)
{
    FshTerm *class = fsh_term(reader, FSH_TERM_CLASS, tree->name);
    class->tree = tree;
    class->items = fsh_reader_arguments(reader, fsh_child(tree, 0), 0).values;
    fsh_scope_assign(reader, reader->scope, tree->name, class);
    class->scope = reader->scope = fsh_scope_new(reader, FSH_SCOPE_CLASS, reader->scope);
    class->scope->function = class;
    if (!fsh_reader_is_cpp(reader))
        FSH_PUSH(reader->arena, reader->functions, class);
    FSH_EACH (member, fsh_child(tree, 1)->children)
        if (!fsh_reader_is_cpp(reader) || !is_per_instance(member)) {
            /* A constructor must not hide its class. */
            bool is_constructor = member->kind == FSH_TREE_DEFINE && fsh_reader_is_cpp(reader) &&
                                  !strcmp(fsh_child(member, 0)->name, tree->name);
            FshTerm *constructor =
                is_constructor ? fsh_function_new(reader, fsh_child(member, 1)) : NULL;
            if (!constructor) {
                fsh_reader_execute(reader, member);
                continue;
            }
            constructor->owner = class;
            constructor->overload = fsh_scope_own(reader, class->scope, "__init__").value;
            fsh_scope_declare(reader, class->scope, "__init__", constructor);
        }
    reader->scope = class->scope->outer;
    return class;
}

void fsh_namespace_define(FshReader *reader, const FshTree *tree)
{
    FshScope *outer = reader->scope;
    FshTerm *space = fsh_scope_own(reader, outer, tree->name).value;
    if (!fsh_term_is(space, FSH_TERM_CLASS)) {
        space = fsh_term(reader, FSH_TERM_CLASS, tree->name);
        space->scope = fsh_scope_new(reader, FSH_SCOPE_GLOBAL, outer);
        fsh_scope_declare(reader, outer, tree->name, space);
    }
    reader->scope = space->scope;
    fsh_reader_execute(reader, fsh_child(tree, 0));
    reader->scope = outer;
}

void fsh_alias_define(FshReader *reader, const FshTree *tree)
{
    const FshTree *type = fsh_child(tree, 0);
    FshTerm *meant = fsh_reader_evaluate(reader, type);
    if (tree->lexeme == type->lexeme || fsh_lexeme_is(tree->lexeme - 1, "namespace")) {
        GHashTable *names = meant->kind == FSH_TERM_CLASS ? meant->scope->lvalues : NULL;
        g_autoptr(GList) keys = names ? g_hash_table_get_keys(names) : NULL;
        for (GList *key = keys; key && fsh_reader_spends(reader, 1); key = key->next)
            fsh_scope_alias(reader, reader->scope, key->data,
                            fsh_scope_own(reader, meant->scope, key->data));
        return;
    }
    bool is_same =
        !type->is_pointer && (meant->kind == FSH_TERM_CLASS || meant->kind == FSH_TERM_TYPE);
    if (fsh_reader_is_cpp(reader) && !is_same) {
        meant = fsh_term(reader, FSH_TERM_TYPE, tree->name);
        meant->tree = type;
    }
    fsh_scope_assign(reader, reader->scope, tree->name, meant);
}

static FshLvalue class_member(FshReader *reader, const FshTerm *class, const char *name)
{
    if (class->kind != FSH_TERM_CLASS || !fsh_reader_descends(reader))
        return (FshLvalue){0};
    FshLvalue member = fsh_scope_own(reader, class->scope, name);
    for (int i = 0; i < class->items.count && !member.value; i++)
        member = class_member(reader, class->items.items[i], name);
    reader->depth--;
    return member;
}

static const FshTree *field_type(const FshTerm *record, int index)
{
    return index < record->arguments.values.count ? record->arguments.values.items[index]->tree
                                                  : NULL;
}

static FshLvalue own_field(FshReader *reader, FshTerm *record, const char *name)
{
    fsh_reader_spends(reader, record->fields.count / 16);
    for (int i = record->fields.count - 1; i >= 0; i--)
        if (!strcmp(record->fields.items[i], name)) {
            FshLvalue field = fsh_lvalue_at(reader, record, i);
            field.type = field_type(record, i);
            return field;
        }
    return (FshLvalue){0};
}

static FshTerm *attributes_of(FshReader *reader, FshTerm *owner)
{
    return fsh_term_is_fusion(owner) && !fsh_reader_is_cpp(reader) ? owner->fusion->attributes
                                                                   : owner;
}

FshLvalue fsh_record_member(FshReader *reader, FshTerm *owner, const char *name)
{
    owner = attributes_of(reader, owner);
    if (owner->kind != FSH_TERM_RECORD)
        return class_member(reader, owner, name);
    FshLvalue member = own_field(reader, owner, name);
    if (member.value || !owner->owner)
        return member;
    member = class_member(reader, owner->owner, name);
    bool is_method = fsh_term_is(member.value, FSH_TERM_FUNCTION) && member.value->owner;
    return is_method ? fsh_temporary(fsh_function_on(reader, member.value, owner)) : member;
}

static FshLvalue add_field(FshReader *reader, FshTerm *record, const char *name, FshTerm *value)
{
    FSH_PUSH(reader->arena, record->fields, name);
    FSH_PUSH(reader->arena, record->items, value);
    return fsh_lvalue_at(reader, record, record->items.count - 1);
}

FshLvalue fsh_record_field(FshReader *reader, FshTerm *owner, const char *name)
{
    owner = attributes_of(reader, owner);
    if (fsh_reader_is_cpp(reader))
        return fsh_record_member(reader, owner, name);
    if (owner->kind == FSH_TERM_CLASS && !fsh_scope_own(reader, owner->scope, name).value)
        return fsh_scope_declare(reader, owner->scope, name, fsh_term_none(reader));
    if (owner->kind != FSH_TERM_RECORD)
        return class_member(reader, owner, name);
    FshLvalue field = own_field(reader, owner, name);
    return field.value ? field : add_field(reader, owner, name, fsh_term_none(reader));
}

FshTerm *fsh_record_of(FshReader *reader, FshArguments fields)
{
    FshTerm *record = fsh_term(reader, FSH_TERM_RECORD, "");
    for (int i = 0; i < fields.values.count; i++)
        add_field(reader, record, fields.keywords.items[i], fields.values.items[i]);
    return record;
}

/* Its value is the argument in its place or by its name, or else its own initializer. */
static void declare_field(FshReader *reader, FshTerm *record, const FshTree *declaration,
                          const FshArguments *given)
{
    const FshTree *target = fsh_child(declaration, 0);
    FshTerm *value = given ? fsh_argument(given, record->items.count, target->name) : NULL;
    FshScope *scope = reader->scope;
    reader->scope = fsh_scope_new(reader, FSH_SCOPE_BLOCK, scope);
    if (target->declared->is_reference)
        value = fsh_term_unknown(reader, "a member that is a reference is not followed");
    else if (value)
        value = fsh_convert(reader, target->declared, value);
    else if (given && given->site && declaration->children.count == 1)
        value = fsh_default_value(reader, target->declared);
    else
        value = fsh_reader_declaration(reader, declaration);
    reader->scope = scope;
    FshTerm *type = fsh_term(reader, FSH_TERM_TYPE, "");
    type->tree = target->declared;
    fsh_add_argument(reader, &record->arguments, "", type);
    add_field(reader, record, target->name, value);
}

/* A method that cannot be read does nothing until it is called, unless the language calls it. */
static bool runs_unasked(const FshTerm *class, const FshTree *member)
{
    for (const FshLexeme *at = member->lexeme; at < member->end && !fsh_lexeme_is(at, "("); at++)
        if (fsh_is_among(at->text, "operator SetUp") ||
            (fsh_lexeme_is(at, class->text) && fsh_lexeme_is(at + 1, "(")))
            return true;
    return false;
}

/* Python calls these by itself, where the reader does not. */
static FshTerm *special_method(FshReader *reader, const FshTerm *class)
{
    static const char *const names[] = {"__bool__",    "__len__",     "__enter__",       "__exit__",
                                        "__getattr__", "__setattr__", "__eq__",          "__new__",
                                        "__del__",     "__iadd__",    "__getattribute__"};
    FshTermList found = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        FshTerm *method = class_member(reader, class, names[i]).value;
        if (method)
            FSH_PUSH(reader->arena, found, method);
    }
    return found.count ? fsh_term_unknown_from(reader, found, "the method `%s` is not followed",
                                               found.items[0]->text)
                       : NULL;
}

static void declare_fields(FshReader *reader, FshTerm *record, const FshTerm *class,
                           const FshArguments *given)
{
    FshScope *outer = reader->scope;
    reader->scope = fsh_scope_new(reader, FSH_SCOPE_FUNCTION, class->scope);
    reader->scope->self = record;
    FshTreeList members = fsh_child(class->tree, 1)->children;
    FSH_EACH (member, members)
        if (member->kind == FSH_TREE_BLOCK && is_per_instance(member))
            FSH_EACH (declaration, member->children)
                declare_field(reader, record, declaration, given);
    FSH_EACH (member, members)
        if (member->kind == FSH_TREE_UNREAD && runs_unasked(class, member))
            fsh_reader_execute(reader, member);
    reader->scope = outer;
}

/* Python's bases that are not in the paste answer for what the record lacks. */
static void inherit(FshReader *reader, FshTerm *record, const FshTerm *class)
{
    if (!fsh_reader_descends(reader))
        return;
    FSH_EACH (base, class->items)
        if (base->kind == FSH_TERM_CLASS && base->tree) {
            inherit(reader, record, base);
            if (!fsh_reader_is_cpp(reader))
                continue;
            declare_fields(reader, record, base, NULL);
            FshArguments none = {.site = FSH_NEW(reader->arena, FshCallSite)};
            FshTerm *constructor = fsh_scope_own(reader, base->scope, "__init__").value;
            if (constructor && fsh_function_overload(reader, constructor, &none))
                fsh_reader_invoke(reader, fsh_function_on(reader, constructor, record), none);
        } else if (!fsh_reader_is_cpp(reader) && !record->self) {
            record->self = !strcmp(base->text, "FusionDefinition")
                               ? fsh_fusion_begin(reader, false)
                               : fsh_term_word(reader, "", "self");
        }
    reader->depth--;
}

FshTerm *fsh_record_new(FshReader *reader, FshTerm *class, FshArguments arguments)
{
    FshTerm *special = special_method(reader, class);
    if (special) {
        FSH_PUSH(reader->arena, special->sources, fsh_term_list(reader, arguments.values));
        fsh_spoil(reader, special, special);
        return special;
    }
    FshTerm *record = fsh_record_of(reader, (FshArguments){0});
    record->owner = class;
    inherit(reader, record, class);
    FshTerm *constructor = fsh_reader_is_cpp(reader)
                               ? fsh_scope_own(reader, class->scope, "__init__").value
                               : class_member(reader, class, "__init__").value;
    if (fsh_reader_is_cpp(reader))
        declare_fields(reader, record, class, constructor ? NULL : &arguments);
    if (!arguments.site)
        arguments.site = FSH_NEW(reader->arena, FshCallSite);
    bool is_followed =
        fsh_term_is(constructor, FSH_TERM_FUNCTION) &&
        (!fsh_reader_is_cpp(reader) || fsh_function_overload(reader, constructor, &arguments));
    if (is_followed)
        fsh_reader_invoke(reader, fsh_function_on(reader, constructor, record), arguments);
    else if (constructor || (arguments.values.count > record->items.count && !record->self))
        return fsh_call_unknown(&(FshPasteCall){reader, class->text, "", "", NULL, arguments});
    if (fsh_term_is(class_member(reader, class, "definition").value, FSH_TERM_FUNCTION) &&
        !fsh_reader_is_cpp(reader) && !reader->definer)
        reader->definer = record;
    return record;
}

void fsh_record_initialize(FshReader *reader, const FshTree *call)
{
    FshTerm *record = fsh_scope_self(reader->scope);
    const char *name = fsh_child(call, 0)->name;
    FshArguments arguments = fsh_reader_arguments(reader, call, 1);
    FshLvalue field = record ? own_field(reader, record, name) : (FshLvalue){0};
    FshTerm *base = fsh_scope_find(reader, reader->scope, name).value;
    if (field.type && !field.type->is_reference) {
        fsh_lvalue_store(reader, field,
                         fsh_construct(reader, field.type, arguments, call->is_braced));
        return;
    }
    FshTerm *result = fsh_call_unknown(&(FshPasteCall){reader, name, "", "", NULL, arguments});
    if (record && fsh_term_is(base, FSH_TERM_CLASS) && arguments.values.count)
        fsh_spoil(reader, record, result);
}
