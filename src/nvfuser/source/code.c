/* Finds where a paste's fusion begins, and what it is run with. */
#include "nvfuser/source/code.h"

#include "nvfuser/source/execute.h"
#include "nvfuser/source/harness.h"
#include "nvfuser/source/pasted_fusion.h"
#include "nvfuser/source/reader.h"
#include "nvfuser/syntax/cpp.h"
#include "nvfuser/syntax/python.h"

enum { LEAST_FUEL = 400000, FUEL_FOR_EACH_LEXEME = 16 };

static bool is_test(const FshTerm *function)
{
    return function->tree->type || g_str_has_prefix(function->text, "test") ||
           function->kind == FSH_TERM_CLASS || strcmp(function->text, "main") == 0;
}

/* By its own name, or as `Suite.Name`. */
static bool is_chosen(const FshTerm *function, const char *choice)
{
    const char *dot = strrchr(choice, '.');
    const char *suite = function->kind == FSH_TERM_FUNCTION && function->owner
                            ? function->owner->text
                            : function->tree->type;
    if (dot &&
        (!suite || strlen(suite) != (size_t)(dot - choice) || !g_str_has_prefix(choice, suite)))
        return false;
    return !strcmp(function->text, dot ? dot + 1 : choice);
}

/* Tests come first, since they hold the inputs of the functions that they call. */
static void enter_function(FshReader *reader, const char *choice)
{
    const FshTerm *entered = NULL;
    int others = 0;
    for (int round = 0; round < 2; round++)
        for (int i = 0; i < reader->functions.count && reader->fuel >= 0; i++) {
            FshTerm *function = reader->functions.items[i];
            bool is_wanted = choice  ? is_chosen(function, choice) && is_test(function) != round
                             : round ? !is_test(function) && function->tree->touches_fusion
                                     : is_test(function);
            others += is_wanted && entered && is_test(function) &&
                      function->scope == entered->scope && function->tree != entered->tree &&
                      (function->tree->type || strcmp(function->text, entered->text) != 0);
            if (!is_wanted || reader->has_begun || reader->draft->import.problems.count)
                continue;
            fsh_harness_enter(reader, function);
            entered = reader->has_begun ? function : NULL;
        }
    reader->draft->position = (FshPosition){0, 0};
    if (choice && !entered && !reader->draft->import.problems.count && reader->fuel >= 0)
        fsh_draft_stop(reader->draft, "no function or test `%s` builds a fusion here", choice);
    if (others && choice)
        fsh_draft_note(reader->draft, "took the first %s; `import FILE SUITE.%s` takes another",
                       entered->text, entered->text);
    else if (others)
        fsh_draft_note(reader->draft, "took %s, the first test; `import FILE NAME` takes another",
                       entered->text);
}

static void read_once(FshReader *reader, const FshTree *program, const char *choice)
{
    reader->fuel = reader->full_fuel;
    reader->stem = "t";
    reader->oldest_loss = INT_MAX;
    reader->axes = fsh_arena_table(reader->arena, NULL, NULL);
    reader->lines = fsh_arena_table(reader->arena, NULL, NULL);
    reader->statics = fsh_arena_table(reader->arena, NULL, NULL);
    reader->scope = fsh_scope_new(reader, FSH_SCOPE_GLOBAL, NULL);
    reader->words = fsh_scope_new(reader, FSH_SCOPE_GLOBAL, NULL);
    reader->test_parameters = fsh_scope_new(reader, FSH_SCOPE_GLOBAL, NULL);
    fsh_fusion_begin(reader, false);
    reader->has_finished = choice != NULL;
    fsh_reader_execute(reader, program);
    if (choice) {
        reader->has_begun = reader->has_run = reader->has_finished = false;
        reader->definer = NULL;
        reader->deferred = (FshRemark){0};
    }
    fsh_define_pending(reader);
    if (!reader->has_begun)
        enter_function(reader, choice);
    reader->draft->doubt = (FshRemark){0};
}

static bool holds_array(FshTermList items)
{
    return FSH_ANY(item, items, item->kind == FSH_TERM_ARRAY);
}

