/* C++'s types: what they make of a value, and how a value of each is constructed. */
#pragma once

#include "nvfuser/source/term.h"

/* In C++, a value that shares no list or record with `value`; in Python, `value` itself. */
FshTerm *fsh_term_copy(FshReader *reader, FshTerm *value);
/* What a variable of `type`, which may be NULL, holds after `= value`. */
FshTerm *fsh_convert(FshReader *reader, const FshTree *type, FshTerm *value);
/* `type(arguments)` or `type{arguments}`. */
FshTerm *fsh_construct(FshReader *reader, const FshTree *type, FshArguments arguments,
                       bool is_braced);
FshTerm *fsh_default_value(FshReader *reader, const FshTree *type); /* `type{}` */
/* An item for the container `list`, made from `arguments` as `emplace_back` does. */
FshTerm *fsh_construct_item(FshReader *reader, const FshTerm *list, FshArguments arguments);

/* The largest or the least value of an integer type; NULL for another type. */
FshTerm *fsh_integer_limit(FshReader *reader, const FshTree *type, bool is_largest);

/* Whether a call of this is a construction that the language, or the paste, defines. */
bool fsh_is_known_type(FshReader *reader, const FshTree *type);
/* `type`, or for `auto` the type of the number or the list that the variable begins with. */
const FshTree *fsh_deduced_type(FshReader *reader, const FshTree *type, const FshTerm *value);
/* Whether a reference to this temporary is to the very object, rather than to a converted one. */
bool fsh_binds_as_it_is(const FshTerm *value);
bool fsh_changes_number(FshReader *reader, const FshTree *type, const FshTerm *value);
/* How well an argument suits a parameter: 0 not at all, 1 perhaps or converted, 2 exactly. */
int fsh_type_suits(FshReader *reader, const FshTree *type, const FshTerm *value);
