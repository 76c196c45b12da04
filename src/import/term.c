/* What expressions fold to, and how it is written in statements. */
#include <string.h>

#include "import/reader.h"
#include "import/spelling.h"

FshTerm *fsh_term(FshReader *reader, FshTermKind kind, const char *text)
{
    FshTerm term = {kind, text, .qualifier = "", .position = reader->draft->position};
    return fsh_arena_copy(reader->arena, &term, sizeof term);
}

FshTerm *fsh_term_number(FshReader *reader, FshValue value)
{
    FshTerm *term = fsh_term(reader, FSH_TERM_NUMBER, "");
    term->number = value;
    return term;
}

FshTerm *fsh_term_integer(FshReader *reader, int64_t value)
{
    return fsh_term_number(reader, (FshValue){FSH_I64, .integer = value});
}

FshTerm *fsh_term_boolean(FshReader *reader, bool value)
{
    return fsh_term_number(reader, (FshValue){FSH_BOOL, .integer = value});
}

FshTerm *fsh_term_dtype(FshReader *reader, FshDType dtype)
{
    FshTerm *word = fsh_term(reader, FSH_TERM_WORD, fsh_spell_dtype(dtype));
    word->qualifier = "DataType";
    return word;
}

FshTerm *fsh_term_list(FshReader *reader, FshTermList items)
{
    FshTerm *term = fsh_term(reader, FSH_TERM_LIST, "");
    if (fsh_reader_spends(reader, items.count))
        term->items = FSH_COPY_LIST(reader->arena, items);
    return term;
}

FshTerm *fsh_term_integers(FshReader *reader, const int64_t *values, int count)
{
    FshTermList items = {0};
    for (int i = 0; i < count; i++)
        FSH_PUSH(reader->arena, items, fsh_term_integer(reader, values[i]));
    return fsh_term_list(reader, items);
}

FshTerm *fsh_term_none(FshReader *reader)
{
    return fsh_term(reader, FSH_TERM_NONE, "None");
}

FshTerm *fsh_term_failure(FshReader *reader)
{
    FshTerm *term = fsh_term(reader, FSH_TERM_UNKNOWN, "");
    term->is_reported = true;
    return term;
}

FshTerm *fsh_term_unknown(FshReader *reader, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *reason = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    FshTerm *term = fsh_term(reader, FSH_TERM_UNKNOWN, "");
    term->reason = fsh_arena_strdup(reader->arena, reason);
    return term;
}

static FshTerm *find_unknown(FshReader *reader, FshTerm *term, int depth)
{
    if (!term || term->kind == FSH_TERM_UNKNOWN)
        return term;
    if (depth > FSH_MAX_NESTING || !fsh_reader_spends(reader, term->items.count / 8))
        return fsh_term_unknown(reader, "a list holds itself");
    FshTerm *found = NULL;
    for (int i = 0; i < term->items.count && !found; i++)
        found = find_unknown(reader, term->items.items[i], depth + 1);
    return found;
}

FshTerm *fsh_term_find_unknown(FshReader *reader, FshTerm *term)
{
    return find_unknown(reader, term, 0);
}

bool fsh_term_as_integer(const FshTerm *term, int64_t *value)
{
    if ((!fsh_term_is(term, FSH_TERM_NUMBER) && !fsh_term_is(term, FSH_TERM_SCALAR)) ||
        fsh_dtype_is_real(term->number.dtype))
        return false;
    *value = term->number.integer;
    return true;
}

int fsh_term_as_integers(const FshTerm *term, int64_t *values)
{
    if (!fsh_term_is(term, FSH_TERM_LIST) || term->items.count > FSH_MAX_RANK)
        return -1;
    for (int i = 0; i < term->items.count; i++)
        if (!fsh_term_as_integer(term->items.items[i], &values[i]))
            return -1;
    return term->items.count;
}

bool fsh_term_is_true(const FshTerm *term)
{
    if (fsh_term_is(term, FSH_TERM_NUMBER) || fsh_term_is(term, FSH_TERM_SCALAR))
        return fsh_value_cast(term->number, FSH_BOOL).integer;
    if (fsh_term_is(term, FSH_TERM_LIST))
        return term->items.count > 0;
    return term && term->kind > FSH_TERM_NONE && *term->text;
}

