/* The rows of the table of passes in lowering.c, in its order. */
#pragma once

#include "lower/lowering.h"

bool fsh_validate_schedule(FshLowering *lowering, GError **error);
bool fsh_build_loops(FshLowering *lowering, GError **error);
bool fsh_plan_exchanges(FshLowering *lowering, GError **error);
bool fsh_match_tensor_cores(FshLowering *lowering, GError **error);
bool fsh_allocate_storage(FshLowering *lowering, GError **error);
bool fsh_expand_reductions(FshLowering *lowering, GError **error);
bool fsh_plan_peels(FshLowering *lowering, GError **error);
void fsh_pad_rows(FshLowering *lowering);
void fsh_lower_indices(FshLowering *lowering);
void fsh_insert_predicates(FshLowering *lowering);
void fsh_pipeline_loops(FshLowering *lowering);
bool fsh_issue_async_copies(FshLowering *lowering, GError **error);
void fsh_insert_barriers(FshLowering *lowering);
void fsh_reuse_registers(FshLowering *lowering);
void fsh_plan_shared_memory(FshLowering *lowering);
bool fsh_plant_faults(FshLowering *lowering, GError **error);
void fsh_unswitch_loops(FshLowering *lowering);
void fsh_unroll_loops(FshLowering *lowering);
bool fsh_hoist_indices(FshLowering *lowering, GError **error);
void fsh_collect_parameters(FshLowering *lowering);
