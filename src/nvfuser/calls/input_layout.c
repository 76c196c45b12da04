#include "nvfuser/calls/input_layout.h"

#include "base/saturating.h"
#include "nvfuser/calls/domain.h"

/* Kept among the draft's wishes. It is compared as bytes. */
typedef struct {
    enum { AS_DECLARED, AS_GIVEN_HERE, AS_RUN } order_is;
    int is_cpu;
    int order[FSH_MAX_RANK];
    FshContiguity contiguity[FSH_MAX_RANK]; /* by logical axis; open if it stays as it is */
} Layout;

static const char *key_of(const FshDraft *draft, const char *name)
{
    return fsh_arena_printf(draft->arena, "the layout of %s", name);
}

void fsh_declare_like(FshDeclaredInput *input, const FshTorchShape *shape)
{
    bool fixed[FSH_MAX_RANK];
    for (int dim = 0; dim < shape->rank; dim++)
        fixed[dim] = shape->strides[dim] == 0;
    fsh_order_by_stride(shape->rank, shape->strides, fixed, input->order);
    int64_t span = 1;
    for (int place = shape->rank - 1; place >= 0; place--) {
        int dim = input->order[place];
        input->axes[dim].contiguity = FSH_CONTIGUITY_NONE;
        if (fixed[dim] || shape->sizes[dim] == 1)
            continue;
        input->axes[dim].contiguity =
            shape->strides[dim] == span ? FSH_CONTIGUITY_TRUE : FSH_CONTIGUITY_FALSE;
        span = fsh_saturating_mul(shape->strides[dim], shape->sizes[dim]);
    }
}

static FshContiguity flag_value(const FshTerm *flag)
{
    if (!flag || flag->kind == FSH_TERM_NUMBER)
        return fsh_term_is_true(flag) ? FSH_CONTIGUITY_TRUE : FSH_CONTIGUITY_FALSE;
    return flag->kind == FSH_TERM_NONE ? FSH_CONTIGUITY_NONE : FSH_CONTIGUITY_OPEN;
}

bool fsh_read_contiguity(FshReader *reader, FshTerm *flags, FshDeclaredInput *input)
{
    if (!fsh_reader_needs(reader, flags))
        return false;
    bool is_list = fsh_term_is(flags, FSH_TERM_LIST);
    /* Before broadcasts had None, a list left them out. */
    bool skips_broadcasts = is_list && flags->items.count != input->rank;
    int next = 0;
    for (int place = 0; place < input->rank; place++) {
        FshDeclaredAxis *axis = &input->axes[input->order[place]];
        bool is_broadcast =
            axis->contiguity == FSH_CONTIGUITY_NONE || (!axis->symbol && axis->size == 1);
        const FshTerm *flag = !is_list                           ? flags
                              : is_broadcast && skips_broadcasts ? NULL
                                                                 : fsh_term_item(flags, next++);
        axis->contiguity = is_broadcast ? FSH_CONTIGUITY_NONE : flag_value(flag);
        if (axis->contiguity == FSH_CONTIGUITY_OPEN)
            return fsh_draft_stop(reader->draft, "this contiguity is not true, false or None");
    }
    return !is_list || flags->items.count == 0 || next == flags->items.count ||
           fsh_draft_stop(reader->draft, "this contiguity does not have one entry for each axis");
}

void fsh_apply_later_layout(const FshDraft *draft, const char *name, FshDeclaredInput *input)
{
    const Layout *layout = g_hash_table_lookup(draft->wishes, key_of(draft, name));
    if (!layout)
        return;
    FshDeclaredInput run = *input;
    if (layout->order_is == AS_RUN && input->run) {
        fsh_declare_like(&run, input->run);
        memcpy(input->order, run.order, sizeof run.order);
    } else if (layout->order_is == AS_GIVEN_HERE) {
        memcpy(input->order, layout->order, sizeof layout->order);
    }
    input->is_cpu |= layout->is_cpu != 0;
    for (int dim = 0; dim < input->rank; dim++) {
        FshContiguity wanted = layout->contiguity[dim];
        /* A split may pad an axis, which then has a gap although its parts are contiguous. */
        if (layout->order_is == AS_RUN && input->run &&
            run.axes[dim].contiguity == FSH_CONTIGUITY_FALSE)
            wanted = FSH_CONTIGUITY_FALSE;
        if (input->axes[dim].contiguity != FSH_CONTIGUITY_NONE && wanted != FSH_CONTIGUITY_OPEN &&
            wanted != FSH_CONTIGUITY_NONE)
            input->axes[dim].contiguity = wanted;
    }
}

