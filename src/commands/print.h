/* `print` and `display`. */
#pragma once

#include "session/command.h"

/* Adds the value of each `display` to the answer of a command that has moved the paused kernel. */
void fsh_show_displays(FshCall *call);
