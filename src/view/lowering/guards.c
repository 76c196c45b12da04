/* `why sync` and `why predicate`. */
#include "kernel/effects.h"
#include "kernel/print_expr.h"
#include "kernel/walk.h"
#include "view/lowering/words.h"
#include "view/table.h"

static const char *const hazards[] = {
    [FSH_HAZARD_READ_AFTER_WRITE] = "read after write",
    [FSH_HAZARD_WRITE_AFTER_READ] = "write after read",
    [FSH_HAZARD_CIRCULAR] = "circular buffer",
};

static const char *crossing_text(FshArena *arena, const FshRead *read)
{
    const char *producer = read->producer->tensor->name;
    const char *who = read->crossed & FSH_BLOCK_TYPES ? "blocks" : "threads";
    if (read->moved)
        return fsh_arena_printf(arena, "%s reads elements of %s that other %s along %s write",
                                read->consumer->tensor->name, producer, who,
                                fsh_types_text(arena, read->moved));
    return fsh_arena_printf(
        arena, "%s is written at index 0 of %s alone, and %s reads it in all %s", producer,
        fsh_types_text(arena, read->crossed), read->consumer->tensor->name, who);
}

static const char *hazard_text(FshArena *arena, const FshProgram *program, FshBarrier barrier)
{
    if (!barrier.read)
        return fsh_arena_printf(
            arena,
            "%s: every thread must have read the scratch of %s before the next trip overwrites it",
            hazards[barrier.hazard], fsh_stmt_tensor(program, barrier.stmt)->name);
    const char *consequence = "";
    FshTextList others = FSH_COLLECT(FshTextList, arena, plan, barrier.others, plan->tensor->name);
    if (others.count > 0)
        consequence = fsh_arena_printf(arena, "; it serves %s too", fsh_enumerate(arena, others));
    if (barrier.hazard == FSH_HAZARD_WRITE_AFTER_READ)
        consequence = ", and must be done before the next trip overwrites them";
    if (barrier.hazard == FSH_HAZARD_CIRCULAR)
        consequence = "; this publishes one stage and frees the last for the next prefetch";
    return fsh_arena_printf(arena, "%s: %s%s", hazards[barrier.hazard],
                            crossing_text(arena, barrier.read), consequence);
}

typedef struct {
    FshReply *reply;
    const FshProgram *program;
    GHashTable *barriers;    /* the record of each hazard's barrier, by guard number */
    const FshTensor *tensor; /* the one asked about, or NULL */
    GHashTable *called;      /* the device functions that compute it */
    const FshFunction *function;
    int count; /* shown or not */
    FshTable *table;
    json_t *list;
} Barriers;

static bool is_asked_about(const Barriers *all, const FshTensor *tensor)
{
    return !all->tensor || fsh_are_siblings(tensor, all->tensor);
}

static bool is_wanted(const Barriers *all, const FshStmt *stmt, const FshBarrier *barrier)
{
    if (all->function)
        return !all->tensor || g_hash_table_contains(all->called, all->function);
    if (!barrier || !barrier->read)
        return is_asked_about(all, fsh_stmt_tensor(all->program, stmt));
    return FSH_ANY(other, barrier->others, is_asked_about(all, other->tensor)) ||
           is_asked_about(all, barrier->read->producer->tensor) ||
           is_asked_about(all, barrier->read->consumer->tensor);
}

static void add_callees(FshStmt *stmt, void *called)
{
    if (stmt->function && g_hash_table_add(called, (void *)stmt->function))
        fsh_visit_stmts(stmt->function->body, add_callees, called);
}

static void note_call(FshStmt *stmt, void *data)
{
    Barriers *all = data;
    if (is_asked_about(all, fsh_stmt_tensor(all->program, stmt)))
        add_callees(stmt, all->called);
}

static void show_barrier(FshStmt *stmt, void *data)
{
    Barriers *all = data;
    FshArena *arena = all->reply->arena;
    if (!fsh_is_barrier(stmt) || (all->function && all->function->orders))
        return;
    const FshBarrier *barrier =
        g_hash_table_lookup(all->barriers, GINT_TO_POINTER(stmt->guard_number));
    all->count++;
    if (!is_wanted(all, stmt, barrier))
        return;
    const char *reason;
    if (barrier)
        reason = hazard_text(arena, all->program, *barrier);
    else if (all->function)
        reason = fsh_arena_printf(arena, "inside %s, whose threads exchange values through scratch",
                                  all->function->name);
    else
        reason =
            fsh_arena_printf(arena, "every block needs the partial results of %s from the others",
                             fsh_stmt_tensor(all->program, stmt)->name);
    const char *scope = stmt->kind == FSH_STMT_BARRIER ? "block" : "grid";
    int line = stmt->position.line;
    fsh_table_row(all->table, fsh_integer_text(arena, stmt->guard_number),
                  fsh_integer_text(arena, line), scope, reason);
    json_array_append_new(
        all->list,
        json_pack("{si si ss ss ss? ss? ss}", "number", stmt->guard_number, "line", line, "scope",
                  scope, "hazard", barrier ? hazards[barrier->hazard] : "reduction", "tensor",
                  fsh_stmt_tensor(all->program, stmt) ? fsh_stmt_tensor(all->program, stmt)->name
                                                      : NULL,
                  "reader", barrier && barrier->read ? barrier->read->consumer->tensor->name : NULL,
                  "reason", reason));
}

