/* Each language's own arithmetic and comparisons. What is not sure to be so is unknown. */
#include "nvfuser/source/fold.h"

#include <math.h>

#include "nvfuser/calls/torch.h"
#include "nvfuser/source/container.h"
#include "nvfuser/source/pasted_fusion.h"
#include "nvfuser/spelling.h"

/* `order` is negative, zero or positive. NULL if the sign compares nothing. */
static FshTerm *comparison(FshReader *reader, const char *sign, int order)
{
    if (!fsh_is_among(sign, "< <= > >="))
        return NULL;
    return fsh_term_boolean(reader, order ? (order < 0) == (*sign == '<') : sign[1] == '=');
}

static FshTerm *fold_reals(FshReader *reader, const char *sign, double a, double b)
{
    if (fsh_is_among(sign, "< <= > >="))
        return isunordered(a, b) ? fsh_term_boolean(reader, false)
                                 : comparison(reader, sign, (a > b) - (a < b));
    if (fsh_is_among(sign, "/ // %") && b == 0 && !fsh_reader_is_cpp(reader))
        return fsh_reader_raise(reader, "this divides by zero");
    if (!strcmp(sign, "**"))
        return isnan(pow(a, b)) ? NULL : fsh_term_real(reader, pow(a, b));
    if (fsh_is_among(sign, "// %")) {
        double rest = fmod(a, b);
        rest += rest != 0 && (rest < 0) != (b < 0) ? b : 0;
        return isfinite(rest) ? fsh_term_real(reader, *sign == '%' ? rest : round((a - rest) / b))
                              : NULL;
    }
    if (!fsh_is_among(sign, "+ - * /"))
        return NULL;
    return fsh_term_real(reader, *sign == '+'   ? a + b
                                 : *sign == '-' ? a - b
                                 : *sign == '*' ? a * b
                                                : a / b);
}

static bool overflows_power(int64_t base, int64_t exponent, int64_t *result)
{
    *result = 1;
    for (; exponent; exponent /= 2)
        if ((exponent % 2 && __builtin_mul_overflow(*result, base, result)) ||
            (exponent > 1 && __builtin_mul_overflow(base, base, &base)))
            return true;
    return false;
}

static FshTerm *divide(FshReader *reader, const char *sign, int64_t a, int64_t b)
{
    if (b == 0)
        return fsh_reader_raise(reader, "this divides by zero");
    if (b == -1 && a == INT64_MIN)
        return NULL;
    bool rounds_down = !fsh_reader_is_cpp(reader) && a % b && (a < 0) != (b < 0);
    return fsh_term_integer(reader,
                            *sign == '%' ? a % b + (rounds_down ? b : 0) : a / b - rounds_down);
}

static FshTerm *fold_integers(FshReader *reader, const char *sign, int64_t a, int64_t b)
{
    int64_t result;
    bool fails = false;
    if (fsh_is_among(sign, "/ // %"))
        return divide(reader, sign, a, b);
    if (fsh_is_among(sign, "& | ^"))
        result = *sign == '&' ? a & b : *sign == '|' ? a | b : a ^ b;
    else if (!strcmp(sign, "+"))
        fails = __builtin_add_overflow(a, b, &result);
    else if (!strcmp(sign, "-"))
        fails = __builtin_sub_overflow(a, b, &result);
    else if (!strcmp(sign, "*"))
        fails = __builtin_mul_overflow(a, b, &result);
    else if (!strcmp(sign, "**"))
        fails = overflows_power(a, b, &result);
    else if (!strcmp(sign, "<<"))
        fails = b < 0 || b > 62 || __builtin_mul_overflow(a, (int64_t)1 << b, &result);
    else if (!strcmp(sign, ">>") && b >= 0)
        result = a >> MIN(b, 63);
    else
        return comparison(reader, sign, (a > b) - (a < b));
    return fails ? fsh_term_unknown(reader, "an integer overflows 64 bits")
                 : fsh_term_integer(reader, result);
}

static FshTerm *fold_numbers(FshReader *reader, const char *sign, FshValue a, FshValue b)
{
    bool is_python = !fsh_reader_is_cpp(reader);
    if (fsh_dtype_is_real(a.dtype) || fsh_dtype_is_real(b.dtype) ||
        (is_python && !strcmp(sign, "/")) || (!strcmp(sign, "**") && b.integer < 0))
        return fold_reals(reader, sign, fsh_real_of(a), fsh_real_of(b));
    FshTerm *result = fold_integers(reader, sign, a.integer, b.integer);
    if (is_python && a.dtype == FSH_BOOL && b.dtype == FSH_BOOL && fsh_is_among(sign, "& | ^"))
        result->number.dtype = FSH_BOOL;
    return result;
}

