#include "nvfuser/identifier.h"

#include "nvfuser/syntax/lexeme.h"

static const char ending[] = "_fsh";

/* Keywords, then what an export says, then what an import gives a meaning of its own. */
static const char python_words[] =
    "False None True and as assert async await break class continue def del elif else except "
    "finally for from global if import in is lambda nonlocal not or pass raise return try while "
    "with yield __debug__ match case type print exec "
    "fd torch inputs float getattr CacheOp DataType FusionDefinition LoadStoreOpType MemoryType "
    "ParallelType nvfuser_fusion "
    "self fusion ops sched";

/* Keywords, then macros in lower case, then what an export says. */
static const char cpp_words[] =
    "alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t "
    "char32_t class co_await co_return co_yield compl concept const const_cast consteval constexpr "
    "constinit continue decltype default delete do double dynamic_cast else enum explicit export "
    "extern false float for friend goto if inline int long mutable namespace new noexcept not "
    "not_eq nullptr operator or or_eq private protected public register reinterpret_cast requires "
    "return short signed sizeof static static_assert static_cast struct switch template this "
    "thread_local throw true try typedef typeid typename typeof union unsigned using virtual void "
    "volatile wchar_t while xor xor_eq "
    "assert errno linux unix stdin stdout stderr major minor "
    "allocation executor fg fusion inputs options outputs propagator selector std at int64_t "
    "scheduler_utils Fusion Slice Val Welford broadcast cat embedding_fwd expand full gather iota "
    "linear matmul max min mod normal pad permute prod rand reshape scan sdpfa_bwd sdpfa_fwd "
    "segment_set select size slice squeeze sum uniform "
    "fd ops sched";

/* nvFuser's types and functions have a capital after a small letter, and macros are in capitals:
 * TensorView, castOp, NAN and M_PI, but not T0, Y_1 or Out. */
static bool looks_taken_in_cpp(const char *name)
{
    int capitals = 0;
    bool has_small = false;
    for (const char *at = name; *at; at++) {
        if (g_ascii_isupper(*at) && at > name && g_ascii_islower(at[-1]))
            return true;
        capitals += g_ascii_isupper(*at);
        has_small |= g_ascii_islower(*at);
    }
    return (!has_small && capitals >= (strchr(name, '_') ? 2 : 3)) || strstr(name, "__") ||
           (*name == '_' && g_ascii_isupper(name[1]));
}

static bool is_taken(const char *name, FshPasteKind kind)
{
    /* An import would not give a tensor such a name by itself. */
    FshDType dtype;
    if (fsh_dtype_parse(name, &dtype) || g_ascii_strcasecmp(name, "none") == 0)
        return true;
    if (kind == FSH_PASTE_PYTHON)
        return fsh_is_among(name, python_words);
    for (FshOperator op = 0; op < FSH_OPERATOR_COUNT; op++)
        if (strcmp(name, fsh_operator_info(op)->name) == 0)
            return true;
    return fsh_is_among(name, cpp_words) || looks_taken_in_cpp(name);
}

/* `sum_fsh` needs an ending as well, since `sum` becomes that. */
static bool needs_ending(const char *name, FshPasteKind kind)
{
    g_autofree char *stem = g_strdup(name);
    while (g_str_has_suffix(stem, ending))
        stem[strlen(stem) - strlen(ending)] = '\0';
    return is_taken(stem, kind);
}

const char *fsh_escape_name(FshArena *arena, const char *name, FshPasteKind kind)
{
    return needs_ending(name, kind) ? fsh_arena_printf(arena, "%s%s", name, ending) : name;
}

const char *fsh_unescape_name(FshArena *arena, const char *identifier, FshPasteKind kind)
{
    if (!g_str_has_suffix(identifier, ending) || !needs_ending(identifier, kind))
        return identifier;
    return fsh_arena_printf(arena, "%.*s", (int)(strlen(identifier) - strlen(ending)), identifier);
}
