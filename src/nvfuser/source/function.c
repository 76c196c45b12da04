/* A Python function sees its variables as they are when it runs. A C++ lambda has those that it
 * captured, by reference or as copies. */
#include "nvfuser/source/function.h"

#include "nvfuser/source/assign.h"
#include "nvfuser/source/container.h"
#include "nvfuser/source/convert.h"
#include "nvfuser/source/execute.h"
#include "nvfuser/source/pasted_fusion.h"
#include "nvfuser/source/reader.h"
#include "nvfuser/source/record.h"

enum { MOST_DOUBTED_CALLS = 2 };

static FshLvalue find_local(FshReader *reader, const char *name)
{
    FshLvalue found = {0};
    for (FshScope *scope = reader->scope;
         scope && scope->kind >= FSH_SCOPE_FUNCTION && !found.value; scope = scope->outer)
        found = fsh_scope_own(reader, scope, name);
    return found;
}

static void capture(FshReader *reader, FshScope *scope, const char *name, FshLvalue source,
                    bool is_reference)
{
    if (!source.value || fsh_scope_own(reader, scope, name).value)
        return;
    if (!is_reference || !source.holder) {
        FshLvalue copy = fsh_lvalue_box(reader, fsh_term_copy(reader, source.value));
        copy.type = source.type;
        source = copy;
    }
    fsh_scope_alias(reader, scope, name, source);
}

static FshScope *captures(FshReader *reader, const FshTree *lambda)
{
    FshScope *outer = reader->scope;
    while (outer && outer->kind >= FSH_SCOPE_FUNCTION)
        outer = outer->outer;
    FshScope *scope = fsh_scope_new(reader, FSH_SCOPE_BLOCK, outer);
    scope->self = fsh_scope_self(reader->scope);
    bool copies = false;
    FSH_EACH (item, fsh_child(lambda, 2)->children) {
        copies |= !strcmp(item->name, "=");
        capture(reader, scope, item->name,
                item->kind == FSH_TREE_KEYWORD ? fsh_reader_locate(reader, fsh_child(item, 0))
                                               : find_local(reader, item->name),
                item->is_reference);
    }
    fsh_reader_spends(reader, (lambda->end - lambda->lexeme) / 8);
    for (const FshLexeme *at = lambda->lexeme; at < lambda->end; at++)
        if (at->kind == FSH_LEXEME_NAME)
            capture(reader, scope, at->text, find_local(reader, at->text), !copies);
    return scope;
}

FshTerm *fsh_function_new(FshReader *reader, const FshTree *tree)
{
    FshTerm *function = fsh_term(reader, FSH_TERM_FUNCTION, tree->name);
    function->tree = tree;
    function->scope = tree->children.count > 2 ? captures(reader, tree) : reader->scope;
    if (fsh_reader_is_cpp(reader))
        return function;
    if (function->scope->kind == FSH_SCOPE_CLASS)
        function->scope = function->scope->outer;
    /* Python works a default out once. */
    FSH_EACH (parameter, fsh_child(tree, 0)->children)
        FSH_PUSH(reader->arena, function->defaults,
                 parameter->kind == FSH_TREE_KEYWORD
                     ? fsh_reader_evaluate(reader, fsh_child(parameter, 0))
                     : NULL);
    return function;
}

FshTerm *fsh_function_define(FshReader *reader, const FshTree *tree)
{
    const FshTree *name = fsh_child(tree, 0);
    FshTerm *function = fsh_function_new(reader, fsh_child(tree, 1));
    FshScope *scope = reader->scope;
    if (name->kind == FSH_TREE_MEMBER) { /* `void Class::method()` */
        FshTerm *class = fsh_reader_evaluate(reader, fsh_child(name, 0));
        if (class->kind != FSH_TERM_CLASS)
            return function;
        function->scope = scope = class->scope;
    }
    function->text = name->name;
    function->owner = scope->kind == FSH_SCOPE_CLASS ? (FshTerm *)scope->function : NULL;
    if (!function->tree->is_macro)
        FSH_PUSH(reader->arena, reader->functions, function);
    FshTerm *earlier = fsh_scope_own(reader, scope, name->name).value;
    if (fsh_reader_is_cpp(reader) && fsh_term_is(earlier, FSH_TERM_FUNCTION))
        function->overload = earlier;
    if (!function->tree->type) /* a test cannot be called */
        fsh_scope_assign(reader, scope, name->name, function);
    return function;
}

