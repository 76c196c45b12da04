/* The arrays travel densely, one after another, in a file that both processes share. */
#include "session/link_gpu.h"

#include "nvfuser/link/request.h"
#include "session/link.h"
#include "session/nvfuser_kernels.h"
#include "session/unschedule.h"

enum { ALIGNMENT = 16 };

typedef struct {
    FshSession *session;
    FshArena *arena;
    const FshArray *const *inputs;
    FshArray **computed;
    FshReply *facts;
    FshKernelStatementList launched;
} Job;

static size_t bytes_of(const FshArray *array)
{
    return (size_t)array->count * (size_t)fsh_dtype_bytes(array->dtype);
}

/* Tells `place` where the array lies. */
static bool append(GByteArray *data, const FshArray *array, json_t *place, GError **error)
{
    guint at = (data->len + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    if (bytes_of(array) > G_MAXINT32 - at)
        return fsh_fail(error, FSH_ERROR_LIMIT, "at most 2 GiB of arrays can be handed to nvFuser");
    g_byte_array_set_size(data, at);
    g_byte_array_append(data, array->data, (guint)bytes_of(array));
    json_object_set_new(place, "at", json_integer(at));
    return true;
}

/* `ids` has the id in the session of each of the program's outputs. */
static bool add_arrays(Job *job, const FshWorkerProgram *program, const int *ids, json_t *request,
                       GByteArray *data, GError **error)
{
    const FshFusion *fusion = fsh_session_fusion(job->session);
    for (int i = 0; i < program->inputs.count; i++) {
        const FshTensor *input = program->inputs.items[i].tensor;
        int id = input ? fsh_fusion_find(fusion, input->name).tensor->id : 0;
        if (input && !append(data, input->is_input ? job->inputs[id] : job->computed[id],
                             json_array_get(json_object_get(request, "inputs"), (size_t)i), error))
            return false;
    }
    json_t *outputs = json_array();
    json_object_set_new(request, "outputs", outputs);
    for (int i = 0; i < program->outputs.count; i++) {
        const FshTensor *output = program->outputs.items[i];
        int64_t shape[FSH_MAX_RANK];
        json_t *place = json_object();
        json_array_append_new(outputs, place);
        for (int k = 0; output->aliased_input && k < program->inputs.count; k++)
            if (program->inputs.items[k].tensor == output->aliased_input)
                json_object_set_new(place, "input", json_integer(k));
        fsh_array_free(job->computed[ids[i]]);
        job->computed[ids[i]] =
            fsh_array_new(output->dtype, fsh_tensor_shape(output, shape), shape, error);
        if (!job->computed[ids[i]] || !append(data, job->computed[ids[i]], place, error))
            return false;
    }
    return true;
}

/* `source` is the session, or a fork with its definition alone. */
static bool run_program(Job *job, FshSession *source, int segment, GError **error)
{
    const FshWorkerProgram *program = fsh_link_program(source, job->arena, segment, error);
    if (!program)
        return false;
    bool is_automatic = segment == FSH_FOR_NVFUSER_TO_SCHEDULE;
    FshTensorList own = is_automatic ? fsh_session_fusion(job->session)->outputs : program->outputs;
    const int *ids = FSH_COLLECT(FshIntList, job->arena, output, own, output->id).items;
    json_auto_t *request = fsh_worker_request(job->arena, program, is_automatic);
    g_autoptr(GByteArray) data = g_byte_array_new();
    if (!add_arrays(job, program, ids, request, data, error))
        return false;
    const FshWorkerAnswer *answer =
        fsh_link_ask(source, job->arena, request, data, job->facts, error);
    FshKernelStatementList kernels = {0};
    if (!answer ||
        !fsh_link_check(source, answer, fsh_link_names(source, job->arena, answer), NULL, error) ||
        !fsh_link_kernels(source, job->arena, answer, &kernels, error))
        return false;
    FSH_PUSH_ALL(job->arena, job->launched, kernels);
    for (int i = 0; i < own.count; i++) {
        const json_t *place = json_array_get(json_object_get(request, "outputs"), (size_t)i);
        memcpy(job->computed[ids[i]]->data,
               data->data + json_integer_value(json_object_get(place, "at")),
               bytes_of(job->computed[ids[i]]));
    }
    return true;
}

static bool run_automatically(Job *job, GError **error)
{
    g_autoptr(FshSession) definition =
        fsh_session_fork(job->session, fsh_journal_length(job->session), error);
    int dropped;
    return definition && fsh_drop_schedule(definition, &dropped, error) &&
           run_program(job, definition, FSH_FOR_NVFUSER_TO_SCHEDULE, error);
}

static bool run_by_hand(Job *job, GError **error)
{
    const FshFusion *fusion = fsh_session_fusion(job->session);
    for (int segment = 0; segment < fusion->segment_count; segment++) {
        if (fsh_is_left_to_aten(job->arena, fusion, segment))
            return fsh_fail(error, FSH_ERROR_CUDA,
                            "an edited schedule that leaves a segment to ATen runs only in the "
                            "simulator; use `run sim`");
        if (!run_program(job, job->session, segment, error))
            return false;
    }
    return true;
}

/* A kernel's name counts the fusions of its process. */
static bool is_same_kernel(const FshKernelStatement *a, const FshKernelStatement *b)
{
    const char *texts[] = {strchr(a->text, '('), strchr(b->text, '(')};
    return !g_strcmp0(texts[0], texts[1]) && !memcmp(a->grid, b->grid, sizeof a->grid) &&
           !memcmp(a->block, b->block, sizeof a->block);
}

bool fsh_run_in_nvfuser(FshSession *session, const FshArray *const *inputs, FshArray **outputs,
                        const char **device, FshArena *arena, GError **error)
{
    if (!fsh_link_has_gpu(session))
        return fsh_fail(error, FSH_ERROR_CUDA,
                        "nvFuser's kernels need a real %s GPU for `run cuda`; use `run sim`",
                        fsh_session_settings(session)->lowering.arch->name);
    g_autoptr(FshReply) facts = fsh_reply_new();
    Job job = {session, arena, inputs, outputs, facts, {0}};
    FshKernelStatementList held =
        fsh_kernels_hold(session) ? fsh_session_kernels(session) : (FshKernelStatementList){0};
    bool is_automatic = FSH_ANY(kernel, held, !strstr(kernel.text, " nvfuser_none_"));
    if (!(is_automatic ? run_automatically(&job, error) : run_by_hand(&job, error)))
        return false;
    for (int i = 0; i < held.count; i++)
        if (held.count != job.launched.count ||
            !is_same_kernel(&held.items[i], &job.launched.items[i]))
            return fsh_fail(
                error, FSH_ERROR_CUDA,
                "the installed nvFuser makes other kernels for this GPU than the "
                "session's; `run sim` runs the session's, and `auto nvfuser` takes its");
    *device = fsh_arena_strdup(arena, json_string_value(json_object_get(
                                          json_object_get(facts->json, "nvfuser"), "device")));
    return true;
}
