#include "kernel/print_helpers.h"

#include "kernel/names.h"
#include "kernel/print_line.h"

#define DEVICE "__device__ __forceinline__ "

// clang-format off
#define TO_F16(type, ptx_type, constraint)                                                         \
    DEVICE "f16 to_f16(" type " a) {\n"                                                            \
           "    f16 result;\n"                                                                     \
           "    asm(\"cvt.rn.f16." ptx_type " %0, %1;\" : \"=h\"(result.bits) : \"" constraint     \
           "\"(a));\n"                                                                             \
           "    return result;\n"                                                                  \
           "}\n"

#define CP_ASYNC(cache, operands, more)                                                            \
    "        asm volatile(\"cp.async." cache ".shared.global [%0], [%1], " operands ";\"\n"        \
    "                     :: \"r\"(shared_address(to)), \"l\"(from), \"n\"(bytes)" more            \
    " : \"memory\");\n"

#define COPY_ASYNC(name, parameters, operands, more)                                               \
    "template <int bytes>\n" DEVICE "void " name "(void *to, const void *from" parameters ") {\n"  \
    "    if constexpr (bytes == 16)\n" CP_ASYNC("cg", operands, more)                              \
    "    else\n" CP_ASYNC("ca", operands, more) "}\n"

#define MMA(type)                                                                                  \
    "// The warp adds a 16x16 times a 16x8 matrix to `sum`. Each lane holds a fragment of each.\n" \
    DEVICE "void mma_m16n8k16(float *sum, const " type " *left, const " type " *right) {\n"        \
    "    const unsigned *a = (const unsigned *)left, *b = (const unsigned *)right;\n"              \
    "    asm volatile(\"mma.sync.aligned.m16n8k16.row.col.f32." type "." type ".f32 \"\n"          \
    "                 \"{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};\"\n"       \
    "                 : \"+f\"(sum[0]), \"+f\"(sum[1]), \"+f\"(sum[2]), \"+f\"(sum[3])\n"          \
    "                 : \"r\"(a[0]), \"r\"(a[1]), \"r\"(a[2]), \"r\"(a[3]), \"r\"(b[0]), "         \
    "\"r\"(b[1]));\n"                                                                              \
    "}\n"

/* In the order of FshNarrowHelper. */
static const char *const narrow_helpers[FSH_DTYPE_COUNT][FSH_NARROW_HELPER_COUNT] = {
    [FSH_F16] = {
        "struct f16 { unsigned short bits; };\n",
        DEVICE "float to_float(f16 a) {\n"
        "    float result;\n"
        "    asm(\"cvt.f32.f16 %0, %1;\" : \"=f\"(result) : \"h\"(a.bits));\n"
        "    return result;\n"
        "}\n",
        TO_F16("float", "f32", "f"),
        TO_F16("double", "f64", "d"),
    },
    [FSH_BF16] = {
        "struct bf16 { unsigned short bits; };\n",
        DEVICE "float to_float(bf16 a) { return __uint_as_float((unsigned)a.bits << 16); }\n",
        DEVICE "bf16 to_bf16(float a) {\n"
        "    bf16 result;\n"
        "#if __CUDA_ARCH__ >= 800\n"
        "    asm(\"cvt.rn.bf16.f32 %0, %1;\" : \"=h\"(result.bits) : \"f\"(a));\n"
        "#else\n"
        "    const unsigned bits = __float_as_uint(a);\n"
        "    result.bits = a != a ? 0x7fff : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;\n"
        "#endif\n"
        "    return result;\n"
        "}\n",
        "// Rounding to odd first keeps the two roundings from adding up.\n"
        DEVICE "bf16 to_bf16(double a) {\n"
        "    const float cut = __double2float_rz(a);\n"
        "    return to_bf16(__uint_as_float(__float_as_uint(cut) | (cut != a)));\n"
        "}\n",
    },
};

