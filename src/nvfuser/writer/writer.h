/* The state of an export, and its parts. */
#pragma once

#include "lang/syntax.h"
#include "nvfuser/spelling.h"
#include "nvfuser/writer/export.h"

typedef struct {
    FshArena *arena;
    FshPasteKind format;
    const FshFusion *final; /* has the last names and sizes; its ids are the scratch session's */
    FshSessionCallbacks callbacks;
    FshDraft *draft; /* whose statements are written out as they run */
    GString *body;
    GHashTable *symbols;     /* name -> the code for it */
    const char *obstacle;    /* what the code cannot say and the schedule builds on, or NULL */
    bool has_schedule;       /* in calls or in comments */
    bool is_scheduled;       /* by the code, and not only by `fsh:` comments */
    bool *is_unsaid;         /* by tensor id: only such a comment defines it */
    const char *unsaid_name; /* of one that the code has needed, or NULL */
    bool **hidden_by;        /* by tensor id: the `is_opened` of the call that it is a step of */
    bool *is_opened;         /* by a composite's first op: the code has needed one of its steps */
    bool has_opened;         /* one, since the body began */
    bool *has_kind;          /* by op id: a copy that was made with its last kind */
    int spare_count;         /* of variables for the export's own steps */
    bool has_literal_sizes;  /* in place of the symbols */
    bool is_for_worker;      /* to be executed, so no name or comment of the user's is in it */
    bool lacks_padding;      /* such a program has left out a pad_to_warp */
    struct FshSegmentWriter *segment; /* if one kernel alone is written; see segment.h */
    int op_count;                     /* written so far, as are the next two */
    int input_count;
    int output_count;
} FshWriter;

static inline const char *fsh_by_format(const FshWriter *writer, const char *python,
                                        const char *cpp)
{
    return writer->format == FSH_PASTE_PYTHON ? python : cpp;
}
