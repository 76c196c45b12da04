/* What `render` and `report` share. */
#pragma once

#include "session/command.h"
#include "view/picture/picture.h"

#define FSH_PICTURE_EXAMPLE                                                                        \
    "input X f32[M=8, N=100]\nE = exp(X)\nY = sum(E, [1])\noutput Y\nsplit Y 1 32\npropagate Y\n"  \
    "inline_most\n"

/* The whole fusion, with no focus. Fails if it has no output. */
bool fsh_begin_subject(FshCall *call, FshSubject *subject, GError **error);
