/* `kernel`: gives the session one of nvFuser's kernels, changes its launch, or lists them. */
#include "session/arguments.h"
#include "session/nvfuser_kernels.h"
#include "session/state.h"
#include "view/kernels.h"

static bool gives_text(const FshCall *call)
{
    return fsh_session_kept(call->session) || call->statement->block ||
           FSH_ANY(word, call->statement->words, g_str_has_prefix(word.text, "encoded="));
}

/* The journal's entry is the statement without its text block, and keeps the kernel. */
static bool add_kernel(FshCall *call, GError **error)
{
    FshKernelStatement *kernel = (FshKernelStatement *)fsh_session_kept(call->session);
    if (!kernel) {
        FshArena *arena = call->session->journal.arena;
        kernel = FSH_NEW(arena, FshKernelStatement);
        if (!fsh_read_kernel_words(arena, call->words, call->count, kernel, error))
            return false;
        if (call->statement->block)
            kernel->text = fsh_arena_strdup(arena, call->statement->block);
        call->session->frame->kept = kernel;
    }
    fsh_add_kernel(call->session, kernel);
    return true;
}

static bool change_kernel(FshCall *call, GError **error)
{
    FshKernelStatementList kernels = fsh_session_kernels(call->session);
    bool is_numbered = g_ascii_isdigit(*call->words[0].text);
    int64_t number = kernels.count;
    if (is_numbered && !fsh_integer_argument(call, 0, &number, error))
        return false;
    if (number < 1 || number > kernels.count)
        return fsh_fail(error, FSH_ERROR_USAGE,
                        "the session has %s; to add one, end this line with \"\"\", and go on with "
                        "its CUDA and another \"\"\"",
                        fsh_count_text(call->arena, kernels.count, "kernel"));
    FshKernelStatement changed = kernels.items[number - 1];
    if (!fsh_read_kernel_words(call->fusion->arena, call->words + is_numbered,
                               call->count - is_numbered, &changed, error))
        return false;
    kernels.items[number - 1] = changed;
    return true;
}

static bool run_kernel(FshCall *call, GError **error)
{
    if (gives_text(call))
        return add_kernel(call, error);
    if (call->count > 0)
        return change_kernel(call, error);
    call->session->frame->only_looks = true;
    fsh_view_kernels(call->reply, fsh_session_kernels(call->session),
                     fsh_kernels_hold(call->session));
    return true;
}

static const FshCommand commands[] = {
    {"kernel", "[N] [OPTION...]", run_kernel, .is_journaled = true, .takes_block = true,
     .summary = "add one of nvFuser's kernels or change its launch; alone, list them",
     .details =
         "With CUDA between two \"\"\" it adds a kernel, as `import` does for each one in a log. "
         "Without, it changes the Nth kernel, or the last. The options are grid=[X, Y, Z], "
         "block=[X, Y, Z], shared=BYTES, index=i32|i64, arguments=[...] and names=[T3=T12, ...]. "
         "An argument is a tensor of the fusion with its sizes, as in T0[64, 128]; sizes alone, "
         "for a kernel without a fusion; a scalar; work(N); or semaphores(N). `set lowering "
         "nvfuser` makes `run` and `debug` use these kernels.",
     .example = "kernel grid=[1] block=[48] arguments=[[48], [48]] \"\"\"\n"
                "__global__ void twice(Tensor<float, 1, 1> T0, Tensor<float, 1, 1> T1) {\n"
                "  T1[threadIdx.x] = 2 * T0[threadIdx.x];\n}\n\"\"\"\nkernel"},
    {0},
};

const FshCommandFamily fsh_kernel_commands = {"nvFuser's kernels", commands};
