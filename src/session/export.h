/* Writes a session as an nvFuser repro or test. */
#pragma once

#include "session/session.h"

/* Whether it ends in .py or .cpp. */
bool fsh_is_export_path(const char *path);
/* What the format cannot say becomes notes of `reply`. */
bool fsh_export_session(FshSession *session, const char *path, FshReply *reply, GError **error);
