/* code, ptx and bench. */
#include "commands/output_file.h"
#include "running/inputs.h"
#include "session/gpu.h"
#include "session/nvfuser_kernels.h"
#include "view/code.h"

enum { MOST_TIMED_RUNS = 200 };

/* To the file if one was named, else to the screen. */
static bool deliver(FshCall *call, FshFileFormat format, const char *text, GError **error)
{
    if (call->count == 0) {
        g_string_append(call->reply->text, text);
        fsh_reply_set(call->reply, call->command->name, json_string(text));
        return true;
    }
    const FshWord *path = &call->words[0];
    if (!path->was_quoted && fsh_fusion_find(call->fusion, path->text).tensor)
        return fsh_fail_at(error, path->position, FSH_ERROR_USAGE,
                           "%s is a tensor, and this word names a file; `%s` alone shows the whole "
                           "kernel, and `index %s` one tensor's part",
                           path->text, call->command->name, path->text);
    return fsh_check_file_word(call, 0, format, error) &&
           fsh_answer_with_file(call, 0, text, strlen(text), error);
}

static bool code(FshCall *call, GError **error)
{
    const FshProgram *program = fsh_session_program(call->session, call->reply, error);
    if (!program || !deliver(call, FSH_FILE_CUDA, fsh_code_text(call->arena, program), error))
        return false;
    fsh_set_launches(call->reply, program);
    return true;
}

static bool ptx(FshCall *call, GError **error)
{
    const FshProgram *program = fsh_session_program(call->session, call->reply, error);
    if (!program || !fsh_check_compilable(program, error))
        return false;
    const FshArch *arch = fsh_session_settings(call->session)->lowering.arch;
    const char *text =
        fsh_gpu_ptx(fsh_session_gpu(call->session), program, arch->capability, error);
    return text && deliver(call, FSH_FILE_PTX, text, error);
}

static bool check_real_gpu(FshGpu *gpu, GError **error)
{
    static const char instead[] = "`profile` counts traffic and bank conflicts without one";
    g_autoptr(GError) cause = NULL;
    const FshDevice *device = fsh_gpu_device(gpu, &cause);
    if (!device)
        return fsh_fail(error, cause->code, "`bench` found no GPU; %s. The cause: %s", instead,
                        cause->message);
    if (device->is_stand_in)
        return fsh_fail(
            error, FSH_ERROR_CUDA,
            "`bench` needs a GPU, and this driver is softcuda, which runs on the CPU; %s", instead);
    return true;
}

static bool bench(FshCall *call, GError **error)
{
    FshGpu *gpu = fsh_session_gpu(call->session);
    if (!check_real_gpu(gpu, error))
        return false;
    const FshProgram *program = fsh_launchable_program(call->session, call->reply, error);
    if (!program || !fsh_check_compilable(program, error))
        return false;
    g_autoptr(FshGlobalMemory) memory =
        fsh_session_memory_to_measure(call->session, program, error);
    const FshTiming *timing =
        memory ? fsh_gpu_time(call->arena, gpu, program, memory, MOST_TIMED_RUNS, error) : NULL;
    if (timing)
        fsh_show_timing(call->reply, program, timing);
    return timing != NULL;
}

static const FshCommand commands[] = {
    {"code", "[FILE]", code, .summary = "show the CUDA source, or write it to a file",
     .details = "It needs no header, and nvcc compiles it as it is. Comments give each kernel's "
                "launch shape and arguments, and number its barriers and predicates.",
     .example = "input X f32[N=1000]\nY = relu(X)\noutput Y\nsplit Y 0 128\nparallelize Y 0 BIDx\n"
                "parallelize Y 1 TIDx\ncode\ncode relu.cu"},
    {"ptx", "[FILE]", ptx,
     .summary = "show the PTX that NVRTC makes of the source, or write it to a file",
     .details = "It is for the architecture of `set arch`, and needs NVRTC but no GPU.",
     .example = "# needs: nvrtc\ninput X f32[N=1000]\nY = relu(X)\noutput Y\nptx"},
    {"bench", "", bench,
     .summary = "time the kernels on the GPU, beside a device copy of as many bytes",
     .details = "After a warm-up, each run starts from a cold L2 cache and is timed by CUDA "
                "events. It does not check the values: `run cuda` does. Without a GPU, use "
                "`profile`.",
     .example = "# needs: gpu\ninput X f32[N=1000]\nY = relu(X)\noutput Y\nsplit Y 0 128\n"
                "parallelize Y 0 BIDx\nparallelize Y 1 TIDx\nbench"},
    {0},
};

const FshCommandFamily fsh_cuda_commands = {"CUDA", commands};
