#pragma once

#include "session/command.h"

bool fsh_run_shrink(FshCall *call, GError **error);