/* The position of the innermost logical axis that a proxy comes from, or -1. */
static int source_of(FshReader *reader, const FshTensor *input, const FshAxis *axis)
{
    while (axis->id < 0 && axis->definition)
        axis = axis->definition->inputs[axis->definition->input_count - 1];
    FshAxisList own = fsh_tensor_axes(reader->arena, input);
    FSH_EACH (real, own)
        if (real->id == axis->id) {
            while (real->definition)
                real = real->definition->inputs[real->definition->input_count - 1];
            return fsh_axis_position(input->logical, real);
        }
    return -1;
}

static bool read_domain(FshReader *reader, const FshTensor *input, FshTerm *domain, FshTerm *flags,
                        Layout *layout)
{
    bool is_list = fsh_term_is(flags, FSH_TERM_LIST);
    if (!fsh_reader_needs(reader, domain) || !fsh_reader_needs(reader, flags) || !flags ||
        !fsh_term_is(domain, FSH_TERM_LIST) ||
        (is_list && flags->items.count != domain->items.count))
        return false;
    layout->order_is = domain->items.count == input->logical.count ? AS_GIVEN_HERE : AS_RUN;
    uint64_t seen = 0;
    for (int dim = 0; dim < input->logical.count; dim++)
        layout->contiguity[dim] = FSH_CONTIGUITY_TRUE;
    for (int place = 0; place < domain->items.count; place++) {
        const FshTerm *axis = domain->items.items[place];
        int dim = axis->axis ? source_of(reader, input, axis->axis) : -1;
        FshContiguity flag = flag_value(is_list ? flags->items.items[place] : flags);
        if (dim < 0 || flag == FSH_CONTIGUITY_OPEN)
            return false;
        if (fsh_term_axis_position(axis, input->logical) < 0 || seen >> dim & 1)
            layout->order_is = AS_RUN;
        else
            layout->order[MIN(place, FSH_MAX_RANK - 1)] = dim;
        seen |= UINT64_C(1) << dim;
        if (flag == FSH_CONTIGUITY_FALSE)
            layout->contiguity[dim] = flag;
    }
    return true;
}

FshTerm *fsh_call_input_layout(FshPasteCall *call)
{
    FshReader *reader = call->reader;
    FshDraft *draft = reader->draft;
    if (!fsh_is_among(call->name,
                      "setAllocationDomain set_allocation_domain setContiguity setCpuScalar") ||
        fsh_reader_is_idle(reader) || !fsh_term_is(call->self, FSH_TERM_TENSOR))
        return NULL;
    const FshTensor *input = fsh_term_tensor(reader, call->self);
    if (!input || !input->is_input)
        return NULL;
    const char *key = key_of(draft, input->name);
    const Layout *known = g_hash_table_lookup(draft->wishes, key);
    Layout layout = known ? *known : (Layout){.order_is = AS_DECLARED};
    FshTerm *first = fsh_call_argument(call, 0, "new_allocation_domain");
    bool sets_domain = strstr(call->name, "omain") != NULL;
    bool is_read = fsh_term_is(first, FSH_TERM_NUMBER);
    if (strcmp(call->name, "setCpuScalar") == 0)
        layout.is_cpu = fsh_term_is_true(first);
    else if (sets_domain)
        is_read = read_domain(reader, input, first,
                              fsh_call_argument(call, 1, "contiguity new_contiguity"), &layout);
    else
        is_read = read_domain(
            reader, input, fsh_term_domain(reader, input->name, input->allocation), first, &layout);
    if (!is_read) {
        fsh_draft_stop(draft, "the arguments of `%s` cannot be read", call->name);
        return fsh_term_failure(reader);
    }
    if (!known || memcmp(known, &layout, sizeof layout) != 0) {
        g_hash_table_insert(draft->wishes, (char *)key,
                            fsh_arena_copy(draft->arena, &layout, sizeof layout));
        draft->has_wished = true;
    }
    reader->effect_count++;
    return sets_domain && layout.order_is == AS_RUN ? NULL : fsh_term_none(reader);
}
