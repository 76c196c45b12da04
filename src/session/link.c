#include "session/link.h"

#include "ir/composite.h"
#include "ir/copy_kind.h"
#include "nvfuser/link/mention.h"
#include "nvfuser/link/request.h"
#include "nvfuser/link/stand_in.h"
#include "session/assertion.h"
#include "session/callbacks.h"
#include "session/gpu.h"
#include "session/state.h"
#include "view/link.h"

typedef struct {
    FshWorker *worker;
    bool has_looked; /* for a GPU */
    FshDevice gpu;   /* all zeros if there is none */
} Link;

static void free_link(void *link)
{
    fsh_worker_free(((Link *)link)->worker);
    g_free(link);
}

static const FshSlot link_slot = {FSH_UNTIL_SESSION_ENDS, free_link};

static Link *link_of(FshSession *session)
{
    FshSession *root = session->root;
    if (!fsh_session_get(root, &link_slot))
        fsh_session_put(root, &link_slot,
                        g_memdup2(&(Link){.worker = fsh_worker_new(root->progress)}, sizeof(Link)));
    return fsh_session_get(root, &link_slot);
}

const FshWorkerProgram *fsh_link_program(FshSession *session, FshArena *arena, int segment,
                                         GError **error)
{
    const FshFusion *fusion = fsh_session_fusion(session);
    if (!fusion->outputs.count)
        return fsh_fail_null(error, FSH_ERROR_USAGE,
                             "the fusion has no output; add one with `output`");
    g_autoptr(FshSession) scratch = fsh_session_fork(session, 0, error);
    FshDraftStatementList journal =
        FSH_TABULATE(FshDraftStatementList, arena, i, fsh_journal_length(session),
                     (FshDraftStatement){fsh_journal_entry(session, i)->text,
                                         .step = fsh_journal_step(session, i)});
    return scratch ? fsh_write_program(arena, segment, fusion, journal, fsh_callbacks_of(scratch),
                                       error)
                   : NULL;
}

bool fsh_link_has_gpu(FshSession *session)
{
    Link *link = link_of(session);
    g_autoptr(GError) error = NULL;
    if (!link->has_looked && !fsh_gpu_identify(fsh_session_gpu(session), &link->gpu, &error))
        link->gpu = (FshDevice){0};
    link->has_looked = !error || error->code != FSH_ERROR_INTERRUPTED;
    return !link->gpu.is_stand_in &&
           link->gpu.capability == fsh_session_settings(session)->lowering.arch->capability;
}

const FshWorkerAnswer *fsh_link_ask(FshSession *session, FshArena *arena, const json_t *request,
                                    GByteArray *data, FshReply *reply, GError **error)
{
    const FshSettings *settings = fsh_session_settings(session);
    const FshArch *arch = settings->lowering.arch;
    FshWorkerSetup setup = {.version = settings->nvfuser_version};
    if (!fsh_link_has_gpu(session) && !(setup.figures = fsh_stand_in_figures(arena, arch, error)))
        return NULL;
    Link *link = link_of(session);
    const FshWorkerAnswer *answer =
        fsh_worker_ask(link->worker, arena, setup, request, data, error);
    if (answer && reply)
        fsh_view_link(reply, answer, setup.figures ? fsh_stand_in_name(arch) : link->gpu.name,
                      setup.figures);
    return answer;
}

FshRenamingList fsh_link_names(FshSession *session, FshArena *arena, const FshWorkerAnswer *answer)
{
    FshTensorList tensors = fsh_session_fusion(session)->tensors;
    FshRenamingList names = {0};
    const char *theirs;
    json_t *variable;
    json_object_foreach ((json_t *)answer->names, theirs, variable) {
        const char *text = json_string_value(variable);
        guint64 id;
        if (text && *text == 't' &&
            g_ascii_string_to_unsigned(text + 1, 10, 0, (guint64)tensors.count - 1, &id, NULL))
            FSH_PUSH(arena, names,
                     (FshRenaming){theirs, fsh_arena_strdup(arena, tensors.items[id]->name)});
    }
    return names;
}

bool fsh_link_check(FshSession *session, const FshWorkerAnswer *answer, FshRenamingList names,
                    FshReply *reply, GError **error)
{
    if (!answer->exception && !answer->signal)
        return true;
    g_autoptr(FshArena) arena = fsh_arena_new();
    if (reply)
        fsh_explain_assertion(session, answer->text, names, reply);
    return fsh_fail(error, FSH_ERROR_NVFUSER, "%s", fsh_exception_text(arena, answer, names));
}

bool fsh_link_kernels(FshSession *session, FshArena *arena, const FshWorkerAnswer *answer,
                      FshKernelStatementList *kernels, GError **error)
{
    /* The dumps between the kernels would only be read to be thrown away. */
    const char *start = strstr(answer->log, "======= Codegen output");
    if (!start)
        return fsh_fail(error, FSH_ERROR_INTERNAL, "nvFuser printed no kernel");
    g_autoptr(FshSession) scratch = fsh_session_fork(session, 0, error);
    if (!scratch)
        return false;
    const FshImport *import =
        fsh_import(arena, start, NULL, fsh_callbacks_of(scratch), fsh_paste_device(session));
    *kernels = import->kernels;
    return kernels->count ||
           fsh_fail(error, FSH_ERROR_INTERNAL, "cannot read nvFuser's log: %s",
                    import->problems.count ? import->problems.items[0].text : "it has no kernel");
}

