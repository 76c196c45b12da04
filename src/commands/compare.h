#pragma once

#include "session/command.h"

bool fsh_run_compare(FshCall *call, GError **error);
