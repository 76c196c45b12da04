/* Why other fusion groups read a tensor from memory. */
#pragma once

#include "base/arena.h"

typedef enum {
    FSH_NOT_CUT,
    FSH_CUT_SEGMENT_SET,
    FSH_CUT_OFFENDER, /* with a `detail` */
    FSH_CUT_PARTIAL_RESULTS,
    FSH_CUT_AFTER_PRODUCT,
    FSH_CUT_TOO_MANY_RESHAPES,
    /* These have a `reader`. */
    FSH_CUT_PRODUCT_OPERAND,
    FSH_CUT_SLICED,
    FSH_CUT_PADDED,
    FSH_CUT_EXPANDED,
    FSH_CUT_INDEXED,
    FSH_CUT_FOLDED,
    FSH_CUT_TWO_ARRANGEMENTS, /* and an `other` */
    FSH_CUT_BESIDE_PRODUCT,
    FSH_CUT_BESIDE_SCAN,
    FSH_CUT_OTHER_DIMENSIONS,
    FSH_CUT_NOT_PERSISTENT,
    FSH_CUT_OTHER_LOOPS,
} FshCutKind;

/* The tensors are known by name, since a cut outlives the fusion. */
typedef struct {
    FshCutKind kind;
    const char *reader;
    const char *other;
    const char *tensor; /* set in a kernel's summary, and for an offender */
    const char *detail; /* the axes that force it, or why the schedule without it failed */
} FshCut;
typedef FSH_LIST(FshCut) FshCutList;

const char *fsh_cut_text(FshArena *arena, FshCut cut);
