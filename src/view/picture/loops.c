/* The loop nest of the finished kernels, as a table: a row for each piece of work, buffer or
 * barrier in the order of the source, and to its left a tall cell for each loop around it. */
#include "kernel/effects.h"
#include "kernel/print_expr.h"
#include "view/code.h"
#include "view/picture/kernel_view.h"
#include "view/picture/sheet.h"
#include "view/picture/slides.h"

enum { MOST_UNFOLDED = 24, MOST_DEFINITION = 44, MOST_NAME = 30, MOST_BUFFERS = 72 };
enum { MOST_NAMES = 26, MOST_OPERATIONS = 20, MOST_ROOMY_DEPTH = 6 };

/* One appearance of a loop. */
typedef struct Box Box;
struct Box {
    Box *parent;
    const FshLoop *loop; /* in a kernel of fsh's */
    const FshStmt *stmt; /* the `for` in another. The kernel's own box has neither */
    int depth;
    int others; /* like it and next to it, for which it stands too */
    Box *stand_in;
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
    const bool *is_shown;        /* by tensor id */
    const FshKernelPlan *kernel; /* or NULL */
    bool folds; /* a run of work in one loop is one row, and registers are left out */
    Rows rows;
    Rows pending; /* they go in whatever the work before and after them has in common */
    Box *box;
    const Box *innermost_for;
    const FshTask *last_task;
    const FshProgram *program;
} Nest;

static void add_row(Nest *nest, Row row)
{
    row.box = nest->box;
    Row *last = nest->rows.count > 0 ? &FSH_LAST(nest->rows) : NULL;
    if (last && last->kind == BUFFER && row.kind == BUFFER && last->box == row.box &&
        last->buffers.items[0]->memory == row.buffers.items[0]->memory) {
        FSH_PUSH_ALL(nest->arena, last->buffers, row.buffers);
        return;
    }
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

static const char *steps_label(FshArena *arena, FshTensorList tensors)
{
    return fsh_arena_printf(
        arena, "%s %s", fsh_names_label(arena, tensors, MOST_NAMES),
        fsh_styled(arena, FSH_FAINT, fsh_operations_label(arena, tensors, MOST_OPERATIONS)));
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
    FSH_PUSH(arena, row.tensors, tensor);
    if (combined_types(task)) {
        row.kind = EXCHANGE;
        row.label = fsh_arena_printf(
            arena, "%s %s", nest->folds ? steps_label(arena, row.tensors) : row.label,
            fsh_styled(
                arena, FSH_ACCENTED,
                fsh_arena_printf(arena, "⇄ %s", fsh_types_text(arena, combined_types(task)))));
    }
    move_to(nest, task->plan->nest);
    if (!repeats_last_row(nest, &row))
        add_row(nest, row);
    nest->last_task = task;
}

/* In a kernel that is not fsh's, work is a statement that helps to compute a tensor. */
static void add_foreign_work(Nest *nest, const FshStmt *stmt)
{
    FshArena *arena = nest->arena;
    FshTensor *tensor = (FshTensor *)fsh_stmt_tensor(nest->program, stmt);
    const Row *last = nest->rows.count > 0 ? &FSH_LAST(nest->rows) : NULL;
    bool is_exchange = fsh_effects(stmt).together > FSH_THREAD_SCOPE;
    /* A constant is only where a sum or a guarded load starts from. */
    bool is_start = tensor && stmt->value && stmt->value->kind == FSH_EXPR_CONSTANT &&
                    stmt->kind == FSH_STMT_STORE &&
                    !(tensor->definition && tensor->definition->kind == FSH_FULL);
    if (!tensor || !nest->is_shown[tensor->id] || is_start ||
        (!stmt->target.buffer && !is_exchange) ||
        (last && last->box == nest->box && FSH_HAS(last->tensors, tensor) &&
         (last->kind == EXCHANGE || !is_exchange)))
        return;
    Row row = {.kind = is_exchange ? EXCHANGE : WORK,
               .label = fsh_definition_label(arena, tensor, MOST_DEFINITION)};
    FSH_PUSH(arena, row.tensors, tensor);
    if (is_exchange)
        row.label = fsh_arena_printf(
            arena, "%s %s", steps_label(arena, row.tensors),
            fsh_styled(
                arena, FSH_ACCENTED,
                fsh_arena_printf(arena, "⇄ %s", stmt->function ? stmt->function->name : "")));
    add_pending(nest);
    add_row(nest, row);
}

static void add_buffer(Nest *nest, FshBuffer *buffer)
{
    const FshTensor *tensor = fsh_buffer_tensor(nest->program, buffer);
    if (buffer->is_scalar || !fsh_has_own_elements(buffer) ||
        (nest->folds && buffer->memory == FSH_LOCAL) || (tensor && !nest->is_shown[tensor->id]))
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
    FshArena *arena = nest->arena;
    const char *name = fsh_is_grid_barrier(stmt) ? "grid barrier" : "barrier";
    const char *label = fsh_styled(
        arena, FSH_BOLD,
        stmt->guard_number ? fsh_arena_printf(arena, "%s %d", name, stmt->guard_number) : name);
    for (int i = 0; nest->kernel && i < nest->kernel->barriers.count; i++) {
        const FshBarrier *barrier = &nest->kernel->barriers.items[i];
        if (barrier->stmt == stmt)
            label = fsh_arena_printf(
                arena, "%s: %s %s", label,
                fsh_label_text(arena, fsh_stmt_tensor(nest->program, stmt)->name, MOST_NAME),
                reasons[barrier->hazard]);
    }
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
        if (stmt->kind == FSH_STMT_FOR && loop && nest->kernel) {
            move_to(nest, &loop->nest);
            open_box(nest, loop);
            add_body(nest, stmt->body);
        } else if (stmt->kind == FSH_STMT_FOR && !nest->kernel) {
            add_pending(nest);
            open_box(nest, NULL);
            nest->box->stmt = stmt;
            add_body(nest, stmt->body);
        } else if (stmt->kind == FSH_STMT_FOR || stmt->kind == FSH_STMT_IF) {
            add_block(nest, stmt->body);
        } else if (stmt->kind == FSH_STMT_DECLARE) {
            add_buffer(nest, stmt->target.buffer);
        } else if (fsh_is_barrier(stmt)) {
            add_barrier(nest, stmt);
        } else if (!nest->kernel) {
            add_foreign_work(nest, stmt);
        } else if (!fsh_effects(stmt).declares) {
            add_work(nest, stmt);
            name_instruction(nest, stmt);
        }
    }
}

