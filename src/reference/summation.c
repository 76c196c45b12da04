/* Each addition rounds its partial sum, so the error of a sum follows the sizes of its partial
 * sums, and those depend on the order. Four million values from -2 to 2 end up about 0.08 off when
 * one thread adds them all, and 0.0003 off when 65,536 threads add 64 each. The worst case for any
 * order is above 100,000, and would hide every fault.
 *
 * A stage adds along its serial loops, then across threads, then across blocks. The weights take
 * the lengths of those chains and assume that the elements lie in no particular order, which is
 * quick and nearly always enough. It is not enough for a million times 0.1, whose roundings all go
 * one way, or where each thread's elements share a sign. Those results get a rehearsal, which
 * repeats the additions in the kernel's order and dtype and so meets the same partial sums. */
#include "reference/summation.h"

#include <math.h>

#include "ir/route.h"

typedef enum { ALONG_LOOPS, ACROSS_THREADS, ACROSS_BLOCKS, LEVEL_COUNT } Level;

/* The products that one mma.sync adds at once. */
enum { MMA_DEPTH = 16 };

static Level level_of(const FshAxis *axis)
{
    if (fsh_is_block_type(axis->parallel))
        return ACROSS_BLOCKS;
    return fsh_is_thread_type(axis->parallel) ? ACROSS_THREADS : ALONG_LOOPS;
}

/* `chains` counts the chains that run side by side; the earlier a level, the more there are. */
static void weigh_chain(FshSumWeights *weights, double length, double *chains)
{
    if (length > 1) {
        weights->per_square += (length + 1) / 2;
        weights->per_total += (length / 3 + 0.5) / *chains;
        *chains *= length;
    }
}

/* Pairs within a warp, and then warp after warp. */
static void weigh_threads(FshSumWeights *weights, double threads, double *chains)
{
    double lanes = fmin(threads, FSH_WARP_SIZE);
    weigh_chain(weights, ceil(threads / FSH_WARP_SIZE), chains);
    if (lanes > 1) {
        weights->per_square += ceil(log2(lanes));
        weights->per_total += 2 / *chains;
        *chains *= lanes;
    }
}

/* A split by more than its axis has makes no chain longer than this. */
static double most_elements(const FshTensor *stage)
{
    double count = 1;
    FSH_EACH (axis, stage->root)
        count *= axis->kind == FSH_AXIS_REDUCTION ? (double)fsh_axis_size(axis) : 1;
    return count;
}

FshSumWeights fsh_sum_weights(FshTensorList stages)
{
    FshSumWeights weights = {1, 1};
    double chains = 1;
    FSH_EACH (stage, stages) {
        double lengths[LEVEL_COUNT] = {1, 1, 1};
        FSH_EACH (axis, stage->loop)
            if (axis->kind == FSH_AXIS_REDUCTION)
                lengths[level_of(axis)] = fmin(
                    lengths[level_of(axis)] * (double)fsh_axis_size(axis), most_elements(stage));
        double threads = fmax(lengths[ACROSS_THREADS], 1);
        weigh_threads(&weights, fmin(threads, lengths[ACROSS_BLOCKS]), &chains);
        weigh_chain(&weights, ceil(lengths[ACROSS_BLOCKS] / threads), &chains);
        weigh_threads(&weights, threads, &chains);
        /* Tensor cores truncate, so their errors all go one way. */
        if (stage->uses_tensor_cores)
            weights.per_total += pow(lengths[ALONG_LOOPS] / MMA_DEPTH / FSH_ROUNDINGS_ALLOWED, 2);
        weigh_chain(&weights, lengths[ALONG_LOOPS], &chains);
    }
    return weights;
}

/* The reduction loops of one level, outermost first, by their numbers on the stage's route. */
typedef struct {
    FshIntList numbers;
    FSH_LIST(int64_t) extents;
    int64_t trips;
} Loops;

typedef struct {
    const FshTensor *tensor;
    FshRoute to_logical;
    FshRoute to_loops;
    int64_t *root_indices; /* along the first route */
    int64_t *loop_indices; /* along the second */
    Loops levels[LEVEL_COUNT];
    /* One for each thread: within a block, and then where they share out the blocks. */
    FshRehearsal *of_threads;
    FshRehearsal *of_helpers;
    FshRehearsal *pairs;
} Stage;

typedef struct {
    FSH_LIST(Stage) stages;
    const GPtrArray *operands;
    bool is_welford;
    FshDType dtype; /* of the accumulators */
    bool truncates;
} Rehearser;

