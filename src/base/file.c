#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/limits.h"
#include "base/path.h"
#include "base/stream.h"

/* The static functions that write leave the cause of a failure in errno. */

static void discard(const char *path)
{
    int cause = errno;
    unlink(path);
    errno = cause;
}

static bool inherit_access(int descriptor, const struct stat *old)
{
    /* Only root can keep the owner. The group's rights must not pass to another group. */
    bool has_group = fchown(descriptor, old->st_uid, old->st_gid) == 0 ||
                     fchown(descriptor, (uid_t)-1, old->st_gid) == 0;
    mode_t mode = old->st_mode & ACCESSPERMS;
    return fchmod(descriptor, has_group ? mode : (mode & ~S_IRWXG) | (mode & S_IRWXO) << 3) == 0;
}

/* `old` describes the file that it will replace, if any. */
static bool write_draft(char *name_pattern, const struct stat *old, const void *bytes, size_t size)
{
    int descriptor = g_mkstemp_full(name_pattern, O_WRONLY | O_CLOEXEC, old ? 0600 : 0666);
    if (descriptor < 0)
        return false;
    bool is_written = fsh_write_all(descriptor, bytes, size, NULL) &&
                      (!old || (inherit_access(descriptor, old) && fsync(descriptor) == 0));
    if (close(descriptor) == 0 && is_written)
        return true;
    discard(name_pattern);
    return false;
}

/* Creating the name first means that no other file, or other fsh, can have it. */
static char *reserve_backup(const char *target)
{
    for (int number = 1;; number++) {
        g_autofree char *name = number == 1 ? g_strconcat(target, ".orig", NULL)
                                            : g_strdup_printf("%s.%d.orig", target, number);
        int descriptor = open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
        if (descriptor >= 0 && close(descriptor) == 0)
            return g_steal_pointer(&name);
        if (errno != EEXIST)
            return NULL;
    }
}

static bool swap_in(const char *draft, const char *target, char **backup)
{
    g_autofree char *name = reserve_backup(target);
    if (!name)
        return false;
    if (rename(target, name) != 0) {
        discard(name);
        return false;
    }
    if (rename(draft, target) != 0) {
        int cause = errno;
        rename(name, target);
        errno = cause;
        return false;
    }
    *backup = g_steal_pointer(&name);
    return true;
}

static bool replace_file(const char *target, const void *bytes, size_t size, char **backup)
{
    struct stat old;
    bool exists = stat(target, &old) == 0;
    if (exists ? access(target, W_OK) != 0 : errno != ENOENT)
        return false;
    g_autofree char *folder = g_path_get_dirname(target);
    g_autofree char *draft = g_build_filename(folder, ".fsh-XXXXXX", NULL);
    if (!write_draft(draft, exists ? &old : NULL, bytes, size))
        return false;
    if (exists && backup ? swap_in(draft, target, backup) : rename(draft, target) == 0)
        return true;
    discard(draft);
    return false;
}

bool fsh_replace_file(const char *path, const void *bytes, size_t size, char **backup,
                      GError **error)
{
    g_autofree char *target = fsh_real_path(path);
    return replace_file(target, bytes, size, backup) ||
           fsh_fail(error, FSH_ERROR_FILE, "cannot write %s: %s", path, g_strerror(errno));
}

bool fsh_write_file(const char *path, const void *bytes, size_t size, GError **error)
{
    return fsh_is_stream(path) ? fsh_write_stream(path, bytes, size, NULL, error)
                               : fsh_replace_file(path, bytes, size, NULL, error);
}

char *fsh_clean_text(const char *name, const char *bytes, size_t size, GError **error)
{
    if (size > FSH_MAX_TEXT_BYTES)
        return fsh_fail_null(error, FSH_ERROR_LIMIT, "%s is longer than the limit of %d MiB", name,
                             FSH_MAX_TEXT_BYTES >> 20);
    if (memchr(bytes, '\0', size))
        return fsh_fail_null(error, FSH_ERROR_FILE,
                             "%s holds NUL bytes, so it is binary or UTF-16; save it as UTF-8 text",
                             name);
    char *text = g_utf8_make_valid(bytes, (gssize)size);
    char *end = text;
    for (const char *at = g_str_has_prefix(text, "\uFEFF") ? g_utf8_next_char(text) : text; *at;
         at++) {
        if (*at != '\r')
            *end++ = *at;
        else if (at[1] != '\n')
            *end++ = '\n';
    }
    *end = '\0';
    return text;
}

char *fsh_read_text(const char *path, GError **error)
{
    FILE *stream = fopen(path, "rb");
    if (!stream)
        return fsh_fail_null(error, FSH_ERROR_FILE, "cannot read %s: %s", path, g_strerror(errno));
    g_autoptr(GString) bytes = g_string_new(NULL);
    char block[BUFSIZ];
    size_t size;
    while (bytes->len <= FSH_MAX_TEXT_BYTES && (size = fread(block, 1, sizeof block, stream)) > 0)
        g_string_append_len(bytes, block, (gssize)size);
    int cause = ferror(stream) ? errno : 0;
    fclose(stream);
    if (cause)
        return fsh_fail_null(error, FSH_ERROR_FILE, "cannot read %s: %s", path, g_strerror(cause));
    return fsh_clean_text(path, bytes->str, bytes->len, error);
}
