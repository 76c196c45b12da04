/* A paste may have several fusions, and copies of one. The import is the first that grows. */
#pragma once

#include "nvfuser/calls/call.h"

struct FshPastedFusion {
    int progress; /* the reader's, when the scratch session last held just this fusion; or -1 */
    int line;     /* where it was copied from another, or 0 */
    FshTerm *attributes; /* that Python code keeps on it */
};

static inline bool fsh_term_is_fusion(const FshTerm *term)
{
    return term->kind == FSH_TERM_WORD && term->fusion && !*term->qualifier;
}

FshTerm *fsh_fusion_term(FshReader *reader, FshPastedFusion *fusion, bool is_by_value);
FshTerm *fsh_fusion_begin(FshReader *reader, bool is_by_value);
FshTerm *fsh_fusion_copy(FshReader *reader, const FshTerm *original);
/* Whether the scratch session holds it. */
bool fsh_fusion_is_present(const FshReader *reader, const FshPastedFusion *fusion);
/* The fusion that a call's receiver or arguments lead to, or NULL. */
FshPastedFusion *fsh_call_subject(const FshPasteCall *call);
/* A word that the paste does not define is the fusion if it has a usual name or such a member. */
void fsh_notice_fusion(FshReader *reader, FshTerm *word, const char *member);

/* Whether a call of this name runs, compiles or lowers a fusion. */
bool fsh_is_run(const char *name);
/* The fusion changes after it has run, so what was passed over since then matters after all. */
void fsh_resume_fusion(FshReader *reader);
/* Calls the `definition` and `schedule` of a Python subclass of FusionDefinition. */
void fsh_define_pending(FshReader *reader);
/* Follows the functions that a call is given, if no fusion has begun. True if that began one. */
bool fsh_run_definitions(FshPasteCall *call);
