/* Fuzzes one of the three imports. FSH_FUZZED names the kind of paste; others are passed over. */
#include "nvfuser/paste.h"
#include "nvfuser/import.h"
#include "session/callbacks.h"
#include "target.h"

#ifndef FSH_FUZZED
#define FSH_FUZZED FSH_PASTE_PYTHON
#endif

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    g_autofree char *text = g_strndup((const char *)bytes, size);
    if (!text || fsh_paste_kind(text) != FSH_FUZZED)
        return 0;
    g_autoptr(FshArena) arena = fsh_arena_new();
    g_autoptr(FshSession) scratch = fsh_session_new();
    const FshImport *import =
        fsh_import(arena, text, NULL, fsh_callbacks_of(scratch), fsh_paste_device(scratch));
    g_assert(import->problems.count || import->statements.count);
    return 0;
}
