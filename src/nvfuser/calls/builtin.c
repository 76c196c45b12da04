#include "nvfuser/calls/builtin.h"

#include <math.h>

#include "base/saturating.h"
#include "nvfuser/source/container.h"
#include "nvfuser/source/convert.h"
#include "nvfuser/source/function.h"
#include "nvfuser/source/reader.h"

enum { LONGEST_LIST = 1 << 14, MOST_PERMUTED = 6 };

/* The items that a loop over an argument would have; or NULL. */
static FshTerm *iterated(FshPasteCall *call, int position)
{
    FshTerm *list = fsh_container_iterate(call->reader, fsh_call_argument(call, position, ""));
    return list->kind == FSH_TERM_LIST ? fsh_term_list(call->reader, list->items) : NULL;
}

static FshTerm *once(FshReader *reader, FshTermList items)
{
    return fsh_term_container(reader, fsh_reader_is_cpp(reader) ? FSH_SEQUENCE : FSH_ITERATOR,
                              items);
}

static FshTerm *lazily(FshPasteCall *call, FshTermList items)
{
    FshTerm *iterator = once(call->reader, items);
    iterator->qualifier = call->name;
    FSH_EACH (value, call->arguments.values)
        fsh_container_watch(call->reader, iterator, value);
    return iterator;
}

/* Python's `map` may call it later, or never. */
static FshTerm *mapped(FshReader *reader, FshTerm *function, FshTermList row)
{
    FshDoubt outer =
        fsh_doubt_begin(reader, fsh_term_unknown(reader, "`map` runs its function later"));
    FshTerm *result = fsh_reader_invoke(reader, function, fsh_positional(reader, row));
    fsh_doubt_land(reader, outer, FSH_FLOW_ON, 0);
    return result;
}

static bool is_plain_number(const FshTerm *term)
{
    return term->kind == FSH_TERM_NUMBER && !term->is_typed;
}

static FshTerm *convert(FshPasteCall *call)
{
    FshTerm *value = fsh_call_argument(call, 0, "");
    if (!strcmp(call->name, "bool")) {
        FshTruth truth = fsh_term_truth(call->reader, value);
        return truth == FSH_MAYBE ? NULL : fsh_term_boolean(call->reader, truth);
    }
    char *end = NULL;
    if (value->kind == FSH_TERM_STRING)
        value = fsh_term_real(call->reader, g_ascii_strtod(value->text, &end));
    if (!is_plain_number(value) || (end && *end))
        return NULL;
    FshValue number = fsh_value_cast(value->number, FSH_F64);
    if (*call->name == 'f')
        return fsh_term_number(call->reader, number);
    return fabs(number.real) < 0x1p63
               ? fsh_term_number(call->reader, fsh_value_cast(value->number, FSH_I64))
               : NULL;
}

static FshTerm *cast(FshPasteCall *call)
{
    const FshCallSite *site = call->arguments.site;
    if (!site || !site->callee || !site->callee->types.count)
        return NULL;
    const FshTree *type = site->callee->types.items[0];
    FshTerm *value = fsh_call_argument(call, 0, "");
    if (*call->name == 'd') { /* it asks what the value is */
        FshTerm *is_one =
            fsh_reader_call(&(FshPasteCall){call->reader, "isA", "", type->name, .self = value});
        if (value->kind != FSH_TERM_NONE && is_one->kind != FSH_TERM_NUMBER)
            return NULL;
        return fsh_term_is_true(is_one) ? value : fsh_term_none(call->reader);
    }
    return type->is_reference ? fsh_call_yields(call, fsh_argument_lvalue(&call->arguments, 0))
                              : fsh_convert(call->reader, type, value);
}

static FshTerm *identity(FshPasteCall *call)
{
    return fsh_call_argument(call, 0, "");
}

static FshTerm *move(FshPasteCall *call)
{
    FshLvalue source = fsh_argument_lvalue(&call->arguments, 0);
    if (source.value->kind == FSH_TERM_LIST && source.holder && !source.is_const)
        fsh_lvalue_store(call->reader, source, fsh_term_unknown(call->reader, "it is moved from"));
    return source.value;
}

static FshTerm *make_pointer(FshPasteCall *call)
{
    const FshCallSite *site = call->arguments.site;
    const FshTree *type =
        site && site->callee && site->callee->types.count ? site->callee->types.items[0] : NULL;
    if (!type || !fsh_is_known_type(call->reader, type))
        return NULL;
    FshTerm *value = fsh_construct(call->reader, type, call->arguments, false);
    return fsh_term_pointer(call->reader, fsh_lvalue_box(call->reader, value).holder, 0);
}

