/* A step as the statement that a person would type. */
#include "ir/copy_kind.h"
#include "steps/text.h"

static const char *call_text(FshArena *arena, const FshStep *step)
{
    bool is_rfactor = step->kind == FSH_STEP_RFACTOR;
    FshTextList second = is_rfactor ? (FshTextList){0} : step->names;
    FSH_EACH (number, step->numbers)
        FSH_PUSH(arena, second, fsh_integer_text(arena, number));
    bool has_second = is_rfactor || second.count > 0;
    return fsh_arena_printf(arena, "%s = %s(%s%s%s)", fsh_join(arena, step->results, ", "),
                            fsh_step_info(step->kind)->name,
                            is_rfactor && step->names.count > 0 ? fsh_bracketed(arena, step->names)
                                                                : step->tensor,
                            has_second ? ", " : "", has_second ? fsh_bracketed(arena, second) : "");
}

/* `next` counts the numbers that have been written. */
static void append_word(GString *text, const FshStep *step, int index, int *next)
{
    const FshStepInfo *info = fsh_step_info(step->kind);
    const int64_t *numbers = step->numbers.items;
    switch (info->words[index]) {
    case FSH_NO_WORD:
        break;
    case FSH_WORD_TENSOR:
    case FSH_WORD_DOMAIN:
        g_string_append_printf(text, " %s%s", step->tensor, step->domain ? ".alloc" : "");
        break;
    case FSH_WORD_AXIS:
    case FSH_WORD_FACTOR:
    case FSH_WORD_COUNT:
    case FSH_WORD_PADDING:
        if (*next < step->numbers.count)
            g_string_append_printf(text, " %" PRId64, numbers[(*next)++]);
        break;
    case FSH_WORD_CHOICE:
        if (step->choice || index < info->least_words)
            g_string_append_printf(text, " %s", info->choices[step->choice]);
        break;
    case FSH_WORD_TYPE:
        g_string_append_printf(text, " %s", fsh_parallel_type_name((FshParallelType)step->choice));
        break;
    case FSH_WORD_HINT:
        if (step->hint != FSH_CACHE_DEFAULT)
            g_string_append_printf(text, " %s", fsh_cache_op_names[step->hint]);
        break;
    case FSH_WORD_MOVES:
        for (int i = 0; i + 1 < step->numbers.count; i += 2)
            g_string_append_printf(text, " %" PRId64 ":%" PRId64, numbers[i], numbers[i + 1]);
        break;
    case FSH_WORD_CONSUMER:
    case FSH_WORD_TENSORS:
    case FSH_WORD_AXIS_NAME:
    case FSH_WORD_AXIS_NAMES:
        FSH_EACH (name, step->names)
            g_string_append_printf(text, " %s", name);
        break;
    }
}

const char *fsh_step_text(FshArena *arena, const FshStep *step)
{
    const FshStepInfo *info = fsh_step_info(step->kind);
    if (info->family == FSH_MAKES_TENSORS)
        return call_text(arena, step);
    g_autoptr(GString) text = g_string_new(info->name);
    bool has_said_choice = !info->choices || !step->choice;
    for (int i = 0, next = 0; i < FSH_MOST_STEP_WORDS; i++) {
        append_word(text, step, i, &next);
        has_said_choice |= info->words[i] == FSH_WORD_CHOICE;
    }
    if (!has_said_choice)
        g_string_append_printf(text, " %s", info->choices[step->choice]);
    if (info->takes_selection && (step->names.count > 0 || step->selects_none))
        g_string_append_printf(text, " only=%s", fsh_bracketed(arena, step->names));
    FshTextList types = {0};
    for (int type = 0; type < FSH_PARALLEL_TYPE_COUNT; type++)
        if (step->types & 1U << type)
            FSH_PUSH(arena, types, fsh_parallel_type_name((FshParallelType)type));
    if (types.count > 0)
        g_string_append_printf(text, " types=%s", fsh_bracketed(arena, types));
    return fsh_arena_strdup(arena, text->str);
}

static FshNode *new_node(FshArena *arena, FshNodeKind kind, const char *name)
{
    return fsh_arena_copy(arena, &(FshNode){.kind = kind, .name = name}, sizeof(FshNode));
}

static const FshNode *call_node(FshArena *arena, const FshStep *step)
{
    FshNode *names = new_node(arena, FSH_NODE_LIST, NULL);
    FSH_EACH (name, step->names)
        FSH_PUSH(arena, names->children, new_node(arena, FSH_NODE_NAME, name));
    FshNode *numbers = new_node(arena, FSH_NODE_LIST, NULL);
    FSH_EACH (number, step->numbers) {
        FshNode *node = new_node(arena, FSH_NODE_NUMBER, NULL);
        node->value = (FshValue){FSH_I64, {number}};
        FSH_PUSH(arena, numbers->children, node);
    }
    FshNode *call = new_node(arena, FSH_NODE_CALL, fsh_step_info(step->kind)->name);
    if (step->kind != FSH_STEP_RFACTOR || step->names.count == 0)
        FSH_PUSH(arena, call->children, new_node(arena, FSH_NODE_NAME, step->tensor));
    if (step->names.count > 0)
        FSH_PUSH(arena, call->children, names);
    if (step->kind == FSH_STEP_RFACTOR)
        FSH_PUSH(arena, call->children, numbers);
    return call;
}

const FshStatement *fsh_step_statement(FshArena *arena, const FshStep *step)
{
    const FshStepInfo *info = fsh_step_info(step->kind);
    FshStatement *statement = FSH_NEW(arena, FshStatement);
    statement->text = fsh_step_text(arena, step);
    FSH_EACH (result, step->results)
        FSH_PUSH(arena, statement->targets, (FshWord){.text = result});
    if (info->family == FSH_MAKES_TENSORS)
        statement->expression = call_node(arena, step);
    else
        FSH_PUSH(arena, statement->words, (FshWord){.text = info->name});
    return statement;
}
