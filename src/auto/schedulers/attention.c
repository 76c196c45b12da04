/* A block takes a tile of queries and walks the keys twice. Four groups share its kernel:
 *
 *     scores       Q K for a tile of keys, on tensor cores
 *     statistics   their online maximum and sum, first in each thread and then in shared memory
 *     weights      Q K again, and the finished softmax of that tile, to shared memory
 *     result       that tile times V, summed in registers over all the keys
 *
 * One walk would do if the result were rescaled as the maximum grows. But the definition rounds
 * each weight to a half after it is divided by the whole sum, and that needs the sum first. */
#include "auto/schedulers/attention.h"

#include "auto/analysis/groups.h"
#include "auto/analysis/survey.h"
#include "auto/schedulers/long_rows.h"
#include "auto/schedulers/matmul_tiles.h"
#include "auto/schedulers/recipe.h"
#include "schedule/online.h"
#include "schedule/state.h"

enum {
    KEYS_IN_TILE = 64,
    WIDEST_HEAD = 256,
    MOST_WARPS = 8,
    STAGES = 2,
    MOST_LONE_KEYS = 1024, /* for a block to walk while most SMs idle */
    MOST_OPS = 256,
};

/* In the order of the segment's groups. */
typedef enum { RESULT, WEIGHTS, STATISTICS, SCORES, PART_COUNT } Part;

struct FshAttentionPlan {
    const FshOp *result_sum;
    int64_t warps;
    int64_t queries; /* in a tile */
    int64_t keys;
};

/* A sum's kept axes are [batch..., rows, columns]. */
static int kept_position(const FshTensor *sum, int back)
{
    for (int i = sum->logical.count - 1; i >= 0; i--)
        if (sum->logical.items[i]->kind != FSH_AXIS_REDUCTION && back-- == 0)
            return i;
    return -1;
}

static int64_t kept_size(const FshFusionGroup *group, int back)
{
    const FshTensor *sum = fsh_result(group->product->sum);
    return fsh_axis_size(sum->logical.items[kept_position(sum, back)]);
}

static int64_t depth_of(FshAutoPlan *plan, const FshFusionGroup *group)
{
    return fsh_space_size(fsh_with_role(plan, group->dimensions, FSH_REDUCED));
}

static int64_t head_tile(int64_t width)
{
    return MAX(FSH_MMA_DEPTH, fsh_round_up_to_power_of_two(width));
}

/* The product's plan, with the parts by their places in its sum. False if it has other parts. */
static bool plan_product(FshAutoPlan *plan, const FshFusionGroup *group, FshMatmulPlan *matmul)
{
    if (!group->product || fsh_constraints(plan, group->product->sum) & FSH_PARTIAL_PRODUCT)
        return false;
    const FshTensor *sum = fsh_result(group->product->sum);
    FshIterDimList dimensions =
        fsh_real_iter_dims(plan, sum->logical, fsh_iter_dims_of(plan, sum->logical));
    int places[] = {[FSH_ROWS] = kept_position(sum, 1), [FSH_COLUMNS] = kept_position(sum, 0)};
    *matmul = fsh_plan_matmul(plan, group);
    if (places[FSH_ROWS] < 0 || !matmul->uses_tensor_cores ||
        matmul->dimensions[FSH_DEPTH].count != 1 ||
        FSH_ANY(dimension, dimensions, dimension && dimension->kind != FSH_ITER_DIM_PLAIN))
        return false;
    for (int side = 0; side < 2; side++) {
        if (!FSH_HAS(matmul->dimensions[side], dimensions.items[places[side]]))
            return false;
        matmul->dimensions[side] = (FshIterDimList){&dimensions.items[places[side]], 1, 0};
    }
    FshIterDimList leading = {dimensions.items, places[FSH_ROWS], 0};
    matmul->dimensions[FSH_BATCH] =
        FSH_SELECT(plan->arena, dimension, leading, dimension && dimension->role == FSH_KEPT);
    return true;
}

