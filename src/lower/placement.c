/* Gives offsets to buffers so that none overlap while they are live, in as few bytes as it can
 * find. It has the stages of Triton's early allocator:
 *
 * 1. Place the buffers on a skyline of free slots, the lowest slot first. Some may still collide.
 * 2. Colour the graph of those collisions, first fit.
 * 3. Give offsets. Triton moved a buffer by its colour times a distance, which can land it on a
 * third. Here the colour and the first offset only set an order, in which each buffer takes the
 * lowest gap that is really free. So the result is safe whatever the first two stages did.
 *
 *     A: 64 bytes, live over [0, 2)    B: 32 bytes over [1, 4)    C: 64 bytes over [3, 5)
 *
 * B meets both others, so it goes first, at 0. A and C never meet, so both go at 32. The total is
 * 96, the most that is ever live at once, so nothing could do better. While the total is above that
 * bound, the stages run again with the buffer that ended highest placed first. */
#include "lower/placement.h"

/* Large problems get fewer rounds, so that the time stays in proportion. */
enum { MOST_ROUNDS = 32, PAIRS_IN_ALL_ROUNDS = 100000 };

/* Over the buffers in order of birth, a tree that finds the first unplaced one within a window. */
typedef struct {
    int rank; /* the least in the subtree, or INT_MAX */
    int last; /* likewise */
} TreeNode;

typedef struct {
    FshArena *arena;
    FshPlacedBuffer *buffers; /* sorted by `first` */
    int count;
    FshIntList *contemporaries; /* for each, those that are live with it */
    int *order;                 /* in which buffers are offered a slot */
    int *placed;                /* in which they took one */
    TreeNode *tree;
    int leaves;
} Planner;

/* The memory from `offset` up is thought free over [first, last). Slots are disjoint in time. */
typedef struct Slot {
    int64_t offset;
    int first;
    int last;
    int age;
    struct Slot *before;
    struct Slot *after;
} Slot;

typedef struct {
    int64_t key;
    int64_t tie;
    int index;
} Keyed;

static int compare_keyed(const void *first, const void *second)
{
    const Keyed *a = first;
    const Keyed *b = second;
    if (a->key != b->key)
        return a->key < b->key ? -1 : 1;
    if (a->tie != b->tie)
        return a->tie < b->tie ? -1 : 1;
    return a->index - b->index;
}

static void sort_keyed(Keyed *items, int count)
{
    qsort(items, (size_t)count, sizeof *items, compare_keyed);
}

static int64_t aligned(int64_t offset, const FshPlacedBuffer *buffer)
{
    return (offset + buffer->alignment - 1) / buffer->alignment * buffer->alignment;
}

static void set_leaf(Planner *planner, int index, TreeNode leaf)
{
    TreeNode *tree = planner->tree;
    size_t node = (size_t)planner->leaves + (size_t)index;
    for (tree[node] = leaf; node /= 2;)
        tree[node] = (TreeNode){MIN(tree[2 * node].rank, tree[2 * node + 1].rank),
                                MIN(tree[2 * node].last, tree[2 * node + 1].last)};
}

/* Lowers `*best` to the least rank among the subtree's buffers that live within [first, last). */
static void search(const Planner *planner, int node, int width, int first, int last, int *best)
{
    const TreeNode *tree = planner->tree;
    if (tree[node].rank >= *best || tree[node].last > last)
        return;
    int newest = MIN((node + 1) * width - planner->leaves, planner->count) - 1;
    if (planner->buffers[newest].first < first)
        return;
    if (width == 1) {
        *best = tree[node].rank;
        return;
    }
    int left = 2 * node;
    int better = left + (tree[left + 1].rank < tree[left].rank);
    search(planner, better, width / 2, first, last, best);
    search(planner, better ^ 1, width / 2, first, last, best);
}

static int compare_slots(const void *first, const void *second)
{
    const Slot *a = first;
    const Slot *b = second;
    return a->offset != b->offset ? (a->offset < b->offset ? -1 : 1) : a->age - b->age;
}

