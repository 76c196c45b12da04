#include "nvfuser/calls/domain.h"

#include "ir/notation.h"
#include "nvfuser/calls/step_loops.h"
#include "nvfuser/draft/restate.h"
#include "nvfuser/source/container.h"
#include "nvfuser/source/reader.h"

static FshTerm *axis_term(FshReader *reader, const char *tensor, FshAxis *axis)
{
    FshTerm *term = fsh_term(reader, FSH_TERM_AXIS, tensor);
    term->axis = axis;
    return term;
}

/* The scratch session's axes move when it replays; their ids do not. */
static FshAxisList proxies(FshReader *reader, FshAxisList axes)
{
    FshAxisList list = {0};
    FSH_EACH (axis, axes) {
        FshAxis *copy = g_hash_table_lookup(reader->axes, GINT_TO_POINTER(axis->id));
        if (!copy) {
            copy = FSH_NEW(reader->arena, FshAxis);
            *copy = (FshAxis){.id = axis->id, .kind = axis->kind};
            g_hash_table_insert(reader->axes, GINT_TO_POINTER(axis->id), copy);
        }
        FSH_PUSH(reader->arena, list, copy);
    }
    return list;
}

FshTerm *fsh_term_domain(FshReader *reader, const char *tensor, FshAxisList axes)
{
    FshTermList items = {0};
    FshAxisList copies = proxies(reader, axes);
    FSH_EACH (axis, copies)
        FSH_PUSH(reader->arena, items, axis_term(reader, tensor, axis));
    return fsh_term_list(reader, items);
}

int fsh_term_axis_position(const FshTerm *axis, FshAxisList axes)
{
    for (int i = 0; i < axes.count; i++)
        if (axes.items[i]->id == axis->axis->id)
            return i;
    return -1;
}

const FshAxis *fsh_term_axis(FshReader *reader, const FshTerm *axis)
{
    const FshTensor *tensor =
        fsh_term_is(axis, FSH_TERM_AXIS) ? fsh_term_tensor(reader, axis) : NULL;
    FshAxisList axes = tensor ? fsh_tensor_axes(reader->arena, tensor) : (FshAxisList){0};
    return FSH_FIND(real, axes, real->id == axis->axis->id);
}

const char *fsh_term_axis_name(FshReader *reader, const FshTerm *axis)
{
    const FshAxis *real = fsh_term_axis(reader, axis);
    if (!real)
        return NULL;
    /* This name outlasts the tensor's loops. */
    int logical = fsh_axis_position(real->tensor->logical, real);
    return logical < 0 ? fsh_axis_reference(reader->arena, real)
                       : fsh_arena_printf(reader->arena, "%s.logical[%d]", axis->text, logical);
}

bool fsh_wrap_position(int64_t *position, int count)
{
    if (*position < -count || *position >= count)
        return false;
    *position += *position < 0 ? count : 0;
    return true;
}

bool fsh_read_reordering(const FshTerm *term, int rank, int *places)
{
    if (!fsh_term_is(term, FSH_TERM_LIST) || rank > FSH_MAX_RANK)
        return false;
    bool is_taken[FSH_MAX_RANK] = {0};
    for (int i = 0; i < rank; i++)
        places[i] = -1;
    for (int i = 0; i < term->items.count; i++) {
        int64_t pair[FSH_MAX_RANK] = {i};
        const FshTerm *item = term->items.items[i];
        if ((!fsh_term_as_integer(item, &pair[1]) && fsh_term_as_integers(item, pair) != 2) ||
            !fsh_wrap_position(&pair[0], rank) || !fsh_wrap_position(&pair[1], rank) ||
            places[pair[0]] >= 0 || is_taken[pair[1]])
            return false;
        places[pair[0]] = (int)pair[1];
        is_taken[pair[1]] = true;
    }
    for (int i = 0, free = 0; i < rank; i++) {
        while (places[i] < 0 && is_taken[free])
            free++;
        if (places[i] < 0)
            places[i] = free++;
    }
    return true;
}

