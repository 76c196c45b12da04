/* Where an element lies in a buffer: a sum of indices times strides. */
#pragma once

#include "lower/lowering.h"

typedef struct {
    const FshSymIndex *index;
    const FshScalar *extent;
    const FshScalar *stride;
    bool has_gap;
} FshAddressPart;

typedef struct {
    const FshStorage *storage;
    FSH_LIST(FshAddressPart) parts;
    const FshScalar *offset; /* elements from an aligned address to the buffer; a literal */
    FshSymIndexList coordinates;
    FshAccess *record; /* where `index T` finds it */
} FshAddress;

FshAddress fsh_address_of(FshLowering *lowering, const FshStorage *storage,
                          FshSymIndexList coordinates, const FshSymIndex *const *slots);
FshAddress fsh_written_address(FshLowering *lowering, FshStorage *storage);
FshAddress fsh_read_address(FshLowering *lowering, FshRead *read);

const FshExpr *fsh_address_expr(FshLowering *lowering, FshAddress address);
FshAccess fsh_access_at(FshLowering *lowering, FshAddress address);
FshAccess fsh_written_access(FshLowering *lowering, FshStorage *storage);
FshAccess fsh_read_access(FshLowering *lowering, FshRead *read);
