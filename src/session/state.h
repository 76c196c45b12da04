/* The inside of a session, for the files that run statements and the shell's own commands. */
#pragma once

#include "session/journal.h"
#include "session/session.h"

/* A statement that is being run. */
typedef struct FshFrame FshFrame;
struct FshFrame {
    FshFrame *outer;
    FshHistory before;
    const char *file;
    int line;
    const FshStep *step; /* if it came as one, and not as text */
    const void *kept;
    FshTextList overridden;
    bool is_replay;
    bool is_entry;   /* it changes the session, and enters the journal once it has run */
    bool is_part;    /* fsh_session_run runs it */
    bool is_step;    /* whatever it does to the journal, one `undo` takes back */
    bool only_looks; /* its command is journaled, but this use of it changes nothing */
};

typedef struct {
    const FshSlot *slot;
    void *value;
    const char *mode; /* or NULL */
} FshSlotValue;

typedef struct {
    FshValue value;
    bool was_used;
} FshOverride;

struct FshSession {
    FshSession *root; /* itself, or the session that this one tries something out for */
    FshConsole console;
    FshJournal journal;
    const FshEntry *start;   /* where `reset` goes: after the start-up file */
    GHashTable *checkpoints; /* name to FshEntry, which is NULL for an empty journal */
    GHashTable *overrides;   /* name to FshOverride; forks share it */
    FshProgress own_progress;
    FshProgress *progress; /* a fork's is its parent's */

    /* What the journal makes. NULL when it has to be replayed, which waits until it is needed. */
    FshFusion *fusion;
    FshSettings settings;
    int64_t change_count;   /* of the journaled statements that have run, in replays too */
    GPtrArray *old_fusions; /* a running command may still point into these */

    FshIdModel *model;
    FshLowering *lowering;
    struct FshMendPlan *refusal; /* of the running command, if lowering has refused it */
    int mends_made;              /* statements that `set strict off` has added */
    int notes_given;
    bool is_changing; /* the analyses date from before the running statement */
    GArray *slots;    /* of FshSlotValue, oldest first */

    FshFrame *frame;
    int call_depth;
    int source_depth;
    /* Where the error on its way up lies, once that is known. */
    char *blamed_file;
    char *blamed_line;
    bool has_quit;
};

/* A slot holds what no replay makes again, such as a paused kernel or the last run. */
bool fsh_holds_results(const FshSession *session);
void fsh_drop_analyses(FshSession *session);
/* The fusion no longer is what the journal makes. */
void fsh_drop_fusion(FshSession *session);
void fsh_session_move(FshSession *session, FshHistory history);

/* Between these, statements are parts of one. If it has not run, they are all taken back. */
void fsh_begin_frame(FshSession *session, FshFrame *frame);
bool fsh_end_frame(FshSession *session, const char *text, bool has_run, GError **error);

/* The latest slot that entered a mode and still holds its value, or NULL. */
const FshSlotValue *fsh_session_mode(const FshSession *session);

/* False, with an error, if there is no such checkpoint. */
bool fsh_find_checkpoint(const FshSession *session, const char *name, const FshEntry **head,
                         GError **error);
