/* The limits are those of the CUDA programming guide's table of compute capabilities, and of the
 * toolkit's occupancy calculator. */
#include "kernel/arch.h"

#include "base/word.h"

#define KIB INT64_C(1024)

enum { MOST_THREADS = 1024, MOST_LOCAL_BYTES = 512 * 1024, DEFAULT_CAPABILITY = 90 };

static const FshArch archs[] = {
    {"sm_75", 75, 64 * KIB, 64 * KIB, 1024, 16, 40, false, false},    /* T4 */
    {"sm_80", 80, 163 * KIB, 164 * KIB, 2048, 32, 108, true, true},   /* A100 */
    {"sm_86", 86, 99 * KIB, 100 * KIB, 1536, 16, 84, true, true},     /* A40 */
    {"sm_87", 87, 163 * KIB, 164 * KIB, 1536, 16, 16, true, true},    /* Jetson AGX Orin */
    {"sm_88", 88, 99 * KIB, 100 * KIB, 1536, 16, 12, true, true},     /* no part is published */
    {"sm_89", 89, 99 * KIB, 100 * KIB, 1536, 24, 142, true, true},    /* L40S */
    {"sm_90", 90, 227 * KIB, 228 * KIB, 2048, 32, 132, true, true},   /* H100 SXM */
    {"sm_100", 100, 227 * KIB, 228 * KIB, 2048, 32, 148, true, true}, /* B200 */
    {"sm_103", 103, 227 * KIB, 228 * KIB, 2048, 32, 148, true, true}, /* B300 */
    {"sm_110", 110, 227 * KIB, 228 * KIB, 1536, 24, 20, true, true},  /* Jetson Thor */
    {"sm_120", 120, 99 * KIB, 100 * KIB, 1536, 24, 188, true, true},  /* RTX PRO 6000 */
    {"sm_121", 121, 99 * KIB, 100 * KIB, 1536, 24, 48, true, true},   /* GB10 */
};

static const int64_t largest_dims[FSH_PARALLEL_TYPE_COUNT] = {
    [FSH_BIDX] = INT32_MAX, [FSH_BIDY] = 65535, [FSH_BIDZ] = 65535,
    [FSH_TIDX] = 1024,      [FSH_TIDY] = 1024,  [FSH_TIDZ] = 64,
};

const FshArch *fsh_default_arch(void)
{
    const FshArch *arch = archs;
    while (arch->capability != DEFAULT_CAPABILITY)
        arch++;
    return arch;
}

const FshArch *fsh_nearest_arch(int capability, int64_t shared_bytes_per_block)
{
    const FshArch *nearest = archs;
    for (size_t i = 0; i < G_N_ELEMENTS(archs); i++)
        if (archs[i].capability == capability ||
            (archs[i].capability < capability &&
             archs[i].shared_bytes_per_block <= shared_bytes_per_block))
            nearest = &archs[i];
    return nearest;
}

const FshArch *fsh_find_arch(const char *name, GError **error)
{
    g_autoptr(GString) names = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(archs); i++) {
        if (fsh_same_word(name, archs[i].name) || fsh_same_word(name, archs[i].name + 2))
            return &archs[i];
        g_string_append_printf(names, "%s%s", i ? ", " : "", archs[i].name);
    }
    return fsh_fail_null(error, FSH_ERROR_USAGE, "unknown architecture '%s'; use one of %s", name,
                         names->str);
}