static FshTerm *limit(FshPasteCall *call)
{
    if (fsh_is_among(call->name, "infinity quiet_NaN"))
        return fsh_term_real(call->reader, *call->name == 'i' ? INFINITY : NAN);
    const FshCallSite *site = call->arguments.site;
    if (strcmp(call->qualifier, "numeric_limits") != 0 || !site || !site->callee ||
        site->callee->kind != FSH_TREE_MEMBER || !fsh_child(site->callee, 0)->types.count)
        return NULL;
    return fsh_integer_limit(call->reader, fsh_child(site->callee, 0)->types.items[0],
                             call->name[1] == 'a');
}

static FshTerm *function_of_real(FshPasteCall *call)
{
    static const struct {
        const char *name;
        double (*function)(double);
    } functions[] = {{"sqrt", sqrt}, {"exp", exp},   {"log", log},
                     {"log2", log2}, {"ceil", ceil}, {"floor", floor},
                     {"abs", fabs},  {"fabs", fabs}, {"round", nearbyint}};
    FshTerm *value = fsh_call_argument(call, 0, "");
    bool is_python = !fsh_reader_is_cpp(call->reader);
    if (!is_plain_number(value) || (!is_python && !strcmp(call->name, "round")))
        return NULL;
    if (!fsh_dtype_is_real(value->number.dtype) && !strcmp(call->name, "abs"))
        return fsh_fold_constants(
            call->reader, "*", value,
            fsh_term_integer(call->reader, value->number.integer < 0 ? -1 : 1));
    FshValue result = fsh_value_cast(value->number, FSH_F64);
    if (!strcmp(call->name, "signbit"))
        return fsh_term_boolean(call->reader, signbit(result.real));
    for (size_t i = 0; i < G_N_ELEMENTS(functions); i++)
        if (!strcmp(call->name, functions[i].name))
            result.real = functions[i].function(result.real);
    bool is_integer = is_python && fsh_is_among(call->name, "ceil floor round") &&
                      strcmp(call->qualifier, "np") != 0;
    return fsh_term_number(call->reader, fsh_value_cast(result, is_integer ? FSH_I64 : FSH_F64));
}

static FshTerm *common_divisor(FshReader *reader, const FshTerm *a, const FshTerm *b)
{
    int64_t x;
    int64_t y;
    if (!fsh_term_as_integer(a, &x) || !fsh_term_as_integer(b, &y) || MIN(x, y) == INT64_MIN)
        return NULL;
    return fsh_term_integer(reader, fsh_common_divisor(ABS(x), ABS(y)));
}

static FshTerm *of_two_numbers(FshPasteCall *call)
{
    FshReader *reader = call->reader;
    FshTerm *a = fsh_call_argument(call, 0, "");
    FshTerm *b = fsh_call_argument(call, 1, "");
    if (!is_plain_number(a) || !is_plain_number(b))
        return NULL;
    if (!strcmp(call->name, "divmod"))
        return fsh_term_pair(reader, fsh_fold(reader, "//", a, b), fsh_fold(reader, "%", a, b));
    if (!strcmp(call->name, "gcd"))
        return common_divisor(reader, a, b);
    if (!strcmp(call->name, "pow"))
        return fsh_fold(reader, "**",
                        *call->qualifier || fsh_reader_is_cpp(reader)
                            ? fsh_term_real(reader, fsh_real_of(a->number))
                            : a,
                        b);
    FshTerm *most = fsh_fold(reader, "+", a, fsh_fold(reader, "-", b, fsh_term_integer(reader, 1)));
    return fsh_reader_is_cpp(reader) ? fsh_fold(reader, "/", most, b) : NULL;
}

static FshTerm *reduce(FshPasteCall *call)
{
    FshReader *reader = call->reader;
    bool is_extreme = *call->name == 'm';
    FshTerm *list = is_extreme && fsh_call_argument(call, 1, "")
                        ? fsh_term_list(reader, call->arguments.values)
                        : iterated(call, 0);
    if (!list || (is_extreme && !list->items.count))
        return NULL;
    FshTerm *result = is_extreme ? list->items.items[0]
                      : fsh_call_argument(call, 1, "")
                          ? fsh_call_argument(call, 1, "")
                          : fsh_term_integer(reader, *call->name == 'p');
    FSH_EACH (value, list->items) {
        if (!is_plain_number(value) || !is_plain_number(result))
            return NULL;
        if (!is_extreme)
            result = fsh_fold(reader, *call->name == 'p' ? "*" : "+", result, value);
        else if (fsh_term_is_true(
                     fsh_fold(reader, call->name[1] == 'a' ? ">" : "<", value, result)))
            result = value;
    }
    return result;
}