/* A vector among the arguments gives a scalar for each of its elements. */
static FshTermList flattened(FshReader *reader, const FshTerm *list)
{
    FshTermList flat = {0};
    FSH_EACH (item, list->items) {
        if (item->kind != FSH_TERM_LIST || item->items.count > FSH_MAX_RANK)
            FSH_PUSH(reader->arena, flat, item);
        else
            FSH_PUSH_ALL(reader->arena, flat, item->items);
    }
    return flat;
}

/* What a run was given; else a list that fits; else the first arrays, if they are enough. */
static FshTermList find_arguments(FshReader *reader)
{
    FshSurvey *survey = reader->survey;
    int count = survey->inputs.count;
    const FshTermList candidates[] = {survey->runs, survey->lists};
    for (int i = 0; i < (survey->unknown_run ? 1 : 2); i++)
        FSH_EACH (list, candidates[i]) {
            if (list->kind != FSH_TERM_LIST || list->items.count > count ||
                !fsh_reader_spends(reader, list->items.count))
                continue;
            FshTermList flat = flattened(reader, list);
            if (flat.count == count && (i == 0 || holds_array(list->items)))
                return flat;
            /* An unknown may stand for several arguments, so the list may be the one. */
            if (i == 0 && !survey->unknown_run)
                survey->unknown_run = FSH_FIND(
                    item, flat, item->kind == FSH_TERM_UNKNOWN && item->reason && !item->fusion);
        }
    return survey->arrays.count >= count && !survey->unknown_run ? survey->arrays
                                                                 : (FshTermList){0};
}

static void choose_arguments(FshReader *reader)
{
    FshSurvey *survey = reader->survey;
    FSH_PUSH_ALL(reader->arena, survey->runs, survey->failing_runs);
    FshTermList given = find_arguments(reader);
    for (int i = 0; i <= reader->declaration_count; i++)
        FSH_PUSH(reader->arena, survey->chosen, NULL);
    for (int i = 0; i < survey->inputs.count; i++)
        survey->chosen.items[survey->inputs.items[i]] = i < given.count ? given.items[i]
                                                        : survey->unknown_run
                                                            ? survey->unknown_run
                                                            : fsh_term_failure(reader);
}

void fsh_read_code(FshDraft *draft, const FshPaste *paste, const char *choice)
{
    FshLexemeList lexemes = fsh_read_lexemes(draft->arena, paste);
    FshTreeParser parser = fsh_tree_parser(draft->arena, paste->kind, lexemes);
    const FshTree *program =
        paste->kind == FSH_PASTE_PYTHON ? fsh_tree_python(&parser) : fsh_tree_cpp(&parser);

    FshSurvey survey = {.ending_loops = fsh_arena_table(draft->arena, NULL, NULL)};
    FshReader blank = {.arena = draft->arena,
                       .dialect = paste->kind,
                       .survey = &survey,
                       .is_surveying = true,
                       .full_fuel = LEAST_FUEL + (int64_t)FUEL_FOR_EACH_LEXEME * lexemes.count};
    FshReader reader = blank;
    reader.draft = fsh_draft_new(draft->arena, draft->callbacks);
    reader.draft->device = draft->device;
    read_once(&reader, program, choice);
    choose_arguments(&reader);
    reader = blank;
    reader.draft = draft;
    reader.is_surveying = false;
    read_once(&reader, program, choice);
    if (reader.endless_loop)
        draft->position = reader.endless_loop->lexeme->position;
    if ((reader.fuel < 0 && !reader.has_run) || parser.fuel < 0)
        fsh_draft_stop(draft, "stopped reading: the paste loops or nests without end");

    FshRemarkList problems = draft->import.problems;
    int end = problems.count ? problems.items[0].position.line : paste->shifts.count + 1;
    for (int line = 1; line < end; line++) {
        void *did_something;
        if (g_hash_table_lookup_extended(reader.lines, GINT_TO_POINTER(line), NULL,
                                         &did_something) &&
            !did_something)
            FSH_PUSH(draft->arena, draft->import.skipped_lines, line);
    }
}
