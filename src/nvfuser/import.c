/* Sends a paste to its reader, and checks that a fusion came of it. */
#include "nvfuser/import.h"

#include "nvfuser/draft/guess.h"
#include "nvfuser/dump/sketch.h"
#include "nvfuser/log/log.h"
#include "nvfuser/source/code.h"

enum { MOST_READINGS = 5 };

static void report_nothing(FshDraft *draft, const char *choice)
{
    fsh_draft_stop(draft, fsh_is_log_choice(choice)
                              ? "found no IR dump; a repro or a test is chosen by its name"
                              : "found no fusion: it takes a Python repro with `fd.add_output`, "
                                "an IR dump with `%%kernel`, or a C++ test with `addOutput`; "
                                "nvFuser prints a whole log with NVFUSER_DUMP=" FSH_LOG_DUMPS);
}

static void read_paste(FshDraft *draft, const FshPaste *paste, const char *choice)
{
    draft->import.kind = paste->kind;
    if (paste->is_sketch)
        fsh_read_sketch(draft, paste);
    else if (paste->kind == FSH_PASTE_DUMP)
        fsh_read_log(draft, paste, choice);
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
    if (!fsh_draft_fusion(draft)->outputs.count && !draft->import.problems.count &&
        !draft->import.kernels.count)
        report_nothing(draft, choice);
}

/* A test may have a name like a log's fusion, and a log may quote the repro that is named. */
static FshPaste choose_paste(FshArena *arena, const char *text, const char *choice)
{
    bool is_of_log = fsh_is_log_choice(choice);
    FshPaste paste = fsh_paste_read(arena, text, FSH_PASTE_NONE);
    if (!choice || is_of_log == (paste.kind == FSH_PASTE_DUMP))
        return paste;
    FshPaste other = fsh_paste_read(arena, text, is_of_log ? FSH_PASTE_DUMP : FSH_PASTE_PYTHON);
    if (other.kind == FSH_PASTE_NONE && !is_of_log)
        other = fsh_paste_read(arena, text, FSH_PASTE_CPP);
    return other.kind == FSH_PASTE_NONE || other.is_sketch ? paste : other;
}

const FshImport *fsh_import(FshArena *arena, const char *text, const char *choice,
                            FshSessionCallbacks callbacks, FshPasteDevice device)
{
    FshPaste paste = choose_paste(arena, text, choice);
    choice = choice && *choice ? choice : NULL;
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
