/* Lists the names that C++, CUDA and the printer have taken. Each list has a space on both sides of
 * every word. */
#include "kernel/names.h"

static const char language[] =
    " alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t"
    " char32_t class co_await co_return co_yield compl concept const const_cast consteval constexpr"
    " constinit continue decltype default defined delete do double dynamic_cast else enum explicit"
    " export extern false float for friend goto if inline int long main mutable namespace new"
    " noexcept not not_eq nullptr operator or or_eq private protected public register"
    " reinterpret_cast requires restrict return short signed sizeof static static_assert"
    " static_cast std struct switch template this thread_local throw true try typedef typeid"
    " typename typeof union unsigned using virtual void volatile wchar_t while xor xor_eq"
    /* CUDA's */
    " atomicAdd blockDim blockIdx dim3 double2 float2 float4 gridDim threadIdx uint2 uint4 warpSize"
    /* the printer's */
    " async_commit async_wait bf16 copy_async copy_async_or_zero f16 mma_m16n8k16"
    " shared_address shared_memory to_bf16 to_f16 to_float"
    /* macros of the headers that nvcc includes, where no prefix or suffix below covers them */
    " BUFSIZ BYTE_ORDER CLOCKS_PER_SEC EOF FD_SETSIZE INFINITY L_ctermid L_cuserid L_tmpnam "
    "MAXFLOAT"
    " MAX_CANON MAX_INPUT NAN NFDBITS NULL NZERO PIPE_BUF P_tmpdir TIMER_ABSTIME TIME_UTC"
    " WCONTINUED WEXITED WNOHANG WNOWAIT WSTOPPED WUNTRACED assert errno linux math_errhandling"
    " offsetof stderr stdin stdout unix ";

/* Each stands for its `f` form too. */
static const char library[] =
    " abs acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh erf erfc exp exp10 "
    "exp2"
    " div expm1 fabs fdim floor fma fmax fmin fmod frexp hypot isfinite isinf isnan isnormal ldexp"
    " lgamma llrint llround log log10 log1p log2 logb lrint lround max min modf nan nearbyint"
    " nextafter pow remainder remquo rint round rsqrt scalbn signbit sin sincos sinh sqrt tan tanh"
    " tgamma trunc ";

static const char *const prefixes[] = {
    "ADJ_", "CLOCK_",  "CUDA",  "CU_",  "EXIT_", "FP_",     "HUGE_VAL",    "MATH_ERR",
    "MOD_", "M_1_PI",  "M_2_",  "M_E",  "M_LN",  "M_LOG",   "M_PI",        "M_SQRT",
    "NL_",  "PTHREAD", "SEEK_", "SNAN", "STA_",  "RENAME_", "load_matrix", "cuda",
};
static const char *const suffixes[] = {"_BIT", "_ENDIAN", "_MAX", "_MIN", "_WIDTH"};

static bool is_listed(const char *list, const char *name, size_t length)
{
    for (const char *at = strchr(list + 1, name[0]); at; at = strchr(at + 1, name[0]))
        if (at[-1] == ' ' && strncmp(at, name, length) == 0 && at[length] == ' ')
            return true;
    return false;
}

bool fsh_is_library_name(const char *name)
{
    size_t length = strlen(name);
    return is_listed(library, name, length) ||
           (name[length - 1] == 'f' && is_listed(library, name, length - 1));
}

/* `sigmoid`, or `abs_i32` where the C library has the plain name. */
static bool names_an_operator(const char *name)
{
    for (int op = 0; op < FSH_OPERATOR_COUNT; op++) {
        const char *stem = fsh_operator_info(op)->name;
        if (name[0] != stem[0] || !g_str_has_prefix(name, stem))
            continue;
        const char *rest = name + strlen(stem);
        for (int dtype = 0; rest[0] == '_' && dtype < FSH_DTYPE_COUNT; dtype++)
            if (strcmp(rest + 1, fsh_dtype_name(dtype)) == 0)
                return true;
        if (!rest[0])
            return true;
    }
    return false;
}

bool fsh_is_reserved_name(const char *name)
{
    if (!name[0] || name[0] == '_')
        return true;
    if (g_str_has_suffix(name, "_"))
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++)
        if (g_str_has_prefix(name, prefixes[i]))
            return true;
    for (size_t i = 0; i < G_N_ELEMENTS(suffixes); i++)
        if (g_str_has_suffix(name, suffixes[i]))
            return true;
    return is_listed(language, name, strlen(name)) || fsh_is_library_name(name) ||
           names_an_operator(name);
}
