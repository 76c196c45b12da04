/* The journal is a tree that only grows: each entry points to the one before it. A state of the
 * session is then one pointer, so undo, checkpoints and taking back a failure are assignments. */
#pragma once

#include "steps/step.h"

typedef struct FshEntry FshEntry;
struct FshEntry {
    FshOrigin origin;    /* first, so that a pointer to it is one to the entry */
    const FshStep *step; /* or NULL */
    const FshEntry *previous;
    int length;             /* of the journal that ends here */
    const void *kept;       /* see fsh_session_keep */
    FshTextList overridden; /* the symbols that took their values from -D */
};

/* Where `undo` or `redo` would go, and the statement that it would take back or repeat. */
typedef struct FshUndoPoint FshUndoPoint;
struct FshUndoPoint {
    const FshEntry *head;
    const char *text;
    const FshUndoPoint *next;
};

typedef struct {
    const FshEntry *head; /* NULL for an empty journal */
    const FshUndoPoint *undo;
    const FshUndoPoint *redo;
} FshHistory;

typedef struct {
    FshArena *arena;
    FshHistory history;
    GPtrArray *entries; /* the path to the head, oldest first */
} FshJournal;

void fsh_journal_init(FshJournal *journal);
void fsh_journal_clear(FshJournal *journal);

/* The origin and the step are copied. */
void fsh_journal_append(FshJournal *journal, const FshOrigin *origin, const FshStep *step,
                        const void *kept, FshTextList overridden);
/* Costs as much as the two paths differ. */
void fsh_journal_move(FshJournal *journal, FshHistory history);
/* Makes all that happened since `before` one step for `undo`. */
void fsh_journal_end_step(FshJournal *journal, FshHistory before, const char *text);

/* The history one step back, or forward. There must be such a step. */
FshHistory fsh_journal_undone(FshJournal *journal);
FshHistory fsh_journal_redone(FshJournal *journal);
