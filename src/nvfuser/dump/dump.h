/* An IR dump as it is printed. Its tensors and axes are models that belong to no fusion. */
#pragma once

#include "nvfuser/draft/draft.h"
#include "nvfuser/syntax/tree.h"

typedef struct FshDumpOp FshDumpOp;

typedef struct {
    FshAxis axis; /* first, so that the models' lists can hold it. It has no `extent` */
    const FshTree *extent;
    const FshTree *expanded;  /* or NULL */
    const char *foreign_type; /* its parallel type, if fsh has none such; or NULL */
    bool is_transformed;
    bool is_placed; /* an axis of the scratch session has its number */
} FshDumpAxis;

typedef struct {
    FshTransform transform; /* first, likewise */
    const FshTree *factor;
} FshDumpTransform;

typedef struct {
    FshTensor model;
    FshPosition position;
    const char *dtype; /* or NULL in an old dump */
    bool has_domains;
    bool is_recovered; /* its transforms are worked out from its extents */
    FshIntList gaps;   /* places in the allocation domain that are not contiguous */
    FshDumpOp *definition;
    int use_count;
    const char *foreign_mark; /* something printed after its axes that fsh lacks; or NULL */
    bool is_waiting;          /* for the `cat` or `rfactor` that makes it */
} FshDumpTensor;
typedef FSH_LIST(FshDumpTensor *) FshDumpTensorList;

struct FshDumpOp {
    FshDumpTensorList outputs;
    const FshTree *value;
    FshDumpTensorList operands;
};

typedef struct {
    const char *name;
    const char *dtype; /* or NULL */
    FshDumpTensor *tensor;
    FshPosition position;
} FshDumpInput;

typedef struct {
    FshDraft *draft;
    FshArena *arena;
    FSH_LIST(FshDumpInput) inputs;
    FshDumpTensorList outputs;
    FshDumpTensorList tensors;
    FSH_LIST(FshDumpOp *) ops;
    GHashTable *tensors_by_name;
    GHashTable *axes_by_number;
    GHashTable *scalars; /* name -> the tree that defines it */
    GHashTable *extents; /* the text of an input's compound extent -> the symbol for it */
    FshRemark cut;       /* the tensor in whose definition the text ends; or no text */
    int largest_number;
    int fuel;
} FshDump;

static inline FshDumpAxis *fsh_dump_axis(const FshAxis *axis)
{
    return (FshDumpAxis *)axis;
}

/* An axis or a tensor, with all that is printed of it, becomes one lexeme. */
typedef struct {
    int number;
    FshAxisKind kind;
    const char *parallel;
    bool is_rfactor;
    bool is_warp_padded;
    FshLexemeList extent; /* up to its closing brace */
} FshAxisMention;

typedef struct {
    bool is_tensor;
    FSH_LIST(FshAxisMention) axes; /* one, unless it is a tensor */
    FshMemory memory;
    const char *dtype;
    int compute_at;
    int produce_position;
    const char *foreign_mark;
} FshMention;

void fsh_read_dump(FshDraft *draft, const FshPaste *paste, const char *choice);
