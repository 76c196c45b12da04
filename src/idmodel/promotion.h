/* How each loop group came by its promotion, as the five steps recorded it. */
#pragma once

#include "idmodel/id_model.h"
#include "ir/pairwise.h"

typedef enum {
    FSH_PROMOTION_RESOLVED,  /* the broadcast `axis` is resolved by `iel_promotion`, in its own loop
                              */
    FSH_PROMOTION_AMBIGUOUS, /* by two axes that are not mapped, so it takes neither */
    FSH_PROMOTION_REUSED,    /* a transform of the same loops already takes the promoted inputs */
    FSH_PROMOTION_REPLAYED,  /* the definition of `axis` was repeated on the promoted inputs */
} FshPromotionEventKind;

/* Steps 1, 2 and 4 give an axis an IEL promotion, with the members that it is exactly mapped to. */
typedef struct {
    int step;
    FshPromotionEventKind kind;
    FshAxis *axis;
    FshAxis *iel_promotion;
    FshAxisPairList resolutions; /* in step 1, where operations really stretch such a member */
} FshPromotionEvent;

/* What an axis covers is a list of the sources and split halves that it is made of. */
typedef struct {
    FshAxis *terminal; /* the member that offers it */
    FshAxis *axis;     /* that member or its IEL promotion */
    FshAxisList covers;
    FshAxis *misses; /* the first thing needed that it does not cover, or NULL */
} FshCandidate;

typedef enum {
    FSH_CHOICE_NOT_MADE,
    FSH_CHOICE_UNIFORM,  /* no loop mixes extents, so the simplest member serves */
    FSH_CHOICE_RESHAPED, /* a logical axis of a reshape or a resize always serves */
    FSH_CHOICE_COVERAGE,
} FshChoiceRule;

/* Steps 3 and 5 choose among the candidates, one for each exact group. */
typedef struct {
    FshChoiceRule rule;
    FshAxis *chosen; /* or NULL */
    FshAxisList needed;
    FSH_LIST(FshCandidate) candidates;
} FshChoice;

typedef struct {
    FshAxis *promotion; /* or NULL */
    FSH_LIST(FshPromotionEvent) events;
    FshChoice choices[2]; /* of step 3, and of step 5 */
    bool starts_step_4;   /* a split of it is only partly inlined */
    bool stays_broadcast; /* it holds only broadcasts, so the choice was set aside */
} FshPromotionRecord;

/* The record of the loop group of `axis`, or NULL if no live tensor has an axis in that group. */
const FshPromotionRecord *fsh_promotion_record(const FshIdModel *model, const FshAxis *axis);

/* The choice that stands. */
const FshChoice *fsh_final_choice(const FshPromotionRecord *record);

/* The axis whose extent the real loop of `axis` has, or NULL if its loop group has none. */
FshAxis *fsh_promotion(const FshIdModel *model, const FshAxis *axis);

void fsh_promote_loops(FshIdModel *model);
