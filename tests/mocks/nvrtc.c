/* An NVRTC whose code is only the words "ptx of 12.8" or "cubin of 12.8". The compiler's options
 * give its version and the capabilities that it knows. */
#include <stdio.h>
#include <string.h>

#ifndef MAJOR
#define MAJOR 13
#define MINOR 0
#define KNOWN 75, 90
#endif

enum { CODE_BYTES = 32 };
static const int known[] = {KNOWN};

/* NOLINTBEGIN(readability-identifier-naming): the names are CUDA's */
int nvrtcVersion(int *major, int *minor)
{
    *major = MAJOR;
    *minor = MINOR;
    return 0;
}

int nvrtcGetNumSupportedArchs(int *count)
{
    *count = sizeof known / sizeof *known;
    return 0;
}

int nvrtcGetSupportedArchs(int *capabilities)
{
    memcpy(capabilities, known, sizeof known);
    return 0;
}

#define GIVES(Code, words)                                                                         \
    int nvrtcGet##Code##Size(void *program __attribute__((unused)), size_t *size)                  \
    {                                                                                              \
        *size = CODE_BYTES;                                                                        \
        return 0;                                                                                  \
    }                                                                                              \
    int nvrtcGet##Code(void *program __attribute__((unused)), char *code)                          \
    {                                                                                              \
        return snprintf(code, CODE_BYTES, words " of %d.%d", MAJOR, MINOR) < 0;                    \
    }

#define SUCCEEDS(name)                                                                             \
    int name(void)                                                                                 \
    {                                                                                              \
        return 0;                                                                                  \
    }

/* clang-format off */
GIVES(PTX, "ptx") GIVES(CUBIN, "cubin") GIVES(ProgramLog, "log")
SUCCEEDS(nvrtcCreateProgram) SUCCEEDS(nvrtcCompileProgram) SUCCEEDS(nvrtcDestroyProgram)
SUCCEEDS(nvrtcGetErrorString)
/* NOLINTEND(readability-identifier-naming) */
