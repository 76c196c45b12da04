/* What one thread of a paused machine can see. */
#pragma once

#include "sim/fault.h"

typedef struct {
    const FshMachine *machine;
    const FshPoint *point; /* NULL once the program has finished */
    int thread;
    const FshValue *written; /* for a watchpoint, the value being stored */
} FshViewpoint;

FshMoment fsh_viewpoint_moment(const FshViewpoint *viewpoint);

/* The innermost variable, local or parameter of this name, or NULL. */
const FshBinding *fsh_find_binding(const FshViewpoint *viewpoint, const char *name);
/* False if the thread did not take the branch that declares it. */
bool fsh_read_binding(const FshViewpoint *viewpoint, const FshBinding *binding, FshValue *value);

/* The buffer in reach that has this name, or else holds the tensor of this name; or NULL. */
const FshBuffer *fsh_find_buffer(const FshViewpoint *viewpoint, const char *name);
/* `*value` is set only if nothing would be wrong with reading it. */
FshFaultKind fsh_read_place(const FshViewpoint *viewpoint, const FshBuffer *buffer, int64_t index,
                            FshValue *value);

/* `type` is one of the six hardware types. */
int64_t fsh_viewpoint_index(const FshViewpoint *viewpoint, FshParallelType type);

/* As the thread would compute it now. False if a load in it has no value, and then `*fault` says
 * why, or if a variable has none. */
bool fsh_viewpoint_evaluate(const FshViewpoint *viewpoint, const FshExpr *expr, FshValue *value,
                            FshFaultKind *fault);

/* The elements of tensors that the thread's present statement writes and reads, without values. */
typedef FSH_LIST(FshTouch) FshTouchList;
FshTouchList fsh_statement_touches(FshArena *arena, const FshViewpoint *viewpoint);
