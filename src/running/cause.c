/* If fsh's lowering refuses the segment, the schedule is illegal. If fsh's kernels match the
 * reference, nvFuser's lowering is at fault. Where the two part is then asked of the symptom: each
 * test below names a difference only if it finds both sides of it, what nvFuser's kernel did in
 * this run and what fsh's plan has there instead. */
#include "running/cause.h"

#include "running/assumptions.h"
#include "running/inputs.h"
#include "running/pause.h"
#include "running/verdict.h"
#include "schedule/state.h"

typedef struct {
    FshArena *arena;
    FshSession *session;
    const FshProgram *program;
    const FshLowering *own; /* of the segment */
    FshParting *parting;
} Comparer;

static const FshTensorPlan *own_plan(const Comparer *comparer, const FshTensor *tensor)
{
    return tensor ? fsh_plan_of(comparer->own, tensor) : NULL;
}

static bool part(const Comparer *comparer, FshParting parting)
{
    *comparer->parting = parting;
    return true;
}

static bool is_element(const FshTouch *touch)
{
    return touch->rank >= 0 && fsh_is_within(touch->rank, touch->buffer->shape, touch->coordinates);
}

static bool are_one_element(const FshTouch *a, const FshTouch *b)
{
    return memcmp(a->coordinates, b->coordinates, (size_t)a->rank * sizeof *a->coordinates) == 0;
}

static bool share_memory(const FshBuffer *a, const FshBuffer *b)
{
    if (a->memory == FSH_SHARED && b->memory == FSH_SHARED)
        return a->offset < b->offset + fsh_buffer_bytes(b) &&
               b->offset < a->offset + fsh_buffer_bytes(a);
    return fsh_root_buffer(a) == fsh_root_buffer(b);
}

static bool parts_at_reuse(const Comparer *comparer, const FshTouch *victim, const FshTouch *write)
{
    const FshTensorPlan *first = own_plan(comparer, victim->tensor);
    const FshTensorPlan *second = own_plan(comparer, write->tensor);
    /* A lowering of one segment writes no output in place, though that of all may. */
    bool is_comparable = victim->buffer->memory != FSH_GLOBAL ||
                         fsh_session_fusion(comparer->session)->segment_count == 1;
    return first && second && write->is_write && is_comparable &&
           !share_memory(first->working->buffer, second->working->buffer) &&
           part(comparer, (FshParting){FSH_PARTS_AT_REUSE, victim->tensor, .other = *write});
}

static bool parts_at_size(const Comparer *comparer, const FshTouch *touch)
{
    int64_t elements = touch->tensor ? fsh_allocated_elements(comparer->own, touch->tensor) : -1;
    return touch->index + touch->width - touch->element > touch->buffer->size &&
           elements > touch->buffer->size &&
           part(comparer,
                (FshParting){FSH_PARTS_AT_SIZE, touch->tensor, *touch, .own_count = elements});
}

static bool parts_at_barrier(const Comparer *comparer, const FshTensor *tensor)
{
    const FshTensorPlan *plan = own_plan(comparer, tensor);
    if (!plan)
        return false;
    FshTypeSet types = 0;
    FSH_EACH (read, plan->readers)
        types |= read->crossed;
    if (types)
        return part(comparer, (FshParting){FSH_PARTS_AT_BARRIER, tensor, .types = types});
    return plan->global && plan->has_working_copy &&
           part(comparer, (FshParting){FSH_PARTS_AT_COPY, .tensor = tensor});
}

static bool parts_at_writers(const Comparer *comparer, const FshTouch *write)
{
    const FshTensorPlan *plan = own_plan(comparer, write->tensor);
    const FshStorage *storage = !plan ? NULL : plan->global ? plan->global : plan->working;
    return storage && storage->writers.count > 0 &&
           part(comparer, (FshParting){FSH_PARTS_AT_PREDICATE, write->tensor, *write,
                                       .predicates = storage->writers});
}

