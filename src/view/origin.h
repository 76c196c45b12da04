/* Where an element came from, back to the scheduling statements. */
#pragma once

#include "sim/origin.h"
#include "view/moment.h"

void fsh_view_origin(FshReply *reply, const FshSourceMap *source_map, const FshWriteLink *link);