/* Takes the lowest slot, and gives it the first buffer that meets it and no other slot. */
static void place_first(Planner *planner)
{
    for (int i = 0; i < 2 * planner->leaves; i++)
        planner->tree[i] = (TreeNode){INT_MAX, INT_MAX};
    for (int rank = 0; rank < planner->count; rank++)
        set_leaf(planner, planner->order[rank],
                 (TreeNode){rank, planner->buffers[planner->order[rank]].last});

    g_autofree Slot *slots = g_new(Slot, 3 * (size_t)planner->count + 3);
    Slot *start = &slots[0];
    Slot *end = &slots[1];
    *start = (Slot){.last = INT_MIN, .after = &slots[2]};
    *end = (Slot){.first = INT_MAX, .before = &slots[2]};
    slots[2] = (Slot){0, INT_MIN, INT_MAX, 2, start, end};
    g_autoptr(GTree) open = g_tree_new(compare_slots);
    g_tree_insert(open, &slots[2], NULL);

    for (int placed = 0, age = 3; placed < planner->count;) {
        Slot slot = *(Slot *)g_tree_node_key(g_tree_node_first(open));
        g_tree_remove(open, &slot);
        Slot *before = slot.before;
        int rank = INT_MAX;
        search(planner, 1, planner->leaves, before->last, slot.after->first, &rank);
        if (rank < INT_MAX) {
            int index = planner->placed[placed++] = planner->order[rank];
            FshPlacedBuffer *buffer = &planner->buffers[index];
            set_leaf(planner, index, (TreeNode){INT_MAX, INT_MAX});
            buffer->first_offset = aligned(slot.offset, buffer);
            int cuts[] = {slot.first, MAX(slot.first, buffer->first), MIN(slot.last, buffer->last),
                          slot.last};
            for (int i = 0; i < 3; i++) {
                if (cuts[i] >= cuts[i + 1])
                    continue;
                int64_t offset = i == 1 ? buffer->first_offset + buffer->bytes : slot.offset;
                slots[age] = (Slot){offset, cuts[i], cuts[i + 1], age, before, NULL};
                before = before->after = &slots[age++];
                g_tree_insert(open, before, NULL);
            }
        }
        before->after = slot.after;
        slot.after->before = before;
    }
}

static bool collide(const FshPlacedBuffer *a, const FshPlacedBuffer *b)
{
    return MAX(a->first_offset, b->first_offset) <
           MIN(a->first_offset + a->bytes, b->first_offset + b->bytes);
}

static void colour(Planner *planner)
{
    for (int i = 0; i < planner->count; i++)
        planner->buffers[i].colour = -1;
    g_autofree int *taken_for = g_new0(int, planner->count);
    for (int i = 0; i < planner->count; i++) {
        FshPlacedBuffer *buffer = &planner->buffers[planner->placed[i]];
        buffer->neighbours = (FshIntList){0};
        FSH_EACH (other, planner->contemporaries[planner->placed[i]]) {
            if (!collide(buffer, &planner->buffers[other]))
                continue;
            FSH_PUSH(planner->arena, buffer->neighbours, other);
            if (planner->buffers[other].colour >= 0)
                taken_for[planner->buffers[other].colour] = i + 1;
        }
        for (buffer->colour = 0; taken_for[buffer->colour] == i + 1;)
            buffer->colour++;
    }
}

static int64_t lowest_gap(const Planner *planner, int index, Keyed *taken)
{
    int count = 0;
    FSH_EACH (other, planner->contemporaries[index]) {
        const FshPlacedBuffer *buffer = &planner->buffers[other];
        if (buffer->offset >= 0 && buffer->bytes > 0)
            taken[count++] = (Keyed){buffer->offset, buffer->offset + buffer->bytes, other};
    }
    sort_keyed(taken, count);
    const FshPlacedBuffer *buffer = &planner->buffers[index];
    int64_t offset = 0;
    for (int i = 0; i < count && offset + buffer->bytes > taken[i].key; i++)
        offset = MAX(offset, aligned(taken[i].tie, buffer));
    return offset;
}

/* Returns the buffer that ends highest. */
static int give_offsets(Planner *planner)
{
    g_autofree Keyed *queue = g_new(Keyed, planner->count);
    g_autofree Keyed *scratch = g_new(Keyed, planner->count);
    FshPlacedBuffer *buffers = planner->buffers;
    for (int i = 0; i < planner->count; i++) {
        queue[i] = (Keyed){buffers[i].colour, buffers[i].first_offset, i};
        buffers[i].offset = -1;
    }
    sort_keyed(queue, planner->count);
    int top = queue[0].index;
    for (int i = 0; i < planner->count; i++) {
        FshPlacedBuffer *buffer = &buffers[queue[i].index];
        buffer->offset = lowest_gap(planner, queue[i].index, scratch);
        if (buffer->offset + buffer->bytes > buffers[top].offset + buffers[top].bytes)
            top = queue[i].index;
    }
    return top;
}

