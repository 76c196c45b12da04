/* The loop nest of the finished kernels, as a table: a row for each piece of work, buffer or
 * barrier in the order of the source, and to its left a tall cell for each loop around it. */
#include "kernel/effects.h"
#include "lower/plan.h"
#include "view/code.h"
#include "view/picture/cells.h"

enum { MOST_UNFOLDED = 24, MOST_ROWS = 100, MOST_DEFINITION = 44, MOST_NAME = 30 };
enum { BUFFERS_WIDTH = 560, MOST_BUFFERS = 8 };

/* One appearance of a loop. */
typedef struct Box Box;
struct Box {
    Box *parent;
    const FshLoop *loop; /* NULL for the kernel */
    int depth;
    int rows;
    bool is_drawn;
};

typedef enum { WORK, EXCHANGE, BUFFER, BARRIER } RowKind;

typedef struct {
    Box *box;
    RowKind kind;
    const char *label;
    const char *instruction; /* if the work is done by a notable one */
    FshTensorList tensors;   /* that a row of work computes */
    FshBufferList buffers;   /* all in one kind of memory */
} Row;
typedef FSH_LIST(Row) Rows;

typedef struct {
    FshArena *arena;
    const bool *is_shown; /* by tensor id */
    const FshKernelPlan *kernel;
    bool folds; /* a run of work in one loop is one row */
    Rows rows;
    Rows pending; /* they go in whatever the work before and after them has in common */
    Box *box;
    const Box *innermost_for;
    const FshTask *last_task;
    const FshProgram *program;
} Nest;

static bool joins(const Nest *nest, const Row *last, const Row *row)
{
    if (last->box != row->box || last->kind != row->kind)
        return false;
    return row->kind == BUFFER ? last->buffers.items[0]->memory == row->buffers.items[0]->memory
                               : row->kind == WORK && nest->folds;
}

static void add_row(Nest *nest, Row row)
{
    row.box = nest->box;
    Row *last = nest->rows.count > 0 ? &FSH_LAST(nest->rows) : NULL;
    if (last && joins(nest, last, &row)) {
        FSH_PUSH_ALL(nest->arena, last->tensors, row.tensors);
        FSH_PUSH_ALL(nest->arena, last->buffers, row.buffers);
        return;
    }
    for (Box *box = row.box; box; box = box->parent)
        box->rows++;
    FSH_PUSH(nest->arena, nest->rows, row);
}

static void add_pending(Nest *nest)
{
    FSH_EACH (row, nest->pending) {
        add_row(nest, row);
        nest->last_task = NULL;
    }
    nest->pending.count = 0;
}

static void open_box(Nest *nest, const FshLoop *loop)
{
    Box *box = FSH_NEW(nest->arena, Box);
    *box = (Box){.parent = nest->box, .loop = loop, .depth = nest->box->depth + 1};
    nest->box = box;
}

/* Threads, blocks and vectors have no `for`. */
static bool is_implicit(const FshLoop *loop)
{
    return loop->members.count > 0 && loop->promoted->kind != FSH_AXIS_BROADCAST &&
           (loop->type == FSH_VECTORIZE || loop->type == FSH_BULK ||
            fsh_is_hardware_type(loop->type));
}

/* The boxes of implicit loops open and close as the work needs. */
static void move_to(Nest *nest, const FshNest *place)
{
    FshLoopList path = {0}; /* innermost first */
    for (FshLoop *loop = place->parent; loop && loop != nest->innermost_for->loop;
         loop = loop->nest.parent)
        if (is_implicit(loop))
            FSH_PUSH(nest->arena, path, loop);
    for (const Box *box = nest->innermost_for; box; box = box->parent)
        for (int i = 0; i < path.count; i++)
            if (path.items[i] == box->loop)
                path.count = i;

    g_assert(nest->box && nest->innermost_for);
    int kept = nest->box->depth - nest->innermost_for->depth;
    for (Box *box = nest->box; box != nest->innermost_for; box = box->parent) {
        int level = box->depth - nest->innermost_for->depth;
        if (level > path.count || path.items[path.count - level] != box->loop) {
            kept = level - 1;
            nest->box = box->parent;
        }
    }
    add_pending(nest);
    for (int i = path.count - 1 - kept; i >= 0; i--)
        open_box(nest, path.items[i]);
}

