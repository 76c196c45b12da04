/* What expressions fold to, and how it is written in statements. */
#include "nvfuser/source/term.h"

#include "nvfuser/source/pasted_fusion.h"
#include "nvfuser/source/reader.h"
#include "nvfuser/spelling.h"

enum { ITEMS_FOR_ONE_FUEL = 16 };

FshTerm *fsh_term(FshReader *reader, FshTermKind kind, const char *text)
{
    FshTerm term = {kind, text, .qualifier = "", .birth = reader->clock,
                    .position = reader->draft->position};
    return fsh_arena_copy(reader->arena, &term, sizeof term);
}

FshTerm *fsh_term_number(FshReader *reader, FshValue value)
{
    FshTerm *term = fsh_term(reader, FSH_TERM_NUMBER, "");
    term->number = value;
    return term;
}

FshTerm *fsh_term_real(FshReader *reader, double value)
{
    return fsh_term_number(reader, FSH_REAL(value));
}

FshTerm *fsh_term_integer(FshReader *reader, int64_t value)
{
    return fsh_term_number(reader, (FshValue){FSH_I64, .integer = value});
}

FshTerm *fsh_term_boolean(FshReader *reader, bool value)
{
    return fsh_term_number(reader, (FshValue){FSH_BOOL, .integer = value});
}

FshTerm *fsh_term_word(FshReader *reader, const char *qualifier, const char *name)
{
    FshTerm *word = fsh_term(reader, FSH_TERM_WORD, name);
    word->qualifier = qualifier;
    word->library = *qualifier ? qualifier : name;
    return word;
}

FshTerm *fsh_term_dtype(FshReader *reader, FshDType dtype)
{
    return fsh_term_word(reader, "DataType", fsh_spell_dtype(dtype));
}

FshTerm *fsh_term_container(FshReader *reader, FshContainer container, FshTermList items)
{
    FshTerm *term = fsh_term(reader, FSH_TERM_LIST, "");
    term->container = container;
    if (fsh_reader_spends(reader, items.count))
        term->items = FSH_COPY_LIST(reader->arena, items);
    return term;
}

FshTerm *fsh_term_list(FshReader *reader, FshTermList items)
{
    return fsh_term_container(reader, FSH_SEQUENCE, items);
}

/* It has its two items even when the fuel is gone. */
FshTerm *fsh_term_pair(FshReader *reader, FshTerm *first, FshTerm *second)
{
    FshTerm *pair = fsh_term_container(reader, FSH_TUPLE, (FshTermList){0});
    pair->items = FSH_COPY_LIST(reader->arena, FSH_TERMS(first, second));
    return pair;
}

FshTerm *fsh_term_pointer(FshReader *reader, FshTerm *owner, int64_t index)
{
    FshTerm *pointer = fsh_term(reader, FSH_TERM_POINTER, "");
    pointer->owner = owner;
    pointer->number = (FshValue){FSH_I64, .integer = index};
    return pointer;
}

FshTerm *fsh_term_integers(FshReader *reader, const int64_t *values, int count)
{
    FshTermList items =
        FSH_TABULATE(FshTermList, reader->arena, i, count, fsh_term_integer(reader, values[i]));
    return fsh_term_list(reader, items);
}

FshTerm *fsh_term_none(FshReader *reader)
{
    return fsh_term(reader, FSH_TERM_NONE, "None");
}

FshTerm *fsh_term_failure(FshReader *reader)
{
    return fsh_term(reader, FSH_TERM_UNKNOWN, "");
}

FshTerm *fsh_term_unknown(FshReader *reader, const char *format, ...)
{
    FSH_FORMATTED(reason, format);
    FshTerm *term = fsh_term(reader, FSH_TERM_UNKNOWN, "");
    term->reason = fsh_arena_strdup(reader->arena, reason);
    return term;
}

static bool can_be_changed(const FshTerm *term)
{
    return term->sources.count ||
           (term->kind >= FSH_TERM_LIST && term->kind <= FSH_TERM_FUNCTION) ||
           term->kind == FSH_TERM_ARRAY || term->kind == FSH_TERM_OBJECT;
}

static const char *undefined(FshReader *reader, const FshTerm *word)
{
    bool is_member = *word->qualifier && *word->qualifier != '?';
    return fsh_arena_printf(reader->arena, "`%s%s%s` is not defined in the paste",
                            is_member ? word->qualifier : "",
                            !is_member                  ? ""
                            : fsh_reader_is_cpp(reader) ? "::"
                                                        : ".",
                            word->text);
}

