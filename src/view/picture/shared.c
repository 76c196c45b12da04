/* Shared memory as offset against time, with a box for each buffer. */
#include "kernel/print.h"
#include "kernel/walk.h"
#include "view/picture/kernel_view.h"
#include "view/picture/slides.h"

enum { PLOT_WIDTH = 520, PLOT_HEIGHT = 240, LEAST_STEP = 12, LEAST_HEIGHT = 24, MOST_NAME = 30 };
enum { LEFT_MARGIN = 80, TOP_MARGIN = 30, TICK = 5 };

typedef struct {
    const FshBuffer *buffer;
    int64_t spans[2][2]; /* in time, then in bytes: from, and up to */
    int lines[2];        /* of its first and last use */
    const char *label;
} Tenant;
typedef FSH_LIST(Tenant) Tenants;

enum { TIME, BYTES };

/* Proportional, except that each buffer has room for its label. */
typedef struct {
    FSH_LIST(int64_t) marks;
    double *places;
} Scale;

FSH_DEFINE_ORDER(compare_marks, int64_t, mark, mark)

static double place_of(const Scale *scale, int64_t mark)
{
    const int64_t *found =
        bsearch(&mark, scale->marks.items, scale->marks.count, sizeof mark, compare_marks);
    return scale->places[found - scale->marks.items];
}

static Scale scale_of(FshArena *arena, Tenants tenants, int direction)
{
    FSH_LIST(int64_t) all = {0};
    FSH_PUSH(arena, all, direction == BYTES ? 0 : tenants.items[0].spans[TIME][0]);
    FSH_EACH (tenant, tenants)
        for (int end = 0; end < 2; end++)
            FSH_PUSH(arena, all, tenant.spans[direction][end]);
    qsort(all.items, all.count, sizeof *all.items, compare_marks);
    Scale scale = {.places = FSH_NEW_ARRAY(arena, double, all.count)};
    double unit = (direction == TIME ? PLOT_WIDTH : PLOT_HEIGHT) /
                  (double)MAX(FSH_LAST(all) - all.items[0], 1);
    FSH_PUSH(arena, scale.marks, all.items[0]);
    FSH_EACH (mark, all) {
        if (mark == FSH_LAST(scale.marks))
            continue;
        double step = (double)(mark - FSH_LAST(scale.marks)) * unit;
        double place = scale.places[scale.marks.count - 1] +
                       MAX(step, direction == TIME ? LEAST_STEP : LEAST_HEIGHT);
        FSH_EACH (tenant, tenants)
            if (direction == TIME && tenant.spans[TIME][1] == mark)
                place = MAX(place, place_of(&scale, tenant.spans[TIME][0]) +
                                       fsh_cell_width(tenant.label) + 2);
        scale.places[scale.marks.count] = place;
        FSH_PUSH(arena, scale.marks, mark);
    }
    return scale;
}

static void draw_axes(FshScene *scene, const Scale *bytes, FshPlanePoint origin, double width)
{
    FshArena *arena = scene->arena;
    double y = origin.y;
    for (int i = 0; i < bytes->marks.count; i++) {
        const char *label = fsh_integer_text(arena, bytes->marks.items[i]);
        y = origin.y - bytes->places[i];
        fsh_put_straight(scene, (FshPlanePoint){origin.x - TICK, y}, (FshPlanePoint){origin.x, y},
                         FSH_THIN_PEN);
        fsh_put_label(scene, (FshPlanePoint){origin.x - 2 * TICK - fsh_label_width(label), y},
                      label, NULL);
    }
    fsh_put_label(
        scene, (FshPlanePoint){origin.x - 2 * TICK - fsh_label_width("byte"), y - FSH_LINE_HEIGHT},
        fsh_styled(arena, FSH_FAINT, "byte"), NULL);
    fsh_put_straight(scene, origin, (FshPlanePoint){origin.x, y}, FSH_THIN_PEN);
    fsh_put_straight(scene, origin, (FshPlanePoint){origin.x + width, origin.y}, FSH_THIN_PEN);
    fsh_put_label(
        scene,
        (FshPlanePoint){origin.x + width - fsh_label_width("time →"), origin.y + FSH_TYPE_SIZE},
        fsh_styled(arena, FSH_FAINT, "time →"), NULL);
}

