#include "kernel/print_line.h"

#include <string.h>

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
