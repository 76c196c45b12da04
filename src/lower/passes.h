/* The rows of the table of passes in lowering.c, in its order. */
#pragma once

#include "lower/lowering.h"

bool fsh_validate_schedule(FshLowering *lowering, GError **error);
bool fsh_build_loops(FshLowering *lowering, GError **error);
bool fsh_plan_exchanges(FshLowering *lowering, GError **error);
bool fsh_match_tensor_cores(FshLowering *lowering, GError **error);
bool fsh_allocate_storage(FshLowering *lowering, GError **error);
bool fsh_expand_reductions(FshLowering *lowering, GError **error);
bool fsh_pad_rows(FshLowering *lowering, GError **error);
bool fsh_lower_indices(FshLowering *lowering, GError **error);
bool fsh_insert_predicates(FshLowering *lowering, GError **error);
bool fsh_pipeline_loops(FshLowering *lowering, GError **error);
bool fsh_issue_async_copies(FshLowering *lowering, GError **error);
bool fsh_insert_barriers(FshLowering *lowering, GError **error);
bool fsh_reuse_registers(FshLowering *lowering, GError **error);
bool fsh_plan_shared_memory(FshLowering *lowering, GError **error);
bool fsh_plant_faults(FshLowering *lowering, GError **error);
bool fsh_unswitch_loops(FshLowering *lowering, GError **error);
bool fsh_unroll_loops(FshLowering *lowering, GError **error);
bool fsh_hoist_indices(FshLowering *lowering, GError **error);
bool fsh_collect_parameters(FshLowering *lowering, GError **error);