static const struct {
    FshHelper needs;
    const char *text;
} helpers[FSH_HELPER_COUNT] = {
    [FSH_HELPER_INFINITY] = {FSH_HELPER_NONE,
        "#ifndef INFINITY\n"
        "#define INFINITY __int_as_float(0x7f800000)\n"
        "#endif\n"},
    [FSH_HELPER_NAN] = {FSH_HELPER_NONE,
        "#ifndef NAN\n"
        "#define NAN __int_as_float(0x7fffffff)\n"
        "#endif\n"},
    [FSH_HELPER_CEIL_DIV] = {FSH_HELPER_NONE,
        "template <typename Index> " DEVICE "Index ceil_div(Index a, Index b) {\n"
        "    return (a + b - 1) / b;\n"
        "}\n"},
    [FSH_HELPER_SHARED_ADDRESS] = {FSH_HELPER_NONE,
        DEVICE "unsigned shared_address(const void *p) { return __cvta_generic_to_shared(p); }\n"},
    [FSH_HELPER_COPY_ASYNC] = {FSH_HELPER_SHARED_ADDRESS,
        "// Starts a copy from global to shared memory.\n"
        COPY_ASYNC("copy_async", "", "%2", "")},
    [FSH_HELPER_COPY_ASYNC_OR_ZERO] = {FSH_HELPER_SHARED_ADDRESS,
        "// Starts a copy from global to shared memory; unless `inside`, of zeros.\n"
        COPY_ASYNC("copy_async_or_zero", ", bool inside", "%2, %3", ", \"r\"(inside ? bytes : 0)")},
    [FSH_HELPER_ASYNC_COMMIT] = {FSH_HELPER_NONE,
        DEVICE "void async_commit() { asm volatile(\"cp.async.commit_group;\" ::: \"memory\"); }\n"},
    [FSH_HELPER_ASYNC_WAIT] = {FSH_HELPER_NONE,
        "// Waits until at most `pending` of this thread's groups of copies are in flight.\n"
        "template <int pending>\n"
        DEVICE "void async_wait() {\n"
        "    asm volatile(\"cp.async.wait_group %0;\" :: \"n\"(pending) : \"memory\");\n"
        "}\n"},
    [FSH_HELPER_MMA_F16] = {FSH_HELPER_NONE, MMA("f16")},
    [FSH_HELPER_MMA_BF16] = {FSH_HELPER_NONE, MMA("bf16")},
};
// clang-format on

void fsh_need_helper(FshPrinter *printer, FshHelper helper)
{
    for (; helper != FSH_HELPER_NONE; helper = helpers[helper].needs)
        printer->needs_helper[helper] = true;
}

void fsh_need_narrow_helper(FshPrinter *printer, FshDType dtype, FshNarrowHelper helper)
{
    g_assert(narrow_helpers[dtype][helper]);
    printer->needs_narrow[dtype][FSH_NARROW_TYPE] = printer->needs_narrow[dtype][helper] = true;
    /* Only f16 has an instruction that takes a double. */
    if (helper == FSH_NARROW_FROM_DOUBLE && dtype != FSH_F16)
        printer->needs_narrow[dtype][FSH_NARROW_FROM_FLOAT] = true;
}

void fsh_put_operator_name(FshPrinter *printer, FshOperator op, FshDType dtype)
{
    const char *name = fsh_operator_info(op)->name;
    printer->needs_operator[op][dtype] = true;
    fsh_put(printer, name);
    /* Where the plain name is the C library's, or that of the operation on indices. */
    if (fsh_is_library_name(name) || op == FSH_OP_CEIL_DIV)
        fsh_put_format(printer, "_%s", fsh_dtype_name(dtype));
}

void fsh_put_load_matrix_name(FshPrinter *printer, int count, bool is_transposed)
{
    fsh_need_helper(printer, FSH_HELPER_SHARED_ADDRESS);
    printer->needs_load_matrix[count][is_transposed] = true;
    fsh_put_format(printer, "load_matrix_x%d%s", count, is_transposed ? "_transposed" : "");
}

