/* Folds expressions. */
#include "nvfuser/source/evaluate.h"

#include <math.h>

#include "nvfuser/calls/sizes.h"
#include "nvfuser/source/assign.h"
#include "nvfuser/source/container.h"
#include "nvfuser/source/convert.h"
#include "nvfuser/source/execute.h"
#include "nvfuser/source/function.h"
#include "nvfuser/source/harness.h"
#include "nvfuser/source/pasted_fusion.h"
#include "nvfuser/source/reader.h"
#include "nvfuser/source/record.h"
#include "nvfuser/source/subscript.h"

static FshTerm *constant(FshReader *reader, const char *name)
{
    static const struct {
        const char *words;
        FshValue value;
    } constants[] = {
        {"True true", {FSH_BOOL, .integer = 1}},
        {"False false", {FSH_BOOL, .integer = 0}},
        {"inf INFINITY", {FSH_F64, .real = INFINITY}},
        {"nan NAN", {FSH_F64, .real = NAN}},
        {"pi M_PI", {FSH_F64, .real = G_PI}},
        {"M_SQRT2", {FSH_F64, .real = G_SQRT2}},
        {"M_SQRT1_2", {FSH_F64, .real = M_SQRT1_2}},
        {"M_2_SQRTPI", {FSH_F64, .real = M_2_SQRTPI}},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(constants); i++)
        if (fsh_is_among(name, constants[i].words))
            return fsh_term_number(reader, constants[i].value);
    if (fsh_is_among(name, "None nullptr nullopt NULL"))
        return fsh_term_none(reader);
    if (!strcmp(name, "#if"))
        return fsh_term_unknown(reader, "the condition of an `#if` is not in the paste");
    return !strcmp(name, "__name__") ? fsh_term(reader, FSH_TERM_STRING, "__main__") : NULL;
}

static FshLvalue locate_name(FshReader *reader, const FshTree *tree)
{
    FshLvalue found = fsh_scope_find(reader, reader->scope, tree->name);
    if (fsh_term_is(found.value, FSH_TERM_FUNCTION) && found.value->tree->is_macro) {
        fsh_pass_over(reader, fsh_child(found.value->tree, 1));
        return fsh_temporary(
            fsh_term_unknown(reader, "the macro `%s` is not followed", tree->name));
    }
    bool is_scope =
        fsh_lexeme_is(tree->lexeme + 1, "::") && !strcmp(tree->lexeme->text, tree->name);
    if (is_scope && fsh_term_is(found.value, FSH_TERM_TYPE) && found.value->tree->lexeme)
        return fsh_reader_locate(reader, found.value->tree);
    if (found.value && (!is_scope || found.value->kind == FSH_TERM_CLASS))
        return found;
    FshTerm *self = fsh_scope_self(reader->scope);
    if (self && !strcmp(tree->name, "this"))
        return fsh_temporary(fsh_term_pointer(reader, fsh_lvalue_box(reader, self).holder, 0));
    FshTerm *term = constant(reader, tree->name);
    if (!term)
        term = fsh_scope_own(reader, reader->words, tree->name).value;
    if (!term) {
        term = fsh_header_constant(reader, tree->name);
        term = term ? term : fsh_term_word(reader, "", tree->name);
        fsh_notice_fusion(reader, term, "");
        fsh_scope_declare(reader, reader->words, tree->name, term);
    }
    return fsh_temporary(term);
}

static FshTerm *member_of_word(FshReader *reader, FshTerm *owner, const char *name)
{
    bool is_word = owner->kind == FSH_TERM_WORD;
    FshTerm *term = fsh_is_among(owner->text, "math np numpy torch std numbers")
                        ? constant(reader, name)
                    : !strcmp(owner->text, "scheduler_utils") ? fsh_header_constant(reader, name)
                                                              : NULL;
    if (term)
        return term;
    if (!is_word)
        return fsh_term_unknown_from(reader, FSH_TERMS(owner), "?");
    term = fsh_term_word(reader, owner->text, name);
    term->library = owner->library;
    term->fusion = owner->fusion;
    return term;
}

