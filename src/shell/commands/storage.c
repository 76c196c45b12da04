/* The commands that place and lay out one tensor's buffer. */
#include "schedule/storage.h"
#include "schedule/copy_choice.h"
#include "shell/commands/schedule_words.h"

static bool run_memory(FshCall *call, GError **error)
{
    const char *const names[] = {fsh_memory_name(FSH_LOCAL), fsh_memory_name(FSH_SHARED),
                                 fsh_memory_name(FSH_GLOBAL), NULL};
    FshTensor *tensor = fsh_tensor_argument(call, 0, error);
    int memory = tensor ? fsh_choice_argument(call, 1, names, error) : -1;
    return memory >= 0 && fsh_set_memory(call->fusion, tensor, (FshMemory)memory, error) &&
           fsh_answer_tensor(call, tensor);
}

static bool run_set_allocation(FshCall *call, GError **error)
{
    static const char *const domains[] = {"loop", "logical", NULL};
    FshTensor *tensor = fsh_tensor_argument(call, 0, error);
    int domain = tensor ? fsh_choice_argument(call, 1, domains, error) : -1;
    if (domain < 0)
        return false;
    fsh_set_allocation(call->fusion, tensor, domain ? tensor->logical : tensor->loop);
    return fsh_answer_tensor(call, tensor);
}

static bool run_circular_buffer(FshCall *call, GError **error)
{
    FshTensor *tensor = fsh_tensor_argument(call, 0, error);
    if (!tensor)
        return false;
    int stages = 0;
    if (fsh_same_word(call->words[1].text, "off"))
        tensor->stages = 0;
    else if (!fsh_small_argument(call, 1, &stages, error) ||
             !fsh_circular_buffer(call->fusion, tensor, stages, error))
        return false;
    return fsh_answer_tensor(call, tensor);
}

static bool run_copy_kind(FshCall *call, GError **error)
{
    FshTensor *tensor = fsh_tensor_argument(call, 0, error);
    int kind = tensor ? fsh_choice_argument(call, 1, fsh_copy_kind_names, error) : -1;
    int cache = kind >= 0 && call->count > 2
                    ? fsh_choice_argument(call, 2, fsh_cache_op_names, error)
                    : FSH_CACHE_DEFAULT;
    return kind >= 0 && cache >= 0 &&
           fsh_choose_copy_kind(tensor, (FshCopyKind)kind, (FshCacheOp)cache, error) &&
           fsh_answer_tensor(call, tensor);
}

static bool run_pad_shared(FshCall *call, GError **error)
{
    FshTensor *tensor = fsh_tensor_argument(call, 0, error);
    int padding = FSH_PADDING_AUTO;
    bool is_auto = fsh_same_word(call->words[1].text, "auto");
    if (!tensor || (!is_auto && !fsh_small_argument(call, 1, &padding, error)))
        return false;
    if (!is_auto && padding < 0)
        return fsh_fail_at(error, call->words[1].position, FSH_ERROR_USAGE,
                           "padding cannot be negative; use 0 or more elements, or auto");
    return fsh_pad_shared(tensor, padding, error) && fsh_answer_tensor(call, tensor);
}

static bool run_swizzle(FshCall *call, GError **error)
{
    FshTensor *tensor = fsh_tensor_argument(call, 0, error);
    if (!tensor)
        return false;
    int x = 0;
    int y = 0;
    if (call->count == 2 && !fsh_same_word(call->words[1].text, "off"))
        return fsh_fail(error, FSH_ERROR_USAGE, "too few words; usage: swizzle %s",
                        call->command->usage);
    if (call->count == 2)
        tensor->swizzle[0] = tensor->swizzle[1] = NULL;
    else if (!fsh_small_argument(call, 1, &x, error) || !fsh_small_argument(call, 2, &y, error) ||
             !fsh_swizzle(call->fusion, tensor, x, y, error))
        return false;
    return fsh_answer_tensor(call, tensor);
}

static bool run_tensor_cores(FshCall *call, GError **error)
{
    static const char *const off[] = {"off", NULL};
    FshTensor *tensor = fsh_tensor_argument(call, 0, error);
    if (!tensor || (call->count > 1 && fsh_choice_argument(call, 1, off, error) < 0))
        return false;
    if (call->count > 1)
        tensor->uses_tensor_cores = false;
    else if (!fsh_use_tensor_cores(call->fusion, tensor, error))
        return false;
    return fsh_answer_tensor(call, tensor);
}

