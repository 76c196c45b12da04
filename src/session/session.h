/* A session's state is its journal: the statements that changed it. Everything else is derived on
 * demand and dropped by the next change. */
#pragma once

#include "base/array.h"
#include "lower/lower.h"
#include "steps/step.h"
#include "view/reply.h"

typedef struct FshSession FshSession;

/* How a session answers. All zeros make a silent one. */
typedef struct {
    bool wants_json;
    bool wants_colour;
    bool wants_echo;     /* a script's lines are shown before their answers */
    int width;           /* of the terminal, or 0 */
    bool is_interactive; /* a person is typing at the prompt */
    bool keeps_going;    /* a script goes on after a statement fails */
    /* Takes what one statement has for standard output and for standard error. */
    void (*write)(void *data, const char *answer, const char *remarks);
    void *data;
} FshConsole;

/* What `set` changes. `set` is journaled, so the journal alone says what these are. */
typedef struct {
    uint64_t seed;
    bool checks;
    bool validate;
    bool is_strict; /* or else a command that lowering refuses mends the schedule, and runs again */
    bool uses_nvfuser;           /* its kernels, and not fsh's */
    const char *nvfuser_version; /* among those that are installed, or NULL for the default */
    int threads;                 /* 0 for every core */
    FshLowerOptions lowering;
} FshSettings;

/* Empty and silent. */
FshSession *fsh_session_new(void);
void fsh_session_free(FshSession *session);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FshSession, fsh_session_free)

FshConsole *fsh_session_console(FshSession *session);
/* False in scripts, in sourced files, in the parts of `auto` and `import`, and in replays. */
bool fsh_session_is_interactive(const FshSession *session);

/* -D NAME=VALUE. The value is an i64, an f64 or a bool. */
void fsh_session_add_override(FshSession *session, const char *name, FshValue value);
bool fsh_session_override(const FshSession *session, const char *name, FshValue *value);

/* A failed statement, `undo` and their kin replace the fusion, so do not keep it across them. */
FshFusion *fsh_session_fusion(FshSession *session);
FshSettings *fsh_session_settings(FshSession *session);
FshProgress *fsh_session_progress(FshSession *session);

const FshIdModel *fsh_session_model(FshSession *session);
/* A lowering on which at least `pass_count` passes have run. It never changes the schedule. A
 * caller that takes no error only asks whether it lowers, which `set strict off` does not answer by
 * mending. */
FshLowering *fsh_session_lowering(FshSession *session, int pass_count, GError **error);
/* Adds to `reply` the notes of lowering that no reply has had since the last change. */
void fsh_session_give_notes(FshSession *session, FshReply *reply);
/* What fsh's own lowering makes. The first time after a change, its notes go to `reply`. */
const FshProgram *fsh_own_program(FshSession *session, FshReply *reply, GError **error);
/* The same, or else nvFuser's kernels, as `set lowering` says. */
const FshProgram *fsh_session_program(FshSession *session, FshReply *reply, GError **error);
/* The same, if its kernels can be launched on the architecture at the bound sizes. */
const FshProgram *fsh_launchable_program(FshSession *session, FshReply *reply, GError **error);

/* State that belongs to one family of commands, such as a paused kernel. The address of a static
 * description is its key. */
typedef enum {
    FSH_UNTIL_CHANGE, /* derived from the fusion and the settings */
    FSH_UNTIL_REPLAY, /* made by journaled statements, which make it again */
    FSH_UNTIL_SESSION_ENDS,
} FshLifetime;

typedef struct {
    FshLifetime lifetime;
    GDestroyNotify destroy;
} FshSlot;

void *fsh_session_get(FshSession *session, const FshSlot *slot); /* or NULL */
/* Destroys the value that was there. NULL empties the slot. */
void fsh_session_put(FshSession *session, const FshSlot *slot, void *value);

/* For as long as `slot` holds its present value, the prompt reads "fsh (MODE)> " and `quit` empties
 * the slot instead of leaving fsh. `mode` is not copied. */
void fsh_session_enter_mode(FshSession *session, const FshSlot *slot, const char *mode);

/* A journaled statement that reads a file keeps what it read with its journal entry, and gets that
 * back when it is replayed, in forks too; the first time it gets NULL. The journal owns it. */
const void *fsh_session_kept(const FshSession *session);
void fsh_session_keep(FshSession *session, void *value, GDestroyNotify destroy);

/* The journal, oldest first. An entry's text is one line, and lasts as long as the session. */
int fsh_journal_length(const FshSession *session);
const FshOrigin *fsh_journal_entry(const FshSession *session, int index);
/* NULL unless that entry is a scheduling statement. */
const FshStep *fsh_journal_step(const FshSession *session, int index);

/* A silent session with the first `count` entries of this one's journal, for trying things out. It
 * shares this one's overrides and Ctrl-C, and must be freed first. */
FshSession *fsh_session_fork(const FshSession *session, int count, GError **error);
/* The same, with the journal as it was at `checkpoint NAME`. */
FshSession *fsh_session_fork_checkpoint(const FshSession *session, const char *name,
                                        GError **error);
