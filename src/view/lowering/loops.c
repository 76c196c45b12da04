/* `loops`: the loop nest, in the model's terms. */
#include "ir/op_text.h"
#include "view/lowering/words.h"
#include "view/table.h"

enum { MOST_LINES = 2 * FSH_SCREEN_ROWS };

typedef struct {
    FshReply *reply;
    FshTable *table;
    int lines;
    int most_lines;
} Nest;

static void add_line(Nest *nest, int depth, const char *text, const char *remark)
{
    if (nest->lines++ < nest->most_lines)
        fsh_table_row(nest->table,
                      fsh_arena_printf(nest->reply->arena, "%*s%s", 2 * depth, "", text), remark);
}

static const char *loop_text(FshArena *arena, const FshLoop *loop)
{
    const char *extent = fsh_scalar_text(arena, loop->extent);
    if (loop->index->kind == FSH_SYM_INDEX_ZERO)
        return loop->type == FSH_UNSWITCH ? "unswitch" : "once";
    if (loop->index->kind == FSH_SYM_INDEX_HARDWARE)
        return fsh_arena_printf(arena, "each %s < %s", fsh_loop_index_text(loop), extent);
    return fsh_arena_printf(arena, "%s %s < %s",
                            loop->type == FSH_SERIAL ? "for" : fsh_parallel_type_name(loop->type),
                            fsh_loop_index_text(loop), extent);
}

static const char *members_text(FshArena *arena, const FshLoop *loop)
{
    const char *text = fsh_axis_reference(arena, loop->members.items[0]);
    if (loop->members.count > 1)
        text = fsh_arena_printf(arena, loop->members.count > 2 ? "%s ... %s" : "%s, %s", text,
                                fsh_axis_reference(arena, FSH_LAST(loop->members)));
    FSH_EACH (member, loop->members)
        if (fsh_size(member->extent) != fsh_size(loop->extent))
            return fsh_arena_printf(arena, "%s, promoted to %s", text,
                                    fsh_axis_text(arena, loop->promoted));
    return text;
}

static json_t *show_children(Nest *nest, const FshLoop *parent)
{
    FshArena *arena = nest->reply->arena;
    json_t *children = json_array();
    FSH_EACH (child, parent->children) {
        const FshLoop *loop = child->loop;
        if (!loop) {
            const FshTensor *tensor = child->plan->tensor;
            const char *text = fsh_op_text(arena, tensor->definition);
            add_line(nest, parent->nest.depth, text, "");
            json_array_append_new(children,
                                  json_pack("{ss ss}", "tensor", tensor->name, "op", text));
            continue;
        }
        add_line(nest, parent->nest.depth, loop_text(arena, loop), members_text(arena, loop));
        json_array_append_new(children,
                              json_pack("{ss sI ss so so so}", "index", fsh_loop_index_text(loop),
                                        "extent", (json_int_t)fsh_size(loop->extent), "parallel",
                                        fsh_parallel_type_name(loop->type), "promoted",
                                        fsh_named_axis_json(arena, loop->promoted), "axes",
                                        fsh_axis_numbers_json(loop->members), "body",
                                        show_children(nest, loop)));
    }
    return children;
}

void fsh_view_loops(FshReply *reply, const FshLowering *lowering, bool whole)
{
    json_t *kernels = json_array();
    FshKernelPlanList plans = fsh_kernel_plans(lowering);
    FSH_EACH (plan, plans) {
        Nest nest = {reply, fsh_table_new(reply, "", "", NULL), 0, whole ? INT_MAX : MOST_LINES};
        json_array_append_new(kernels, json_pack("{ss so}", "name", plan->kernel->name, "body",
                                                 show_children(&nest, plan->root)));
        fsh_say_kernel(reply, lowering, plan);
        fsh_table_print(nest.table);
        if (nest.lines > nest.most_lines)
            fsh_say(reply, "... and %d more lines; `loops all` shows them",
                    nest.lines - nest.most_lines);
    }
    if (plans.count == 0)
        fsh_say(reply, "no loops: every output is an input");
    fsh_reply_set(reply, "kernels", kernels);
}