/* No op of it moves an axis, but for those that lead to a product's operands. */
static bool keeps_axes(const FshFusionGroup *group)
{
    bool is_past_product = !group->product;
    FSH_EACH (op, group->ops) {
        if (is_past_product && fsh_result(op)->has_root && op->kind != FSH_FOLD)
            return false;
        is_past_product |= group->product && op == group->product->sum;
    }
    return group->ops.count <= MOST_OPS;
}

/* Whether the last two axes of `weights` are the rows and the depth of the result's product. */
static bool feeds_rows(FshAutoPlan *plan, const FshMatmulPlan *result, const FshTransfer *weights)
{
    FshIterDimList own = fsh_laid_out_iter_dims(plan, weights);
    FshIterDimList batch = result->dimensions[FSH_BATCH];
    bool is_alike = own.count == batch.count + 2 &&
                    own.items[batch.count] == result->dimensions[FSH_ROWS].items[0] &&
                    FSH_LAST(own) == result->dimensions[FSH_DEPTH].items[0];
    for (int i = 0; is_alike && i < batch.count; i++)
        is_alike = own.items[i] == batch.items[i];
    return is_alike;
}

/* The one group of the kind that `group` loads from, if it serves no other; else NULL. */
static FshFusionGroup *feeder(FshAutoPlan *plan, const FshFusionGroup *group, bool is_product)
{
    FshFusionGroup *found = NULL;
    FSH_EACH (load, group->transfers) {
        const FshOp *source = load->is_store || load->is_tiled ? NULL : load->tensor->definition;
        FshFusionGroup *from = source ? fsh_fusion_group_of(plan, source) : NULL;
        if (!from || !from->product == is_product || fsh_is_pointwise(from))
            continue;
        if ((found && from != found) || load->is_direct ||
            FSH_ANY(successor, from->successors, successor != group))
            return NULL;
        found = from;
    }
    return found;
}

/* An output counts twice, since it has to go to global memory as well. */
static int count_full_stores(const FshFusionGroup *group, int64_t elements)
{
    return FSH_SUM(int, store, group->transfers,
                   store->is_store && store->elements >= elements ? 1 + store->tensor->is_output
                                                                  : 0);
}

/* The group that computes the operand along a product's rows, for it alone; or NULL. */
static FshFusionGroup *weights_of(FshAutoPlan *plan, const FshFusionGroup *result)
{
    FshMatmulPlan matmul;
    if (!plan_product(plan, result, &matmul))
        return NULL;
    const FshTransfer *load = matmul.factors[FSH_ROWS].load;
    if (!load->tensor->definition || !feeds_rows(plan, &matmul, load))
        return NULL;
    FshFusionGroup *group = fsh_fusion_group_of(plan, load->tensor->definition);
    bool is_alone = FSH_ALL(successor, group->successors, successor == result) &&
                    count_full_stores(group, load->elements) == 1 &&
                    matmul.factors[FSH_COLUMNS].load->tensor != load->tensor &&
                    !FSH_ANY(other, result->transfers,
                             other != load && other->tensor->definition &&
                                 fsh_fusion_group_of(plan, other->tensor->definition) == group);
    return is_alone && keeps_axes(group) ? group : NULL;
}

static int64_t shared_bytes(const FshAttentionPlan *attention, int64_t depth, int64_t width)
{
    const int64_t padding = FSH_VECTOR_BYTES / 2;
    return 2 * (attention->queries * (depth + attention->keys + 2 * padding + 16) +
                STAGES * attention->keys * (depth + width + 2 * padding));
}

