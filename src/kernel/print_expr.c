/* Expressions as CUDA, with only the brackets and casts that C or a careful reader needs.
 *
 * Three things have another type in C than in the IR: threadIdx.x and its kin are unsigned, a small
 * i64 literal is an int, and arithmetic on bools yields an int. They are left as they are in a
 * "loose" place, where the difference cannot show, and cast elsewhere. */
#include "kernel/print_expr.h"

#include "kernel/build.h"
#include "kernel/print_helpers.h"
#include "kernel/print_line.h"

enum { MOST_OPERATIONS_SHOWN = 1000 };

typedef enum {
    ANY,
    CHOICE,
    LOGICAL_OR,
    LOGICAL_AND,
    BIT_OR,
    BIT_XOR,
    BIT_AND,
    EQUALITY,
    ORDER,
    SHIFT,
    SUM,
    PRODUCT,
    PREFIX,
} Precedence;

typedef struct {
    const char *symbol;
    Precedence precedence;
    Precedence mixed; /* what an operand with another operator needs, to go without brackets */
} Infix;

static const Infix infixes[] = {
    {"+", SUM, SUM},
    {"-", SUM, SUM},
    {"*", PRODUCT, PRODUCT},
    {"/", PRODUCT, PRODUCT},
    {"%", PRODUCT, PRODUCT},
    {"<<", SHIFT, PREFIX},
    {">>", SHIFT, PREFIX},
    {"<", ORDER, SUM},
    {"<=", ORDER, SUM},
    {">", ORDER, SUM},
    {">=", ORDER, SUM},
    {"==", EQUALITY, SUM},
    {"!=", EQUALITY, SUM},
    {"&", BIT_AND, PREFIX},
    {"^", BIT_XOR, PREFIX},
    {"|", BIT_OR, PREFIX},
    {"&&", LOGICAL_AND, EQUALITY},
    {"||", LOGICAL_OR, EQUALITY},
};

static void put_expr(FshPrinter *printer, const FshExpr *expr, Precedence least, bool is_loose);

static const Infix *find_infix(const char *spelling)
{
    for (size_t i = 0; i < G_N_ELEMENTS(infixes); i++)
        if (strcmp(infixes[i].symbol, spelling) == 0)
            return &infixes[i];
    return NULL;
}

static bool is_hardware(const FshExpr *expr)
{
    return expr->kind == FSH_EXPR_HARDWARE_INDEX || expr->kind == FSH_EXPR_HARDWARE_SIZE;
}

static bool is_never_negative(const FshExpr *expr)
{
    return is_hardware(expr) || (expr->is_stable && expr->least >= 0);
}

static bool may_be_narrow(const FshExpr *expr)
{
    return expr->kind == FSH_EXPR_CONSTANT || is_hardware(expr);
}

static void open_bracket(FshPrinter *printer, Precedence own, Precedence least)
{
    if (own < least)
        fsh_put(printer, "(");
}

static void close_bracket(FshPrinter *printer, Precedence own, Precedence least)
{
    if (own < least)
        fsh_put(printer, ")");
}

static void put_hardware(FshPrinter *printer, const FshExpr *expr, bool is_loose)
{
    bool is_block = fsh_is_block_type(expr->hardware);
    const char *index = is_block ? "blockIdx" : "threadIdx";
    const char *size = is_block ? "gridDim" : "blockDim";
    if (!is_loose && !printer->is_prose)
        fsh_put_format(printer, "(%s)", fsh_type_text(printer, expr->dtype));
    fsh_put_format(printer, "%s.%c", expr->kind == FSH_EXPR_HARDWARE_INDEX ? index : size,
                   "xyz"[expr->hardware - (is_block ? FSH_BIDX : FSH_TIDX)]);
}

static void put_load(FshPrinter *printer, const FshExpr *expr)
{
    const FshBuffer *buffer = expr->access.buffer;
    /* C++ will not copy a volatile struct. */
    bool is_rebuilt = buffer->is_volatile && fsh_dtype_is_narrow(buffer->dtype);
    fsh_note_use(printer, buffer, (FshBufferUse){.is_read = true});
    if (is_rebuilt)
        fsh_put_format(printer, "%s{", fsh_type_text(printer, buffer->dtype));
    fsh_put_element(printer, &expr->access);
    if (is_rebuilt)
        fsh_put(printer, ".bits}");
}