static FshTypeSet combined_types(const FshTask *task)
{
    return task->plan->reduced_types & (task->kind == FSH_TASK_FINISH        ? FSH_THREAD_TYPES
                                        : task->kind == FSH_TASK_FINISH_GRID ? FSH_BLOCK_TYPES
                                                                             : 0);
}

/* A reduction with no serial part is all in its exchange. */
static bool is_own_work(const FshTask *task)
{
    const FshTensorPlan *plan = task->plan;
    bool is_serial = !plan->reduced_types;
    for (int i = 0; i < plan->tensor->loop.count; i++)
        is_serial |= plan->tensor->loop.items[i]->kind == FSH_AXIS_REDUCTION &&
                     !fsh_is_hardware_type(plan->loops[i]->type);
    return is_serial && (task->kind == FSH_TASK_COMPUTE || task->kind == FSH_TASK_ACCUMULATE);
}

/* A vector's ragged end is the same work again. */
static bool repeats_last_row(const Nest *nest, const Row *row)
{
    const Row *last = nest->rows.count > 0 ? &FSH_LAST(nest->rows) : NULL;
    return last && last->kind == row->kind && FSH_LAST(last->tensors) == row->tensors.items[0] &&
           last->box->loop == nest->box->loop && last->box->parent == nest->box->parent;
}

static void name_instruction(Nest *nest, const FshStmt *stmt)
{
    const char *name = stmt->kind == FSH_STMT_MMA           ? "mma.sync"
                       : stmt->kind == FSH_STMT_LOAD_MATRIX ? "ldmatrix"
                       : stmt->is_async                     ? "cp.async"
                                                            : NULL;
    if (name && fsh_task_of(nest->program, stmt) &&
        fsh_task_of(nest->program, stmt) == nest->last_task)
        FSH_LAST(nest->rows).instruction = name;
}

static void add_work(Nest *nest, const FshStmt *stmt)
{
    FshArena *arena = nest->arena;
    const FshTask *task = fsh_task_of(nest->program, stmt);
    const FshTask *last = nest->last_task;
    if (!task || !nest->is_shown[task->plan->tensor->id] ||
        (last && last->plan == task->plan && last->kind == task->kind) ||
        (!combined_types(task) && !is_own_work(task)))
        return;
    FshTensor *tensor = (FshTensor *)task->plan->tensor;
    Row row = {.kind = WORK, .label = fsh_definition_label(arena, tensor, MOST_DEFINITION)};
    if (combined_types(task)) {
        row.kind = EXCHANGE;
        row.label = fsh_arena_printf(
            arena, "%s %s", row.label,
            fsh_accented(arena, fsh_arena_printf(arena, "⇄ %s",
                                                 fsh_types_text(arena, combined_types(task)))));
    }
    FSH_PUSH(arena, row.tensors, tensor);
    move_to(nest, task->plan->nest);
    if (!repeats_last_row(nest, &row))
        add_row(nest, row);
    nest->last_task = task;
}

static void add_buffer(Nest *nest, FshBuffer *buffer)
{
    const FshTensor *tensor = fsh_buffer_tensor(nest->program, buffer);
    if (buffer->is_scalar || (tensor && !nest->is_shown[tensor->id]))
        return;
    Row row = {.kind = BUFFER};
    FSH_PUSH(nest->arena, row.buffers, buffer);
    FSH_PUSH(nest->arena, nest->pending, row);
}

static void add_barrier(Nest *nest, const FshStmt *stmt)
{
    static const char *const reasons[] = {
        [FSH_HAZARD_READ_AFTER_WRITE] = "is written before it is read",
        [FSH_HAZARD_WRITE_AFTER_READ] = "is read before it is written again",
        [FSH_HAZARD_CIRCULAR] = "moves on a stage",
    };
    const char *label =
        fsh_arena_printf(nest->arena, "<B>%sbarrier %d</B>",
                         fsh_is_grid_barrier(stmt) ? "grid " : "", stmt->guard_number);
    FSH_EACH (barrier, nest->kernel->barriers)
        if (barrier.stmt == stmt)
            label = fsh_arena_printf(
                nest->arena, "%s: %s %s", label,
                fsh_label_text(nest->arena, fsh_stmt_tensor(nest->program, stmt)->name, MOST_NAME),
                reasons[barrier.hazard]);
    FSH_PUSH(nest->arena, nest->pending, (Row){.kind = BARRIER, .label = label});
}

