/* Open addressing on axis ids, and the questions of descent that it answers. */
#include "schedule/axis_map.h"

/* Most maps hold one tensor's axes, which are sooner looked through than hashed. */
enum { FEW_ENTRIES = 16 };

static int *find_slot(const FshAxisMap *map, const FshAxis *key)
{
    unsigned mask = map->slot_count - 1;
    unsigned at = ((unsigned)key->id * 2654435761U >> 8) & mask;
    while (map->slots[at] && map->entries.items[map->slots[at] - 1].key != key)
        at = (at + 1) & mask;
    return &map->slots[at];
}

static inline FshAxisEntry *find_entry(const FshAxisMap *map, const FshAxis *key)
{
    if (map->slots) {
        int slot = *find_slot(map, key);
        return slot ? &map->entries.items[slot - 1] : NULL;
    }
    for (int i = 0; i < map->entries.count; i++)
        if (map->entries.items[i].key == key)
            return &map->entries.items[i];
    return NULL;
}

void *fsh_axis_map_get(const FshAxisMap *map, const FshAxis *key)
{
    const FshAxisEntry *entry = find_entry(map, key);
    return entry ? entry->value : NULL;
}

static void grow(FshAxisMap *map)
{
    map->slot_count = MAX(4 * FEW_ENTRIES, 2 * map->slot_count);
    map->slots = FSH_NEW_ARRAY(map->arena, int, map->slot_count);
    for (int i = 0; i < map->entries.count; i++)
        *find_slot(map, map->entries.items[i].key) = i + 1;
}

void fsh_axis_map_put(FshAxisMap *map, FshAxis *key, void *value)
{
    FshAxisEntry *entry = find_entry(map, key);
    if (entry)
        entry->value = value;
    if (entry || !value)
        return;
    FSH_PUSH(map->arena, map->entries, (FshAxisEntry){key, value});
    if (map->entries.count <= FEW_ENTRIES)
        return;
    if (2 * (unsigned)map->entries.count > map->slot_count)
        grow(map);
    else
        *find_slot(map, key) = map->entries.count;
}

FshAxisList fsh_axis_images(FshArena *arena, const FshAxisMap *images, FshAxisList axes)
{
    return FSH_COLLECT(FshAxisList, arena, axis, axes, fsh_axis_map_get(images, axis));
}

FshAxisMap fsh_axis_ancestors(FshArena *arena, FshAxisList axes)
{
    FshAxisMap ancestors = {.arena = arena};
    FSH_EACH (axis, axes)
        fsh_axis_map_add(&ancestors, axis);
    for (int at = 0; at < ancestors.entries.count; at++) {
        const FshTransform *definition = ancestors.entries.items[at].key->definition;
        for (int i = 0; definition && i < definition->input_count; i++)
            fsh_axis_map_add(&ancestors, definition->inputs[i]);
    }
    return ancestors;
}

bool fsh_loops_descend(FshArena *arena, const FshTensor *tensor)
{
    if (fsh_has_hand_made_loops(tensor))
        return false;
    if (!tensor->has_root && !tensor->has_allocation)
        return true;
    FshAxisMap ancestors = fsh_axis_ancestors(arena, tensor->loop);
    bool has_all = FSH_ALL(axis, tensor->logical, fsh_axis_map_get(&ancestors, axis) != NULL);
    FSH_EACH (axis, tensor->allocation)
        has_all &= fsh_axis_map_get(&ancestors, axis) != NULL;
    return has_all;
}

static uint64_t bits_of(const FshAxisMap *map, const FshAxis *axis)
{
    const uint64_t *bits = fsh_axis_map_get(map, axis);
    return bits ? *bits : 0;
}

static void set_bits(FshAxisMap *map, FshAxis *axis, uint64_t bits)
{
    fsh_axis_map_put(map, axis, fsh_arena_copy(map->arena, &bits, sizeof bits));
}

uint64_t *fsh_axis_ancestry(FshArena *arena, FshAxisList from, FshAxisList to, bool passes_resizes)
{
    FshAxisMap map = {.arena = arena};
    for (int i = 0; i < from.count; i++)
        set_bits(&map, from.items[i], fsh_bit(i));

    FshTransformList transforms = fsh_transforms_between(arena, from, to);
    FSH_EACH (transform, transforms) {
        uint64_t bits = 0;
        for (int i = 0; i < transform->input_count; i++)
            bits |= bits_of(&map, transform->inputs[i]);
        if (!bits || (transform->kind == FSH_RESIZE && !passes_resizes))
            continue;
        for (int i = 0; i < transform->output_count; i++)
            set_bits(&map, transform->outputs[i], bits);
    }

    uint64_t *ancestry = FSH_NEW_ARRAY(arena, uint64_t, to.count);
    for (int i = 0; i < to.count; i++)
        ancestry[i] = bits_of(&map, to.items[i]);
    return ancestry;
}

uint64_t *fsh_logical_sources(FshArena *arena, const FshTensor *tensor)
{
    uint64_t *sources = fsh_axis_ancestry(arena, tensor->logical, tensor->loop, true);
    if (!tensor->has_root)
        return sources;

    /* A replay can leave loops upstream of the logical domain. */
    const uint64_t *of_loop = fsh_axis_ancestry(arena, tensor->root, tensor->loop, true);
    const uint64_t *of_logical = fsh_axis_ancestry(arena, tensor->root, tensor->logical, true);
    for (int i = 0; i < tensor->loop.count; i++) {
        if (sources[i])
            continue;
        for (int j = 0; j < tensor->logical.count; j++)
            sources[i] |= of_loop[i] & of_logical[j] ? fsh_bit(j) : 0;
    }
    return sources;
}
