/* The tables of nvFuser's words. */
#include "nvfuser/spelling.h"

#include "base/word.h"
#include "ir/notation.h"
#include "nvfuser/syntax/lexeme.h"

static const struct {
    const char *nvfuser, *python, *cpp, *others;
} dtypes[FSH_DTYPE_COUNT] = {
    [FSH_BOOL] = {"Bool", "bool", "kBool", ""},
    [FSH_I32] = {"Int32", "int32", "kInt", "int int32_t"},
    [FSH_I64] = {"Int", "int64", "kLong", "Index long int64_t nvfuser_index_t kInt64"},
    [FSH_F16] = {"Half", "float16", "kHalf", "half __half kFloat16"},
    [FSH_BF16] = {"BFloat16", "bfloat16", "kBFloat16", "__bfloat"},
    [FSH_F32] = {"Float", "float32", "kFloat", "float kFloat32"},
    [FSH_F64] = {"Double", "float64", "kDouble", "double kFloat64"},
};

static const struct {
    const char *cpp, *python, *dump;
} parallel_types[] = {
    [FSH_SERIAL] = {"Serial", "serial", "S"},
    [FSH_BIDX] = {"BIDx", "grid_x", "blockIdx.x"},
    [FSH_BIDY] = {"BIDy", "grid_y", "blockIdx.y"},
    [FSH_BIDZ] = {"BIDz", "grid_z", "blockIdx.z"},
    [FSH_TIDX] = {"TIDx", "block_x", "threadIdx.x"},
    [FSH_TIDY] = {"TIDy", "block_y", "threadIdx.y"},
    [FSH_TIDZ] = {"TIDz", "block_z", "threadIdx.z"},
    [FSH_VECTORIZE] = {"Vectorize", "vectorize", "V"},
    [FSH_UNROLL] = {"Unroll", "unroll", "UR U"},
    [FSH_UNSWITCH] = {"Unswitch", "unswitch", "US"},
    [FSH_BULK] = {"Bulk", "tma", "B"},
    [FSH_GROUP] = {"Group", NULL, "G"},
};

static const struct {
    const char *cpp, *python;
} copy_kinds[] = {
    [FSH_COPY_PLAIN] = {"Set", "set"},
    [FSH_COPY_SEGMENT_SET] = {"SegmenterSet", NULL},
    [FSH_COPY_CP_ASYNC] = {"CpAsync", "cp_async"},
    [FSH_COPY_CP_ASYNC_BULK] = {"CpAsyncBulk", NULL},
    [FSH_COPY_TENSOR_TILE] = {"CpAsyncBulkTensorTile", "tma"},
    [FSH_COPY_LD_MATRIX] = {"LdMatrix", "load_matrix"},
    [FSH_COPY_ST_MATRIX] = {"StMatrix", NULL},
    [FSH_COPY_LD_TMEM] = {"LdTMem", NULL},
    [FSH_COPY_ST_TMEM] = {"StTMem", NULL},
};

/* Python's are fsh's. */
static const char *const cpp_cache_ops[] = {
    [FSH_CACHE_DEFAULT] = "Unspecified",
    [FSH_CACHE_ALL_LEVELS] = "AllLevels",
    [FSH_CACHE_STREAMING] = "Streaming",
    [FSH_CACHE_GLOBAL] = "Global",
};

/* The logical ones are for bools alone. */
static const struct {
    FshOperator op;
    const char *cpp, *others;
} reductions[] = {
    {FSH_OP_ADD, "Add", "add"},
    {FSH_OP_MUL, "Mul", "mul"},
    {FSH_OP_MAXIMUM, "Max", "max LogicalOr Or"},
    {FSH_OP_MINIMUM, "Min", "min LogicalAnd And"},
    {FSH_OP_FMAX, "FMax", "fmax fmaxf"},
    {FSH_OP_FMIN, "FMin", "fmin fminf"},
};

