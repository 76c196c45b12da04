/* Finds a Python that has nvFuser. */
#pragma once

#include "base/arena.h"

#define FSH_INSTALLER "fsh-install-nvfuser"

/* In this order: the installer's folder for `version`, unless that is NULL; FSH_PYTHON; the
 * installer's newest; python3. The caller checks the version that it turns out to have. */
const char *fsh_find_python(FshArena *arena, const char *version);

/* Whether "0.2.36+git7e04d26" is the version that "0.2.36" or "0.2.36.dev20260301" asks for. */
bool fsh_is_wanted_version(const char *version, const char *wanted);
