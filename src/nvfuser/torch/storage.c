#include "nvfuser/torch/storage.h"

#include <math.h>

#include "nvfuser/spelling.h"

/* What `randn` counts as once something is computed from it: the range of fsh's own draws. */
static const double random_bound = 2;
enum { ELEMENTS_FOR_EACH_FUEL = 16 };

typedef struct {
    double low;
    double high; /* included */
} Interval;

static FshValue integer_value(int64_t integer)
{
    return (FshValue){FSH_I64, .integer = integer};
}

/* PyTorch's casts between integers wrap. */
static FshValue converted(FshValue value, FshDType dtype)
{
    if (dtype == FSH_I32 && value.dtype == FSH_I64)
        value.integer = (int32_t)value.integer;
    return fsh_value_cast(value, dtype);
}

/* a + b * times, in 64 bits. */
static FshValue stepped(FshValue a, FshValue b, int64_t times)
{
    if (fsh_dtype_is_real(a.dtype) || fsh_dtype_is_real(b.dtype))
        return FSH_REAL(fsh_real_of(a) + fsh_real_of(b) * (double)times);
    return integer_value((int64_t)((uint64_t)a.integer + (uint64_t)b.integer * (uint64_t)times));
}

void fsh_torch_allocate(FshReader *reader, FshTorchTensor *tensor, FshTorchStorage contents)
{
    contents.size = fsh_torch_reach(&tensor->shape);
    tensor->storage = fsh_arena_copy(reader->arena, &contents, sizeof contents);
}

FshTorchElement *fsh_torch_new_elements(FshReader *reader, int64_t count)
{
    /* Tests compute much else with tensors, which must not use up the reader's fuel. */
    if (count > FSH_MOST_LISTED_ELEMENTS ||
        (count > ELEMENTS_FOR_EACH_FUEL && reader->fuel < reader->full_fuel / 2))
        return NULL;
    fsh_reader_spends(reader, count / ELEMENTS_FOR_EACH_FUEL);
    return FSH_NEW_ARRAY(reader->arena, FshTorchElement, count);
}

static FshTorchElement element_at(const FshTorchTensor *tensor, int64_t place)
{
    const FshTorchStorage *storage = tensor->storage;
    FshValue value = storage->first;
    switch (storage->kind) {
    case FSH_STORAGE_EMPTY:
    case FSH_STORAGE_RANDOM:
    case FSH_STORAGE_UNIFORM:
    case FSH_STORAGE_INTEGERS:
        return (FshTorchElement){0};
    case FSH_STORAGE_LIST:
        return storage->elements[place];
    case FSH_STORAGE_RAMP:
        value = stepped(storage->first, storage->second, place);
        break;
    case FSH_STORAGE_EYE:
        value = integer_value(place / value.integer == place % value.integer);
        break;
    case FSH_STORAGE_CONSTANT:
        break;
    }
    return (FshTorchElement){converted(value, tensor->dtype), true};
}

FshTorchElement fsh_torch_element(const FshTorchTensor *tensor, int64_t element)
{
    return element_at(tensor, fsh_torch_place(&tensor->shape, element));
}

static bool is_drawn(const FshTorchStorage *storage)
{
    return storage->kind <= FSH_STORAGE_INTEGERS;
}

/* NaN at both ends if it is not known. */
static Interval interval_of(const FshTorchTensor *tensor)
{
    const FshTorchStorage *storage = tensor->storage;
    Interval interval = {fsh_real_of(storage->first), fsh_real_of(storage->second)};
    switch (storage->kind) {
    case FSH_STORAGE_EMPTY:
    case FSH_STORAGE_RANDOM:
        return tensor->dtype == FSH_BOOL ? (Interval){0, 1}
               : storage->is_assumed     ? (Interval){NAN, NAN}
                                         : (Interval){-random_bound, random_bound};
    case FSH_STORAGE_UNIFORM:
        return (Interval){interval.low, nextafter(interval.high, interval.low)};
    case FSH_STORAGE_INTEGERS:
        return (Interval){interval.low, interval.high - 1};
    case FSH_STORAGE_CONSTANT:
        return (Interval){interval.low, interval.low};
    case FSH_STORAGE_EYE:
        return (Interval){0, 1};
    case FSH_STORAGE_RAMP:
        interval.high = interval.low + interval.high * (double)(storage->size - 1);
        return (Interval){fmin(interval.low, interval.high), fmax(interval.low, interval.high)};
    case FSH_STORAGE_LIST:
        interval = (Interval){NAN, NAN};
        for (int64_t place = 0; place < storage->size; place++) {
            FshTorchElement element = storage->elements[place];
            interval.low =
                fmin(interval.low, element.is_given ? fsh_real_of(element.value) : -random_bound);
            interval.high =
                fmax(interval.high, element.is_given ? fsh_real_of(element.value) : random_bound);
        }
        break;
    }
    return interval;
}

