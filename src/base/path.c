#include "base/path.h"

#include <glib.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { MOST_LINKS = 40 }; /* as in Linux; past that, opening the file reports the loop */

bool fsh_is_descriptor_path(const char *real)
{
    return g_pattern_match_simple("/proc/*/fd/*", real);
}

/* Follows the links of the folders, but not of the last name. */
static char *in_real_folder(const char *path)
{
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *real = realpath(folder, NULL);
    const char *slash = strrchr(path, '/');
    return real ? g_build_filename(real, slash ? slash + 1 : path, NULL) : g_strdup(path);
}

char *fsh_real_path(const char *path)
{
    char *real = in_real_folder(path);
    for (int i = 0; i < MOST_LINKS && !fsh_is_descriptor_path(real); i++) {
        g_autofree char *target = g_file_read_link(real, NULL);
        if (!target)
            break;
        g_autofree char *folder = g_path_get_dirname(real);
        g_autofree char *next =
            g_path_is_absolute(target) ? g_strdup(target) : g_build_filename(folder, target, NULL);
        g_free(real);
        real = in_real_folder(next);
    }
    return real;
}

char *fsh_real_folder(const char *path)
{
    g_autofree char *real = fsh_real_path(path);
    return g_path_get_dirname(real);
}

char *fsh_short_path(const char *real)
{
    g_autofree char *here = realpath(".", NULL);
    bool is_below = here && g_str_has_prefix(real, here) && real[strlen(here)] == '/';
    return g_strdup(is_below ? real + strlen(here) + 1 : real);
}

bool fsh_is_same_file(const char *a, const char *b)
{
    struct stat first;
    struct stat second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}
