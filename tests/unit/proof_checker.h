/* Checks a proof against the fusion alone. It shares no code with what builds the graphs: not the
 * pairwise map, not forwarding, and not the test for alike transforms. */
#pragma once

#include "idmodel/id_model.h"
#include "valgraph/proof.h"

/* What is wrong with the proof, or NULL. Links of the loop graph rest on the permissive graph,
 * whose own proofs have to be checked apart. */
const char *fsh_check_proof(FshProof proof, FshMode mode, const FshValGraph *permissive);

/* Whether a rule of `mode` gives the link, if what it rests on is mapped. */
bool fsh_link_is_allowed(const FshLink *link, FshMode mode, const FshValGraph *permissive);