static bool is_negative(const FshTerm *term)
{
    return fsh_term_is(term, FSH_TERM_NUMBER) && term->number.dtype == FSH_I64 &&
           term->number.integer < 0;
}

/* Below zero, C++'s unsigned integers wrap round. A sum with a negative number comes out right. */
static FshTerm *fold_unsigned(FshReader *reader, const char *sign, const FshTerm *a,
                              const FshTerm *b)
{
    FshTerm *result = fold_numbers(reader, sign, a->number, b->number);
    if (!result || result->kind != FSH_TERM_NUMBER || fsh_dtype_is_real(result->number.dtype))
        return result;
    if (is_negative(result) || (!fsh_is_among(sign, "+ -") && (is_negative(a) || is_negative(b))))
        return fsh_term_unknown(reader, "an unsigned integer wraps round");
    result->is_unsigned = result->number.dtype == FSH_I64;
    return result;
}

/* The least integer is written as the negation of itself. */
static FshTerm *fold_unary(FshReader *reader, const char *sign, FshValue a)
{
    if (fsh_dtype_is_real(a.dtype))
        return *sign == '-' ? fsh_term_real(reader, -a.real) : NULL;
    return fsh_term_integer(reader, *sign == '-' ? (int64_t)(0 - (uint64_t)a.integer) : ~a.integer);
}

FshTruth fsh_term_truth(FshReader *reader, const FshTerm *term)
{
    if (fsh_term_is_open(term) || term->kind == FSH_TERM_ARRAY ||
        (term->kind == FSH_TERM_WORD && !fsh_term_is_fusion(term)))
        return FSH_MAYBE;
    /* A scalar of the fusion is an object, whatever its value; only composites look into it. */
    bool is_object = term->kind == FSH_TERM_WORD || term->container == FSH_ITERATOR ||
                     term->is_optional ||
                     (!reader->prefix && (term->is_typed || term->kind == FSH_TERM_SCALAR));
    return is_object || fsh_term_is_true(term) ? FSH_YES : FSH_NO;
}

static FshTruth words_equal(const FshTerm *a, const FshTerm *b)
{
    FshDType first, second;
    if (fsh_term_is_fusion(a) || fsh_term_is_fusion(b))
        return a->fusion == b->fusion;
    bool is_same_family = !strcmp(a->qualifier, b->qualifier);
    if (is_same_family && !strcmp(a->text, b->text))
        return FSH_YES;
    if (is_same_family && g_ascii_isupper(*a->qualifier))
        return FSH_NO;
    if (fsh_read_dtype(a->text, &first) && fsh_read_dtype(b->text, &second))
        return first == second;
    return FSH_MAYBE;
}

static FshTruth lists_equal(FshReader *reader, const FshTerm *a, const FshTerm *b)
{
    if (a->container > FSH_TUPLE || b->container > FSH_TUPLE)
        return FSH_MAYBE;
    if (a->items.count != b->items.count ||
        (a->container && b->container && a->container != b->container))
        return FSH_NO;
    FshTruth all = FSH_YES;
    for (int i = 0; i < a->items.count && all != FSH_NO; i++) {
        FshTruth one = fsh_terms_equal(reader, a->items.items[i], b->items.items[i]);
        all = one == FSH_YES ? all : one;
    }
    return all;
}

static FshTruth equal(FshReader *reader, const FshTerm *a, const FshTerm *b)
{
    if (fsh_term_is_open(a) || fsh_term_is_open(b))
        return FSH_MAYBE;
    if (a->kind != b->kind) {
        bool is_plain =
            a->kind == FSH_TERM_NONE || b->kind == FSH_TERM_NONE ||
            (a->kind != FSH_TERM_WORD && b->kind != FSH_TERM_WORD && a->kind != FSH_TERM_ARRAY &&
             b->kind != FSH_TERM_ARRAY && a->kind != FSH_TERM_RECORD && b->kind != FSH_TERM_RECORD);
        return is_plain ? FSH_NO : FSH_MAYBE;
    }
    bool is_real = fsh_dtype_is_real(a->number.dtype) || fsh_dtype_is_real(b->number.dtype);
    if (a->kind == FSH_TERM_NUMBER && is_real)
        return fsh_real_of(a->number) == fsh_real_of(b->number);
    if (a->kind == FSH_TERM_NUMBER || a->kind == FSH_TERM_POINTER)
        return a->number.integer == b->number.integer && a->owner == b->owner;
    if (a->kind == FSH_TERM_WORD)
        return words_equal(a, b);
    if (a->kind == FSH_TERM_LIST)
        return lists_equal(reader, a, b);
    if (a->kind == FSH_TERM_AXIS)
        return a->axis == b->axis;
    if (a->kind == FSH_TERM_TENSOR || a->kind == FSH_TERM_OPERATION)
        return fsh_term_tensor(reader, a) == fsh_term_tensor(reader, b);
    if (a->kind == FSH_TERM_NONE || a->kind == FSH_TERM_STRING || a->kind == FSH_TERM_SYMBOL)
        return !strcmp(a->text, b->text);
    return a == b && a->kind != FSH_TERM_ARRAY ? FSH_YES : FSH_MAYBE;
}