FshTerm *fsh_term_unknown_from(FshReader *reader, FshTermList sources, const char *format, ...)
{
    FshTerm *term = fsh_term_failure(reader);
    const FshTerm *open = NULL;
    fsh_reader_spends(reader, sources.count / ITEMS_FOR_ONE_FUEL);
    FSH_EACH (source, sources) {
        if (!source)
            continue;
        if (!open && fsh_term_is_open(source))
            open = source;
        if (can_be_changed(source))
            FSH_PUSH(reader->arena, term->sources, source);
        if (!term->fusion)
            term->fusion = fsh_term_fusion(reader, source);
    }
    if (open) {
        term->reason = open->kind == FSH_TERM_WORD ? undefined(reader, open) : open->reason;
        term->position = open->kind == FSH_TERM_WORD ? term->position : open->position;
        term->library = open->library;
        return term;
    }
    FSH_FORMATTED(reason, format);
    term->reason = fsh_arena_strdup(reader->arena, reason);
    return term;
}

/* An enumeration's name is in capitals, and PyTorch's constants are in its namespace. */
bool fsh_term_is_open(const FshTerm *term)
{
    if (term->kind != FSH_TERM_WORD)
        return term->kind == FSH_TERM_UNKNOWN;
    bool is_constant = g_ascii_isupper(*term->qualifier) ||
                       (fsh_is_among(term->qualifier, "torch at c10") && *term->text != '_') ||
                       (*term->text == 'k' && fsh_read_dtype(term->text, &(FshDType){0}));
    return !is_constant && !fsh_term_is_fusion(term);
}

/* The first term at any depth that passes `test`. */
static FshTerm *find(FshReader *reader, const FshTerm *term, bool (*test)(const FshTerm *))
{
    if (!term || test(term))
        return (FshTerm *)term;
    bool has_items = term->kind >= FSH_TERM_LIST && term->kind <= FSH_TERM_POINTER;
    if (!has_items || !fsh_reader_spends(reader, term->items.count / ITEMS_FOR_ONE_FUEL) ||
        !fsh_reader_descends(reader))
        return NULL;
    FshTerm *found = NULL;
    if (!term->is_visited) {
        ((FshTerm *)term)->is_visited = true;
        found = find(reader, term->kind == FSH_TERM_POINTER ? term->owner : term->self, test);
        for (int i = 0; i < term->items.count && !found; i++)
            found = find(reader, term->items.items[i], test);
        ((FshTerm *)term)->is_visited = false;
    }
    reader->depth--;
    return found;
}

static bool is_unknown(const FshTerm *term)
{
    return term->kind == FSH_TERM_UNKNOWN;
}

FshTerm *fsh_term_find_unknown(FshReader *reader, FshTerm *term)
{
    return find(reader, term, is_unknown);
}

static bool has_fusion(const FshTerm *term)
{
    return term->fusion;
}

FshPastedFusion *fsh_term_fusion(FshReader *reader, const FshTerm *term)
{
    const FshTerm *found = find(reader, term, has_fusion);
    return found ? found->fusion : NULL;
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
    if (fsh_term_is(term, FSH_TERM_STRING))
        return *term->text;
    return term && term->kind > FSH_TERM_NONE;
}

static void report_unknown(FshReader *reader, FshTerm *term)
{
    FshDraft *draft = reader->draft;
    if (term->kind == FSH_TERM_WORD)
        fsh_draft_stop(draft, "%s", undefined(reader, term));
    else if (draft->import.problems.count || reader->fuel < 0)
        return; /* it may well follow from that */
    else if (!term->reason)
        fsh_draft_stop(draft,
                       "this needs a value from line %d, which is not of this fusion as it ran",
                       term->position.line);
    else
        fsh_draft_stop(draft, "this needs a value that is unknown since line %d: %s",
                       term->position.line, term->reason);
}

bool fsh_reader_needs(FshReader *reader, FshTerm *term)
{
    FshTerm *open = find(reader, term, fsh_term_is_open);
    if (open && !fsh_reader_is_idle(reader))
        report_unknown(reader, open);
    return !open;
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
        fsh_draft_stop(reader->draft, "the dtype %s is not supported", term->text);
    else if (term->kind <= FSH_TERM_WORD)
        report_unknown(reader, term);
    else
        fsh_draft_stop(reader->draft, "an argument here is not a tensor, a number or a list");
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
    return is_whole ? fsh_bracketed(reader->arena, texts) : NULL;
}

const FshTensor *fsh_term_tensor(FshReader *reader, const FshTerm *term)
{
    bool has_tensor = fsh_term_is(term, FSH_TERM_TENSOR) || fsh_term_is(term, FSH_TERM_AXIS) ||
                      fsh_term_is(term, FSH_TERM_OPERATION);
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

FshArguments fsh_positional(FshReader *reader, FshTermList values)
{
    FshArguments arguments = {0};
    FSH_EACH (value, values)
        fsh_add_argument(reader, &arguments, "", value);
    return arguments;
}

bool fsh_term_flag(FshReader *reader, FshTerm *term, bool *flag)
{
    *flag = fsh_term_is_true(term);
    return !term || term->kind == FSH_TERM_NUMBER ||
           (fsh_term_text(reader, term) &&
            fsh_draft_stop(reader->draft, "a flag here must be a constant true or false"));
}
