#include "nvfuser/source/assign.h"

#include "nvfuser/source/container.h"
#include "nvfuser/source/convert.h"
#include "nvfuser/source/reader.h"
#include "nvfuser/source/record.h"
#include "nvfuser/source/subscript.h"

enum { FREE_TARGETS = 8 };

static void survey_value(FshReader *reader, FshTerm *value)
{
    if (reader->is_surveying && value->kind == FSH_TERM_ARRAY)
        FSH_PUSH(reader->arena, reader->survey->arrays, value);
    if (reader->is_surveying && value->kind == FSH_TERM_LIST)
        FSH_PUSH(reader->arena, reader->survey->lists, value);
}

static void unpack(FshReader *reader, FshTreeList targets, FshTerm *value)
{
    /* Each target takes memory, and the statement's own fuel covers only a few. */
    fsh_reader_spends(reader, MAX(targets.count - FREE_TARGETS, 0));
    FshTerm *list = fsh_container_iterate(reader, value);
    int spare = list->items.count - targets.count;
    bool has_star = FSH_ANY(target, targets, target->kind == FSH_TREE_SPREAD);
    if (list->kind == FSH_TERM_LIST && (has_star ? spare < -1 : spare != 0))
        list = fsh_reader_raise(reader, "there are not as many values as targets");
    FshTermList items = FSH_COPY_LIST(reader->arena, list->items);
    int next = 0;
    FSH_EACH (target, targets) {
        bool is_starred = target->kind == FSH_TREE_SPREAD;
        int count = is_starred ? spare + 1 : 1;
        FshTerm *part;
        if (list->kind != FSH_TERM_LIST || next + count > items.count)
            part = fsh_term_unknown_from(reader, FSH_TERMS(list), "this is not a list");
        else if (is_starred)
            part = fsh_term_container(reader, FSH_PYTHON_LIST,
                                      (FshTermList){items.items + next, count, count});
        else
            part = items.items[next];
        next += count;
        fsh_reader_assign(reader, is_starred ? fsh_child(target, 0) : target, part);
    }
}

static FshTerm *store(FshReader *reader, FshLvalue lvalue, FshTerm *value)
{
    if (fsh_reader_is_cpp(reader))
        value = fsh_convert(reader, lvalue.type, value);
    survey_value(reader, value);
    fsh_lvalue_store(reader, lvalue, value);
    return value;
}

/* The place that an assignment writes, which is made if the language makes it. */
static FshLvalue locate_target(FshReader *reader, const FshTree *target)
{
    if (target->kind == FSH_TREE_INDEX)
        return fsh_reader_subscript(reader, target, true);
    if (target->kind == FSH_TREE_MEMBER) {
        FshLvalue owner =
            fsh_lvalue_behind(reader, fsh_reader_locate(reader, fsh_child(target, 0)));
        if (owner.value->kind == FSH_TERM_UNKNOWN)
            return fsh_lvalue_at(reader, owner.value, 0);
        FshLvalue field = fsh_record_field(reader, owner.value, target->name);
        return field.value ? field : fsh_reader_member(reader, owner, target);
    }
    FshLvalue lvalue = fsh_reader_locate(reader, target);
    if (target->kind == FSH_TREE_NAME && !lvalue.holder && fsh_reader_is_cpp(reader))
        return fsh_scope_declare(reader, fsh_scope_frame(reader->scope), target->name,
                                 lvalue.value);
    return lvalue;
}

void fsh_reader_assign(FshReader *reader, const FshTree *target, FshTerm *value)
{
    bool is_cpp = fsh_reader_is_cpp(reader);
    if (target->kind == FSH_TREE_LIST) {
        unpack(reader, target->children, value);
    } else if (target->kind == FSH_TREE_CALL && !strcmp(fsh_child(target, 0)->name, "tie")) {
        int count = target->children.count - 1;
        unpack(reader, (FshTreeList){target->children.items + 1, count, count}, value);
    } else if (target->kind == FSH_TREE_NAME && !is_cpp) {
        survey_value(reader, value);
        fsh_scope_assign(reader, reader->scope, target->name, value);
    } else if (target->kind == FSH_TREE_INDEX) {
        fsh_reader_replace(reader, target, value);
    } else {
        store(reader, locate_target(reader, target), value);
    }
}

FshLvalue fsh_reader_update(FshReader *reader, const FshTree *tree)
{
    const FshTree *target = fsh_child(tree, 0);
    bool is_postfix = tree->children.count == 1;
    FshTextList targets = reader->targets;
    reader->targets = (FshTextList){0};
    FshLvalue lvalue = target->kind == FSH_TREE_MEMBER && !fsh_reader_is_cpp(reader)
                           ? fsh_reader_locate(reader, target)
                           : locate_target(reader, target);
    FshTerm *operand =
        is_postfix ? fsh_term_integer(reader, 1) : fsh_reader_evaluate(reader, fsh_child(tree, 1));
    reader->targets = targets;
    if (lvalue.holder && fsh_reader_is_cpp(reader))
        lvalue.value = fsh_lvalue_at(reader, lvalue.holder, lvalue.index).value;
    FshTerm *old = lvalue.value;
    FshTerm *value = fsh_fold_in_place(reader, tree->name, old, operand);
    if (target->kind != FSH_TREE_INDEX && !fsh_reader_is_cpp(reader))
        fsh_reader_assign(reader, target, value);
    else
        lvalue.value = store(reader, lvalue, value);
    if (is_postfix || !fsh_reader_is_cpp(reader))
        return fsh_temporary(is_postfix ? old : value);
    if (lvalue.holder)
        lvalue.value = fsh_lvalue_at(reader, lvalue.holder, lvalue.index).value;
    return lvalue;
}