FshLvalue fsh_reader_member(FshReader *reader, FshLvalue owner, const FshTree *tree)
{
    FshTerm *term = owner.value;
    FshLvalue member = fsh_record_member(reader, term, tree->name);
    if (!member.value && term->kind == FSH_TERM_LIST)
        member = fsh_container_field(reader, term, tree->name);
    member.is_const |= owner.is_const;
    if (member.value)
        return member;
    if (term->kind == FSH_TERM_RECORD && term->self)
        term = term->self;
    fsh_notice_fusion(reader, term, tree->name);
    if (term->kind <= FSH_TERM_WORD)
        return fsh_temporary(member_of_word(reader, term, tree->name));
    FshPasteCall call = {reader, tree->name, "", "", .self = term};
    bool is_property = fsh_is_among(tree->name, "shape dtype ndim T mT device data is_cuda");
    return fsh_temporary(is_property && term->kind >= FSH_TERM_TENSOR
                             ? fsh_reader_call(&call)
                             : fsh_term_unknown_from(reader, FSH_TERMS(term),
                                                     "the member `%s` is not followed",
                                                     tree->name));
}

static void add_item(FshReader *reader, FshArguments *arguments, const char *keyword,
                     FshLvalue item)
{
    fsh_add_argument(reader, arguments, keyword, item.value);
    FSH_PUSH(reader->arena, arguments->site->lvalues, item);
}

static void spread(FshReader *reader, FshArguments *arguments, FshTerm *value, bool has_keywords)
{
    FshTerm *list = has_keywords ? value : fsh_container_iterate(reader, value);
    bool is_known = list->kind == FSH_TERM_LIST && (!has_keywords || list->container == FSH_MAP) &&
                    fsh_reader_spends(reader, list->items.count);
    for (int i = 0; is_known && i < list->items.count; i++) {
        FshTerm *item = list->items.items[i];
        if (!has_keywords)
            add_item(reader, arguments, "", fsh_temporary(item));
        else if ((is_known = fsh_term_is(fsh_term_item(item, 0), FSH_TERM_STRING)))
            add_item(reader, arguments, item->items.items[0]->text,
                     fsh_temporary(item->items.items[1]));
    }
    if (is_known)
        return;
    arguments->site->unknown_spread =
        fsh_term_unknown_from(reader, FSH_TERMS(list), "what follows a star is not a constant");
    add_item(reader, arguments, "", fsh_temporary(arguments->site->unknown_spread));
}

FshArguments fsh_reader_arguments(FshReader *reader, const FshTree *tree, int first)
{
    FshTextList targets = reader->targets;
    reader->targets = (FshTextList){0};
    FshArguments arguments = {.site = FSH_NEW(reader->arena, FshCallSite)};
    for (int i = first; i < tree->children.count; i++) {
        const FshTree *item = fsh_child(tree, i);
        bool is_wrapped = item->kind == FSH_TREE_KEYWORD || item->kind == FSH_TREE_SPREAD;
        FshLvalue value = fsh_reader_locate(reader, is_wrapped ? fsh_child(item, 0) : item);
        if (item->kind == FSH_TREE_SPREAD)
            spread(reader, &arguments, value.value, item->name[1]);
        else
            add_item(reader, &arguments, is_wrapped ? item->name : "", value);
    }
    reader->targets = targets;
    return arguments;
}

static FshContainer container_of(const FshReader *reader, const FshTree *tree, const FshTree *item)
{
    if (fsh_reader_is_cpp(reader))
        return FSH_SEQUENCE;
    if (*tree->name != '{')
        return *tree->name == '[' ? FSH_PYTHON_LIST : FSH_TUPLE;
    bool is_entry = !item || (item->kind == FSH_TREE_LIST && *item->name == ':');
    return is_entry ? FSH_MAP : FSH_SET;
}

static FshTerm *evaluate_list(FshReader *reader, const FshTree *tree)
{
    FshArguments items = fsh_reader_arguments(reader, tree, 0);
    bool has_keywords = !fsh_arguments_fit(&items, INT_MAX, "");
    if (items.site->unknown_spread || (has_keywords && !fsh_reader_is_cpp(reader)))
        return fsh_term_unknown_from(reader, items.values, "`**` is not followed here");
    for (int i = 0; i < items.values.count; i++)
        items.values.items[i] = fsh_term_copy(reader, items.values.items[i]);
    if (has_keywords)
        return fsh_record_of(reader, items);
    return fsh_container_new(
        reader, container_of(reader, tree, tree->children.count ? fsh_child(tree, 0) : NULL),
        items.values);
}

