/* Finds the transforms that two tensors already share (nvFuser's BestEffortReplay). */
#pragma once

#include "ir/pairwise.h"
#include "schedule/axis_map.h"
#include "schedule/forwarding.h"
#include "valgraph/val_graph.h"

/* Which tensor of a pair is made like, or compared with, the other. */
typedef enum { FSH_TO_PRODUCER, FSH_TO_CONSUMER } FshDirection;

typedef struct {
    /* What to compare. */
    FshAxisList targets;
    FshAxisList subject_loop;
    FshForwardList target_forwards;
    FshForwardList subject_forwards;
    bool skips_resizes;

    FshAxisMap table;    /* from target to subject axes; the caller seeds it */
    FshAxisMap frontier; /* the subject's axes that no shared transform takes */
    FshAxisPairList skipped_resizes;
    /* A root-to-logical transform of the subject that the targets contradict, or NULL. */
    const FshTransform *conflict;
} FshMatch;

void fsh_match(FshArena *arena, FshMatch *match);

/* Matches the history of `targets`, loop axes of the source, with the pair's other tensor. */
FshMatch fsh_match_pair(FshArena *arena, const FshTensor *producer, const FshTensor *consumer,
                        FshDirection direction, FshAxisList targets);

/* Matches two histories whose roots correspond by position. */
FshMatch fsh_match_roots(FshArena *arena, FshAxisList target_root, FshAxisList targets,
                         FshAxisList subject_root, FshAxisList subject_loop);

/* How many leading axes of two loop domains are derived alike from their roots, paired in order. */
int fsh_common_loops(FshAxisList root_a, FshAxisList loop_a, FshAxisList root_b,
                     FshAxisList loop_b);

static inline bool fsh_scheduled_alike(const FshTensor *a, const FshTensor *b)
{
    return fsh_common_loops(a->root, a->loop, b->root, b->loop) == b->loop.count;
}

/* Which axes of a producer and its consumer stand for each other. */
typedef struct {
    const FshTensor *producer;
    const FshTensor *consumer;
    FshAxisMap parents;       /* a forest whose trees are the classes */
    uint64_t shared;          /* the consumer's loop axes that are not purely new broadcasts */
    const FshValGraph *graph; /* whose groups are the classes instead, or NULL */
} FshEquivalence;

typedef enum {
    FSH_SKIP_RESIZES, /* a resize's output stands for its input */
    FSH_KEEP_RESIZES,
    FSH_KEEP_ALL, /* no forwarding either, and new broadcasts count as loops */
} FshLeniency;

FshEquivalence fsh_equivalence(FshArena *arena, const FshTensor *producer,
                               const FshTensor *consumer, FshLeniency leniency);
bool fsh_equivalent(const FshEquivalence *equivalence, FshAxis *a, FshAxis *b);

typedef struct {
    int source;      /* how many of the source's loops agree */
    int destination; /* the position that this is in the other tensor */
    /* Where they part: the other tensor's axis, or NULL if it has no more. */
    const FshAxis *counterpart;
} FshAgreement;

/* Compares the loops from the left, up to the source's `position`. */
FshAgreement fsh_agreement(const FshEquivalence *equivalence, FshDirection direction, int position);
