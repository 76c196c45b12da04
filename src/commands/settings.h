/* One row defines a setting for `set`, completion and the manual. */
#pragma once

#include "session/command.h"

typedef struct FshSetting FshSetting;
struct FshSetting {
    const char *name;
    const char *usage; /* of its value, written as a command's is */
    bool (*read)(FshCall *call, const FshSetting *setting, FshSettings *settings, GError **error);
    json_t *(*show)(const FshSetting *setting, FshSettings *settings);
    const char *summary;
    size_t offset;         /* of a switch or a count in FshSettings */
    bool is_inverted;      /* the switch's member is true for off */
    const char *zero_word; /* stands for a count of 0 */
    int most;
};

extern const FshSetting fsh_settings[]; /* the last row has no name */