/* A warp with 32 queries reads half as much of the keys' tiles for each as one with 16. */
static bool choose_tiles(FshAutoPlan *plan, const FshFusionGroup *scores,
                         const FshFusionGroup *result, FshAttentionPlan *attention)
{
    int64_t depth = head_tile(depth_of(plan, scores));
    int64_t width = head_tile(kept_size(result, 0));
    int64_t queries = kept_size(scores, 1);
    int64_t keys = kept_size(scores, 0);
    int64_t batch = fsh_space_size(scores->dimensions) / depth_of(plan, scores) / queries / keys;
    attention->keys = MIN(KEYS_IN_TILE, head_tile(keys));
    attention->queries =
        MIN(head_tile(queries), MOST_WARPS * FSH_MMA_ROWS * (width < WIDEST_HEAD ? 2 : 1));
    const FshArch *arch = plan->arch;
    while (attention->queries > FSH_MMA_ROWS &&
           (shared_bytes(attention, depth, width) > arch->shared_bytes_per_block ||
            (attention->queries > 4 * (int64_t)FSH_MMA_ROWS &&
             batch * fsh_ceil_div(queries, attention->queries) < arch->sm_count)))
        attention->queries /= 2;
    attention->warps = MIN(MOST_WARPS, attention->queries / FSH_MMA_ROWS);
    return MAX(depth, width) <= WIDEST_HEAD &&
           shared_bytes(attention, depth, width) <= arch->shared_bytes_per_block &&
           (keys <= MOST_LONE_KEYS ||
            batch * fsh_ceil_div(queries, attention->queries) >= arch->sm_count / 4);
}

/* The sum of the softmax over the last axis that is all the group reduces, or NULL. */
static const FshTensor *softmax_of(FshAutoPlan *plan, const FshFusionGroup *group)
{
    FshOpList reductions = FSH_SELECT(plan->arena, op, group->ops, fsh_op_has(op, FSH_REDUCES));
    const FshTensor *sum = reductions.count == 2 ? fsh_result(reductions.items[1]) : NULL;
    return sum && fsh_peak_of(sum) == fsh_result(reductions.items[0]) &&
                   fsh_visible_axes(plan->arena, sum).count == sum->logical.count - 1 &&
                   FSH_LAST(sum->logical)->kind == FSH_AXIS_REDUCTION
               ? sum
               : NULL;
}

/* Gives the maximum scores of its own, from the operands on. */
static void repeat_scores(FshAutoPlan *plan, FshOpList ops, FshOp *peak)
{
    g_autoptr(GHashTable) readers = g_hash_table_new(NULL, NULL);
    FshOp *reader = peak;
    for (int at = ops.count; at >= 0 && !plan->script->error; at--) {
        if (at < ops.count) {
            const FshTensor *tensor = fsh_result(ops.items[at]);
            const FshOpList *own = g_hash_table_lookup(readers, tensor);
            if (!own)
                continue;
            const FshTensor *twin =
                fsh_write_cache(plan->script, FSH_STEP_RECOMPUTE, tensor, *own, "first");
            if (!twin)
                return;
            reader = twin->definition;
        }
        FSH_EACH (operand, reader->operands) {
            FshOpList *own = g_hash_table_lookup(readers, operand.tensor);
            if (!own)
                g_hash_table_insert(readers, operand.tensor, own = FSH_NEW(plan->arena, FshOpList));
            if (!FSH_HAS(*own, reader))
                FSH_PUSH(plan->arena, *own, reader);
        }
    }
}

static bool split_attention(FshAutoPlan *plan, const FshFusionGroup *result)
{
    const FshFusionGroup *softmax = result->product ? weights_of(plan, result) : NULL;
    const FshTensor *sum = softmax && !softmax->product ? softmax_of(plan, softmax) : NULL;
    const FshFusionGroup *scores = sum ? feeder(plan, softmax, true) : NULL;
    FshMatmulPlan matmul;
    FshAttentionPlan attention = {.result_sum = result->product ? result->product->sum : NULL};
    if (!scores || !plan_product(plan, scores, &matmul) || !keeps_axes(scores) ||
        count_full_stores(scores, 1) != 1 ||
        fsh_visible_axes(plan->arena, fsh_result(scores->product->sum)).count !=
            sum->logical.count ||
        fsh_element_count(fsh_result(scores->product->sum)) !=
            fsh_space_size(softmax->dimensions) ||
        !choose_tiles(plan, scores, result, &attention))
        return false;

    FshOpList per_row = FSH_SELECT(
        plan->arena, op, softmax->ops,
        plan->passes[op->id] > 0 && fsh_result(op)->logical.count == sum->logical.count - 1 &&
            !fsh_has_row(plan, fsh_result(op)->root, fsh_iter_dims_of(plan, fsh_result(op)->root)));
    FshOp *online = fsh_join_softmax(plan, sum->definition);
    if (!online)
        return true;
    FshOpList ops = FSH_COPY_LIST(plan->arena, scores->ops);
    FSH_PUSH_ALL(plan->arena, ops, softmax->ops);
    fsh_because(plan->script, "a first walk over the keys finds only those two");
    repeat_scores(plan, ops, online);
    fsh_constrain(plan, online, FSH_PER_ROW);
    FSH_EACH (op, per_row)
        fsh_constrain(plan, op, FSH_PER_ROW);
    fsh_constrain(plan, attention.result_sum, FSH_ATTENDS);
    FSH_PUSH(plan->arena, plan->attentions,
             fsh_arena_copy(plan->arena, &attention, sizeof attention));
    return true;
}

