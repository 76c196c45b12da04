/* nvFuser's heuristics read clocks, bus widths and caches as well as the limits in kernel/arch.c.
 * These are the published figures of each part. */
#include "nvfuser/link/stand_in.h"

#include "base/phrase.h"
#include "nvfuser/link/figures.h"

typedef struct {
    int capability;
    const char *name;
    int cluster, clock_mhz, memory_mhz, bus_bits, l2_mib, memory_gib;
} Part;

static const Part parts[] = {
    {75, "T4", 1, 1590, 5001, 256, 4, 16},
    {80, "A100", 1, 1410, 1593, 5120, 40, 80},
    {86, "A40", 1, 1740, 7251, 384, 6, 48},
    {89, "L40S", 1, 2520, 9001, 384, 96, 48},
    {90, "H100", 16, 1980, 2619, 5120, 50, 80},
    {100, "B200", 16, 1965, 3996, 7680, 126, 180},
    {120, "RTX PRO 6000", 8, 2617, 14001, 512, 128, 96},
};

static const Part *part_of(const FshArch *arch)
{
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        if (parts[i].capability == arch->capability)
            return &parts[i];
    return NULL;
}

const char *fsh_stand_in_name(const FshArch *arch)
{
    const Part *part = part_of(arch);
    return part ? part->name : NULL;
}

const char *fsh_stand_in_figures(FshArena *arena, const FshArch *arch, GError **error)
{
    const Part *part = part_of(arch);
    if (!part) {
        FshTextList known = FSH_TABULATE(FshTextList, arena, i, (int)G_N_ELEMENTS(parts),
                                         fsh_arena_printf(arena, "sm_%d", parts[i].capability));
        return fsh_fail_null(error, FSH_ERROR_CUDA,
                             "the stand-in device lacks the figures of %s; it has those of %s",
                             arch->name, fsh_enumerate(arena, known));
    }
    const int64_t figures[FSH_FIGURE_COUNT] = {
        [FSH_FIGURE_CAPABILITY] = arch->capability,
        [FSH_FIGURE_SM_COUNT] = arch->sm_count,
        [FSH_FIGURE_THREADS_PER_SM] = arch->threads_per_sm,
        [FSH_FIGURE_BLOCKS_PER_SM] = arch->blocks_per_sm,
        [FSH_FIGURE_SHARED_PER_SM] = arch->shared_bytes_per_sm,
        [FSH_FIGURE_SHARED_PER_BLOCK] = arch->shared_bytes_per_block,
        [FSH_FIGURE_CLUSTER] = part->cluster,
        [FSH_FIGURE_CLOCK_MHZ] = part->clock_mhz,
        [FSH_FIGURE_MEMORY_MHZ] = part->memory_mhz,
        [FSH_FIGURE_BUS_BITS] = part->bus_bits,
        [FSH_FIGURE_L2_MIB] = part->l2_mib,
        [FSH_FIGURE_MEMORY_MIB] = (int64_t)part->memory_gib << 10,
    };
    FshTextList texts =
        FSH_TABULATE(FshTextList, arena, i, FSH_FIGURE_COUNT, fsh_integer_text(arena, figures[i]));
    return fsh_arena_printf(arena, "%s NVIDIA %s", fsh_join(arena, texts, " "), part->name);
}
