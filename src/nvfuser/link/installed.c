#include "nvfuser/link/installed.h"

static const char *folder_of(FshArena *arena, const char *version)
{
    return fsh_arena_printf(arena, "%s/fsh/nvfuser/%s", g_get_user_data_dir(), version);
}

/* The installer writes this file last. */
static bool is_installed(FshArena *arena, const char *version)
{
    return g_file_test(fsh_arena_printf(arena, "%s/installed", folder_of(arena, version)),
                       G_FILE_TEST_EXISTS);
}

static const char *newest_installed(FshArena *arena)
{
    g_autoptr(GDir) folder = g_dir_open(folder_of(arena, ""), 0, NULL);
    const char *newest = NULL;
    for (const char *name; folder && (name = g_dir_read_name(folder));)
        if (is_installed(arena, name) && (!newest || strverscmp(name, newest) > 0))
            newest = fsh_arena_strdup(arena, name);
    return newest;
}

const char *fsh_find_python(FshArena *arena, const char *version)
{
    if (!version || !is_installed(arena, version)) {
        const char *given = g_getenv("FSH_PYTHON");
        if (given && *given)
            return given;
        version = newest_installed(arena);
    }
    return version ? fsh_arena_printf(arena, "%s/bin/python", folder_of(arena, version))
                   : "python3";
}

/* A wheel's date is not in what nvFuser says of itself, and its commit is not in the wheel's name.
 */
static size_t release_length(const char *version)
{
    size_t length = strspn(version, "0123456789.");
    return length - (length > 0 && version[length - 1] == '.');
}

bool fsh_is_wanted_version(const char *version, const char *wanted)
{
    size_t length = release_length(wanted);
    return length == release_length(version) && strncmp(version, wanted, length) == 0;
}