static void add_block(Nest *nest, FshBlock block);

static void add_body(Nest *nest, FshBlock body)
{
    const Box *outer_for = nest->innermost_for;
    Box *box = nest->box;
    nest->innermost_for = box;
    nest->last_task = NULL;
    add_block(nest, body);
    nest->box = box;
    add_pending(nest);
    nest->box = box->parent;
    nest->innermost_for = outer_for;
    nest->last_task = NULL;
}

/* Of an `if` with two sides, the first shows all the work. */
static void add_block(Nest *nest, FshBlock block)
{
    FSH_EACH (stmt, block) {
        const FshLoop *loop = fsh_loop_of(nest->program, stmt);
        if (stmt->kind == FSH_STMT_FOR && loop) {
            move_to(nest, &loop->nest);
            open_box(nest, loop);
            add_body(nest, stmt->body);
        } else if (stmt->kind == FSH_STMT_FOR || stmt->kind == FSH_STMT_IF) {
            add_block(nest, stmt->body);
        } else if (stmt->kind == FSH_STMT_DECLARE) {
            add_buffer(nest, stmt->target.buffer);
        } else if (fsh_is_barrier(stmt)) {
            add_barrier(nest, stmt);
        } else if (!fsh_effects(stmt).declares) {
            add_work(nest, stmt);
            name_instruction(nest, stmt);
        }
    }
}

static Rows kernel_rows(FshArena *arena, const FshKernelPlan *kernel, const bool *is_shown,
                        bool folds)
{
    Nest nest = {
        arena, is_shown, kernel, folds, .box = FSH_NEW(arena, Box), .program = kernel->program};
    FSH_EACH (buffer, kernel->kernel->shared)
        add_buffer(&nest, buffer);
    add_pending(&nest);
    add_body(&nest, kernel->kernel->body);
    return nest.rows;
}

static void draw_boxes(FshCanvas *canvas, const FshPalette *palette, Box *box)
{
    if (!box->loop || box->is_drawn)
        return;
    draw_boxes(canvas, palette, box->parent);
    box->is_drawn = true;
    const FshLoop *loop = box->loop;
    const char *extent = fsh_extent_label(canvas->arena, loop->extent);
    const char *label = NULL;
    if (loop->type == FSH_SERIAL && loop->variable)
        label = fsh_arena_printf(canvas->arena, "%s &lt; %s", loop->variable->name, extent);
    else
        label = fsh_arena_printf(canvas->arena, "%s &lt; %s", fsh_parallel_type_name(loop->type),
                                 extent);
    fsh_draw_cell(canvas, palette, loop->members.items[0],
                  (FshCell){.markup = label, .rows = box->rows});
}

static const char *buffer_label(FshArena *arena, const FshBuffer *buffer)
{
    const char *text = fsh_arena_printf(arena, "<B>%s</B> %s[%" PRId64 "&#93;",
                                        fsh_label_text(arena, buffer->name, MOST_NAME),
                                        fsh_dtype_name(buffer->dtype), buffer->size);
    if (buffer->memory == FSH_SHARED)
        return fsh_arena_printf(arena, "%s at %" PRId64, text, buffer->offset);
    if (buffer->storage)
        return fsh_arena_printf(arena, "%s in %s", text,
                                fsh_label_text(arena, buffer->storage->name, MOST_NAME));
    return text;
}

static const char *buffers_label(FshArena *arena, FshBufferList buffers)
{
    const char *label =
        fsh_faint(arena, buffers.items[0]->memory == FSH_SHARED ? "shared" : "registers");
    int width = 0;
    for (int i = 0; i < MIN(buffers.count, MOST_BUFFERS); i++) {
        const char *next = buffer_label(arena, buffers.items[i]);
        bool wraps = i > 0 && width + fsh_label_width(next) > BUFFERS_WIDTH;
        width = (wraps ? 0 : width) + fsh_label_width(next);
        label = fsh_arena_printf(arena, "%s%s%s %s", label, i > 0 ? "," : "",
                                 wraps ? "<BR ALIGN=\"LEFT\"/>     " : "", next);
    }
    if (buffers.count > MOST_BUFFERS)
        label = fsh_arena_printf(arena, "%s +%d", label, buffers.count - MOST_BUFFERS);
    return fsh_arena_printf(arena, "%s<BR ALIGN=\"LEFT\"/>", label);
}