FshTerm *fsh_function_on(FshReader *reader, const FshTerm *method, FshTerm *self)
{
    FshTerm *bound = fsh_arena_copy(reader->arena, method, sizeof *method);
    bound->self = self;
    return bound;
}

static int suitability(FshReader *reader, const FshTerm *function, const FshArguments *arguments)
{
    FshTreeList parameters = fsh_child(function->tree, 0)->children;
    int total = arguments->values.count <= parameters.count;
    for (int i = 0; i < parameters.count && total; i++) {
        const FshTerm *value = fsh_argument(arguments, i, "");
        int one = value ? fsh_type_suits(reader, parameters.items[i]->declared, value)
                        : parameters.items[i]->kind == FSH_TREE_KEYWORD;
        total = one ? total + one - 1 : 0;
    }
    return total;
}

const FshTerm *fsh_function_overload(FshReader *reader, const FshTerm *function,
                                     const FshArguments *arguments)
{
    const FshTerm *best = NULL;
    int most = 0;
    for (; function && fsh_reader_spends(reader, 1); function = function->overload) {
        int score = suitability(reader, function, arguments);
        best = score > most ? function : score == most ? NULL : best;
        most = MAX(most, score);
    }
    return best;
}

/* A parameter that nothing gives a value is a word. So `fd` is the fusion, and a size is unknown.
 */
static FshTerm *missing(FshReader *reader, const FshArguments *arguments, const char *name)
{
    if (arguments->site && arguments->site->unknown_spread)
        return fsh_term_unknown_from(reader, FSH_TERMS(arguments->site->unknown_spread), "?");
    if (fsh_is_among(name, "disable_validation disable_benchmarking")) /* nvFuser's pytest flags */
        return fsh_term_boolean(reader, false);
    FshTerm *word = fsh_term_word(reader, "", name);
    fsh_notice_fusion(reader, word, "");
    if (strcmp(name, "self") != 0)
        return word;
    FshTerm *self = fsh_record_of(reader, (FshArguments){0});
    self->self = word;
    return self;
}

static bool is_parameter(FshTreeList parameters, const char *name)
{
    return FSH_ANY(parameter, parameters, !strcmp(parameter->name, name));
}

/* What `*args` or `**kwargs` is. */
static FshTerm *the_rest(FshReader *reader, FshTreeList parameters, int place,
                         const FshArguments *arguments)
{
    bool wants_keywords = parameters.items[place]->name[1];
    FshTermList items = {0};
    for (int i = 0; i < arguments->values.count; i++) {
        const char *keyword = arguments->keywords.items[i];
        FshTerm *value = arguments->values.items[i];
        if (!wants_keywords && !*keyword && i >= place)
            FSH_PUSH(reader->arena, items, value);
        if (wants_keywords && *keyword && !is_parameter(parameters, keyword))
            FSH_PUSH(reader->arena, items,
                     fsh_term_pair(reader, fsh_term(reader, FSH_TERM_STRING, keyword), value));
    }
    return fsh_container_new(reader, wants_keywords ? FSH_MAP : FSH_TUPLE, items);
}

/* The positional ones of `self`, of a `partial` and of the call, and then their keywords. */
static FshArguments all_arguments(FshReader *reader, const FshTerm *function, FshArguments given)
{
    FshArguments all = {.site = given.site};
    if (function->self)
        fsh_add_argument(reader, &all, "", function->self);
    const FshArguments *lists[] = {&function->arguments, &given};
    for (int round = 0; round < 4; round++) {
        const FshArguments *list = lists[round % 2];
        for (int i = 0; i < list->values.count; i++)
            if ((*list->keywords.items[i] != '\0') == (round >= 2))
                fsh_add_argument(reader, &all, list->keywords.items[i], list->values.items[i]);
    }
    return all;
}

