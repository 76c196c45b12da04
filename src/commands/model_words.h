/* What the commands that question the model share. */
#pragma once

#include "session/command.h"

/* A broadcast merged into the axis that it shares a loop with. */
#define FSH_MODEL_EXAMPLE                                                                          \
    "input T0 f32[8]\ninput T1 f32[6, 8]\nT2 = broadcast(T0, [true, false])\nT3 = T2 + T1\n"       \
    "output T3\nmerge T3 0\nsplit T3 0 4\npropagate T3\ninline_at T2 1\n"

/* T2[1], iS11, G11 and idg{11 16} do; any other word is meant for a tensor. */
bool fsh_names_an_axis(const FshCall *call, const char *word);
/* An axis of a live tensor or, by its number, one that promotion made. */
FshAxis *fsh_model_axis_argument(FshCall *call, int index, GError **error);

/* The words from `first` up to `end`, as they were typed. */
const char *fsh_words_text(const FshCall *call, int first, int end);

/* Drops a last word `all` from the call, if `needed` words come before it. */
bool fsh_take_all_flag(FshCall *call, int needed);
