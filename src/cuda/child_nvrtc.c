#include "cuda/child_nvrtc.h"

#include <stdio.h>

#include "cuda/child_nvrtc_search.h"
#include "cuda/nvrtc.h"

static bool check(FshChild *child, const char *call, int result)
{
    return result == 0 || fsh_child_fail(child, "%s failed with %s", call,
                                         child->nvrtc->nvrtcGetErrorString(result));
}

#define CALL(child, name, ...) check(child, #name, (child)->nvrtc->name(__VA_ARGS__))

static bool choose_target(FshChild *child, int capability, int *target)
{
    *target = fsh_nvrtc_target(child->nvrtc, capability);
    return *target > 0 ||
           fsh_child_fail(child,
                          "NVRTC %d.%d no longer compiles for sm_%d; set FSH_NVRTC to the "
                          "path of an older libnvrtc.so",
                          child->nvrtc->major, child->nvrtc->minor, capability);
}

static bool answer_with_log(FshChild *child, void *program)
{
    size_t size = 0;
    if (CALL(child, nvrtcGetProgramLogSize, program, &size))
        CALL(child, nvrtcGetProgramLog, program, fsh_child_answer_payload(child, size));
    return false;
}

static bool answer_with_code(FshChild *child, void *program, bool has_cubin)
{
    size_t ptx_size = 0;
    size_t cubin_size = 0;
    if (!CALL(child, nvrtcGetPTXSize, program, &ptx_size) ||
        (has_cubin && !CALL(child, nvrtcGetCUBINSize, program, &cubin_size)))
        return false;
    char *code = fsh_child_answer_payload(child, ptx_size + cubin_size);
    child->answer.number = ptx_size;
    return CALL(child, nvrtcGetPTX, program, code) &&
           (!has_cubin || CALL(child, nvrtcGetCUBIN, program, code + ptx_size));
}

bool fsh_child_compile(FshChild *child)
{
    int capability = (int)child->request.number;
    int target = 0;
    void *program = NULL;
    if (!fsh_child_open_compiler(child) || !choose_target(child, capability, &target) ||
        !CALL(child, nvrtcCreateProgram, &program, child->payload, "kernel.cu", 0, NULL, NULL))
        return false;

    bool has_cubin = target == capability;
    char architecture[64];
    snprintf(architecture, sizeof architecture, "--gpu-architecture=%s_%d",
             has_cubin ? "sm" : "compute", target);
    const char *options[] = {architecture, "--std=c++17", "--no-cache"};
    /* From 12.9 on NVRTC has a cache, for which it starts the driver even where none is needed. */
    int count = child->nvrtc->major * 100 + child->nvrtc->minor >= 1209 ? 3 : 2;
    bool is_compiled = CALL(child, nvrtcCompileProgram, program, count, options)
                           ? answer_with_code(child, program, has_cubin)
                           : answer_with_log(child, program);
    return CALL(child, nvrtcDestroyProgram, &program) && is_compiled;
}
