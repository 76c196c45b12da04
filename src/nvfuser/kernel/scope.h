/* What the names in a kernel stand for. */
#pragma once

#include "nvfuser/kernel/translator.h"

typedef struct {
    FshNvBinding *newest;
    int scope;
    int64_t local_bytes;
    FshNvFrame frame;
} FshNvScope;

/* Both return what fsh_nv_close_scope goes back to. A frame hides the names of its callers. */
FshNvScope fsh_nv_open_scope(FshNvTranslator *reader);
FshNvScope fsh_nv_open_frame(FshNvTranslator *reader, bool is_runtime);
void fsh_nv_close_scope(FshNvTranslator *reader, FshNvScope outer);

/* Fails at `at` if the scope has that name already. */
void fsh_nv_bind(FshNvTranslator *reader, const FshLexeme *at, const char *name,
                 FshNvOperand value);
/* NULL if there is none. */
FshNvOperand *fsh_nv_lookup(const FshNvTranslator *reader, const char *name);
