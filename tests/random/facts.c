#include "facts.h"

#include "kernel/provenance.h"
#include "nvfuser/link/request.h"
#include "session/callbacks.h"
#include "session/link.h"

typedef struct {
    FshArena *arena;
    FshFactList facts;
} Survey;

static void add(Survey *survey, const char *subject, const char *difference)
{
    FSH_PUSH(survey->arena, survey->facts,
             (FshFact){
                 fsh_arena_printf(survey->arena, "%s %s", subject, difference ? "differ" : "agree"),
                 difference ? difference : ""});
}

static const char *differing(FshArena *arena, const char *subject, const char *ours,
                             const char *theirs)
{
    return g_str_equal(ours, theirs)
               ? NULL
               : fsh_arena_printf(arena, "%s: fsh has %s, nvFuser %s", subject, ours, theirs);
}

static const char *loops_text(FshArena *arena, const FshTensor *tensor)
{
    return FSH_JOIN(
        arena, axis, tensor->loop, " ",
        fsh_arena_printf(arena, "%s%s{%" PRId64 "}", axis->kind == FSH_AXIS_REDUCTION ? "r" : "",
                         fsh_parallel_type_name(axis->parallel), fsh_size(axis->extent)));
}

static void compare_tensors(Survey *survey, FshSession *session)
{
    FshArena *arena = survey->arena;
    const FshFusion *fusion = fsh_session_fusion(session);
    if (fusion->segment_count > 1)
        return;
    json_auto_t *request =
        fsh_worker_request(arena, fsh_link_program(session, arena, 0, NULL), false);
    const FshWorkerAnswer *answer = fsh_link_ask(session, arena, request, NULL, NULL, NULL);
    g_autoptr(FshSession) logged = fsh_session_fork(session, 0, NULL);
    const FshImport *log =
        fsh_import(arena, answer->log, NULL, fsh_callbacks_of(logged), fsh_paste_device(session));
    if (log->problems.count) {
        add(survey, "the log and the reader", log->problems.items[0].text);
        return;
    }
    const char *loops = NULL;
    const char *inlining = NULL;
    FshRenamingList names = fsh_link_names(session, arena, answer);
    FSH_EACH (name, names) {
        const FshTensor *ours = fsh_fusion_find(fusion, name.in_session).tensor;
        const FshTensor *theirs =
            fsh_fusion_find(fsh_session_fusion(logged), name.in_kernel).tensor;
        if (!theirs || ours->is_input)
            continue;
        loops = loops ? loops
                      : differing(arena, ours->name, loops_text(arena, ours),
                                  loops_text(arena, theirs));
        inlining = inlining
                       ? inlining
                       : differing(arena, ours->name, fsh_integer_text(arena, ours->compute_at),
                                   fsh_integer_text(arena, theirs->compute_at));
    }
    add(survey, "loop domains", loops);
    add(survey, "inlined positions", inlining);
}

static const char *launches_text(FshArena *arena, const FshProgram *program)
{
    FshTextList sizes = {0};
    FSH_EACH (kernel, program->kernels)
        for (FshParallelType type = FSH_BIDX; type <= FSH_TIDZ; type++)
            FSH_PUSH(arena, sizes, fsh_integer_text(arena, kernel->dims[type]));
    return fsh_join(arena, sizes, " ");
}

static const FshBuffer *buffer_of(const FshProgram *program, const FshTensor *tensor)
{
    return FSH_FIND(buffer, program->buffers,
                    fsh_buffer_tensor(program, buffer) == tensor &&
                        buffer->memory == tensor->memory);
}

/* nvFuser's text gives a shared buffer no length, only the next one's offset. */
static bool is_same_size(const FshBuffer *ours, const FshBuffer *theirs)
{
    enum { ALIGNMENT = 128 };
    int64_t unit = ours->memory == FSH_SHARED ? ALIGNMENT / fsh_dtype_bytes(ours->dtype) : 1;
    return theirs->size == 0 || (ours->size + unit - 1) / unit == (theirs->size + unit - 1) / unit;
}

static const char *differing_buffer(FshArena *arena, const FshFusion *fusion, const FshProgram *own,
                                    const FshProgram *theirs)
{
    FSH_EACH (tensor, fusion->tensors) {
        const FshBuffer *pair[] = {buffer_of(own, tensor), buffer_of(theirs, tensor)};
        if (tensor->memory != FSH_GLOBAL && pair[0] && pair[1] && !is_same_size(pair[0], pair[1]))
            return differing(arena, tensor->name, fsh_integer_text(arena, pair[0]->size),
                             fsh_integer_text(arena, pair[1]->size));
    }
    return NULL;
}

FshFactList fsh_compare_facts(FshArena *arena, FshSession *session, bool is_by_hand)
{
    Survey survey = {.arena = arena};
    const FshProgram *theirs = fsh_session_program(session, NULL, NULL);
    if (!theirs)
        return survey.facts;
    if (is_by_hand)
        compare_tensors(&survey, session);
    g_autoptr(GError) error = NULL;
    const FshProgram *own = fsh_own_program(session, NULL, &error);
    add(&survey, "judgements of the schedule",
        own ? NULL : fsh_arena_strdup(arena, error->message));
    if (own) {
        add(&survey, "launches",
            differing(arena, "grid and block", launches_text(arena, own),
                      launches_text(arena, theirs)));
        add(&survey, "buffer sizes",
            differing_buffer(arena, fsh_session_fusion(session), own, theirs));
    }
    return survey.facts;
}
