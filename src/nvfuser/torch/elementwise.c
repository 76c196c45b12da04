#include "nvfuser/torch/elementwise.h"

#include "nvfuser/spelling.h"
#include "nvfuser/torch/argument.h"

typedef enum {
    PROMOTED, /* the operands' common dtype, which is not bool */
    ANY,      /* or it may be */
    REAL,     /* the default real dtype, if that is no real one */
    TEST,
    BITS, /* the common dtype, which is not real */
} Typing;

static const struct {
    const char *names;
    FshOperator op;
    Typing typing;
} operations[] = {
    {"neg negative -", FSH_OP_NEG, PROMOTED},
    {"abs", FSH_OP_ABS, PROMOTED},
    {"relu", FSH_OP_RELU, PROMOTED},
    {"floor", FSH_OP_FLOOR, PROMOTED},
    {"ceil", FSH_OP_CEIL, PROMOTED},
    {"round", FSH_OP_ROUND, PROMOTED},
    {"trunc", FSH_OP_TRUNC, PROMOTED},
    {"exp", FSH_OP_EXP, REAL},
    {"log", FSH_OP_LOG, REAL},
    {"sqrt", FSH_OP_SQRT, REAL},
    {"rsqrt", FSH_OP_RSQRT, REAL},
    {"reciprocal", FSH_OP_RECIPROCAL, REAL},
    {"sin", FSH_OP_SIN, REAL},
    {"cos", FSH_OP_COS, REAL},
    {"tanh", FSH_OP_TANH, REAL},
    {"sigmoid", FSH_OP_SIGMOID, REAL},
    {"bitwise_not ~", FSH_OP_BIT_NOT, BITS},
    {"add +", FSH_OP_ADD, ANY},
    {"sub -", FSH_OP_SUB, PROMOTED},
    {"mul *", FSH_OP_MUL, ANY},
    {"div true_divide /", FSH_OP_DIV, REAL},
    {"floor_divide //", FSH_OP_FLOOR_DIV, PROMOTED},
    {"remainder %", FSH_OP_REMAINDER, PROMOTED},
    {"pow **", FSH_OP_POW, PROMOTED},
    {"maximum clamp_min", FSH_OP_MAXIMUM, ANY},
    {"minimum clamp_max", FSH_OP_MINIMUM, ANY},
    {"lt <", FSH_OP_LT, TEST},
    {"le <=", FSH_OP_LE, TEST},
    {"gt >", FSH_OP_GT, TEST},
    {"ge >=", FSH_OP_GE, TEST},
    {"eq ==", FSH_OP_EQ, TEST},
    {"ne !=", FSH_OP_NE, TEST},
    {"bitwise_and &", FSH_OP_BIT_AND, BITS},
    {"bitwise_or |", FSH_OP_BIT_OR, BITS},
    {"bitwise_xor ^", FSH_OP_BIT_XOR, BITS},
};

static int category(FshDType dtype)
{
    return fsh_dtype_is_real(dtype) ? 2 : dtype != FSH_BOOL;
}

/* A tensor with axes outranks one without, and that a number, unless their categories differ. */
static int standing(const FshTerm *term)
{
    return term->kind != FSH_TERM_ARRAY ? 0 : term->array->shape.rank == 0 ? 1 : 2;
}

static FshDType common_dtype(FshDType real, const FshTerm *const *terms,
                             const FshTorchTensor *operands)
{
    FshDType dtypes[2];
    for (int i = 0; i < 2; i++)
        dtypes[i] =
            !standing(terms[i]) && category(operands[i].dtype) == 2 ? real : operands[i].dtype;
    if (standing(terms[0]) != standing(terms[1]) && category(dtypes[0]) == category(dtypes[1]))
        return dtypes[standing(terms[1]) > standing(terms[0])];
    return fsh_promote_dtypes(dtypes[0], dtypes[1]);
}

static int find_operation(const char *name, int arity)
{
    for (size_t i = 0; i < G_N_ELEMENTS(operations); i++)
        if (fsh_operator_info(operations[i].op)->arity == arity &&
            fsh_is_among(name, operations[i].names))
            return (int)i;
    return -1;
}

static FshTorchTensor converted(FshReader *reader, const FshTorchTensor *tensor, FshDType dtype,
                                FshTorchFormat format)
{
    FshTorchTensor copy = *tensor;
    copy.dtype = dtype;
    fsh_torch_lay_out(&copy.shape, format);
    fsh_torch_compute(reader, &copy, FSH_OP_SET, tensor->dtype, &tensor);
    return copy;
}

