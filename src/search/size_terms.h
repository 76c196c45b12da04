/* Finds the most general sizes under which some equations between sizes still hold. */
#pragma once

#include "ir/fusion.h"

typedef enum { FSH_FREE_SIZE, FSH_FIXED_SIZE, FSH_SUM_OF_SIZES, FSH_PRODUCT_OF_SIZES } FshSizeKind;

typedef struct FshSizeTerm FshSizeTerm;
typedef FSH_LIST(FshSizeTerm *) FshSizeTermList;
struct FshSizeTerm {
    FshSizeKind kind;
    int64_t value; /* at the present sizes */
    FshSizeTermList parts;
    FshSizeTerm *same; /* once it is known to equal another */
    int number;        /* for the caller; it starts as 0 */
};

/* The term of each of `unknowns`, which are symbols of the fusion, under all its constraints and
 * the strides of its inputs. Its other symbols keep their values. */
FshSizeTermList fsh_solve_sizes(FshArena *arena, const FshFusion *fusion, FshScalarList unknowns);

/* The parts of a sum or a product, with inner ones of the same kind written out. */
FshSizeTermList fsh_size_parts(FshArena *arena, FshSizeTerm *term);
/* Use this on any term before reading it. */
FshSizeTerm *fsh_solved_size(FshSizeTerm *term);
