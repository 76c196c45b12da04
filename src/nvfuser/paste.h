/* Finds nvFuser's text among the logs and Markdown that surround it. */
#pragma once

#include "nvfuser/import.h"

typedef struct {
    FshPasteKind kind;
    const char *text;   /* with the same lines, but prefixes are cut and prose is blanked */
    FshIntList shifts;  /* for each line, the columns that were cut */
    const char *writer; /* of a log that several wrote, the tag of the one that is kept; or NULL */
    FshIntList lines;   /* if `text` is a part of the paste: for each line, its number there */
    bool has_dump_too;
    bool is_sketch; /* a fusion as people write one in a comment */
} FshPaste;

/* With FSH_PASTE_NONE for `wanted`, it finds the kind that says the most. */
FshPaste fsh_paste_read(FshArena *arena, const char *text, FshPasteKind wanted);

/* Where the user finds what is at `line` of `text`, `offset` bytes in. */
FshPosition fsh_paste_position(const FshPaste *paste, int line, int offset);

static inline const char *fsh_first_word(const char *line)
{
    return line + strspn(line, " \t");
}

static inline const char *fsh_word_end(const char *at)
{
    while (g_ascii_isalnum(*at) || *at == '_')
        at++;
    return at;
}

FshPasteKind fsh_paste_kind(const char *text);
const char *fsh_paste_kind_name(FshPasteKind kind); /* "Python repro" */