static bool overlap(const int64_t *a, const int64_t *b)
{
    return a[0] < b[1] && b[0] < a[1];
}

static const char *fill_of(const FshSubject *subject, const FshBuffer *buffer)
{
    const FshTensor *held = fsh_buffer_tensor(subject->program, buffer);
    bool is_in_focus = subject->tensors.count + subject->axes.count == 0 ||
                       FSH_HAS(subject->tensors, held) ||
                       FSH_ANY(axis, subject->axes, axis->tensor && axis->tensor == held);
    return !is_in_focus ? FSH_PLAIN_CELL : fsh_hue(held ? FSH_CYAN : FSH_YELLOW);
}

/* A buffer whose bytes an earlier one still holds cannot have a box of its own. It gets an outline,
 * and a line under the plot. */
static FshScene *draw_plot(const FshSubject *subject, Tenants tenants)
{
    FshArena *arena = subject->arena;
    Scale time = scale_of(arena, tenants, TIME);
    Scale bytes = scale_of(arena, tenants, BYTES);
    FshScene *scene = fsh_scene_new(arena);
    FshPlanePoint origin = {LEFT_MARGIN, TOP_MARGIN + bytes.places[bytes.marks.count - 1]};
    draw_axes(scene, &bytes, origin, time.places[time.marks.count - 1]);
    for (int i = 0; i < tenants.count; i++) {
        const Tenant *tenant = &tenants.items[i];
        double left = place_of(&time, tenant->spans[TIME][0]);
        double high = place_of(&bytes, tenant->spans[BYTES][1]);
        FshRectangle box = {origin.x + left + 1, origin.y - high + 1,
                            place_of(&time, tenant->spans[TIME][1]) - left - 2,
                            high - place_of(&bytes, tenant->spans[BYTES][0]) - 2};
        Tenants earlier = {tenants.items, i, 0};
        if (!FSH_ANY(other, earlier,
                     overlap(other.spans[TIME], tenant->spans[TIME]) &&
                         overlap(other.spans[BYTES], tenant->spans[BYTES]))) {
            fsh_put_cell(scene, box, tenant->label,
                         (FshBoxStyle){{FSH_FAINT_INK, 1, false},
                                       fill_of(subject, tenant->buffer),
                                       .ink = FSH_CELL_INK});
            continue;
        }
        fsh_put_box(scene, box, (FshBoxStyle){.pen = {FSH_ACCENT, 2, true}});
        fsh_put_label(scene, (FshPlanePoint){0, scene->size.y + FSH_TYPE_SIZE},
                      fsh_arena_printf(arena, "%s %s",
                                       fsh_styled(arena, FSH_ACCENTED, "╌╌ over a live buffer:"),
                                       tenant->label),
                      NULL);
    }
    return scene;
}

static const char *label_of(const FshSubject *subject, const Tenant *tenant)
{
    FshArena *arena = subject->arena;
    const FshTensor *tensor = fsh_buffer_tensor(subject->program, tenant->buffer);
    const char *text = fsh_arena_printf(
        arena, "%s %" PRId64 " bytes",
        fsh_styled(arena, FSH_BOLD, fsh_label_text(arena, tenant->buffer->name, MOST_NAME)),
        tenant->spans[BYTES][1] - tenant->spans[BYTES][0]);
    if (tensor && tensor->stages > 1)
        text = fsh_arena_printf(arena, "%s, %d stages", text, tensor->stages);
    const int *lines = tenant->lines;
    return lines[0] == lines[1]
               ? fsh_arena_printf(arena, "%s, line %d", text, lines[0])
               : fsh_arena_printf(arena, "%s, lines %d–%d", text, lines[0], lines[1]);
}

typedef struct {
    Tenant *tenant;
    int line;
} Use;

