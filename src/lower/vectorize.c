/* A copy whose two sides are both contiguous moves directly. Otherwise each contiguous side in
 * memory goes through registers of its own, and the op runs element by element in between. */
#include "lower/vectorize.h"

#include "base/limits.h"
#include "lower/body.h"
#include "lower/compute.h"
#include "lower/diagnose.h"
#include "lower/guards.h"
#include "lower/lanes.h"
#include "lower/peel.h"
#include "lower/traversal_search.h"
#include "lower/values.h"
#include "schedule/inlining.h"
#include "schedule/rfactor.h"

enum { WIDEST_ACCESS_BYTES = 16, MOST_STAGED_ELEMENTS = 64 };

typedef struct {
    FshLowering *lowering;
    FshTensorPlan *plan;
    const FshLoop *loop;
    const FshScalar *misfit;
    const FshTensor *misfit_offset; /* the input whose storage offset that is, or NULL */
    FshAddress missed;              /* a side in memory that moves an element at a time */
    int narrowest_width; /* of the accesses made, where that is less than the loop asks for */
    bool is_vectorized;
} Vector;

/* Finds the widest access for which the addresses are contiguous and the predicates unanimous.
 * Sizes that are only known at launch are a condition of it, unless `must_hold_now`. */
static int prove_width(Vector *vector, const FshAddress *addresses, int count,
                       FshPredicateList predicates, bool must_hold_now)
{
    FshLowering *lowering = vector->lowering;
    int bytes = fsh_dtype_bytes(addresses[0].storage->buffer->dtype);
    for (int width = WIDEST_ACCESS_BYTES / bytes; width > 1; width /= 2) {
        FshLaneProof proof = {lowering->arena, vector->loop->index, width, {0}, NULL};
        if (!fsh_prove_multiple(&proof, vector->loop->extent))
            continue;
        bool holds = fsh_prove_unanimous(&proof, predicates);
        for (int i = 0; i < count; i++)
            holds = holds && fsh_prove_contiguous(&proof, addresses[i]);
        for (int i = 0; i < count && !vector->misfit; i++)
            if (proof.misfit == addresses[i].offset)
                vector->misfit_offset = addresses[i].storage->plan->tensor;
        if (!vector->misfit)
            vector->misfit = proof.misfit;
        /* A bulk run promises nothing about its length, so any that fits now will do. */
        if (!holds || (must_hold_now && !fsh_proof_holds_now(&proof)))
            continue;
        fsh_require_proof(
            lowering, &proof,
            fsh_arena_printf(lowering->arena,
                             "%s moves %d elements at a time; bind sizes that are multiples of "
                             "that, or use a narrower vector",
                             vector->plan->tensor->name, width));
        return width;
    }
    return 0;
}

static FshAccess widen_access(Vector *vector, FshAccess access, int width, const FshExpr *first,
                              const FshVariable *element)
{
    FshKernelBuilder *builder = vector->lowering->builder;
    const FshVariable *lane = vector->loop->variable;
    FshBuffer *buffer = access.buffer;
    buffer->alignment = MAX(buffer->alignment, width * fsh_dtype_bytes(buffer->dtype));
    const FshExpr *each = fsh_add(builder, first, fsh_read_index(builder, element, width - 1));
    FshAccess wide = {buffer, fsh_substitute(builder, access.index, lane, first), {0}};
    FSH_EACH (coordinate, access.coordinates)
        FSH_PUSH(builder->arena, wide.coordinates, fsh_substitute(builder, coordinate, lane, each));
    return wide;
}

static void append_copies(Vector *vector, FshBlock *block, FshAccess target, FshAccess source,
                          int width, FshPredicateList predicates)
{
    FshLowering *lowering = vector->lowering;
    FshKernelBuilder *builder = lowering->builder;
    const FshSymIndex *first = fsh_sym_index_zero(lowering->kernel->sym_pool);
    if (!fsh_is_literal(vector->loop->extent, width)) {
        first = vector->loop->index;
        fsh_guard(lowering, vector->plan, (FshPredicateList){0});
        FshBlock *body = fsh_open_loop(lowering, block, vector->loop);
        FSH_LAST(*block)->step = fsh_index(builder, width);
        block = body;
        vector->narrowest_width = MIN(vector->narrowest_width, width);
    }
    FshPredicateList first_lane = {0};
    FSH_EACH (predicate, predicates) {
        predicate.index = fsh_sym_index_replace(lowering->kernel->sym_pool, predicate.index, 1,
                                                &vector->loop->index, &first);
        FSH_PUSH(lowering->arena, first_lane, predicate);
    }
    fsh_guard(lowering, vector->plan, first_lane);
    FshStmt *copy = fsh_append(builder, block, FSH_STMT_COPY);
    copy->count = width;
    copy->variable = fsh_variable_new(builder, "element", builder->program->index_dtype);
    copy->target =
        widen_access(vector, target, width, fsh_sym_index_expr(lowering, first), copy->variable);
    copy->source =
        widen_access(vector, source, width, fsh_sym_index_expr(lowering, first), copy->variable);
    vector->is_vectorized = true;
}

