#include "nvfuser/calls/step_loops.h"

#include "nvfuser/calls/domain.h"
#include "nvfuser/source/reader.h"

/* A transform, or one of a resize's amounts, is an object that holds the axis which it makes. */
static FshTerm *part_term(FshReader *reader, const char *part, FshTerm *axis)
{
    FshTerm *term = fsh_term(reader, FSH_TERM_OBJECT, part);
    fsh_add_argument(reader, &term->arguments, "", axis);
    term->fusion = reader->guard;
    return term;
}

static FshTerm *axis_behind(const FshTerm *term, const char *part)
{
    return fsh_term_is(term, FSH_TERM_OBJECT) && !strcmp(term->text, part)
               ? term->arguments.values.items[0]
               : NULL;
}

static const FshTransform *definition_of(FshReader *reader, const FshTerm *axis)
{
    const FshAxis *real = fsh_term_axis(reader, axis);
    return real && real->definition && !real->definition->undone ? real->definition : NULL;
}

static FshTerm *ask_transform(FshPasteCall *call)
{
    static const char *const classes[] = {
        [FSH_SPLIT] = "Split Expr", [FSH_MERGE] = "Merge Expr", [FSH_RESIZE] = "Resize Expr"};
    FshReader *reader = call->reader;
    if (!strcmp(call->name, "definition") && definition_of(reader, call->self))
        return part_term(reader, "Expr", call->self);
    FshTerm *axis = axis_behind(call->self, "Expr");
    const FshTransform *transform = definition_of(reader, axis);
    if (transform && !strcmp(call->name, "isA"))
        return fsh_term_boolean(reader, fsh_is_among(call->type, classes[transform->kind]));
    if (transform && fsh_is_among(call->name, "leftExpand rightExpand"))
        return part_term(reader, call->name, axis);
    return NULL;
}

static bool read_tensors(FshPasteCall *call, FshTextList *names)
{
    FshTerm *list = fsh_call_argument(call, 0, "");
    if (!fsh_term_is(list, FSH_TERM_LIST) || !fsh_reader_needs(call->reader, list))
        return false;
    *names = FSH_COLLECT(FshTextList, call->reader->arena, item, list->items, item->text);
    return FSH_ALL(item, list->items, item->kind == FSH_TERM_TENSOR);
}

static bool apply(FshPasteCall *call, FshStep step)
{
    fsh_draft_apply(call->reader->draft, step);
    return true;
}

static bool are_all_loops(const FshTensor *tensor, FshTermList axes)
{
    bool are_all = axes.count == tensor->loop.count;
    for (int i = 0; are_all && i < axes.count; i++)
        are_all = fsh_term_axis_position(axes.items[i], tensor->loop) == i;
    return are_all;
}

/* A reference's own loops may be replaced on the way, so those axes are named anew each time. */
static bool set_each_loop(FshPasteCall *call, FshTextList names, FshTermList axes)
{
    FshReader *reader = call->reader;
    FSH_EACH (name, names) {
        const FshTensor *tensor = fsh_draft_tensor(reader->draft, name);
        if (tensor->is_input || tensor->logical.count == 0)
            continue;
        FshTextList references =
            FSH_COLLECT(FshTextList, reader->arena, axis, axes, fsh_term_axis_name(reader, axis));
        if (FSH_HAS(references, NULL))
            return false;
        apply(call, (FshStep){FSH_STEP_SET_LOOP, name, .names = references});
    }
    return true;
}

static bool loops_like(FshPasteCall *call)
{
    FshTextList names;
    FshTerm *axes = fsh_call_argument(call, 1, "");
    bool updates;
    if (!read_tensors(call, &names) || !fsh_term_is(axes, FSH_TERM_LIST) || !axes->items.count ||
        !FSH_ALL(axis, axes->items, fsh_term_axis(call->reader, axis) != NULL) ||
        !fsh_term_flag(call->reader, fsh_call_argument(call, 2, ""), &updates))
        return false;
    const char *reference = axes->items.items[0]->text;
    if (!are_all_loops(fsh_draft_tensor(call->reader->draft, reference), axes->items))
        return !updates && set_each_loop(call, names, axes->items);
    return names.count == 0 || apply(call, (FshStep){FSH_STEP_LOOPS_LIKE, reference,
                                                     .choice = updates, .names = names});
}