static FshTerm *any_or_all(FshPasteCall *call)
{
    FshTerm *list = iterated(call, 0);
    FshTruth deciding = !strcmp(call->name, "any");
    for (int i = 0; list && i < list->items.count; i++) {
        FshTruth truth = fsh_term_truth(call->reader, list->items.items[i]);
        if (truth == FSH_MAYBE || truth == deciding)
            return truth == deciding ? fsh_term_boolean(call->reader, deciding) : NULL;
    }
    return list ? fsh_term_boolean(call->reader, !deciding) : NULL;
}

static FshTerm *range(FshPasteCall *call)
{
    int64_t bounds[3] = {0, 0, 1};
    int count = call->arguments.values.count;
    for (int i = 0; i < count; i++)
        if (!(is_plain_number(fsh_call_argument(call, i, "")) ||
              (call->reader->prefix && *call->name != 'a')) ||
            !fsh_term_as_integer(fsh_call_argument(call, i, ""), &bounds[i + (count == 1)]) ||
            !bounds[2])
            return NULL;
    FshTermList items = {0};
    for (int64_t i = bounds[0]; bounds[2] > 0 ? i < bounds[1] : i > bounds[1];) {
        FSH_PUSH(call->reader->arena, items, fsh_term_integer(call->reader, i));
        if (items.count > LONGEST_LIST || __builtin_add_overflow(i, bounds[2], &i)) {
            fsh_reader_spends(call->reader, items.count);
            return fsh_term_unknown(call->reader, "a range is too long to follow");
        }
    }
    return fsh_term_list(call->reader, items);
}

static FshTerm *container(FshPasteCall *call)
{
    FshReader *reader = call->reader;
    FshContainer kind = *call->name == 'l'   ? FSH_PYTHON_LIST
                        : *call->name == 's' ? FSH_SET
                        : *call->name == 'd' ? FSH_MAP
                                             : FSH_TUPLE;
    FshTerm *first = fsh_call_argument(call, 0, "");
    FshTerm *list = !first ? fsh_term_list(reader, (FshTermList){0})
                    : kind == FSH_MAP && first->container == FSH_MAP ? first
                                                                     : iterated(call, 0);
    return list && !fsh_reader_is_cpp(reader) ? fsh_container_new(reader, kind, list->items) : NULL;
}

static FshTerm *tuple(FshPasteCall *call)
{
    return fsh_term_copy(call->reader,
                         fsh_term_container(call->reader, FSH_TUPLE, call->arguments.values));
}

static FshTerm *length(FshPasteCall *call)
{
    FshTerm *list = fsh_call_argument(call, 0, "");
    return list->kind == FSH_TERM_LIST ? fsh_term_integer(call->reader, list->items.count) : NULL;
}

static FshTerm *zip(FshPasteCall *call)
{
    FshReader *reader = call->reader;
    bool counts = *call->name == 'e';
    int64_t first = 0;
    FshTerm *start = fsh_call_argument(call, 1, "start");
    if (counts && start && (!fsh_term_as_integer(start, &first) || first > INT_MAX))
        return NULL;
    FshTermList lists = {0};
    int count = INT_MAX;
    for (int i = *call->name == 'm'; fsh_call_argument(call, i, "") && !(counts && i); i++) {
        FSH_PUSH(reader->arena, lists, iterated(call, i));
        if (!FSH_LAST(lists))
            return NULL;
        count = MIN(count, FSH_LAST(lists)->items.count);
    }
    FshTermList rows = {0};
    for (int i = 0; i < count && fsh_reader_spends(reader, 1); i++) {
        FshTermList row = {0};
        if (counts)
            FSH_PUSH(reader->arena, row, fsh_term_integer(reader, first + i));
        for (int j = 0; j < lists.count; j++) {
            FshTerm *item = lists.items[j]->items.items[i];
            if (fsh_reader_is_cpp(reader)) {
                item = fsh_term_pointer(reader,
                                        fsh_call_argument(call, j + (*call->name == 'm'), ""), i);
                item->text = "&";
            }
            FSH_PUSH(reader->arena, row, item);
        }
        FSH_PUSH(reader->arena, rows,
                 *call->name == 'm' ? mapped(reader, fsh_call_argument(call, 0, ""), row)
                                    : fsh_term_container(reader, FSH_TUPLE, row));
    }
    return lazily(call, rows);
}

