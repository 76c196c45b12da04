#include "session/user_files.h"

#include <sys/stat.h>

#include "base/file.h"
#include "base/path.h"
#include "base/stream.h"
#include "session/state.h"

/* The path still finds a file that an editor has replaced, and the inode one under another name. */
struct FshKnownFile {
    const char *path; /* real */
    struct stat status;
    bool was_read; /* or else only written */
};

typedef struct {
    FshArena *arena;
    FSH_LIST(FshKnownFile *) files;
    FshTextList backup_notes;
} Record;

static void free_record(void *record)
{
    fsh_arena_free(((Record *)record)->arena);
}

static Record *record_of(FshSession *session)
{
    static const FshSlot slot = {FSH_UNTIL_SESSION_ENDS, free_record};
    Record *record = fsh_session_get(session->root, &slot);
    if (record)
        return record;
    FshArena *arena = fsh_arena_new();
    record = FSH_NEW(arena, Record);
    record->arena = arena;
    fsh_session_put(session->root, &slot, record);
    return record;
}

static bool is_same_inode(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static bool is_unchanged(const struct stat *then, const struct stat *now)
{
    return is_same_inode(then, now) && then->st_size == now->st_size &&
           then->st_mtim.tv_sec == now->st_mtim.tv_sec &&
           then->st_mtim.tv_nsec == now->st_mtim.tv_nsec;
}

/* NULL unless it is a regular file. */
static FshKnownFile *remember(Record *record, const char *real, bool was_read)
{
    struct stat status;
    if (stat(real, &status) != 0 || !S_ISREG(status.st_mode))
        return NULL;
    FSH_EACH (file, record->files) {
        if (file->was_read == was_read && (!was_read || is_unchanged(&file->status, &status)) &&
            g_str_equal(file->path, real)) {
            file->status = status;
            return file;
        }
    }
    FshKnownFile file = {fsh_arena_strdup(record->arena, real), status, was_read};
    FSH_PUSH(record->arena, record->files, fsh_arena_copy(record->arena, &file, sizeof file));
    return FSH_LAST(record->files);
}

const FshKnownFile *fsh_remember_read(FshSession *session, const char *path)
{
    g_autofree char *real = fsh_real_path(path);
    return remember(record_of(session), real, true);
}

char *fsh_read_user_text(FshSession *session, const char *path, GError **error)
{
    char *text = fsh_read_text(path, error);
    if (text)
        fsh_remember_read(session, path);
    return text;
}

const char *fsh_known_path(const FshKnownFile *file)
{
    return file->path;
}

bool fsh_has_file_changed(const FshKnownFile *file)
{
    struct stat now;
    return stat(file->path, &now) != 0 || !is_unchanged(&file->status, &now);
}

/* Why the file at `real` must be kept, to follow its name in a sentence; or NULL. */
static const char *reason_to_keep(const Record *record, const char *real)
{
    struct stat now;
    if (stat(real, &now) != 0 || !S_ISREG(now.st_mode))
        return NULL;
    const char *reason = NULL;
    FSH_EACH (file, record->files) {
        bool has_path = g_str_equal(file->path, real);
        if (file->was_read && (has_path || is_same_inode(&file->status, &now)))
            return "was read in this session";
        if (has_path && !is_unchanged(&file->status, &now))
            reason = "has been edited since fsh wrote it";
    }
    return reason;
}

static bool already_holds(const char *path, const void *bytes, size_t size)
{
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, false, NULL);
    return file && g_mapped_file_get_length(file) == size &&
           (size == 0 || memcmp(g_mapped_file_get_contents(file), bytes, size) == 0);
}

static void follow_move(Record *record, const char *from, const char *to)
{
    FSH_EACH (file, record->files)
        if (g_str_equal(file->path, from))
            file->path = fsh_arena_strdup(record->arena, to);
    remember(record, to, true);
}

bool fsh_write_user_file(FshSession *session, const char *path, const void *bytes, size_t size,
                         FshReply *reply, GError **error)
{
    if (fsh_is_stream(path))
        return fsh_write_stream(path, bytes, size, fsh_session_progress(session), error);
    Record *record = record_of(session);
    g_autofree char *real = fsh_real_path(path);
    const char *reason = reason_to_keep(record, real);
    if (reason && already_holds(real, bytes, size))
        return true;
    g_autofree char *backup = NULL;
    if (!fsh_replace_file(path, bytes, size, reason ? &backup : NULL, error))
        return false;
    if (backup) {
        follow_move(record, real, backup);
        g_autofree char *shown = fsh_short_path(backup);
        FSH_PUSH(record->arena, record->backup_notes,
                 fsh_arena_printf(record->arena, "%s %s, so the original is kept as %s", path,
                                  reason, shown));
        fsh_note(reply, "%s", FSH_LAST(record->backup_notes));
    }
    remember(record, real, false);
    return true;
}

FshTextList fsh_backup_notes(FshSession *session)
{
    return record_of(session)->backup_notes;
}