static FshTorchStorage drawn_from(Interval interval, bool has_integers, FshDType dtype)
{
    double most = dtype == FSH_I32 ? 0x1p31 : dtype == FSH_F16 ? 65504 : 0x1p62;
    if (dtype == FSH_BOOL || !(interval.low > -most && interval.high < most))
        return (FshTorchStorage){.kind = FSH_STORAGE_RANDOM};
    if (has_integers || !fsh_dtype_is_real(dtype))
        return (FshTorchStorage){.kind = FSH_STORAGE_INTEGERS,
                                 integer_value((int64_t)interval.low),
                                 integer_value((int64_t)interval.high + 1)};
    /* The ends are only as exact as a range needs, so that they read well. */
    double low = fsh_round_real(interval.low, FSH_F32);
    double high = fsh_round_real(interval.high, FSH_F32);
    if (low == high)
        return (FshTorchStorage){.kind = FSH_STORAGE_CONSTANT,
                                 fsh_value_cast(FSH_REAL(low), dtype)};
    return (FshTorchStorage){
        .kind = FSH_STORAGE_UNIFORM, {FSH_F32, .real = low}, {FSH_F32, .real = high}};
}

/* Whether the extremes of its result lie at those of its operands. */
static bool is_monotonic(FshOperator op, const Interval *operands)
{
    static const FshOperator always[] = {
        FSH_OP_SET,  FSH_OP_NEG,   FSH_OP_ADD,  FSH_OP_SUB,     FSH_OP_MUL,     FSH_OP_EXP,
        FSH_OP_LOG,  FSH_OP_SQRT,  FSH_OP_TANH, FSH_OP_SIGMOID, FSH_OP_RELU,    FSH_OP_FLOOR,
        FSH_OP_CEIL, FSH_OP_ROUND, FSH_OP_ABS,  FSH_OP_MINIMUM, FSH_OP_MAXIMUM, FSH_OP_TRUNC};
    if (op == FSH_OP_DIV || op == FSH_OP_FLOOR_DIV)
        return operands[1].low > 0 || operands[1].high < 0;
    for (size_t i = 0; i < G_N_ELEMENTS(always); i++)
        if (op == always[i])
            return true;
    return false;
}

static Interval interval_after(FshOperator op, const Interval *operands, int count)
{
    Interval unknown = {NAN, NAN};
    if (op == FSH_OP_REMAINDER && operands[1].low > 0)
        return (Interval){0, nextafter(operands[1].high, 0)};
    if (!is_monotonic(op, operands))
        return unknown;
    Interval result = {INFINITY, -INFINITY};
    for (int corner = 0; corner < 1 << count; corner++) {
        Interval last = operands[count - 1];
        double a = corner & 1 ? operands[0].high : operands[0].low;
        double b = corner & 2 ? last.high : last.low;
        double value = fsh_operator_on_doubles(op, a, b, 0);
        if (isnan(a) || isnan(b) || isnan(value))
            return unknown;
        result = (Interval){fmin(result.low, value), fmax(result.high, value)};
    }
    if (op == FSH_OP_ABS && operands[0].low < 0 && operands[0].high > 0)
        result.low = 0;
    return result;
}

/* The operand that it shifts or scales by a constant, or -1. */
static int affine_operand(FshOperator op, const FshTorchTensor *operands)
{
    if (op == FSH_OP_SET || op == FSH_OP_NEG)
        return 0;
    if (op != FSH_OP_ADD && op != FSH_OP_SUB && op != FSH_OP_MUL && op != FSH_OP_DIV)
        return -1;
    if (operands[1].storage->kind == FSH_STORAGE_CONSTANT)
        return 0;
    return op != FSH_OP_DIV && operands[0].storage->kind == FSH_STORAGE_CONSTANT ? 1 : -1;
}

typedef struct {
    FshTorchTensor *result;
    FshOperator op;
    FshDType working;
    FshTorchTensor operands[2]; /* expanded to the result's sizes */
    int count;
} Computation;