static FshTerm *product(FshPasteCall *call)
{
    FshReader *reader = call->reader;
    FshTerm *rows =
        fsh_term_list(reader, FSH_TERMS(fsh_term_container(reader, FSH_TUPLE, (FshTermList){0})));
    for (int i = 0; fsh_call_argument(call, i, ""); i++) {
        FshTerm *list = iterated(call, i);
        FshTermList longer = {0};
        if (!list || (int64_t)rows->items.count * list->items.count > LONGEST_LIST)
            return NULL;
        FSH_EACH (row, rows->items)
            FSH_EACH (item, list->items)
                FSH_PUSH(reader->arena, longer,
                         fsh_fold(reader, "+", row, fsh_term_list(reader, FSH_TERMS(item))));
        rows = fsh_term_list(reader, longer);
    }
    return once(reader, rows->items);
}

static void add_permutations(FshReader *reader, FshTermList *rows, FshTermList row, int place,
                             int length)
{
    if (place == length) {
        FSH_PUSH(reader->arena, *rows,
                 fsh_term_container(reader, FSH_TUPLE, (FshTermList){row.items, length, length}));
        return;
    }
    row = FSH_COPY_LIST(reader->arena, row);
    for (int i = place; i < row.count && fsh_reader_spends(reader, row.count); i++) {
        FshTerm *next = row.items[i];
        row.items[i] = row.items[place];
        row.items[place] = next;
        add_permutations(reader, rows, row, place + 1, length);
    }
}

static FshTerm *permutations(FshPasteCall *call)
{
    FshTerm *list = iterated(call, 0);
    int64_t length = list ? list->items.count : 0;
    if (!list || length > MOST_PERMUTED ||
        (fsh_call_argument(call, 1, "") &&
         !fsh_term_as_integer(fsh_call_argument(call, 1, ""), &length)))
        return NULL;
    FshTermList rows = {0};
    if (length >= 0 && length <= list->items.count)
        add_permutations(call->reader, &rows, list->items, 0, (int)length);
    return once(call->reader, rows);
}

/* std::get<N>(tuple) */
static FshTerm *part(FshPasteCall *call)
{
    const FshCallSite *site = call->arguments.site;
    if (!site || !site->callee || !site->callee->types.count ||
        fsh_call_argument(call, 0, "")->kind != FSH_TERM_LIST)
        return NULL;
    FshTerm *index = fsh_reader_evaluate(call->reader, site->callee->types.items[0]);
    return fsh_call_yields(
        call, fsh_container_item(call->reader, fsh_call_argument(call, 0, ""), index, false));
}

static FshTerm *attribute(FshPasteCall *call)
{
    FshTree name = {FSH_TREE_MEMBER, .name = fsh_call_argument(call, 1, "")->text};
    return fsh_call_argument(call, 1, "")->kind == FSH_TERM_STRING
               ? fsh_reader_member(call->reader, fsh_temporary(fsh_call_argument(call, 0, "")),
                                   &name)
                     .value
               : NULL;
}

static void reverse(FshTermList items)
{
    for (int i = 0, j = items.count - 1; i < j; i++, j--) {
        FshTerm *item = items.items[i];
        items.items[i] = items.items[j];
        items.items[j] = item;
    }
}

static FshTerm *reversed(FshPasteCall *call)
{
    FshTerm *list = iterated(call, 0);
    if (list)
        reverse(list->items);
    return list ? lazily(call, list->items) : NULL;
}

static FshTerm *sorted(FshPasteCall *call)
{
    FshReader *reader = call->reader;
    FshTerm *given = fsh_call_argument(call, 0, "");
    FshTerm *list =
        given->container == FSH_SET ? fsh_term_list(reader, given->items) : iterated(call, 0);
    FshTerm *key = fsh_call_argument(call, -1, "key");
    FshTerm *backwards = fsh_call_argument(call, -1, "reverse");
    FshTruth is_reversed = backwards ? fsh_term_truth(reader, backwards) : FSH_NO;
    if (!list || is_reversed == FSH_MAYBE)
        return NULL;
    FshTermList keys =
        FSH_COLLECT(FshTermList, reader->arena, item, list->items,
                    fsh_term_is_given(key)
                        ? fsh_reader_invoke(reader, key, fsh_positional(reader, FSH_TERMS(item)))
                        : item);
    if (is_reversed) {
        reverse(list->items);
        reverse(keys);
    }
    if (!fsh_sort_terms(reader, list->items, keys, NULL))
        return NULL;
    if (is_reversed)
        reverse(list->items);
    list->container = FSH_PYTHON_LIST;
    return list;
}