#define TILE_EXAMPLE                                                                               \
    "input T0 f32[32, 32]\nT1 = set(T0)\nT2 = transpose(T1, 0, 1)\noutput T2\nmemory T1 shared\n"

static const FshCommand commands[] = {
    {.name = "memory",
     .usage = "T local|shared|global",
     .least_words = 2,
     .most_words = 2,
     .run = run_memory,
     .is_journaled = true,
     .summary = "keep a tensor in registers, shared memory or global memory",
     .details = "Inputs and outputs stay global; cache_after and cache_before make copies of them "
                "that can go elsewhere.",
     .example = FSH_SCHEDULE_EXAMPLE "memory T1 shared\nshow T1\n"},
    {.name = "set_allocation",
     .usage = "T loop|logical",
     .least_words = 2,
     .most_words = 2,
     .run = run_set_allocation,
     .is_journaled = true,
     .summary = "lay a tensor out in the order of its present loop or logical domain",
     .details = "To transform the allocation domain alone, use split, merge and reorder on "
                "T.alloc.",
     .example = FSH_SCHEDULE_EXAMPLE
     "reorder T2 1:0\nset_allocation T2 loop\nassert extent(T2.alloc[0]) == 128\n"},
    {.name = "circular_buffer",
     .usage = "T STAGES|off",
     .least_words = 2,
     .most_words = 2,
     .run = run_circular_buffer,
     .is_journaled = true,
     .summary = "load a copy several iterations ahead of its use",
     .details = "2 is a double buffer. T must be inlined: the stages go round the innermost "
                "serial loop that it shares with its consumers.",
     .example = FSH_SCHEDULE_EXAMPLE "C = cache_after(T0)\nmemory C shared\ninline_all_at T2 1\n"
                                     "circular_buffer C 2\nassert allocated(C) == 256\n"},
    {.name = "copy_kind",
     .usage = "T KIND [HINT]",
     .least_words = 2,
     .most_words = 3,
     .run = run_copy_kind,
     .is_journaled = true,
     .summary = "choose the instruction of the copy that defines a tensor",
     .details = "KIND is nvFuser's LoadStoreOpType. fsh lowers set, segment_set and cp_async. It "
                "keeps cp_async_bulk, tma, ld_matrix, st_matrix, ld_tmem and st_tmem for `export`, "
                "and lowering refuses them. HINT is nvFuser's CacheOp, which is only exported: "
                "all_levels, streaming or global.",
     .example = FSH_SCHEDULE_EXAMPLE "C = cache_after(T0)\nmemory C shared\ninline_all_at T2 1\n"
                                     "copy_kind C cp_async\ncode\n"},
    {.name = "pad_shared",
     .usage = "T N|auto",
     .least_words = 2,
     .most_words = 2,
     .run = run_pad_shared,
     .is_journaled = true,
     .summary = "add elements to each row of a shared buffer",
     .details = "auto picks the least padding that removes bank conflicts.",
     .example = TILE_EXAMPLE "pad_shared T1 1\nsmem\n"},
    {.name = "swizzle",
     .usage = "T X Y | T off",
     .least_words = 2,
     .most_words = 3,
     .run = run_swizzle,
     .is_journaled = true,
     .summary = "XOR the index of loop Y with that of loop X, in a shared buffer",
     .details = "It spreads a column over the banks without padding. The extent of Y must be a "
                "constant power of two.",
     .example = TILE_EXAMPLE "swizzle T1 0 1\nsmem\n"},
    {.name = "tensor_cores",
     .usage = "T [off]",
     .least_words = 1,
     .most_words = 2,
     .run = run_tensor_cores,
     .is_journaled = true,
     .summary = "compute a sum of products with mma.sync",
     .details = "T is the sum. Its innermost loops must be the tile of one instruction; `auto "
                "matmul` prints such a schedule.",
     .example = "input A f16[16, 1, 16]\ninput B f16[1, 8, 16]\nC = sum(A * B, [2])\noutput C\n"
                "tensor_cores C\n"},
    {0},
};

const FshCommandFamily fsh_storage_commands = {"Scheduling one tensor's storage", commands};
