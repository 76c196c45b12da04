/* Chains are shortest paths over the recorded links. */
#include "valgraph/proof.h"

#include "base/marks.h"
#include "valgraph/graph.h"

/* Link n has two arcs: 2n from `from` to `to`, and 2n + 1 back. */
struct FshProver {
    FshArena *arena;
    const FshLink **links; /* by time */
    int link_count;
    int axis_count;
    int *first_arc; /* by axis id; oldest first */
    int *next_arc;
    FshMarks reached;
    int *arrival; /* by axis id */
    int *queue;
};

FshProver *fsh_prover_new(FshArena *arena, const FshValGraph *graph)
{
    int count = graph->inherited_links + (int)graph->links->len;
    FshProver *prover = FSH_NEW(arena, FshProver);
    *prover = (FshProver){
        .arena = arena,
        .links = FSH_NEW_ARRAY(arena, const FshLink *, count),
        .link_count = count,
        .axis_count = graph->axis_capacity,
        .first_arc = FSH_NEW_ARRAY(arena, int, graph->axis_capacity),
        .next_arc = FSH_NEW_ARRAY(arena, int, 2 * count),
        .reached = fsh_marks_new(arena, graph->axis_capacity),
        .arrival = FSH_NEW_ARRAY(arena, int, graph->axis_capacity),
        .queue = FSH_NEW_ARRAY(arena, int, graph->axis_capacity),
    };
    for (int id = 0; id < graph->axis_capacity; id++)
        prover->first_arc[id] = FSH_NONE;

    const FshValGraph *owner = graph;
    for (int time = count - 1; time >= 0; time--) {
        while (time < owner->inherited_links)
            owner = owner->base;
        const FshLink *link = &g_array_index(owner->links, FshLink, time - owner->inherited_links);
        prover->links[time] = link;
        for (int back = 0; back < 2; back++) {
            int *first = &prover->first_arc[back ? link->to->id : link->from->id];
            prover->next_arc[2 * time + back] = *first;
            *first = 2 * time + back;
        }
    }
    return prover;
}

static FshLink link_along(const FshProver *prover, int arc)
{
    FshLink link = *prover->links[arc / 2];
    if (arc % 2 == 0)
        return link;
    FshLink back = link;
    back.from = link.to;
    back.to = link.from;
    back.is_turned = !link.is_turned;
    if (link.transforms[1]) {
        back.transforms[0] = link.transforms[1];
        back.transforms[1] = link.transforms[0];
    }
    return back;
}

static bool search(FshProver *prover, int start, int goal, int before)
{
    fsh_marks_clear(&prover->reached);
    fsh_mark(&prover->reached, start);
    prover->queue[0] = start;
    for (int next = 0, count = 1; next < count; next++) {
        for (int arc = prover->first_arc[prover->queue[next]]; arc != FSH_NONE && arc / 2 < before;
             arc = prover->next_arc[arc]) {
            const FshLink *link = prover->links[arc / 2];
            int id = arc % 2 ? link->from->id : link->to->id;
            if (!fsh_mark(&prover->reached, id))
                continue;
            prover->arrival[id] = arc;
            prover->queue[count++] = id;
            if (id == goal)
                return true;
        }
    }
    return false;
}

static FshChain prove_before(FshProver *prover, const FshAxis *a, const FshAxis *b, int before)
{
    FshChain chain = {0};
    /* Searching from `b` leaves a trail that reads from `a`. */
    if (MAX(a->id, b->id) >= prover->axis_count || a == b || !search(prover, b->id, a->id, before))
        return chain;
    for (const FshAxis *axis = a; axis != b; axis = FSH_LAST(chain).to) {
        FshLink link = link_along(prover, prover->arrival[axis->id] ^ 1);
        FshLink *last = chain.count > 0 ? &FSH_LAST(chain) : NULL;
        /* An axis has one definition, so two forward links in a row say no more than one. */
        if (last && last->kind == FSH_LINK_FORWARD && link.kind == FSH_LINK_FORWARD) {
            last->to = link.to;
            last->transforms[1] = link.transforms[1];
            last->time = MAX(last->time, link.time);
        } else {
            FSH_PUSH(prover->arena, chain, link);
        }
    }
    return chain;
}

FshChain fsh_prove(FshProver *prover, const FshAxis *a, const FshAxis *b)
{
    return prove_before(prover, a, b, prover->link_count);
}

static int latest_time(FshChain chain)
{
    int latest = -1;
    FSH_EACH (link, chain)
        latest = MAX(latest, link.time);
    return latest;
}

/* A lemma serves again only if all its links are old enough, or the proof could be circular. */
static int lemma_for(FshProver *prover, FshProof *proof, GHashTable *known, FshAxis *const *ends,
                     int before)
{
    gint64 key = (gint64)ends[0]->id * prover->axis_count + ends[1]->id;
    int number = GPOINTER_TO_INT(g_hash_table_lookup(known, &key));
    if (number > 0 && latest_time(proof->items[number].chain) < before)
        return number;
    FSH_PUSH(prover->arena, *proof,
             (FshLemma){ends[0], ends[1], prove_before(prover, ends[0], ends[1], before), NULL});
    g_hash_table_insert(known, fsh_arena_copy(prover->arena, &key, sizeof key),
                        GINT_TO_POINTER(proof->count - 1));
    return proof->count - 1;
}

/* The pairs of axes that a link takes to be mapped. Returns how many there are. */
static int premises_of(const FshLink *link, FshAxis *pairs[2][2])
{
    if (link->between) {
        pairs[0][0] = link->transforms[link->is_turned]->inputs[0];
        pairs[0][1] = link->between->outputs[0];
        pairs[1][0] = link->between->inputs[0];
        pairs[1][1] = link->transforms[!link->is_turned]->inputs[0];
        return 2;
    }
    if (link->kind != FSH_LINK_FORWARD && link->kind != FSH_LINK_BACKWARD)
        return 0;
    FshSide side = link->kind == FSH_LINK_FORWARD ? FSH_USES : FSH_DEFINITIONS;
    FshAxisList ours = fsh_transform_end(link->transforms[0], side);
    FshAxisList theirs = fsh_transform_end(link->transforms[1], side);
    for (int i = 0; i < ours.count; i++) {
        pairs[i][0] = ours.items[i];
        pairs[i][1] = theirs.items[i];
    }
    return ours.count;
}

static FshIntList prove_premises(FshProver *prover, FshProof *proof, GHashTable *known,
                                 const FshLink *link)
{
    FshIntList premises = {0};
    FshAxis *pairs[2][2];
    for (int i = 0, count = premises_of(link, pairs); i < count; i++)
        if (pairs[i][0] != pairs[i][1])
            FSH_PUSH(prover->arena, premises,
                     lemma_for(prover, proof, known, pairs[i], link->time));
    return premises;
}

FshProof fsh_prove_in_full(FshProver *prover, FshAxis *a, FshAxis *b)
{
    g_autoptr(GHashTable) known = g_hash_table_new(g_int64_hash, g_int64_equal);
    FshProof proof = {0};
    FSH_PUSH(prover->arena, proof, (FshLemma){a, b, fsh_prove(prover, a, b), NULL});
    for (int next = 0; next < proof.count; next++) {
        FshChain chain = proof.items[next].chain;
        FshIntList *premises = FSH_NEW_ARRAY(prover->arena, FshIntList, chain.count);
        for (int i = 0; i < chain.count; i++)
            premises[i] = prove_premises(prover, &proof, known, &chain.items[i]);
        proof.items[next].premises = premises;
    }
    return proof;
}
