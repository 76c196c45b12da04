/* Arithmetic on all of a block's lanes at once. A lane's slot has at least 4 bytes: a bool is 0
 * or 1, and a narrow real is its bits. */
#pragma once

#include <glib.h>

#include "base/vectorised.h"
#include "ir/operator.h"

/* Loops run over whole chunks, so they need no tail. What idle lanes compute is never used. */
enum { FSH_CHUNK = 16 };

#define FSH_EACH_LANE(lane, first, end)                                                            \
    for (int64_t chunk = (first); chunk < (end); chunk += FSH_CHUNK)                               \
    _Pragma("omp simd") for (int64_t lane = chunk; lane < chunk + FSH_CHUNK; lane++)

/* `first` and `end` are multiples of the chunk. `out` may be one of the operands. */
typedef void (*FshLaneLoop)(void *out, const void *a, const void *b, const void *c, int first,
                            int end);

/* One computation, for a value that all lanes share and for one that varies. */
typedef struct {
    FshLaneLoop uniform;
    FshLaneLoop varying;
} FshLaneLoops;

static inline int fsh_slot_bytes(FshDType dtype)
{
    return MAX(fsh_dtype_bytes(dtype), 4);
}

/* Every operator but set and cast. `dtype` is that of the last operand. */
FshLaneLoops fsh_operator_loops(FshOperator op, FshDType dtype);
/* Divides i32 lanes by a uniform `b`. NULL unless `op` is a division or its remainder. */
FshLaneLoop fsh_uniform_divisor_loop(FshOperator op);

/* One step from `from` towards `to`; `*reached` is the dtype that it gives. */
FshLaneLoops fsh_conversion_loops(FshDType from, FshDType to, FshDType *reached);
FshLaneLoops fsh_copy_loops(FshDType dtype);
FshLaneLoop fsh_splat_loop(FshDType dtype);

FshValue fsh_slot_load(FshDType dtype, const void *slot);
void fsh_slot_store(FshValue value, void *slot);
