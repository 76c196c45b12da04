/* An output of NaNs agrees with any kernel, so it tests nothing. The ranges that an input's uses
 * ask for prevent most of those, but not the overflow of a deep network in f16 or the root of a
 * difference. For those the reference itself is the judge: each further range is tried on the
 * inputs behind the bad outputs, and kept if it leaves more of them finite. */
#include "reference/input_set.h"

#include <math.h>

#include "ir/input_options.h"
#include "ir/input_values.h"

/* Of an output's elements: the share that may be spoilt before inputs are drawn again, and the
 * least that doing so must gain. */
static const double TOLERATED_SHARE = 0.1;
static const double WORTHWHILE_GAIN = 0.05;

/* What reaches a tensor from the inputs and the constants. */
typedef enum { DRAWN_VALUES = 1, GIVEN_NAN = 2, GIVEN_INFINITY = 4 } Source;

/* One try. Its arrays are by tensor id, and it owns only those in `drawn`. */
typedef struct {
    const FshArray **arrays;
    FshArray **drawn;
    int *ranges;
    FshReference *reference;
} Draw;

struct FshInputSet {
    FshArena *arena;
    FshReferenceJob job;
    uint64_t seed;
    FshOpList ops;
    const FshInputNeeds *needs;
    const int *sources; /* by tensor id; found when an output first needs them */
    Draw draw;
};

static void clear_draw(const FshFusion *fusion, Draw *draw)
{
    g_clear_pointer(&draw->reference, fsh_reference_free);
    FSH_EACH (input, fusion->inputs)
        if (input.tensor)
            g_clear_pointer(&draw->drawn[input.tensor->id], fsh_array_free);
}

void fsh_input_set_free(FshInputSet *set)
{
    clear_draw(set->job.fusion, &set->draw);
    fsh_arena_free(set->arena);
}

static FshReferenceJob job_of(const FshInputSet *set, const Draw *draw)
{
    FshReferenceJob job = set->job;
    job.inputs = draw->arrays;
    return job;
}

FshReferenceJob fsh_input_set_job(const FshInputSet *set)
{
    return job_of(set, &set->draw);
}

static Draw copy_of(FshInputSet *set, const FshArray *const *arrays, const int *ranges)
{
    size_t count = (size_t)set->job.fusion->tensors.count;
    return (Draw){fsh_arena_copy(set->arena, arrays, count * sizeof *arrays),
                  FSH_NEW_ARRAY(set->arena, FshArray *, count),
                  fsh_arena_copy(set->arena, ranges, count * sizeof *ranges), NULL};
}

static FshDrawRange range_of(const FshInputSet *set, const FshTensor *input, int number)
{
    return fsh_draw_range(input->dtype, set->needs[input->id], number);
}

static bool draw_input(const FshInputSet *set, Draw *draw, const FshTensor *input, int range,
                       GError **error)
{
    FshArray *array = fsh_random_input(input, range_of(set, input, range), set->seed, error);
    draw->arrays[input->id] = draw->drawn[input->id] = array;
    draw->ranges[input->id] = range;
    return array && fsh_impose_input_values(input, array, set->seed, error) &&
           fsh_keep_going(set->job.progress, error);
}

/* The reference checks the indices of each look-up, so that no kernel meets a bad one. */
static bool check_lookups(const FshInputSet *set, GError **error)
{
    FshTensorList lookups = {0};
    FSH_EACH (op, set->ops)
        if (fsh_op_has(op, FSH_LOOKS_UP))
            FSH_PUSH(set->arena, lookups, op->outputs.items[0]);
    if (lookups.count == 0)
        return true;
    FshReferenceJob job = fsh_input_set_job(set);
    g_autoptr(FshReference) checked = fsh_reference_new(&job, lookups, error);
    return checked != NULL;
}

