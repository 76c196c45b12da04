/* Reads a step from a statement's words, as its row describes them. */
#include "eval/definition.h"
#include "eval/names.h"
#include "ir/copy_kind.h"
#include "steps/text.h"

typedef struct {
    FshArena *arena;
    FshFusion *fusion; /* or NULL */
    const FshStepInfo *info;
    const char *usage;
    FshStep *step;
} Reader;

static bool check_tensor(const Reader *reader, const char *name, FshPosition position,
                         GError **error)
{
    return !reader->fusion || fsh_find_tensor(reader->fusion, name, position, error);
}

static bool read_domain(const Reader *reader, const FshWord *word, GError **error)
{
    static const char *const suffixes[] = {"loop", "alloc", "allocation"};
    const char *dot = strchrnul(word->text, '.');
    int suffix = *dot ? fsh_find_word(dot + 1, suffixes, G_N_ELEMENTS(suffixes)) : 0;
    if (suffix < 0)
        return fsh_fail_at(error, word->position, FSH_ERROR_USAGE,
                           "only the loop domain, T, and the allocation domain, T.alloc, can be "
                           "transformed; the others belong to the definition");
    reader->step->domain = suffix ? FSH_ALLOCATION_DOMAIN : FSH_LOOP_DOMAIN;
    reader->step->tensor = fsh_arena_span(reader->arena, word->text, dot);
    return check_tensor(reader, reader->step->tensor, word->position, error);
}

static bool read_number(const Reader *reader, const FshWord *word, FshStepWord kind, GError **error)
{
    int64_t number = 0;
    if (!fsh_read_integer(reader->fusion, word, reader->usage, &number, error))
        return false;
    if (kind != FSH_WORD_FACTOR && (number < -G_MAXINT || number > G_MAXINT))
        return fsh_fail_at(error, word->position, FSH_ERROR_USAGE,
                           "%s is far too large here; usage: %s", word->text, reader->usage);
    if (kind == FSH_WORD_PADDING && number < 0)
        return fsh_fail_at(error, word->position, FSH_ERROR_USAGE,
                           "padding cannot be negative; use 0 or more elements, or auto");
    FSH_PUSH(reader->arena, reader->step->numbers, number);
    return true;
}

static bool read_move(const Reader *reader, const FshWord *word, GError **error)
{
    g_auto(GStrv) halves = g_strsplit(word->text, ":", 2);
    for (int i = 0; i < 2; i++) {
        gint64 position = 0;
        if (g_strv_length(halves) != 2 ||
            !g_ascii_string_to_signed(halves[i], 10, -G_MAXINT, G_MAXINT, &position, NULL))
            return fsh_fail_at(
                error, word->position, FSH_ERROR_USAGE,
                "expected OLD:NEW, such as 0:2 to move axis 0 to place 2, not '%.40s'", word->text);
        FSH_PUSH(reader->arena, reader->step->numbers, position);
    }
    return true;
}

static bool read_choice(const FshWord *word, const char *const *choices, int *choice,
                        GError **error)
{
    int unwritten = !*choices[0];
    int found = fsh_find_choice(word->text, word->position, choices + unwritten, error);
    *choice = found + unwritten;
    return found >= 0;
}

static bool read_type(const char *word, FshPosition position, int *type, GError **error)
{
    FshParallelType found = FSH_SERIAL;
    if (fsh_parallel_type_parse(word, &found)) {
        *type = (int)found;
        return true;
    }
    FshSuggestion suggestion = {.word = word};
    for (int i = 0; i < FSH_PARALLEL_TYPE_COUNT; i++)
        fsh_suggest(&suggestion, fsh_parallel_type_name((FshParallelType)i));
    fsh_fail_unknown(error, "parallel type", &suggestion,
                     "use BIDx, BIDy, BIDz, TIDx, TIDy, TIDz, vectorize, unroll, unswitch, bulk, "
                     "group or serial");
    return fsh_locate_error(error, position);
}

static bool read_word(const Reader *reader, const FshWord *word, FshStepWord kind, GError **error)
{
    FshStep *step = reader->step;
    FshFusion *fusion = reader->fusion;
    switch (kind) {
    case FSH_NO_WORD:
        break;
    case FSH_WORD_TENSOR:
        step->tensor = word->text;
        return check_tensor(reader, word->text, word->position, error);
    case FSH_WORD_DOMAIN:
        return read_domain(reader, word, error);
    case FSH_WORD_CONSUMER:
    case FSH_WORD_TENSORS:
        FSH_PUSH(reader->arena, step->names, word->text);
        return check_tensor(reader, word->text, word->position, error) &&
               (!fusion || kind != FSH_WORD_CONSUMER ||
                fsh_check_live(fusion, fsh_fusion_find(fusion, word->text).tensor, word->position,
                               error));
    case FSH_WORD_AXIS_NAME:
    case FSH_WORD_AXIS_NAMES:
        FSH_PUSH(reader->arena, step->names, word->text);
        return !fusion || fsh_read_axis(fusion, word, error);
    case FSH_WORD_AXIS:
    case FSH_WORD_FACTOR:
    case FSH_WORD_COUNT:
    case FSH_WORD_PADDING:
        return read_number(reader, word, kind, error);
    case FSH_WORD_CHOICE:
        return read_choice(word, reader->info->choices, &step->choice, error);
    case FSH_WORD_TYPE:
        return read_type(word->text, word->position, &step->choice, error);
    case FSH_WORD_HINT:
        return read_choice(word, fsh_cache_op_names, &step->hint, error);
    case FSH_WORD_MOVES:
        return read_move(reader, word, error);
    }
    return fsh_fail_at(error, word->position, FSH_ERROR_USAGE, "unexpected '%.40s'; usage: %s",
                       word->text, reader->usage);
}

