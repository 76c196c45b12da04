/* A fusion owns its tensors, operations, axes and scalars, in one arena. */
#pragma once

#include "ir/tensor.h"

typedef struct FshConstraint FshConstraint;

/* A loop that was added to a tensor as a copy of another's axis, and is exactly mapped to that. */
typedef struct {
    FshAxis *axis;
    FshAxis *lender;
    const FshOrigin *origin;
} FshLoan;

typedef struct {
    FshArena *arena;
    FshScalarPool *scalars;
    FshAxisFactory factory;
    FshTensorList tensors;       /* by id, dead ones included */
    FshOpList ops;               /* by id */
    FSH_LIST(FshOperand) inputs; /* tensors and run-time scalars, in order: in0, in1, ... */
    FshTensorList outputs;
    FshScalarList symbols;
    FshScalarList specialised;             /* the symbols that the kernels take as constants */
    FSH_LIST(FshConstraint *) constraints; /* what the definitions need of any later `bind` */
    FSH_LIST(FshLoan) loans;
    GHashTable *names;
    int segment_count;                 /* at least 1 */
    struct FshScheduleState *schedule; /* what scheduling keeps between statements */

    const char *first_file; /* of the statements that made it */
    bool has_several_files;
    bool cites_files; /* every origin in it points here */
} FshFusion;

FshFusion *fsh_fusion_new(void);
void fsh_fusion_free(FshFusion *fusion);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FshFusion, fsh_fusion_free)

/* What is made from now on comes from this statement. The origin is copied. */
void fsh_fusion_set_origin(FshFusion *fusion, const FshOrigin *origin);
/* A statement of `file` has become part of the fusion's history. */
void fsh_fusion_count_file(FshFusion *fusion, const char *file);
/* Until the next statement, lines are cited for a question that stands in `file`. They name their
 * files if the history has several, or if the question is in another script. */
void fsh_fusion_cite_for(FshFusion *fusion, const char *file);

/* Whether a fusion may have `count` tensors in all. */
bool fsh_check_tensor_count(int count, GError **error);
/* A local tensor without a name, domains or a definition. */
FshTensor *fsh_tensor_new(FshFusion *fusion, FshDType dtype);
/* Records `op` as the definition of its outputs and a use of its operands. `op` is copied. */
FshOp *fsh_op_add(FshFusion *fusion, const FshOp *op);

/* Both fail if the name is taken. A tensor keeps the first name that it gets as its own. */
bool fsh_check_name_is_free(const FshFusion *fusion, const char *name, GError **error);
bool fsh_fusion_name(FshFusion *fusion, const char *name, FshOperand value, GError **error);
/* Both members are NULL if nothing has that name. Knows in0 and out0 too. */
FshOperand fsh_fusion_find(const FshFusion *fusion, const char *name);

/* The ops that reach an output, in nvFuser's topological order. Does not recurse. */
FshOpList fsh_live_ops(FshArena *arena, const FshFusion *fusion);
/* The same as the definition states them: where a step has replaced a tensor, the stand-in is a
 * copy of it, and the ops that it came from are back. */
FshOpList fsh_stated_ops(FshArena *arena, const FshFusion *fusion);
/* The input tensors, then the outputs of `ops`. */
FshTensorList fsh_tensors_of(FshArena *arena, const FshFusion *fusion, FshOpList ops);
/* The same for the live ops. */
FshTensorList fsh_live_tensors(FshArena *arena, const FshFusion *fusion);