FshTruth fsh_terms_equal(FshReader *reader, const FshTerm *a, const FshTerm *b)
{
    if (!fsh_reader_descends(reader))
        return FSH_MAYBE;
    FshTruth truth = equal(reader, a, b);
    reader->depth--;
    return truth;
}

/* Whether two equal numbers or strings are one object is Python's secret. */
static FshTruth identical(FshReader *reader, const FshTerm *a, const FshTerm *b)
{
    if (fsh_term_is_open(a) || fsh_term_is_open(b))
        return FSH_MAYBE;
    if (a == b || (a->kind != b->kind && a->kind != FSH_TERM_WORD && b->kind != FSH_TERM_WORD))
        return a == b;
    if (a->kind == FSH_TERM_LIST && a->container != FSH_TUPLE)
        return FSH_NO;
    FshTruth is_equal = fsh_terms_equal(reader, a, b);
    if (a->kind == FSH_TERM_NUMBER && (a->number.dtype == FSH_BOOL || b->number.dtype == FSH_BOOL))
        return is_equal && a->number.dtype == b->number.dtype;
    return is_equal == FSH_YES && a->kind >= FSH_TERM_NUMBER && a->kind <= FSH_TERM_LIST ? FSH_MAYBE
                                                                                         : is_equal;
}

static FshTerm *order_lists(FshReader *reader, const char *sign, FshTerm *a, FshTerm *b)
{
    for (int i = 0; i < MIN(a->items.count, b->items.count); i++)
        if (fsh_terms_equal(reader, a->items.items[i], b->items.items[i]) != FSH_YES)
            return a->items.items[i]->kind == FSH_TERM_LIST
                       ? NULL
                       : fsh_fold_constants(reader, sign, a->items.items[i], b->items.items[i]);
    return comparison(reader, sign, a->items.count - b->items.count);
}

static FshTerm *fold_lists(FshReader *reader, const char *sign, FshTerm *a, FshTerm *b)
{
    if (a->container > FSH_TUPLE || b->container > FSH_TUPLE)
        return NULL;
    if (a->kind == b->kind && fsh_is_among(sign, "< <= > >="))
        return order_lists(reader, sign, a, b);
    int64_t times = 1;
    bool joins = strcmp(sign, "+") == 0 && a->kind == b->kind;
    FshTerm *list = a->kind == FSH_TERM_LIST ? a : b;
    if (!joins && (strcmp(sign, "*") != 0 || !fsh_term_as_integer(list == a ? b : a, &times)))
        return NULL;
    FshTermList items = {0};
    for (int64_t i = 0; i < times && fsh_reader_spends(reader, 1 + list->items.count); i++)
        FSH_PUSH_ALL(reader->arena, items, list->items);
    if (joins)
        FSH_PUSH_ALL(reader->arena, items, b->items);
    return fsh_term_container(reader, MAX(a->container, b->container), items);
}

static FshTerm *fold_pointers(FshReader *reader, const char *sign, FshTerm *a, FshTerm *b)
{
    int64_t offset;
    if (b->kind == FSH_TERM_POINTER && a->owner == b->owner && fsh_is_among(sign, "- < <= > >="))
        return fold_integers(reader, sign, a->number.integer, b->number.integer);
    if (!fsh_is_among(sign, "+ -") || !fsh_term_as_integer(b, &offset) || *a->text ||
        offset < -INT_MAX || offset > INT_MAX)
        return NULL;
    return fsh_term_pointer(reader, a->owner,
                            a->number.integer + (*sign == '+' ? offset : -offset));
}

static FshTerm *fold_strings(FshReader *reader, const char *sign, const char *a, const char *b)
{
    if (!fsh_reader_spends(reader, (int64_t)(strlen(a) + strlen(b)) / 16))
        return NULL;
    if (!strcmp(sign, "+"))
        return fsh_term(reader, FSH_TERM_STRING, fsh_arena_printf(reader->arena, "%s%s", a, b));
    return !strcmp(sign, "in") ? fsh_term_boolean(reader, strstr(b, a))
                               : comparison(reader, sign, strcmp(a, b));
}

