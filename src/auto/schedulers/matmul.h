/* What the matmul scheduler knows of its group, and the tiles that it chooses. */
#pragma once

#include "auto/schedulers/recipe.h"

typedef struct {
    FshTransfer *load;
    bool runs_along_depth; /* in memory, rather than along its rows or columns */
    int64_t width;         /* of the widest vector that its layout allows */
} FshFactor;

/* The columns are the side along which the largest result lies in memory. */
typedef struct {
    FshIterDimList dimensions[FSH_PART_COUNT];
    int64_t sizes[FSH_PART_COUNT];
    FshFactor factors[2]; /* by FSH_ROWS and FSH_COLUMNS */
    bool uses_tensor_cores;

    /* The rest is set when the tiles are chosen. */
    int64_t tile[FSH_BATCH];
    int64_t workers[2]; /* along the rows and the columns: warps on tensor cores, else threads */
    int64_t blocks;
    int64_t band; /* tiles down the rows that run before the next columns */
    int64_t stages;
    /* In an attention, the part whose tiles a block takes in turn. Else FSH_ROWS, which is 0. */
    FshProductPart walked;
    int64_t spare_bytes; /* of shared memory, for the results once the operands are done with */
} FshMatmulPlan;

/* Of one mma.sync, in which a thread holds two rows of two adjacent columns. */
enum { FSH_MMA_ROWS = 16, FSH_MMA_COLUMNS = 8, FSH_MMA_DEPTH = 16, FSH_MMA_PAIR = 2 };

static inline int64_t fsh_tile_count(const FshMatmulPlan *matmul, FshProductPart part)
{
    return fsh_ceil_div(matmul->sizes[part], matmul->tile[part]);
}

bool fsh_accepts_matmul(FshAutoPlan *plan, const FshFusionGroup *group);
void fsh_schedule_matmul(FshAutoPlan *plan, FshFusionGroup *group);
void fsh_write_matmul(FshAutoPlan *plan, FshFusionGroup *group, FshMatmulPlan chosen);
/* Orders a tensor's loops: its broadcasts, `grid` on the blocks, and `inner`. `grid` varies from
 * the slowest to the fastest, and its NULL entries are skipped. */
void fsh_write_grid(FshScript *script, const FshTensor *tensor, FshAxis *const *grid, int rank,
                    const FshLoopChoice *inner, int count);