static void bind_python(FshReader *reader, const FshTerm *function, FshArguments given)
{
    FshArguments arguments = all_arguments(reader, function, given);
    FshTreeList parameters = fsh_child(function->tree, 0)->children;
    FshTerm *spread = given.site ? given.site->unknown_spread : NULL;
    bool is_past_star = false;
    for (int i = 0; i < parameters.count && fsh_reader_spends(reader, 1); i++) {
        const FshTree *parameter = parameters.items[i];
        bool is_starred = parameter->kind == FSH_TREE_SPREAD;
        is_past_star |= is_starred;
        const char *name = is_starred ? fsh_child(parameter, 0)->name : parameter->name;
        FshTerm *value = is_starred ? the_rest(reader, parameters, i, &arguments)
                                    : fsh_argument(&arguments, is_past_star ? -1 : i, name);
        if (spread && !(function->self && i == 0))
            value = fsh_term_unknown_from(
                reader, FSH_TERMS(spread, fsh_term_list(reader, arguments.values)), "?");
        if (!value)
            value = function->defaults.items[i];
        fsh_scope_declare(reader, reader->scope, name,
                          value ? value : missing(reader, &arguments, name));
    }
}

static void bind_cpp(FshReader *reader, const FshTerm *function, FshArguments arguments)
{
    FshTreeList parameters = fsh_child(function->tree, 0)->children;
    for (int i = 0; i < parameters.count && fsh_reader_spends(reader, 1); i++) {
        const FshTree *parameter = parameters.items[i];
        FshLvalue source = fsh_argument_lvalue(&arguments, i);
        bool is_blind = arguments.site && arguments.site->unknown_spread;
        if (!source.value)
            source.value = fsh_argument(&arguments, i, parameter->name);
        if (!source.value && parameter->kind == FSH_TREE_KEYWORD && !is_blind)
            source.value = fsh_reader_evaluate(reader, fsh_child(parameter, 0));
        if (source.value)
            fsh_reader_bind(reader, parameter, source);
        else
            fsh_scope_declare(reader, reader->scope, parameter->name,
                              missing(reader, &arguments, parameter->name));
    }
}

/* They are worked out where the call stands. One that is left to deduction is like `auto`. */
static void bind_template(FshReader *reader, FshScope *scope, const FshTree *function,
                          const FshCallSite *site)
{
    static const FshTree deduced = {FSH_TREE_NAME, .name = "auto"};
    FshTreeList given = site && site->callee ? site->callee->types : (FshTreeList){0};
    for (int i = 0; i < function->types.count; i++) {
        const FshTree *parameter = function->types.items[i];
        FshTerm *value = i < given.count ? fsh_reader_evaluate(reader, given.items[i])
                                         : fsh_term_word(reader, "", parameter->name);
        if (!parameter->declared && value->kind != FSH_TERM_TYPE) {
            value = fsh_term(reader, FSH_TERM_TYPE, parameter->name);
            value->tree = i < given.count ? given.items[i] : &deduced;
        }
        fsh_scope_declare(reader, scope, parameter->name, value);
    }
}

/* Recursion that an unknown would have to end is cut short. */
static bool recurs_in_doubt(const FshReader *reader, const FshTerm *function)
{
    int count = 0;
    for (FshScope *frame = fsh_scope_frame(reader->scope); frame && reader->doubt.cause;
         frame = frame->caller)
        count += frame->function && frame->function->tree == function->tree &&
                 frame->birth < reader->doubt.since;
    return count >= MOST_DOUBTED_CALLS;
}

