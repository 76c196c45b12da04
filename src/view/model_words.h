/* The pieces of text and JSON that the model's views share. */
#pragma once

#include "idmodel/id_model.h"
#include "view/reply.h"

/* Rows that an answer keeps to, unless `all` is asked for. */
enum { FSH_SCREEN_ROWS = 20 };

/* By number. */
FshAxisList fsh_sorted_members(FshArena *arena, const FshValGraph *graph, FshGroup group);
/* A group is called G11 after its lowest axis number, so the name can be typed back in any mode. */
int fsh_group_number(const FshValGraph *graph, FshGroup group);
const char *fsh_group_name(FshArena *arena, const FshValGraph *graph, FshGroup group);
/* G11 idg{11 16}: also as nvFuser prints it. A long one is cut short unless it must be `whole`. */
const char *fsh_group_text(FshReply *reply, const FshValGraph *graph, FshGroup group, bool whole);

/* Both give null for NULL. */
json_t *fsh_named_axis_json(FshArena *arena, const FshAxis *axis);
json_t *fsh_statement_json(const FshOrigin *origin);

json_t *fsh_named_axes_json(FshArena *arena, FshAxisList axes);
json_t *fsh_axis_numbers_json(FshAxisList axes);
/* As in `facts`. */
json_t *fsh_transform_json(const FshTransform *transform);
