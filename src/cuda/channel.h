/* The parent's end of the line to the child process. */
#pragma once

#include "base/process.h"
#include "cuda/protocol.h"

/* Starts zeroed, but for `progress`. */
typedef struct {
    const FshProgress *progress;
    FshProcess child;
    int generation;     /* counts the children that have ended: what they held has gone with them */
    FshOutcome outcome; /* of the last request, if the child answered it */
} FshChannel;

/* Starts a child if there is none, and ends it if it spoils or the user interrupts. Returns the
 * answer's payload, and its number through `number` unless that is NULL. */
GBytes *fsh_channel_ask(FshChannel *channel, FshRequest request, const void *payload,
                        uint64_t *number, GError **error);
/* The same, where the answer has no payload of interest. */
bool fsh_channel_tell(FshChannel *channel, FshRequest request, const void *payload,
                      uint64_t *number, GError **error);

/* Lets the child release what it holds, and waits for its end. */
void fsh_channel_close(FshChannel *channel);