/* `operand` as a float, or as a double if `wants_double`. */
static void put_widened(FshPrinter *printer, const FshExpr *operand, bool wants_double)
{
    if (wants_double && operand->dtype != FSH_F64)
        fsh_put(printer, "(double)");
    else if (!wants_double && !fsh_dtype_is_real(operand->dtype))
        fsh_put(printer, "(float)");
    if (!fsh_dtype_is_narrow(operand->dtype)) {
        bool is_as_wanted = operand->dtype == (wants_double ? FSH_F64 : FSH_F32);
        put_expr(printer, operand, is_as_wanted ? ANY : PREFIX, false);
        return;
    }
    fsh_need_narrow_helper(printer, operand->dtype, FSH_NARROW_TO_FLOAT);
    fsh_put(printer, "to_float(");
    fsh_put_argument(printer, operand);
    fsh_put(printer, ")");
}

static void put_cast_to_narrow(FshPrinter *printer, const FshExpr *operand, FshDType dtype)
{
    /* A float cannot hold these, and rounding twice could be off by one. */
    bool is_double = operand->dtype != FSH_F32 && fsh_dtype_bytes(operand->dtype) >= 4;
    fsh_need_narrow_helper(printer, dtype,
                           is_double ? FSH_NARROW_FROM_DOUBLE : FSH_NARROW_FROM_FLOAT);
    fsh_put_format(printer, "to_%s(", fsh_type_text(printer, dtype));
    put_widened(printer, operand, is_double);
    fsh_put(printer, ")");
}

static void put_cast(FshPrinter *printer, const FshExpr *operand, FshDType dtype)
{
    if (fsh_dtype_is_narrow(dtype)) {
        put_cast_to_narrow(printer, operand, dtype);
    } else if (fsh_dtype_is_real(operand->dtype) && !fsh_dtype_is_real(dtype) &&
               dtype != FSH_BOOL) {
        /* These saturate, where C's cast is undefined. */
        bool is_double = operand->dtype == FSH_F64;
        fsh_put_format(printer, "__%s2%s%s_rz(", is_double ? "double" : "float",
                       fsh_dtype_is_unsigned(dtype) ? "u" : "",
                       fsh_dtype_bytes(dtype) == 4 ? "int" : "ll");
        put_widened(printer, operand, is_double);
        fsh_put(printer, ")");
    } else if (fsh_dtype_is_narrow(operand->dtype)) {
        if (dtype == FSH_BOOL)
            fsh_put(printer, "(bool)");
        put_widened(printer, operand, dtype == FSH_F64);
    } else {
        fsh_put_format(printer, "(%s)", fsh_type_text(printer, dtype));
        put_expr(printer, operand, PREFIX, is_hardware(operand));
    }
}

static void put_prefix(FshPrinter *printer, const char *symbol, const FshExpr *operand)
{
    fsh_put(printer, symbol);
    size_t start = printer->line->len;
    put_expr(printer, operand, PREFIX, symbol[0] == '!');
    if (symbol[0] == '-' && printer->line->str[start] == '-') {
        g_string_insert_c(printer->line, (gssize)start, '(');
        fsh_put(printer, ")");
    }
}

static bool is_operand_loose(const FshExpr *expr, const Infix *infix, int side, bool is_loose)
{
    const FshExpr *left = expr->operands[0];
    const FshExpr *right = expr->operands[1];
    if (left->dtype == FSH_BOOL)
        return infix->precedence <= LOGICAL_AND;
    if (fsh_dtype_is_unsigned(left->dtype))
        return false;
    if (left->dtype == FSH_I64)
        return side == 1 || !may_be_narrow(right);
    bool is_unsigned_alike = is_never_negative(left) && is_never_negative(right);
    if (expr->dtype == FSH_BOOL)
        return is_unsigned_alike;
    return is_loose && (is_unsigned_alike || (expr->op != FSH_OP_DIV && expr->op != FSH_OP_FMOD));
}

