/* Why lowering refuses a schedule, and the steps that would mend it. view/ has the words. */
#pragma once

#include "lower/lower.h"
#include "steps/step.h"

/* Each comment names the fields of the diagnosis that the kind fills, besides `tensor`. */
typedef enum {
    FSH_CAUSE_TWO_TYPES,  /* axes[0] and axes[1] are one loop, with two parallel types */
    FSH_CAUSE_TYPE_TWICE, /* axes[0] and axes[1] both have `type`, which axes[2] brought last */
    FSH_CAUSE_BULK_IS_NO_COPY,     /* axes[0] */
    FSH_CAUSE_SIBLINGS_DIFFER,     /* from the sibling `other` */
    FSH_CAUSE_LOOP_BEFORE_RFACTOR, /* axes[0] */

    FSH_CAUSE_SAME_LOOP,            /* axes[0] and axes[1], both its own */
    FSH_CAUSE_NO_PROMOTION,         /* axes[0] */
    FSH_CAUSE_NESTING_CYCLE,        /* axes[0] */
    FSH_CAUSE_ORDER_CYCLE,          /* axes[0] */
    FSH_CAUSE_NOT_COVERED,          /* by `promoted` */
    FSH_CAUSE_UNFINISHED_REDUCTION, /* along axes[0], when `other` runs */
    FSH_CAUSE_OTHER_TRIPS,          /* of axes[0] have what `other` needs */
    FSH_CAUSE_OUTSIDE_LOOP,         /* `other` is outside axes[0] */
    FSH_CAUSE_EMPTY_AXIS,           /* axes[0] */
    FSH_CAUSE_CUT_OFF, /* axes[0] is resized to axes[1], and `other`, or the user, needs more */

    FSH_CAUSE_SCAN_OUT_OF_ORDER, /* along axes[0] */
    FSH_CAUSE_SCAN_SPREAD,       /* axes[0] has `type` */
    FSH_CAUSE_UNFINISHED_SCAN,   /* `other` is inside axes[0] */

    /* Along `type`, axes[0] writes and axes[1] of `other`, or NULL, reads. */
    FSH_CAUSE_CROSS_THREAD,
    FSH_CAUSE_UNPROVEN_THREAD, /* the same, though the two are mapped */
    FSH_CAUSE_CROSS_KERNEL,    /* `other` */

    FSH_CAUSE_ALLOCATION_BEFORE_RESHAPE,
    FSH_CAUSE_ALLOCATION_LACKS_LOOP, /* axes[0] */
    FSH_CAUSE_SWIZZLE_NOT_KEPT,      /* axes[0] */
    FSH_CAUSE_SWIZZLE_EXTENT,        /* axes[0] is kept, but not as a power of two */

    FSH_CAUSE_CIRCULAR_IN_GLOBAL,
    FSH_CAUSE_CIRCULAR_NOT_INLINED,
    FSH_CAUSE_CIRCULAR_ONE_TRIP,
    FSH_CAUSE_CIRCULAR_SOURCE_INSIDE, /* it is computed inside axes[0], which `other` prefetches */

    FSH_CAUSE_VECTOR_MISALIGNED, /* axes[0], by `misfit` */
    FSH_CAUSE_VECTOR_OFFSET,     /* the same, where `misfit` is its storage offset */
    FSH_CAUSE_VECTOR_STRIDED,    /* along axes[0], its elements lie `misfit` apart */
    FSH_CAUSE_VECTOR_SHAPE,      /* axes[0] is too long, of an odd length, or scattered */
    FSH_CAUSE_VECTOR_BODY,       /* axes[0] holds a reduction or several operations */

    FSH_CAUSE_MMA_ARCH,
    FSH_CAUSE_MMA_LOOPS,
    FSH_CAUSE_MMA_OPERANDS,
    FSH_CAUSE_MMA_PARTIAL_TILES,
    FSH_CAUSE_MMA_ROWS, /* it is a tile of the sum `other` */
} FshCauseKind;

typedef struct {
    FshCauseKind kind;
    const FshTensor *tensor;
    const FshTensor *other;
    const FshAxis *axes[3];
    FshAxisList promoted;
    FshParallelType type;
    const FshScalar *misfit;
    const FshOrigin *origin; /* the statement behind it, or NULL */
    FshStepList mends;       /* in the order to run them; empty if fsh knows none */
} FshDiagnosis;
typedef FSH_LIST(FshDiagnosis) FshDiagnosisList;

/* Of the pass that refused; empty after any other failure. Their mends can all be run together,
 * but a later pass, or the same one, may then refuse again. */
FshDiagnosisList fsh_lowering_diagnoses(const FshLowering *lowering);