FshTerm *fsh_torch_operate(FshReader *reader, const char *name, const FshTerm *a, const FshTerm *b)
{
    int count = b ? 2 : 1;
    int row = find_operation(name, count);
    const FshTerm *terms[] = {a, b ? b : a};
    FshTorchTensor operands[2];
    if (row < 0 || !fsh_torch_operand(reader, terms[0], &operands[0]) ||
        !fsh_torch_operand(reader, terms[1], &operands[1]))
        return NULL;
    FshOperator op = operations[row].op;
    Typing typing = operations[row].typing;
    FshDType real = fsh_torch_default(reader).dtype;
    FshDType common = common_dtype(real, terms, operands);
    if ((typing == PROMOTED && common == FSH_BOOL) || (typing == BITS && category(common) == 2))
        return NULL;
    if (typing == REAL && category(common) < 2)
        common = real;
    if (category(common) < 2 && !fsh_operator_info(op)->cuda_integer)
        op = count == 1 ? FSH_OP_SET : op; /* rounding an integer */

    FshTorchTensor result = {.dtype = typing == TEST ? FSH_BOOL : common,
                             .has_open_dtype =
                                 operands[0].has_open_dtype || operands[1].has_open_dtype,
                             .is_cpu = operands[0].is_cpu && operands[1].is_cpu};
    if (!fsh_torch_elementwise((const FshTorchShape *[]){&operands[0].shape, &operands[1].shape},
                               count, &result.shape))
        return NULL;
    /* Halves are computed in f32, from operands that are rounded to them unless they are numbers.
     */
    for (int i = 0; i < count && fsh_dtype_is_narrow(common); i++)
        if (operands[i].dtype != common && (standing(terms[i]) || typing == TEST))
            operands[i] = converted(reader, &operands[i], common, FSH_TORCH_PRESERVE);
    FshDType working = fsh_dtype_is_narrow(common) ? FSH_F32 : common;
    fsh_torch_compute(reader, &result, op,
                      working == FSH_BOOL && typing != BITS ? FSH_I64 : working,
                      (const FshTorchTensor *[]){&operands[0], &operands[1]});
    return fsh_torch_term(reader, &result);
}

FshTerm *fsh_torch_assign(FshReader *reader, FshTerm *target, const FshTerm *source)
{
    FshTorchTensor operand;
    FshTorchShape shape = target->array->shape;
    if (!fsh_torch_operand(reader, source, &operand) || !fsh_torch_expand(&operand.shape, &shape))
        return NULL;
    fsh_torch_write(reader, target->array, &operand);
    return target;
}

FshTerm *fsh_torch_update(FshReader *reader, FshTerm *target, const FshTerm *result)
{
    /* PyTorch updates an element that overlaps another as often as it meets it, in no set order. */
    if (!result || category(result->array->dtype) > category(target->array->dtype) ||
        fsh_torch_may_overlap(&target->array->shape))
        return NULL;
    return fsh_torch_assign(reader, target, result);
}

static FshTerm *clamp(FshPasteCall *call)
{
    const FshTerm *bounds[] = {fsh_call_argument(call, 0, "min"),
                               fsh_call_argument(call, 1, "max")};
    FshTerm *result = fsh_arguments_fit(&call->arguments, 2, "min max") ? call->self : NULL;
    for (int i = 0; i < 2 && result; i++)
        if (fsh_term_is_given(bounds[i]))
            result = fsh_torch_operate(call->reader, i ? "minimum" : "maximum", result, bounds[i]);
    return result == call->self ? NULL : result;
}

static FshTerm *triangle(FshPasteCall *call, bool is_lower)
{
    const FshTorchTensor *source = call->self->array;
    FshTorchTensor result = *source;
    FshTorchShape *shape = &result.shape;
    int64_t diagonal = 0;
    if (shape->rank < 2 || !fsh_arguments_fit(&call->arguments, 1, "diagonal") ||
        !fsh_torch_integer(call, 0, "diagonal", &diagonal))
        return NULL;
    fsh_torch_lay_out(shape, FSH_TORCH_CONTIGUOUS);
    int64_t count = fsh_torch_count(shape);
    int64_t columns = shape->sizes[shape->rank - 1];
    FshTorchElement *elements = fsh_torch_new_elements(call->reader, count);
    FshTorchStorage list = *source->storage;
    list.is_assumed |= list.kind == FSH_STORAGE_UNIFORM || list.kind == FSH_STORAGE_INTEGERS;
    list.kind = FSH_STORAGE_LIST;
    list.elements = elements;
    for (int64_t i = 0; elements && i < count; i++) {
        int64_t above = i % columns - i / columns % shape->sizes[shape->rank - 2];
        elements[i] = (is_lower ? above <= diagonal : above >= diagonal)
                          ? fsh_torch_element(source, i)
                          : (FshTorchElement){{.dtype = result.dtype}, true};
    }
    if (elements)
        fsh_torch_allocate(call->reader, &result, list);
    else
        fsh_torch_blur(call->reader, &result, source);
    return fsh_torch_term(call->reader, &result);
}

