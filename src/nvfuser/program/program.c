#include "nvfuser/program/program.h"

#include "kernel/walk.h"
#include "lower/plan.h"
#include "nvfuser/program/arguments.h"
#include "nvfuser/program/coordinates.h"
#include "nvfuser/program/in_place.h"
#include "nvfuser/program/listing.h"

typedef struct {
    FshArena *arena;
    const FshNvProgramJob *job;
    FshNvGlobals globals;
    FshNvCall *calls;
    FshKernelBuilder *builder;
    FshKernelPlanList own_kernels; /* that have yet to take their place among nvFuser's */
    FshListing *listing;
} Joiner;

/* Words an error about kernel `index`, with the line of its text if it has a position there. */
static bool blame_kernel(const Joiner *joiner, int index, GError *cause, GError **error)
{
    FshArena *arena = joiner->arena;
    FshKernelStatementList kernels = joiner->job->kernels;
    const char *whose = kernels.count > 1
                            ? fsh_arena_printf(arena, "nvFuser's kernel %d", index + 1)
                            : "nvFuser's kernel";
    FshPosition position = fsh_error_position(cause);
    g_auto(GStrv) lines = g_strsplit(kernels.items[index].text, "\n", 0);
    if (position.line < 1 || position.line > (int)g_strv_length(lines))
        fsh_fail(error, (FshErrorCode)cause->code, "%s: %s", whose, cause->message);
    else
        fsh_fail(error, (FshErrorCode)cause->code,
                 "%s, line %d, column %d: %s\n    line %d: %.400s", whose, position.line,
                 position.column, cause->message, position.line,
                 g_strchug(lines[position.line - 1]));
    g_error_free(cause);
    return false;
}

static bool stands_alone(const FshNvProgramJob *job)
{
    return job->fusion->outputs.count == 0 ||
           FSH_ALL(kernel, job->kernels,
                   FSH_ANY(passed, kernel.arguments, passed.kind == FSH_PASS_ARRAY) &&
                       !FSH_ANY(passed, kernel.arguments, passed.kind == FSH_PASS_NAMED));
}

static bool resolve_calls(Joiner *joiner, GError **error)
{
    FshArena *arena = joiner->arena;
    const FshNvProgramJob *job = joiner->job;
    int tensor_count = job->fusion->tensors.count;
    joiner->globals = (FshNvGlobals){arena,
                                     stands_alone(job) ? NULL : job->fusion,
                                     fsh_arena_table(arena, g_str_hash, g_str_equal),
                                     FSH_NEW_ARRAY(arena, const FshLayout *, tensor_count),
                                     FSH_NEW_ARRAY(arena, FshBuffer *, tensor_count),
                                     fsh_arena_table(arena, g_str_hash, g_str_equal)};
    FshTensorList tensors = fsh_id_model_tensors(job->model);
    FSH_EACH (tensor, tensors)
        if (joiner->globals.fusion)
            g_hash_table_insert(joiner->globals.tensors, (void *)tensor->name, tensor);
    joiner->calls = FSH_NEW_ARRAY(arena, FshNvCall, job->kernels.count);
    for (int i = 0; i < job->kernels.count; i++) {
        const FshKernelStatement *statement = &job->kernels.items[i];
        FshNvCall *call = &joiner->calls[i];
        *call = (FshNvCall){.globals = &joiner->globals, .statement = statement};
        GError *cause = NULL;
        if (!fsh_read_nv_signature(arena, statement->text, statement->is_wide ? FSH_I64 : FSH_I32,
                                   &call->signature, &cause) ||
            !fsh_resolve_nv_call(call, &cause))
            return blame_kernel(joiner, i, cause, error);
    }
    return true;
}

static FshLowering *new_lowering(const Joiner *joiner)
{
    const FshNvProgramJob *job = joiner->job;
    return fsh_arena_adopt(joiner->arena,
                           fsh_lowering_new(job->fusion, job->model,
                                            &(FshLowerOptions){.arch = job->arch}, job->progress),
                           (GDestroyNotify)fsh_lowering_free);
}

