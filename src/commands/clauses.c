/* Joins and parts the words of input, output and bind. */
#include "commands/clauses.h"

#include <math.h>

#include "ir/notation.h"
#include "lang/text.h"

FshWordList fsh_read_clauses(const FshCall *call, int first)
{
    FshWordList clauses = {0};
    for (int i = first; i < call->count; i++) {
        FshWord word = call->words[i];
        if (g_str_has_suffix(word.text, ","))
            word.text =
                fsh_arena_printf(call->arena, "%.*s", (int)strlen(word.text) - 1, word.text);
        if (clauses.count && (*word.text == '=' || *word.text == '[' ||
                              g_str_has_suffix(FSH_LAST(clauses).text, "=")))
            FSH_LAST(clauses).text =
                fsh_arena_printf(call->arena, "%s %s", FSH_LAST(clauses).text, word.text);
        else if (*word.text)
            FSH_PUSH(call->arena, clauses, word);
    }
    return clauses;
}

bool fsh_split_clause(FshArena *arena, const FshWord *clause, FshWord *key, FshWord *value)
{
    const char *end = fsh_name_end(clause->text);
    FshCursor cursor = {clause->text, clause->position};
    fsh_advance_to(&cursor, end);
    fsh_skip_space(&cursor);
    if (end == clause->text || *cursor.at != '=')
        return false;
    fsh_advance_to(&cursor, cursor.at + 1);
    fsh_skip_space(&cursor);
    *key =
        (FshWord){.text = fsh_arena_span(arena, clause->text, end), .position = clause->position};
    *value = (FshWord){.text = cursor.at, .position = cursor.position};
    return true;
}

bool fsh_pass_on_error(FshBuilder *builder, FshPosition position, GError **error)
{
    g_propagate_error(error, g_steal_pointer(&builder->error));
    return fsh_locate_error(error, position);
}

bool fsh_convert_binding(const FshCall *call, const FshWord *name, FshDType dtype, FshValue *value,
                         GError **error)
{
    FshValue converted = fsh_value_cast(*value, dtype);
    FshValue back = fsh_value_cast(converted, value->dtype);
    bool is_kept = fsh_dtype_is_real(value->dtype)
                       ? back.real == value->real && fabs(value->real) < (double)INT64_MAX
                       : back.integer == value->integer;
    if (!fsh_dtype_is_real(dtype) && !is_kept)
        return fsh_fail_at(error, name->position, FSH_ERROR_DEFINITION,
                           "%s is of dtype %s, which cannot hold %s", name->text,
                           fsh_dtype_name(dtype), fsh_value_text(call->arena, *value));
    *value = converted;
    return true;
}
