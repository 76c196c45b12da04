#include "nvfuser/calls/harness.h"

#include "nvfuser/draft/assume.h"
#include "nvfuser/source/container.h"
#include "nvfuser/source/convert.h"
#include "nvfuser/source/function.h"
#include "nvfuser/source/harness.h"
#include "nvfuser/source/pasted_fusion.h"
#include "nvfuser/source/reader.h"
#include "nvfuser/source/record.h"

static bool is_check(const char *name)
{
    static const char *const prefixes[] = {"EXPECT_",       "ASSERT_",  "NVF_",     "TORCH_",
                                           "NVFUSER_TEST_", "REQUIRE_", "VALIDATE_"};
    for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++)
        if (g_str_has_prefix(name, prefixes[i]))
            return true;
    return fsh_is_among(name, "print assert GTEST_SKIP SUCCEED FAIL SCOPED_TRACE");
}

FshEnding fsh_harness_ending(const FshTree *branch)
{
    if (branch->kind == FSH_TREE_BLOCK || branch->kind == FSH_TREE_SCOPE) {
        FshEnding ending = FSH_GOES_ON;
        for (int i = 0; i < branch->children.count && !ending; i++)
            ending = fsh_harness_ending(fsh_child(branch, i));
        return ending;
    }
    while (branch->kind == FSH_TREE_OPERATOR && !strcmp(branch->name, "<<"))
        branch = fsh_child(branch, 0);
    const FshTree *callee = branch->kind == FSH_TREE_CALL ? fsh_child(branch, 0) : NULL;
    const char *name = callee ? callee->name : "";
    if (fsh_is_among(name, "GTEST_SKIP skipTest") ||
        (!strcmp(name, "skip") && callee->kind == FSH_TREE_MEMBER))
        return FSH_SKIPS;
    return branch->kind == FSH_TREE_RAISE || fsh_is_among(name, "NVF_THROW FAIL exit")
               ? FSH_FAILS
               : FSH_GOES_ON;
}

static bool expects_error(const FshTree *call)
{
    const char *name = fsh_child(call, 0)->name;
    const FshTree *matcher = call->children.count == 3 ? fsh_child(call, 2) : NULL;
    return (strstr(name, "_THROW") && strcmp(name, "NVF_THROW") != 0) || strstr(name, "_DEATH") ||
           (matcher && matcher->kind == FSH_TREE_CALL &&
            g_str_has_prefix(fsh_child(matcher, 0)->name, "Throws"));
}

/* The one call of a library's that is all there is to some code; or NULL. */
static const FshTree *only_call(FshReader *reader, const FshTree *code)
{
    if (code->kind == FSH_TREE_FUNCTION)
        code = fsh_child(code, 1);
    while (code->children.count == 1 &&
           (code->kind == FSH_TREE_BLOCK || code->kind == FSH_TREE_RETURN))
        code = fsh_child(code, 0);
    if (code->kind != FSH_TREE_CALL)
        return NULL;
    const FshTerm *own = fsh_scope_find(reader, reader->scope, fsh_child(code, 0)->name).value;
    return fsh_term_is(own, FSH_TERM_FUNCTION) ? NULL : code;
}

static void follow_code(FshReader *reader, const FshTree *code)
{
    reader->discarded = code;
    FshTerm *value = fsh_reader_evaluate(reader, code);
    if (value->kind == FSH_TERM_FUNCTION)
        fsh_reader_invoke(reader, value, (FshArguments){0});
}

/* One call that is meant to fail changes nothing. Of more, it is not known which fails. */
static void follow_failure(FshReader *reader, const FshTree *code)
{
    const FshTree *call = only_call(reader, code);
    if (call && !fsh_is_run(fsh_child(call, 0)->name))
        return;
    FshDoubt outer =
        fsh_doubt_begin(reader, fsh_term_unknown(reader, "an error is expected somewhere in it"));
    follow_code(reader, code);
    fsh_doubt_land(reader, outer, FSH_FLOW_ON, 0);
}