static bool lower_other_segments(Joiner *joiner, GError **error)
{
    const FshFusion *fusion = joiner->globals.fusion;
    bool *is_left = FSH_NEW_ARRAY(joiner->arena, bool, joiner->job->fusion->segment_count);
    FshOpList ops = fusion ? fsh_id_model_ops(joiner->job->model) : (FshOpList){0};
    FSH_EACH (op, ops)
        is_left[fsh_result(op)->segment] = true;
    for (int i = 0; i < joiner->job->kernels.count; i++)
        if (joiner->calls[i].segment >= 0)
            is_left[joiner->calls[i].segment] = false;
    if (!FSH_ANY(op, ops, is_left[fsh_result(op)->segment])) {
        joiner->builder = fsh_kernel_builder_new(joiner->arena);
        return true;
    }
    FshLowering *lowering = new_lowering(joiner);
    joiner->builder = fsh_lower_only(lowering, is_left, joiner->globals.layouts);
    if (!fsh_lower_until(lowering, fsh_pass_count(), error)) {
        g_prefix_error(error, "fsh computes the segments that have no kernel of nvFuser's, and "
                              "cannot lower one (`set lowering fsh`, then `lower`, says more): ");
        return false;
    }
    joiner->own_kernels = fsh_kernel_plans(lowering);
    const FshProgram *program = joiner->builder->program;
    FSH_EACH (buffer, program->buffers)
        if (buffer->is_whole)
            joiner->globals.buffers[fsh_buffer_tensor(program, buffer)->id] = buffer;
    return true;
}

static void place_own_kernels(Joiner *joiner, int before_segment)
{
    FshProgram *program = joiner->builder->program;
    for (; joiner->own_kernels.count > 0;
         joiner->own_kernels.items++, joiner->own_kernels.count--) {
        const FshKernelPlan *plan = joiner->own_kernels.items[0];
        int segment = plan->plans.items[0]->tensor->segment;
        if (segment >= before_segment)
            return;
        FSH_PUSH(joiner->arena, program->kernels, plan->kernel);
        FSH_PUSH(joiner->arena, program->provenance->kernels,
                 (FshKernelProvenance){plan->kernel, segment, .follows_schedule = true});
    }
}

/* The loops that fsh plans for the segment, as far as it gets; or NULL. */
static const FshKernelPlan *plan_segment(const Joiner *joiner, int segment)
{
    if (segment < 0)
        return NULL;
    FshLowering *lowering = new_lowering(joiner);
    bool *is_wanted = FSH_NEW_ARRAY(joiner->arena, bool, joiner->job->fusion->segment_count);
    is_wanted[segment] = true;
    fsh_lower_only(lowering, is_wanted, NULL);
    fsh_lower_until(lowering, fsh_passes_through("loops"), NULL);
    FshKernelPlanList plans = fsh_kernel_plans(lowering);
    return FSH_FIND(plan, plans, plan->plans.count > 0 && plan->sizes[FSH_TIDX]);
}

static bool has_launch(const FshKernel *kernel, const FshKernelPlan *plan)
{
    for (FshParallelType type = FSH_BIDX; plan && type <= FSH_TIDZ; type++)
        if (fsh_size(plan->sizes[type]) != kernel->dims[type])
            return false;
    return plan;
}

typedef struct {
    const FshProgram *program;
    const FshBuffer *touched; /* one of the arguments that are only a shape */
} BareUses;

static void note_bare_use(FshAccess access, bool is_write, void *data)
{
    BareUses *uses = data;
    if (access.buffer->role != FSH_BUFFER_INPUT || fsh_buffer_tensor(uses->program, access.buffer))
        return;
    uses->touched = access.buffer;
    if (is_write)
        access.buffer->role = FSH_BUFFER_INTERMEDIATE;
}