static bool copy_directly(Vector *vector, FshBlock *block)
{
    FshLowering *lowering = vector->lowering;
    FshTensorPlan *plan = vector->plan;
    if (!fsh_is_copy(plan) || (plan->global && plan->global != plan->working))
        return false;
    FshAddress sides[] = {fsh_written_address(lowering, plan->working),
                          fsh_read_address(lowering, plan->reads.items[0])};
    FshPredicateList predicates = fsh_work_predicates(lowering, plan, plan->working);
    int width = prove_width(vector, sides, 2, predicates, true);
    /* Staging may reach the full width, or make it a condition of the launch. */
    bool is_full = fsh_is_literal(vector->loop->extent, width) ||
                   width * fsh_dtype_bytes(plan->tensor->dtype) == WIDEST_ACCESS_BYTES;
    if (!width || (!is_full && vector->loop->type != FSH_BULK))
        return false;
    append_copies(vector, block, fsh_access_at(lowering, sides[0]),
                  fsh_access_at(lowering, sides[1]), width, predicates);
    return true;
}

/* A vector wherever one lies whole within the row, and single elements at the row's ends. */
static bool copy_peeled(Vector *vector, FshBlock *block)
{
    FshLowering *lowering = vector->lowering;
    FshKernelBuilder *builder = lowering->builder;
    FshTensorPlan *plan = vector->plan;
    if (!plan->tensor->is_peeled || (plan->global && plan->global != plan->working))
        return false;
    const FshSymIndex *index = fsh_peeled_index(lowering, plan);
    const FshScalar *length = fsh_extent(lowering, plan->peel->axis);
    FshPredicateList all = fsh_work_predicates(lowering, plan, plan->working);
    FshPredicateList others = FSH_SELECT(lowering->arena, predicate, all,
                                         predicate.index != index || predicate.bound != length);
    FshAddress sides[] = {fsh_written_address(lowering, plan->working),
                          fsh_read_address(lowering, plan->reads.items[0])};
    /* The peel answers for where a row starts, so the proof takes the global side as one row. */
    FshScalarPool *scalars = lowering->fusion->scalars;
    FshAddressPart along = {index, length, fsh_integer(scalars, 1), false};
    FshAddress proven[] = {sides[0], sides[1]};
    bool is_global = fsh_global_side(plan);
    if (is_global)
        proven[!plan->global] = (FshAddress){
            sides[!plan->global].storage, {&along, 1, 1}, .offset = fsh_integer(scalars, 0)};
    int width = prove_width(vector, proven, 2, others, true);
    if (!fsh_is_literal(vector->loop->extent, width))
        return false;

    const FshExpr *last = fsh_substitute(builder, fsh_sym_index_expr(lowering, index),
                                         vector->loop->variable, fsh_index(builder, width - 1));
    fsh_guard(lowering, plan, (FshPredicateList){0});
    FshStmt *choice =
        fsh_append_if(builder, block,
                      fsh_less(builder, is_global ? fsh_add(builder, last, plan->peel->head) : last,
                               fsh_extent_expr(lowering, length)));
    choice->comment = "a whole vector";
    fsh_lower_compute_task(lowering, fsh_open_loop(lowering, &choice->otherwise, vector->loop),
                           plan);
    if (is_global)
        fsh_unwrapped_sides(lowering, plan, sides);
    append_copies(vector, &choice->body, fsh_access_at(lowering, sides[0]),
                  fsh_access_at(lowering, sides[1]), width, others);
    return true;
}

typedef struct {
    FshAccess memory;
    FshAccess registers; /* the same as `memory` unless it is staged */
    FshPredicateList predicates;
    int width;
} Side;

