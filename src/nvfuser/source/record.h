/* The paste's own classes, structs and namespaces, and their instances. */
#pragma once

#include "nvfuser/source/scope.h"

FshTerm *fsh_class_define(FshReader *reader, const FshTree *tree);
void fsh_namespace_define(FshReader *reader, const FshTree *tree);
/* C++'s `using`, and Python's `import ... as`. */
void fsh_alias_define(FshReader *reader, const FshTree *tree);

/* Runs the constructor, or fills the fields of a struct that has none. */
FshTerm *fsh_record_new(FshReader *reader, FshTerm *class, FshArguments arguments);
/* One of no class, with a field for each keyword. */
FshTerm *fsh_record_of(FshReader *reader, FshArguments fields);
/* A constructor's `field(...)`. */
void fsh_record_initialize(FshReader *reader, const FshTree *call);

/* A field or a bound method of a record, a class or a fusion. No value if `owner` has none. */
FshLvalue fsh_record_member(FshReader *reader, FshTerm *owner, const char *name);
/* The same for an assignment, by which Python adds a field. */
FshLvalue fsh_record_field(FshReader *reader, FshTerm *owner, const char *name);
