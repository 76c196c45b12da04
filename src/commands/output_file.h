/* For a command whose word `index` names a file to write. Each error points at that word. */
#pragma once

#include "session/command.h"
#include "session/file_format.h"

/* Fails if the name contradicts the format. */
bool fsh_check_file_word(const FshCall *call, int index, FshFileFormat format, GError **error);
bool fsh_write_file_word(FshCall *call, int index, const void *bytes, size_t size, GError **error);
/* Says "wrote FILE", unless the words would land in that file. */
void fsh_say_written(FshCall *call, int index);

/* Writes the file and says so. */
bool fsh_answer_with_file(FshCall *call, int index, const void *bytes, size_t size, GError **error);