/* As in GoogleTest, the generator runs only when its parameters are needed. */
static void instantiate_suite(FshReader *reader, const FshTree *call)
{
    const char *suite = fsh_child(call, 2)->name;
    FshTerm *generator = fsh_term(reader, FSH_TERM_TYPE, suite);
    generator->tree = fsh_child(call, 3);
    generator->scope = reader->scope;
    if (!fsh_scope_own(reader, reader->test_parameters, suite).value)
        fsh_scope_declare(reader, reader->test_parameters, suite, generator);
    reader->effect_count++;
}

FshTerm *fsh_harness_macro(FshReader *reader, const FshTree *call)
{
    const FshTree *callee = fsh_child(call, 0);
    if (callee->kind != FSH_TREE_NAME)
        return NULL;
    if (g_str_has_prefix(callee->name, "INSTANTIATE_TEST_") && call->children.count > 3) {
        instantiate_suite(reader, call);
        return fsh_term_none(reader);
    }
    if (!is_check(callee->name))
        return NULL;
    const FshTerm *own = fsh_scope_find(reader, reader->scope, callee->name).value;
    if (own && !(own->kind == FSH_TERM_FUNCTION && own->tree->is_macro))
        return NULL;
    if (own)
        fsh_pass_over(reader, fsh_child(own->tree, 1));
    bool was_checking = reader->is_checking;
    int effects = reader->effect_count;
    int progress = fsh_reader_progress(reader);
    bool is_plain = strstr(callee->name, "_NO_THROW") || strstr(callee->name, "_NO_FATAL");
    reader->is_checking |= !is_plain;
    if (!is_plain && expects_error(call) && call->children.count > 1)
        follow_failure(reader, fsh_child(call, 1));
    else if (is_plain && call->children.count > 1)
        follow_code(reader, fsh_child(call, 1));
    else
        fsh_reader_arguments(reader, call, 1);
    reader->is_checking = was_checking;
    if (progress == fsh_reader_progress(reader))
        reader->effect_count = effects;
    FshTerm *result = fsh_term_unknown(reader, "`%s` is not followed", callee->name);
    result->library = "testing";
    return result;
}

static void take_first_parameter(FshReader *reader)
{
    if (!reader->is_surveying)
        fsh_draft_assume(reader->draft, "the first of the test's parameters");
}

static void parametrize(FshReader *reader, FshArguments arguments, FshTerm *function)
{
    FshTerm *names = fsh_argument(&arguments, 0, "argnames");
    FshTerm *choices = fsh_argument(&arguments, 1, "argvalues");
    if (!names || !choices)
        return;
    choices = fsh_container_iterate(reader, choices);
    FshTerm *choice = fsh_lvalue_at(reader, choices, 0).value;
    FshTextList keywords = {0};
    g_auto(GStrv) parts = g_strsplit(names->text, ",", -1);
    for (int i = 0; parts[i]; i++)
        if (*g_strstrip(parts[i]))
            FSH_PUSH(reader->arena, keywords, fsh_arena_strdup(reader->arena, parts[i]));
    FSH_EACH (name, names->items)
        FSH_PUSH(reader->arena, keywords, name->text);
    bool is_row = keywords.count > 1 || names->kind == FSH_TERM_LIST;
    if (choice->kind == FSH_TERM_OBJECT && !strcmp(choice->text, "param")) {
        choice = fsh_term_list(reader, choice->arguments.values);
        is_row = true;
    }
    for (int i = 0; i < keywords.count; i++)
        fsh_add_argument(reader, &function->arguments, keywords.items[i],
                         is_row ? fsh_lvalue_at(reader, choice, i).value : choice);
}

FshTerm *fsh_harness_decorate(FshReader *reader, const FshTree *decorator, FshTerm *function)
{
    const FshTree *callee = decorator->kind == FSH_TREE_CALL ? fsh_child(decorator, 0) : decorator;
    const FshTree *root = callee;
    while (root->kind == FSH_TREE_MEMBER)
        root = fsh_child(root, 0);
    if (!strcmp(callee->name, "parametrize") && callee != decorator &&
        function->kind == FSH_TERM_FUNCTION)
        parametrize(reader, fsh_reader_arguments(reader, decorator, 1), function);
    if (!strcmp(callee->name, "staticmethod"))
        function->owner = NULL;
    if (fsh_is_among(root->name, "pytest unittest staticmethod") ||
        fsh_is_among(callee->name, "no_grad inference_mode wraps LruFusionCache"))
        return function;
    FshTerm *wrapper = fsh_reader_evaluate(reader, decorator);
    if (wrapper->kind == FSH_TERM_FUNCTION)
        return fsh_reader_invoke(reader, wrapper, fsh_positional(reader, FSH_TERMS(function)));
    return fsh_term_unknown_from(reader, FSH_TERMS(function), "the decorator `%s` is not followed",
                                 callee->name);
}

