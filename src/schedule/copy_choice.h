/* Which instruction a copy asks for. */
#pragma once

#include "ir/copy_kind.h"
#include "ir/fusion.h"

/* Whether the memory of both ends suits the kind is for lowering to say, since it may change. */
bool fsh_choose_copy_kind(FshTensor *copy, FshCopyKind kind, FshCacheOp cache, GError **error);
