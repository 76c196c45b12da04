#include "commands/output_file.h"

#include "base/stream.h"
#include "session/user_files.h"

bool fsh_check_file_word(const FshCall *call, int index, FshFileFormat format, GError **error)
{
    const FshWord *path = &call->words[index];
    return fsh_check_file_name(path->text, format, error) ||
           fsh_locate_error(error, path->position);
}

bool fsh_write_file_word(FshCall *call, int index, const void *bytes, size_t size, GError **error)
{
    const FshWord *path = &call->words[index];
    return fsh_write_user_file(call->session, path->text, bytes, size, call->reply, error) ||
           fsh_locate_error(error, path->position);
}

void fsh_say_written(FshCall *call, int index)
{
    const char *path = call->words[index].text;
    if (!fsh_is_standard_output(path))
        fsh_say(call->reply, "wrote %s", path);
    fsh_reply_set(call->reply, "file", json_string(path));
}

bool fsh_answer_with_file(FshCall *call, int index, const void *bytes, size_t size, GError **error)
{
    if (!fsh_write_file_word(call, index, bytes, size, error))
        return false;
    fsh_say_written(call, index);
    return true;
}