/* The loops are at no element of the tensor that the statement computes. */
static bool parts_at_bounds(const Comparer *comparer, const FshTouch *touch)
{
    const FshTensorPlan *plan = own_plan(comparer, touch->moment.provenance.tensor);
    return plan && touch->moment.provenance.task && plan->traversal.bounds.count > 0 &&
           touch->tensor && touch->access->coordinates.count > touch->buffer->rank &&
           !is_element(touch) &&
           part(comparer, (FshParting){FSH_PARTS_AT_PREDICATE, plan->tensor, *touch,
                                       .predicates = plan->traversal.bounds});
}

static bool parts_at_extent(const Comparer *comparer, const FshTensor *tensor)
{
    FSH_EACH (misfit, comparer->program->provenance->loop_misfits)
        if (misfit.tensor == tensor)
            return part(comparer, (FshParting){FSH_PARTS_AT_EXTENT, tensor, .misfit = misfit});
    return false;
}

static bool parts_at_address(const Comparer *comparer, const FshTouch *touch)
{
    if (!touch->buffer->is_whole || !is_element(touch))
        return false;
    int64_t index = fsh_element_index(comparer->program, touch->buffer, touch->coordinates);
    return index != touch->index && part(comparer, (FshParting){FSH_PARTS_AT_INDEX, touch->tensor,
                                                                *touch, .own_count = index});
}

static bool parts_at_occupant(const Comparer *comparer, const FshTouch *touch,
                              const FshTouch *write)
{
    return touch->tensor == write->tensor && is_element(touch) && is_element(write) &&
           !are_one_element(touch, write) &&
           (parts_at_address(comparer, touch) || parts_at_address(comparer, write) ||
            part(comparer,
                 (FshParting){FSH_PARTS_AT_OCCUPANT, touch->tensor, *touch, .other = *write}));
}

static FshGlobalMemory *fresh_memory(const Comparer *comparer, const FshProgram *program,
                                     GError **error)
{
    return fsh_arena_adopt(comparer->arena, fsh_session_memory(comparer->session, program, error),
                           (GDestroyNotify)fsh_global_memory_free);
}

static bool parts_at_stray_write(const Comparer *comparer, const FshTensor *tensor)
{
    FshGlobalMemory *memory = tensor ? fresh_memory(comparer, comparer->program, NULL) : NULL;
    FshTouch stray;
    return memory &&
           fsh_find_stray_write(comparer->program, memory, fsh_session_progress(comparer->session),
                                tensor, &stray) &&
           (parts_at_address(comparer, &stray) || parts_at_bounds(comparer, &stray));
}

/* Looks for where the element was written, if it was. */
static bool parts_at_lost_element(const Comparer *comparer, const FshTouch *touch)
{
    const FshTensor *tensor = touch->tensor;
    FshGlobalMemory *memory = is_element(touch) && !tensor->is_input
                                  ? fresh_memory(comparer, comparer->program, NULL)
                                  : NULL;
    const FshWriteLink *link;
    if (!memory || !fsh_trace_origin(comparer->arena, comparer->program, memory,
                                     fsh_session_progress(comparer->session),
                                     &(FshOriginQuery){tensor, touch->coordinates, 1}, &link, NULL))
        return false;
    if (link)
        return parts_at_address(comparer, &link->write) ||
               (touch->moment.stmt && link->write.index != touch->index &&
                part(comparer, (FshParting){FSH_PARTS_AT_INDEX, tensor, *touch,
                                            .own_count = link->write.index}));
    /* Of a write that has no coordinates, the search would not know. */
    return !touch->moment.stmt &&
           part(comparer, (FshParting){FSH_PARTS_AT_OMISSION, tensor, .touch = *touch});
}

static bool parts_at_race(const Comparer *comparer, const FshTouch *touch, const FshTouch *other)
{
    if (touch->tensor != other->tensor)
        return parts_at_reuse(comparer, other, touch) || parts_at_reuse(comparer, touch, other);
    if (touch->is_write && other->is_write)
        return parts_at_bounds(comparer, touch) || parts_at_bounds(comparer, other) ||
               parts_at_occupant(comparer, touch, other) || parts_at_writers(comparer, touch);
    return parts_at_address(comparer, touch) || parts_at_address(comparer, other) ||
           parts_at_barrier(comparer, touch->tensor) ||
           (touch->is_write ? parts_at_occupant(comparer, other, touch)
                            : parts_at_occupant(comparer, touch, other));
}

