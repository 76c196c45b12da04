#include "harness.h"

#include <dlfcn.h>
#include <nvrtc.h>
#include <stdarg.h>
#include <sys/wait.h>
#include <unistd.h>

struct Driver cu;
bool soft, fastMath;
const char *ptx;
CUmodule module;

void failed(const char *file, int line, const char *pattern, ...)
{
    va_list arguments;
    va_start(arguments, pattern);
    printf("%s:%d: ", basename(file), line);
    vprintf(pattern, arguments);
    puts("");
    exit(1);
}

bool near(double got, double wanted, double tolerance)
{
    if (!isfinite(wanted))
        return isnan(wanted) ? isnan(got) : got == wanted;
    return fabs(got - wanted) <= tolerance * fmax(1, fabs(wanted));
}

void setup(void)
{
    CUcontext context;
    OK(cu.cuInit(0));
    OK(cu.cuDevicePrimaryCtxRetain(&context, 0));
    OK(cu.cuCtxSetCurrent(context));
    OK(cu.cuModuleLoadData(&module, ptx));
}

CUfunction kernel(const char *name)
{
    CUfunction f;
    OK(cu.cuModuleGetFunction(&f, module, name));
    return f;
}

CUresult launch(const char *name, Dim g, Dim b, unsigned shared, void **arguments)
{
    return cu.cuLaunchKernel(kernel(name), g.x, g.y ?: 1, g.z ?: 1, b.x, b.y ?: 1, b.z ?: 1, shared,
                             0, arguments, 0)
               ?: cu.cuCtxSynchronize();
}

CUdeviceptr allocate(size_t bytes)
{
    CUdeviceptr device;
    OK(cu.cuMemAlloc(&device, bytes));
    return device;
}

CUdeviceptr upload(const void *host, size_t bytes)
{
    CUdeviceptr device = allocate(bytes);
    OK(cu.cuMemcpyHtoD(device, host, bytes));
    return device;
}

uint64_t randomBits(void)
{
    static uint64_t state = 88172645463325252;
    state ^= state << 13, state ^= state >> 7, state ^= state << 17;
    return state;
}

double uniform(double low, double high)
{
    return low + (high - low) * (randomBits() >> 11) * 0x1p-53;
}

void fillUniform(float *values, int count, double low, double high)
{
    while (count--)
        *values++ = uniform(low, high);
}

static void loadDriver(void)
{
    void *library = dlopen("libcuda.so.1", RTLD_NOW);
    if (!library)
        failed(__FILE__, __LINE__, "%s", dlerror());
    soft = dlsym(library, "softcudaVersion");
#define QUOTE(name) #name
#define LOAD(name) CHECK(cu.name = dlsym(library, QUOTE(name)));
    DRIVER_FUNCTIONS(LOAD)
}

typedef struct {
    const char *architecture, *option;
} Variant;
static const char *testFolder, *includeFolder;

/* Remembers the latest result. */
static void compile(const char *file, const Variant *variant)
{
    static const char *lastFile = "";
    static const Variant *lastVariant;
    if (!strcmp(file, lastFile) && variant == lastVariant)
        return;
    lastFile = file, lastVariant = variant;
    char source[64], paths[3][4096];
    snprintf(source, sizeof source, "#include \"%s\"\n", file);
    snprintf(paths[0], sizeof *paths, "-I%s", testFolder);
    snprintf(paths[1], sizeof *paths, "-I%s", includeFolder);
    snprintf(paths[2], sizeof *paths, "-I%s/cccl", includeFolder);
    /* With its cache on, NVRTC calls cuInit, and a real driver would then refuse the forked tests.
     */
    const char *options[] = {"--no-cache",          paths[0],       paths[1], paths[2],
                             variant->architecture, variant->option};
    nvrtcProgram program;
    size_t size;
    CHECK(!nvrtcCreateProgram(&program, source, "test.cu", 0, 0, 0));
    bool bad = nvrtcCompileProgram(program, *variant->option ? 6 : 5, options);
    (bad ? nvrtcGetProgramLogSize : nvrtcGetPTXSize)(program, &size);
    char *text = realloc((char *)ptx, size);
    (bad ? nvrtcGetProgramLog : nvrtcGetPTX)(program, text);
    if (bad)
        failed(__FILE__, __LINE__, "%s", text);
    ptx = text;
    nvrtcDestroyProgram(&program);
}

static bool passes(const Test *test, const Variant *variant, const char *order, bool lockstep)
{
    FILE *capture = tmpfile();
    CHECK(capture);
    fflush(stdout);
    pid_t child = fork();
    CHECK(child >= 0);
    if (!child) {
        dup2(fileno(capture), 1), dup2(fileno(capture), 2);
        alarm(300);
        setenv("SOFTCUDA_ORDER", order, 1), setenv("SOFTCUDA_LOCKSTEP", lockstep ? "1" : "0", 1);
        if (!(test->flags & NO_SETUP))
            setup();
        test->run();
        exit(0);
    }
    int status;
    static char output[1 << 14];
    waitpid(child, &status, 0);
    rewind(capture);
    output[fread(output, 1, sizeof output - 1, capture)] = 0;
    fclose(capture);
    bool says =
        !soft || (test->says ? strstr(output, test->says) != 0 : !strstr(output, "softcuda:"));
    if (status || !says) {
        printf("FAIL %s %s %s, %s order%s, status 0x%x\n", test->name, variant->architecture,
               variant->option, order, lockstep ? "" : ", no lockstep", status);
        if (!says)
            printf("expected output: %s\n", test->says ?: "none");
    }
    if (status || !says || !strcmp(test->name, "speed"))
        fputs(output, stdout);
    return !status && says;
}

int main(int argc, char **argv)
{
    static const Variant variants[] = {{"-arch=compute_80", ""},
                                       {"-arch=compute_80", "-G"},
                                       {"-arch=compute_80", "--use_fast_math"},
                                       {"-arch=compute_90", ""},
                                       {"-arch=compute_90", "-G"},
                                       {"-arch=compute_90", "--use_fast_math"}};
    CHECK(argc == 4);
    testFolder = argv[1], includeFolder = argv[2];
    loadDriver();
    printf("driver: %s\n", soft ? "softcuda" : "real");
    int runs = 0, good = 0, skipped = 0;
    for (const Variant *v = variants; v < variants + 6; v++)
        for (int suite = 0; suite < 2; suite++)
            for (const Test *t = suite ? driverTests : numericTests; t->name; t++) {
                if (!strstr(t->name, argv[3]) || (t->flags & ONCE && v != variants))
                    continue;
                if (t->flags & SOFT_ONLY && !soft) {
                    skipped++;
                    continue;
                }
                compile(t->file, v);
                fastMath = !strcmp(v->option, "--use_fast_math");
                runs++, good += passes(t, v, "forward", true);
                if (soft && t->flags & ANY_ORDER)
                    runs += 2,
                        good += passes(t, v, "reverse", false) + passes(t, v, "shuffle:7", true);
            }
    printf("%d of %d runs passed, %d skipped\n", good, runs, skipped);
    return !runs || good != runs;
}