static const char *row_label(FshArena *arena, const Row *row)
{
    if (row->kind == BUFFER)
        return buffers_label(arena, row->buffers);
    if (row->tensors.count == 1 && row->instruction)
        return fsh_arena_printf(arena, "%s %s", row->label, fsh_faint(arena, row->instruction));
    if (row->tensors.count <= 1)
        return row->label;
    if (row->tensors.count == 2)
        return fsh_class_names(arena, row->tensors, 2);
    return fsh_arena_printf(
        arena, "<B>%s</B> … <B>%s</B> %s",
        fsh_label_text(arena, row->tensors.items[0]->name, MOST_NAME),
        fsh_label_text(arena, FSH_LAST(row->tensors)->name, MOST_NAME),
        fsh_faint(arena, fsh_arena_printf(arena, "%d steps", row->tensors.count)));
}

static void draw_kernel(FshCanvas *canvas, const FshPalette *palette, const FshKernel *kernel,
                        Rows rows)
{
    static const char *const styles[] = {
        [WORK] = "BGCOLOR=\"" FSH_PANEL "\"",
        [EXCHANGE] = "BGCOLOR=\"" FSH_PANEL "\"",
        [BUFFER] = "BORDER=\"1\" STYLE=\"DASHED\" COLOR=\"" FSH_RULE "\"",
        [BARRIER] = "BGCOLOR=\"" FSH_ACCENT "\"",
    };
    int columns = 1;
    FSH_EACH (row, rows)
        columns = MAX(columns, row.box->depth + 1);
    fsh_draw(canvas,
             "{ subgraph cluster_%d { pencolor=transparent label=\"\" %s [label=<" FSH_TABLE
             "<TR><TD ALIGN=\"LEFT\" COLSPAN=\"%d\"><B>%s</B>  %s</TD></TR>\n",
             canvas->serial++, kernel->name, columns, kernel->name,
             fsh_faint(canvas->arena, fsh_launch_text(canvas->arena, kernel)));
    FSH_EACH (row, rows) {
        fsh_draw(canvas, "<TR>");
        draw_boxes(canvas, palette, row.box);
        fsh_draw(canvas,
                 "<TD ALIGN=\"LEFT\" COLSPAN=\"%d\" %s><FONT COLOR=\"%s\">%s</FONT></TD></TR>\n",
                 columns - row.box->depth, styles[row.kind],
                 row.kind == BARRIER ? FSH_PLAIN_CELL : FSH_INK, row_label(canvas->arena, &row));
    }
    fsh_draw(canvas, "</TABLE>>] } }\n");
}

const char *fsh_draw_loops(const FshSubject *subject, const FshLowering *lowering, GError **error)
{
    FshArena *arena = subject->arena;
    const FshPalette *palette = fsh_palette_new(subject, FSH_MODE_LOOP);
    FshTensorList tensors = fsh_subject_tensors(subject, palette->graph);
    bool *is_shown = FSH_NEW_ARRAY(arena, bool, subject->fusion->tensors.count);
    FSH_EACH (tensor, tensors)
        is_shown[tensor->id] = true;

    FshHeading heading = {"The loop nest", .attributes = "pack=12 packmode=\"array_it2\""};
    fsh_explain(arena, &heading, fsh_fill(0), FSH_SWATCH, "a loop around the rows to its right");
    fsh_explain(arena, &heading, FSH_FAINT_INK, "╌╌", "buffers");
    fsh_explain(arena, &heading, FSH_ACCENT, FSH_SWATCH, "a barrier");
    fsh_explain(arena, &heading, FSH_ACCENT, "⇄", "reduced across threads or blocks");
    FshCanvas *canvas = fsh_canvas_new(arena, &heading);
    bool folds = tensors.count > MOST_UNFOLDED && subject->tensors.count == 0;
    int row_count = 0;
    FshKernelPlanList kernels = fsh_kernel_plans(lowering);
    FSH_EACH (kernel, kernels) {
        Rows rows = kernel_rows(arena, kernel, is_shown, folds);
        row_count += rows.count;
        if (!fsh_check_picture_size(row_count, MOST_ROWS, "rows", FSH_LAST(tensors), error))
            return NULL;
        if (rows.count > 0)
            draw_kernel(canvas, palette, kernel->kernel, rows);
    }
    return fsh_canvas_finish(canvas);
}