static FshTerm *answer(FshReader *reader, FshTruth truth, bool is_negated)
{
    return truth == FSH_MAYBE ? NULL : fsh_term_boolean(reader, (truth == FSH_YES) != is_negated);
}

static FshTerm *fold_known(FshReader *reader, const char *sign, FshTerm *a, FshTerm *b)
{
    if (!b && fsh_is_among(sign, "! not"))
        return answer(reader, fsh_term_truth(reader, a), true);
    if (!b)
        return a->kind == FSH_TERM_NUMBER ? fold_unary(reader, sign, a->number) : NULL;
    if (fsh_is_among(sign, "== !="))
        return answer(reader, fsh_terms_equal(reader, a, b), *sign == '!');
    if (!strcmp(sign, "is"))
        return answer(reader, identical(reader, a, b), false);
    if (!strcmp(sign, "in") && b->kind == FSH_TERM_LIST && b->container != FSH_ITERATOR)
        return answer(reader, fsh_container_find(reader, b, a, &(int){0}), false);
    if (a->kind == FSH_TERM_NUMBER && b->kind == FSH_TERM_NUMBER)
        return a->is_unsigned || b->is_unsigned ? fold_unsigned(reader, sign, a, b)
                                                : fold_numbers(reader, sign, a->number, b->number);
    if (a->kind == FSH_TERM_STRING && b->kind == FSH_TERM_STRING)
        return fold_strings(reader, sign, a->text, b->text);
    if (a->kind == FSH_TERM_POINTER)
        return fold_pointers(reader, sign, a, b);
    return a->kind == FSH_TERM_LIST || b->kind == FSH_TERM_LIST ? fold_lists(reader, sign, a, b)
                                                                : NULL;
}

FshTerm *fsh_fold_constants(FshReader *reader, const char *sign, FshTerm *a, FshTerm *b)
{
    FshTerm *result = fold_known(reader, sign, a, b);
    if (result)
        return result;
    result = fsh_term_unknown_from(
        reader, FSH_TERMS(a, b, fsh_term_find_unknown(reader, a), fsh_term_find_unknown(reader, b)),
        "`%s` is not followed for such operands", sign);
    if (!fsh_is_among(sign, "+ - *")) { /* only those can yield a list or an iterator */
        result->sources.count = 0;
        result->fusion = NULL;
    }
    return result;
}

static bool is_in_fusion(const FshTerm *term)
{
    return fsh_term_is(term, FSH_TERM_TENSOR) || fsh_term_is(term, FSH_TERM_SCALAR);
}

static bool is_array(const FshTerm *term)
{
    return fsh_term_is(term, FSH_TERM_ARRAY);
}

FshTerm *fsh_fold(FshReader *reader, const char *sign, FshTerm *a, FshTerm *b)
{
    if ((is_array(a) || is_array(b)) && !fsh_is_among(sign, "is in ! not") &&
        !fsh_term_is(b, FSH_TERM_NONE))
        return fsh_fold_arrays(reader, sign, a, b);
    bool is_operation = (is_in_fusion(a) || is_in_fusion(b)) &&
                        !fsh_is_among(sign, "== != is in ! not") && a->kind != FSH_TERM_LIST &&
                        !fsh_term_is(b, FSH_TERM_LIST) &&
                        (!fsh_is_among(sign, "<< >>") || is_in_fusion(a));
    if (!is_operation)
        return fsh_fold_constants(reader, sign, a, b);
    FshPasteCall call = {reader, sign, "ops", .type = ""};
    call.arguments = fsh_positional(reader, b ? FSH_TERMS(a, b) : FSH_TERMS(a));
    return fsh_reader_call(&call);
}

FshTerm *fsh_fold_in_place(FshReader *reader, const char *sign, FshTerm *a, FshTerm *b)
{
    if (is_array(a) && reader->doubt.cause)
        fsh_spoil(reader, a, reader->doubt.cause);
    if (is_array(a))
        return fsh_fold_arrays(reader, fsh_arena_printf(reader->arena, "%s=", sign), a, b);
    bool is_shared =
        !fsh_reader_is_cpp(reader) && a->kind == FSH_TERM_LIST && a->container != FSH_TUPLE;
    if (is_shared && *sign == '+')
        b = fsh_container_iterate(reader, b);
    FshTerm *result = fsh_fold(reader, sign, a, b);
    if (is_shared && result->kind == FSH_TERM_LIST) {
        fsh_container_splice(reader, a, 0, a->items.count, result->items);
        return a;
    }
    if (result->kind == FSH_TERM_UNKNOWN && (is_shared || a->sources.count))
        fsh_spoil(reader, a, result);
    return result;
}