bool fsh_split_attentions(FshAutoPlan *plan)
{
    bool has_split = false;
    if (plan->fallback == FSH_NO_FALLBACK && (!plan->wanted || fsh_is_wanted(plan, "attention")))
        FSH_EACH (group, plan->groups)
            has_split |= split_attention(plan, group);
    return has_split;
}

bool fsh_join_attentions(FshAutoPlan *plan)
{
    FSH_EACH (attention, plan->attentions) {
        FshFusionGroup *groups[PART_COUNT] = {fsh_fusion_group_of(plan, attention->result_sum)};
        groups[WEIGHTS] = weights_of(plan, groups[RESULT]);
        groups[STATISTICS] = groups[WEIGHTS] ? feeder(plan, groups[WEIGHTS], false) : NULL;
        groups[SCORES] = groups[STATISTICS] ? feeder(plan, groups[STATISTICS], true) : NULL;
        if (!groups[SCORES] || !groups[WEIGHTS]->product || groups[STATISTICS]->is_persistent)
            continue;
        FshSegment *segment = groups[RESULT]->segment;
        segment->attention = attention;
        segment->row_rank = 0;
        for (Part part = WEIGHTS; part < PART_COUNT; part++) {
            groups[part]->segment = segment;
            FSH_PUSH(plan->arena, segment->groups, groups[part]);
        }
        FSH_EACH (store, groups[SCORES]->transfers)
            FSH_EACH (load, groups[STATISTICS]->transfers)
                if (store->is_store && load->tensor == store->tensor)
                    store->is_in_registers = load->is_in_registers = true;
    }
    return false;
}

bool fsh_accepts_attention(G_GNUC_UNUSED FshAutoPlan *plan, const FshFusionGroup *group)
{
    return group->segment->attention;
}

/* Gives the tensor's last kept axis, the queries, the loops that they have in the scores. Its other
 * loops are `keys`: that over the tiles, the four lanes of a row, and then those within a thread.
 */
static void write_like_scores(FshScript *script, const FshAttentionPlan *attention,
                              const FshTensor *tensor, int rank, FshAxis *const *keys)
{
    FshAxis *blocks = tensor->loop.items[rank - 2];
    FshAxisList leading = {tensor->loop.items, rank - 2, 0};
    FshAxis *batch = fsh_write_merge(
        script, FSH_SELECT(script->arena, axis, leading, axis->kind != FSH_AXIS_BROADCAST));
    FshAxis *rows = fsh_write_split(script, &blocks, attention->queries);
    FshAxis *pair = keys[1] ? fsh_write_split(script, &rows, FSH_MMA_ROWS) : NULL;
    FshAxis *lanes = fsh_write_split(script, &pair, FSH_MMA_ROWS / FSH_MMA_PAIR);
    lanes = fsh_write_merge_pair(script, lanes, keys[1]);
    FshAxis *warps = fsh_write_outer_split(script, &rows, attention->warps);
    FshLoopChoice inner[] = {{keys[0], FSH_SERIAL}, {warps, FSH_TIDZ},
                             {lanes, FSH_TIDX},     {rows, keys[1] ? FSH_SERIAL : FSH_TIDX},
                             {keys[2], FSH_SERIAL}, {pair, FSH_SERIAL},
                             {keys[3], FSH_SERIAL}};
    if (!script->error)
        fsh_write_grid(script, tensor, (FshAxis *[]){batch, blocks}, 2, inner, G_N_ELEMENTS(inner));
}

