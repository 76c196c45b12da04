/* Fuzzes the language: every line is parsed, and run unless it would touch a file or a kernel. */
#include <string.h>

#include "base/file.h"
#include "lang/syntax.h"
#include "nvfuser/syntax/lexeme.h"
#include "session/script.h"
#include "session/session.h"
#include "target.h"

static const char safe_verbs[] =
    "input output bind show split merge reorder parallelize pad_to_warp propagate parallelize_like "
    "compute_at inline_at inline_all_at inline_most memory set_allocation circular_buffer "
    "pad_shared swizzle segment set_loop rename renumber groups dims references assert undo redo";

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    g_autofree char *text = fsh_clean_text("fuzz", (const char *)bytes, size, NULL);
    if (!text)
        return 0;
    g_autoptr(FshArena) arena = fsh_arena_new();
    g_autoptr(FshSession) session = fsh_session_new();
    g_auto(GStrv) lines = g_strsplit_set(text, "\n;", -1);
    for (char **line = lines; *line; line++) {
        g_autoptr(GError) error = NULL;
        const FshStatement *statement =
            fsh_parse_statement(arena, *line, (FshPosition){1, 1}, &error);
        if (statement &&
            (statement->expression ||
             (statement->words.count && fsh_is_among(statement->words.items[0].text, safe_verbs))))
            fsh_session_run_script(session, "fuzz", *line, NULL);
    }
    return 0;
}
