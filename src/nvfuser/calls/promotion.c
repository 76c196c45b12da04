/* Both systems follow PyTorch: tensors outweigh 0-d tensors, and those scalars. They part in four
 * places. nvFuser's constants have dtypes, so i32 + Float(2) is f32 and not f64. It counts reduced
 * axes, so the sum of an f64 vector outweighs an f32 tensor. It does arithmetic on bools in bool.
 * And some of its operations keep the first operand's dtype, so clamp(i32, 0.5, 2.5) is
 * clamp(i32, 0, 2). */
#include "nvfuser/calls/promotion.h"

#include "ir/pointwise.h"
#include "nvfuser/spelling.h"

enum { MOST_OPERANDS = 4 };

typedef enum {
    AS_IN_FSH,
    COMMON,       /* the operands' common dtype, with halves widened */
    REAL,         /* likewise, and integers become f32 */
    REAL_BY_MUL,  /* its first step multiplies by a double, so integers become f64 */
    TEST,         /* as COMMON; yields bool */
    CHOICE,       /* the common dtype of all but the first; halves stay */
    FIRST,        /* the first operand's dtype, which the others are converted to */
    STEPS,        /* COMMON, for every one of several steps */
    SCALED_STEPS, /* likewise, but the last operand has no say */
} Rule;

typedef struct {
    FshReader *reader;
    const char *name;
    FshTerm **terms;
    int count;
    const FshTensor *tensors[MOST_OPERANDS]; /* NULL for a scalar */
    FshDType theirs[MOST_OPERANDS];
    FshDType ours[MOST_OPERANDS]; /* that of its text */
} Operands;

static Rule rule_of(const char *name, int arity)
{
    static const struct {
        const char *names;
        Rule rule;
    } exceptions[] = {
        {"abs ceil floor round trunc frac Frac relu silu sign clamp threshold", FIRST},
        {"div", REAL},
        {"trunc_div", COMMON},
        {"gelu", REAL_BY_MUL},
        {"lerp", STEPS},
        {"add_alpha sub_alpha addcmul", SCALED_STEPS},
    };
    static const Rule by_typing[] = {
        [FSH_TYPING_SAME] = AS_IN_FSH,    [FSH_TYPING_ARITHMETIC] = COMMON,
        [FSH_TYPING_REAL] = REAL,         [FSH_TYPING_TEST] = TEST,
        [FSH_TYPING_LOGICAL] = AS_IN_FSH, [FSH_TYPING_BITWISE] = COMMON,
        [FSH_TYPING_CHOICE] = CHOICE,
    };
    for (size_t i = 0; i < G_N_ELEMENTS(exceptions); i++)
        if (fsh_is_among(name, exceptions[i].names))
            return exceptions[i].rule;
    for (FshOperator op = 0; (int)op < FSH_FIRST_KERNEL_OPERATOR; op++)
        if (strcmp(name, fsh_operator_info(op)->name) == 0 && fsh_operator_info(op)->arity == arity)
            return by_typing[fsh_operator_info(op)->typing];
    return AS_IN_FSH;
}

const char *fsh_cast_text(FshReader *reader, const char *text, FshDType dtype)
{
    return fsh_arena_printf(reader->arena, "cast(%s, %s)", text, fsh_dtype_name(dtype));
}

/* False if it is no value of the fusion, which whoever writes it will report. */
static bool read_operand(Operands *operands, int index, bool is_condition)
{
    FshReader *reader = operands->reader;
    FshTerm *term = operands->terms[index];
    const FshTensor *tensor =
        fsh_term_is(term, FSH_TERM_TENSOR) ? fsh_term_tensor(reader, term) : NULL;
    bool is_number = fsh_term_is(term, FSH_TERM_NUMBER);
    if (!tensor && !is_number && !fsh_term_is(term, FSH_TERM_SCALAR) &&
        !fsh_term_is(term, FSH_TERM_SYMBOL))
        return false;
    /* The bindings take Python's True for an integer. */
    if (is_number && !term->is_typed && term->number.dtype == FSH_BOOL && !is_condition &&
        reader->dialect == FSH_PASTE_PYTHON)
        term = operands->terms[index] = fsh_term_integer(reader, term->number.integer);
    FshDType dtype = tensor                          ? tensor->dtype
                     : term->kind == FSH_TERM_SYMBOL ? FSH_I64
                                                     : term->number.dtype;
    operands->tensors[index] = tensor;
    operands->theirs[index] = dtype;
    operands->ours[index] = !is_number || dtype == FSH_BOOL ? dtype
                            : fsh_dtype_is_real(dtype)      ? FSH_F64
                                                            : FSH_I64;
    if (is_number && term->is_typed)
        fsh_dtype_parse(term->text, &operands->theirs[index]);
    return true;
}