static bool parts_at_fault(const Comparer *comparer, const FshFault *fault)
{
    const FshTouch *touch = &fault->touch;
    const FshTensor *computed = touch->moment.provenance.tensor;
    switch (fault->kind) {
    case FSH_FAULT_OVERWRITTEN:
        return parts_at_reuse(comparer, touch, &fault->other);
    case FSH_FAULT_RACE:
        return fault->has_other && parts_at_race(comparer, touch, &fault->other);
    case FSH_FAULT_OUT_OF_BOUNDS:
    case FSH_FAULT_MISALIGNED:
        return parts_at_size(comparer, touch) || parts_at_extent(comparer, computed) ||
               parts_at_bounds(comparer, touch) || parts_at_address(comparer, touch) ||
               (!touch->is_write && parts_at_lost_element(comparer, touch));
    case FSH_FAULT_UNINITIALISED:
        return parts_at_extent(comparer, touch->tensor) || parts_at_extent(comparer, computed) ||
               parts_at_bounds(comparer, touch) || parts_at_lost_element(comparer, touch);
    case FSH_FAULT_NEVER_WRITTEN:
        return parts_at_extent(comparer, touch->tensor) || parts_at_lost_element(comparer, touch);
    case FSH_FAULT_NONE:
    case FSH_FAULT_DIVERGENCE:
    case FSH_FAULT_DEADLOCK:
        break;
    }
    return false;
}

static const FshTensor *subject_of(FshSymptom symptom)
{
    if (!symptom.fault)
        return symptom.wrong->is_found ? symptom.wrong->touch.tensor : symptom.culprit;
    const FshTouch *touch = &symptom.fault->touch;
    return touch->moment.provenance.tensor ? touch->moment.provenance.tensor : touch->tensor;
}

static bool parts_at_mismatch(const Comparer *comparer, FshSymptom symptom)
{
    const FshWrongValue *wrong = symptom.wrong;
    const FshTouch *touch = &wrong->touch;
    if (wrong->is_found &&
        (parts_at_address(comparer, touch) ||
         (wrong->has_writer && parts_at_occupant(comparer, touch, &wrong->writer))))
        return true;
    return parts_at_extent(comparer, subject_of(symptom)) ||
           parts_at_stray_write(comparer, subject_of(symptom));
}

static const FshOrigin *statement_behind(const Comparer *comparer, const FshParting *parting)
{
    const FshTensor *tensor = parting->tensor;
    FshPartingKind kind = parting->kind;
    FSH_EACH (predicate, parting->predicates)
        if (predicate.split && predicate.split->origin)
            return predicate.split->origin;
    FSH_EACH (axis, tensor->loop)
        if (kind == FSH_PARTS_AT_BARRIER && parting->types & FSH_TYPE_BIT(axis->parallel) &&
            axis->parallelized_by)
            return axis->parallelized_by;
    const FshOrigin *loops = fsh_step_origins(fsh_session_fusion(comparer->session), tensor)->loops;
    bool is_about_loops = kind == FSH_PARTS_UNKNOWN || kind == FSH_PARTS_AT_EXTENT ||
                          kind == FSH_PARTS_AT_INDEX || kind == FSH_PARTS_AT_OCCUPANT;
    return loops && (is_about_loops || !tensor->inlined_by) ? loops : tensor->inlined_by;
}

/* NULL with an error if it cannot; `*lowering` may then have diagnoses. `segment` may be -1. */
static const FshProgram *lower_with_fsh(const Comparer *comparer, int segment,
                                        FshLowering **lowering, GError **error)
{
    FshSession *session = comparer->session;
    const FshFusion *fusion = fsh_session_fusion(session);
    *lowering = fsh_arena_adopt(comparer->arena,
                                fsh_lowering_new(fusion, fsh_session_model(session),
                                                 &fsh_session_settings(session)->lowering,
                                                 fsh_session_progress(session)),
                                (GDestroyNotify)fsh_lowering_free);
    bool *is_wanted = FSH_NEW_ARRAY(comparer->arena, bool, fusion->segment_count);
    if (segment >= 0 && fusion->segment_count > 1) {
        is_wanted[segment] = true;
        fsh_lower_only(*lowering, is_wanted, NULL);
    }
    return fsh_lower_until(*lowering, fsh_pass_count(), error) ? fsh_lowering_program(*lowering)
                                                               : NULL;
}

