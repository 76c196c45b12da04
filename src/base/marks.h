/* A set of small integers that is emptied in constant time. */
#pragma once

#include "base/arena.h"

typedef struct {
    int *stamps;
    int now;
} FshMarks;

static inline FshMarks fsh_marks_new(FshArena *arena, int count)
{
    return (FshMarks){FSH_NEW_ARRAY(arena, int, count), 1};
}

static inline void fsh_marks_clear(FshMarks *marks)
{
    marks->now++;
}

static inline bool fsh_is_marked(const FshMarks *marks, int item)
{
    return marks->stamps[item] == marks->now;
}

static inline void fsh_unmark(FshMarks *marks, int item)
{
    marks->stamps[item] = 0;
}

/* True unless it was marked already. */
static inline bool fsh_mark(FshMarks *marks, int item)
{
    bool is_new = !fsh_is_marked(marks, item);
    marks->stamps[item] = marks->now;
    return is_new;
}