/* Of those arguments, the ones that a kernel writes start uninitialised. */
static void find_bare_uses(FshStmt *stmt, void *uses)
{
    fsh_visit_accesses(stmt, note_bare_use, uses);
    if (stmt->kind == FSH_STMT_CALL)
        fsh_visit_stmts(stmt->function->body, find_bare_uses, uses);
}

static FshKernelParameterList parameters_of(FshArena *arena, const FshNvCall *call,
                                            const FshNvKernel *source)
{
    return FSH_TABULATE(FshKernelParameterList, arena, i, source->arguments.count,
                        (FshKernelParameter){call->signature.parameters.items[i].name,
                                             source->arguments.items[i].buffer});
}

static bool read_kernel(Joiner *joiner, int index, GError **error)
{
    FshKernelBuilder *builder = joiner->builder;
    FshProvenance *provenance = builder->program->provenance;
    FshNvCall *call = &joiner->calls[index];
    /* One without a segment still needs those that make what it reads. */
    int last_needed = call->segment - 1;
    for (int i = 0; call->segment < 0 && i < call->arguments.count; i++)
        if (call->tensors[i] && !call->tensors[i]->is_input)
            last_needed = MAX(last_needed, call->tensors[i]->segment);
    place_own_kernels(joiner, last_needed + 1);
    FshNvKernel source = fsh_nv_call_source(call, builder);
    source.seed = joiner->job->seed;
    builder->provenance = (FshStmtProvenance){0};
    GError *cause = NULL;
    FshKernel *kernel = fsh_read_nv_kernel(builder, &source, &cause);
    if (!kernel)
        return blame_kernel(joiner, index, cause, error);
    fsh_list_nv_kernel(joiner->arena, joiner->listing, kernel, source.text);
    BareUses uses = {builder->program, NULL};
    fsh_visit_stmts(kernel->body, find_bare_uses, &uses);
    if (uses.touched && joiner->globals.fusion) {
        fsh_fail(&cause, FSH_ERROR_USAGE,
                 "it uses %s, which is no tensor of the fusion, so it cannot be judged; name its "
                 "tensor with `kernel %d arguments=[...]`",
                 uses.touched->name, index + 1);
        return blame_kernel(joiner, index, cause, error);
    }

    const FshKernelPlan *plan = plan_segment(joiner, call->segment);
    bool follows_schedule = has_launch(kernel, plan);
    if (follows_schedule)
        fsh_spare_idle_reads(builder, kernel, plan);
    fsh_locate_nv_accesses(builder, kernel, follows_schedule ? plan : NULL);
    FSH_PUSH(joiner->arena, provenance->kernels,
             (FshKernelProvenance){kernel, call->segment, true, follows_schedule,
                                   parameters_of(joiner->arena, call, &source)});
    provenance->draws_own_numbers |= call->signature.draws_random_numbers;
    return fsh_keep_going(joiner->job->progress, error);
}

const FshProgram *fsh_nv_program(FshArena *arena, const FshNvProgramJob *job, GError **error)
{
    Joiner joiner = {.arena = arena, .job = job, .listing = FSH_NEW(arena, FshListing)};
    if (!resolve_calls(&joiner, error) || !lower_other_segments(&joiner, error))
        return NULL;
    FshProgram *program = joiner.builder->program;
    FshProgram own = *program;
    const FshListing *own_listing = own.kernels.count ? fsh_print_program(arena, &own) : NULL;
    program->kernels = (__typeof__(program->kernels)){0};
    for (int i = 0; i < job->kernels.count; i++)
        if (!read_kernel(&joiner, i, error))
            return NULL;
    place_own_kernels(&joiner, INT_MAX);
    /* An output that no kernel takes is then found never to be written. */
    FSH_EACH (output, job->fusion->outputs)
        if (joiner.globals.fusion)
            fsh_nv_global(&joiner.globals, joiner.builder, output);
    fsh_finish_nv_listing(arena, joiner.listing, &own, own_listing);
    program->provenance->listing = joiner.listing;
    program->provenance->lacks_fusion = !joiner.globals.fusion;
    return program;
}