static bool check_own_kernels(const Comparer *comparer, GError **error)
{
    FshSession *session = comparer->session;
    FshLowering *whole;
    const FshProgram *program = fsh_session_fusion(session)->segment_count > 1
                                    ? lower_with_fsh(comparer, -1, &whole, error)
                                    : fsh_lowering_program(comparer->own);
    if (!program || !fsh_check_launch(program, fsh_session_settings(session)->lowering.arch, error))
        return false;
    FshGlobalMemory *memory = fresh_memory(comparer, program, error);
    FshSimOptions options = fsh_session_sim_options(session);
    FshVerdict verdict;
    const FshArray *const *observed;
    return memory && fsh_sim_run(program, memory, &options, &(FshFault){0}, error) &&
           fsh_reach_verdict(&(FshFinishedRun){comparer->arena, session, program, .memory = memory},
                             &verdict, &observed, error) &&
           (verdict.outcome == FSH_MATCHES ||
            fsh_fail(error, FSH_ERROR_MISMATCH, "%s is not found to match the reference",
                     verdict.culprit.tensor->name));
}

static FshKernelProvenance failed_kernel(const FshProgram *program, FshSymptom symptom)
{
    const FshTouch *touch = symptom.fault ? &symptom.fault->touch : &symptom.wrong->touch;
    if (touch->moment.kernel)
        return fsh_kernel_provenance(program, touch->moment.kernel);
    FSH_EACH (kernel, program->provenance->kernels)
        if (kernel.segment == subject_of(symptom)->segment)
            return kernel;
    return (FshKernelProvenance){.segment = -1};
}

static void blame_lowering(const Comparer *comparer, FshSymptom symptom, FshBlame *blame)
{
    FshParting *parting = comparer->parting;
    blame->assumptions = fsh_session_assumptions(comparer->session, comparer->arena);
    blame->kind = blame->assumptions.count ? FSH_BLAME_ASSUMED : FSH_BLAME_LOWERING;
    if (!(symptom.fault ? parts_at_fault(comparer, symptom.fault)
                        : parts_at_mismatch(comparer, symptom)))
        parting->tensor = subject_of(symptom);
    if (!parting->tensor)
        return;
    if (!symptom.fault && parting->kind == FSH_PARTS_UNKNOWN &&
        fsh_tensor_has_reduction(parting->tensor) && fsh_dtype_is_narrow(parting->tensor->dtype) &&
        parting->tensor->definition->op == FSH_OP_ADD)
        blame->kind = FSH_BLAME_NARROW_SUM;
    else
        parting->origin = statement_behind(comparer, parting);
}

const FshBlame *fsh_find_blame(FshArena *arena, FshSession *session, const FshProgram *program,
                               FshSymptom symptom)
{
    FshBlame *blame = FSH_NEW(arena, FshBlame);
    FshKernelProvenance failed = failed_kernel(program, symptom);
    blame->kind = FSH_BLAME_OWN_KERNEL;
    if (!failed.is_nvfusers)
        return blame;
    Comparer comparer = {arena, session, program, .parting = &blame->parting};
    g_autoptr(GError) obstacle = NULL;
    FshLowering *own;
    const FshProgram *lowered = lower_with_fsh(&comparer, failed.segment, &own, &obstacle);
    comparer.own = own;
    if (!lowered && fsh_lowering_diagnoses(own).count > 0) {
        *blame = (FshBlame){FSH_BLAME_SCHEDULE, fsh_session_model(session),
                            .diagnosis = fsh_lowering_diagnoses(own).items};
    } else if (lowered && !failed.follows_schedule && lowered->kernels.count > 0) {
        *blame = (FshBlame){FSH_BLAME_OTHER_LAUNCH, .own_kernel = lowered->kernels.items[0]};
    } else if (!lowered || !check_own_kernels(&comparer, &obstacle)) {
        *blame =
            (FshBlame){FSH_BLAME_UNSETTLED, .obstacle = fsh_arena_strdup(arena, obstacle->message)};
    } else {
        blame_lowering(&comparer, symptom, blame);
    }
    return blame;
}
