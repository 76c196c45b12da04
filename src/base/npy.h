/* NumPy's .npy files. */
#pragma once

#include <stddef.h>

#include "base/array.h"

/* Takes every version, byte order and axis order, and bool, integer and float elements. An integer
 * type that fsh lacks is widened, and two raw bytes are read as an unsigned integer. */
FshArray *fsh_npy_parse(const void *bytes, size_t size, GError **error);
/* `code` gets NumPy's name for the elements in the file: "f4", "u2", or "V2" for two raw bytes. */
FshArray *fsh_npy_read(const char *path, const char **code, GError **error);

/* The contents of a file. NumPy has no bf16, so that becomes f32. */
GBytes *fsh_npy_bytes(const FshArray *array, GError **error);