static FshNodeList items_of(const FshNode *const *node)
{
    return (*node)->kind == FSH_NODE_LIST ? (*node)->children
                                          : (FshNodeList){(const FshNode **)node, 1, 1};
}

/* only=[A, B], types=[TIDx] or one name without the brackets. */
static bool read_selection(const Reader *reader, const FshWord *word, GError **error)
{
    const char *equals = strchr(word->text, '=');
    const char *key = fsh_arena_span(reader->arena, word->text, equals);
    bool is_types = reader->info->takes_types && fsh_same_word(key, "types");
    if (!is_types && !fsh_same_word(key, "only"))
        return read_word(reader, word, FSH_NO_WORD, error);
    FshPosition position = {word->position.line, word->position.column + (int)strlen(key) + 1};
    const FshNode *list = fsh_parse_expression(reader->arena, equals + 1, position, error);
    if (!list)
        return false;
    FshNodeList names = items_of(&list);
    if (!is_types) {
        reader->step->names.count = 0;
        reader->step->selects_none = names.count == 0;
    }
    FSH_EACH (name, names) {
        int type = 0;
        if (name->kind != FSH_NODE_NAME)
            return fsh_fail_at(error, name->position, FSH_ERROR_USAGE,
                               "expected a list of names; usage: %s", reader->usage);
        if (is_types ? !read_type(name->name, name->position, &type, error)
                     : !check_tensor(reader, name->name, name->position, error))
            return false;
        if (is_types)
            reader->step->types |= 1U << type;
        else
            FSH_PUSH(reader->arena, reader->step->names, name->name);
    }
    return true;
}

/* Whether `word` is a choice that has no place of its own among the words. */
static bool take_loose_choice(const Reader *reader, const FshWord *word)
{
    const FshStepInfo *info = reader->info;
    int choice = 0;
    for (int i = 0; i < FSH_MOST_STEP_WORDS; i++)
        if (info->words[i] == FSH_WORD_CHOICE)
            return false;
    if (!info->choices || !read_choice(word, info->choices, &choice, NULL))
        return false;
    reader->step->choice = choice;
    return true;
}

const FshStep *fsh_read_step(FshArena *arena, FshFusion *fusion, FshStepKind kind,
                             const FshWord *words, int count, GError **error)
{
    const FshStepInfo *info = fsh_step_info(kind);
    Reader reader = {arena, fusion, info, fsh_arena_printf(arena, "%s %s", info->name, info->usage),
                     FSH_NEW(arena, FshStep)};
    reader.step->kind = kind;
    for (int i = 0; i < count; i++) {
        bool is_option = info->takes_selection && i >= info->least_words;
        if ((is_option || (i == 1 && count == 2 && !info->takes_selection)) &&
            take_loose_choice(&reader, &words[i]))
            continue;
        if (kind == FSH_STEP_SWIZZLE && i == 1 && count == 2)
            return fsh_fail_null(error, FSH_ERROR_USAGE, "too few words; usage: %s", reader.usage);
        if (is_option && strchr(words[i].text, '=')
                ? !read_selection(&reader, &words[i], error)
                : !read_word(&reader, &words[i], fsh_step_word(info, i), error))
            return NULL;
    }
    return reader.step;
}

/* The arguments are a tensor, or a list of them, and then a list of tensors or of axes. */
static const FshStep *call_step(FshArena *arena, FshFusion *fusion, FshStepKind kind,
                                const FshStatement *statement)
{
    FshStep *step = FSH_NEW(arena, FshStep);
    step->kind = kind;
    FSH_EACH (target, statement->targets)
        FSH_PUSH(arena, step->results, target.text);
    FshNodeList arguments = statement->expression->children;
    for (int i = 0; i < arguments.count; i++) {
        const FshNode *argument = arguments.items[i];
        bool is_keyword = argument->kind == FSH_NODE_KEYWORD;
        bool is_first = is_keyword ? fsh_same_word(argument->name, "T") : i == 0;
        FshNodeList items = items_of(is_keyword ? argument->children.items : &argument);
        FSH_EACH (item, items) {
            FshValue value = item->value;
            if (!is_first && kind == FSH_STEP_RFACTOR) {
                if (item->kind != FSH_NODE_NUMBER &&
                    (!fusion || !fsh_evaluate_scalar(fusion, item, &value, NULL)))
                    return NULL;
                FSH_PUSH(arena, step->numbers, value.integer);
            } else if (item->kind != FSH_NODE_NAME) {
                return NULL;
            } else if (!is_first || items.count > 1) {
                FSH_PUSH(arena, step->names, item->name);
            }
            if (is_first && !step->tensor)
                step->tensor = item->name;
        }
    }
    return step->tensor ? step : NULL;
}

const FshStep *fsh_statement_step(FshArena *arena, FshFusion *fusion, const FshStatement *statement)
{
    FshStepKind kind;
    const FshNode *call = statement->expression;
    if (call)
        return call->kind == FSH_NODE_CALL && fsh_find_step_kind(call->name, true, &kind)
                   ? call_step(arena, fusion, kind, statement)
                   : NULL;
    FshWordList words = statement->words;
    return fsh_find_step_kind(words.items[0].text, false, &kind) &&
                   words.count > fsh_step_info(kind)->least_words
               ? fsh_read_step(arena, fusion, kind, words.items + 1, words.count - 1, NULL)
               : NULL;
}
