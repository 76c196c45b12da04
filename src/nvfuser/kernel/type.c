#include "nvfuser/kernel/type.h"

#include "base/limits.h"
#include "nvfuser/kernel/cursor.h"
#include "nvfuser/kernel/expression.h"
#include "nvfuser/kernel/operand.h"
#include "nvfuser/kernel/scope.h"

enum { LONGEST_ARRAY = 1 << 24 };

static const char qualifiers[] =
    "const constexpr volatile extern __shared__ __grid_constant__ __restrict__ alignas";

static const struct {
    const char *words;
    FshNvTypeKind kind;
} kinds[] = {
    {"void char", FSH_NV_TYPE_BYTES},
    {"auto", FSH_NV_TYPE_AUTO},
    {"Array", FSH_NV_TYPE_ARRAY},
    {"Tensor", FSH_NV_TYPE_TENSOR},
    {"CpuScalarTensor", FSH_NV_TYPE_HOST_SCALAR},
    {"dim3 DefaultBlockDim", FSH_NV_TYPE_DIM3},
};

bool fsh_nv_dtype(const char *word, FshDType index_dtype, FshDType *dtype)
{
    for (*dtype = 0; *dtype < FSH_DTYPE_COUNT; ++*dtype)
        if (strcmp(word, fsh_dtypes[*dtype].dump_name) == 0)
            return true;
    bool is_index = strcmp(word, "nvfuser_index_t") == 0;
    *dtype = is_index         ? index_dtype
             : word[0] == 'u' ? FSH_U32
             : word[0] == 'l' ? FSH_I64
             : word[0] == 's' ? FSH_U64
                              : FSH_I32;
    return is_index || fsh_is_among(word, "int32_t unsigned long size_t");
}

static bool find_type(const FshNvTranslator *reader, const char *word, FshNvType *type)
{
    const FshNvOperand *bound = fsh_nv_lookup(reader, word);
    if (bound) {
        if (bound->kind == FSH_NV_IS_TYPE)
            *type = *bound->type;
        return bound->kind == FSH_NV_IS_TYPE;
    }
    *type = (FshNvType){.name = word};
    if (fsh_nv_dtype(word, reader->source->index_dtype, &type->dtype))
        return true;
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        type->kind = kinds[i].kind;
        if (fsh_is_among(word, kinds[i].words))
            return true;
    }
    return false;
}

bool fsh_nv_sees_type(const FshNvTranslator *reader)
{
    FshNvType type;
    return !reader->error && reader->at->kind == FSH_LEXEME_NAME &&
           (find_type(reader, reader->at->text, &type) ||
            fsh_is_among(reader->at->text, qualifiers));
}

static void read_qualifiers(FshNvTranslator *reader, bool *is_const, bool *is_shared)
{
    while (!reader->error && reader->at->kind == FSH_LEXEME_NAME &&
           fsh_is_among(reader->at->text, qualifiers)) {
        const char *word = reader->at++->text;
        *is_const |= g_str_has_prefix(word, "const");
        *is_shared |= strcmp(word, "__shared__") == 0;
        if (strcmp(word, "alignas") == 0)
            fsh_nv_skip_brackets(reader, "(");
    }
}

static int64_t bounded(FshNvTranslator *reader, FshNvOperand operand, int64_t least, int64_t most,
                       const char *what)
{
    int64_t value = fsh_nv_constant(reader, operand, what);
    if (value >= least && value <= most)
        return value;
    fsh_nv_fail(reader, reader->at - 1, "%s must be from %" PRId64 " to %" PRId64 ", not %" PRId64,
                what, least, most, value);
    return least;
}

static void read_arguments(FshNvTranslator *reader, const FshLexeme *at, FshNvType *type)
{
    FshNvOperandList given = fsh_nv_template_arguments(reader);
    bool has_numbers = type->kind != FSH_NV_TYPE_HOST_SCALAR;
    const FshNvType *element =
        given.count > 0 && given.items[0].kind == FSH_NV_IS_TYPE ? given.items[0].type : NULL;
    if (!element || element->kind != FSH_NV_TYPE_SCALAR || element->is_pointer ||
        (has_numbers ? given.count < 2 || given.count > 3 : given.count != 1)) {
        fsh_nv_fail(reader, at, "`%s` has the wrong template arguments", at->text);
        return;
    }
    type->dtype = element->dtype;
    type->name = element->name;
    if (type->kind == FSH_NV_TYPE_ARRAY) {
        type->length = bounded(reader, given.items[1], 0, LONGEST_ARRAY, "an array's length");
    } else if (has_numbers) {
        type->rank = (int)bounded(reader, given.items[1], 0, FSH_MAX_RANK, "a rank");
        type->stride_count = (int)bounded(reader, FSH_LAST(given), 0, FSH_MAX_RANK, "a rank");
    }
}

/* The rest of `unsigned int`, `long long` or `unsigned long long`. */
static void read_more_words(FshNvTranslator *reader, FshNvType *type)
{
    while (fsh_nv_takes(reader, "long"))
        type->dtype = fsh_dtype_is_unsigned(type->dtype) ? FSH_U64 : FSH_I64;
    fsh_nv_takes(reader, "int");
}

FshNvType fsh_nv_type(FshNvTranslator *reader)
{
    bool is_const = false;
    bool is_shared = false;
    read_qualifiers(reader, &is_const, &is_shared);
    const FshLexeme *at = reader->at;
    const char *name = fsh_nv_name(reader);
    FshNvType type;
    if (!find_type(reader, name, &type)) {
        fsh_nv_refuse(reader, at, name);
        return (FshNvType){.dtype = FSH_I32, .name = name};
    }
    if (fsh_is_among(name, "Array Tensor CpuScalarTensor"))
        read_arguments(reader, at, &type);
    else if (fsh_is_among(name, "unsigned long"))
        read_more_words(reader, &type);
    type.is_pointer |= fsh_nv_takes(reader, "*");
    read_qualifiers(reader, &is_const, &is_shared);
    type.is_reference = fsh_nv_takes(reader, "&");
    type.is_const = is_const;
    type.is_shared = is_shared;
    if (type.kind == FSH_NV_TYPE_SCALAR && !type.is_pointer && fsh_nv_sees(reader, "(") &&
        fsh_lexeme_is(reader->at + 1, "*") && fsh_lexeme_is(reader->at + 2, ")")) {
        reader->at += 3;
        fsh_nv_expect(reader, "[");
        type.kind = FSH_NV_TYPE_ARRAY;
        type.is_pointer = true;
        type.length =
            bounded(reader, fsh_nv_expression(reader), 1, LONGEST_ARRAY, "an array's length");
        fsh_nv_expect(reader, "]");
    }
    return type;
}