static FshDType our_common_dtype(const Operands *operands, int first, int end)
{
    FshScalar scalars[MOST_OPERANDS] = {0};
    FshOperand values[MOST_OPERANDS] = {0};
    for (int i = first; i < end; i++) {
        scalars[i].value.dtype = operands->ours[i];
        values[i] = operands->tensors[i] ? fsh_tensor_operand((FshTensor *)operands->tensors[i])
                                         : fsh_scalar_operand(&scalars[i]);
    }
    return fsh_common_dtype(values + first, end - first);
}

/* Stand-ins that weigh in fsh what the operands weigh in nvFuser. Raw ones all weigh the same. */
static FshDType their_common_dtype(const Operands *operands, int first, int end, bool is_raw)
{
    FshAxis axis = {.kind = FSH_AXIS_ITERATION};
    FshAxis *axes = &axis;
    FshTensor tensors[MOST_OPERANDS] = {0};
    FshScalar scalars[MOST_OPERANDS] = {0};
    FshOperand values[MOST_OPERANDS] = {0};
    bool are_alike = true;
    for (int i = first; i < end; i++)
        are_alike &= operands->theirs[i] == operands->theirs[first];
    for (int i = first; i < end; i++) {
        const FshTensor *tensor = operands->tensors[i];
        FshDType dtype = operands->theirs[i];
        tensors[i].dtype = dtype;
        tensors[i].logical = (FshAxisList){&axes, is_raw || (tensor && tensor->logical.count), 1};
        scalars[i].value.dtype = fsh_dtype_is_narrow(dtype) && !are_alike ? FSH_F32 : dtype;
        values[i] =
            tensor || is_raw ? fsh_tensor_operand(&tensors[i]) : fsh_scalar_operand(&scalars[i]);
    }
    return fsh_common_dtype(values + first, end - first);
}

static FshDType widened(FshDType dtype)
{
    return fsh_dtype_is_narrow(dtype) ? FSH_F32 : dtype;
}

static bool are_of_one_kind(FshDType a, FshDType b)
{
    return fsh_dtype_is_real(a) == fsh_dtype_is_real(b) && (a == FSH_BOOL) == (b == FSH_BOOL);
}

static void convert(Operands *operands, int index, FshDType dtype)
{
    FshReader *reader = operands->reader;
    FshTerm *term = operands->terms[index];
    if (operands->ours[index] == dtype)
        return;
    const char *text = fsh_term_text(reader, term);
    bool folds = term->kind == FSH_TERM_NUMBER &&
                 (dtype == FSH_BOOL || dtype == FSH_I64 || dtype == FSH_F64);
    if (text)
        operands->terms[index] =
            folds ? fsh_term_number(reader, fsh_value_cast(term->number, dtype))
                  : fsh_term(reader, FSH_TERM_SCALAR, fsh_cast_text(reader, text, dtype));
    operands->ours[index] = dtype;
}

/* A scalar of the right kind needs no cast, since the tensors outweigh it. */
static void convert_for_steps(Operands *operands, int first, FshDType dtype)
{
    bool has_tensor = false;
    for (int i = 0; i < operands->count; i++)
        has_tensor |= operands->tensors[i] != NULL;
    for (int i = first; i < operands->count; i++)
        if (operands->tensors[i] || !has_tensor || !are_of_one_kind(operands->ours[i], dtype))
            convert(operands, i, dtype);
}