/* A split if there is a factor, else a merge, of proxies. Yields the list of its outputs. */
static FshTerm *derive(FshReader *reader, FshTerm *axis, FshTerm *other, FshTerm *is_inner)
{
    int64_t factor = 0;
    bool merges = fsh_term_is(other, FSH_TERM_AXIS);
    if (!fsh_term_is(axis, FSH_TERM_AXIS) || axis->self || (merges && other->self) ||
        (is_inner && is_inner->kind != FSH_TERM_NUMBER) ||
        (!merges && (!fsh_term_is(other, FSH_TERM_NUMBER) || !fsh_term_as_integer(other, &factor))))
        return NULL;
    FshScalar literal = {.value = {FSH_I64, .integer = factor}};
    FshTransform *transform = FSH_NEW(reader->arena, FshTransform);
    *transform = (FshTransform){.kind = merges ? FSH_MERGE : FSH_SPLIT,
                                .input_count = 1 + merges,
                                .output_count = 2 - merges,
                                .inputs = {axis->axis, other->axis},
                                .factor = fsh_arena_copy(reader->arena, &literal, sizeof literal),
                                .factor_is_inner = !is_inner || fsh_term_is_true(is_inner)};
    FshTermList outputs = {0};
    for (int i = 0; i < transform->output_count; i++) {
        transform->outputs[i] = FSH_NEW(reader->arena, FshAxis);
        *transform->outputs[i] = (FshAxis){.id = -1, .definition = transform};
        FSH_PUSH(reader->arena, outputs, axis_term(reader, axis->text, transform->outputs[i]));
    }
    reader->effect_count++;
    return fsh_term_list(reader, outputs);
}

/* An AbstractTensor is a list of axes that is transformed in place. */
static FshTerm *transform_list(FshPasteCall *call)
{
    FshReader *reader = call->reader;
    FshTermList axes = call->self->items;
    FshTermList after = FSH_COPY_LIST(reader->arena, axes);
    int places[FSH_MAX_RANK];
    int64_t first;
    if (!strcmp(call->name, "reorder")) {
        if (!fsh_read_reordering(fsh_call_argument(call, 0, ""), axes.count, places))
            return NULL;
        for (int i = 0; i < axes.count; i++)
            after.items[places[i]] = axes.items[i];
    } else {
        if (!fsh_term_as_integer(fsh_call_argument(call, 0, ""), &first) ||
            !fsh_wrap_position(&first, axes.count))
            return NULL;
        bool merges = !strcmp(call->name, "merge");
        int64_t second = first + merges;
        if (merges && fsh_call_argument(call, 1, "") &&
            !fsh_term_as_integer(fsh_call_argument(call, 1, ""), &second))
            return NULL;
        FshTerm *outputs =
            !fsh_wrap_position(&second, axes.count)
                ? NULL
                : derive(reader, axes.items[first],
                         merges ? axes.items[second] : fsh_call_argument(call, 1, ""),
                         fsh_call_argument(call, 2, ""));
        if (!outputs)
            return NULL;
        after.count = 0;
        for (int i = 0; i < axes.count; i++)
            if (i == MIN(first, second))
                FSH_PUSH_ALL(reader->arena, after, outputs->items);
            else if (i != MAX(first, second))
                FSH_PUSH(reader->arena, after, axes.items[i]);
    }
    fsh_container_splice(reader, call->self, 0, axes.count, after);
    return call->self;
}

static FshTerm *flatten_list(FshPasteCall *call)
{
    int64_t ends[2] = {0, -1};
    for (int i = 0; i < 2; i++)
        if ((fsh_call_argument(call, i, "") &&
             !fsh_term_as_integer(fsh_call_argument(call, i, ""), &ends[i])) ||
            !fsh_wrap_position(&ends[i], call->self->items.count))
            return NULL;
    FshPasteCall merge = *call;
    merge.name = "merge";
    merge.arguments =
        fsh_positional(call->reader, FSH_TERMS(fsh_term_integer(call->reader, ends[0])));
    for (int64_t i = ends[0]; i < ends[1]; i++)
        if (!transform_list(&merge))
            return NULL;
    return call->self;
}

/* The second axis is replaced by one whose `self` is the first. */
static FshTerm *swizzle_list(FshPasteCall *call)
{
    FshReader *reader = call->reader;
    FshTermList axes = call->self->items;
    const FshTerm *type = fsh_call_argument(call, 0, "");
    int64_t at[2];
    for (int i = 0; i < 2; i++)
        if (!fsh_term_as_integer(fsh_call_argument(call, i + 1, ""), &at[i]) ||
            !fsh_wrap_position(&at[i], axes.count))
            return NULL;
    if (!fsh_term_is(type, FSH_TERM_WORD) || strcmp(type->text, "XOR") != 0 ||
        FSH_ANY(axis, axes, axis->self || !axis->axis))
        return NULL;
    FshTerm *column = axis_term(reader, axes.items[at[1]]->text, axes.items[at[1]]->axis);
    column->self = axes.items[at[0]];
    fsh_container_splice(reader, call->self, (int)at[1], 1, FSH_TERMS(column));
    return call->self;
}

