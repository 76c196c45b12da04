/* Why two axes share a group, read from the links that a graph recorded as it was built. */
#pragma once

#include "ir/tensor.h"
#include "valgraph/val_graph.h"

typedef enum {
    FSH_LINK_PAIRWISE,   /* `op` reads one axis as the other */
    FSH_LINK_RESOLUTION, /* likewise, but just one of them is a broadcast */
    FSH_LINK_SIBLING,    /* they belong to two results of `op` */
    FSH_LINK_TRIVIAL,    /* `transforms[0]` leaves the extent as it was */
    FSH_LINK_FORWARDING, /* `transforms[0]` merges in a broadcast that `op` adds or removes */
    FSH_LINK_COMPLEMENT, /* they are the two operands of such a merge */
    FSH_LINK_INLINING,   /* one is inlined into the consumer that `op` defines */
    FSH_LINK_BORROWED,   /* `origin` gave one's tensor a loop over a copy of the other */
    FSH_LINK_FORWARD,    /* they come out of `transforms`, which are alike and take mapped inputs */
    FSH_LINK_BACKWARD,   /* they go into `transforms`, which are alike and give mapped outputs */
    FSH_LINK_COPY,       /* promotion copied one as an iteration axis, to merge it */
    FSH_LINK_REPLAY,     /* promotion replayed `transforms[0]` as `transforms[1]`, or the reverse */
    /* These two join the outer halves of divisible splits, `transforms`, with as many parts. */
    FSH_LINK_SPLIT_OF_SPLIT, /* one takes the input of the split `between`, one its outer half */
    FSH_LINK_SPLIT_OF_MERGE, /* one takes the result of the merge `between`, one its outer input */
} FshLinkKind;
enum { FSH_LINK_KIND_COUNT = FSH_LINK_SPLIT_OF_MERGE + 1 };

/* Where there are two transforms, the first is on the side of `from`. */
typedef struct {
    FshAxis *from;
    FshAxis *to;
    FshLinkKind kind;
    int time; /* what it rests on can be shown from the links before this one */
    const FshOp *op;
    const FshTransform *transforms[2];
    const FshTransform *between;
    const FshOrigin *origin;
    bool is_turned; /* the split of the result of `between` is `transforms[1]`, not the first */
} FshLink;
typedef FSH_LIST(FshLink) FshChain;

/* A mapping that was asked for or reached, and not made. */
typedef struct {
    FshLink link;
    /* For a veto, the two axes of one domain that it would have joined. Both are NULL where two
     * merges have mapped outputs, but nothing shows that their operands have equal extents. */
    FshAxis *kept_apart[2];
} FshRefusal;

/* Answers any number of questions about one graph. It lives in `arena`. */
typedef struct FshProver FshProver;
FshProver *fsh_prover_new(FshArena *arena, const FshValGraph *graph);

/* A shortest chain from `a` to `b`, each link starting where the last one ended. It is empty if
 * they are one axis or are not mapped. */
FshChain fsh_prove(FshProver *prover, const FshAxis *a, const FshAxis *b);

/* A forward or backward link rests on the inputs, or the outputs, of its two transforms being
 * mapped, and a link of two splits on their inputs being mapped to the ends of the transform
 * between them. Each such premise is a lemma with a chain of its own, from older links only. */
typedef struct {
    FshAxis *from;
    FshAxis *to;
    FshChain chain;
    FshIntList *premises; /* for each link, the numbers of its lemmas */
} FshLemma;
typedef FSH_LIST(FshLemma) FshProof;

/* Lemma 0 is the chain from `a` to `b`. The others are all that it rests on, each once. */
FshProof fsh_prove_in_full(FshProver *prover, FshAxis *a, FshAxis *b);
