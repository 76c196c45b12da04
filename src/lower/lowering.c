/* The table of passes, and what runs it. */
#include "lower/lowering.h"

#include "base/word.h"
#include "kernel/verify.h"
#include "lower/diagnose.h"
#include "lower/passes.h"

static const FshPass passes[] = {
    {"validate", fsh_validate_schedule, NULL, "check the parallel types and siblings", NULL},
    {"loops", fsh_build_loops, NULL, "sort the operations into their loops",
     "`loops`, `why inline T`, `why promoted AXIS`"},
    {"exchange", fsh_plan_exchanges, NULL, "find the values that cross threads or blocks",
     "`why sync`"},
    {"tensor_cores", fsh_match_tensor_cores, NULL, "match the nests that become mma.sync", NULL},
    {"allocate", fsh_allocate_storage, NULL, "give each tensor its storage", "`alloc T`"},
    {"reductions", fsh_expand_reductions, NULL,
     "start, accumulate and finish each reduction and scan", "`dims`, `why sync`"},
    {"peel", fsh_plan_peels, NULL, "start peeled rows at their first aligned element", "`index T`"},
    {"padding", NULL, fsh_pad_rows, "pad shared rows against bank conflicts", "`smem`, `profile`"},
    {"index", NULL, fsh_lower_indices, "turn tensor accesses into addresses, and vectorize",
     "`index T`"},
    {"predicates", NULL, fsh_insert_predicates, "guard what could overrun or be written twice",
     "`why predicate T`"},
    /* After "predicates": a prefetch is the load with its guard, at another iteration. */
    {"circular", NULL, fsh_pipeline_loops, "prefetch circular buffers", "`alloc T`, `why sync`"},
    {"async", fsh_issue_async_copies, NULL, "issue each cp_async copy, and wait for it", NULL},
    {"syncs", NULL, fsh_insert_barriers, "order the reads and writes that cross threads",
     "`why sync`"},
    {"reuse", NULL, fsh_reuse_registers, "let local buffers take the place of dead ones",
     "`alloc T`"},
    /* After "syncs": a shared buffer is free only from the next barrier on. */
    {"smem", NULL, fsh_plan_shared_memory, "place the shared buffers", "`smem`"},
    /* Before "unswitch", so that both copies of a guard have one number. */
    {"faults", fsh_plant_faults, NULL,
     "number the guards, and plant the faults that `set` asks for", NULL},
    {"unswitch", NULL, fsh_unswitch_loops, "test once for a whole nest, and run it unguarded",
     "`why predicate T`"},
    {"unroll", NULL, fsh_unroll_loops, "unroll the loops that index registers", NULL},
    {"hoist", fsh_hoist_indices, NULL, "compute each index once, outside the loops it ignores",
     NULL},
    {"parameters", NULL, fsh_collect_parameters, "list what each kernel takes", NULL},
};

int fsh_pass_count(void)
{
    return G_N_ELEMENTS(passes);
}

const FshPass *fsh_pass(int index)
{
    return &passes[index];
}

int fsh_passes_through(const char *name)
{
    for (int i = 0; i < fsh_pass_count(); i++)
        if (fsh_same_word(name, passes[i].name))
            return i + 1;
    return 0;
}

FshLowering *fsh_lowering_new(const FshFusion *fusion, const FshIdModel *model,
                              const FshLowerOptions *options, const FshProgress *progress)
{
    FshArena *arena = fsh_arena_new();
    FshLowering *lowering = FSH_NEW(arena, FshLowering);
    *lowering = (FshLowering){.arena = arena,
                              .fusion = fusion,
                              .model = model,
                              .options = *options,
                              .progress = progress,
                              .mended_positions = fsh_arena_table(arena, NULL, NULL),
                              .mended_axes = fsh_arena_table(arena, NULL, NULL),
                              .binding_axes = fsh_arena_table(arena, NULL, NULL),
                              .ops = fsh_id_model_ops(model),
                              .tensors = fsh_id_model_tensors(model),
                              .builder = fsh_kernel_builder_new(arena),
                              .arguments = fsh_arena_table(arena, NULL, NULL),
                              .extents = fsh_arena_table(arena, NULL, NULL),
                              .specialised = fsh_arena_table(arena, NULL, NULL),
                              .multiples = fsh_arena_table(arena, NULL, NULL),
                              .conditions = fsh_arena_table(arena, g_str_hash, g_str_equal)};
    lowering->program = lowering->builder->program;
    lowering->options.aliases = FSH_COPY_LIST(arena, options->aliases);
    FSH_PUSH(arena, lowering->notes, NULL);
    return lowering;
}

void fsh_lowering_free(FshLowering *lowering)
{
    if (lowering)
        fsh_arena_free(lowering->arena);
}

