/* Folds repeats: tensors that would be drawn alike form a class, for which the first stands. */
#pragma once

#include "view/picture/cells.h"

typedef enum {
    FSH_FOLD_NONE,
    FSH_FOLD_SAME_CELLS,      /* they differ only in the axes' own numbers */
    FSH_FOLD_SAME_TRANSFORMS, /* or also in extents, groups, parallel types, inlining and memory */
} FshFolding;

/* Equal for two tensors just if `folding` joins them. */
const char *fsh_likeness(const FshPalette *palette, const FshTensor *tensor, FshFolding folding);

typedef FSH_LIST(FshTensorList) FshTensorClasses;
/* Tensors with equal keys, in the order of their first ones. */
FshTensorClasses fsh_classes_by(FshArena *arena, FshTensorList tensors, FshTextList keys);
#define FSH_CLASSES_BY(arena, tensor, tensors, ...)                                                \
    fsh_classes_by(arena, tensors, FSH_COLLECT(FshTextList, arena, tensor, tensors, __VA_ARGS__))
