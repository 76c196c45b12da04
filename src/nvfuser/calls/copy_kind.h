/* The kind of a copy and its cache hint, as a paste's schedule gives them. */
#pragma once

#include "nvfuser/source/reader.h"

/* Writes `copy_kind` for the copy that defines `copy`. Either word may be NULL or None, and then
 * the copy keeps what it has. False after a stop. */
bool fsh_read_copy_kind_step(FshReader *reader, const FshTerm *copy, FshTerm *kind, FshTerm *cache);