static FshValue apply(const Computation *work, FshValue *values, FshDType working)
{
    for (int i = 0; i < work->count; i++)
        values[i] = converted(values[i], working);
    return work->op == FSH_OP_SET ? values[0] : fsh_operator_apply(work->op, values, working);
}

static bool compute_ramp(const Computation *work, FshTorchStorage *storage)
{
    int moving = affine_operand(work->op, work->operands);
    const FshTorchTensor *source = &work->operands[MAX(moving, 0)];
    FshDType dtype = work->result->dtype;
    /* The rule is rounded once, so where PyTorch rounds twice a list is more exact. */
    bool rounds_again =
        fsh_dtype_is_real(dtype) &&
        (work->op != FSH_OP_SET || (fsh_dtype_is_real(source->dtype) && source->dtype != dtype));
    if (moving < 0 || source->storage->kind != FSH_STORAGE_RAMP || dtype == FSH_BOOL ||
        !fsh_torch_same_strides(&source->shape, &work->result->shape) ||
        (fsh_dtype_is_real(source->dtype) && !fsh_dtype_is_real(dtype)) ||
        (fsh_dtype_is_narrow(source->dtype) && source->dtype != dtype) ||
        (rounds_again && fsh_torch_count(&source->shape) <= FSH_MOST_LISTED_ELEMENTS))
        return false;
    FshDType wide = fsh_dtype_is_real(dtype) ? FSH_F64 : FSH_I64;
    FshValue ends[2];
    for (int i = 0; i < 2; i++) {
        FshValue values[3] = {work->operands[0].storage->first,
                              work->operands[work->count - 1].storage->first};
        values[moving] =
            stepped(source->storage->first, source->storage->second, source->shape.offset + i);
        ends[i] = apply(work, values, wide);
    }
    FshValue step =
        work->op == FSH_OP_SET ? source->storage->second : stepped(ends[1], ends[0], -1);
    *storage = (FshTorchStorage){.kind = FSH_STORAGE_RAMP, ends[0], step};
    return true;
}

static FshTorchElement compute_element(const Computation *work, int64_t element)
{
    FshValue values[3] = {0};
    for (int i = 0; i < work->count; i++) {
        FshTorchElement operand = fsh_torch_element(&work->operands[i], element);
        if (!operand.is_given)
            return operand;
        values[i] = operand.value;
    }
    return (FshTorchElement){converted(apply(work, values, work->working), work->result->dtype),
                             true};
}

static bool compute_list(FshReader *reader, const Computation *work, FshTorchStorage *storage)
{
    for (int i = 0; i < work->count; i++)
        if (is_drawn(work->operands[i].storage))
            return false;
    const FshTorchShape *shape = &work->result->shape;
    FshTorchElement *elements = fsh_torch_new_elements(reader, fsh_torch_reach(shape));
    *storage = (FshTorchStorage){.kind = FSH_STORAGE_LIST, .elements = elements};
    for (int64_t i = 0; elements && i < fsh_torch_count(shape); i++) {
        FshTorchElement element = compute_element(work, i);
        elements[fsh_torch_place(shape, i)] = element;
        storage->is_assumed |= !element.is_given && work->op != FSH_OP_SET;
    }
    return elements != NULL;
}

static FshTorchStorage compute_range(const Computation *work)
{
    int moving = affine_operand(work->op, work->operands);
    const FshTorchTensor *source = &work->operands[MAX(moving, 0)];
    FshDType dtype = work->result->dtype;
    bool keeps_kind = fsh_dtype_is_real(source->dtype) == fsh_dtype_is_real(dtype);
    if (work->op == FSH_OP_SET && is_drawn(source->storage) && keeps_kind &&
        (source->storage->kind <= FSH_STORAGE_RANDOM || source->dtype == dtype) &&
        (source->dtype != FSH_BOOL || dtype == FSH_BOOL))
        return *source->storage;

    Interval intervals[2];
    bool has_integers = work->op != FSH_OP_DIV && (moving >= 0 || work->op == FSH_OP_ABS);
    for (int i = 0; i < work->count; i++) {
        const FshTorchTensor *operand = &work->operands[i];
        intervals[i] = interval_of(operand);
        has_integers &=
            !fsh_dtype_is_real(operand->dtype) || operand->storage->kind == FSH_STORAGE_INTEGERS;
    }
    FshTorchStorage storage =
        drawn_from(interval_after(work->op, intervals, work->count), has_integers, dtype);
    /* A draw that is only moved is still a draw, but integers that are scaled leave holes. */
    bool is_discrete = source->storage->kind == FSH_STORAGE_INTEGERS || source->dtype == FSH_BOOL;
    bool is_moved = moving >= 0 || work->op == FSH_OP_ABS;
    storage.is_assumed = !is_moved || !is_drawn(source->storage) ||
                         (is_discrete && (work->op == FSH_OP_MUL || !has_integers)) ||
                         (storage.kind == FSH_STORAGE_RANDOM && dtype != FSH_BOOL);
    return storage;
}

