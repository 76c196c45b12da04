/* What one statement answers: text for people and one JSON object for programs. */
#pragma once

#include <jansson.h>

#include "base/phrase.h"

typedef struct {
    FshArena *arena; /* scratch that lasts as long as the statement */
    GString *text;
    json_t *json;
    /* Only one of the two is shown, so a view may skip the other where it is costly. */
    bool wants_json;
    bool wants_colour;
    int width; /* of the terminal, or 0 */
    GPtrArray *notes;
} FshReply;

/* Empty, for plain text. */
FshReply *fsh_reply_new(void);
void fsh_reply_free(FshReply *reply);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FshReply, fsh_reply_free)

/* Appends a line of text. */
void fsh_say(FshReply *reply, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* A remark beside the answer: "note: ..." in text, an entry of "notes" in JSON. */
void fsh_note(FshReply *reply, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Sets a field of the JSON object, and takes the reference. */
void fsh_reply_set(FshReply *reply, const char *key, json_t *value);

/* `text` in the hue of the pictures' fill of that number, if the reply wants colour. */
const char *fsh_coloured(const FshReply *reply, int fill, const char *text);

/* An array of what the last argument makes of each `item`. */
#define FSH_JSON_ARRAY(item, list, ...)                                                            \
    ({                                                                                             \
        json_t *item##_array = json_array();                                                       \
        FSH_EACH (item, list)                                                                      \
            json_array_append_new(item##_array, __VA_ARGS__);                                      \
        item##_array;                                                                              \
    })
/* The same for each `index` below `count`. */
#define FSH_JSON_TABULATE(index, count, ...)                                                       \
    ({                                                                                             \
        json_t *index##_array = json_array();                                                      \
        for (int index = 0; index < (int)(count); index++)                                         \
            json_array_append_new(index##_array, __VA_ARGS__);                                     \
        index##_array;                                                                             \
    })