static void report_unknown(FshReader *reader, FshTerm *term)
{
    FshDraft *draft = reader->draft;
    FshPosition here = draft->position;
    for (FshTerm *link = term; link; link = link->cause)
        if (link->reason) {
            fsh_draft_stop(draft, "this needs a value that is unknown since line %d: %s",
                           link->position.line, link->reason);
            return;
        }
    bool is_explained = false;
    for (FshTerm *link = term; link && !is_explained; link = link->cause)
        is_explained = link->is_reported || link->is_unsupported;
    for (FshTerm *link = term; link && !link->is_reported; link = link->cause) {
        draft->position = link->position;
        link->is_reported = link->is_unsupported;
        if (link->is_unsupported)
            fsh_draft_problem(draft, "`%s` is not supported", link->text);
    }
    draft->position = here;
    if (is_explained)
        return;
    if (term->kind == FSH_TERM_WORD)
        fsh_draft_problem(draft, "`%s` is not defined in the paste", term->text);
    else
        fsh_draft_problem(draft, "this needs a value from line %d that is not a constant",
                          term->position.line);
}

bool fsh_reader_needs(FshReader *reader, FshTerm *term)
{
    FshTerm *unknown = fsh_term_find_unknown(reader, term);
    if (unknown && !fsh_reader_is_idle(reader))
        report_unknown(reader, unknown);
    return !unknown;
}

static const char *item_text(FshReader *reader, FshTerm *term)
{
    FshDType dtype;
    if (term->kind == FSH_TERM_TENSOR || term->kind == FSH_TERM_SCALAR)
        return term->text;
    if (term->kind == FSH_TERM_NUMBER)
        return fsh_spell_number(reader->arena, term->number);
    if (term->kind == FSH_TERM_SYMBOL &&
        fsh_fusion_find(fsh_draft_fusion(reader->draft), term->text).scalar)
        return term->text;
    if (term->kind == FSH_TERM_WORD && (*term->qualifier || *term->text == 'k') &&
        fsh_read_dtype(term->text, &dtype))
        return fsh_dtype_name(dtype);
    if (term->kind == FSH_TERM_WORD && strcmp(term->qualifier, "DataType") == 0)
        fsh_draft_problem(reader->draft, "the dtype %s is not supported", term->text);
    else if (term->kind <= FSH_TERM_WORD)
        report_unknown(reader, term);
    else
        fsh_draft_problem(reader->draft, "an argument here is not a tensor, a number or a list");
    return NULL;
}

const char *fsh_term_text(FshReader *reader, FshTerm *term)
{
    if (term->kind != FSH_TERM_LIST)
        return item_text(reader, term);
    FshTextList texts = {0};
    bool is_whole = fsh_reader_spends(reader, term->items.count);
    for (int i = 0; is_whole && i < term->items.count; i++) {
        FSH_PUSH(reader->arena, texts, item_text(reader, term->items.items[i]));
        is_whole = FSH_LAST(texts);
    }
    return is_whole ? fsh_arena_printf(reader->arena, "[%s]", fsh_join(reader->arena, texts, ", "))
                    : NULL;
}

const FshTensor *fsh_term_tensor(FshReader *reader, const FshTerm *term)
{
    bool has_tensor = fsh_term_is(term, FSH_TERM_TENSOR) || fsh_term_is(term, FSH_TERM_AXIS);
    return has_tensor ? fsh_draft_tensor(reader->draft, term->text) : NULL;
}

FshTerm *fsh_argument(const FshArguments *arguments, int position, const char *keywords)
{
    for (int i = arguments->values.count - 1; i >= 0; i--) {
        const char *keyword = arguments->keywords.items[i];
        if (*keyword ? fsh_is_among(keyword, keywords) : i == position)
            return arguments->values.items[i];
    }
    return NULL;
}

FshTerm *fsh_call_argument(const FshPasteCall *call, int position, const char *keywords)
{
    return fsh_argument(&call->arguments, position, keywords);
}

bool fsh_arguments_fit(const FshArguments *arguments, int count, const char *keywords)
{
    for (int i = 0; i < arguments->values.count; i++) {
        const char *keyword = arguments->keywords.items[i];
        if (*keyword ? !fsh_is_among(keyword, keywords) : i >= count)
            return false;
    }
    return true;
}

void fsh_add_argument(FshReader *reader, FshArguments *arguments, const char *keyword,
                      FshTerm *value)
{
    FSH_PUSH(reader->arena, arguments->keywords, keyword);
    FSH_PUSH(reader->arena, arguments->values, value);
}

bool fsh_reader_spends(FshReader *reader, int64_t fuel)
{
    reader->fuel = MAX(reader->fuel - fuel, -1);
    return reader->fuel >= 0;
}
