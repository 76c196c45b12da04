/* `report`: gathers the answers of other commands for one web page. */
#include "view/report/report.h"
#include "commands/lowering.h"
#include "commands/output_file.h"
#include "commands/pictures.h"
#include "session/dispatch.h"
#include "session/nvfuser_kernels.h"

enum { MOST_VERDICTS = 200 };

/* What the statement prints, or else why it failed. Only an interruption fails the report. */
static bool ask(FshCall *call, const char *statement, const char **answer, GError **error)
{
    g_autoptr(FshReply) reply = fsh_reply_new();
    reply->width = FSH_REPORT_WIDTH;
    g_autoptr(GError) cause = NULL;
    const FshStatement *parsed =
        fsh_parse_statement(call->arena, statement, call->statement->position, NULL);
    bool has_answered = fsh_dispatch(call->session, parsed, reply, &cause);
    *answer = fsh_arena_strdup(call->arena, has_answered ? reply->text->str : cause->message);
    return fsh_keep_going(fsh_session_progress(call->session), error);
}

static bool gather_verdicts(FshCall *call, FshReport *page, GError **error)
{
    FshTensorList tensors = fsh_live_tensors(call->arena, call->fusion);
    if (tensors.count > MOST_VERDICTS)
        return true;
    FSH_EACH (tensor, tensors) {
        const char *answer = NULL;
        if (tensor->memory == FSH_GLOBAL)
            continue;
        if (!ask(call, fsh_arena_printf(call->arena, "alloc %s", tensor->name), &answer, error))
            return false;
        FSH_PUSH(call->arena, page->verdicts, (FshAllocationAnswer){tensor, answer});
    }
    return true;
}

static FshReportedKernels
kernels_of(FshCall *call, const FshProgram *(*lower)(FshSession *, FshReply *, GError **))
{
    g_autoptr(GError) cause = NULL;
    const FshProgram *program = lower(call->session, call->reply, &cause);
    return (FshReportedKernels){program,
                                program ? NULL : fsh_arena_strdup(call->arena, cause->message)};
}

static bool gather_lowering(FshCall *call, FshReport *page, GError **error)
{
    bool uses_nvfuser = fsh_session_settings(call->session)->uses_nvfuser;
    if (uses_nvfuser || fsh_kernels_hold(call->session))
        page->kernels[FSH_NVFUSER_KERNELS] = kernels_of(call, fsh_nvfuser_program);
    page->kernels[FSH_OWN_KERNELS] = kernels_of(call, fsh_own_program);
    FshReportedKernels chosen = page->kernels[uses_nvfuser ? FSH_NVFUSER_KERNELS : FSH_OWN_KERNELS];
    page->subject.program = chosen.program;
    if (!chosen.program)
        fsh_note(call->reply, "the report has no kernel, because lowering failed: %s",
                 chosen.failure);
    else if (!ask(call, "profile", &page->profile, error))
        return false;
    if (!page->kernels[FSH_OWN_KERNELS].program)
        return fsh_keep_going(fsh_session_progress(call->session), error);
    if (!ask(call, "alloc all", &page->allocations, error) || !gather_verdicts(call, page, error) ||
        !ask(call, "smem", &page->shared_memory, error))
        return false;
    page->lowering = fsh_lowered_through(call, fsh_pass_count(), error);
    return page->lowering != NULL;
}

static bool report(FshCall *call, GError **error)
{
    const FshWord *file = &call->words[0];
    if (!fsh_name_gives_format(file->text, FSH_FILE_PAGE))
        return fsh_fail_at(error, file->position, FSH_ERROR_USAGE,
                           "a report is a web page; end its name in .html");
    FshReport page = {.name = fsh_is_unnamed_stream(file->text) ? "report.html" : file->text};
    if (!fsh_begin_subject(call, &page.subject, error) || !gather_lowering(call, &page, error))
        return false;
    for (int i = 0; i < fsh_journal_length(call->session); i++)
        FSH_PUSH(call->arena, page.script, fsh_journal_entry(call->session, i));
    g_autoptr(GBytes) bytes = fsh_report_page(&page);
    return fsh_answer_with_file(call, 0, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes),
                                error);
}

static const FshCommand commands[] = {
    {"report", "FILE.html", report,
     .summary = "write one self-contained web page for a design review",
     .details =
         "It holds the script, the pictures, the groups, the allocations, the shared-memory "
         "plan, the kernel and its profile, which takes one run of the simulator. Pointing "
         "at an axis lights up its group, its script lines and its kernel lines. The pictures "
         "zoom and pan, and a menu narrows the page to one kernel. nvFuser's kernels stand "
         "beside fsh's where the session has both.",
     .example = FSH_PICTURE_EXAMPLE "report review.html"},
    {0},
};

const FshCommandFamily fsh_report_commands = {"Reports", commands};
