/* One row says how a step is written, read, applied and explained. */
#pragma once

#include "steps/step.h"

typedef enum {
    FSH_NO_WORD,
    FSH_WORD_TENSOR,
    FSH_WORD_DOMAIN,    /* T or T.alloc */
    FSH_WORD_CONSUMER,  /* a tensor that reaches an output, in `names` */
    FSH_WORD_AXIS_NAME, /* of any tensor, in `names` */
    FSH_WORD_AXIS, /* an axis or a position among the loops, in `numbers` like the next three */
    FSH_WORD_FACTOR,
    FSH_WORD_COUNT,
    FSH_WORD_PADDING,
    FSH_WORD_CHOICE,
    FSH_WORD_TYPE, /* a parallel type, in `choice` */
    FSH_WORD_HINT,
    /* Each of these takes all the remaining words. */
    FSH_WORD_MOVES, /* OLD:NEW, as two numbers */
    FSH_WORD_TENSORS,
    FSH_WORD_AXIS_NAMES,
} FshStepWord;
enum { FSH_MOST_STEP_WORDS = 4 };

typedef enum {
    FSH_SHAPES_LOOPS,
    FSH_SPANS_TENSORS,
    FSH_SHAPES_STORAGE,
    /* It is written as a call, RESULTS = NAME(T, [...]), and eval/builtins.c has its function. */
    FSH_MAKES_TENSORS,
} FshStepFamily;

/* A step with its names looked up. */
typedef struct {
    FshArena *arena;
    FshFusion *fusion;
    const FshStep *step;
    FshTensor *tensor;
    FshTensorList others; /* of `names` */
} FshBoundStep;

typedef struct {
    const char *name;
    FshStepFamily family;
    const char *usage; /* as a command's */
    FshStepWord words[FSH_MOST_STEP_WORDS];
    int least_words;
    /* By `choice`, up to a NULL. A first one that is "" is not written. If no word is a
     * FSH_WORD_CHOICE, one of these may stand in the place of all the words after the tensor. */
    const char *const *choices;
    /* Its choice, only=[...] and with `takes_types` types=[...] may follow in any order. */
    bool takes_selection;
    bool takes_types;
    bool (*apply)(const FshBoundStep *bound, GError **error);
    const char *summary;
    const char *details; /* or NULL */
    const char *example;
} FshStepInfo;

const FshStepInfo *fsh_step_info(FshStepKind kind);
/* False if no step has that verb or, with `is_call`, that function. */
bool fsh_find_step_kind(const char *name, bool is_call, FshStepKind *kind);

/* What stands at word `index` after the verb. */
FshStepWord fsh_step_word(const FshStepInfo *info, int index);
int fsh_most_step_words(const FshStepInfo *info);
bool fsh_number_is_axis(const FshStep *step, int index);

/* Not for a step that makes tensors. A failure may leave the work half done. */
bool fsh_apply_step(FshFusion *fusion, const FshStep *step, GError **error);
