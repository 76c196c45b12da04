/* What scheduling keeps between statements, so that each costs what it touches. */
#pragma once

#include "ir/fusion.h"
#include "valgraph/val_graph.h"

/* The live part of the fusion. It holds until an op, an output or a cut is added. */
typedef struct {
    FshArena *arena;
    FshOpList ops;            /* in topological order */
    FshTensorList tensors;    /* likewise, inputs first */
    FshTensorList *consumers; /* by tensor id: the outputs of its live uses, in that order */
    const struct FshUnmappable *unmappable; /* built on first use */
} FshDataflow;

FshDataflow *fsh_dataflow(const FshFusion *fusion);

/* These need no order of the whole fusion, which a cut, a cache or an rfactor would have to work
 * out again. So a script of many kernels costs each only a glance at the others. */
FshTensorList fsh_live_consumers(const FshFusion *fusion, const FshTensor *tensor);
FshTensorList fsh_consumers_in_any_order(const FshFusion *fusion, const FshTensor *tensor);
bool fsh_is_live(const FshFusion *fusion, const FshTensor *tensor);
/* Without the inputs, in topological order. */
FshTensorList fsh_tensors_of_kernel(FshArena *arena, const FshFusion *fusion, int segment);
/* The newest op has been put before or after tensors that were there, and nothing else has changed.
 */
void fsh_note_inserted_op(const FshFusion *fusion);

/* The exact graph of the live tensors as they are now or, with `maps_broadcasts`, the broadcast
 * graph. Once there are cuts, each kernel is mapped by itself. */
const FshValGraph *fsh_present_graph(FshArena *arena, const FshFusion *fusion,
                                     bool maps_broadcasts);
/* That broadcast graph, kept until a domain changes, which fsh_forget_graph must be told. */
const FshValGraph *fsh_inlining_graph(const FshFusion *fusion);
void fsh_forget_graph(const FshFusion *fusion);

/* Where the last attempt to inline `tensor` is recorded. It holds until the next call. */
struct FshInlineLimit *fsh_inline_record(const FshFusion *fusion, const FshTensor *tensor);

/* The steps that last set what a tensor has no origin for. Each may be NULL. */
typedef struct {
    const FshOrigin *loops;
    const FshOrigin *allocation;
    const FshOrigin *swizzle;
    const FshOrigin *circular_buffer;
    const FshOrigin *tensor_cores;
} FshStepOrigins;

/* It holds until the next call. */
FshStepOrigins *fsh_step_origins(const FshFusion *fusion, const FshTensor *tensor);

/* The running statement, which from now on has a place in the order of steps. */
const FshOrigin *fsh_present_step(const FshFusion *fusion);
/* Whether `a` ran after `b`. NULL, and what fsh_present_step never gave, come first. */
bool fsh_is_later_step(const FshFusion *fusion, const FshOrigin *a, const FshOrigin *b);

/* No cut lies between the two. Inputs belong to every kernel. */
static inline bool fsh_same_kernel(const FshTensor *a, const FshTensor *b)
{
    return a->is_input || b->is_input || a->segment == b->segment;
}

/* The outputs of the tensor's definition, itself among them. */
static inline FshTensorList fsh_siblings(const FshTensor *tensor)
{
    return tensor->definition ? tensor->definition->outputs : (FshTensorList){0};
}

/* A flag for each tensor id, set for `tensors`. */
bool *fsh_mark_tensors(FshArena *arena, const FshFusion *fusion, FshTensorList tensors);

/* The same, and for everything that they are computed from. */
bool *fsh_mark_upstream(FshArena *arena, const FshFusion *fusion, FshTensorList tensors);
