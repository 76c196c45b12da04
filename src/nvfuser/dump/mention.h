/* Reads `T2_s_float[iS6{2}, ithreadIdx.x7{4}rf] ca_pos( 1 )`, so that the rest is plain syntax. */
#pragma once

#include "nvfuser/dump/dump.h"

FshLexemeList fsh_collapse_mentions(FshArena *arena, FshLexemeList lexemes);