static bool check_shape(const FshKernel *kernel, GError **error)
{
    const int64_t *dims = kernel->dims;
    for (FshParallelType type = FSH_BIDX; type <= FSH_TIDZ; type++) {
        bool is_roomiest = type == FSH_BIDX;
        if (dims[type] > largest_dims[type])
            return fsh_fail(error, FSH_ERROR_LAUNCH,
                            "%s would be %" PRId64 ", but CUDA allows at most %" PRId64
                            "; split that axis and leave the outer part serial%s",
                            fsh_parallel_type_name(type), dims[type], largest_dims[type],
                            is_roomiest ? "" : ", or give it to BIDx");
    }
    int64_t threads = dims[FSH_TIDX] * dims[FSH_TIDY] * dims[FSH_TIDZ];
    if (threads > MOST_THREADS)
        return fsh_fail(error, FSH_ERROR_LAUNCH,
                        "a block would have %" PRId64 " threads (%" PRId64 " x %" PRId64
                        " x %" PRId64 "), but CUDA allows at most %d; give threads smaller axes",
                        threads, dims[FSH_TIDX], dims[FSH_TIDY], dims[FSH_TIDZ], MOST_THREADS);
    return true;
}

static bool check_storage(const FshKernel *kernel, const FshArch *arch, GError **error)
{
    if (kernel->shared_bytes > arch->shared_bytes_per_block)
        return fsh_fail(error, FSH_ERROR_LAUNCH,
                        "a block needs %" PRId64 " bytes of shared memory, but %s has %" PRId64
                        ": %s; inline those axes, make them smaller or give them to blocks%s",
                        kernel->shared_bytes, arch->name, arch->shared_bytes_per_block,
                        kernel->largest_shared,
                        kernel->shared_bytes <= fsh_default_arch()->shared_bytes_per_block
                            ? ", or simulate a larger GPU with `set arch sm_90`"
                            : "");
    if (kernel->local_bytes > MOST_LOCAL_BYTES)
        return fsh_fail(
            error, FSH_ERROR_LAUNCH,
            "a thread needs %" PRId64 " bytes of local memory, but CUDA allows %d: "
            "%s; inline or parallelize those axes, use `memory T global`, or use `auto`",
            kernel->local_bytes, MOST_LOCAL_BYTES, kernel->largest_local);
    return true;
}

/* Registers may lower this further, which only the driver knows. */
static int64_t resident_blocks(const FshKernel *kernel, const FshArch *arch)
{
    int64_t threads = kernel->dims[FSH_TIDX] * kernel->dims[FSH_TIDY] * kernel->dims[FSH_TIDZ];
    int64_t warps = (threads + FSH_WARP_SIZE - 1) / FSH_WARP_SIZE;
    int64_t reserved_bytes = arch->shared_bytes_per_sm - arch->shared_bytes_per_block;
    int64_t by_threads = arch->threads_per_sm / FSH_WARP_SIZE / warps;
    int64_t by_memory = arch->shared_bytes_per_sm / MAX(kernel->shared_bytes + reserved_bytes, 1);
    return arch->sm_count * MIN(arch->blocks_per_sm, MIN(by_threads, by_memory));
}

static bool check_kernel(const FshKernel *kernel, const FshArch *arch, GError **error)
{
    FSH_EACH (requirement, kernel->requirements)
        if (!requirement.holds)
            return fsh_fail(error, FSH_ERROR_LAUNCH,
                            "the bound sizes break the kernel's condition that %s: %s",
                            requirement.condition, requirement.reason);
    if (!check_shape(kernel, error) || !check_storage(kernel, arch, error))
        return false;
    int64_t blocks = kernel->dims[FSH_BIDX] * kernel->dims[FSH_BIDY] * kernel->dims[FSH_BIDZ];
    if (kernel->is_cooperative && blocks > resident_blocks(kernel, arch))
        return fsh_fail(error, FSH_ERROR_LAUNCH,
                        "the kernel's %" PRId64 " blocks wait for each other, but %s runs only "
                        "%" PRId64 " such blocks at once; use fewer, or cut it with `segment`",
                        blocks, arch->name, resident_blocks(kernel, arch));
    return true;
}

bool fsh_check_launch(const FshProgram *program, const FshArch *arch, GError **error)
{
    FSH_EACH (kernel, program->kernels) {
        if (check_kernel(kernel, arch, error))
            continue;
        if (program->kernels.count > 1)
            g_prefix_error(error, "in %s, ", kernel->name);
        return false;
    }
    return true;
}
