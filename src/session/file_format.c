#include "session/file_format.h"

#include <string.h>

#include "base/stream.h"

static const struct {
    const char *name;
    const char *ending;
} formats[] = {
    [FSH_FILE_SCRIPT] = {"an fsh script", ".fsh"},
    [FSH_FILE_CUDA] = {"CUDA source", ".cu"},
    [FSH_FILE_PTX] = {"PTX", ".ptx"},
    [FSH_FILE_ARRAY] = {"a NumPy array", ".npy"},
    [FSH_FILE_PAGE] = {"a web page", ".html"},
};

#define ONLY(format) (1U << FSH_FILE_##format)

typedef struct {
    const char *endings;
    const char *promise;
    unsigned formats;   /* that keep the promise */
    const char *writer; /* the command that does, or NULL */
} Meaning;

static const Meaning meanings[] = {
    {"fsh", "an fsh script", ONLY(SCRIPT), "save"},
    {"cu cuh", "CUDA source", ONLY(CUDA), "code"},
    {"cpp", "C++", ONLY(CUDA), "export"},
    {"c cc cxx h hpp", "C or C++", ONLY(CUDA), NULL},
    {"ptx", "PTX", ONLY(PTX), "ptx"},
    {"npy", "a NumPy array", ONLY(ARRAY), "store"},
    {"html htm", "a web page", ONLY(PAGE), "report"},
    {"txt md log", "text", ONLY(SCRIPT) | ONLY(CUDA) | ONLY(PTX) | ONLY(PAGE), NULL},
    {"py", "Python", 0, "export"},
    {"png svg pdf dot", "a picture", 0, "render"},
    {"jpg jpeg gif", "a picture", 0, NULL},
    {"npz pt pth pkl safetensors h5 mat csv tsv json ipynb", "another format of data", 0, NULL},
    {"cubin fatbin o so", "compiled code", 0, NULL},
    {"gz xz zip tar", "an archive", 0, NULL},
};

/* NULL if the name promises nothing. */
static const Meaning *meaning_of(const char *path)
{
    const char *dot = strrchr(path, '.');
    g_autofree char *ending = g_ascii_strdown(dot ? dot + 1 : "", -1);
    for (size_t i = 0; i < G_N_ELEMENTS(meanings); i++) {
        g_auto(GStrv) endings = g_strsplit(meanings[i].endings, " ", 0);
        if (g_strv_contains((const char *const *)endings, ending))
            return &meanings[i];
    }
    return NULL;
}

bool fsh_check_file_name(const char *path, FshFileFormat format, GError **error)
{
    const Meaning *meaning = meaning_of(path);
    if (!meaning || meaning->formats & 1U << format)
        return true;
    g_autofree char *other =
        meaning->writer ? g_strdup_printf(", or use `%s`", meaning->writer) : g_strdup("");
    return fsh_fail(error, FSH_ERROR_USAGE,
                    "the name %s promises %s, but this writes %s; end it in %s%s", path,
                    meaning->promise, formats[format].name, formats[format].ending, other);
}

bool fsh_is_unnamed_stream(const char *path)
{
    return !meaning_of(path) && fsh_is_stream(path);
}

bool fsh_name_gives_format(const char *path, FshFileFormat format)
{
    const Meaning *meaning = meaning_of(path);
    return meaning ? meaning == meaning_of(formats[format].ending) : fsh_is_stream(path);
}
