/* What the ending of a file's name says that it holds. Letter case makes no difference. */
#pragma once

#include "base/error.h"

typedef enum {
    FSH_FILE_SCRIPT,
    FSH_FILE_CUDA,
    FSH_FILE_PTX,
    FSH_FILE_ARRAY,
    FSH_FILE_PAGE,
} FshFileFormat;

/* Fails if the name promises something else. A name that promises nothing is fine. */
bool fsh_check_file_name(const char *path, FshFileFormat format, GError **error);

/* A device or a pipe whose name promises nothing, such as /dev/stdout. A command that chooses its
 * format by the name gives it the plainest one. */
bool fsh_is_unnamed_stream(const char *path);
/* The name has the format's own ending, or is such a stream. */
bool fsh_name_gives_format(const char *path, FshFileFormat format);
