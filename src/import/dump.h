/* An IR dump as it is printed. Its tensors and axes are models that belong to no fusion. */
#pragma once

#include "import/draft.h"
#include "import/tree.h"

typedef struct FshDumpOp FshDumpOp;

typedef struct {
    FshAxis axis; /* first, so that the models' lists can hold it. It has no `extent` */
    const FshTree *extent;
    const FshTree *expanded;  /* or NULL */
    const char *foreign_type; /* its parallel type, if fsh has none such; or NULL */
    bool is_transformed;
    bool is_placed; /* an axis of the workbench has its number */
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

/* dump_mention.c. An axis or a tensor, with all that is printed of it, becomes one lexeme. */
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

FshLexemeList fsh_collapse_mentions(FshArena *arena, FshLexemeList lexemes);

/* dump_read.c. Reads dump number `wanted`, from 1, and yields how many the text has. */
int fsh_dump_read(FshDump *dump, FshLexemeList lexemes, int wanted);
FshTextList fsh_dump_names(FshArena *arena, FshDumpTensorList tensors);
/* The argument with this keyword, or the last one that is a list if `keyword` is NULL; or NULL. */
const FshTree *fsh_dump_argument(const FshDumpOp *op, const char *keyword);

/* dump_scalar.c */
/* As an fsh expression, after defining the scalars that it names. NULL after a problem. */
const char *fsh_dump_text(FshDump *dump, const FshTree *tree);
/* The same text for the same expression, without defining anything. */
const char *fsh_dump_key(FshDump *dump, const FshTree *tree);
bool fsh_dump_value(FshDump *dump, const FshTree *tree, int64_t *value);
/* Gives the factors of the splits of a tensor their values. */
void fsh_dump_fix_factors(FshDump *dump, const FshTensor *model);

/* dump_input.c */
void fsh_dump_declare(FshDump *dump, const FshDumpInput *input);
/* Declares an input with all the logical axes of `tensor`, and yields its name. */
const char *fsh_dump_declare_source(FshDump *dump, const FshDumpTensor *tensor);

/* dump_recover.c. Works out the domains of a tensor whose transforms are not printed. */
void fsh_dump_recover(FshDump *dump, FshDumpTensor *tensor);

/* dump_define.c and dump_reduction.c */
void fsh_dump_define(FshDump *dump, const FshDumpOp *op);
bool fsh_dump_define_reduction(FshDump *dump, const FshDumpOp *op);

/* dump_number.c. The second moves fsh's own axes off the numbers of those that were left out. */
void fsh_dump_renumber(FshDump *dump, const FshTensor *model, bool is_scheduled);
void fsh_dump_free_numbers(FshDump *dump);

/* dump_schedule.c */
void fsh_dump_schedule(FshDump *dump);

/* dump.c */
void fsh_read_dump(FshDraft *draft, const FshPaste *paste, const char *choice);
