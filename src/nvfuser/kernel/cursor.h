/* The kernel reader's place in the text, its limits and its errors. */
#pragma once

#include "nvfuser/kernel/translator.h"

/* Stands at `__global__`, or has failed. */
FshNvTranslator *fsh_nv_translator_new(FshArena *arena, FshKernelBuilder *builder,
                                       const FshNvKernel *source);
const FshLexeme *fsh_nv_lexemes(FshNvTranslator *reader, const char *text);

/* Only the first counts. Inside a runtime function it blames the arguments of the kernel's call. */
void fsh_nv_fail(FshNvTranslator *reader, const FshLexeme *at, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
/* For what nvFuser's own compiler would reject. */
void fsh_nv_reject(FshNvTranslator *reader, const FshLexeme *at, const char *message);
void fsh_nv_refuse(FshNvTranslator *reader, const FshLexeme *at, const char *name);
void fsh_nv_fail_expecting(FshNvTranslator *reader, const char *wanted);

bool fsh_nv_sees(const FshNvTranslator *reader, const char *text);
bool fsh_nv_takes(FshNvTranslator *reader, const char *text);
bool fsh_nv_expect(FshNvTranslator *reader, const char *text);
/* For a list: whether another item follows. Takes the comma before it, or the closer. */
bool fsh_nv_has_item(FshNvTranslator *reader, const char *closer, int count);
/* A name with its namespaces, as in "grid_sync::sync". */
const char *fsh_nv_name(FshNvTranslator *reader);
/* Expects `opener`, and goes past the bracket that closes it. */
void fsh_nv_skip_brackets(FshNvTranslator *reader, const char *opener);
/* 1 for an opening bracket, -1 for a closing one, else 0. */
int fsh_nv_bracket_step(const FshLexeme *lexeme);

/* Brackets every level of recursion. False if there is no stack or fuel left for it. */
bool fsh_nv_enter(FshNvTranslator *reader);
void fsh_nv_leave(FshNvTranslator *reader);
/* `expr`, or 0 after an error if it is too long for the simulator to walk. */
const FshExpr *fsh_nv_weigh(FshNvTranslator *reader, const FshExpr *expr);