/* Not a cast: gcc 12 drops two neighbouring casts to float and back when it vectorises them. */
static double rounded(const Rehearser *rehearser, double value)
{
    return fsh_round_real(value, rehearser->dtype);
}

/* Chan's update. Its partial sums are the averages times their counts. */
static void join_moments(const Rehearser *rehearser, FshRehearsal *total, FshRehearsal more)
{
    double before = (double)(total->count - more.count);
    double delta = rounded(rehearser, more.value - total->value);
    double share = rounded(rehearser, (double)more.count / (double)total->count);
    double step = rounded(rehearser, delta * share);
    total->value = rounded(rehearser, total->value + step);
    total->m2 = rounded(rehearser, total->m2 + rounded(rehearser, more.m2 + step * before * delta));
    total->squares +=
        pow((double)total->count * total->value, 2) + 3 * pow((double)more.count * delta, 2);
}

static FshRehearsal joined(const Rehearser *rehearser, FshRehearsal total, FshRehearsal more)
{
    if (total.count == 0 || more.count == 0)
        return total.count ? total : more;
    total.count += more.count;
    total.squares += more.squares;
    if (rehearser->is_welford) {
        join_moments(rehearser, &total, more);
        return total;
    }
    total.value = rounded(rehearser, total.value + more.value);
    total.squares += total.value * total.value;
    total.truncated += more.truncated + (rehearser->truncates ? fabs(total.value) : 0);
    return total;
}

static FshRehearsal joined_in_pairs(const Rehearser *rehearser, const Stage *stage,
                                    const FshRehearsal *parts, int64_t count)
{
    FshRehearsal *pairs = memcpy(stage->pairs, parts, (size_t)count * sizeof *parts);
    for (int64_t kept; count > 1; count = kept) {
        kept = (count + 1) / 2;
        for (int64_t i = 0; i + kept < count; i++)
            pairs[i] = joined(rehearser, pairs[i], pairs[i + kept]);
    }
    return pairs[0];
}

/* A block joins its threads by halves or by warps. This takes the way that rounds more. */
static FshRehearsal joined_across_threads(const Rehearser *rehearser, const Stage *stage,
                                          const FshRehearsal *parts)
{
    int64_t count = stage->levels[ACROSS_THREADS].trips;
    FshRehearsal by_halves = joined_in_pairs(rehearser, stage, parts, count);
    FshRehearsal by_warps = {0};
    for (int64_t first = 0; first < count; first += FSH_WARP_SIZE)
        by_warps = joined(
            rehearser, by_warps,
            joined_in_pairs(rehearser, stage, parts + first, MIN(count - first, FSH_WARP_SIZE)));
    return by_warps.squares > by_halves.squares ? by_warps : by_halves;
}

static void go_to_trip(const Stage *stage, Level level, int64_t trip)
{
    const Loops *loops = &stage->levels[level];
    for (int i = loops->numbers.count - 1; i >= 0; trip /= loops->extents.items[i--])
        stage->loop_indices[loops->numbers.items[i]] = trip % loops->extents.items[i];
}

static FshRehearsal rehearse_stage(const Rehearser *rehearser, int number, const int64_t *visible);

/* What the stage reads on its present trip, or nothing if that is past the end of an axis. */
static FshRehearsal operand_of_trip(const Rehearser *rehearser, int number, const int64_t *visible)
{
    const Stage *stage = &rehearser->stages.items[number];
    if (!fsh_route_back(&stage->to_loops, stage->loop_indices))
        return (FshRehearsal){0};
    FshAxisList logical = stage->tensor->logical;
    for (int i = 0; i < logical.count; i++)
        stage->root_indices[stage->to_logical.ends[i]] =
            logical.items[i]->kind == FSH_AXIS_REDUCTION ? stage->loop_indices[i] : *visible++;
    if (!fsh_route_back(&stage->to_logical, stage->root_indices))
        return (FshRehearsal){0};
    if (number + 1 < rehearser->stages.count)
        return rehearse_stage(rehearser, number + 1, stage->root_indices);

    FshEstimate parts[3] = {[2] = {.integer = 1}};
    for (guint i = 0; i < rehearser->operands->len; i++)
        parts[i] = fsh_lazy_element(rehearser->operands->pdata[i], stage->root_indices);
    return (FshRehearsal){.count = parts[2].integer,
                          .value = rounded(rehearser, parts[0].real),
                          .m2 = rounded(rehearser, parts[1].real)};
}

