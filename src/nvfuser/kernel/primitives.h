/* What the rows of runtime.def are made of, where C's own statements do not suffice. */
#pragma once

#include "nvfuser/kernel/translator.h"

typedef FshNvOperand (*FshNvPrimitive)(FshNvTranslator *reader, const FshNvOperand *arguments);

/* NULL if there is none. Only runtime.def calls them, so the count of arguments is right. */
FshNvPrimitive fsh_nv_find_primitive(const char *name);
