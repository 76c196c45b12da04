/* The lines typed at the prompt, in Readline's list and in a file that every fsh shares. */
#pragma once

#include <glib.h>

typedef struct FshTypedLines FshTypedLines;

/* Gives Readline the file's lines. */
FshTypedLines *fsh_typed_lines_open(const char *path);
void fsh_typed_lines_free(FshTypedLines *lines);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FshTypedLines, fsh_typed_lines_free)

/* What the disk has no room for is written with a later line. */
void fsh_typed_lines_add(FshTypedLines *lines, const char *line);