void fsh_view_why_sync(FshReply *reply, const FshLowering *lowering, const FshTensor *tensor)
{
    const FshProgram *program = fsh_lowering_program(lowering);
    g_autoptr(GHashTable) barriers = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) called = g_hash_table_new(NULL, NULL);
    fsh_print_program(reply->arena, program); /* for the barriers' lines */
    Barriers all = {.reply = reply,
                    .program = program,
                    .barriers = barriers,
                    .tensor = tensor,
                    .called = called,
                    .table = fsh_table_new(reply, "barrier", "line", "for the", "reason", NULL),
                    .list = json_array()};
    FshKernelPlanList kernels = fsh_kernel_plans(lowering);
    int hazard_count = 0;
    FSH_EACH (kernel, kernels) {
        hazard_count += kernel->barriers.count;
        for (int i = 0; i < kernel->barriers.count; i++)
            g_hash_table_insert(barriers,
                                GINT_TO_POINTER(kernel->barriers.items[i].stmt->guard_number),
                                &kernel->barriers.items[i]);
        fsh_visit_stmts(kernel->kernel->body, show_barrier, &all);
        fsh_visit_stmts(kernel->kernel->body, note_call, &all);
    }
    FSH_EACH (function, program->functions) {
        all.function = function;
        fsh_visit_stmts(function->body, show_barrier, &all);
    }
    if (json_array_size(all.list) > 0) {
        fsh_table_print(all.table);
        fsh_say(reply, "`set drop.barrier N` and `run sim` show what goes wrong without one.");
    } else if (tensor && all.count > 0) {
        fsh_say(reply, "no barrier was placed for %s; `why sync` lists the %d that there %s",
                tensor->name, all.count, all.count == 1 ? "is" : "are");
    } else if (hazard_count > 0) {
        fsh_say(reply, "no barriers: `set` has removed the %d that the kernel needs", hazard_count);
    } else {
        fsh_say(reply, "no barriers: each thread reads only inputs and what it wrote itself");
    }
    fsh_reply_set(reply, "barriers", all.list);
}

typedef struct {
    FshArena *arena;
    const FshTensor *tensor;
    const FshProgram *program;
    FshIntList numbers;
} Predicates;

static bool computes(const FshStmt *stmt, const Predicates *found)
{
    return FSH_ANY(inner, stmt->body, computes(inner, found)) ||
           fsh_are_siblings(fsh_stmt_tensor(found->program, stmt), found->tensor);
}

static void find_predicate(FshStmt *stmt, void *data)
{
    Predicates *found = data;
    if (!fsh_is_predicate(found->program, stmt) || !computes(stmt, found))
        return;
    FSH_EACH (number, found->numbers)
        if (number == stmt->guard_number)
            return;
    FSH_PUSH(found->arena, found->numbers, stmt->guard_number);
}

static void show_numbers(FshReply *reply, const FshProgram *program, const FshTensorPlan *plan)
{
    Predicates found = {reply->arena, plan->tensor, program, {0}};
    fsh_visit_stmts(plan->kernel->kernel->body, find_predicate, &found);
    FshTextList phrases = {0};
    json_t *numbers = json_array();
    FSH_EACH (number, found.numbers) {
        FSH_PUSH(reply->arena, phrases, fsh_integer_text(reply->arena, number));
        json_array_append_new(numbers, json_integer(number));
    }
    if (phrases.count > 0)
        fsh_say(reply, "In `code` this is predicate %s; `set drop.predicate N` removes one.",
                fsh_enumerate(reply->arena, phrases));
    fsh_reply_set(reply, "predicates", numbers);
}

void fsh_view_why_predicate(FshReply *reply, const FshLowering *lowering, const FshTensor *tensor)
{
    FshArena *arena = reply->arena;
    const FshTensorPlan *plan = fsh_plan_of(lowering, tensor);
    json_t *predicates = json_array();
    FSH_EACH (predicate, plan->predicates) {
        if (fsh_is_constant(predicate.expr, true))
            continue;
        if (json_array_size(predicates) == 0)
            fsh_say(reply, "%s is computed only where:", tensor->name);
        const char *condition = fsh_expr_text(arena, predicate.expr);
        const char *reason = fsh_predicate_reason(arena, plan, predicate);
        fsh_say(reply, "  %s", condition);
        fsh_say_labelled(reply, "    ", reason);
        json_array_append_new(
            predicates,
            json_pack("{ss ss so so}", "condition", condition, "reason", reason, "axis",
                      fsh_named_axis_json(arena, predicate.axis), "statement",
                      fsh_statement_json(predicate.split ? predicate.split->origin : NULL)));
    }
    if (!plan->kernel)
        fsh_say(reply, "%s is an input: its reads are guarded by its consumers' predicates",
                tensor->name);
    else if (json_array_size(predicates) == 0)
        fsh_say_wrapped(reply,
                        fsh_arena_printf(arena,
                                         "%s needs no predicate: its loops and threads "
                                         "cover it exactly, and none writes an element twice",
                                         tensor->name));
    fsh_reply_set(reply, "tensor", json_string(tensor->name));
    fsh_reply_set(reply, "tests", predicates);
    if (plan->kernel)
        show_numbers(reply, fsh_lowering_program(lowering), plan);
}