static const FshTerm *swizzled_axis(FshPasteCall *call)
{
    return FSH_FIND(axis, fsh_call_argument(call, 0, "new_allocation_domain")->items, axis->self);
}

/* False unless the first argument is a list of axes and nothing else. */
static bool read_axes(FshPasteCall *call, FshAxisList *axes)
{
    FshTerm *list = fsh_call_argument(call, 0, "new_allocation_domain");
    *axes = (FshAxisList){0};
    if (!fsh_reader_needs(call->reader, list) || !fsh_term_is(list, FSH_TERM_LIST))
        return false;
    FSH_EACH (item, list->items)
        if (item->axis)
            FSH_PUSH(call->reader->arena, *axes, item->axis);
    return axes->count == list->items.count;
}

/* fsh lays out all but its inputs without gaps. */
static bool is_dense(FshReader *reader, FshTerm *contiguity)
{
    if (!contiguity || !fsh_reader_needs(reader, contiguity))
        return !contiguity;
    FshTermList flags =
        contiguity->kind == FSH_TERM_LIST ? contiguity->items : FSH_TERMS(contiguity);
    return !FSH_ANY(flag, flags, flag->kind != FSH_TERM_NONE && !fsh_term_is_true(flag));
}

static FshTerm *set_allocation(FshPasteCall *call, const FshTensor *tensor)
{
    FshReader *reader = call->reader;
    const char *name = call->self->text;
    FshAxisList wanted;
    if (!read_axes(call, &wanted) ||
        !fsh_arguments_fit(&call->arguments, 2, "new_allocation_domain new_contiguity"))
        return NULL;
    if (!tensor->is_input && !is_dense(reader, fsh_call_argument(call, 1, "new_contiguity")))
        return fsh_reader_stop(reader, "`%s` is not supported with a contiguity that is false",
                               call->name);
    const FshTerm *column = swizzled_axis(call);
    int x = column ? fsh_term_axis_position(column->self, tensor->loop) : 0;
    int y = column ? fsh_term_axis_position(column, tensor->loop) : 0;
    if (x < 0 || y < 0)
        return fsh_reader_stop(reader,
                               "`%s` is not supported with a swizzle of axes that are not "
                               "loops of the tensor",
                               call->name);
    const struct {
        int choice; /* or -1 to go on from the present one */
        FshAxisList axes;
    } bases[] = {
        {tensor->has_allocation ? -1 : FSH_AS_LOGICAL, proxies(reader, tensor->allocation)},
        {FSH_AS_LOGICAL, proxies(reader, tensor->logical)},
        {FSH_AS_LOOP, proxies(reader, tensor->loop)}};
    for (size_t i = 0; i < G_N_ELEMENTS(bases); i++) {
        if (!fsh_domain_reaches(reader->arena, bases[i].axes, wanted))
            continue;
        reader->effect_count++;
        bool is_set =
            (bases[i].choice < 0 ||
             fsh_draft_apply(reader->draft, (FshStep){FSH_STEP_SET_ALLOCATION, name,
                                                      .choice = bases[i].choice})) &&
            fsh_restate_domain(reader->draft, name, FSH_ALLOCATION_DOMAIN, bases[i].axes, wanted) &&
            (!column || fsh_draft_apply(reader->draft, (FshStep){FSH_STEP_SWIZZLE, name,
                                                                 .numbers = FSH_NUMBERS(x, y)}));
        return is_set ? fsh_term_none(reader) : NULL;
    }
    return NULL;
}

/* A copy of an axis, for another tensor's loops. It holds the original if it is mapped to that. */
static FshTerm *clone_axis(FshPasteCall *call)
{
    FshReader *reader = call->reader;
    const FshAxis *original = fsh_term_axis(reader, call->self);
    bool is_mapped;
    if (!original || !fsh_term_flag(reader, fsh_call_argument(call, 0, ""), &is_mapped) ||
        (!is_mapped && !original->extent->is_constant))
        return NULL;
    FshAxis proxy = {.id = -1, .kind = original->kind, .is_hand_made = true};
    FshTerm *clone =
        axis_term(reader, call->self->text, fsh_arena_copy(reader->arena, &proxy, sizeof proxy));
    clone->number = original->extent->value;
    clone->owner = is_mapped ? call->self : NULL;
    return clone;
}