/* Whether nothing but work lies in it. */
static bool is_innermost(const Box *box)
{
    if (box->loop)
        return FSH_ALL(child, box->loop->children, !child->loop);
    return FSH_ALL(stmt, box->stmt->body, stmt->body.count == 0);
}

static bool are_alike(const Box *a, const Box *b)
{
    if (!a->loop)
        return a->stmt->value == b->stmt->value && is_innermost(a) && is_innermost(b);
    return a->loop->type == b->loop->type && a->loop->extent == b->loop->extent &&
           (is_implicit(a->loop) || (is_innermost(a) && is_innermost(b)));
}

/* The box that `box` is drawn as: one round the row above, `above`, if that is like it. */
static Box *fold_box(Box *box, Box *above)
{
    if (!box->parent || box->stand_in)
        return box->parent ? box->stand_in : box;
    box->parent = fold_box(box->parent, above);
    while (above->depth > box->depth)
        above = above->parent;
    bool joins = above->parent == box->parent && are_alike(above, box);
    above->others += joins;
    return box->stand_in = joins ? above : box;
}

/* Neighbouring loops that are alike become one, and so does the work in one loop. */
static Rows fold_rows(FshArena *arena, Rows rows)
{
    Rows folded = {0};
    FSH_EACH (row, rows) {
        Row *last = folded.count > 0 ? &FSH_LAST(folded) : NULL;
        row.box = fold_box(row.box, last ? last->box : &(Box){0});
        if (last && last->box == row.box && last->kind == WORK && row.kind == WORK &&
            last->instruction == row.instruction)
            FSH_PUSH_ALL(arena, last->tensors, row.tensors);
        else
            FSH_PUSH(arena, folded, row);
    }
    return folded;
}

static Rows kernel_rows(const FshSubject *subject, const FshKernelView *kernel, bool folds)
{
    FshArena *arena = subject->arena;
    bool *is_shown = FSH_NEW_ARRAY(arena, bool, subject->fusion->tensors.count);
    FSH_EACH (tensor, kernel->tensors)
        is_shown[tensor->id] = true;
    Nest nest = {arena,
                 is_shown,
                 fsh_viewed_plan(subject, kernel),
                 folds,
                 .box = FSH_NEW(arena, Box),
                 .program = subject->program};
    FSH_EACH (buffer, kernel->code->shared)
        add_buffer(&nest, buffer);
    add_pending(&nest);
    add_body(&nest, kernel->code->body);
    return folds ? fold_rows(arena, nest.rows) : nest.rows;
}

static const char *index_label(FshArena *arena, const Box *box)
{
    const FshLoop *loop = box->loop;
    if (box->others > 0 && !(loop && is_implicit(loop)))
        return fsh_arena_printf(arena, "%d× for", box->others + 1);
    if (loop && (loop->type != FSH_SERIAL || !loop->variable))
        return fsh_parallel_type_name(loop->type);
    return fsh_label_text(arena, (loop ? loop->variable : box->stmt->variable)->name, MOST_NAME);
}

static FshSheetCell loop_cell(const FshPalette *palette, const Box *box, int most_extent)
{
    FshArena *arena = palette->subject->arena;
    const FshLoop *loop = box->loop;
    const char *extent =
        loop ? fsh_extent_label(arena, loop->extent, most_extent)
             : fsh_label_text(arena, fsh_expr_text(arena, box->stmt->value), FSH_LONG_EXTENT);
    FshSheetCell cell = {box->depth - 1,
                         fsh_arena_printf(arena, "%s < %s", index_label(arena, box), extent),
                         {FSH_RULE_PEN, FSH_PLAIN_CELL, .ink = FSH_CELL_INK},
                         .run = box};
    const FshAxis *axis = loop ? loop->members.items[0]
                               : *fsh_loop_axis(palette->subject->program, box->stmt->variable);
    if (axis && box->others == 0) {
        cell.label = fsh_named_label(palette, axis, cell.label);
        cell.style = fsh_cell_style(palette, axis);
    }
    return cell;
}

