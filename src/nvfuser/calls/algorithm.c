#include "nvfuser/calls/algorithm.h"

#include "nvfuser/calls/list.h"
#include "nvfuser/source/container.h"
#include "nvfuser/source/convert.h"
#include "nvfuser/source/function.h"
#include "nvfuser/source/reader.h"

typedef struct {
    FshReader *reader;
    const char *name;
    FshTerm *list;
    int start;
    FshTermList items; /* as they were at the call */
    FshTermList rest;  /* the arguments after the range */
} Range;

static FshTerm *rest(const Range *range, int index)
{
    return index < range->rest.count ? range->rest.items[index] : NULL;
}

static FshTerm *at(const Range *range, int offset)
{
    return fsh_term_pointer(range->reader, range->list, range->start + offset);
}

/* The function may take its items by reference. */
static FshTerm *apply(FshReader *reader, FshTerm *function, FshLvalue a, FshTerm *b)
{
    if (function->kind == FSH_TERM_OBJECT && b)
        return fsh_fold(reader, function->text, a.value, b);
    FshArguments arguments = fsh_positional(reader, b ? FSH_TERMS(a.value, b) : FSH_TERMS(a.value));
    arguments.site = FSH_NEW(reader->arena, FshCallSite);
    FSH_PUSH(reader->arena, arguments.site->lvalues, a);
    return fsh_reader_invoke(reader, function, arguments);
}

static FshLvalue item(const Range *range, int offset)
{
    return fsh_lvalue_at(range->reader, range->list, range->start + offset);
}

/* Writes through an iterator or a `back_inserter`, and yields the next one. */
static FshTerm *put(FshReader *reader, FshTerm *output, FshTerm *value)
{
    if (*output->text) {
        fsh_container_add(
            reader, output->owner,
            fsh_construct_item(reader, output->owner, fsh_positional(reader, FSH_TERMS(value))),
            false);
        return output;
    }
    FshLvalue place = fsh_lvalue_behind(reader, fsh_temporary(output));
    fsh_lvalue_store(reader, place, fsh_convert(reader, place.type, value));
    reader->effect_count++;
    return fsh_term_pointer(reader, output->owner, output->number.integer + 1);
}

static FshTerm *write_all(const Range *range, FshTermList values)
{
    FshTerm *output = at(range, 0);
    FSH_EACH (value, values)
        output = put(range->reader, output, value);
    return output;
}

static FshTerm *rearrange(Range *range)
{
    int count = range->items.count;
    FshTerm *middle = rest(range, 0);
    int shift = middle ? (int)(middle->number.integer - range->start) : 0;
    if (middle && (middle->kind != FSH_TERM_POINTER || middle->owner != range->list || shift < 0 ||
                   shift > count))
        return NULL;
    FshTermList values =
        FSH_TABULATE(FshTermList, range->reader->arena, i, count,
                     range->items.items[middle ? (i + shift) % count : count - 1 - i]);
    write_all(range, values);
    return at(range, count - shift);
}

static FshTerm *fill(Range *range)
{
    FshReader *reader = range->reader;
    FshTermList values = FSH_TABULATE(
        FshTermList, reader->arena, i, range->items.count,
        *range->name == 'f'   ? rest(range, 0)
        : *range->name == 'g' ? fsh_reader_invoke(reader, rest(range, 0), (FshArguments){0})
                              : fsh_fold(reader, "+", rest(range, 0), fsh_term_integer(reader, i)));
    return write_all(range, values);
}

/* By the function that is the last argument, or by equality with it. */
static FshTruth passes(const Range *range, int offset)
{
    FshTerm *last = FSH_LAST(range->rest);
    if (!g_str_has_suffix(range->name, "_if") && !g_str_has_suffix(range->name, "_of"))
        return fsh_terms_equal(range->reader, range->items.items[offset], last);
    return fsh_term_truth(range->reader, apply(range->reader, last, item(range, offset), NULL));
}

