/* What lasts from one run to the next: the child, its device, and compiled code by source. */
#include "cuda/gpu.h"

#include "kernel/print.h"

enum { MOST_CACHED = 64 };

typedef struct {
    GBytes *code; /* PTX, then perhaps a cubin */
    uint64_t ptx_bytes;
} Binary;

struct FshGpu {
    FshChannel channel;
    GHashTable *binaries; /* by capability, driver and source */
    bool was_found_unusable;

    /* What the child of `generation` holds. */
    int generation;
    bool has_device;
    FshDevice device;
    const Binary *loaded;
};

static void free_binary(void *binary)
{
    g_bytes_unref(((Binary *)binary)->code);
    g_free(binary);
}

FshGpu *fsh_gpu_new(const FshProgress *progress)
{
    FshGpu *gpu = g_new0(FshGpu, 1);
    gpu->channel.progress = progress;
    gpu->binaries = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_binary);
    return gpu;
}

void fsh_gpu_free(FshGpu *gpu)
{
    fsh_channel_close(&gpu->channel);
    g_hash_table_unref(gpu->binaries);
    g_free(gpu);
}

const FshDevice *fsh_gpu_device(FshGpu *gpu, GError **error)
{
    if (gpu->has_device && gpu->generation == gpu->channel.generation)
        return &gpu->device;
    g_autoptr(GBytes) answer =
        fsh_channel_ask(&gpu->channel, (FshRequest){.kind = FSH_ASK_DEVICE}, NULL, NULL, error);
    if (!answer)
        return NULL;
    gpu->generation = gpu->channel.generation;
    gpu->has_device = true;
    gpu->device = *(const FshDevice *)g_bytes_get_data(answer, NULL);
    gpu->loaded = NULL;
    return &gpu->device;
}

bool fsh_gpu_identify(FshGpu *gpu, FshDevice *device, GError **error)
{
    bool had_child = gpu->channel.child.id;
    g_autoptr(GBytes) answer =
        fsh_channel_ask(&gpu->channel, (FshRequest){.kind = FSH_ASK_IDENTITY}, NULL, NULL, error);
    if (answer)
        *device = *(const FshDevice *)g_bytes_get_data(answer, NULL);
    else if (!had_child)
        fsh_channel_close(&gpu->channel);
    return answer;
}

static FshRequest request_for(FshRequestKind kind, const FshDevice *device)
{
    return (FshRequest){kind, .number = device->capability,
                        .driver_version = device->driver_version};
}

bool fsh_gpu_is_usable(FshGpu *gpu)
{
    if (gpu->was_found_unusable)
        return false;
    g_autoptr(GError) error = NULL;
    const FshDevice *device = fsh_gpu_device(gpu, &error);
    if (device &&
        fsh_channel_tell(&gpu->channel, request_for(FSH_ASK_COMPILER, device), NULL, NULL, &error))
        return true;
    gpu->was_found_unusable = error->code != FSH_ERROR_INTERRUPTED;
    fsh_channel_close(&gpu->channel);
    return false;
}

static Binary *compile(FshGpu *gpu, FshRequest request, const FshProgram *program, GError **error)
{
    g_autoptr(FshArena) arena = fsh_arena_new();
    const char *source = fsh_print_program(arena, program)->text;
    const char *key = fsh_arena_printf(arena, "%d %d %s", (int)request.number,
                                       (int)request.driver_version, source);
    Binary *binary = g_hash_table_lookup(gpu->binaries, key);
    if (binary)
        return binary;

    request.payload_bytes = strlen(source);
    uint64_t ptx_bytes = 0;
    GBytes *code = fsh_channel_ask(&gpu->channel, request, source, &ptx_bytes, error);
    if (!code)
        return NULL;
    if (g_hash_table_size(gpu->binaries) >= MOST_CACHED) {
        g_hash_table_remove_all(gpu->binaries);
        gpu->loaded = NULL;
    }
    binary = g_new(Binary, 1);
    *binary = (Binary){code, ptx_bytes};
    g_hash_table_insert(gpu->binaries, g_strdup(key), binary);
    return binary;
}

const char *fsh_gpu_ptx(FshGpu *gpu, const FshProgram *program, int capability, GError **error)
{
    const Binary *binary =
        compile(gpu, (FshRequest){FSH_ASK_COMPILE, .number = capability}, program, error);
    return binary ? g_bytes_get_data(binary->code, NULL) : NULL;
}

static bool load(FshGpu *gpu, const Binary *binary, GError **error)
{
    if (binary == gpu->loaded)
        return true;
    FshRequest request = {.kind = FSH_ASK_LOAD,
                          .number = binary->ptx_bytes,
                          .payload_bytes = g_bytes_get_size(binary->code)};
    const void *code = g_bytes_get_data(binary->code, NULL);
    gpu->loaded = fsh_channel_tell(&gpu->channel, request, code, NULL, error) ? binary : NULL;
    return gpu->loaded != NULL;
}

FshChannel *fsh_gpu_load(FshGpu *gpu, const FshProgram *program, GError **error)
{
    const FshDevice *device = fsh_gpu_device(gpu, error);
    const Binary *binary =
        device ? compile(gpu, request_for(FSH_ASK_COMPILE, device), program, error) : NULL;
    return binary && load(gpu, binary, error) ? &gpu->channel : NULL;
}