FshKernelBuilder *fsh_lower_only(FshLowering *lowering, const bool *segments,
                                 const FshLayout *const *layouts)
{
    FshArena *arena = lowering->arena;
    bool *is_used = FSH_NEW_ARRAY(arena, bool, lowering->fusion->tensors.count);
    lowering->ops = FSH_SELECT(arena, op, lowering->ops, segments[fsh_result(op)->segment]);
    FSH_EACH (op, lowering->ops) {
        FSH_EACH (operand, op->operands)
            if (operand.tensor)
                is_used[operand.tensor->id] = true;
        FSH_EACH (output, op->outputs)
            is_used[output->id] = true;
    }
    lowering->tensors = FSH_SELECT(arena, tensor, lowering->tensors, is_used[tensor->id]);
    lowering->is_partial = true;
    lowering->layouts = layouts;
    return lowering->builder;
}

static int node_count(const FshProgram *program)
{
    return program->stmt_count + program->expr_count;
}

/* A pass that built nothing is verified with the next that does, or where lowering stops. */
bool fsh_lower_until(FshLowering *lowering, int count, GError **error)
{
    const FshProgram *program = lowering->program;
    count = MIN(count, fsh_pass_count());
    while (lowering->passes_run < count) {
        const FshPass *pass = &passes[lowering->passes_run];
        int nodes_before = node_count(program);
        fsh_work_on(lowering, NULL);
        if (!fsh_keep_going(lowering->progress, error) ||
            !(pass->run ? pass->run(lowering, error)
                        : fsh_for_each_kernel(lowering, pass->run_on_kernel))) {
            lowering->diagnoses.count = 0;
            return false;
        }
        if (fsh_settle_diagnoses(lowering))
            return fsh_fail(error, FSH_ERROR_LOWERING, "the schedule cannot run as written");
        bool is_due = node_count(program) > nodes_before || lowering->passes_run == count - 1;
        if (is_due && !fsh_verify_program(program, error)) {
            g_prefix_error(error, "this is a bug in fsh: after the pass %s, ", pass->name);
            return false;
        }
        lowering->passes_run++;
    }
    return true;
}

const FshProgram *fsh_lowering_program(const FshLowering *lowering)
{
    return lowering->program;
}

const char *const *fsh_lowering_notes(const FshLowering *lowering)
{
    return lowering->notes.items;
}

const FshTensorPlan *fsh_plan_of(const FshLowering *lowering, const FshTensor *tensor)
{
    return lowering->plans ? fsh_plan(lowering, tensor) : NULL;
}

FshKernelPlanList fsh_kernel_plans(const FshLowering *lowering)
{
    return lowering->kernels;
}

void fsh_lowering_note(FshLowering *lowering, const char *format, ...)
{
    FSH_FORMATTED(text, format);
    FSH_LAST(lowering->notes) = fsh_arena_strdup(lowering->arena, text);
    FSH_PUSH(lowering->arena, lowering->notes, NULL);
}

void fsh_require_at_launch(FshLowering *lowering, bool holds, const char *condition,
                           const char *reason)
{
    FshKernel *kernel = lowering->kernel->kernel;
    char *key = fsh_arena_printf(lowering->arena, "%s: %s", kernel->name, condition);
    if (g_hash_table_add(lowering->conditions, key))
        FSH_PUSH(lowering->arena, kernel->requirements, (FshRequirement){condition, reason, holds});
}

bool fsh_for_each_kernel(FshLowering *lowering, void (*pass)(FshLowering *lowering))
{
    FSH_EACH (kernel, lowering->kernels) {
        lowering->kernel = kernel;
        pass(lowering);
    }
    return true;
}

void fsh_work_on(FshLowering *lowering, const FshTask *task)
{
    const FshTensor *tensor = task ? task->plan->tensor : NULL;
    lowering->builder->provenance =
        (FshStmtProvenance){tensor, tensor ? tensor->origin : NULL, task, NULL};
}

const char *fsh_types_text(FshArena *arena, FshTypeSet types)
{
    const char *text = "";
    for (FshParallelType type = FSH_BIDX; type <= FSH_TIDZ; type++) {
        if (!(types & FSH_TYPE_BIT(type)))
            continue;
        types &= ~FSH_TYPE_BIT(type);
        const char *separator = types ? ", " : " and ";
        text = fsh_arena_printf(arena, "%s%s%s", text, *text ? separator : "",
                                fsh_parallel_type_name(type));
    }
    return text;
}

FshTypeSet fsh_idle_types(const FshTensorPlan *plan, FshMemory memory)
{
    static const FshTypeSet sharing[] = {
        [FSH_LOCAL] = 0,
        [FSH_SHARED] = FSH_THREAD_TYPES,
        [FSH_GLOBAL] = FSH_THREAD_TYPES | FSH_BLOCK_TYPES,
    };
    FshTypeSet idle = sharing[memory] & plan->kernel->launched & ~plan->bound_types;
    if (plan->last_block_of)
        idle &= ~(plan->last_block_of->plan->reduced_types & FSH_BLOCK_TYPES);
    return idle;
}
