/* Why one of nvFuser's kernels failed, as far as fsh's lowering of the same schedule shows it. */
#pragma once

#include "lower/diagnosis.h"
#include "lower/plan.h"
#include "view/moment.h"

typedef enum {
    FSH_BLAME_LOWERING,     /* fsh's kernels for the same schedule match the reference */
    FSH_BLAME_ASSUMED,      /* the same, but on an import's `assumptions` */
    FSH_BLAME_NARROW_SUM,   /* the same, but nvFuser's totals for the parting's tensor are halves */
    FSH_BLAME_SCHEDULE,     /* `diagnosis` */
    FSH_BLAME_OTHER_LAUNCH, /* the session's schedule gives `own_kernel` */
    FSH_BLAME_OWN_KERNEL,   /* the one that failed is fsh's, for a segment left to ATen */
    FSH_BLAME_UNSETTLED,    /* fsh's kernels met `obstacle` */
} FshBlameKind;

/* Where the two lowerings part. Each comment names the fields that it fills, besides `tensor`. */
typedef enum {
    FSH_PARTS_UNKNOWN,
    FSH_PARTS_AT_REUSE,     /* `other` is a write of what takes its memory */
    FSH_PARTS_AT_SIZE,      /* `touch` overruns a buffer to which fsh gives `own_count` elements */
    FSH_PARTS_AT_BARRIER,   /* its values cross `types` */
    FSH_PARTS_AT_COPY,      /* fsh reads a copy in registers, and not the global tensor */
    FSH_PARTS_AT_PREDICATE, /* `touch` happens where one of `predicates` is false */
    FSH_PARTS_AT_EXTENT,    /* `misfit` */
    FSH_PARTS_AT_INDEX,     /* `touch` is of an element that lies at `own_count` */
    FSH_PARTS_AT_OCCUPANT,  /* `touch` is at the place of another element, which `other` wrote */
    FSH_PARTS_AT_OMISSION,  /* nothing writes the element of `touch` */
} FshPartingKind;

typedef struct {
    FshPartingKind kind;
    const FshTensor *tensor;
    FshTouch touch;
    FshTouch other;
    int64_t own_count;
    FshTypeSet types;
    FshPredicateList predicates;
    FshLoopMisfit misfit;
    const FshOrigin *origin; /* the scheduling statement behind it, or NULL */
} FshParting;

typedef struct {
    FshBlameKind kind;
    const FshIdModel *model;
    const FshDiagnosis *diagnosis;
    const FshKernel *own_kernel;
    const char *obstacle;
    FshTextList assumptions;
    FshParting parting;
} FshBlame;

const char *fsh_blame_text(const FshSourceMap *source_map, const FshBlame *blame);
json_t *fsh_blame_json(const FshSourceMap *source_map, const FshBlame *blame);