static bool has_operator(const FshExpr *expr, FshOperator op)
{
    return expr->kind == FSH_EXPR_OPERATION && expr->op == op;
}

static bool is_negative_constant(const FshExpr *expr)
{
    if (expr->kind != FSH_EXPR_CONSTANT)
        return false;
    if (fsh_dtype_is_real(expr->dtype))
        return expr->value.real < 0;
    return expr->value.integer < 0 && expr->value.integer > INT32_MIN;
}

static void put_infix(FshPrinter *printer, const FshExpr *expr, const Infix *infix, bool is_loose)
{
    const FshExpr *left = expr->operands[0];
    const FshExpr *right = expr->operands[1];
    bool chains = has_operator(left, expr->op) && infix->precedence < EQUALITY;
    put_expr(printer, left, chains ? infix->precedence : infix->mixed,
             is_operand_loose(expr, infix, 0, is_loose));

    if (expr->op == FSH_OP_ADD && is_negative_constant(right)) {
        fsh_put(printer, " - ");
        size_t sign = printer->line->len;
        fsh_put_literal(printer, right->value, false);
        g_string_erase(printer->line, (gssize)sign, 1);
        return;
    }
    fsh_put_format(printer, " %s ", infix->symbol);
    bool regroups = (infix->precedence <= LOGICAL_AND && has_operator(right, expr->op)) ||
                    (expr->op == FSH_OP_ADD && expr->dtype == FSH_I32);
    Precedence tighter = MAX(infix->mixed, infix->precedence + 1);
    put_expr(printer, right, regroups ? infix->precedence : tighter,
             is_operand_loose(expr, infix, 1, is_loose));
}

static void put_choice(FshPrinter *printer, const FshExpr *expr, bool is_loose)
{
    bool are_sides_loose = is_loose && expr->dtype != FSH_I64;
    put_expr(printer, expr->operands[0], LOGICAL_OR, true);
    fsh_put(printer, " ? ");
    put_expr(printer, expr->operands[1], LOGICAL_OR, are_sides_loose);
    fsh_put(printer, " : ");
    put_expr(printer, expr->operands[2], CHOICE, are_sides_loose);
}

/* Indices neither overflow nor divide by zero, so C's own operators serve them. */
static const char *const index_spellings[FSH_OPERATOR_COUNT] = {
    [FSH_OP_ADD] = "+", [FSH_OP_SUB] = "-",  [FSH_OP_MUL] = "*",
    [FSH_OP_DIV] = "/", [FSH_OP_FMOD] = "%", [FSH_OP_CEIL_DIV] = "ceil_div",
};

const char *fsh_cuda_spelling(const FshExpr *expr)
{
    const FshOperatorInfo *info = fsh_operator_info(expr->op);
    if (fsh_dtype_is_real(expr->operands[0]->dtype))
        return info->cuda_real;
    if (fsh_dtype_is_unsigned(expr->operands[0]->dtype) && fsh_unsigned_spelling(expr->op))
        return fsh_unsigned_spelling(expr->op);
    return expr->is_index_operation && index_spellings[expr->op] ? index_spellings[expr->op]
                                                                 : info->cuda_integer;
}

static void put_call(FshPrinter *printer, const FshExpr *expr, const char *spelling)
{
    FshDType dtype = expr->operands[0]->dtype;
    if (spelling && spelling == index_spellings[FSH_OP_CEIL_DIV])
        fsh_need_helper(printer, FSH_HELPER_CEIL_DIV);
    if (spelling && !strpbrk(spelling, " ("))
        fsh_put_format(printer, "%s%s", spelling, dtype == FSH_F32 ? "f" : "");
    else
        fsh_put_operator_name(printer, expr->op, dtype);
    for (int i = 0; i < fsh_operator_info(expr->op)->arity; i++) {
        fsh_put(printer, i == 0 ? "(" : ", ");
        fsh_put_argument(printer, expr->operands[i]);
    }
    fsh_put(printer, ")");
}