static Side stage_side(Vector *vector, FshBlock *block, FshAddress address,
                       FshPredicateList predicates)
{
    FshLowering *lowering = vector->lowering;
    const FshScalar *extent = vector->loop->extent;
    Side side = {.memory = fsh_access_at(lowering, address), .predicates = predicates};
    side.registers = side.memory;
    const FshBuffer *buffer = side.memory.buffer;
    if (buffer->memory == FSH_LOCAL || !extent->is_constant ||
        fsh_size(extent) > MOST_STAGED_ELEMENTS)
        return side;
    side.width = prove_width(vector, &address, 1, predicates,
                             vector->loop->type == FSH_BULK || vector->plan->folded);
    if (!side.width) {
        if (buffer->memory == FSH_GLOBAL &&
            fsh_lane_stride(lowering->arena, vector->loop->index, address))
            vector->missed = address;
        return side;
    }
    FshBuffer *staging = fsh_buffer_new(
        lowering->builder, fsh_arena_printf(lowering->arena, "%s_vector", buffer->name),
        buffer->dtype, FSH_LOCAL, FSH_BUFFER_SCRATCH, MAX(fsh_size(extent), 1));
    fsh_guard(lowering, vector->plan, (FshPredicateList){0});
    fsh_append_declare(lowering->builder, block, staging);
    side.registers = (FshAccess){staging, fsh_sym_index_expr(lowering, vector->loop->index), {0}};
    return side;
}

static FshExprList stage_operands(Vector *vector, FshBlock *block)
{
    FshLowering *lowering = vector->lowering;
    FshTensorPlan *plan = vector->plan;
    FshExprList operands = fsh_operand_exprs(lowering, plan);
    FshPredicateList predicates = fsh_work_predicates(lowering, plan, plan->working);
    FSH_PUSH_ALL(lowering->arena, predicates, plan->traversal.pad_range);
    /* A lookup reads its indices where it needs them. */
    int count = plan->reads.count && plan->reads.items[0]->lookup ? 1 : plan->reads.count;
    for (int i = 0; i < count; i++) {
        if (!plan->reads.items[i]->producer)
            continue;
        FshPredicateList own = FSH_COPY_LIST(lowering->arena, predicates);
        FSH_PUSH_ALL(lowering->arena, own, plan->reads.items[i]->inside);
        Side side =
            stage_side(vector, block, fsh_read_address(lowering, plan->reads.items[i]), own);
        if (side.width)
            append_copies(vector, block, side.registers, side.memory, side.width, side.predicates);
        operands.items[i] = fsh_load(lowering->builder, side.registers);
    }
    return operands;
}

static void compute_between_vectors(Vector *vector, FshBlock *block)
{
    FshLowering *lowering = vector->lowering;
    FshTensorPlan *plan = vector->plan;
    FshExprList operands = stage_operands(vector, block);
    FshStorage *storages[] = {plan->working, plan->global};
    int count = plan->global && plan->global != plan->working ? 2 : 1;
    Side sides[2];
    for (int i = 0; i < count; i++)
        sides[i] = stage_side(vector, block, fsh_written_address(lowering, storages[i]),
                              fsh_work_predicates(lowering, plan, storages[i]));

    fsh_guard(lowering, plan, (FshPredicateList){0});
    FshBlock *body = fsh_open_loop(lowering, block, vector->loop);
    fsh_guard(lowering, plan, sides[0].predicates);
    const FshExpr *value = fsh_element_expr(lowering, body, plan, operands);
    for (int i = 0; i < count; i++) {
        const FshExpr *place = fsh_load(lowering->builder, sides[i].registers);
        if (i > 0)
            fsh_guard(lowering, plan, sides[i].predicates);
        fsh_append_assign(lowering->builder, body, place, value);
        value = place;
    }
    for (int i = 0; i < count; i++)
        if (sides[i].width)
            append_copies(vector, block, sides[i].memory, sides[i].registers, sides[i].width,
                          sides[i].predicates);
}

static bool touches_memory(const FshTensorPlan *plan)
{
    return FSH_ANY(read, plan->reads,
                   read->producer &&
                       (!read->slots || read->producer->working_memory != FSH_LOCAL)) ||
           plan->tensor->memory != FSH_LOCAL;
}

static void diagnose_vector(FshLowering *lowering, const FshLoop *loop, FshDiagnosis diagnosis)
{
    diagnosis.axes[0] = fsh_binding_axis(lowering, loop->members.items[0]);
    diagnosis.origin = diagnosis.axes[0]->parallelized_by;
    if (!diagnosis.tensor)
        diagnosis.tensor = diagnosis.axes[0]->tensor;
    fsh_add_diagnosis(lowering, diagnosis);
}