static FshTerm *partial(FshPasteCall *call)
{
    FshReader *reader = call->reader;
    FshTerm *function = fsh_call_argument(call, 0, "");
    if ((function->kind != FSH_TERM_FUNCTION && function->kind != FSH_TERM_WORD) ||
        function->arguments.values.count)
        return NULL;
    function = fsh_arena_copy(reader->arena, function, sizeof *function);
    for (int i = 1; i < call->arguments.values.count; i++)
        fsh_add_argument(reader, &function->arguments, call->arguments.keywords.items[i],
                         call->arguments.values.items[i]);
    return function;
}

/* What C++'s optionals and smart pointers, and nvFuser's constants, say of their values. */
static FshTerm *unwrap(FshPasteCall *call)
{
    FshTerm *self = call->self;
    if (!strcmp(call->name, "has_value"))
        return fsh_term_boolean(call->reader, self->kind != FSH_TERM_NONE);
    if (!strcmp(call->name, "value_or") && self->kind == FSH_TERM_NONE)
        return fsh_call_argument(call, 0, "");
    if (fsh_is_among(call->name, "evaluate as") && self->kind != FSH_TERM_NUMBER)
        return NULL;
    return self->kind == FSH_TERM_NUMBER && strcmp(call->name, "get") != 0 &&
                   (*call->name != 'a' || !self->is_typed)
               ? fsh_term_number(call->reader, self->number)
           : self->kind == FSH_TERM_SCALAR || self->kind == FSH_TERM_NONE ? NULL
                                                                          : self;
}

static const FshSignatureRow functions[] = {
    {"float int bool", 1, 1, "", convert},
    {"static_cast dynamic_cast const_cast", 1, 1, "", cast},
    {"Size", 1, 1, "", identity},
    {"move", 1, 1, "", move},
    {"infinity quiet_NaN min max lowest", 0, 0, "", limit},
    {"sqrt exp log log2 ceil floor abs fabs round signbit", 1, 1, "", function_of_real},
    {"pow divmod ceilDiv gcd", 2, 2, "", of_two_numbers},
    {"min max", 1, INT_MAX, "", reduce},
    {"sum prod", 1, 2, "", reduce},
    {"any all", 1, 1, "", any_or_all},
    {"range irange arange", 1, 3, "", range},
    {"list tuple set dict", 0, 1, "", container},
    {"make_pair make_tuple", 0, INT_MAX, "", tuple},
    {"len ssize", 1, 1, "", length},
    {"zip", 1, INT_MAX, "", zip},
    {"map", 2, INT_MAX, "", zip},
    {"enumerate", 1, 2, "start", zip},
    {"product", 0, INT_MAX, "", product},
    {"permutations", 1, 2, "", permutations},
    {"get", 1, 1, "", part},
    {"getattr", 2, 2, "", attribute},
    {"reversed", 1, 1, "", reversed},
    {"sorted", 1, 1, "key reverse", sorted},
};

static bool is_in_library(const FshPasteCall *call)
{
    return fsh_is_among(call->qualifier,
                        "std c10 math np numpy itertools functools numeric_limits") ||
           (!*call->qualifier && !call->self) || !strcmp(call->name, "Size");
}

bool fsh_is_builtin(const FshPasteCall *call)
{
    for (size_t i = 0; i < G_N_ELEMENTS(functions) && is_in_library(call); i++)
        if (fsh_is_among(call->name, functions[i].names))
            return true;
    return is_in_library(call) && fsh_is_among(call->name, "isinstance hasattr to_string sizeof");
}

FshTerm *fsh_call_builtin(FshPasteCall *call)
{
    static const FshSignatureRow methods[] = {{"value has_value get evaluate as", 0, 0, "", unwrap},
                                              {"value_or", 1, 1, "", unwrap}};
    if (call->self && !fsh_term_is_open(call->self) && fsh_reader_is_cpp(call->reader) &&
        !fsh_is_among(call->qualifier, "std c10"))
        return fsh_call_by_signature(call, methods, G_N_ELEMENTS(methods));
    if (!is_in_library(call))
        return NULL;
    if (!strcmp(call->name, "partial") && fsh_call_argument(call, 0, ""))
        return partial(call);
    if (fsh_is_among(call->name, "make_unique make_shared"))
        return make_pointer(call);
    return fsh_call_by_signature(call, functions, G_N_ELEMENTS(functions));
}
