/* Graphviz's `dot`, in this process. It places empty boxes and routes edges round them. */
#pragma once

#include "view/picture/diagram.h"

/* Fails if its plug-in is missing. Nothing else here may be called then. */
bool fsh_check_graphviz(GError **error);

/* NULL if `dot` gives up. */
FshScene *fsh_place_nodes(const FshDiagram *diagram, bool runs_right);
