/* Runs work in a child process, so that a crash or a hang is a result like any other. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

typedef struct {
    char *report; /* what the work wrote, even if it then died */
    char *death;  /* the failed assertion or the signal, or NULL if it finished */
} FshChildResult;

/* More than `seconds` of processor time is a hang. */
FshChildResult fsh_run_in_child(void (*work)(void *data, FILE *report), void *data, int seconds);
void fsh_child_result_clear(FshChildResult *result);