/* Whether C's operator yields an int where the IR has a bool. */
static bool widens_bools(const FshExpr *expr, bool is_loose)
{
    FshTyping typing = fsh_operator_info(expr->op)->typing;
    return expr->dtype == FSH_BOOL && !is_loose &&
           (typing == FSH_TYPING_ARITHMETIC || typing == FSH_TYPING_BITWISE);
}

static void put_operation(FshPrinter *printer, const FshExpr *expr, Precedence least, bool is_loose)
{
    const FshOperatorInfo *info = fsh_operator_info(expr->op);
    const FshExpr *first = expr->operands[0];
    const char *spelling = fsh_cuda_spelling(expr);
    const Infix *infix = spelling && info->arity == 2 ? find_infix(spelling) : NULL;

    if (expr->op == FSH_OP_CAST && first->dtype != expr->dtype) {
        put_cast(printer, first, expr->dtype);
    } else if (spelling && !spelling[0]) {
        put_expr(printer, first, least, is_loose && first->dtype != FSH_I64);
    } else if (expr->op == FSH_OP_WHERE) {
        open_bracket(printer, CHOICE, least);
        put_choice(printer, expr, is_loose);
        close_bracket(printer, CHOICE, least);
    } else if (expr->op == FSH_OP_BIT_NOT && expr->dtype == FSH_BOOL) {
        put_prefix(printer, "!", first);
    } else if (!spelling || (!infix && spelling[1])) {
        put_call(printer, expr, spelling);
    } else if (widens_bools(expr, is_loose)) {
        fsh_put(printer, "(bool)");
        put_operation(printer, expr, PREFIX, true);
    } else if (infix) {
        open_bracket(printer, infix->precedence, least);
        put_infix(printer, expr, infix, is_loose);
        close_bracket(printer, infix->precedence, least);
    } else {
        put_prefix(printer, spelling, first);
    }
}

static void put_expr(FshPrinter *printer, const FshExpr *expr, Precedence least, bool is_loose)
{
    switch (expr->kind) {
    case FSH_EXPR_CONSTANT:
        fsh_put_literal(printer, expr->value, !is_loose && !printer->is_prose);
        break;
    case FSH_EXPR_VARIABLE:
        fsh_put(printer, expr->variable->name);
        break;
    case FSH_EXPR_HARDWARE_INDEX:
    case FSH_EXPR_HARDWARE_SIZE:
        put_hardware(printer, expr, is_loose);
        break;
    case FSH_EXPR_LOAD:
        put_load(printer, expr);
        break;
    case FSH_EXPR_OPERATION:
        if (printer->abridges && expr->operation_count > MOST_OPERATIONS_SHOWN)
            fsh_put(printer, "(too long to write out)");
        else
            put_operation(printer, expr, least, is_loose);
        break;
    }
}

void fsh_put_value(FshPrinter *printer, const FshExpr *expr)
{
    put_expr(printer, expr, ANY, true);
}

void fsh_put_argument(FshPrinter *printer, const FshExpr *expr)
{
    put_expr(printer, expr, ANY, false);
}

void fsh_put_element(FshPrinter *printer, const FshAccess *access)
{
    fsh_put(printer, access->buffer->name);
    if (access->buffer->is_scalar)
        return;
    fsh_put(printer, "[");
    /* An index that is used is not negative, so it may be unsigned. */
    fsh_put_value(printer, access->index);
    fsh_put(printer, "]");
}

void fsh_note_use(FshPrinter *printer, const FshBuffer *buffer, FshBufferUse use)
{
    if (!printer->uses)
        return;
    if (buffer->role == FSH_BUFFER_VIEW)
        fsh_note_use(printer, buffer->storage, use);
    printer->uses[buffer->id].is_read |= use.is_read;
    printer->uses[buffer->id].is_written |= use.is_written;
}

const char *fsh_expr_text(FshArena *arena, const FshExpr *expr)
{
    g_autoptr(GString) line = g_string_new(NULL);
    FshPrinter printer = {.arena = arena, .line = line, .is_prose = true, .abridges = true};
    fsh_put_value(&printer, expr);
    return fsh_arena_strdup(arena, line->str);
}
