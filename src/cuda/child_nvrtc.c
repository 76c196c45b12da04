#include "cuda/child_nvrtc.h"

#include <dlfcn.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cuda/nvrtc.h"

/* In the child: chooses among the machine's copies of NVRTC. The newest may be too new for the
 * driver to load its code or may have dropped an old device, and an older one may not know a new
 * device. So each is ranked, and the first of the best rank is taken. */

typedef enum {
    NONE,
    UNFIT,      /* its use ends in an error that says what to install */
    ONLY_PTX,   /* for an older device, which the driver compiles again */
    ONLY_CUBIN, /* a driver loads the cubins of later versions with its own major number */
    FIT,
} Rank;

typedef struct {
    FshNvrtc nvrtc;
    Rank rank;
} Choice;

static const char *const names[] = {"libnvrtc.so.13", "libnvrtc.so.12", "libnvrtc.so.11.2",
                                    "libnvrtc.so"};
enum { NAME_COUNT = sizeof names / sizeof *names, MAJOR = 1000, MINOR = 10 };

static const FshSymbol symbols[] = {
#define SYMBOL(name, ...) {#name, offsetof(FshNvrtc, name)},
    FSH_NVRTC_FUNCTIONS(SYMBOL) SYMBOL(nvrtcGetErrorString, ){NULL, 0},
};

/* The newest capability that it knows and a device of `capability` runs, or 0. */
static int nvrtc_target(const FshNvrtc *nvrtc, int capability)
{
    int count = 0;
    if (nvrtc->nvrtcGetNumSupportedArchs(&count) != 0)
        return 0;
    int *known = fsh_child_allocate(sizeof *known * (size_t)count);
    int target = 0;
    if (nvrtc->nvrtcGetSupportedArchs(known) == 0)
        for (int i = 0; i < count; i++)
            if (known[i] <= capability && known[i] > target)
                target = known[i];
    free(known);
    return target;
}

static Rank rank_of(const FshNvrtc *nvrtc, const FshRequest *request)
{
    int driver = request->driver_version ? (int)request->driver_version : INT_MAX;
    int target = nvrtc_target(nvrtc, (int)request->number);
    bool is_newer = nvrtc->major * MAJOR + nvrtc->minor * MINOR > driver;
    if (target == 0 || nvrtc->major > driver / MAJOR)
        return UNFIT;
    if (target == (int)request->number)
        return is_newer ? ONLY_CUBIN : FIT;
    return is_newer ? UNFIT : ONLY_PTX;
}

/* Takes the library. One that is no NVRTC fails the request, unless the caller clears that. */
static void consider(FshChild *child, void *library, Choice *best)
{
    FshNvrtc nvrtc = {.library = library};
    bool works = fsh_child_look_up(child, library, symbols, &nvrtc) &&
                 (nvrtc.nvrtcVersion(&nvrtc.major, &nvrtc.minor) == 0 ||
                  fsh_child_fail(child, "nvrtcVersion failed"));
    Rank rank = works ? rank_of(&nvrtc, &child->request) : NONE;
    void *loser = library;
    if (rank > best->rank) {
        loser = best->nvrtc.library;
        *best = (Choice){nvrtc, rank};
    }
    if (loser)
        dlclose(loser);
}

/* `folder` is "" for the loader's path. */
static void search_folder(FshChild *child, const char *folder, Choice *best)
{
    for (int i = 0; i < NAME_COUNT && best->rank < FIT; i++) {
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%s%s%s", folder, *folder ? "/lib64/" : "", names[i]);
        void *library = dlopen(path, RTLD_NOW);
        if (library)
            consider(child, library, best);
    }
}

static void search_machine(FshChild *child, Choice *best)
{
    search_folder(child, "", best);
    const char *home = getenv("CUDA_HOME");
    glob_t toolkits;
    if (home && *home) {
        search_folder(child, home, best);
    } else if (glob("/usr/local/cuda*", 0, NULL, &toolkits) == 0) {
        for (size_t i = 0; i < toolkits.gl_pathc; i++)
            search_folder(child, toolkits.gl_pathv[i], best);
        globfree(&toolkits);
    }
    if (best->rank > NONE)
        child->answer = (FshAnswer){0};
    else
        fsh_child_fail(child, "NVRTC (libnvrtc.so) is missing. It comes with the CUDA toolkit, "
                              "from developer.nvidia.com/cuda-downloads; if you have it, set "
                              "FSH_NVRTC to its path. `code` and `run sim` work without it");
}

static void open_named(FshChild *child, const char *path, Choice *best)
{
    void *library = dlopen(path, RTLD_NOW);
    if (library)
        consider(child, library, best);
    else
        fsh_child_fail(child, "NVRTC is missing: FSH_NVRTC names %s", dlerror());
}

/* NVRTC opens its second library by name alone, and so misses the one beside it unless their
 * folder is on the loader's path. A library that is loaded already answers to its name. */
static void load_builtins(const FshNvrtc *nvrtc)
{
    char path[2 * PATH_MAX];
    if (dlinfo(nvrtc->library, RTLD_DI_ORIGIN, path) != 0)
        return;
    snprintf(path + strlen(path), PATH_MAX, "/libnvrtc-builtins.so.%d.%d", nvrtc->major,
             nvrtc->minor);
    dlopen(path, RTLD_NOW);
}

bool fsh_child_open_compiler(FshChild *child)
{
    if (child->nvrtc && rank_of(child->nvrtc, &child->request) == FIT)
        return true;
    /* The one in use stays loaded, since unloading a compiler that has run is not safe. */
    Choice best = {.rank = NONE};
    const char *named = getenv("FSH_NVRTC");
    if (named && *named)
        open_named(child, named, &best);
    else
        search_machine(child, &best);
    if (best.rank == NONE)
        return false;
    load_builtins(&best.nvrtc);
    if (!child->nvrtc)
        child->nvrtc = fsh_child_allocate(sizeof *child->nvrtc);
    *child->nvrtc = best.nvrtc;
    return true;
}

static bool check(FshChild *child, const char *call, int result)
{
    return result == 0 || fsh_child_fail(child, "%s failed with %s", call,
                                         child->nvrtc->nvrtcGetErrorString(result));
}

#define CALL(child, name, ...) check(child, #name, (child)->nvrtc->name(__VA_ARGS__))

static bool choose_target(FshChild *child, int capability, int *target)
{
    *target = nvrtc_target(child->nvrtc, capability);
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