static const char *buffer_label(FshArena *arena, const FshBuffer *buffer, bool folds)
{
    const char *name = fsh_styled(arena, FSH_BOLD, fsh_label_text(arena, buffer->name, MOST_NAME));
    const char *text = fsh_arena_printf(arena, "%s %s[%" PRId64 "]", name,
                                        fsh_dtype_name(buffer->dtype), buffer->size);
    if (folds)
        return name;
    if (buffer->memory == FSH_SHARED)
        return fsh_arena_printf(arena, "%s at %" PRId64, text, buffer->offset);
    if (buffer->storage)
        return fsh_arena_printf(arena, "%s in %s", text,
                                fsh_label_text(arena, buffer->storage->name, MOST_NAME));
    return text;
}

static const char *row_label(FshArena *arena, const Row *row, bool folds)
{
    if (row->kind == BUFFER)
        return fsh_arena_printf(
            arena, "%s %s",
            fsh_styled(arena, FSH_FAINT,
                       row->buffers.items[0]->memory == FSH_SHARED ? "shared" : "registers"),
            fsh_label_list(arena,
                           FSH_COLLECT(FshTextList, arena, buffer, row->buffers,
                                       buffer_label(arena, buffer, folds)),
                           MOST_BUFFERS));
    const char *label = row->kind == WORK && folds ? steps_label(arena, row->tensors) : row->label;
    return row->instruction ? fsh_arena_printf(arena, "%s %s", label,
                                               fsh_styled(arena, FSH_ACCENTED, row->instruction))
                            : label;
}

static FshSceneList draw_rows(const FshPalette *palette, Rows rows, bool folds)
{
    static const FshBoxStyle styles[] = {
        [WORK] = {.fill = FSH_PANEL},
        [EXCHANGE] = {.fill = FSH_PANEL},
        [BUFFER] = {.pen = {FSH_RULE, 1, true}},
        [BARRIER] = {.fill = FSH_ACCENT, .ink = FSH_PLAIN_CELL},
    };
    FshArena *arena = palette->subject->arena;
    FshSheet sheet = {.arena = arena};
    bool is_tight = folds || FSH_ANY(row, rows, row.box->depth > MOST_ROOMY_DEPTH);
    FSH_EACH (row, rows) {
        fsh_add_row(&sheet,
                    row.tensors.count > 0 ? fsh_name_label(arena, row.tensors.items[0]) : NULL);
        for (const Box *box = row.box; box->parent; box = box->parent)
            fsh_add_cell(&sheet,
                         loop_cell(palette, box, is_tight ? FSH_SHORT_EXTENT : FSH_LONG_EXTENT));
        fsh_add_cell(&sheet, (FshSheetCell){row.box->depth, row_label(arena, &row, folds),
                                            styles[row.kind], .span = FSH_TO_THE_END});
    }
    return fsh_sheet_pieces(&sheet, palette->subject->room);
}

FshPicture *fsh_draw_loops(const FshSubject *subject)
{
    FshArena *arena = subject->arena;
    const FshPalette *palette = fsh_palette_new(subject, FSH_MODE_LOOP);
    FshPicture *picture = fsh_picture_new(subject, "The loop nest", FSH_MODE_LOOP);
    FshKernelViews kernels = fsh_kernel_views(palette);
    bool folds =
        fsh_viewed_tensor_count(kernels) > MOST_UNFOLDED && !fsh_has_named_tensors(subject);
    FSH_EACH (kernel, kernels) {
        if (!kernel->code || kernel->computed.count == 0)
            continue;
        const char *launch = fsh_arena_printf(
            arena, "%s: %s", fsh_label_text(arena, kernel->code->name, MOST_DEFINITION),
            fsh_launch_text(arena, kernel->code));
        fsh_add_section(picture, kernel, fsh_styled(arena, FSH_FAINT, launch),
                        draw_rows(palette, kernel_rows(subject, kernel, folds), folds));
    }
    fsh_explain(picture, fsh_hue(FSH_BLUE), NULL, "a loop around the rows to its right");
    fsh_explain(picture, NULL, "╌╌", "buffers");
    fsh_explain(picture, NULL, fsh_styled(arena, FSH_ITALIC, "32"), "a long extent, by its value");
    fsh_explain(picture, FSH_ACCENT, NULL, "a barrier");
    fsh_explain(picture, NULL, fsh_styled(arena, FSH_ACCENTED, "⇄"),
                "reduced across threads or blocks");
    if (folds)
        picture->remark = "Time runs down. Neighbouring loops that are alike share a box, "
                          "and their steps a row. Registers are left out.";
    return picture;
}