static FshTerm *copy(Range *range)
{
    FshReader *reader = range->reader;
    bool has_two = range->rest.count == 3;
    FshTerm *output = rest(range, has_two);
    if (output->kind != FSH_TERM_POINTER || rest(range, 0)->kind != FSH_TERM_POINTER)
        return NULL;
    for (int i = 0; i < range->items.count && reader->fuel >= 0; i++) {
        FshTerm *value = range->items.items[i];
        FshTerm *other = has_two ? fsh_lvalue_at(reader, rest(range, 0)->owner,
                                                 rest(range, 0)->number.integer + i)
                                       .value
                                 : NULL;
        FshTruth is_kept = !strcmp(range->name, "copy_if") ? passes(range, i) : FSH_YES;
        if (is_kept == FSH_MAYBE)
            return NULL;
        if (*range->name == 't')
            value = apply(reader, FSH_LAST(range->rest), item(range, i), other);
        if (is_kept)
            output = put(reader, output, value);
    }
    return output;
}

static FshTerm *for_each(Range *range)
{
    for (int i = 0; i < range->items.count && range->reader->fuel >= 0; i++)
        apply(range->reader, rest(range, 0), item(range, i), NULL);
    return rest(range, 0);
}

static FshTerm *accumulate(Range *range)
{
    static const FshTree deduced = {FSH_TREE_NAME, .name = "auto"};
    FshReader *reader = range->reader;
    FshTerm *total = rest(range, 0);
    const FshTree *type = fsh_deduced_type(reader, &deduced, total);
    FSH_EACH (value, range->items)
        total =
            fsh_convert(reader, type,
                        rest(range, 1) ? apply(reader, rest(range, 1), fsh_temporary(total), value)
                                       : fsh_fold(reader, "+", total, value));
    return total;
}

static FshTerm *search(Range *range)
{
    bool counts = *range->name == 'c';
    bool removes = *range->name == 'r';
    FshTruth wanted = strcmp(range->name, "all_of") != 0;
    FshTermList others = {0};
    int i = 0;
    for (; i < range->items.count; i++) {
        FshTruth truth = passes(range, i);
        if (truth == FSH_MAYBE)
            return NULL;
        if (truth != wanted)
            FSH_PUSH(range->reader->arena, others, range->items.items[i]);
        else if (!counts && !removes)
            break;
    }
    if (counts || removes)
        return counts ? fsh_term_integer(range->reader, i - others.count)
                      : write_all(range, others);
    return *range->name == 'f'
               ? at(range, i)
               : fsh_term_boolean(range->reader,
                                  (i < range->items.count) == !strcmp(range->name, "any_of"));
}

static FshTerm *sort(Range *range)
{
    FshReader *reader = range->reader;
    FshTermList keys = FSH_COPY_LIST(reader->arena, range->items);
    FshTerm *order = rest(range, 0);
    bool is_reversed = fsh_term_is(order, FSH_TERM_OBJECT) && !strcmp(order->text, ">");
    if (!fsh_sort_terms(reader, range->items, keys, is_reversed ? NULL : order))
        return NULL;
    range->rest.count = 0;
    return is_reversed ? rearrange(range) : write_all(range, range->items);
}

static FshTerm *extreme(Range *range)
{
    int best = 0;
    for (int i = 1; i < range->items.count; i++) {
        FshTruth is_better = fsh_term_truth(
            range->reader, fsh_fold_constants(range->reader, range->name[1] == 'a' ? ">" : "<",
                                              range->items.items[i], range->items.items[best]));
        if (is_better == FSH_MAYBE)
            return NULL;
        best = is_better ? i : best;
    }
    return at(range, best);
}

static bool read_range(FshPasteCall *call, Range *range)
{
    FshTermList values = FSH_COPY_LIST(call->reader->arena, call->arguments.values);
    if (!strcmp(call->name, "rotate") &&
        values.count == 3) { /* its middle stands between the two */
        values.items[1] = values.items[2];
        values.items[2] = call->arguments.values.items[1];
    }
    FshTerm *first = values.count ? values.items[0] : NULL;
    FshTerm *last = values.count > 1 ? values.items[1] : NULL;
    bool is_whole = fsh_term_is(first, FSH_TERM_LIST) && !strcmp(call->qualifier, "ranges");
    if (!is_whole &&
        (!fsh_term_is(first, FSH_TERM_POINTER) || !fsh_term_is(last, FSH_TERM_POINTER) ||
         first->owner != last->owner || first->owner->kind != FSH_TERM_LIST))
        return false;
    FshTerm *list = is_whole ? first : first->owner;
    int64_t start = is_whole ? 0 : first->number.integer;
    int64_t end = is_whole ? list->items.count : last->number.integer;
    if (start < 0 || start > end || end > list->items.count)
        return false;
    int taken = is_whole ? 1 : 2;
    FshTermList items = {list->items.items + start, (int)(end - start), 0};
    *range = (Range){call->reader,
                     call->name,
                     list,
                     (int)start,
                     fsh_term_list(call->reader, items)->items,
                     (FshTermList){values.items + taken, values.count - taken, 0}};
    return true;
}

