/* What keeps two axes apart: the place where their derivations part. */
#pragma once

#include "idmodel/id_model.h"
#include "valgraph/proof.h"

/* What each kind says, it says of the two `partners`. */
typedef enum {
    FSH_APART_UNRELATED,  /* they derive from no common axis */
    FSH_APART_BROADCAST,  /* `link` resolves a broadcast, which this mode does not follow */
    FSH_APART_ONE_SIDED,  /* the second has been through `transforms[1]`, and the first has not */
    FSH_APART_PARAMETERS, /* `transforms` make them of mapped inputs, by other factors or amounts */
    FSH_APART_HALVES,     /* they are different outputs of alike splits */
    FSH_APART_ORDER,      /* `transforms` merge the same axes the other way round */
    FSH_APART_DIFFERENT,  /* `transforms` have nothing in common; with none, a broadcast does */
    FSH_APART_TWINS,      /* `transforms` are alike but were never compared */
    FSH_APART_VETO,       /* `refusal` */
    FSH_APART_FACTORING,  /* they go into `transforms`, merges with mapped products */
    FSH_APART_UNUSED,     /* `source` is in no loop of a tensor that an output needs */
    /* The rest are for the loop graph, and axes that the permissive graph maps. */
    FSH_APART_OWN_LOOPS,   /* they are two loops of one tensor */
    FSH_APART_NOT_INLINED, /* `gaps` */
    FSH_APART_INPUT,       /* every way leaves the kernel; the shortest, by the input in `gaps` */
    FSH_APART_KERNELS,     /* or by a tensor that one kernel leaves for another */
    FSH_APART_OUTSIDE,     /* nothing within a kernel maps them */
    FSH_APART_NO_PATH,     /* no line of producers and consumers carries the axis */
} FshSeparationKind;

/* A producer that would have to be inlined further. */
typedef struct {
    FshAxis *axis;
    FshTensor *consumer;
    int position; /* the least that inlines `axis`, or 0 if none does */
} FshGap;

typedef struct {
    FshSeparationKind kind;
    FshAxis *asked[2];
    FshAxis *subjects[2]; /* those, but a tensor's axis in the loop of one that promotion made */
    FshAxis *axes[2];     /* the subjects, or the ancestors of them where the fault lies */
    FshAxis *partners[2]; /* each of those, or an axis that is mapped to it */
    bool is_upstream;
    int history; /* how many groups the two derive from */
    const FshTransform *transforms[2];
    /* Or NULL: what both transforms take, or what the second partner is made from and the first is
     * or is mapped to. */
    const FshAxis *source;
    FshLink link;
    FshRefusal refusal;
    FSH_LIST(FshGap) gaps; /* the fewest that lie between the two */
} FshSeparation;

/* The two must not be mapped in `mode`. */
FshSeparation fsh_separation(FshArena *arena, const FshIdModel *model, FshMode mode, FshAxis *a,
                             FshAxis *b);