/* A generator that is not passed on at once would see later values, so it only may run. */
static FshTerm *evaluate_comprehension(FshReader *reader, const FshTree *tree)
{
    FshScope *scope = reader->scope;
    FshTerm *outer = reader->yielded;
    FshTerm *list = reader->yielded = fsh_term_list(reader, (FshTermList){0});
    reader->targets = (FshTextList){0};
    reader->scope = fsh_scope_new(reader, FSH_SCOPE_BLOCK, scope);
    const FshTree *item = fsh_child(tree, 0);
    if (*tree->name == '(')
        fsh_doubt_execute(reader, fsh_term_unknown(reader, "a generator is not followed"), item);
    else
        fsh_reader_execute(reader, item);
    reader->scope = scope;
    reader->yielded = outer;
    while (item->kind != FSH_TREE_YIELD)
        item = fsh_child(item, item->kind == FSH_TREE_FOR_EACH ? 2 : 1);
    if (list->kind != FSH_TERM_LIST || *tree->name == '(')
        return fsh_term_unknown_from(reader, FSH_TERMS(list), "a generator is not followed");
    return fsh_container_new(
        reader, *tree->name ? container_of(reader, tree, fsh_child(item, 0)) : FSH_ITERATOR,
        list->items);
}

/* What `super().name` is, or NULL if it belongs to a class that is not in the paste. */
static FshTerm *inherited(FshReader *reader, const char *name)
{
    const FshScope *frame = fsh_scope_frame(reader->scope);
    const FshTerm *class = frame->function ? frame->function->owner : NULL;
    for (int i = 0; class && frame->self && i < class->items.count; i++) {
        FshTerm *method = fsh_record_member(reader, class->items.items[i], name).value;
        if (fsh_term_is(method, FSH_TERM_FUNCTION))
            return fsh_function_on(reader, method, frame->self);
    }
    return NULL;
}

static bool is_super(const FshTree *tree)
{
    return tree->kind == FSH_TREE_CALL && !strcmp(fsh_child(tree, 0)->name, "super");
}

/* The function of the paste that is called; or NULL, and `call` says what is. */
static FshTerm *find_callee(FshReader *reader, const FshTree *callee, FshPasteCall *call,
                            FshLvalue *receiver)
{
    if (callee->kind != FSH_TREE_MEMBER)
        return fsh_lvalue_behind(reader, fsh_reader_locate(reader, callee)).value;
    FshTerm *self = fsh_scope_self(reader->scope);
    FshTerm *function = NULL;
    if (self && is_super(fsh_child(callee, 0))) {
        function = inherited(reader, callee->name);
        *receiver = fsh_temporary(self);
    } else {
        *receiver = fsh_reader_locate(reader, fsh_child(callee, 0));
        if (!strcmp(callee->name, "get") && receiver->value->kind == FSH_TERM_POINTER &&
            fsh_lexeme_is(callee->lexeme - 1, ".")) {
            call->self = receiver->value;
            return NULL;
        }
        *receiver = fsh_lvalue_behind(reader, *receiver);
        function = fsh_record_member(reader, receiver->value, callee->name).value;
    }
    call->self = receiver->value;
    if (function)
        return function;
    if (call->self->kind == FSH_TERM_RECORD && call->self->self) {
        *receiver = fsh_temporary(call->self = call->self->self);
        if (fsh_is_run(callee->name))
            fsh_define_pending(reader);
    }
    fsh_notice_fusion(reader, call->self, callee->name);
    if (call->self->kind <= FSH_TERM_WORD)
        call->qualifier = call->self->kind == FSH_TERM_WORD ? call->self->text : "?";
    return NULL;
}