static void note_access(FshAccess access, bool is_write G_GNUC_UNUSED, void *data)
{
    Use *use = data;
    int *lines = use->tenant->lines;
    if (access.buffer != use->tenant->buffer &&
        (fsh_has_own_elements(access.buffer) || access.buffer->storage != use->tenant->buffer))
        return;
    lines[0] = lines[0] ? lines[0] : use->line;
    lines[1] = use->line;
}

/* What a function does counts at the line that calls it. */
static void note_within(FshStmt *stmt, void *use)
{
    if (stmt->kind != FSH_STMT_DECLARE)
        fsh_visit_accesses(stmt, note_access, use);
    if (stmt->function)
        fsh_visit_stmts(stmt->function->body, note_within, use);
}

static void note_statement(FshStmt *stmt, void *tenant)
{
    note_within(stmt, &(Use){tenant, stmt->position.line});
}

/* fsh's planner knows when each lives. In another kernel it is from its first line to its last. */
static Tenants tenants_of(const FshSubject *subject, const FshKernel *code,
                          const FshKernelPlan *plan)
{
    Tenants tenants = {0};
    for (int i = 0; i < code->shared.count; i++) {
        const FshBuffer *buffer = code->shared.items[i];
        Tenant tenant = {
            buffer, .spans[BYTES] = {buffer->offset, buffer->offset + fsh_buffer_bytes(buffer)}};
        if (plan) {
            tenant.lines[0] = plan->shared_lives[i].first_use->position.line;
            tenant.lines[1] = plan->shared_lives[i].last_use->position.line;
        } else {
            fsh_visit_stmts(code->body, note_statement, &tenant);
        }
        tenant.spans[TIME][0] = plan ? plan->shared_places[i].first : tenant.lines[0];
        tenant.spans[TIME][1] = plan ? plan->shared_places[i].last : tenant.lines[1] + 1;
        tenant.label = label_of(subject, &tenant);
        const FshTensor *tensor = fsh_buffer_tensor(subject->program, buffer);
        if (plan && FSH_ANY(own, plan->plans, own->tensor == tensor && own->working->padding > 0))
            tenant.label = fsh_arena_printf(subject->arena, "%s, padded", tenant.label);
        if (tenant.lines[0] && buffer->size > 0 && tenant.spans[TIME][0] < tenant.spans[TIME][1])
            FSH_PUSH(subject->arena, tenants, tenant);
    }
    return tenants;
}

FshPicture *fsh_draw_shared_memory(const FshSubject *subject)
{
    FshArena *arena = subject->arena;
    FshPicture *picture = fsh_picture_new(subject, "Shared memory", FSH_MODE_LOOP);
    fsh_print_program(arena, subject->program); /* for the lines of uses */
    FshKernelViews kernels = fsh_kernel_views(fsh_palette_new(subject, FSH_MODE_LOOP));
    FSH_EACH (kernel, kernels) {
        const FshKernelPlan *plan = kernel->code ? fsh_viewed_plan(subject, kernel) : NULL;
        Tenants tenants = kernel->code ? tenants_of(subject, kernel->code, plan) : (Tenants){0};
        if (tenants.count == 0)
            continue;
        const char *total =
            fsh_arena_printf(arena, "%" PRId64 " bytes", kernel->code->shared_bytes);
        if (plan)
            total = fsh_arena_printf(arena, "%s; at most %" PRId64 " live at once", total,
                                     plan->shared_placement.lower_bound);
        FshSceneList pieces = {0};
        FSH_PUSH(arena, pieces, draw_plot(subject, tenants));
        fsh_add_section(picture, kernel, total, pieces);
    }
    if (picture->sections.count == 0) {
        bool is_used = FSH_ANY(code, subject->program->kernels, code->shared_bytes > 0);
        picture->remark =
            is_used ? "No statement of the kernels in focus touches any." : "No kernel uses any.";
        return picture;
    }
    fsh_explain(picture, fsh_hue(FSH_CYAN), NULL, "a tensor");
    fsh_explain(picture, fsh_hue(FSH_YELLOW), NULL, "scratch of a reduction");
    picture->remark = "Boxes side by side share their bytes. Small boxes are enlarged.";
    return picture;
}
