#include "program/recovery.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/file.h"
#include "session/saved.h"
#include "session/state.h"

/* A prompt writes live-ID.fsh, and holds a lock on live-ID.lock for as long as it runs. A process
 * id would not do: it comes round again, and means nothing on another machine with the same home.
 */
struct FshRecovery {
    FshSession *session;
    char *lock_path;
    int lock;
    char *path;
    char *written; /* the script that the file holds */
    bool has_failed;
};

static char *script_beside(const char *lock_path)
{
    return g_strdup_printf("%.*s.fsh", (int)(strlen(lock_path) - strlen(".lock")), lock_path);
}

FshRecovery *fsh_recovery_new(FshSession *session, const char *folder)
{
    FshRecovery *recovery = g_new0(FshRecovery, 1);
    recovery->session = session;
    recovery->lock_path = g_build_filename(folder, "live-XXXXXX.lock", NULL);
    recovery->lock = g_mkstemp_full(recovery->lock_path, O_RDWR | O_CLOEXEC, 0600);
    flock(recovery->lock, LOCK_EX);
    recovery->path = script_beside(recovery->lock_path);
    /* What the command line did, it can do again. */
    recovery->written = fsh_recovery_script(session);
    return recovery;
}

void fsh_recovery_free(FshRecovery *recovery, bool is_orderly)
{
    g_autofree char *folder = g_path_get_dirname(recovery->path);
    g_autofree char *last = g_build_filename(folder, "last.fsh", NULL);
    if (is_orderly) {
        rename(recovery->path, last);
        unlink(recovery->lock_path);
    }
    close(recovery->lock);
    g_free(recovery->lock_path);
    g_free(recovery->path);
    g_free(recovery->written);
    g_free(recovery);
}

bool fsh_recovery_update(FshRecovery *recovery, GError **error)
{
    g_autofree char *script = fsh_recovery_script(recovery->session);
    if (g_str_equal(script, recovery->written))
        return true;
    bool is_news = !recovery->has_failed;
    recovery->has_failed =
        !fsh_write_file(recovery->path, script, strlen(script), is_news ? error : NULL);
    if (recovery->has_failed)
        return !is_news;
    g_free(recovery->written);
    recovery->written = g_steal_pointer(&script);
    return true;
}

/* The new name of the script, or NULL if its prompt still runs or had none. */
static char *claim(const char *folder, const char *lock_name)
{
    g_autofree char *lock_path = g_build_filename(folder, lock_name, NULL);
    int lock = open(lock_path, O_RDWR | O_CLOEXEC);
    if (lock < 0)
        return NULL;
    g_autofree char *live = script_beside(lock_path);
    g_autofree char *name = script_beside(lock_name + strlen("live-"));
    g_autoptr(GDateTime) now = g_date_time_new_now_local();
    g_autofree char *date = g_date_time_format(now, "%Y%m%d");
    g_autofree char *claimed = g_strdup_printf("%s/recovered-%s-%s", folder, date, name);
    bool is_claimed = false;
    if (flock(lock, LOCK_EX | LOCK_NB) == 0) {
        is_claimed = rename(live, claimed) == 0;
        unlink(lock_path);
    }
    close(lock);
    return is_claimed ? g_steal_pointer(&claimed) : NULL;
}

char **fsh_claim_lost_work(const char *folder)
{
    g_autoptr(GStrvBuilder) paths = g_strv_builder_new();
    g_autoptr(GDir) files = g_dir_open(folder, 0, NULL);
    for (const char *name; files && (name = g_dir_read_name(files));) {
        g_autofree char *path =
            g_pattern_match_simple("live-*.lock", name) ? claim(folder, name) : NULL;
        if (path)
            g_strv_builder_add(paths, path);
    }
    return g_strv_builder_end(paths);
}
