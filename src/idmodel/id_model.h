/* The five graphs over a fusion's live tensors, and the promotion of each loop group. */
#pragma once

#include "ir/fusion.h"
#include "valgraph/val_graph.h"

typedef enum {
    FSH_MODE_EXACT,
    FSH_MODE_ALMOST_EXACT,
    FSH_MODE_BROADCAST,
    FSH_MODE_PERMISSIVE,
    FSH_MODE_LOOP,
} FshMode;
enum { FSH_MODE_COUNT = FSH_MODE_LOOP + 1 };

typedef struct FshIdModel FshIdModel;

/* Never fails: what nvFuser would assert on is recorded, and the rest is still built. The model
 * holds until the fusion next changes. */
FshIdModel *fsh_id_model_new(const FshFusion *fusion);
void fsh_id_model_free(FshIdModel *model);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FshIdModel, fsh_id_model_free)

const FshValGraph *fsh_id_model_graph(const FshIdModel *model, FshMode mode);
/* The graph that loops and promotions were derived from. It is the one above, except where that
 * would tie unrelated loops together: then nothing is mapped through an input or a cut. */
const FshValGraph *fsh_kernel_graph(const FshIdModel *model, FshMode mode);

/* As fsh_live_ops and fsh_live_tensors list them. */
FshOpList fsh_id_model_ops(const FshIdModel *model);
FshTensorList fsh_id_model_tensors(const FshIdModel *model);

/* Above every axis id in the model, those that promotion made included. */
int fsh_id_model_axis_count(const FshIdModel *model);

const char *fsh_mode_name(FshMode mode); /* "almost_exact" */

/* Repeats `transform` on `inputs`, in every graph. */
FshTransform *fsh_model_replay(FshIdModel *model, const FshTransform *transform,
                               FshAxis *const *inputs);