FshInputSet *fsh_input_set_new(FshReferenceJob job, uint64_t seed, GError **error)
{
    FshArena *arena = fsh_arena_new();
    g_autoptr(FshInputSet) set = FSH_NEW(arena, FshInputSet);
    *set = (FshInputSet){.arena = arena,
                         .job = job,
                         .seed = seed,
                         .ops = fsh_stated_ops(arena, job.fusion),
                         .needs = fsh_input_needs(arena, job.fusion)};
    set->draw = copy_of(set, job.inputs, FSH_NEW_ARRAY(arena, int, job.fusion->tensors.count));
    FSH_EACH (input, job.fusion->inputs)
        if (input.tensor && !job.inputs[input.tensor->id] &&
            !draw_input(set, &set->draw, input.tensor, 0, error))
            return NULL;
    return check_lookups(set, error) ? g_steal_pointer(&set) : NULL;
}

bool fsh_draw_on_demand(FshArena *arena, FshReferenceJob *job, uint64_t seed, GError **error)
{
    size_t count = (size_t)job->fusion->tensors.count;
    const FshInputNeeds *needs = fsh_input_needs(arena, job->fusion);
    const FshInputDraw **draws = FSH_NEW_ARRAY(arena, const FshInputDraw *, count);
    const FshArray **arrays = fsh_arena_copy(arena, job->inputs, count * sizeof *arrays);
    job->extent = FSH_SINGLE_ELEMENTS;
    job->draws = draws;
    job->inputs = arrays;
    FSH_EACH (operand, job->fusion->inputs) {
        const FshTensor *input = operand.tensor;
        if (!input || arrays[input->id])
            continue;
        FshDrawRange range = fsh_draw_range(input->dtype, needs[input->id], 0);
        draws[input->id] = fsh_input_draw(arena, input, range, seed);
        if (draws[input->id])
            continue;
        FshArray *array = fsh_arena_adopt(arena, fsh_random_input(input, range, seed, error),
                                          (GDestroyNotify)fsh_array_free);
        arrays[input->id] = array;
        if (!array || !fsh_impose_input_values(input, array, seed, error))
            return false;
    }
    return true;
}

static int sources_in(FshValue value)
{
    if (!fsh_dtype_is_real(value.dtype) || isfinite(value.real))
        return 0;
    return isnan(value.real) ? GIVEN_NAN : GIVEN_INFINITY;
}

static FshValuesKind given_kind(const FshTensor *input)
{
    return input->options ? input->options->values.kind : FSH_VALUES_RANDOM;
}

bool fsh_is_drawn_at_random(const FshInputSet *set, const FshTensor *input)
{
    FshValuesKind kind = given_kind(input);
    return set->draw.drawn[input->id] &&
           (kind == FSH_VALUES_RANDOM || kind == FSH_VALUES_UNIFORM || kind == FSH_VALUES_INTEGERS);
}

static int sources_of_input(const FshInputSet *set, const FshTensor *input)
{
    const FshArray *array = set->draw.arrays[input->id];
    if (set->draw.drawn[input->id] &&
        (given_kind(input) == FSH_VALUES_RANDOM || given_kind(input) == FSH_VALUES_UNIFORM))
        return array->count > 0 ? DRAWN_VALUES : 0;
    int sources = 0;
    for (int64_t i = 0; i < array->count; i++)
        sources |= sources_in(fsh_array_get(array, i));
    return sources;
}

static void find_sources(FshInputSet *set)
{
    int *sources = FSH_NEW_ARRAY(set->arena, int, set->job.fusion->tensors.count);
    FSH_EACH (input, set->job.fusion->inputs)
        if (input.tensor)
            sources[input.tensor->id] = sources_of_input(set, input.tensor);
    FSH_EACH (op, set->ops)
        FSH_EACH (operand, op->operands)
            FSH_EACH (output, op->outputs)
                sources[output->id] |= operand.tensor ? sources[operand.tensor->id]
                                                      : sources_in(operand.scalar->value);
    set->sources = sources;
}

