#include "view/lowering/index_table.h"

#include "view/lowering/words.h"
#include "view/table.h"

typedef struct {
    FshReply *reply;
    const FshTensorPlan *plan;
    FshLoopList loops;
    int64_t *extents;
    int64_t *indices;
    bool is_data_dependent; /* the last expression read memory */
} Iteration;

static FshValue read_leaf(const FshExpr *leaf, void *data)
{
    Iteration *iteration = data;
    int64_t value = 0;
    iteration->is_data_dependent |= !leaf->is_stable;
    for (int i = 0; i < iteration->loops.count; i++) {
        const FshLoop *loop = iteration->loops.items[i];
        if (leaf->kind == FSH_EXPR_HARDWARE_INDEX
                ? loop->type == leaf->hardware
                : leaf->variable && loop->variable == leaf->variable)
            value = iteration->indices[i];
    }
    return fsh_value_cast((FshValue){FSH_I64, {value}}, leaf->dtype);
}

static const char *value_text(Iteration *iteration, const FshExpr *expr)
{
    iteration->is_data_dependent = false;
    int64_t value = fsh_expr_evaluate(expr, read_leaf, iteration).integer;
    return iteration->is_data_dependent ? "?" : fsh_integer_text(iteration->reply->arena, value);
}

static const char *append_access(Iteration *iteration, const char *text, FshAccess access)
{
    FshArena *arena = iteration->reply->arena;
    if (!access.index)
        return text;
    FshTextList coordinates = FSH_COLLECT(FshTextList, arena, coordinate, access.coordinates,
                                          value_text(iteration, coordinate));
    return fsh_arena_printf(
        arena, "%s%s%s[%s] at %s", text, *text ? "; " : "",
        fsh_buffer_tensor(iteration->plan->kernel->program, access.buffer)->name,
        fsh_join(arena, coordinates, ", "), value_text(iteration, access.index));
}

static bool is_in_bounds(Iteration *iteration)
{
    return !FSH_ANY(predicate, iteration->plan->predicates,
                    predicate.kind <= FSH_PREDICATE_SPARE_THREADS &&
                        !fsh_expr_evaluate(predicate.expr, read_leaf, iteration).integer);
}

static json_t *add_row(Iteration *iteration, FshTable *table, int64_t number)
{
    FshArena *arena = iteration->reply->arena;
    for (int i = iteration->loops.count - 1; i >= 0; i--) {
        iteration->indices[i] = number % iteration->extents[i];
        number /= iteration->extents[i];
    }
    json_t *loops = json_object();
    const char *indices = "";
    for (int i = 0; i < iteration->loops.count; i++) {
        const char *name = fsh_loop_index_text(iteration->loops.items[i]);
        json_object_set_new(loops, name, json_integer(iteration->indices[i]));
        indices = fsh_arena_printf(arena, "%s%s%*" PRId64, indices, i ? "  " : "",
                                   (int)strlen(name), iteration->indices[i]);
    }
    const FshTensorPlan *plan = iteration->plan;
    const char *written =
        append_access(iteration, "", (plan->global ? plan->global : plan->working)->written);
    const char *read = "";
    FSH_EACH (operand, plan->reads)
        read = append_access(iteration, read, operand->access);
    bool runs = is_in_bounds(iteration);
    fsh_table_row(table, indices, runs ? "yes" : "no", written, read);
    return json_pack("{so sb ss ss}", "loops", loops, "in_bounds", runs, "writes", written, "reads",
                     read);
}

void fsh_view_index_table(FshReply *reply, const FshTensorPlan *plan, int rows)
{
    FshArena *arena = reply->arena;
    int rank = plan->tensor->loop.count;
    Iteration iteration = {
        reply, plan, {0}, FSH_NEW_ARRAY(arena, int64_t, rank), FSH_NEW_ARRAY(arena, int64_t, rank),
        false};
    const char *heading = "";
    int64_t total = 1;
    for (int i = 0; i < rank; i++) {
        FshLoop *loop = plan->loops[i];
        if (!plan->traversal.slots[i] || loop->index->kind == FSH_SYM_INDEX_ZERO)
            continue;
        int64_t extent = fsh_loop_iterates(loop) ? fsh_size(loop->extent)
                                                 : plan->kernel->kernel->dims[loop->type];
        iteration.extents[iteration.loops.count] = extent;
        total = fsh_saturating_mul(total, extent);
        heading = fsh_arena_printf(arena, "%s%s%s", heading, *heading ? "  " : "",
                                   fsh_loop_index_text(loop));
        FSH_PUSH(arena, iteration.loops, loop);
    }
    FshTable *table = fsh_table_new(reply, heading, "in bounds", "writes", "reads", NULL);
    json_t *list = json_array();
    for (int64_t number = 0; number < total; number++) {
        if (number == (rows + 1) / 2 && total > rows) {
            fsh_table_row(table, "...", "", "", "");
            number = total - rows / 2;
        }
        if (number < total)
            json_array_append_new(list, add_row(&iteration, table, number));
    }
    fsh_table_print(table);
    fsh_reply_set(reply, "table", list);
}
