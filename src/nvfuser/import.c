/* Sends a paste to its reader, and checks that a fusion came of it. */
#include "nvfuser/import.h"

#include "nvfuser/draft/guess.h"
#include "nvfuser/dump/dump.h"
#include "nvfuser/source/code.h"

enum { MOST_READINGS = 5 };

static bool is_dump_number(const char *choice)
{
    return choice && *choice && !choice[strspn(choice, "0123456789")];
}

static void report_nothing(FshDraft *draft, const char *choice)
{
    fsh_draft_stop(draft, is_dump_number(choice)
                              ? "found no IR dump; a repro or a test is chosen by its name"
                              : "found no fusion: it takes a Python repro with `fd.add_output`, "
                                "an IR dump with `%%kernel`, or a C++ test with `addOutput`");
}

static void read_paste(FshDraft *draft, const FshPaste *paste, const char *choice)
{
    draft->import.kind = paste->kind;
    if (paste->kind == FSH_PASTE_DUMP)
        fsh_read_dump(draft, paste, choice);
    else if (paste->kind != FSH_PASTE_NONE)
        fsh_read_code(draft, paste, choice);

    draft->position = (FshPosition){0, 0};
    fsh_draft_rewind(draft);
    fsh_draft_assume_outputs(draft);
    fsh_guess_report(draft);
    if (paste->writer)
        fsh_draft_note(draft, "several processes wrote this log; read the lines of `%s`",
                       paste->writer);
    if (paste->has_dump_too && !choice)
        fsh_draft_note(draft, "there is an IR dump here too; `import FILE 1` takes that");
    if (!fsh_draft_fusion(draft)->outputs.count && !draft->import.problems.count)
        report_nothing(draft, choice);
}

const FshImport *fsh_import(FshArena *arena, const char *text, const char *choice,
                            FshSessionCallbacks callbacks, FshPasteDevice device)
{
    FshPaste paste =
        fsh_paste_read(arena, text, is_dump_number(choice) ? FSH_PASTE_DUMP : FSH_PASTE_NONE);
    if (paste.kind == FSH_PASTE_NONE && is_dump_number(choice)) /* a test may have such a name */
        paste = fsh_paste_read(arena, text, FSH_PASTE_NONE);
    FshDraft *draft = fsh_draft_new(arena, callbacks);
    draft->device = device;
    read_paste(draft, &paste, choice);

    /* An early reshape or slice holds guessed sizes to what they were, so a later need of other
     * ones is met by beginning again with those. */
    for (int reading = 1; reading < MOST_READINGS && draft->has_wished; reading++) {
        FshDraft *again = fsh_draft_new(arena, callbacks);
        again->device = device;
        again->wishes = draft->wishes;
        if (!callbacks.run(callbacks.session, (FshDraftStatement){.text = "reset"}, NULL))
            break;
        read_paste(again, &paste, choice);
        if (again->import.problems.count && !draft->import.problems.count)
            break;
        draft = again;
    }
    return &draft->import;
}