/* A mask of -inf is the user's own, and so are the NaNs that they load. */
static double spoilt_share(const FshInputSet *set, const Draw *draw, const FshTensor *output)
{
    FshSample sample = fsh_reference_sample(draw->reference, output);
    if (sample.nan_share + sample.infinite_share == 0)
        return 0;
    if (!set->sources)
        find_sources((FshInputSet *)set);
    int sources = set->sources[output->id];
    if (!(sources & DRAWN_VALUES))
        return 0;
    return (sources & GIVEN_NAN ? 0 : sample.nan_share) +
           (sources & GIVEN_INFINITY ? 0 : sample.infinite_share);
}

bool fsh_is_mostly_not_finite(const FshInputSet *set, const FshTensor *output)
{
    return spoilt_share(set, &set->draw, output) > 0.5 + 0x1p-20;
}

static double total_spoilt(const FshInputSet *set, const Draw *draw)
{
    return FSH_SUM(double, output, set->job.fusion->outputs, spoilt_share(set, draw, output));
}

/* The inputs that may be drawn again and reach an output with too many spoilt elements. */
static FshTensorList suspects(const FshInputSet *set)
{
    const FshFusion *fusion = set->job.fusion;
    g_autofree bool *reaches = g_new0(bool, fusion->tensors.count);
    FSH_EACH (output, fusion->outputs)
        reaches[output->id] = spoilt_share(set, &set->draw, output) > TOLERATED_SHARE;
    for (int i = set->ops.count - 1; i >= 0; i--)
        FSH_EACH (output, set->ops.items[i]->outputs)
            FSH_EACH (operand, set->ops.items[i]->operands)
                if (operand.tensor)
                    reaches[operand.tensor->id] |= reaches[output->id];
    FshTensorList inputs = {0};
    FSH_EACH (input, fusion->inputs)
        if (input.tensor && reaches[input.tensor->id] && set->draw.drawn[input.tensor->id] &&
            fsh_dtype_is_real(input.tensor->dtype) && !set->needs[input.tensor->id].index_limit &&
            given_kind(input.tensor) == FSH_VALUES_RANDOM)
            FSH_PUSH(set->arena, inputs, input.tensor);
    return inputs;
}

static bool evaluate(const FshInputSet *set, Draw *draw, GError **error)
{
    FshReferenceJob job = job_of(set, draw);
    draw->reference = fsh_reference_new(&job, job.fusion->outputs, error);
    return draw->reference != NULL;
}

/* A try that fails, by an index out of range say, is only one that did not help. */
static void try_range(FshInputSet *set, FshTensorList inputs, int range)
{
    const FshFusion *fusion = set->job.fusion;
    Draw other = copy_of(set, set->draw.arrays, set->draw.ranges);
    bool is_drawn = FSH_ALL(input, inputs, draw_input(set, &other, input, range, NULL));
    if (is_drawn && evaluate(set, &other, NULL) &&
        total_spoilt(set, &other) < total_spoilt(set, &set->draw) - WORTHWHILE_GAIN) {
        FSH_EACH (input, fusion->inputs)
            if (input.tensor && !other.drawn[input.tensor->id])
                other.drawn[input.tensor->id] = g_steal_pointer(&set->draw.drawn[input.tensor->id]);
        Draw worse = set->draw;
        set->draw = other;
        other = worse;
    }
    clear_draw(fusion, &other);
}

const FshReference *fsh_input_set_reference(FshInputSet *set, GError **error)
{
    if (set->draw.reference)
        return set->draw.reference;
    if (!evaluate(set, &set->draw, error))
        return NULL;
    for (int range = 1; range < FSH_DRAW_RANGE_COUNT; range++) {
        FshTensorList inputs = suspects(set);
        if (inputs.count == 0)
            break;
        try_range(set, inputs, range);
    }
    if (!fsh_keep_going(set->job.progress, error))
        g_clear_pointer(&set->draw.reference, fsh_reference_free);
    return set->draw.reference;
}

bool fsh_was_redrawn(const FshInputSet *set, const FshTensor *input, FshDrawRange *range)
{
    *range = range_of(set, input, set->draw.ranges[input->id]);
    return set->draw.ranges[input->id] > 0;
}
