/* Commands that bring fusions from nvFuser and take them back. */
#include "base/word.h"
#include "commands/output_file.h"
#include "session/array_file.h"
#include "session/export.h"
#include "session/paste.h"
#include "session/user_files.h"

static bool run_import(FshCall *call, GError **error)
{
    const char *path = fsh_find_array_file(call->session, call->words[0].text, call->reply);
    g_autofree char *text = fsh_read_user_text(call->session, path, error);
    if (!text) {
        fsh_locate_error(error, call->words[0].position);
        return false;
    }
    bool is_partial =
        call->count > 1 && fsh_same_word(call->words[call->count - 1].text, "partial");
    if (call->count == 3 && !is_partial)
        return fsh_fail_at(error, call->words[2].position, FSH_ERROR_USAGE,
                           "only `partial` may follow the name");
    const char *choice = call->count - is_partial > 1 ? call->words[1].text : NULL;
    return fsh_import_paste(call->session, (FshPasteRequest){path, text, choice, is_partial},
                            call->reply, NULL, error);
}

static bool run_export(FshCall *call, GError **error)
{
    const char *path = call->words[0].text;
    if (!fsh_is_export_path(path) && !fsh_is_unnamed_stream(path))
        return fsh_fail_at(error, call->words[0].position, FSH_ERROR_USAGE,
                           "the name must end in .py, for a repro, or .cpp, for a test");
    if (!fsh_export_session(call->session, path, call->reply, error))
        return false;
    fsh_say_written(call, 0);
    return true;
}

#define DEFINITION "input T0 f32[M=128, N=64]\nT1 = sum(exp(T0), [1])\noutput T1\n"

static const FshCommand commands[] = {
    {"import", "FILE [NAME] [partial]", run_import,
     .summary = "load an nvFuser log, Python repro, IR dump or C++ test, as it was pasted",
     .details = "The text is read and never executed; logs and Markdown around it are passed "
                "over. It becomes ordinary statements, which `history` lists, and takes the place "
                "of the present fusion. Where a file has several, NAME is the function or test to "
                "take, the number of a dump, or fusion2 for a log's second fusion. What fsh cannot "
                "follow, lacks or refuses is an "
                "error at its line, and `partial` loads what comes before that.",
     .example = DEFINITION "export repro.py\nimport repro.py\nassert extent(T1[0]) == 128\n"},
    {"export", "FILE.py|FILE.cpp", run_export,
     .summary = "write the fusion and its schedule as an nvFuser repro or test",
     .details =
         "A step that the format has no call for gets a note, and stays as an `fsh:` comment that "
         "`import` reads back. If other steps build on it, so does the whole schedule.",
     .example = DEFINITION "split T1 1 16\nexport test.cpp\n"},
    {0},
};

const FshCommandFamily fsh_exchange_commands = {"From nvFuser and back", commands};