/* Whether its strides are nearest to those of the format, which is enough for `to` to keep it. */
static bool suggests_format(const FshTorchShape *shape, FshTorchFormat format)
{
    int rank = shape->rank;
    bool has_channels_last = (rank == 4 || rank == 5) && shape->strides[1] != 0;
    int64_t least = 0;
    for (int i = 0; has_channels_last && i < rank; i++) {
        int dim = i == 0 ? 1 : i == rank - 1 ? 0 : rank - i;
        has_channels_last = shape->sizes[dim] > 0 && shape->strides[dim] >= least &&
                            (dim != 0 || least != shape->strides[1]);
        least =
            shape->strides[dim] * MIN(shape->sizes[dim], INT64_MAX / MAX(shape->strides[dim], 1));
    }
    return has_channels_last == (format != FSH_TORCH_CONTIGUOUS);
}

static FshTerm *convert(FshPasteCall *call)
{
    const FshTorchTensor *old = call->self->array;
    const FshTerm *other = fsh_call_argument(call, 0, "other");
    bool is_contiguous = strcmp(call->name, "contiguous") == 0;
    FshTorchOptions options = {.format = is_contiguous ? FSH_TORCH_CONTIGUOUS : FSH_TORCH_PRESERVE,
                               .copies = strcmp(call->name, "clone") == 0};
    FshTorchTensor result = *old;
    int first = 0;
    if (fsh_term_is(other, FSH_TERM_ARRAY)) {
        result.dtype = other->array->dtype;
        result.has_open_dtype = other->array->has_open_dtype;
        result.is_cpu = other->array->is_cpu;
        first = 1;
    } else if (fsh_is_among(call->name, "cuda cpu")) {
        result.is_cpu = call->name[1] == 'p';
        first = 1;
    } else if (fsh_read_dtype(call->name, &options.dtype)) {
        options.has_dtype = true;
    }
    if (!fsh_torch_options(call, first, "other", &options))
        return NULL;
    fsh_torch_take_options(&result, &options);
    bool keeps_format =
        options.format == FSH_TORCH_PRESERVE ||
        (is_contiguous ? fsh_torch_has_format : suggests_format)(&old->shape, options.format);
    if (!fsh_torch_lay_out(&result.shape, options.format))
        return NULL;
    if (result.dtype != old->dtype || result.is_cpu != old->is_cpu || options.copies ||
        !keeps_format)
        fsh_torch_compute(call->reader, &result, FSH_OP_SET, old->dtype, &old);
    else
        result.shape = old->shape;
    return fsh_torch_term(call->reader, &result);
}

static FshTerm *compute(FshPasteCall *call, const char *name)
{
    if (fsh_is_among(name, "clamp clip"))
        return clamp(call);
    if (fsh_is_among(name, "tril triu"))
        return triangle(call, name[3] == 'l');
    if (!fsh_arguments_fit(&call->arguments, 1, "other exponent"))
        return NULL;
    return fsh_torch_operate(call->reader, name, call->self,
                             fsh_call_argument(call, 0, "other exponent"));
}

FshTerm *fsh_call_torch_elementwise(FshPasteCall *call)
{
    FshReader *reader = call->reader;
    if (fsh_is_among(call->name,
                     "to toType type type_as cuda cpu clone contiguous half float double "
                     "bfloat16 long int bool"))
        return convert(call);
    if (fsh_is_among(call->name, "copy_ fill_"))
        return fsh_arguments_fit(&call->arguments, 1, "src value non_blocking")
                   ? fsh_torch_assign(reader, call->self, fsh_call_argument(call, 0, "src value"))
                   : NULL;
    if (!g_str_has_suffix(call->name, "_"))
        return compute(call, call->name);
    const char *end = call->name + strlen(call->name) - 1;
    return fsh_torch_update(reader, call->self,
                            compute(call, fsh_arena_span(reader->arena, call->name, end)));
}
