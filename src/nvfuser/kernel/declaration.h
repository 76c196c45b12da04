/* The declarations in nvFuser's kernels. */
#pragma once

#include "nvfuser/kernel/translator.h"

/* From its type up to its semicolon. Returns where it gets its value. */
const FshLexeme *fsh_nv_declaration(FshNvTranslator *reader);
/* Whether the text changes that name after it has a value. */
bool fsh_nv_is_assigned(const FshNvTranslator *reader, const char *name);
/* `fields` are by FshNvField. */
FshNvOperand fsh_nv_tensor(FshNvTranslator *reader, FshNvType type, const FshNvOperand *fields);