/* A tensor that has no loops for the transform stays as it is. */
static bool loops_by(FshPasteCall *call)
{
    FshReader *reader = call->reader;
    FshTextList names;
    FshTerm *transforms = fsh_call_argument(call, 1, "");
    FshTerm *direction = fsh_call_argument(call, 2, "");
    if (!read_tensors(call, &names) || !transforms ||
        (direction && direction->kind != FSH_TERM_WORD))
        return false;
    FshTermList list =
        transforms->kind == FSH_TERM_LIST ? transforms->items : FSH_TERMS(transforms);
    FSH_EACH (transform, list) {
        FSH_EACH (name, names) {
            const char *model = fsh_term_axis_name(reader, axis_behind(transform, "Expr"));
            if (!model)
                return false;
            FshStep step = {FSH_STEP_REPEAT_TRANSFORM, name, .names = {&model, 1, 0}};
            bool is_done = (!direction || strcmp(direction->text, "Backward") != 0) &&
                           fsh_draft_step(reader->draft, FSH_DRAFT_TRIES, step);
            step.kind = FSH_STEP_UNDO_TRANSFORM;
            if (!is_done && (!direction || strcmp(direction->text, "Forward") != 0))
                fsh_draft_step(reader->draft, FSH_DRAFT_TRIES, step);
        }
    }
    return true;
}

static bool propagate_resize(FshPasteCall *call)
{
    FshTerm *op = fsh_call_argument(call, 0, "");
    return fsh_term_is(op, FSH_TERM_OPERATION) &&
           apply(call, (FshStep){FSH_STEP_PROPAGATE_RESIZE, .tensor = op->text});
}

static bool cancel_reshapes(FshPasteCall *call)
{
    FshTerm *source = fsh_call_argument(call, 0, "");
    bool keeps_innermost;
    return fsh_term_is(source, FSH_TERM_TENSOR) &&
           fsh_term_flag(call->reader, fsh_call_argument(call, 1, ""), &keeps_innermost) &&
           apply(call,
                 (FshStep){FSH_STEP_CANCEL_RESHAPES, source->text, .choice = keeps_innermost});
}

static bool read_number(const FshTerm *term, int64_t *number)
{
    return fsh_term_is(term, FSH_TERM_NUMBER) && fsh_term_as_integer(term, number);
}

static bool resize(FshPasteCall *call)
{
    FshReader *reader = call->reader;
    int64_t numbers[3];
    if (!read_number(fsh_call_argument(call, 0, ""), &numbers[0]))
        return false;
    FshTerm *left = fsh_call_argument(call, 1, "");
    FshTerm *right = fsh_call_argument(call, 2, "");
    if (read_number(left, &numbers[1]) && read_number(right, &numbers[2]))
        return apply(call,
                     (FshStep){FSH_STEP_RESIZE, call->self->text, .numbers = {numbers, 3, 0}});
    const char *model = fsh_term_axis_name(reader, axis_behind(left, "leftExpand"));
    return model &&
           !g_strcmp0(model, fsh_term_axis_name(reader, axis_behind(right, "rightExpand"))) &&
           apply(call, (FshStep){FSH_STEP_REPEAT_TRANSFORM,
                                 call->self->text,
                                 {numbers, 1, 0},
                                 .names = {&model, 1, 0}});
}

static bool add_broadcast(FshPasteCall *call)
{
    int64_t numbers[2] = {0, 1};
    FshTerm *extent = fsh_call_argument(call, 1, "");
    return read_number(fsh_call_argument(call, 0, ""), &numbers[0]) &&
           (!extent || read_number(extent, &numbers[1])) &&
           apply(call, (FshStep){FSH_STEP_ADD_LOOP,
                                 call->self->text,
                                 {numbers, 2, 0},
                                 .choice = FSH_ADDS_BROADCAST});
}