/* Returns the most bytes that are live at once, and counts the pairs. */
static int64_t find_contemporaries(Planner *planner, int64_t *pairs)
{
    const FshPlacedBuffer *buffers = planner->buffers;
    int64_t *live_at_birth = FSH_NEW_ARRAY(planner->arena, int64_t, planner->count);
    int64_t most = 0;
    for (int i = 0; i < planner->count; i++) {
        most = MAX(most, live_at_birth[i] + buffers[i].bytes);
        for (int j = i + 1; j < planner->count && buffers[j].first < buffers[i].last; j++) {
            FSH_PUSH(planner->arena, planner->contemporaries[i], j);
            FSH_PUSH(planner->arena, planner->contemporaries[j], i);
            live_at_birth[j] += buffers[i].bytes;
            ++*pairs;
        }
    }
    return most;
}

/* Long-lived buffers go first, since they are in the way of the most others. */
static void choose_order(Planner *planner)
{
    g_autofree Keyed *items = g_new(Keyed, planner->count);
    for (int i = 0; i < planner->count; i++)
        items[i] = (Keyed){-planner->contemporaries[i].count, -planner->buffers[i].bytes, i};
    sort_keyed(items, planner->count);
    for (int i = 0; i < planner->count; i++)
        planner->order[i] = items[i].index;
}

static void move_to_front(int *order, int index)
{
    size_t position = 0;
    while (order[position] != index)
        position++;
    memmove(order + 1, order, position * sizeof *order);
    order[0] = index;
}

static Planner new_planner(FshArena *arena, const FshPlacedBuffer *buffers, const Keyed *births,
                           int count)
{
    Planner planner = {.arena = arena,
                       .buffers = FSH_NEW_ARRAY(arena, FshPlacedBuffer, count),
                       .count = count,
                       .contemporaries = FSH_NEW_ARRAY(arena, FshIntList, count),
                       .order = FSH_NEW_ARRAY(arena, int, count),
                       .placed = FSH_NEW_ARRAY(arena, int, count),
                       .leaves = 1 << g_bit_storage((gulong)count)};
    planner.tree = FSH_NEW_ARRAY(arena, TreeNode, 2 * planner.leaves);
    for (int i = 0; i < count; i++) {
        FshPlacedBuffer *buffer = &planner.buffers[i];
        *buffer = buffers[births[i].index];
        buffer->last = MAX(buffer->last, buffer->first + 1);
        buffer->alignment = MAX(buffer->alignment, 1);
        /* Far beyond any device, and no sum of them overflows. */
        buffer->bytes = MIN(buffer->bytes, INT64_MAX / 2 / count);
    }
    return planner;
}

static void report(FshArena *arena, const FshPlacedBuffer *best, const Keyed *births, int count,
                   FshPlacedBuffer *buffers)
{
    for (int i = 0; i < count; i++) {
        FshPlacedBuffer *buffer = &buffers[births[i].index];
        buffer->first_offset = best[i].first_offset;
        buffer->colour = best[i].colour;
        buffer->offset = best[i].offset;
        buffer->neighbours = (FshIntList){0};
        FSH_EACH (other, best[i].neighbours)
            FSH_PUSH(arena, buffer->neighbours, births[other].index);
    }
}

FshPlacement fsh_place_buffers(FshArena *arena, FshPlacedBuffer *buffers, int count)
{
    if (count == 0)
        return (FshPlacement){0};
    g_autoptr(FshArena) scratch = fsh_arena_new();
    Keyed *births = FSH_NEW_ARRAY(scratch, Keyed, count);
    for (int i = 0; i < count; i++)
        births[i] = (Keyed){buffers[i].first, 0, i};
    sort_keyed(births, count);
    Planner planner = new_planner(scratch, buffers, births, count);
    int64_t pairs = count;
    FshPlacement placement = {INT64_MAX, find_contemporaries(&planner, &pairs), 0};
    choose_order(&planner);

    FshPlacedBuffer *best = FSH_NEW_ARRAY(scratch, FshPlacedBuffer, count);
    int64_t most_rounds = CLAMP(PAIRS_IN_ALL_ROUNDS / pairs, 1, MOST_ROUNDS);
    for (; placement.rounds < most_rounds && placement.total_bytes > placement.lower_bound;
         placement.rounds++) {
        place_first(&planner);
        colour(&planner);
        int top = give_offsets(&planner);
        int64_t total = planner.buffers[top].offset + planner.buffers[top].bytes;
        if (total < placement.total_bytes) {
            placement.total_bytes = total;
            memcpy(best, planner.buffers, (size_t)count * sizeof *best);
        }
        move_to_front(planner.order, top);
    }
    report(arena, best, births, count, buffers);
    return placement;
}
