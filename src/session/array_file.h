/* Finds the .npy file of a `load`, and converts its values or refuses them. */
#pragma once

#include "session/command.h"
#include "session/user_files.h"

/* What the journal's entry of a `load` keeps. */
typedef struct {
    FshArray *array;
    const FshKnownFile *file; /* NULL if a program gave the array through the library */
} FshLoadedArray;

/* Takes the array. */
FshLoadedArray *fsh_loaded_array_new(FshArray *array, const FshKnownFile *file);
void fsh_loaded_array_free(FshLoadedArray *loaded);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FshLoadedArray, fsh_loaded_array_free)

/* What 16-bit integers are to a half. NumPy has no bf16, so its bits often travel as integers. */
typedef enum { FSH_AS_BITS, FSH_AS_NUMBERS, FSH_UNSAID } FshArrayMeaning;

/* A relative path that the working folder lacks is looked for beside the running script. The result
 * lasts as long as `reply`. */
const char *fsh_find_array_file(const FshSession *session, const char *path, FshReply *reply);

/* The file's values in `dtype`, for the input called `name`. Only rounding may change them. */
FshArray *fsh_read_array_file(const char *path, const char *name, FshDType dtype,
                              FshArrayMeaning meaning, GError **error);

/* A command's `bits` or `numbers`: FSH_UNSAID if it is left out, and -1 with an error. */
int fsh_meaning_argument(FshCall *call, int index, GError **error);