/* The first of `layout` that `axis` is made from, or -1. */
static int first_source(FshArena *arena, FshAxisList layout, FshAxis *axis)
{
    FshTransformList transforms = fsh_transforms_between(arena, layout, (FshAxisList){&axis, 1, 1});
    for (int i = 0; i < layout.count; i++)
        if (layout.items[i] == axis ||
            FSH_ANY(transform, transforms,
                    transform->inputs[0] == layout.items[i] ||
                        transform->inputs[transform->input_count - 1] == layout.items[i]))
            return i;
    return -1;
}

/* The loop axes, in the order of the allocated axes that they come from. */
static bool allocate_like_loops(FshPasteCall *call, const FshTensor *tensor)
{
    FshArena *arena = call->reader->arena;
    const char *name = fsh_arena_strdup(arena, tensor->name);
    FshStep reorder = {FSH_STEP_REORDER, name, .domain = FSH_ALLOCATION_DOMAIN};
    int placed = 0;
    for (int source = 0; source < tensor->allocation.count; source++)
        for (int i = 0; i < tensor->loop.count; i++) {
            if (first_source(arena, tensor->allocation, tensor->loop.items[i]) != source)
                continue;
            if (i != placed) {
                FSH_PUSH(arena, reorder.numbers, i);
                FSH_PUSH(arena, reorder.numbers, placed);
            }
            placed++;
        }
    return placed == tensor->loop.count &&
           apply(call, (FshStep){FSH_STEP_SET_ALLOCATION, name, .choice = FSH_AS_LOOP}) &&
           (reorder.numbers.count == 0 || apply(call, reorder));
}

static bool allocation_from_loops(FshPasteCall *call)
{
    const FshTensor *tensor = fsh_term_tensor(call->reader, fsh_call_argument(call, 0, ""));
    return tensor && allocate_like_loops(call, tensor);
}

static bool shared_allocations_from_loops(FshPasteCall *call)
{
    FshReader *reader = call->reader;
    FshTensorList live = fsh_live_tensors(reader->arena, fsh_draft_fusion(reader->draft));
    FshTextList names = {0};
    FSH_EACH (tensor, live)
        if (tensor->memory == FSH_SHARED && tensor->has_allocation)
            FSH_PUSH(reader->arena, names, fsh_arena_strdup(reader->arena, tensor->name));
    return FSH_ALL(name, names, allocate_like_loops(call, fsh_draft_tensor(reader->draft, name)));
}

FshTerm *fsh_call_loop_tools(FshPasteCall *call)
{
    static const struct {
        const char *name;
        bool is_method; /* of a tensor */
        int most;
        bool (*read)(FshPasteCall *call); /* false if it cannot make the arguments out */
    } rows[] = {
        {"scheduleLoopDomainsLike", false, 3, loops_like},
        {"scheduleLoopDomainsBy", false, 3, loops_by},
        {"propagateResizeToInputs", false, 1, propagate_resize},
        {"cancelReshapeInLoopDomains", false, 2, cancel_reshapes},
        {"buildAllocationDomainFromLoopIds", false, 1, allocation_from_loops},
        {"buildAllocationDomainForSharedMemoryTvs", false, 1, shared_allocations_from_loops},
        {"resize", true, 4, resize},
        {"broadcast", true, 2, add_broadcast},
    };
    FshReader *reader = call->reader;
    for (size_t i = 0; i < G_N_ELEMENTS(rows) && fsh_reader_is_cpp(reader); i++) {
        if (strcmp(call->name, rows[i].name) != 0 ||
            rows[i].is_method != fsh_term_is(call->self, FSH_TERM_TENSOR))
            continue;
        if (fsh_reader_is_idle(reader))
            return fsh_term_failure(reader);
        reader->effect_count++;
        reader->draft->walk_count += !rows[i].is_method;
        if (!fsh_arguments_fit(&call->arguments, rows[i].most, "") || !rows[i].read(call))
            return fsh_reader_stop(reader, "`%s` is not supported with these arguments",
                                   call->name);
        return rows[i].is_method ? call->self : fsh_term_none(reader);
    }
    return call->self ? ask_transform(call) : NULL;
}
