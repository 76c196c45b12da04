/* The statements and remarks of an import, as they are being written. */
#pragma once

#include "nvfuser/import.h"

/* For a symbolic extent, blockDim.x as a split factor, and any other symbolic factor. */
enum { FSH_ASSUMED_SIZE = 8, FSH_ASSUMED_THREADS = 128, FSH_ASSUMED_FACTOR = 4 };

typedef struct {
    FshArena *arena;
    FshSessionCallbacks callbacks;
    FshPasteDevice device;
    FshImport import;
    FshPosition position; /* of what is being read */
    const char *refusal;  /* why the last statement that failed did */
    int refusal_count;
    FshImport at_stop;   /* what there was at the first stop */
    FshRemark doubt;     /* why what is being read may not run; without a text if it does */
    int walk_count;      /* of statements and queries that went over the whole fusion */
    GHashTable *remarks; /* to say each once */
    GHashTable *names;   /* a wanted name -> how many versions it has */
    GHashTable *guesses; /* a symbol of assumed size -> the next in its ring of equals */
    GHashTable *wishes;  /* such a symbol -> the size that it last needed; kept between readings */
    GHashTable
        *transforms; /* the amounts of a resize or a split -> an axis that was made by them */
    bool has_wished;
} FshDraft;

FshDraft *fsh_draft_new(FshArena *arena, FshSessionCallbacks callbacks);

typedef enum {
    FSH_DRAFT_TRIES,     /* nothing is said if it fails */
    FSH_DRAFT_DEFINES,   /* the import stops if it fails */
    FSH_DRAFT_SCHEDULES, /* likewise, and after a stop it is not run */
} FshDraftNeed;

/* Each runs a statement and keeps it if it holds. Pointers into the fusion do not outlast them. */
bool fsh_draft_run(FshDraft *draft, FshDraftNeed need, FshDraftStatement statement);
bool fsh_draft_step(FshDraft *draft, FshDraftNeed need, FshStep step);
bool fsh_draft_text(FshDraft *draft, FshDraftNeed need, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
#define fsh_draft_try(draft, ...) fsh_draft_text(draft, FSH_DRAFT_TRIES, __VA_ARGS__)
#define fsh_draft_define(draft, ...) fsh_draft_text(draft, FSH_DRAFT_DEFINES, __VA_ARGS__)
#define fsh_draft_apply(draft, ...) fsh_draft_step(draft, FSH_DRAFT_SCHEDULES, __VA_ARGS__)

void fsh_draft_note(FshDraft *draft, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Ends the import with an error at `draft->position`. Yields false. Reading goes on, to find what
 * else is missing, until `fsh_draft_rewind` drops the statements that came after. */
bool fsh_draft_stop(FshDraft *draft, const char *format, ...) G_GNUC_PRINTF(2, 3);
void fsh_draft_rewind(FshDraft *draft);
/* Takes back a stop, and all since the import was `earlier`. False after too many of these. */
bool fsh_draft_retract(FshDraft *draft, const FshImport *earlier);

const FshFusion *fsh_draft_fusion(const FshDraft *draft);
const FshTensor *fsh_draft_tensor(const FshDraft *draft, const char *name); /* or NULL */
FshAxisList fsh_draft_axes(const FshDraft *draft, const char *name); /* that a consumer sees */
/* `wanted`, or something like it that is free and means nothing else to fsh. */
const char *fsh_draft_name(FshDraft *draft, const char *wanted);

/* Declares a tensor an output, through a copy if it is one already. `alias` may be NULL. */
void fsh_draft_output(FshDraft *draft, const char *name, const char *alias);
/* If there is no output, makes one of every tensor that nothing reads. */
void fsh_draft_assume_outputs(FshDraft *draft);