static FshLvalue locate_call(FshReader *reader, const FshTree *tree)
{
    const FshTree *callee = fsh_child(tree, 0);
    FshTerm *result = fsh_harness_macro(reader, tree);
    if (result)
        return fsh_temporary(result);
    bool is_discarded = reader->discarded == tree;
    bool is_construction = fsh_reader_is_cpp(reader) && fsh_is_known_type(reader, callee);
    FshPasteCall call = {reader, callee->name, "", .type = callee->type ? callee->type : ""};
    FshLvalue receiver = {0};
    FshTerm *function = is_construction ? NULL : find_callee(reader, callee, &call, &receiver);
    call.arguments = fsh_reader_arguments(reader, tree, 1);
    FshCallSite *site = call.arguments.site;
    site->callee = callee;
    site->receiver = receiver;
    site->is_discarded = is_discarded;
    reader->draft->position = tree->lexeme->position;
    if (is_construction)
        result = fsh_construct(reader, callee, call.arguments, tree->is_braced);
    else if (function)
        result = fsh_reader_invoke(reader, function, call.arguments);
    else
        result = fsh_reader_call(&call);
    return site->result.value == result ? site->result : fsh_temporary(result);
}

static FshLvalue locate_maybe(FshReader *reader, FshTerm *cause, const FshTree *tree)
{
    FshDoubt outer = fsh_doubt_begin(reader, cause);
    FshLvalue lvalue = fsh_reader_locate(reader, tree);
    fsh_doubt_land(reader, outer, FSH_FLOW_ON, 0);
    return lvalue;
}

static FshTerm *evaluate_logical(FshReader *reader, const FshTree *tree)
{
    FshTerm *result = fsh_reader_evaluate(reader, fsh_child(tree, 0));
    FshTruth deciding = fsh_is_among(tree->name, "or ||") ? FSH_YES : FSH_NO;
    FshTruth truth = fsh_term_truth(reader, result);
    if (truth == FSH_MAYBE) {
        FshTerm *second = locate_maybe(reader, result, fsh_child(tree, 1)).value;
        bool is_decided = fsh_reader_is_cpp(reader) && fsh_term_truth(reader, second) == deciding;
        if (!is_decided)
            return fsh_term_unknown_from(reader, FSH_TERMS(result, second),
                                         "a condition is not a constant");
        result = second;
    } else if (truth != deciding) {
        result = fsh_reader_evaluate(reader, fsh_child(tree, 1));
    }
    truth = fsh_term_truth(reader, result);
    return fsh_reader_is_cpp(reader) && truth != FSH_MAYBE ? fsh_term_boolean(reader, truth)
                                                           : result;
}

/* C++'s `*`, `&` and `new`. nvFuser's objects stand for the pointers to them. */
static FshLvalue locate_indirection(FshReader *reader, const FshTree *tree)
{
    FshLvalue operand = fsh_reader_locate(reader, fsh_child(tree, 0));
    FshTerm *value = operand.value;
    if (fsh_term_is_fusion(value))
        return fsh_temporary(fsh_fusion_term(reader, value->fusion, *tree->name == '*'));
    if (*tree->name == '*' && value->is_optional)
        operand.value = fsh_term_number(reader, value->number);
    if (*tree->name == '*')
        return fsh_lvalue_behind(reader, operand);
    bool is_own_value = value->kind >= FSH_TERM_NONE && value->kind <= FSH_TERM_POINTER;
    bool is_handle = value->kind == FSH_TERM_OBJECT || value->kind == FSH_TERM_WORD ||
                     value->kind == FSH_TERM_FUNCTION;
    if (*tree->name == '&' ? is_handle : !is_own_value || value->is_typed)
        return fsh_temporary(value);
    if (!operand.holder)
        operand = fsh_lvalue_box(reader, value);
    FshTerm *pointer = fsh_term_pointer(reader, operand.holder, operand.index);
    pointer->tree = operand.type;
    return fsh_temporary(pointer);
}

static FshLvalue locate_operator(FshReader *reader, const FshTree *tree)
{
    if (fsh_is_among(tree->name, "and && or ||"))
        return fsh_temporary(evaluate_logical(reader, tree));
    if (tree->children.count == 1 && fsh_is_among(tree->name, "* & new"))
        return locate_indirection(reader, tree);
    FshArguments operands = fsh_reader_arguments(reader, tree, 0);
    FshTerm *a = fsh_argument(&operands, 0, "");
    FshTerm *b = fsh_argument(&operands, 1, "");
    if (fsh_reader_is_cpp(reader) && !strcmp(tree->name, ">>") &&
        fsh_term_is_open(a)) /* a stream */
        fsh_spoil_lvalue(reader, fsh_argument_lvalue(&operands, 1),
                         fsh_term_unknown_from(reader, FSH_TERMS(a), "?"));
    return fsh_temporary(fsh_fold(reader, tree->name, a, b));
}

