/* Reads `T2_s_float[iS6{2}, ithreadIdx.x7{4}rf] ca_pos( 1 )`, so that the rest is plain syntax. */
#pragma once

#include "ir/tensor.h"
#include "nvfuser/syntax/lexeme.h"

typedef struct {
    int number;
    FshAxisKind kind;
    const char *parallel; /* up to the number */
    const char *extent;   /* up to `extent_end`, the closing brace */
    const char *extent_end;
    bool is_rfactor;
    bool is_warp_padded;
    bool is_clustered;
} FshAxisMention;

/* An axis or a tensor, with all that is printed of it. It points into the text. */
typedef struct {
    const char *name;              /* of a tensor; NULL for an axis */
    FSH_LIST(FshAxisMention) axes; /* one, unless it is a tensor */
    FshMemory memory;
    const char *dtype;
    int compute_at;
    int compute_with;
    int produce_position;
    const char *foreign_mark; /* something after its axes that fsh lacks; or NULL */
} FshMention;

/* The mention that begins at `at`, or NULL. `end` gets what follows it. */
const FshMention *fsh_read_mention(FshArena *arena, const char *at, const char **end);
/* False if the axis has a parallel type that fsh lacks, which `word` then spells. */
bool fsh_mentioned_type(FshArena *arena, const FshAxisMention *axis, FshParallelType *type,
                        const char **word);

/* Each mention is one lexeme. */
FshLexemeList fsh_dump_lexemes(FshArena *arena, const FshPaste *paste);

typedef struct {
    const FshMention *mention;
    FshPosition position;
} FshQuote;
typedef FSH_LIST(FshQuote) FshQuoteList;

/* The tensors that stand anywhere in the text, in prose or between quotation marks too. */
FshQuoteList fsh_quoted_tensors(FshArena *arena, const FshPaste *paste);
