#include "kernel/print_line.h"

#include <float.h>
#include <math.h>

#include "kernel/print_helpers.h"

enum { INDENT = 4 };

void fsh_put(FshPrinter *printer, const char *text)
{
    g_string_append(printer->line, text);
}

void fsh_put_format(FshPrinter *printer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_string_append_vprintf(printer->line, format, arguments);
    va_end(arguments);
}

void fsh_put_remark(FshPrinter *printer, const char *text)
{
    for (const char *at = text; *at; at++)
        g_string_append_c(printer->line, g_ascii_iscntrl(*at) ? ' ' : *at);
    /* A last backslash, even before spaces, would splice the next line into the comment. */
    size_t length = strlen(text);
    while (length > 0 && (text[length - 1] == ' ' || g_ascii_iscntrl(text[length - 1])))
        length--;
    if (length > 0 && text[length - 1] == '\\')
        fsh_put(printer, " .");
}

void fsh_end_line(FshPrinter *printer, const FshStmt *statement)
{
    GString *line = printer->line;
    size_t indent = line->len > 0 ? (size_t)printer->depth * INDENT : 0;
    char *text = fsh_arena_alloc(printer->arena, indent + line->len + 1);
    memset(text, ' ', indent);
    memcpy(text + indent, line->str, line->len + 1);
    FSH_PUSH(printer->arena, printer->lines, (FshPrintedLine){text, statement, NULL});
    g_string_truncate(line, 0);
}

void fsh_put_lines(FshPrinter *printer, const char *text)
{
    for (const char *end = strchr(text, '\n'); end; end = strchr(text, '\n')) {
        g_string_append_len(printer->line, text, end - text);
        fsh_end_line(printer, NULL);
        text = end + 1;
    }
}

/* Types and constants as CUDA spells them. A literal reads back as exactly its value. */

const char *fsh_type_text(FshPrinter *printer, FshDType dtype)
{
    if (fsh_dtype_is_narrow(dtype))
        fsh_need_narrow_helper(printer, dtype, FSH_NARROW_TYPE);
    return fsh_dtypes[dtype].cuda_type;
}

static bool reads_back(const char *text, double value, bool is_float)
{
    double read = g_ascii_strtod(text, NULL);
    if (!is_float)
        return read == value;
    /* The compiler rounds once, and we twice: stay clear of where the two could differ. */
    return (float)nextafter(read, INFINITY) == value && (float)nextafter(read, -INFINITY) == value;
}

static void put_finite(FshPrinter *printer, double value, bool is_float)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    for (int digits = is_float ? FLT_DIG : DBL_DIG; digits <= DBL_DECIMAL_DIG; digits++) {
        char format[16];
        g_snprintf(format, sizeof format, "%%.%dg", digits);
        if (reads_back(g_ascii_formatd(text, sizeof text, format, value), value, is_float))
            break;
    }
    fsh_put_format(printer, "%s%s%s", text, strpbrk(text, ".e") ? "" : ".0", is_float ? "f" : "");
}

static void put_real(FshPrinter *printer, double value, bool is_float)
{
    if (isfinite(value)) {
        put_finite(printer, is_float ? (float)value : value, is_float);
        return;
    }
    fsh_need_helper(printer, isnan(value) ? FSH_HELPER_NAN : FSH_HELPER_INFINITY);
    fsh_put_format(printer, "%s%s%s", value < 0 ? "-" : "", is_float ? "" : "(double)",
                   isnan(value) ? "NAN" : "INFINITY");
}

static void put_narrow(FshPrinter *printer, FshValue value)
{
    const char *type = fsh_type_text(printer, value.dtype);
    if (value.real == 0 && !signbit(value.real)) {
        fsh_put_format(printer, "%s{0}", type);
        return;
    }
    fsh_need_narrow_helper(printer, value.dtype, FSH_NARROW_FROM_FLOAT);
    fsh_put_format(printer, "to_%s(", type);
    put_real(printer, value.real, true);
    fsh_put(printer, ")");
}

static void put_integer(FshPrinter *printer, FshValue value, bool is_exact)
{
    bool is_wide = value.dtype == FSH_I64;
    bool is_small = value.integer > INT32_MIN && value.integer <= INT32_MAX;
    const char *suffix = is_wide && (is_exact || !is_small) ? "LL" : "";
    /* C has no negative literals, and the least integer has no negation. */
    if (value.integer == (is_wide ? INT64_MIN : INT32_MIN))
        fsh_put_format(printer, "(%" PRId64 "%s - 1)", value.integer + 1, suffix);
    else
        fsh_put_format(printer, "%" PRId64 "%s", value.integer, suffix);
}

void fsh_put_literal(FshPrinter *printer, FshValue value, bool is_exact)
{
    if (value.dtype == FSH_BOOL)
        fsh_put(printer, value.integer ? "true" : "false");
    else if (fsh_dtype_is_narrow(value.dtype))
        put_narrow(printer, value);
    else if (fsh_dtype_is_real(value.dtype))
        put_real(printer, value.real, value.dtype == FSH_F32);
    else if (fsh_dtype_is_unsigned(value.dtype))
        fsh_put_format(printer, value.integer >> 32 ? "0x%" PRIX64 "U%s" : "%" PRIu64 "U%s",
                       (uint64_t)value.integer, value.dtype == FSH_U64 ? "LL" : "");
    else
        put_integer(printer, value, is_exact);
}
