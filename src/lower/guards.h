/* What must hold before a statement runs: its predicates, and its barriers. */
#pragma once

#include "lower/lowering.h"

/* The statements made from now on run only where `predicates` hold. */
void fsh_guard(FshLowering *lowering, FshTensorPlan *plan, FshPredicateList predicates);

/* Keeps them for `why predicate`. */
void fsh_record_predicates(FshLowering *lowering, FshTensorPlan *plan, FshPredicateList predicates);

/* For reading the op's operands, and for writing to `storage` too, unless that is NULL. */
FshPredicateList fsh_work_predicates(FshLowering *lowering, const FshTensorPlan *plan,
                                     const FshStorage *storage);
void fsh_guard_work(FshLowering *lowering, FshTensorPlan *plan, const FshStorage *storage);
/* For storing a reduction's result, outside its reduction loops. */
void fsh_guard_store(FshLowering *lowering, const FshStorage *storage);

FshPredicateList fsh_one_writer_predicates(FshLowering *lowering, FshTypeSet types);

/* For the block, or for the whole grid. */
FshStmt *fsh_append_barrier(FshLowering *lowering, FshBlock *block, bool is_grid_wide);
/* The same, recording that it protects `read` and taking its width from that. */
void fsh_append_barrier_for(FshLowering *lowering, FshBlock *block, FshHazard hazard,
                            const FshRead *read);

/* Whether `stmt` is a barrier, or a call that always passes one. */
bool fsh_always_synchronises(const FshStmt *stmt);
