/* Aligned columns that fit the terminal; the last column wraps. */
#pragma once

#include "view/reply.h"

typedef struct FshTable FshTable;

FshTable *fsh_table_new(FshReply *reply, const char *first_heading, ...) G_GNUC_NULL_TERMINATED;
void fsh_table_row(FshTable *table, ...); /* one string for each heading */
void fsh_table_print(FshTable *table);

/* A paragraph that wraps at the terminal's edge, alone or beside a label. */
void fsh_say_wrapped(FshReply *reply, const char *text);
void fsh_say_labelled(FshReply *reply, const char *label, const char *text);