static void call_if_there(FshReader *reader, FshTerm *fixture, const char *name)
{
    FshTerm *method = fsh_record_member(reader, fixture, name).value;
    if (fsh_term_is(method, FSH_TERM_FUNCTION))
        fsh_reader_invoke(reader, method, (FshArguments){0});
}

void fsh_harness_enter(FshReader *reader, FshTerm *function)
{
    reader->suite = function->tree->type;
    reader->guard = NULL;
    FshScope *scope = reader->scope;
    FshTerm *class = reader->suite ? fsh_scope_find(reader, function->scope, reader->suite).value
                     : function->kind == FSH_TERM_FUNCTION ? function->owner
                                                           : NULL;
    if (fsh_term_is(class, FSH_TERM_CLASS) && class->tree) {
        FshTerm *fixture = fsh_record_new(reader, class, (FshArguments){0});
        call_if_there(reader, fixture, "SetUp");
        call_if_there(reader, fixture, "setUp");
        call_if_there(reader, fixture, "setup_method");
        function = fsh_function_on(reader, function, fixture);
        if (reader->suite)
            function->scope = class->scope;
    }
    FshImport before = reader->draft->import;
    if (!reader->has_begun || reader->suite)
        fsh_reader_invoke(reader, function, (FshArguments){0});
    if (reader->suite && function->self)
        call_if_there(reader, function->self, "TearDown");
    fsh_define_pending(reader);
    reader->draft->position = function->tree->lexeme->position;
    if (function->arguments.values.count &&
        before.statements.count != reader->draft->import.statements.count)
        take_first_parameter(reader);
    reader->scope = scope;
}

static FshTerm *first_choice(FshPasteCall *call)
{
    FshTerm *first = fsh_call_argument(call, 0, "");
    if (!strcmp(call->name, "Bool"))
        return fsh_term_boolean(call->reader, false);
    if (!first || strcmp(call->name, "ValuesIn") != 0)
        return first;
    return first->kind == FSH_TERM_POINTER
               ? fsh_lvalue_behind(call->reader, fsh_temporary(first)).value
               : fsh_lvalue_at(call->reader, first, 0).value;
}

static FshTerm *combine(FshPasteCall *call)
{
    return fsh_term_container(call->reader, FSH_TUPLE, call->arguments.values);
}

static FshTerm *parameter(FshPasteCall *call)
{
    FshReader *reader = call->reader;
    FshTerm *choice =
        reader->suite ? fsh_scope_own(reader, reader->test_parameters, reader->suite).value : NULL;
    if (!choice)
        return fsh_term_unknown(reader, "the test's parameters are not in the paste; add its "
                                        "INSTANTIATE_TEST_SUITE_P");
    take_first_parameter(reader);
    if (!choice->owner) {
        FshScope *scope = reader->scope;
        FshPosition here = reader->draft->position;
        reader->scope = choice->scope;
        choice->owner = fsh_reader_evaluate(reader, choice->tree);
        reader->scope = scope;
        reader->draft->position = here;
    }
    return fsh_term_copy(reader, choice->owner);
}

static FshTerm *pytest_param(FshPasteCall *call)
{
    FshTerm *row = fsh_term(call->reader, FSH_TERM_OBJECT, call->name);
    row->arguments = call->arguments;
    return row;
}

FshTerm *fsh_call_harness(FshPasteCall *call)
{
    static const FshCallRow generators[] = {{"Values ValuesIn Range Bool", first_choice},
                                            {"Combine", combine},
                                            {"param", pytest_param}};
    if (!strcmp(call->name, "GetParam"))
        return parameter(call);
    bool is_generator = fsh_is_among(call->qualifier, "testing pytest") ||
                        (!call->self && fsh_is_among(call->name, "Values ValuesIn Combine"));
    return is_generator ? fsh_call_by_name(call, generators, G_N_ELEMENTS(generators)) : NULL;
}