static FshRehearsal rehearse_block(const Rehearser *rehearser, int number, const int64_t *visible)
{
    const Stage *stage = &rehearser->stages.items[number];
    for (int64_t thread = 0; thread < stage->levels[ACROSS_THREADS].trips; thread++) {
        FshRehearsal total = {0};
        go_to_trip(stage, ACROSS_THREADS, thread);
        for (int64_t trip = 0; trip < stage->levels[ALONG_LOOPS].trips; trip++) {
            go_to_trip(stage, ALONG_LOOPS, trip);
            total = joined(rehearser, total, operand_of_trip(rehearser, number, visible));
        }
        stage->of_threads[thread] = total;
    }
    return joined_across_threads(rehearser, stage, stage->of_threads);
}

static FshRehearsal rehearse_stage(const Rehearser *rehearser, int number, const int64_t *visible)
{
    const Stage *stage = &rehearser->stages.items[number];
    int64_t threads = stage->levels[ACROSS_THREADS].trips;
    memset(stage->of_helpers, 0, (size_t)threads * sizeof(FshRehearsal));
    for (int64_t block = 0; block < stage->levels[ACROSS_BLOCKS].trips; block++) {
        go_to_trip(stage, ACROSS_BLOCKS, block);
        FshRehearsal *helper = &stage->of_helpers[block % threads];
        *helper = joined(rehearser, *helper, rehearse_block(rehearser, number, visible));
    }
    return joined_across_threads(rehearser, stage, stage->of_helpers);
}

static void add_loop(FshArena *arena, Stage *stage, FshAxisList loops, int position)
{
    const FshAxis *axis = loops.items[position];
    if (axis->kind != FSH_AXIS_REDUCTION)
        return;
    Loops *level = &stage->levels[level_of(axis)];
    FSH_PUSH(arena, level->numbers, stage->to_loops.ends[position]);
    FSH_PUSH(arena, level->extents, fsh_axis_size(axis));
    level->trips *= fsh_axis_size(axis);
}

static Stage plan_stage(FshArena *arena, const FshTensor *tensor)
{
    FshAxisList loops = tensor->loop;
    Stage stage = {.tensor = tensor,
                   .to_logical = fsh_route_between(arena, tensor->root, tensor->logical),
                   .to_loops = fsh_route_between(arena, tensor->logical, loops),
                   .levels = {{.trips = 1}, {.trips = 1}, {.trips = 1}}};
    if (!fsh_route_is_whole(&stage.to_loops, tensor->logical.count)) {
        loops = tensor->logical;
        stage.to_loops = fsh_route_between(arena, loops, loops);
    }
    for (int i = 0; i < loops.count; i++)
        if (!fsh_is_hardware_type(loops.items[i]->parallel))
            add_loop(arena, &stage, loops, i);
    for (FshParallelType type = FSH_TIDZ; type >= FSH_BIDX; type--)
        for (int i = 0; i < loops.count; i++)
            if (loops.items[i]->parallel == type)
                add_loop(arena, &stage, loops, i);

    int64_t threads = stage.levels[ACROSS_THREADS].trips;
    stage.root_indices = FSH_NEW_ARRAY(arena, int64_t, stage.to_logical.axis_count);
    stage.loop_indices = FSH_NEW_ARRAY(arena, int64_t, stage.to_loops.axis_count);
    stage.of_threads = FSH_NEW_ARRAY(arena, FshRehearsal, threads);
    stage.of_helpers = FSH_NEW_ARRAY(arena, FshRehearsal, threads);
    stage.pairs = FSH_NEW_ARRAY(arena, FshRehearsal, threads);
    return stage;
}

FshRehearsal fsh_rehearse(FshArena *arena, FshTensorList stages, const GPtrArray *operands,
                          const int64_t *visible)
{
    Rehearser rehearser = {.operands = operands,
                           .is_welford = stages.items[0]->definition->kind == FSH_WELFORD,
                           .dtype = stages.items[0]->dtype == FSH_F64 ? FSH_F64 : FSH_F32};
    FSH_EACH (stage, stages) {
        FSH_PUSH(arena, rehearser.stages, plan_stage(arena, stage));
        rehearser.truncates |= stage->uses_tensor_cores;
    }
    g_assert(rehearser.stages.items);
    return rehearse_stage(&rehearser, 0, visible);
}
