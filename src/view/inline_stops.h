/* `why inline` alone. */
#pragma once

#include "ir/fusion.h"
#include "view/reply.h"

/* Every tensor that keeps loops to itself, with the reason, those that keep most first. */
void fsh_view_inline_stops(FshReply *reply, const FshFusion *fusion, bool shows_all);
