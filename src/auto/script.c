/* Turns choices about axes into statements about positions. */
#include "auto/script.h"

void fsh_write(FshScript *script, FshStep step)
{
    FshScriptLine line = {fsh_step_copy(script->arena, &step), script->next_reason};
    script->next_reason = NULL;
    if (!script->error && script->apply(script->data, line.step, &script->error))
        FSH_PUSH(script->arena, script->lines, line);
}

void fsh_write_choice(FshScript *script, FshStepKind kind, const FshTensor *tensor, int choice)
{
    fsh_write(script, (FshStep){kind, tensor->name, .choice = choice});
}

void fsh_because(FshScript *script, const char *format, ...)
{
    FSH_FORMATTED(text, format);
    script->next_reason = fsh_arena_strdup(script->arena, text);
}

void fsh_remark(FshScript *script, const char *format, ...)
{
    FSH_FORMATTED(text, format);
    FSH_PUSH(script->arena, script->lines,
             (FshScriptLine){NULL, fsh_arena_strdup(script->arena, text)});
}

/* NAME_suffix, with a number after it if that is taken. */
static const char *fresh_name(FshScript *script, const FshTensor *tensor, const char *suffix)
{
    const char *stem = fsh_arena_printf(script->arena, "%s_%s", tensor->name, suffix);
    const char *name = stem;
    for (int number = 2; g_hash_table_contains(script->fusion->names, name); number++)
        name = fsh_arena_printf(script->arena, "%s%d", stem, number);
    return name;
}

FshTensor *fsh_write_cache(FshScript *script, FshStepKind kind, const FshTensor *tensor,
                           FshOpList consumers, const char *suffix)
{
    if (script->error)
        return NULL;
    const char *name = fresh_name(script, tensor, suffix);
    FshStep step = {kind, tensor->name, .results = {&name, 1, 0}};
    FSH_EACH (op, consumers)
        FSH_PUSH(script->arena, step.names, op->outputs.items[0]->name);
    fsh_write(script, step);
    return script->error ? NULL : fsh_fusion_find(script->fusion, name).tensor;
}

void fsh_write_fold(FshScript *script, const FshTensor *tensor, FshTensorList sources)
{
    if (script->error)
        return;
    const char *name = fresh_name(script, tensor, "folded");
    fsh_write(script, (FshStep){FSH_STEP_FOLD, tensor->name, .results = {&name, 1, 0},
                                .names = fsh_tensor_names(script->arena, sources)});
}

FshOp *fsh_write_online(FshScript *script, const FshTensor *sum)
{
    if (script->error)
        return NULL;
    const char *names[] = {fresh_name(script, sum, "peak"), fresh_name(script, sum, "online")};
    fsh_write(script, (FshStep){FSH_STEP_ONLINE, sum->name, .results = {names, 2, 0}});
    return script->error ? NULL : fsh_fusion_find(script->fusion, names[0]).tensor->definition;
}

void fsh_write_rfactor(FshScript *script, const FshOp *op, FshAxisList axes)
{
    FshStep step = {FSH_STEP_RFACTOR, .tensor = op->outputs.items[0]->name};
    if (op->outputs.count > 1)
        step.names = fsh_tensor_names(script->arena, op->outputs);
    FSH_EACH (result, op->outputs)
        FSH_PUSH(script->arena, step.results, fresh_name(script, result, "part"));
    FSH_EACH (axis, axes)
        FSH_PUSH(script->arena, step.numbers, fsh_loop_position(axis));
    fsh_write(script, step);
}

FshAxis *fsh_write_merge_pair(FshScript *script, FshAxis *outer, FshAxis *inner)
{
    if (!outer || !inner)
        return outer ? outer : inner;
    const FshTensor *tensor = outer->tensor;
    int first = fsh_loop_position(outer);
    int second = fsh_loop_position(inner);
    fsh_write(script, fsh_merge_step(script->arena, tensor->name, first, second));
    return script->error ? NULL : tensor->loop.items[MIN(first, second)];
}

FshAxis *fsh_write_merge(FshScript *script, FshAxisList axes)
{
    FshAxis *merged = NULL;
    FSH_EACH (axis, axes)
        merged = fsh_write_merge_pair(script, merged, axis);
    return merged;
}

static FshAxis *skip_split(FshScript *script)
{
    script->next_reason = NULL;
    return NULL;
}

static FshAxis *write_split(FshScript *script, FshAxis **axis, int64_t factor, bool is_outer)
{
    if (!*axis)
        return skip_split(script);
    const FshTensor *tensor = (*axis)->tensor;
    int at = fsh_loop_position(*axis);
    fsh_write(script,
              (FshStep){FSH_STEP_SPLIT, tensor->name, FSH_NUMBERS(at, factor), .choice = is_outer});
    *axis = script->error ? NULL : tensor->loop.items[at + is_outer];
    return script->error ? NULL : tensor->loop.items[at + !is_outer];
}

FshAxis *fsh_write_split(FshScript *script, FshAxis **axis, int64_t factor)
{
    return factor == 1 ? skip_split(script) : write_split(script, axis, factor, false);
}

FshAxis *fsh_write_outer_split(FshScript *script, FshAxis **axis, int64_t factor)
{
    return factor == 1 ? skip_split(script) : write_split(script, axis, factor, true);
}

FshAxis *fsh_write_unswitch_split(FshScript *script, FshAxis **axis)
{
    fsh_because(script, "one bounds test for all that lies inside");
    return write_split(script, axis, 1, false);
}

void fsh_write_parallelize(FshScript *script, const FshAxis *axis, FshParallelType type)
{
    if (axis && axis->parallel != type)
        fsh_write(script, (FshStep){FSH_STEP_PARALLELIZE, axis->tensor->name,
                                    FSH_NUMBERS(fsh_loop_position(axis)), .choice = type});
}

/* `reorder` fills the gaps with the other axes in their order, so a loop that is to stay where it
 * is must be named if one that goes to the end comes before it. */
static bool follows_unlisted(const FshLoopChoice *loops, int count, int position)
{
    int listed = 0;
    for (int i = 0; i < count; i++)
        listed += loops[i].axis && fsh_loop_position(loops[i].axis) < position;
    return listed < position;
}

void fsh_write_nest(FshScript *script, const FshLoopChoice *loops, int count)
{
    FshStep step = {.kind = FSH_STEP_REORDER};
    for (int i = 0, to = 0; i < count; i++) {
        if (!loops[i].axis)
            continue;
        step.tensor = loops[i].axis->tensor->name;
        int from = fsh_loop_position(loops[i].axis);
        if (from != to || follows_unlisted(loops, count, from)) {
            FSH_PUSH(script->arena, step.numbers, from);
            FSH_PUSH(script->arena, step.numbers, to);
        }
        to++;
    }
    if (step.numbers.count > 0)
        fsh_write(script, step);
    for (int i = 0; i < count; i++)
        fsh_write_parallelize(script, loops[i].axis, loops[i].type);
}