static FshLvalue locate_choice(FshReader *reader, const FshTree *tree)
{
    FshTerm *condition = fsh_reader_evaluate(reader, fsh_child(tree, 0));
    FshTruth truth = fsh_term_truth(reader, condition);
    if (truth != FSH_MAYBE)
        return fsh_reader_locate(reader, fsh_child(tree, truth ? 1 : 2));
    FshTermList sources = FSH_COPY_LIST(reader->arena, FSH_TERMS(condition));
    for (int i = 1; i <= 2; i++) {
        reader->draft->position = tree->lexeme->position;
        FSH_PUSH(reader->arena, sources, locate_maybe(reader, condition, fsh_child(tree, i)).value);
    }
    return fsh_temporary(fsh_term_unknown_from(reader, sources, "a condition is not a constant"));
}

static FshTerm *evaluate_string(FshReader *reader, const FshTree *tree)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (const FshLexeme *at = tree->lexeme; at < tree->end; at++) {
        if (at->kind == FSH_LEXEME_FORMAT || strchr(at->text, '\\'))
            return fsh_term_unknown(reader, "a string with escapes or fields is not followed");
        g_string_append(text, at->text);
    }
    fsh_reader_spends(reader, (int64_t)text->len / 64);
    return fsh_term(reader, FSH_TERM_STRING, fsh_arena_strdup(reader->arena, text->str));
}

static FshLvalue locate_assignment(FshReader *reader, const FshTree *tree)
{
    FshTerm *value = fsh_reader_evaluate(reader, fsh_child(tree, 1));
    FshScope *scope = reader->scope;
    if (!strcmp(tree->name, ":="))
        reader->scope = fsh_scope_frame(scope);
    fsh_reader_assign(reader, fsh_child(tree, 0), value);
    reader->scope = scope;
    bool is_variable = fsh_reader_is_cpp(reader) && fsh_child(tree, 0)->kind == FSH_TREE_NAME;
    return is_variable ? locate_name(reader, fsh_child(tree, 0)) : fsh_temporary(value);
}

static FshLvalue locate(FshReader *reader, const FshTree *tree)
{
    switch (tree->kind) {
    case FSH_TREE_NUMBER:
        return fsh_temporary(fsh_term_number(reader, tree->lexeme->value));
    case FSH_TREE_STRING:
        return fsh_temporary(evaluate_string(reader, tree));
    case FSH_TREE_NAME:
        return locate_name(reader, tree);
    case FSH_TREE_LIST:
        return fsh_temporary(evaluate_list(reader, tree));
    case FSH_TREE_CALL:
        return locate_call(reader, tree);
    case FSH_TREE_MEMBER:
        return fsh_reader_member(
            reader, fsh_lvalue_behind(reader, fsh_reader_locate(reader, fsh_child(tree, 0))), tree);
    case FSH_TREE_INDEX:
        return fsh_reader_subscript(reader, tree, false);
    case FSH_TREE_OPERATOR:
        return locate_operator(reader, tree);
    case FSH_TREE_CHOICE:
        return locate_choice(reader, tree);
    case FSH_TREE_COMPREHENSION:
        return fsh_temporary(evaluate_comprehension(reader, tree));
    case FSH_TREE_FUNCTION:
        return fsh_temporary(fsh_function_new(reader, tree));
    case FSH_TREE_ASSIGN:
        return locate_assignment(reader, tree);
    case FSH_TREE_UPDATE:
        return fsh_reader_update(reader, tree);
    default:
        return fsh_temporary(fsh_term_unknown(reader, "this is no expression"));
    }
}

FshLvalue fsh_reader_locate(FshReader *reader, const FshTree *tree)
{
    if (!fsh_reader_descends(reader))
        return fsh_temporary(fsh_term_failure(reader));
    FshLvalue lvalue = locate(reader, tree);
    reader->depth--;
    return lvalue;
}

FshTerm *fsh_reader_evaluate(FshReader *reader, const FshTree *tree)
{
    return fsh_reader_locate(reader, tree).value;
}