static FshTorchTensor expanded_to(const FshTorchTensor *operand, const FshTorchShape *shape)
{
    FshTorchTensor view = *operand;
    view.shape = *shape;
    fsh_torch_expand(&operand->shape, &view.shape);
    return view;
}

void fsh_torch_compute(FshReader *reader, FshTorchTensor *result, FshOperator op, FshDType working,
                       const FshTorchTensor *const *operands)
{
    Computation work = {result, op, working, .count = fsh_operator_info(op)->arity};
    g_assert(work.count == 1 || work.count == 2);
    bool is_constant = fsh_torch_count(&result->shape) > 0;
    for (int i = 0; i < work.count; i++) {
        work.operands[i] = expanded_to(operands[i], &result->shape);
        is_constant &= operands[i]->storage->kind == FSH_STORAGE_CONSTANT;
    }
    const FshTorchTensor *first = &work.operands[0];
    FshTorchStorage storage = {.kind = FSH_STORAGE_CONSTANT};
    if (is_constant)
        storage.first = compute_element(&work, 0).value;
    else if (op == FSH_OP_SET && first->storage->kind == FSH_STORAGE_EYE && !first->shape.offset &&
             fsh_torch_same_strides(&first->shape, &result->shape))
        storage = *first->storage;
    else if (!compute_ramp(&work, &storage) && !compute_list(reader, &work, &storage))
        storage = compute_range(&work);
    for (int i = 0; i < work.count; i++) {
        storage.is_assumed |= operands[i]->storage->is_assumed;
        storage.unknown = storage.unknown ? storage.unknown : operands[i]->storage->unknown;
    }
    fsh_torch_allocate(reader, result, storage);
}

void fsh_torch_blur(FshReader *reader, FshTorchTensor *result, const FshTorchTensor *source)
{
    Interval interval = interval_of(source);
    FshTorchStorage storage = {.kind = FSH_STORAGE_RANDOM};
    if (source->storage->kind > FSH_STORAGE_RANDOM && !isnan(interval.low))
        storage = drawn_from((Interval){fmin(interval.low, 0), fmax(interval.high, 0)}, false,
                             result->dtype);
    storage.is_assumed = true;
    storage.unknown = source->storage->unknown;
    fsh_torch_allocate(reader, result, storage);
}

static bool write_elements(FshReader *reader, const FshTorchTensor *target,
                           const FshTorchTensor *source)
{
    FshTorchStorage *storage = target->storage;
    int64_t count = fsh_torch_count(&target->shape);
    FshTorchElement *elements = fsh_torch_new_elements(reader, MAX(storage->size, count));
    if (!elements)
        return false;
    for (int64_t place = 0; place < storage->size; place++)
        elements[place] = element_at(target, place);
    for (int64_t i = 0; i < count; i++)
        elements[fsh_torch_place(&target->shape, i)] = fsh_torch_element(source, i);
    /* A list cannot say the range of its random elements. */
    storage->is_assumed |= source->storage->is_assumed;
    for (int i = 0; i < 2; i++) {
        FshTorchStorageKind kind = i ? storage->kind : source->storage->kind;
        storage->is_assumed |= kind == FSH_STORAGE_UNIFORM || kind == FSH_STORAGE_INTEGERS;
    }
    storage->kind = FSH_STORAGE_LIST;
    storage->elements = elements;
    return true;
}