/* For a list of the tensor's own axes and of copies, with no new transform. */
static bool set_loop_by_name(FshReader *reader, const char *name, FshTermList axes)
{
    FshStep step = {FSH_STEP_SET_LOOP, .tensor = name};
    FshStepList additions = {0};
    for (int i = 0; i < axes.count; i++) {
        const FshTerm *axis = axes.items[i];
        if (axis->axis->is_hand_made && !axis->owner) {
            FshNumberList numbers = FSH_NUMBERS(i, axis->number.integer);
            FSH_PUSH(reader->arena, additions,
                     (FshStep){FSH_STEP_ADD_LOOP, name, FSH_COPY_LIST(reader->arena, numbers),
                               .choice = axis->axis->kind == FSH_AXIS_BROADCAST});
            continue;
        }
        if (!axis->owner && strcmp(axis->text, name) != 0)
            return false;
        FSH_PUSH(reader->arena, step.names,
                 fsh_term_axis_name(reader, axis->owner ? axis->owner : axis));
    }
    if (step.names.count == 0 || FSH_HAS(step.names, NULL))
        return false;
    fsh_draft_apply(reader->draft, step);
    FSH_EACH (addition, additions)
        fsh_draft_apply(reader->draft, addition);
    return true;
}

static FshTerm *set_loop(FshPasteCall *call, const FshTensor *tensor)
{
    FshReader *reader = call->reader;
    FshAxisList wanted;
    FshAxisList base = proxies(reader, tensor->loop);
    const char *name = call->self->text;
    if (!read_axes(call, &wanted) || call->arguments.values.count != 1 || swizzled_axis(call))
        return NULL;
    reader->effect_count++;
    if (!fsh_domain_reaches(reader->arena, base, wanted) &&
        !fsh_restate_loop_base(reader->draft, name,
                               proxies(reader, fsh_defining_axes(reader->arena, tensor)), wanted,
                               &base))
        return set_loop_by_name(reader, name, fsh_call_argument(call, 0, "")->items)
                   ? fsh_term_none(reader)
                   : NULL;
    return fsh_restate_domain(reader->draft, name, FSH_LOOP_DOMAIN, base, wanted)
               ? fsh_term_none(reader)
               : NULL;
}

FshTerm *fsh_call_domain(FshPasteCall *call)
{
    FshReader *reader = call->reader;
    if (!strcmp(call->qualifier, "IterDomain") && fsh_is_among(call->name, "split merge") &&
        !fsh_call_argument(call, *call->name == 's' ? 3 : 2, "")) {
        FshTerm *outputs = derive(reader, fsh_call_argument(call, 0, ""),
                                  fsh_call_argument(call, 1, ""), fsh_call_argument(call, 2, ""));
        return outputs && outputs->items.count == 1 ? outputs->items.items[0] : outputs;
    }
    if (fsh_term_is(call->self, FSH_TERM_LIST) && fsh_is_among(call->name, "split merge reorder"))
        return transform_list(call);
    if (fsh_term_is(fsh_term_item(call->self, 0), FSH_TERM_AXIS) &&
        fsh_is_among(call->name, "flatten swizzle"))
        return *call->name == 'f' ? flatten_list(call) : swizzle_list(call);
    FshTerm *answer =
        !strcmp(call->name, "cloneWithoutRFactor") ? clone_axis(call) : fsh_call_loop_tools(call);
    if (answer)
        return answer;
    bool is_allocation = fsh_is_among(call->name, "setAllocationDomain set_allocation_domain");
    if (!call->self || (!is_allocation && !fsh_is_among(call->name, "setLoopDomain setLeafDomain")))
        return NULL;
    if (fsh_reader_is_idle(reader))
        return fsh_term_failure(reader);
    const FshTensor *tensor = fsh_term_tensor(reader, call->self);
    if (!fsh_reader_needs(reader, call->self) || !tensor)
        return NULL;
    FshTerm *result = (is_allocation ? set_allocation : set_loop)(call, tensor);
    return result ? result
                  : fsh_reader_stop(reader,
                                    "`%s` is not supported with axes that do not come from the "
                                    "tensor's own by splits and merges",
                                    call->name);
}