/* Every other operator has fsh's name there too. nvFuser's `div` truncates integers. */
static const struct {
    const char *function;
    int arity;
    const char *words;
} operators[] = {
    {"neg", 1, "-"},
    {"abs", 1, "fabs"},
    {"round", 1, "nearbyint"},
    {"logical_not", 1, "! not notOp"},
    {"bitwise_not", 1, "~"},
    {"add", 2, "+"},
    {"sub", 2, "-"},
    {"mul", 2, "*"},
    {"trunc_div", 2, "/ div Div"},
    {"div", 2, "truediv"},
    {"fmod", 2, "% mod Mod"},
    {"pow", 2, "**"},
    {"maximum", 2, "max Max"},
    {"minimum", 2, "min Min"},
    {"lt", 2, "<"},
    {"le", 2, "<="},
    {"gt", 2, ">"},
    {"ge", 2, ">="},
    {"eq", 2, "=="},
    {"ne", 2, "!="},
    {"logical_and", 2, "&& andOp And"},
    {"logical_or", 2, "|| orOp Or"},
    {"bitwise_and", 2, "&"},
    {"bitwise_or", 2, "|"},
    {"bitwise_xor", 2, "^ xorOp Xor"},
    {"bitwise_left_shift", 2, "<< Lshift"},
    {"bitwise_right_shift", 2, ">> Rshift"},
};

/* Element-wise operations that fsh writes with its own. Its `sign` keeps a NaN, and nvFuser's not.
 */
static const struct {
    const char *words;
    int arity;
    const char *form;
} forms[] = {
    {"real", 1, "set($0)"},
    {"frac Frac", 1, "sub($0, trunc($0))"},
    {"isfinite", 1, "lt(abs($0), inf)"},
    {"isposinf", 1, "eq($0, inf)"},
    {"isneginf", 1, "eq($0, -inf)"},
    {"isreal", 1, "eq($0, $0) | isnan($0)"},
    {"signbit", 1, "lt($0, 0) | lt(reciprocal($0), 0)"},
    {"sign", 1, "where(gt($0, 0.0), 1.0, where(lt($0, 0.0), -1.0, 0.0))"},
    {"threshold", 3, "where(le($0, $1), $2, $0)"},
    {"lerp", 3, "where(lt($2, 0.5), $0 + $2 * ($1 - $0), $1 - ($1 - $0) * (1 - $2))"},
    {"add_alpha", 3, "$0 + $1 * $2"},
    {"sub_alpha", 3, "$0 - $1 * $2"},
    {"addcmul", 4, "$0 + $1 * ($2 * $3)"},
};

bool fsh_read_dtype(const char *word, FshDType *dtype)
{
    for (*dtype = 0; *dtype < FSH_DTYPE_COUNT; ++*dtype)
        if (dtypes[*dtype].nvfuser &&
            (!strcmp(word, dtypes[*dtype].nvfuser) || !strcmp(word, dtypes[*dtype].python) ||
             !strcmp(word, dtypes[*dtype].cpp) || fsh_is_among(word, dtypes[*dtype].others)))
            return true;
    *dtype = FSH_F32;
    return false;
}

bool fsh_read_parallel_type(const char *word, FshParallelType *type)
{
    for (*type = 0; *type < (FshParallelType)FSH_PARALLEL_TYPE_COUNT; ++*type)
        if (!strcmp(word, parallel_types[*type].cpp) ||
            !g_strcmp0(word, parallel_types[*type].python) ||
            fsh_is_among(word, parallel_types[*type].dump))
            return true;
    *type = FSH_SERIAL;
    return false;
}

bool fsh_read_copy_kind(const char *word, FshCopyKind *kind)
{
    for (size_t i = 0; i < G_N_ELEMENTS(copy_kinds); i++)
        if (!strcmp(word, copy_kinds[i].cpp) || !g_strcmp0(word, copy_kinds[i].python)) {
            *kind = (FshCopyKind)i;
            return true;
        }
    return false;
}

