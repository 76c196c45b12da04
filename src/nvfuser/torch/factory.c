#include "nvfuser/torch/factory.h"

#include <math.h>

#include "nvfuser/torch/argument.h"

/* make_tensor's bounds where it is given only one. */
enum { DEFAULT_BOUND = 9 };

typedef struct {
    FshPasteCall *call;
    FshTorchTensor tensor;
    FshTorchStorage contents;
    int position; /* of the next argument */
    bool is_like; /* it has its sizes from `call->self` */
    FshTorchFormat format;
} Making;

static bool take_number(Making *making, const char *keywords, FshValue *value)
{
    if (fsh_call_argument(making->call, -1, keywords))
        return fsh_torch_number(fsh_call_argument(making->call, -1, keywords), value);
    bool is_given = fsh_torch_number(fsh_call_argument(making->call, making->position, ""), value);
    making->position += is_given;
    return is_given;
}

/* False only if it is there and is no number. */
static bool take_optional(Making *making, const char *keywords, FshValue *value)
{
    return take_number(making, keywords, value) ||
           !fsh_term_is_given(fsh_call_argument(making->call, -1, keywords));
}

static bool take_sizes(Making *making)
{
    FshTorchShape *shape = &making->tensor.shape;
    if (!making->is_like)
        shape->rank =
            fsh_torch_integers(making->call, &making->position, "size shape", shape->sizes);
    for (int dim = 0; dim < shape->rank; dim++)
        if (shape->sizes[dim] < 0)
            return false;
    return shape->rank >= 0;
}

static bool take_options(Making *making, const char *own)
{
    FshTorchOptions options = {.format = making->format};
    if (!fsh_torch_options(making->call, making->position, own, &options))
        return false;
    fsh_torch_take_options(&making->tensor, &options);
    return fsh_torch_lay_out(&making->tensor.shape, options.format);
}

/* Unless it takes after another tensor, a tensor made from integers or bools has their dtype. */
static void infer_dtype(Making *making, FshDType dtype)
{
    if (!making->call->self && !fsh_dtype_is_real(dtype))
        making->tensor.dtype = dtype;
}

static bool draw_between(Making *making, FshValue low, FshValue high, bool has_integers)
{
    FshDType dtype = making->tensor.dtype;
    if (!isfinite(fsh_real_of(low)) || !isfinite(fsh_real_of(high)) ||
        fsh_real_of(low) > fsh_real_of(high))
        return false;
    if (has_integers) {
        double least = dtype == FSH_BOOL ? 0 : dtype == FSH_I32 ? -0x1p31 : -INFINITY;
        double most = dtype == FSH_BOOL ? 2 : -least;
        low = fsh_real_of(low) < least ? FSH_REAL(least) : low;
        high = fsh_real_of(high) > most ? FSH_REAL(most) : high;
        FshValue *ends[] = {&low, &high};
        for (int i = 0; i < 2; i++) {
            if (fsh_dtype_is_real(ends[i]->dtype))
                ends[i]->real = ceil(ends[i]->real);
            *ends[i] = fsh_value_cast(*ends[i], FSH_I64);
        }
    }
    making->contents = (FshTorchStorage){
        .kind = has_integers ? FSH_STORAGE_INTEGERS : FSH_STORAGE_UNIFORM, low, high};
    if (fsh_real_of(low) == fsh_real_of(high))
        making->contents.kind = FSH_STORAGE_CONSTANT;
    return has_integers ? fsh_real_of(low) < fsh_real_of(high) : fsh_dtype_is_real(dtype);
}

static bool make_plain(Making *making, const char *name)
{
    if (!take_sizes(making) || !take_options(making, "size"))
        return false;
    FshValue zero = {FSH_I64, .integer = 0};
    FshValue one = {FSH_I64, .integer = 1};
    if (strcmp(name, "rand") == 0)
        return draw_between(making, zero, one, false);
    making->contents.kind = *name == 'e'   ? FSH_STORAGE_EMPTY
                            : *name == 'r' ? FSH_STORAGE_RANDOM
                                           : FSH_STORAGE_CONSTANT;
    making->contents.first = *name == 'o' ? one : zero;
    return true;
}

