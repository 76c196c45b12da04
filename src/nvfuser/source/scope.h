/* Variables, and the other places where a value is kept. */
#pragma once

#include "nvfuser/source/term.h"

/* Item `index` of a box, a list or a record. Two names for one place are a reference. */
typedef struct {
    FshTerm *value;  /* when the place was looked up */
    FshTerm *holder; /* NULL for a temporary */
    int index;
    const FshTree *type; /* in C++, what a value is converted to; or NULL */
    bool is_const;
} FshLvalue;

typedef enum {
    FSH_SCOPE_GLOBAL,
    FSH_SCOPE_CLASS,
    FSH_SCOPE_FUNCTION,
    FSH_SCOPE_BLOCK, /* C++'s braces, or a comprehension */
} FshScopeKind;

struct FshScope {
    FshScopeKind kind;
    FshScope *outer;
    GHashTable *lvalues;     /* NULL while it is empty */
    const FshTerm *function; /* whose call this is, or the class whose body; or NULL */
    FshTerm *self;           /* of a method, or NULL */
    FshScope *caller;
    int birth;
};

static inline FshLvalue fsh_temporary(FshTerm *value)
{
    return (FshLvalue){.value = value};
}

FshScope *fsh_scope_new(FshReader *reader, FshScopeKind kind, FshScope *outer);
/* The second looks outwards too, and among the members of C++'s `this`. No value if it is not
 * there.
 */
FshLvalue fsh_scope_own(FshReader *reader, const FshScope *scope, const char *name);
FshLvalue fsh_scope_find(FshReader *reader, const FshScope *scope, const char *name);
/* A new variable; and another name for a place that there is. */
FshLvalue fsh_scope_declare(FshReader *reader, FshScope *scope, const char *name, FshTerm *value);
void fsh_scope_alias(FshReader *reader, FshScope *scope, const char *name, FshLvalue lvalue);
/* Assigns to the variable of this very scope, which is made if there is none. */
void fsh_scope_assign(FshReader *reader, FshScope *scope, const char *name, FshTerm *value);
/* The nearest scope that is no block. */
FshScope *fsh_scope_frame(FshScope *scope);
FshTerm *fsh_scope_self(const FshScope *scope); /* or NULL */

FshLvalue fsh_lvalue_at(FshReader *reader, FshTerm *holder, int64_t index);
FshLvalue fsh_lvalue_box(FshReader *reader, FshTerm *value);
/* What a pointer points to; any other value stands for itself. */
FshLvalue fsh_lvalue_behind(FshReader *reader, FshLvalue pointer);
void fsh_lvalue_store(FshReader *reader, FshLvalue lvalue, FshTerm *value);
