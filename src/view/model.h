/* What the commands that question the model answer. */
#pragma once

#include "auto/analysis/domain_map.h"
#include "idmodel/parallel_dims.h"
#include "idmodel/separation.h"
#include "lower/lower.h"
#include "steps/step.h"
#include "view/reply.h"

/* One line of JSON. `lowering` has placed the buffers, or is NULL if that failed. */
void fsh_view_facts(FshReply *reply, const FshFusion *fusion, const FshIdModel *model,
                    const FshLowering *lowering);

typedef struct {
    FshMode modes[2];        /* the graphs to intersect; the same one twice for a single graph */
    const FshTensor *tensor; /* at most one of these two narrows the answer */
    const FshAxis *axis;
    bool shows_all;
} FshGroupsQuery;

void fsh_view_groups(FshReply *reply, const FshIdModel *model, const FshGroupsQuery *query);
void fsh_view_dims(FshReply *reply, const FshFusion *fusion, const FshIdModel *model);
void fsh_view_references(FshReply *reply, const FshFusion *fusion);
void fsh_view_why_reference(FshReply *reply, const FshFusion *fusion, const FshTensor *tensor);
void fsh_view_why_promoted(FshReply *reply, const FshIdModel *model, const FshAxis *axis,
                           bool shows_all);

/* One change to a script. */
typedef struct {
    const FshOrigin *statement; /* the one that goes, or that `step` follows; NULL for the end */
    bool removes;
    const FshStep *step; /* or NULL */
} FshEdit;

/* Changes that were tried, and mapped two axes. */
typedef struct {
    FSH_LIST(FshEdit) edits; /* none if nothing that was tried worked */
    const char *breakage;    /* why the schedule then stops lowering, or NULL */
    int attempts;
} FshRepair;

typedef struct {
    FshMode mode;
    FshAxis *axes[2];
    bool shows_all;
} FshMappingQuery;

void fsh_view_mapped(FshReply *reply, const FshIdModel *model, const FshMappingQuery *query);
void fsh_view_not_mapped(FshReply *reply, const FshIdModel *model, const FshMappingQuery *query,
                         const FshSeparation *separation, const FshRepair *repair);
