/* Readline only reads the file. On a full disk its own functions leave a shorter one. */
#include "program/history.h"

#include <errno.h>
#include <fcntl.h>
#include <readline/history.h>
#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/file.h"
#include "base/stream.h"

enum { MOST_LINES = 10000 };

struct FshTypedLines {
    char *path;
    GString *unwritten;
};

/* If the shorter file cannot be written, the longer one stays. */
static void drop_oldest_lines(const char *path)
{
    g_autofree char *text = NULL;
    size_t size = 0;
    if (!g_file_get_contents(path, &text, &size, NULL))
        return;
    size_t start = size;
    for (int count = 0; start > 0; start--)
        if (text[start - 1] == '\n' && ++count > MOST_LINES)
            break;
    if (start > 0)
        fsh_write_file(path, text + start, size - start, NULL);
}

FshTypedLines *fsh_typed_lines_open(const char *path)
{
    stifle_history(MOST_LINES);
    read_history(path);
    if (history_length >= MOST_LINES)
        drop_oldest_lines(path);
    FshTypedLines *lines = g_new(FshTypedLines, 1);
    *lines = (FshTypedLines){g_strdup(path), g_string_new(NULL)};
    return lines;
}

void fsh_typed_lines_free(FshTypedLines *lines)
{
    g_string_free(lines->unwritten, true);
    g_free(lines->path);
    g_free(lines);
}

/* Adds all of the text or none, since half a line would join the next. Yields 0 or the cause. */
static int append(int file, const GString *text)
{
    flock(file, LOCK_EX);
    off_t end = lseek(file, 0, SEEK_END);
    char last = '\n';
    bool is_line_open = end > 0 && pread(file, &last, 1, end - 1) == 1 && last != '\n';
    if (fsh_write_all(file, "\n", is_line_open, NULL) &&
        fsh_write_all(file, text->str, text->len, NULL))
        return 0;
    int cause = errno;
    return ftruncate(file, end) == 0 ? cause : errno;
}

void fsh_typed_lines_add(FshTypedLines *lines, const char *line)
{
    const HIST_ENTRY *last = history_get(history_base + history_length - 1);
    if (!*line || (last && g_str_equal(last->line, line)))
        return;
    add_history(line);
    bool has_failed = lines->unwritten->len > 0;
    g_string_append_printf(lines->unwritten, "%s\n", line);
    /* Line by line, so that neither a crash nor a second fsh loses any. */
    int file = open(lines->path, O_RDWR | O_APPEND | O_CREAT | O_CLOEXEC, 0600);
    int cause = file < 0 ? errno : append(file, lines->unwritten);
    if (file >= 0)
        close(file);
    if (!cause)
        g_string_truncate(lines->unwritten, 0);
    else if (!has_failed)
        fprintf(stderr, "note: cannot add to %s: %s; the lines that it has stay\n", lines->path,
                g_strerror(cause));
}