static FshLvalue new_variable(FshReader *reader, const FshTree *type, FshTerm *value)
{
    survey_value(reader, value);
    FshLvalue variable = fsh_lvalue_box(reader, value);
    variable.holder->birth = reader->scope->birth;
    variable.type = fsh_deduced_type(reader, type, value);
    return variable;
}

static void name_variable(FshReader *reader, const FshTree *target, FshLvalue variable)
{
    variable.is_const |= target->declared && target->declared->is_const;
    if (target->kind != FSH_TREE_LIST) {
        FshLvalue earlier = fsh_scope_own(reader, reader->scope, target->name);
        if (earlier.holder && fsh_is_doubted(reader, earlier.holder))
            fsh_lvalue_store(reader, earlier, variable.value);
        else
            fsh_scope_alias(reader, reader->scope, target->name, variable);
        return;
    }
    FshTerm *whole = variable.value;
    bool has_parts = (whole->kind == FSH_TERM_LIST || whole->kind == FSH_TERM_RECORD) &&
                     whole->items.count >= target->children.count;
    if (!has_parts)
        whole = fsh_term_unknown_from(reader, FSH_TERMS(whole), "this has other parts");
    for (int i = 0; i < target->children.count && fsh_reader_spends(reader, 1); i++) {
        FshLvalue part = has_parts ? fsh_lvalue_at(reader, whole, i)
                                   : fsh_lvalue_box(reader, fsh_lvalue_at(reader, whole, i).value);
        part.is_const = variable.is_const;
        fsh_scope_alias(reader, reader->scope, fsh_child(target, i)->name, part);
    }
}

void fsh_reader_bind(FshReader *reader, const FshTree *target, FshLvalue source)
{
    const FshTree *type = target->declared;
    FshTerm *value = source.value;
    if (!type || !type->is_reference) {
        name_variable(reader, target, new_variable(reader, type, fsh_convert(reader, type, value)));
        return;
    }
    if (value->kind == FSH_TERM_LIST && *value->text)
        FSH_PUSH(reader->arena, reader->loop_domains, value);
    bool is_same = source.holder || fsh_binds_as_it_is(value);
    if (!is_same || (type->is_const && fsh_changes_number(reader, type, value)))
        source = new_variable(reader, type, fsh_convert(reader, type, value));
    else if (!source.holder)
        source = new_variable(reader, type, value);
    /* A place that is not known may be any in what it came from. */
    if (value->kind == FSH_TERM_UNKNOWN && !type->is_const &&
        source.holder->birth == reader->scope->birth)
        fsh_spoil(reader, value, value);
    name_variable(reader, target, source);
}

FshTerm *fsh_reader_declaration(FshReader *reader, const FshTree *tree)
{
    const FshTree *target = fsh_child(tree, 0);
    const FshTree *type = target->declared;
    const FshTree *source = tree->children.count > 1 ? fsh_child(tree, 1) : NULL;
    const FshLvalue *kept = g_hash_table_lookup(reader->statics, tree);
    if (kept) {
        fsh_scope_alias(reader, reader->scope, target->name, *kept);
        return kept->value;
    }
    if (source && source->kind == FSH_TREE_FUNCTION && target->kind == FSH_TREE_NAME) {
        /* A lambda may call itself by this name. */
        FshLvalue variable = new_variable(reader, NULL, fsh_term_failure(reader));
        fsh_scope_alias(reader, reader->scope, target->name, variable);
        return store(reader, variable, fsh_reader_evaluate(reader, source));
    }
    if (source && (source->kind != FSH_TREE_CALL || fsh_child(source, 0) != type)) {
        fsh_reader_bind(reader, target, fsh_reader_locate(reader, source));
    } else {
        FshArguments arguments =
            source ? fsh_reader_arguments(reader, source, 1) : (FshArguments){0};
        reader->draft->position = tree->lexeme->position;
        if (type->is_reference && arguments.values.count == 1)
            fsh_reader_bind(reader, target, fsh_argument_lvalue(&arguments, 0));
        else
            name_variable(
                reader, target,
                new_variable(reader, type,
                             fsh_construct(reader, type, arguments, source && source->is_braced)));
    }
    FshTermList values = {0};
    FshTreeList names =
        target->kind == FSH_TREE_LIST ? target->children : (FshTreeList){&target, 1, 1};
    FSH_EACH (name, names) {
        FshLvalue variable = fsh_scope_own(reader, reader->scope, name->name);
        FSH_PUSH(reader->arena, values, variable.value ? variable.value : fsh_term_failure(reader));
        if (variable.value && name == target && type && type->is_static) {
            variable.holder->birth = 0;
            g_hash_table_insert(reader->statics, (void *)tree,
                                fsh_arena_copy(reader->arena, &variable, sizeof variable));
        }
    }
    return target->kind == FSH_TREE_LIST ? fsh_term_list(reader, values) : values.items[0];
}

void fsh_reader_delete(FshReader *reader, const FshTree *target)
{
    if (target->kind == FSH_TREE_LIST) {
        FSH_EACH (each, target->children)
            fsh_reader_delete(reader, each);
    } else if (target->kind == FSH_TREE_INDEX) {
        fsh_reader_replace(reader, target, NULL);
    } else {
        fsh_reader_assign(reader, target,
                          fsh_term_unknown(reader, "`%s` is deleted", target->name));
    }
}