static bool is_aten_call(const FshComposite *call)
{
    return call &&
           (call->kind == FSH_COMPOSITE_MATMUL || call->kind == FSH_COMPOSITE_LINEAR ||
            call->kind == FSH_COMPOSITE_EMBEDDING || call->kind == FSH_COMPOSITE_ATTENTION ||
            call->kind == FSH_COMPOSITE_ATTENTION_BACKWARD);
}

bool fsh_is_left_to_aten(FshArena *arena, const FshFusion *fusion, int segment)
{
    FshOpList all = fsh_live_ops(arena, fusion);
    FshOpList ops = FSH_SELECT(arena, op, all, fsh_result(op)->segment == segment);
    return fusion->segment_count > 1 && FSH_ANY(op, ops, is_aten_call(op->composite)) &&
           FSH_ALL(op, ops,
                   is_aten_call(op->composite) || fsh_is_set(op) || fsh_op_has(op, FSH_REARRANGES));
}

static bool check_shape(const FshTensor *tensor, FshExtentList given, GError **error)
{
    int64_t shape[FSH_MAX_RANK];
    int rank = fsh_tensor_shape(tensor, shape);
    if (rank == given.count && (!rank || !memcmp(shape, given.items, sizeof *shape * (size_t)rank)))
        return true;
    g_autofree char *theirs = fsh_shape_text(given.count, given.items);
    g_autofree char *ours = fsh_shape_text(rank, shape);
    return fsh_fail(error, FSH_ERROR_MISMATCH,
                    "mismatch: nvFuser gives %s the shape %s, but the definition gives it %s",
                    tensor->name, theirs, ours);
}

/* The parameters are the inputs, the outputs, and then nvFuser's own buffers. */
static bool name_arguments(FshArena *arena, FshKernelStatement *kernel,
                           const FshWorkerProgram *program, GError **error)
{
    FshOperandList given = FSH_COPY_LIST(arena, program->inputs);
    FSH_EACH (output, program->outputs)
        FSH_PUSH(arena, given, (FshOperand){.tensor = output});
    if (kernel->arguments.count < given.count)
        return fsh_fail(error, FSH_ERROR_INTERNAL,
                        "nvFuser's kernel has %d arguments for %d inputs and outputs",
                        kernel->arguments.count, given.count);
    kernel->arguments = FSH_COPY_LIST(arena, kernel->arguments);
    for (int i = 0; i < given.count; i++) {
        FshOperand operand = given.items[i];
        if (operand.tensor && !check_shape(operand.tensor, kernel->arguments.items[i].shape, error))
            return false;
        /* The log hides the strides of an empty input, and fsh has chosen them all. */
        if (operand.tensor && operand.tensor->is_input)
            kernel->arguments.items[i] = (FshPassed){0};
        kernel->arguments.items[i].kind = FSH_PASS_NAMED;
        kernel->arguments.items[i].name =
            fsh_arena_strdup(arena, operand.tensor ? operand.tensor->name : operand.scalar->name);
    }
    return true;
}

/* A kernel's tensor that is not listed would be taken for the user's tensor of that name. */
static void name_tensors(FshArena *arena, FshKernelStatement *kernel, FshRenamingList names)
{
    GHashTable *own = fsh_arena_table(arena, g_str_hash, g_str_equal);
    FSH_EACH (name, names)
        g_hash_table_insert(own, (char *)name.in_kernel, (char *)name.in_session);
    FshTextList mentioned = fsh_tensors_mentioned(arena, kernel->text);
    kernel->names = FSH_COLLECT(FshRenamingList, arena, name, mentioned,
                                (FshRenaming){name, g_hash_table_lookup(own, name)});
}

static bool ask_for_segment(FshSession *session, FshArena *arena, int segment,
                            FshKernelStatementList *kernels, FshReply *reply, GError **error)
{
    const FshWorkerProgram *program = fsh_link_program(session, arena, segment, error);
    json_auto_t *request = program ? fsh_worker_request(arena, program, false) : NULL;
    const FshWorkerAnswer *answer =
        request ? fsh_link_ask(session, arena, request, NULL, reply, error) : NULL;
    if (!answer)
        return false;
    if (reply && program->lacks_padding)
        fsh_view_lacking_padding(reply);
    FshRenamingList names = fsh_link_names(session, arena, answer);
    FshKernelStatementList made = {0};
    if (!fsh_link_check(session, answer, names, reply, error) ||
        !fsh_link_kernels(session, arena, answer, &made, error))
        return false;
    FshKernelStatement kernel = FSH_LAST(made);
    if (!name_arguments(arena, &kernel, program, error))
        return false;
    name_tensors(arena, &kernel, names);
    FSH_PUSH(arena, *kernels, kernel);
    return true;
}

bool fsh_ask_nvfuser(FshSession *session, FshArena *arena, FshKernelStatementList *kernels,
                     FshReply *reply, GError **error)
{
    const FshFusion *fusion = fsh_session_fusion(session);
    *kernels = (FshKernelStatementList){0};
    for (int segment = 0; segment < fusion->segment_count; segment++)
        if (!fsh_is_left_to_aten(arena, fusion, segment) &&
            !ask_for_segment(session, arena, segment, kernels, reply, error))
            return false;
    return true;
}