static const char *keep_first_dtype(Operands *operands, const char *expression)
{
    FshDType dtype = operands->theirs[0];
    for (int i = 1; i < operands->count; i++)
        if (!are_of_one_kind(operands->ours[i], dtype))
            convert(operands, i, dtype);
    bool is_kept = operands->tensors[0] || (operands->count == 1 && operands->ours[0] == dtype);
    if (strcmp(operands->name, "threshold") != 0)
        is_kept &= dtype != FSH_BOOL && !fsh_dtype_is_narrow(dtype) &&
                   strcmp(operands->name, "sign") != 0 &&
                   (fsh_dtype_is_real(dtype) || strcmp(operands->name, "silu") != 0);
    return is_kept ? expression : fsh_cast_text(operands->reader, expression, dtype);
}

/* The kernel then works in 64 bits, as C++ does, and narrows the result. */
static bool has_wide_constant(const Operands *operands)
{
    for (int i = 0; i < operands->count; i++) {
        int64_t value;
        if (fsh_term_as_integer(operands->terms[i], &value) && value != (int32_t)value)
            return true;
    }
    return false;
}

/* A Float constant has no more digits in a double operation. */
static void round_float_constants(Operands *operands)
{
    for (int i = 0; i < operands->count; i++) {
        const FshTerm *term = operands->terms[i];
        if (term->kind == FSH_TERM_NUMBER && operands->theirs[i] == FSH_F32)
            operands->terms[i] = fsh_term_number(
                operands->reader, fsh_value_cast(fsh_value_cast(term->number, FSH_F32), FSH_F64));
    }
}

static FshDType working_dtype(Rule rule, FshDType common, FshDType for_integers)
{
    bool needs_reals = rule == REAL || rule == REAL_BY_MUL;
    return rule == CHOICE                              ? common
           : needs_reals && !fsh_dtype_is_real(common) ? for_integers
                                                       : widened(common);
}

static bool answers_bools_in_bool(const char *name)
{
    return fsh_is_among(name, "add mul maximum minimum fmax fmin bitwise_and bitwise_or "
                              "bitwise_xor bitwise_not where add_alpha addcmul");
}

static const char *use_common_dtype(Operands *operands, Rule rule, bool is_raw,
                                    const char *expression)
{
    int first = rule == CHOICE;
    int end = operands->count - (rule == SCALED_STEPS);
    FshDType common = their_common_dtype(operands, first, end, is_raw);
    FshDType working = working_dtype(rule, common, rule == REAL_BY_MUL ? FSH_F64 : FSH_F32);
    FshDType result = is_raw ? common : working;
    /* A scalar that needs no cast keeps its dtype, and either end gives that to a lerp. */
    for (int i = 0; i < 2 && rule == STEPS; i++)
        if (!operands->tensors[i] && are_of_one_kind(operands->theirs[i], working))
            result = MAX(result, operands->theirs[i]);
    if (working == FSH_I32 && has_wide_constant(operands))
        working = FSH_I64;
    if (working == FSH_F64)
        round_float_constants(operands);

    bool has_tensor = operands->tensors[0] || operands->tensors[operands->count - 1];
    FshDType ours = working_dtype(rule, our_common_dtype(operands, first, operands->count),
                                  has_tensor ? FSH_F32 : FSH_F64);
    if (rule == STEPS || rule == SCALED_STEPS)
        convert_for_steps(operands, first, working);
    else
        for (int i = first; i < operands->count && ours != working; i++)
            convert(operands, i, working);

    if (working == FSH_BOOL && !answers_bools_in_bool(operands->name))
        working = FSH_I64;
    return rule == TEST || working == result ? expression
                                             : fsh_cast_text(operands->reader, expression, result);
}

const char *fsh_promote_as_nvfuser(FshReader *reader, const char *name, bool is_raw,
                                   FshTerm **terms, int count, const char *expression)
{
    const char *function = fsh_read_operator(name, count);
    Operands operands = {reader, function ? function : name, terms, .count = count};
    Rule rule = rule_of(operands.name, count);
    if (rule == AS_IN_FSH)
        return expression;
    g_assert(count > 0 && count <= MOST_OPERANDS);
    for (int i = 0; i < count; i++)
        if (!read_operand(&operands, i, rule == CHOICE && i == 0))
            return expression;
    return rule == FIRST ? keep_first_dtype(&operands, expression)
                         : use_common_dtype(&operands, rule, is_raw, expression);
}