bool fsh_read_cache_op(const char *word, FshCacheOp *cache)
{
    int found = fsh_find_word(word, cpp_cache_ops, G_N_ELEMENTS(cpp_cache_ops));
    if (found >= 0)
        *cache = (FshCacheOp)found;
    return found >= 0;
}

bool fsh_read_reduction(const char *word, FshOperator *op)
{
    for (size_t i = 0; i < G_N_ELEMENTS(reductions); i++)
        if (!strcmp(word, reductions[i].cpp) || fsh_is_among(word, reductions[i].others)) {
            *op = reductions[i].op;
            return true;
        }
    return false;
}

bool fsh_is_identity(FshOperator op, FshValue value, FshDType dtype)
{
    FshValue identity = fsh_operator_identity(op, dtype);
    value = fsh_value_cast(value, dtype);
    return fsh_dtype_is_real(dtype) ? value.real == identity.real
                                    : value.integer == identity.integer;
}

const char *fsh_read_operator(const char *word, int arity)
{
    for (size_t i = 0; i < G_N_ELEMENTS(operators); i++)
        if (operators[i].arity == arity && fsh_is_among(word, operators[i].words))
            return operators[i].function;
    for (FshOperator op = 0; (int)op < FSH_FIRST_KERNEL_OPERATOR; op++) {
        const FshOperatorInfo *info = fsh_operator_info(op);
        if (info->arity == arity && op != FSH_OP_CAST && fsh_same_word(word, info->name))
            return info->name;
    }
    return NULL;
}

const char *fsh_read_elementwise(FshArena *arena, const char *word, int arity)
{
    for (size_t i = 0; i < G_N_ELEMENTS(forms); i++)
        if (forms[i].arity == arity && fsh_is_among(word, forms[i].words))
            return forms[i].form;
    const char *function = fsh_read_operator(word, arity);
    return function ? fsh_arena_printf(arena, "%s(%.*s)", function, 4 * arity - 2, "$0, $1, $2")
                    : NULL;
}

const char *fsh_spell_dtype(FshDType dtype)
{
    return dtypes[dtype].nvfuser;
}

const char *fsh_spell_torch_dtype(FshDType dtype, FshPasteKind kind)
{
    return kind == FSH_PASTE_CPP ? dtypes[dtype].cpp : dtypes[dtype].python;
}

const char *fsh_spell_parallel_type(FshParallelType type, FshPasteKind kind)
{
    return kind == FSH_PASTE_CPP ? parallel_types[type].cpp : parallel_types[type].python;
}

const char *fsh_spell_copy_kind(FshCopyKind copy, FshPasteKind kind)
{
    return kind == FSH_PASTE_CPP ? copy_kinds[copy].cpp : copy_kinds[copy].python;
}

const char *fsh_spell_cache_op(FshCacheOp cache, FshPasteKind kind)
{
    return kind == FSH_PASTE_CPP ? cpp_cache_ops[cache] : fsh_cache_op_names[cache];
}

const char *fsh_spell_reduction(FshOperator op)
{
    for (size_t i = 0; i < G_N_ELEMENTS(reductions); i++)
        if (reductions[i].op == op)
            return reductions[i].cpp;
    g_assert_not_reached();
}

FshStep fsh_copy_kind_step(const char *name, FshCopyKind kind, FshCacheOp cache)
{
    return (FshStep){FSH_STEP_COPY_KIND, name, .choice = kind,
                     .hint = cache == fsh_usual_cache_op(kind) ? FSH_CACHE_DEFAULT : cache};
}

const char *fsh_spell_number(FshArena *arena, FshValue value)
{
    /* The least integer has no literal, here or in C++. */
    bool is_least = !fsh_dtype_is_real(value.dtype) && value.integer == INT64_MIN;
    return is_least ? "~9223372036854775807" : fsh_value_text(arena, value);
}