static bool make_full(Making *making, const char *name)
{
    bool has_sizes = strcmp(name, "full") == 0;
    making->contents.kind = FSH_STORAGE_CONSTANT;
    if ((has_sizes && !take_sizes(making)) ||
        !take_number(making, "fill_value s", &making->contents.first))
        return false;
    if (has_sizes)
        infer_dtype(making, making->contents.first.dtype);
    return take_options(making, "size fill_value s");
}

static bool make_strided(Making *making, const char *name G_GNUC_UNUSED)
{
    int64_t strides[FSH_MAX_RANK];
    FshTorchShape *shape = &making->tensor.shape;
    if (!take_sizes(making) ||
        fsh_torch_integers(making->call, &making->position, "stride", strides) != shape->rank ||
        !take_options(making, "size stride"))
        return false;
    memcpy(shape->strides, strides, sizeof *strides * (size_t)shape->rank);
    return true;
}

static bool make_randint(Making *making, const char *name G_GNUC_UNUSED)
{
    FshValue low = {FSH_I64, .integer = 0};
    FshValue first;
    FshValue high;
    /* A bare `random_` draws from all that the dtype holds. */
    making->contents = (FshTorchStorage){.kind = FSH_STORAGE_RANDOM, .is_assumed = true};
    if (making->is_like && making->call->arguments.values.count == 0)
        return strcmp(making->call->name, "random_") == 0 && take_options(making, "");
    bool has_first = take_number(making, "low", &first);
    if (take_number(making, "high", &high))
        low = has_first ? first : low;
    else if (has_first && !fsh_call_argument(making->call, -1, "low high"))
        high = first;
    else
        return false;
    infer_dtype(making, FSH_I64);
    /* C++'s options have a dtype of their own, the default one, unless they are left out. */
    if (!take_sizes(making))
        return false;
    if (making->call->reader->dialect == FSH_PASTE_CPP && !making->call->self &&
        fsh_call_argument(making->call, making->position, ""))
        making->tensor.dtype = FSH_F32;
    return take_options(making, "low high size") && draw_between(making, low, high, true);
}

static bool make_test_tensor(Making *making, const char *name G_GNUC_UNUSED)
{
    FshPasteCall *call = making->call;
    if (!take_sizes(making) || !take_options(making, "shape low high noncontiguous"))
        return false;
    bool has_integers = !fsh_dtype_is_real(making->tensor.dtype);
    FshValue low = {FSH_I64, .integer = -DEFAULT_BOUND};
    FshValue high = {FSH_I64, .integer = DEFAULT_BOUND + has_integers};
    const FshTerm *has_gaps = fsh_call_argument(call, -1, "noncontiguous");
    if (!take_optional(making, "low", &low) || !take_optional(making, "high", &high) ||
        (has_gaps && has_gaps->kind != FSH_TERM_NUMBER))
        return false;
    FshTorchShape *shape = &making->tensor.shape;
    if (fsh_term_is_true(has_gaps) && fsh_torch_count(shape) > 1) {
        for (int dim = 0; dim < shape->rank; dim++)
            shape->strides[dim] = MIN(shape->strides[dim], INT64_MAX / 2) * 2;
        shape->offset = 1;
    }
    making->contents.kind = FSH_STORAGE_RANDOM;
    return (!fsh_term_is_given(fsh_call_argument(call, -1, "low")) &&
            !fsh_term_is_given(fsh_call_argument(call, -1, "high"))) ||
           draw_between(making, low, high, has_integers);
}

static bool set_length(Making *making, double length)
{
    making->tensor.shape = (FshTorchShape){.rank = 1, {(int64_t)CLAMP(length, 0, 0x1p62)}};
    return length >= 0;
}

