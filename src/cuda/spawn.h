/* Starts the child process, in which NVRTC and the driver run. */
#pragma once

#include <sys/types.h>

#include "base/error.h"

/* `socket` gets this process's end of the line to it. */
bool fsh_spawn_child(pid_t *child, int *socket, GError **error);