static FshDiagnosis shortfall_of(const Vector *vector)
{
    const FshStorage *missed = vector->missed.storage;
    const FshScalar *stride =
        missed ? fsh_lane_stride(vector->lowering->arena, vector->loop->index, vector->missed)
               : NULL;
    if (stride && !fsh_is_literal(stride, 1))
        return (FshDiagnosis){FSH_CAUSE_VECTOR_STRIDED, missed->plan->tensor, .misfit = stride};
    if (vector->misfit_offset)
        return (FshDiagnosis){FSH_CAUSE_VECTOR_OFFSET, vector->misfit_offset,
                              .misfit = vector->misfit};
    return (FshDiagnosis){vector->misfit ? FSH_CAUSE_VECTOR_MISALIGNED : FSH_CAUSE_VECTOR_SHAPE,
                          .misfit = vector->misfit};
}

/* Splits the vector into pieces of the width that works, if its loop can still be split. */
static bool mend_by_narrowing(const Vector *vector)
{
    FshLowering *lowering = vector->lowering;
    const FshAxis *axis = vector->loop->members.items[0];
    const FshTensor *tensor = axis->tensor;
    int at = fsh_axis_position(tensor->loop, axis);
    if (vector->loop->members.count > 1 || axis->parallel != FSH_VECTORIZE ||
        at < tensor->produce_position || tensor->loop.count == FSH_MAX_RANK ||
        axis == tensor->swizzle[0] || axis == tensor->swizzle[1])
        return false;
    if (at < tensor->compute_at)
        fsh_add_mend(lowering,
                     (FshStep){FSH_STEP_UNINLINE, tensor->name,
                               .numbers = FSH_NUMBERS(fsh_position_before_broadcasts(tensor, at))});
    fsh_mend_by_type(lowering, axis, FSH_SERIAL);
    fsh_add_mend(lowering, (FshStep){FSH_STEP_SPLIT, tensor->name,
                                     .numbers = FSH_NUMBERS(at, vector->narrowest_width)});
    fsh_add_mend(lowering, (FshStep){FSH_STEP_PARALLELIZE, tensor->name, FSH_NUMBERS(at + 1),
                                     .choice = FSH_VECTORIZE});
    return true;
}

/* A bulk run takes whatever width it can, and so does each source of a fold. */
static void check_width(const Vector *vector)
{
    if (vector->plan->folded)
        return;
    bool is_vector = vector->loop->type == FSH_VECTORIZE;
    bool is_scalar =
        vector->is_vectorized ? is_vector && vector->missed.storage : touches_memory(vector->plan);
    if (!is_scalar && (!is_vector || vector->narrowest_width == INT_MAX))
        return;
    /* The loop counts halves, and the accumulator's width is not the schedule's choice. */
    if (!is_scalar && vector->narrowest_width * fsh_dtype_bytes(FSH_F32) == WIDEST_ACCESS_BYTES &&
        fsh_holds_widened_partials(vector->plan->tensor))
        return;
    diagnose_vector(vector->lowering, vector->loop, shortfall_of(vector));
    if (is_scalar || !mend_by_narrowing(vector))
        fsh_mend_by_serial_loop(vector->lowering, vector->loop->members.items[0]);
}

bool fsh_vectorize(FshLowering *lowering, FshBlock *block, FshStmt *stmt)
{
    const FshLoop *loop = fsh_loop_of(lowering->program, stmt);
    if (!loop || (loop->type != FSH_VECTORIZE && loop->type != FSH_BULK) ||
        fsh_task_of(lowering->program, stmt))
        return false;
    const FshStmt *only = stmt->body.items[0];
    if (stmt->body.count > 1 || only->kind != FSH_STMT_TASK ||
        fsh_task_of(lowering->program, only)->kind != FSH_TASK_COMPUTE) {
        diagnose_vector(lowering, loop, (FshDiagnosis){.kind = FSH_CAUSE_VECTOR_BODY});
        fsh_mend_by_serial_loop(lowering, loop->members.items[0]);
        return false;
    }
    Vector vector = {lowering, fsh_task_of(lowering->program, only)->plan, loop,
                     .narrowest_width = INT_MAX};
    fsh_work_on(lowering, fsh_task_of(lowering->program, only));
    fsh_resolve_lookup(lowering, vector.plan);
    if (!copy_peeled(&vector, block) && !copy_directly(&vector, block))
        compute_between_vectors(&vector, block);
    check_width(&vector);
    return true;
}
