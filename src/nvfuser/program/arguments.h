/* What a `kernel` statement's arguments and names are in the fusion, and the buffers for them. */
#pragma once

#include "ir/fusion.h"
#include "nvfuser/kernel/reader.h"
#include "nvfuser/kernel/signature.h"
#include "nvfuser/kernel_statement.h"

/* Shared by the kernels of one program. */
typedef struct {
    FshArena *arena;
    const FshFusion *fusion; /* NULL if the kernels stand alone */
    GHashTable *tensors;     /* the live ones, by name */
    /* By tensor id. A layout is set only where a kernel's strides are not the schedule's. */
    const FshLayout **layouts;
    FshBuffer **buffers;
    GHashTable *private_buffers; /* by name */
} FshNvGlobals;

typedef struct {
    FshNvGlobals *globals;
    const FshKernelStatement *statement;
    FshNvSignature signature;
    FshPassedList arguments;
    const FshTensor **tensors; /* by parameter */
    GHashTable *names;         /* the text's name of a tensor, to the fusion's tensor or NULL */
    int segment;               /* or -1 */
} FshNvCall;

/* Fills in the rest of a call that has its first three members. */
bool fsh_resolve_nv_call(FshNvCall *call, GError **error);
/* For the kernel reader. It makes the buffers that `globals` lacks. */
FshNvKernel fsh_nv_call_source(FshNvCall *call, FshKernelBuilder *builder);

FshBuffer *fsh_nv_global(FshNvGlobals *globals, FshKernelBuilder *builder, const FshTensor *tensor);
