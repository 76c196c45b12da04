/* What a run starts from and is compared with. All of it lasts until the session next changes. */
#pragma once

#include "kernel/memory.h"
#include "reference/input_set.h"
#include "session/session.h"

/* Gives an input its values. The array has the input's dtype, and must last until the next replay.
 */
void fsh_session_load(FshSession *session, const FshTensor *input, const FshArray *array);
/* Whether the shapes are equal. */
bool fsh_array_fits(const FshArray *array, const FshTensor *tensor);
/* Inputs whose shape has changed since they were loaded become random again. */
void fsh_session_drop_stale_loads(FshSession *session);

/* Each input as loaded, or else seeded random. Fails if a loaded one no longer has its input's
 * shape, or an index is out of range. */
FshInputSet *fsh_session_inputs(FshSession *session, GError **error);

/* The reference's outputs. Making them may change inputs that were drawn. */
const FshReference *fsh_session_reference(FshSession *session, GError **error);
/* The reference's values of these live tensors alone. The caller frees them. */
FshReference *fsh_session_evaluate(FshSession *session, FshTensorList wanted, GError **error);
/* The same, but no input is drawn and no element computed until it is asked for. `arena` must
 * outlive it. */
FshReference *fsh_session_evaluate_on_demand(FshSession *session, FshArena *arena,
                                             FshTensorList wanted, GError **error);

/* What a kernel that came without its fusion finds in an input. */
FshValue fsh_bare_input_value(const FshBuffer *buffer, int64_t index);

/* Fresh global memory for `program`, with the inputs that `run` judges it on. The caller frees it.
 */
FshGlobalMemory *fsh_session_memory(FshSession *session, const FshProgram *program, GError **error);
/* The same for counts and timings, where any values do and the reference would only cost time. */
FshGlobalMemory *fsh_session_memory_to_measure(FshSession *session, const FshProgram *program,
                                               GError **error);
