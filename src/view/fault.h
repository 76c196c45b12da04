/* What the simulator caught, in plain words. The first line of each text is the whole answer. */
#pragma once

#include "sim/origin.h"
#include "view/moment.h"

const char *fsh_fault_text(const FshSourceMap *source_map, const FshFault *fault);
json_t *fsh_fault_json(const FshSourceMap *source_map, const FshFault *fault);

const char *fsh_wrong_value_text(const FshSourceMap *source_map, const FshWrongValue *wrong,
                                 FshValue expected);
json_t *fsh_wrong_value_json(const FshSourceMap *source_map, const FshWrongValue *wrong,
                             FshValue expected);