static FshTerm *over_range(FshPasteCall *call)
{
    static const struct {
        const char *names;
        int least, most; /* of the arguments after the range */
        FshTerm *(*read)(Range *range);
    } algorithms[] = {
        {"reverse", 0, 0, rearrange},
        {"rotate", 1, 1, rearrange},
        {"fill iota generate", 1, 1, fill},
        {"copy", 1, 1, copy},
        {"copy_if", 2, 2, copy},
        {"transform", 2, 3, copy},
        {"for_each", 1, 1, for_each},
        {"accumulate reduce", 1, 2, accumulate},
        {"find find_if count count_if any_of all_of none_of remove remove_if", 1, 1, search},
        {"sort stable_sort", 0, 1, sort},
        {"max_element min_element", 0, 0, extreme},
    };
    Range range;
    for (size_t i = 0; i < G_N_ELEMENTS(algorithms); i++)
        if (fsh_is_among(call->name, algorithms[i].names) && read_range(call, &range) &&
            range.rest.count >= algorithms[i].least && range.rest.count <= algorithms[i].most)
            return algorithms[i].read(&range);
    return NULL;
}

static FshTerm *swap(FshPasteCall *call)
{
    FshLvalue a = fsh_argument_lvalue(&call->arguments, 0);
    FshLvalue b = fsh_argument_lvalue(&call->arguments, 1);
    if (*call->name == 'i') {
        a = fsh_lvalue_behind(call->reader, a);
        b = fsh_lvalue_behind(call->reader, b);
    }
    if (!a.holder || !b.holder)
        return NULL;
    fsh_lvalue_store(call->reader, a, b.value);
    fsh_lvalue_store(call->reader, b, a.value);
    call->reader->effect_count++;
    return fsh_term_none(call->reader);
}

static FshTerm *back_inserter(FshPasteCall *call)
{
    FshTerm *list = fsh_call_argument(call, 0, "");
    FshTerm *pointer = list->kind == FSH_TERM_LIST ? fsh_term_pointer(call->reader, list, 0) : NULL;
    if (pointer)
        pointer->text = call->name;
    return pointer;
}

static FshTerm *move_iterator(FshPasteCall *call)
{
    FshTerm *a = fsh_call_argument(call, 0, "");
    FshTerm *b = fsh_call_argument(call, 1, "");
    if (*call->name == 'd')
        return fsh_fold_constants(call->reader, "-", b, a);
    return fsh_fold_constants(call->reader, *call->name == 'n' ? "+" : "-", a,
                              b ? b : fsh_term_integer(call->reader, 1));
}

static FshTerm *as_method(FshPasteCall *call)
{
    return fsh_call_list(
        &(FshPasteCall){call->reader, call->name, "", "", .self = fsh_call_argument(call, 0, "")});
}

static FshTerm *functor(FshPasteCall *call)
{
    return fsh_term(call->reader, FSH_TERM_OBJECT,
                    *call->name == 'm'   ? "*"
                    : *call->name == 'p' ? "+"
                                         : ">");
}

FshTerm *fsh_call_algorithm(FshPasteCall *call)
{
    static const FshSignatureRow functions[] = {
        {"swap iter_swap", 2, 2, "", swap},      {"back_inserter", 1, 1, "", back_inserter},
        {"next prev", 1, 2, "", move_iterator},  {"distance", 2, 2, "", move_iterator},
        {"begin end size", 1, 1, "", as_method}, {"multiplies plus greater", 0, 0, "", functor},
    };
    if (!fsh_is_among(call->qualifier, "std ranges"))
        return NULL;
    FshTerm *result = fsh_call_by_signature(call, functions, G_N_ELEMENTS(functions));
    return result ? result : over_range(call);
}
