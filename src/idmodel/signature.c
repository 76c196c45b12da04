#include "idmodel/signature.h"

static uint32_t mix(uint32_t hash, int value)
{
    uint64_t both = (uint64_t)hash << 32 | (uint32_t)(value + 1);
    return (uint32_t)(both * UINT64_C(0x9e3779b97f4a7c15) >> 32);
}

FshOutline fsh_outline_of(const FshTransform *transform)
{
    FshOutline outline = {.kind = transform->kind};
    if (transform->kind == FSH_SPLIT)
        outline = (FshOutline){{0}, FSH_SPLIT, {transform->factor->id, transform->factor_is_inner}};
    else if (transform->kind == FSH_RESIZE)
        outline = (FshOutline){{0}, FSH_RESIZE, {transform->left->id, transform->right->id}};
    for (int slot = 0; slot < FSH_SLOTS; slot++) {
        FshAxisList end = fsh_transform_end(transform, fsh_slot_side(slot));
        int position = slot % FSH_END_SLOTS;
        outline.axes[slot] = position < end.count ? end.items[position]->id : FSH_NONE;
    }
    return outline;
}

static bool is_key(const FshValGraph *graph, const FshOutline *outline, int slot, FshSide table)
{
    return outline->axes[slot] != FSH_NONE && (fsh_slot_side(slot) == table || !graph->propagates);
}

static int *bucket_of(const FshValGraph *graph, uint32_t hash, FshSide table)
{
    return &graph->buckets[table][(uint64_t)hash * (uint64_t)graph->transform_capacity >> 32];
}

void fsh_signature_insert(FshValGraph *graph, FshTransformGroup group, FshSide table)
{
    const FshOutline *outline = fsh_first_outline(graph, group);
    uint32_t hash = mix(mix(outline->kind, outline->parameters[0]), outline->parameters[1]);
    for (int slot = 0; slot < FSH_SLOTS; slot++)
        if (is_key(graph, outline, slot, table))
            hash = mix(hash, fsh_group_at(graph, outline->axes[slot]));
    int *bucket = bucket_of(graph, hash, table);
    graph->signatures[table][group] = (FshSignature){hash, *bucket};
    *bucket = group;
}

void fsh_signature_remove(FshValGraph *graph, FshTransformGroup group, FshSide table)
{
    FshSignature *signatures = graph->signatures[table];
    int *place = bucket_of(graph, signatures[group].hash, table);
    while (*place != group)
        place = &signatures[*place].next;
    *place = signatures[group].next;
}

FshTransformGroup fsh_next_lookalike(const FshValGraph *graph, FshTransformGroup group,
                                     FshTransformGroup previous, FshSide table)
{
    const FshSignature *signatures = graph->signatures[table];
    uint32_t hash = signatures[group].hash;
    int next = previous == FSH_NONE ? *bucket_of(graph, hash, table) : signatures[previous].next;
    while (next != FSH_NONE && (next == group || signatures[next].hash != hash))
        next = signatures[next].next;
    return next;
}

bool fsh_signatures_match(const FshValGraph *graph, const FshOutline *a, const FshOutline *b,
                          FshSide side)
{
    if (a->kind != b->kind || a->parameters[0] != b->parameters[0] ||
        a->parameters[1] != b->parameters[1])
        return false;
    for (int slot = 0; slot < FSH_SLOTS; slot++)
        if (is_key(graph, a, slot, side) &&
            fsh_group_at(graph, a->axes[slot]) != fsh_group_at(graph, b->axes[slot]))
            return false;
    return true;
}