static FshLvalue result_of(FshReader *reader, const FshTree *function, FshFlow flow)
{
    if (reader->doubt.jumps & FSH_FLOW_RETURN)
        return fsh_temporary(fsh_term_unknown_from(
            reader, FSH_TERMS(reader->doubt.cause, reader->returned.value), "?"));
    if (flow != FSH_FLOW_RETURN)
        return fsh_temporary(fsh_term_none(reader));
    if (function->declared && function->declared->is_reference)
        return reader->returned;
    return fsh_temporary(fsh_reader_is_cpp(reader)
                             ? fsh_convert(reader, function->declared, reader->returned.value)
                             : reader->returned.value);
}

static FshTerm *follow(FshReader *reader, const FshTerm *function, FshTerm *self,
                       FshArguments arguments)
{
    FshScope *scope = fsh_scope_new(reader, FSH_SCOPE_FUNCTION, function->scope);
    scope->function = function;
    scope->self = self;
    scope->caller = fsh_scope_frame(reader->scope);
    bind_template(reader, scope, function->tree, arguments.site);
    FshScope *outer = reader->scope;
    FshTextList targets = reader->targets;
    const char *stem = reader->stem;
    FshPastedFusion *guard = reader->guard;
    FshLvalue returned = reader->returned;
    reader->scope = scope;
    reader->targets = (FshTextList){0};
    (fsh_reader_is_cpp(reader) ? bind_cpp : bind_python)(reader, function, arguments);

    reader->returned = (FshLvalue){0};
    FshDoubt doubt = fsh_doubt_mark(reader);
    FshFlow flow = fsh_reader_execute(reader, fsh_child(function->tree, 1));
    FshLvalue result = result_of(reader, function->tree, flow);
    fsh_doubt_land(reader, doubt, flow, ~0U);
    reader->scope = outer;
    reader->targets = targets;
    reader->stem = stem;
    reader->returned = returned;
    reader->guard = self && !strcmp(function->text, "SetUp") ? reader->guard : guard;
    reader->effect_count++;
    if (arguments.site)
        arguments.site->result = result;
    return result.value;
}

static FshTerm *call_word(FshReader *reader, const FshTerm *word, FshArguments arguments)
{
    const FshTree *callee = word->tree       ? word->tree
                            : arguments.site ? arguments.site->callee
                                             : NULL;
    bool is_word = word->kind == FSH_TERM_WORD || word->kind == FSH_TERM_FUNCTION;
    FshPasteCall call = {reader, is_word ? word->text : "operator()",
                         is_word ? word->qualifier : "?",
                         callee && callee->type ? callee->type : "", .arguments = arguments};
    if (!is_word) {
        call.self = (FshTerm *)word;
    } else if (*word->qualifier) {
        call.self = fsh_term_word(reader, "", word->qualifier);
        call.self->library = word->library;
        call.self->fusion = word->fusion;
    }
    if (word->kind == FSH_TERM_WORD && word->arguments.values.count)
        call.arguments = all_arguments(reader, word, arguments);
    return fsh_reader_call(&call);
}

FshTerm *fsh_reader_invoke(FshReader *reader, const FshTerm *function, FshArguments arguments)
{
    if (function->kind == FSH_TERM_CLASS && function->tree)
        return fsh_record_new(reader, (FshTerm *)function, arguments);
    if (function->kind != FSH_TERM_FUNCTION)
        return call_word(reader, function, arguments);
    FshTerm *self = function->self;
    if (!self && function->owner && fsh_reader_is_cpp(reader))
        self = fsh_scope_self(reader->scope);
    const FshCallSite *site = arguments.site;
    if (fsh_reader_is_cpp(reader) && site && !site->unknown_spread) {
        const FshTerm *chosen = fsh_function_overload(reader, function, &arguments);
        if (!chosen)
            return call_word(reader, &(FshTerm){FSH_TERM_WORD, function->text, .qualifier = ""},
                             arguments);
        function = chosen;
    }
    if (!recurs_in_doubt(reader, function))
        return follow(reader, function, self, arguments);
    return fsh_term_unknown_from(
        reader, FSH_TERMS(reader->doubt.cause, fsh_term_list(reader, arguments.values)), "?");
}
