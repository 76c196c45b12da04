/* An IR dump as it is printed. Its tensors and axes are models that belong to no fusion. */
#pragma once

#include "nvfuser/draft/draft.h"
#include "nvfuser/dump/mention.h"
#include "nvfuser/syntax/tree.h"
#include "nvfuser/torch/shape.h"

typedef struct FshDumpOp FshDumpOp;
typedef struct FshDump FshDump;

typedef struct {
    FshAxis axis; /* first, so that the models' lists can hold it. It has an `extent` only if it is
                     borrowed */
    const FshAxisMention *mention; /* the first; NULL for an axis that is not printed */
    const FshTree *extent;
    const FshTree *expanded;  /* or NULL */
    const char *foreign_type; /* its parallel type, if fsh has none such; or NULL */
    bool is_transformed;
} FshDumpAxis;

typedef struct {
    FshTransform transform;    /* first, likewise */
    const FshTree *amounts[2]; /* a split's factor, or a resize's left and right */
} FshDumpTransform;

typedef struct {
    FshTensor model;           /* under its name in the session */
    const FshMention *mention; /* the first, with the name that is printed */
    FshPosition position;
    const char *dtype; /* or NULL in an old dump */
    bool has_domains;
    bool is_recovered; /* its transforms are worked out from its extents */
    FshIntList gaps;   /* places in the allocation domain that are not contiguous */
    FshDumpOp *definition;
    int use_count;
    bool is_waiting;          /* for the `cat` or `rfactor` that makes it */
    bool is_made;             /* it is in the scratch session */
    bool is_foreign;          /* an input that another dump schedules */
    bool is_left_to_aten;     /* an output, or a step to one, that its kernel does not compute */
    const char *carried_name; /* of a segment's output: the name that other segments read */
    const char *fill;         /* a pad's number or scalar, if its kernel tells; or NULL */
} FshDumpTensor;
typedef FSH_LIST(FshDumpTensor *) FshDumpTensorList;

struct FshDumpOp {
    int index; /* among the operations of its dump */
    FshDumpTensorList outputs;
    const FshTree *value;
    FshDumpTensorList operands;
};

typedef struct {
    const char *name;
    const char *dtype; /* or NULL */
    FshDumpTensor *tensor;
    FshPosition position;
    const FshTorchShape *run; /* what a launch was given for it, or NULL */
    bool is_cpu;
} FshDumpInput;

/* What the dumps of one log have in common. */
typedef struct {
    FshDraft *draft;
    GHashTable *trees;   /* the text of an extent -> an axis that has it */
    GHashTable *extents; /* the text of an input's compound extent -> the symbol for it */
    GHashTable *given;   /* a symbol or a scalar input -> the FshValue that a launch gave it */
    GHashTable *numbers; /* that axes are printed with -> whether an axis of the session has it */
    int largest_number;
    bool is_tangled; /* their lines were mixed, so what they repeat must be seen to agree */
} FshDumpSet;

struct FshDump {
    FshDumpSet *set;
    FshDraft *draft;
    FshArena *arena;
    FshDump *whole; /* the complete fusion, if this is one of its segments; or NULL */
    FSH_LIST(FshDumpInput) inputs;
    FshDumpTensorList outputs;
    FshDumpTensorList tensors;
    FSH_LIST(FshDumpOp *) ops;
    GHashTable *tensors_by_name; /* as printed */
    GHashTable *axes_by_number;
    GHashTable *scalars;      /* name -> the tree that defines it */
    GHashTable *sizes;        /* name -> `size(T, DIM)`, for the extents of a segment's inputs */
    GHashTable *scalar_names; /* as printed -> in the session */
    GHashTable *amounts;      /* the text of a resize's left or right -> the scalar of the models */
    const int64_t *block;     /* of its launch, or NULL */
    const int64_t *grid;
    int number_offset; /* added to its axes' numbers */
    FshRemark cut;     /* the tensor in whose definition the text ends; or no text */
    int fuel;
};

static inline FshDumpAxis *fsh_dump_axis(const FshAxis *axis)
{
    return (FshDumpAxis *)axis;
}

FshDumpSet *fsh_dump_set_new(FshDraft *draft);

/* Works out the domains that are not printed. */
void fsh_dump_complete(FshDump *dump);
/* Declares the inputs that are not in the session yet, and defines the operations. */
void fsh_dump_define_all(FshDump *dump);
/* For a dump without operations: each tensor stands by itself, between an input and an output. */
void fsh_dump_define_apart(FshDump *dump);
/* Its outputs, or those that seem to be if it lists none. */
FshDumpTensorList fsh_dump_outputs(FshDump *dump);
/* Says what the text lacks, once its tensors are defined. */
void fsh_dump_report_gaps(FshDump *dump);