void fsh_torch_write(FshReader *reader, const FshTorchTensor *target, const FshTorchTensor *source)
{
    FshTorchStorage *storage = target->storage;
    int64_t size = storage->size;
    int64_t count = fsh_torch_count(&target->shape);
    if (count == 0)
        return;
    FshTorchTensor copy = *target;
    fsh_torch_lay_out(&copy.shape, FSH_TORCH_PRESERVE);
    fsh_torch_compute(reader, &copy, FSH_OP_SET, source->dtype, &source);
    bool is_whole = count == size && fsh_torch_is_dense(&target->shape);
    bool is_blank = storage->kind == FSH_STORAGE_EMPTY && !storage->unknown;
    bool is_all_random = storage->kind == FSH_STORAGE_RANDOM &&
                         copy.storage->kind == FSH_STORAGE_RANDOM && !copy.storage->is_assumed;
    if (copy.storage->unknown) {
        storage->unknown = copy.storage->unknown;
    } else if (is_whole || (is_blank && copy.storage->kind <= FSH_STORAGE_CONSTANT)) {
        *storage = *copy.storage;
    } else if (!is_all_random && !write_elements(reader, target, &copy)) {
        if (is_blank) {
            fsh_torch_blur(reader, &copy, source);
            *storage = *copy.storage;
        } else {
            storage->unknown = fsh_term_unknown(
                reader, "a write to part of a tensor is followed only up to %d elements",
                FSH_MOST_LISTED_ELEMENTS);
        }
    }
    storage->size = size;
}

static const char *ramp_text(FshArena *arena, const FshTorchTensor *tensor)
{
    const FshTorchStorage *ramp = tensor->storage;
    const FshTorchShape *shape = &tensor->shape;
    const char *start = fsh_spell_number(arena, stepped(ramp->first, ramp->second, shape->offset));
    FshTextList steps = FSH_TABULATE(
        FshTextList, arena, dim, shape->rank,
        fsh_spell_number(arena, stepped(integer_value(0), ramp->second, shape->strides[dim])));
    if (fsh_torch_has_format(shape, FSH_TORCH_CONTIGUOUS))
        return fsh_arena_printf(arena, "iota(%s, %s)", start,
                                fsh_spell_number(arena, ramp->second));
    return fsh_arena_printf(arena, "iota(%s, [%s])", start, fsh_join(arena, steps, ", "));
}

static bool is_whole_eye(const FshTorchTensor *tensor)
{
    FshTorchShape shape = tensor->shape;
    int64_t columns = tensor->storage->first.integer;
    if (shape.rank < 2 || shape.offset)
        return false;
    for (int dim = 0; dim < shape.rank - 2; dim++)
        if (shape.sizes[dim] > 1 && shape.strides[dim])
            return false;
    int along = shape.strides[shape.rank - 1] == 1 ? 1 : 2;
    return shape.strides[shape.rank - along] == 1 && shape.sizes[shape.rank - along] <= columns &&
           shape.strides[shape.rank - (3 - along)] == columns;
}

static const char *list_text(FshArena *arena, const FshTorchTensor *tensor)
{
    FshTextList texts = {0};
    bool is_constant = true;
    for (int64_t i = 0; i < fsh_torch_count(&tensor->shape); i++) {
        FshTorchElement element = fsh_torch_element(tensor, i);
        FSH_PUSH(arena, texts, element.is_given ? fsh_spell_number(arena, element.value) : "_");
        is_constant &= strcmp(FSH_LAST(texts), texts.items[0]) == 0;
    }
    if (is_constant)
        return texts.count && *texts.items[0] != '_' ? texts.items[0] : NULL;
    return fsh_bracketed(arena, texts);
}

const char *fsh_torch_values_text(FshReader *reader, const FshTorchTensor *tensor, bool *is_assumed)
{
    FshArena *arena = reader->arena;
    const FshTorchStorage *storage = tensor->storage;
    int64_t count = fsh_torch_count(&tensor->shape);
    *is_assumed = storage->is_assumed && count > 0;
    if (count == 0 || storage->kind <= FSH_STORAGE_RANDOM)
        return NULL;
    if (is_drawn(storage))
        return fsh_arena_printf(
            arena, "%s(%s, %s)", storage->kind == FSH_STORAGE_UNIFORM ? "uniform" : "randint",
            fsh_spell_number(arena, storage->first), fsh_spell_number(arena, storage->second));
    if (storage->kind == FSH_STORAGE_CONSTANT)
        return fsh_spell_number(arena, converted(storage->first, tensor->dtype));
    if (storage->kind == FSH_STORAGE_RAMP && count > 1)
        return ramp_text(arena, tensor);
    if (storage->kind == FSH_STORAGE_EYE && is_whole_eye(tensor))
        return "eye";
    if (count <= FSH_MOST_LISTED_ELEMENTS)
        return list_text(arena, tensor);
    FshTorchTensor blurred = *tensor;
    fsh_torch_blur(reader, &blurred, tensor);
    return fsh_torch_values_text(reader, &blurred, is_assumed);
}