static bool make_arange(Making *making, const char *name G_GNUC_UNUSED)
{
    FshValue start = {FSH_I64, .integer = 0};
    FshValue step = {FSH_I64, .integer = 1};
    FshValue first;
    FshValue end;
    bool has_first = take_number(making, "start", &first);
    if (take_number(making, "end", &end))
        start = has_first ? first : start;
    else if (has_first && !fsh_call_argument(making->call, -1, "start end"))
        end = first;
    else
        return false;
    if (!take_optional(making, "step", &step) || fsh_real_of(step) == 0)
        return false;
    double length = ceil((fsh_real_of(end) - fsh_real_of(start)) / fsh_real_of(step));
    infer_dtype(making, fsh_promote_dtypes(fsh_promote_dtypes(FSH_I64, start.dtype),
                                           fsh_promote_dtypes(end.dtype, step.dtype)));
    making->contents = (FshTorchStorage){.kind = FSH_STORAGE_RAMP, start, step};
    if (isnan(length) || !set_length(making, length) || !take_options(making, "start end step"))
        return false;
    FshDType dtype = making->tensor.dtype;
    return dtype != FSH_BOOL && (fsh_dtype_is_real(dtype) ||
                                 !fsh_dtype_is_real(fsh_promote_dtypes(start.dtype, step.dtype)));
}

static bool make_linspace(Making *making, const char *name G_GNUC_UNUSED)
{
    FshValue start;
    FshValue end;
    FshValue steps;
    if (!take_number(making, "start", &start) || !take_number(making, "end", &end) ||
        !take_number(making, "steps", &steps) || steps.dtype != FSH_I64)
        return false;
    double step = (fsh_real_of(end) - fsh_real_of(start)) / fmax(fsh_real_of(steps) - 1, 1);
    making->contents = (FshTorchStorage){.kind = FSH_STORAGE_RAMP, start, {FSH_F64, .real = step}};
    return set_length(making, fsh_real_of(steps)) && take_options(making, "start end steps") &&
           fsh_dtype_is_real(making->tensor.dtype);
}

static bool make_permutation(Making *making, const char *name G_GNUC_UNUSED)
{
    FshValue count;
    infer_dtype(making, FSH_I64);
    if (!take_number(making, "n", &count) || count.dtype != FSH_I64)
        return false;
    making->contents = (FshTorchStorage){
        .kind = FSH_STORAGE_INTEGERS, {.dtype = FSH_I64}, count, .is_assumed = true};
    return set_length(making, fsh_real_of(count)) && take_options(making, "n");
}

static bool make_eye(Making *making, const char *name G_GNUC_UNUSED)
{
    FshValue rows;
    if (!take_number(making, "n", &rows))
        return false;
    FshValue columns = rows;
    if (!take_optional(making, "m", &columns) || rows.dtype != FSH_I64 || columns.dtype != FSH_I64)
        return false;
    making->tensor.shape = (FshTorchShape){.rank = 2, {rows.integer, columns.integer}};
    making->contents = (FshTorchStorage){.kind = FSH_STORAGE_EYE, columns};
    return take_options(making, "n m");
}

/* Appends the numbers of a nested list. False unless it is as regular as `shape` says. */
static bool collect(const FshTerm *data, const FshTorchShape *shape, int dim, GArray *values)
{
    FshValue value;
    if (dim == shape->rank)
        return fsh_torch_number(data, &value) && g_array_append_val(values, value);
    if (data->kind != FSH_TERM_LIST || data->items.count != shape->sizes[dim])
        return false;
    return FSH_ALL(item, data->items, collect(item, shape, dim + 1, values));
}

