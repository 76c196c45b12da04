/* The inside of a ValGraph, and how one is built.
 *
 * Both partitions are union-find by size with no indirection: a union relabels the smaller side,
 * so finding a group is one array read. Members, uses and definitions are linked lists, kept in
 * nvFuser's order whichever side was smaller. Alike transforms meet in signature tables, so no
 * union compares two whole lists. */
#pragma once

#include "valgraph/proof.h"

enum { FSH_NONE = -1 };

typedef enum { FSH_USES, FSH_DEFINITIONS } FshSide;
enum { FSH_SIDE_COUNT = 2, FSH_END_SLOTS = 2, FSH_SLOTS = FSH_SIDE_COUNT * FSH_END_SLOTS };

typedef struct {
    int first;
    int last;
} FshEnds;

/* One element of a partition. The last two fields count only in the element that names a group. */
typedef struct {
    int group;
    int next;
    FshEnds members;
    int size;
} FshMember;

/* A transform group's entry in the uses or the definitions of one value group. A transform has a
 * slot for each input, then one for each output; slot k of transform t is number FSH_SLOTS t + k.
 */
typedef struct {
    FshGroup owner;
    int next;
    int previous;
    int order;      /* ascends along the list */
    int next_entry; /* of the same transform group */
} FshListSlot;

typedef struct {
    FshAxis *axis; /* NULL if the graph does not hold this id */
    FshEnds lists[FSH_SIDE_COUNT];
} FshAxisNode;

/* All but the first two fields count only in the transform that names a group. */
typedef struct {
    FshTransform *transform;
    FshListSlot slots[FSH_SLOTS];
    int first_entry;
    int age; /* orders the groups: a united one is the youngest */
} FshTransformNode;

/* A transform in numbers. Outlines lie together, so a walk over them stays in the cache where one
 * over the transforms and axes of a large fusion would not. */
typedef struct {
    int axes[FSH_SLOTS]; /* the id at each slot, or FSH_NONE */
    FshTransformKind kind;
    int parameters[2]; /* with the kind, they are equal just for alike transforms */
} FshOutline;

/* A transform group's place in a signature table. */
typedef struct {
    uint32_t hash;
    FshTransformGroup next; /* in its bucket */
} FshSignature;

/* Two transforms to compare at `side` or, with a `position`, a link to make at their other end. */
typedef struct {
    int transforms[2];
    FshSide side;
    int position; /* or FSH_NONE */
} FshGraphTask;

/* Two transform groups that a union brought together, with their places in its two lists. */
typedef struct {
    FshGraphTask comparison;
    int orders[2];
} FshSlotPair;

struct FshValGraph {
    FshArena *arena;
    bool propagates;
    bool vetoes; /* two axes of one root, logical or loop domain never join */

    int axis_capacity;
    FshAxisNode *axes;
    FshMember *axis_sets;
    int transform_capacity; /* also the length of each signature table */
    FshTransformNode *transforms;
    FshMember *transform_sets;
    FshOutline *outlines;
    FshSignature *signatures[FSH_SIDE_COUNT];
    FshTransformGroup *buckets[FSH_SIDE_COUNT];
    int clock;

    /* The links that united two groups are a proof forest. The rest are requests that found their
     * axes together already, kept because they shorten chains. A copy inherits its base's. */
    const FshValGraph *base;
    int inherited_links;
    GArray *links;
    GArray *refusals;

    GArray *tasks;
    GArray *pairs;
    GHashTable *extent_sets; /* group -> its members' extents, for the groups that needed them */
};

/* Graphs live in `arena`. The counts are a hint. */
FshValGraph *fsh_graph_new(FshArena *arena, int axis_count, int transform_count);
FshValGraph *fsh_graph_copy(FshArena *arena, const FshValGraph *graph);
/* The axes and transforms of `graph`, each alone. */
FshValGraph *fsh_graph_singletons(FshArena *arena, const FshValGraph *graph, bool propagates);

void fsh_graph_add_axis(FshValGraph *graph, FshAxis *axis);
/* The graph must hold its inputs and outputs. It is compared with nothing. */
void fsh_graph_add_transform(FshValGraph *graph, FshTransform *transform);

/* Lists of uses and definitions. */
void fsh_slot_append(FshValGraph *graph, int slot, FshGroup owner);
void fsh_slot_prepend(FshValGraph *graph, int slot, FshGroup owner);
void fsh_slot_unlink(FshValGraph *graph, int slot);
/* The entry of a transform group in one list, or FSH_NONE. */
int fsh_find_entry(const FshValGraph *graph, FshTransformGroup group, FshGroup owner, FshSide side);

static inline int fsh_table_count(const FshValGraph *graph)
{
    return graph->propagates ? FSH_SIDE_COUNT : 1;
}

static inline FshSide fsh_table_of(const FshValGraph *graph, FshSide side)
{
    return graph->propagates ? side : FSH_USES;
}

static inline FshGroup fsh_group_at(const FshValGraph *graph, int id)
{
    return graph->axis_sets[id].group;
}

static inline FshListSlot *fsh_graph_slot(const FshValGraph *graph, int slot)
{
    return &graph->transforms[slot / FSH_SLOTS].slots[slot % FSH_SLOTS];
}

static inline FshSide fsh_slot_side(int slot)
{
    return slot % FSH_SLOTS < FSH_END_SLOTS ? FSH_USES : FSH_DEFINITIONS;
}

static inline FshTransformGroup fsh_slot_group(const FshValGraph *graph, int slot)
{
    return graph->transform_sets[slot / FSH_SLOTS].group;
}

static inline int fsh_first_transform_id(const FshValGraph *graph, FshTransformGroup group)
{
    return graph->transform_sets[group].members.first;
}

static inline FshTransform *fsh_first_transform(const FshValGraph *graph, FshTransformGroup group)
{
    return graph->transforms[fsh_first_transform_id(graph, group)].transform;
}

static inline const FshOutline *fsh_first_outline(const FshValGraph *graph, FshTransformGroup group)
{
    return &graph->outlines[fsh_first_transform_id(graph, group)];
}

/* The ids of the axes at one end. The second is FSH_NONE if there is one axis. */
static inline const int *fsh_outline_end(const FshOutline *outline, FshSide side)
{
    return &outline->axes[side == FSH_USES ? 0 : FSH_END_SLOTS];
}

/* The end of `transform` at which it is a use, or a definition. */
static inline FshAxisList fsh_transform_end(const FshTransform *transform, FshSide side)
{
    if (side == FSH_USES)
        return (FshAxisList){(FshAxis **)transform->inputs, transform->input_count, 0};
    return (FshAxisList){(FshAxis **)transform->outputs, transform->output_count, 0};
}

static inline bool fsh_is_broadcast(const FshAxis *axis)
{
    return axis->kind == FSH_AXIS_BROADCAST;
}

#define FSH_EACH_MEMBER(id, sets, group)                                                           \
    for (int id = (sets)[group].members.first; (id) != FSH_NONE; (id) = (sets)[id].next)

/* Declares `id` as each axis at one end of an outline. */
#define FSH_EACH_AT_END(id, outline, side)                                                         \
    for (int id##_at = 0, id;                                                                      \
         id##_at < FSH_END_SLOTS && ((id) = fsh_outline_end(outline, side)[id##_at]) != FSH_NONE;  \
         id##_at++)

#define FSH_EACH_SLOT(slot, graph, group, side)                                                    \
    for (int slot = (graph)->axes[group].lists[side].first; (slot) != FSH_NONE;                    \
         (slot) = fsh_graph_slot(graph, slot)->next)