static void put_operator(FshPrinter *printer, FshOperator op, FshDType dtype)
{
    const FshOperatorInfo *info = fsh_operator_info(op);
    const char *type = fsh_type_text(printer, dtype);
    g_autoptr(GString) body =
        g_string_new(fsh_dtype_is_real(dtype) ? info->cuda_real : info->cuda_integer);
    g_string_replace(body, "$f", dtype == FSH_F32 ? "f" : "", 0);
    g_string_replace(body, "$T", type, 0);
    g_string_replace(body, "$U", dtype == FSH_I64 ? "unsigned long long" : "unsigned", 0);

    fsh_put_format(printer, DEVICE "%s ", info->typing == FSH_TYPING_TEST ? "bool" : type);
    fsh_put_operator_name(printer, op, dtype);
    for (int i = 0; i < info->arity; i++)
        fsh_put_format(printer, "%s%s %c", i == 0 ? "(" : ", ", type, 'a' + i);
    fsh_put_lines(printer, ") {\n");
    /* One instruction instead of three. */
    bool has_instruction = dtype == FSH_F32 && (op == FSH_OP_MAXIMUM || op == FSH_OP_MINIMUM);
    if (has_instruction) {
        fsh_put_lines(printer, "#if __CUDA_ARCH__ >= 800\n");
        fsh_put_format(printer, "    asm(\"%.3s.NaN.f32 %%0, %%0, %%1;\" : \"+f\"(a) : \"f\"(b));",
                       info->name);
        fsh_put_lines(printer, "\n    return a;\n#else\n");
    }
    fsh_put_format(printer, "    return %s", body->str);
    fsh_put_lines(printer, has_instruction ? ";\n#endif\n}\n\n" : ";\n}\n\n");
}

static void put_load_matrix(FshPrinter *printer, int count, bool is_transposed)
{
    fsh_put_lines(printer, "// Each lane names one row in shared memory, and gets two halves of "
                           "each 8x8 matrix.\n");
    fsh_put(printer, DEVICE "void ");
    fsh_put_load_matrix_name(printer, count, is_transposed);
    fsh_put_lines(printer, "(void *to, const void *row) {\n"
                           "    unsigned *pairs = (unsigned *)to;\n");
    fsh_put_format(printer, "    asm volatile(\"ldmatrix.sync.aligned.m8n8.x%d%s.shared.b16 ",
                   count, is_transposed ? ".trans" : "");
    for (int i = 0; i < count; i++)
        fsh_put_format(printer, "%s%%%d", i == 0 ? "{" : ", ", i);
    fsh_put_format(printer, "}, [%%%d];\"", count);
    fsh_end_line(printer, NULL);
    for (int i = 0; i < count; i++)
        fsh_put_format(printer, "%s\"=r\"(pairs[%d])", i == 0 ? "                 : " : ", ", i);
    fsh_put_lines(printer, "\n                 : \"r\"(shared_address(row)) : \"memory\");\n}\n\n");
}

static void put_if_needed(FshPrinter *printer, bool is_needed, const char *text)
{
    if (is_needed) {
        fsh_put_lines(printer, text);
        fsh_end_line(printer, NULL);
    }
}

void fsh_put_needed_helpers(FshPrinter *printer)
{
    for (int helper = 0; helper <= FSH_HELPER_NAN; helper++)
        put_if_needed(printer, printer->needs_helper[helper], helpers[helper].text);
    for (int dtype = 0; dtype < FSH_DTYPE_COUNT; dtype++)
        for (int helper = 0; helper < FSH_NARROW_HELPER_COUNT; helper++)
            put_if_needed(printer, printer->needs_narrow[dtype][helper],
                          narrow_helpers[dtype][helper]);
    for (int helper = FSH_HELPER_NAN + 1; helper < FSH_HELPER_COUNT; helper++)
        put_if_needed(printer, printer->needs_helper[helper], helpers[helper].text);
    for (int count = 1; count <= FSH_MOST_MATRICES; count++)
        for (int is_transposed = 0; is_transposed < 2; is_transposed++)
            if (printer->needs_load_matrix[count][is_transposed])
                put_load_matrix(printer, count, is_transposed);
    for (int op = 0; op < FSH_OPERATOR_COUNT; op++)
        for (int dtype = 0; dtype < FSH_DTYPE_COUNT; dtype++)
            if (printer->needs_operator[op][dtype])
                put_operator(printer, op, dtype);
}