static void spread_over(FshScript *script, const FshTensor *reference, FshTensorList tensors)
{
    fsh_write_spread(script, FSH_STEP_PROPAGATE, reference, tensors);
    fsh_write_spread(script, FSH_STEP_PARALLELIZE_LIKE, reference, tensors);
}

static void schedule_statistics(FshAutoPlan *plan, const FshFusionGroup *group)
{
    FshScript *script = plan->script;
    const FshAttentionPlan *attention = group->segment->attention;
    const FshOp *online = FSH_FIND(op, group->ops, op->kind == FSH_ONLINE);
    const FshTensor *peak = fsh_result(online);
    int rank = peak->logical.count;
    const bool *is_before = fsh_mark_upstream(
        plan->arena, plan->fusion, (FshTensorList){&online->operands.items[0].tensor, 1, 0});
    FshTensorList all = fsh_group_tensors(plan, group);
    FshTensorList before = FSH_SELECT(plan->arena, tensor, all, is_before[tensor->id]);
    FshTensorList after = FSH_SELECT(plan->arena, tensor, all, !is_before[tensor->id]);

    FshAxis *tiles = FSH_LAST(peak->loop);
    FshAxis *own[2] = {fsh_write_split(script, &tiles, attention->keys)};
    FshAxis *lanes = fsh_write_split(script, &own[0], FSH_MMA_COLUMNS);
    own[1] = fsh_write_split(script, &lanes, FSH_MMA_PAIR);
    if (script->error)
        return;
    fsh_because(script, "each thread takes the scores that it holds");
    fsh_write_rfactor(script, online, (FshAxisList){own, 2, 0});
    const FshOp *second = peak->definition;
    fsh_because(script, "and carries the two over the tiles of keys");
    fsh_write_rfactor(script, second, (FshAxisList){&peak->loop.items[rank - 1], 1, 0});
    if (script->error)
        return;

    FshAxis **keys = fsh_result(online)->loop.items + rank - 1;
    write_like_scores(script, attention, fsh_result(online), rank,
                      (FshAxis *[]){keys[0], keys[2], keys[1], keys[3]});
    FSH_PUSH_ALL(plan->arena, before, online->outputs);
    spread_over(script, fsh_result(online), before);
    keys = fsh_result(second)->loop.items + rank - 1;
    write_like_scores(script, attention, fsh_result(second), rank,
                      (FshAxis *[]){keys[0], keys[1], NULL, NULL});
    spread_over(script, fsh_result(second), second->outputs);
    fsh_because(script, "four threads have a part of each row");
    FSH_EACH (part, second->outputs)
        fsh_write_choice(script, FSH_STEP_MEMORY, part, FSH_SHARED);
    write_like_scores(script, attention, peak, rank, (FshAxis *[4]){0});
    spread_over(script, peak, after);
}

void fsh_schedule_attention(FshAutoPlan *plan, FshFusionGroup *group)
{
    const FshAttentionPlan *attention = group->segment->attention;
    FshMatmulPlan matmul;
    if (!plan_product(plan, group, &matmul)) {
        schedule_statistics(plan, group);
        return;
    }
    bool is_result = fsh_is_head(group);
    FshProductPart head = is_result ? FSH_COLUMNS : FSH_DEPTH;
    matmul.walked = is_result ? FSH_DEPTH : FSH_COLUMNS;
    matmul.tile[FSH_ROWS] = attention->queries;
    matmul.tile[matmul.walked] = attention->keys;
    matmul.tile[head] = head_tile(fsh_space_size(matmul.dimensions[head]));
    matmul.workers[0] = attention->warps;
    matmul.workers[1] = matmul.band = 1;
    matmul.stages = fsh_space_size(matmul.dimensions[matmul.walked]) > attention->keys ? STAGES : 1;
    matmul.spare_bytes = is_result ? plan->arch->shared_bytes_per_block / 2 : 0;
    fsh_write_matmul(plan, group, matmul);
}