static bool make_literal(Making *making, const char *name G_GNUC_UNUSED)
{
    FshReader *reader = making->call->reader;
    const FshTerm *data = fsh_call_argument(making->call, making->position++, "data");
    FshTorchShape *shape = &making->tensor.shape;
    for (const FshTerm *list = data; fsh_term_is(list, FSH_TERM_LIST) && shape->rank < FSH_MAX_RANK;
         list = fsh_term_item(list, 0))
        shape->sizes[shape->rank++] = list->items.count;
    /* at::tensor makes a vector of one number. */
    bool is_wrapped = reader->dialect == FSH_PASTE_CPP && shape->rank == 0 &&
                      strcmp(making->call->qualifier, "at") == 0;
    g_autoptr(GArray) values = g_array_new(false, false, sizeof(FshValue));
    if (!data || fsh_torch_count(shape) > reader->fuel || !collect(data, shape, 0, values))
        return false;
    if (is_wrapped)
        *shape = (FshTorchShape){.rank = 1, {1}};
    FshDType widest = values->len ? FSH_BOOL : FSH_F64;
    for (guint i = 0; i < values->len; i++)
        widest = MAX(widest, g_array_index(values, FshValue, i).dtype);
    infer_dtype(making, widest);
    /* C++ goes by the types of the numbers, which the reader does not tell apart. */
    making->tensor.has_open_dtype |= reader->dialect == FSH_PASTE_CPP;
    if (!take_options(making, "data") || !fsh_reader_spends(reader, values->len))
        return false;
    FshTorchElement *elements = FSH_NEW_ARRAY(reader->arena, FshTorchElement, values->len);
    for (guint i = 0; i < values->len; i++)
        elements[i] = (FshTorchElement){
            fsh_value_cast(g_array_index(values, FshValue, i), making->tensor.dtype), true};
    making->contents = (FshTorchStorage){.kind = FSH_STORAGE_LIST, .elements = elements};
    return true;
}

static bool make_distribution(Making *making, const char *name)
{
    FshValue first = {FSH_I64, .integer = 0};
    FshValue second = {FSH_I64, .integer = 1};
    if (!take_optional(making, "from mean", &first) || !take_optional(making, "to std", &second) ||
        !take_options(making, "from to mean std"))
        return false;
    if (*name == 'u')
        return draw_between(making, first, second, false);
    making->contents.kind = FSH_STORAGE_RANDOM;
    double mean = fsh_real_of(first);
    double spread = 2 * fsh_real_of(second);
    return (mean == 0 && spread == 2) ||
           draw_between(making, FSH_REAL(mean - spread), FSH_REAL(mean + spread), false);
}

/* The factory that a call stands for: `rand_like`, `new_ones` and `random_` have their own. */
static const char *plain_name(const FshPasteCall *call, Making *making)
{
    const char *name = call->name;
    if (!call->self)
        return g_str_has_suffix(name, "_") ? "" : name;
    if (g_str_has_prefix(name, "new_"))
        return name + strlen("new_");
    making->is_like = true;
    making->format = FSH_TORCH_PRESERVE;
    making->tensor.shape = call->self->array->shape;
    if (g_str_has_suffix(name, "_like"))
        return fsh_arena_span(call->reader->arena, name, name + strlen(name) - strlen("_like"));
    return strcmp(name, "zero_") == 0               ? "zeros"
           : strcmp(name, "random_") == 0           ? "randint"
           : fsh_is_among(name, "uniform_ normal_") ? name
                                                    : "";
}

FshTerm *fsh_call_torch_factory(FshPasteCall *call)
{
    static const struct {
        const char *names;
        bool (*make)(Making *making, const char *name);
    } rows[] = {
        {"randn rand ones zeros empty", make_plain},
        {"full scalar_tensor", make_full},
        {"empty_strided", make_strided},
        {"randint", make_randint},
        {"make_tensor", make_test_tensor},
        {"arange", make_arange},
        {"linspace", make_linspace},
        {"randperm", make_permutation},
        {"eye", make_eye},
        {"tensor as_tensor", make_literal},
        {"uniform_ normal_", make_distribution},
    };
    FshReader *reader = call->reader;
    Making making = {call, call->self ? *call->self->array : fsh_torch_default(reader),
                     .format = FSH_TORCH_CONTIGUOUS};
    making.tensor.shape = (FshTorchShape){0};
    const char *name = plain_name(call, &making);
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        if (!fsh_is_among(name, rows[i].names) || !rows[i].make(&making, name))
            continue;
        if (making.contents.kind == FSH_STORAGE_CONSTANT)
            making.contents.first = fsh_value_cast(making.contents.first, making.tensor.dtype);
        fsh_torch_allocate(reader, &making.tensor, making.contents);
        if (!call->self || !g_str_has_suffix(call->name, "_"))
            return fsh_torch_term(reader, &making.tensor);
        fsh_torch_write(reader, call->self->array, &making.tensor);
        return call->self;
    }
    return NULL;
}
