/* From a tensor's state back to statements. Axes are followed on the model alone. */
#include "nvfuser/draft/restate.h"

#include "base/limits.h"
#include "ir/notation.h"
#include "schedule/loop_base.h"

static char *amounts_key(FshArena *arena, const FshTransform *resize)
{
    return fsh_arena_printf(arena, "%p %p", (const void *)resize->left,
                            (const void *)resize->right);
}

static const char *defining_axis_text(FshArena *arena, const FshTensor *tensor, const FshAxis *axis)
{
    int logical = fsh_axis_position(tensor->logical, axis);
    int root = fsh_axis_position(tensor->root, axis);
    if (logical < 0 && root < 0)
        return fsh_arena_printf(arena, "iS%d", axis->number);
    return fsh_arena_printf(arena, "%s.%s[%d]", tensor->name, logical < 0 ? "root" : "logical",
                            logical < 0 ? root : logical);
}

/* By its present sizes, since a dump has numbers where a reshape may have symbols. */
static char *split_key(FshArena *arena, const FshAxis *input, const FshTransform *split)
{
    return fsh_arena_printf(arena, "%" PRId64 " %" PRId64 " %d", fsh_size(input->extent),
                            fsh_size(split->factor), split->factor_is_inner);
}

void fsh_restate_offer_splits(FshDraft *draft, const FshTensor *model)
{
    const FshTensor *reshaped = fsh_draft_tensor(draft, model->name);
    if (!reshaped || !reshaped->definition || reshaped->definition->kind != FSH_RESHAPE)
        return;
    FshTransformList transforms =
        fsh_transforms_between(draft->arena, reshaped->root, reshaped->logical);
    FSH_EACH (split, transforms)
        if (split->kind == FSH_SPLIT && !split->factor->is_constant)
            g_hash_table_insert(
                draft->transforms, split_key(draft->arena, split->inputs[0], split),
                (char *)defining_axis_text(draft->arena, reshaped, split->outputs[0]));
}

void fsh_restate_offer_resizes(FshDraft *draft, const FshTensor *model)
{
    const FshTensor *tensor = fsh_draft_tensor(draft, model->name);
    for (int i = 0; tensor && i < MIN(model->logical.count, tensor->logical.count); i++) {
        const FshTransform *wanted = model->logical.items[i]->definition;
        const FshTransform *own = tensor->logical.items[i]->definition;
        if (wanted && own && wanted->kind == FSH_RESIZE && own->kind == FSH_RESIZE &&
            wanted->left && wanted->right)
            g_hash_table_insert(draft->transforms, amounts_key(draft->arena, wanted),
                                fsh_arena_printf(draft->arena, "%s.logical[%d]", model->name, i));
    }
}

static bool apply_resize(FshDraft *draft, const char *name, int position,
                         const FshTransform *resize)
{
    const char *like = g_hash_table_lookup(draft->transforms, amounts_key(draft->arena, resize));
    if (like)
        return fsh_draft_apply(draft, (FshStep){FSH_STEP_REPEAT_TRANSFORM, name,
                                                FSH_NUMBERS(position), .names = {&like, 1, 0}});
    return fsh_draft_apply(draft, (FshStep){FSH_STEP_RESIZE, name,
                                            .numbers = FSH_NUMBERS(position, fsh_size(resize->left),
                                                                   fsh_size(resize->right))});
}

/* Applies `transform` to the list, and writes it if there is a draft. */
static bool apply(FshDraft *draft, FshArena *arena, const char *name, FshScheduledDomain domain,
                  FshAxisList *axes, const FshTransform *transform)
{
    int first = fsh_axis_position(*axes, transform->inputs[0]);
    int second = transform->kind == FSH_MERGE ? fsh_axis_position(*axes, transform->inputs[1]) : -1;
    bool is_resize = transform->kind == FSH_RESIZE;
    if (first < 0 || axes->count > FSH_MAX_RANK || transform->undone ||
        (is_resize && (domain != FSH_LOOP_DOMAIN || !transform->left || !transform->right)) ||
        (transform->kind == FSH_MERGE && (second < 0 || second == first)))
        return false;
    FshAxisList after = {0};
    for (int i = 0; i < axes->count; i++) {
        if (i != first && i != second)
            FSH_PUSH(arena, after, axes->items[i]);
        for (int j = 0;
             j < transform->output_count && i == (second < 0 ? first : MIN(first, second)); j++)
            FSH_PUSH(arena, after, transform->outputs[j]);
    }
    *axes = after;
    if (!draft)
        return true;
    if (is_resize)
        return apply_resize(draft, name, first, transform);
    const FshTensor *tensor = fsh_draft_tensor(draft, name);
    bool splits_loop = transform->kind == FSH_SPLIT && domain == FSH_LOOP_DOMAIN && tensor &&
                       first < tensor->loop.count;
    const char *like =
        splits_loop ? g_hash_table_lookup(draft->transforms,
                                          split_key(arena, tensor->loop.items[first], transform))
                    : NULL;
    if (like)
        return fsh_draft_apply(draft, (FshStep){FSH_STEP_REPEAT_TRANSFORM, name, FSH_NUMBERS(first),
                                                .names = {&like, 1, 0}});
    FshStep step =
        transform->kind == FSH_MERGE
            ? fsh_merge_step(arena, name, first, second)
            : (FshStep){FSH_STEP_SPLIT, name, FSH_NUMBERS(first, fsh_size(transform->factor)),
                        .choice = !transform->factor_is_inner};
    step.domain = domain;
    return fsh_draft_apply(draft, step);
}

static bool apply_all(FshDraft *draft, FshArena *arena, const char *name, FshScheduledDomain domain,
                      FshAxisList *axes, FshAxisList to)
{
    FshTransformList transforms = fsh_transforms_between(arena, *axes, to);
    return FSH_ALL(transform, transforms, apply(draft, arena, name, domain, axes, transform));
}

bool fsh_domain_reaches(FshArena *arena, FshAxisList from, FshAxisList to)
{
    if (!apply_all(NULL, arena, NULL, FSH_LOOP_DOMAIN, &from, to))
        return false;
    return !FSH_ANY(axis, from, fsh_axis_position(to, axis) < 0) && from.count == to.count;
}

bool fsh_restate_domain(FshDraft *draft, const char *name, FshScheduledDomain domain,
                        FshAxisList from, FshAxisList to)
{
    if (!fsh_domain_reaches(draft->arena, from, to) ||
        !apply_all(draft, draft->arena, name, domain, &from, to))
        return false;
    FshStep step = {FSH_STEP_REORDER, name, .domain = domain};
    for (int i = 0; i < from.count; i++) {
        if (from.items[i] == to.items[i])
            continue;
        FSH_PUSH(draft->arena, step.numbers, i);
        FSH_PUSH(draft->arena, step.numbers, fsh_axis_position(to, from.items[i]));
    }
    return step.numbers.count == 0 || fsh_draft_apply(draft, step);
}

/* `axes`, an arrangement of the logical axes of `tensor`, in terms of the model's `logical`. */
static FshAxisList arranged_like(FshArena *arena, const FshTensor *tensor, FshAxisList axes,
                                 FshAxisList logical)
{
    FshAxisList arranged = {0};
    FSH_EACH (axis, axes) {
        int position = fsh_axis_position(tensor->logical, axis);
        if (position >= 0 && position < logical.count)
            FSH_PUSH(arena, arranged, logical.items[position]);
    }
    return arranged;
}

bool fsh_restate_rfactor(FshDraft *draft, FshTextList names, FshTextList stage_names,
                         const FshTensor *stage)
{
    FshArena *arena = draft->arena;
    const FshTensor *tensor = fsh_draft_tensor(draft, names.items[0]);
    if (!tensor || tensor->logical.count != stage->root.count)
        return false;
    FshAxisList axes = arranged_like(arena, tensor, tensor->loop, stage->root);
    if (!apply_all(draft, arena, names.items[0], FSH_LOOP_DOMAIN, &axes, stage->logical))
        return false;
    FshStep step = {FSH_STEP_RFACTOR, names.items[0], .results = stage_names};
    if (names.count > 1)
        step.names = names;
    for (int i = 0; i < axes.count; i++)
        if (axes.items[i]->kind == FSH_AXIS_REDUCTION)
            FSH_PUSH(arena, step.numbers, i);
    return fsh_draft_step(draft, FSH_DRAFT_DEFINES, step);
}

/* The transforms that both domains have are made on the loops, and handed to the allocation. */
static bool restate_allocation(FshDraft *draft, const FshTensor *model, FshAxisList *loop)
{
    FshArena *arena = draft->arena;
    const FshTensor *tensor = fsh_draft_tensor(draft, model->name);
    bool had_allocation = tensor->has_allocation;
    FshAxisList from = arranged_like(arena, tensor, tensor->allocation, model->logical);
    if (!fsh_domain_reaches(arena, from, model->allocation))
        return false;
    FshTransformList own = fsh_transforms_between(arena, model->logical, model->allocation);
    FshTransformList loops = fsh_transforms_between(arena, model->logical, model->loop);
    bool shares = false;
    FSH_EACH (transform, loops)
        if (FSH_HAS(own, transform)) {
            shares = true;
            if (!apply(draft, arena, model->name, FSH_LOOP_DOMAIN, loop, transform))
                return false;
        }
    if (shares || (model->has_allocation && !had_allocation && !model->is_input)) {
        from = shares ? *loop : model->logical;
        if (!fsh_draft_apply(draft, (FshStep){FSH_STEP_SET_ALLOCATION, model->name,
                                              .choice = shares ? FSH_AS_LOOP : FSH_AS_LOGICAL}))
            return false;
    }
    return fsh_restate_domain(draft, model->name, FSH_ALLOCATION_DOMAIN, from, model->allocation);
}

static void restate_loop_axis(FshDraft *draft, const FshTensor *model, int position)
{
    const FshAxis *axis = model->loop.items[position];
    if (axis->parallel != FSH_SERIAL)
        fsh_draft_apply(draft, (FshStep){FSH_STEP_PARALLELIZE, model->name, FSH_NUMBERS(position),
                                         .choice = axis->parallel});
    if (axis->is_warp_padded)
        fsh_draft_apply(draft,
                        (FshStep){FSH_STEP_PAD_TO_WARP, model->name,
                                  .numbers = axis->warp_padded_size
                                                 ? FSH_NUMBERS(position, axis->warp_padded_size)
                                                 : FSH_NUMBERS(position)});
}

/* The axes that `loop` is made of, going back no further than `defining`. */
static FshAxisList sources_of(FshArena *arena, FshAxisList defining, FshAxisList loop)
{
    FshAxisList used = FSH_COPY_LIST(arena, loop);
    FshTransformList transforms = fsh_transforms_between(arena, defining, loop);
    FSH_EACH (transform, transforms)
        for (int i = 0; i < transform->input_count; i++)
            FSH_PUSH(arena, used, transform->inputs[i]);
    return FSH_SELECT(arena, axis, used, !axis->definition || FSH_HAS(defining, axis));
}

bool fsh_borrows_axes(FshArena *arena, const FshTensor *model)
{
    FshAxisList defining = fsh_defining_axes(arena, model);
    FshAxisList sources = sources_of(arena, defining, model->loop);
    return FSH_ANY(axis, sources, !FSH_HAS(defining, axis));
}

static const FshAxis *lender_in(const FshTensor *other, const FshAxis *added, FshAxisList loop)
{
    const FshAxis *lender =
        other->loop.count == loop.count ? fsh_find_lender(added, loop, other->loop) : NULL;
    return lender && lender->kind == added->kind && added->extent &&
                   fsh_size(lender->extent) == fsh_size(added->extent)
               ? lender
               : NULL;
}

/* A consumer's axis if there is one, since that is whose loops it will share. Or NULL. */
static const FshAxis *find_lender(const FshDraft *draft, const FshTensor *tensor,
                                  const FshAxis *added, FshAxisList loop)
{
    const FshAxis *lender = NULL;
    FSH_EACH (use, tensor->uses)
        lender = lender ? lender : lender_in(fsh_result(use), added, loop);
    FshTensorList tensors = fsh_draft_fusion(draft)->tensors;
    for (int id = tensor->id + 1; id < tensors.count && !lender; id++)
        if (tensors.items[id]->segment == tensor->segment)
            lender = lender_in(tensors.items[id], added, loop);
    return lender;
}

bool fsh_restate_loop_base(FshDraft *draft, const char *name, FshAxisList defining,
                           FshAxisList loop, FshAxisList *base)
{
    FshArena *arena = draft->arena;
    const FshTensor *tensor = fsh_draft_tensor(draft, name);
    FshAxisList own = fsh_defining_axes(arena, tensor);
    FshAxisList sources = sources_of(arena, defining, loop);
    FshStep step = {FSH_STEP_SET_LOOP, .tensor = name};
    bool is_root = true;
    *base = (FshAxisList){0};
    for (int i = 0; i < defining.count && defining.count == own.count; i++)
        if (FSH_HAS(sources, defining.items[i])) {
            FSH_PUSH(arena, *base, defining.items[i]);
            is_root &= i < tensor->root.count;
            FSH_PUSH(arena, step.names, defining_axis_text(arena, tensor, own.items[i]));
        }
    FshAxisList unlent = {0};
    FSH_EACH (added, sources) {
        if (FSH_HAS(defining, added) || !added->extent)
            continue;
        const FshAxis *lender = find_lender(draft, tensor, added, loop);
        FshAxisList *list = lender ? base : &unlent;
        FSH_PUSH(arena, *list, added);
        is_root &= !lender;
        if (lender)
            FSH_PUSH(arena, step.names, fsh_axis_reference(arena, lender));
    }
    if (is_root && base->count == tensor->root.count)
        step = (FshStep){FSH_STEP_SET_LOOP, name, .choice = FSH_AS_ROOT};
    int position = base->count;
    FSH_PUSH_ALL(arena, *base, unlent);
    if (!fsh_domain_reaches(arena, *base, loop) || !fsh_draft_step(draft, FSH_DRAFT_TRIES, step))
        return false;
    FSH_EACH (added, unlent) {
        if (!fsh_draft_apply(draft, (FshStep){FSH_STEP_ADD_LOOP, name,
                                              FSH_NUMBERS(position, fsh_size(added->extent)),
                                              .choice = added->kind == FSH_AXIS_BROADCAST}))
            return false;
        position++;
    }
    return true;
}

bool fsh_restate_schedule(FshDraft *draft, const FshTensor *model)
{
    const FshTensor *tensor = fsh_draft_tensor(draft, model->name);
    if (!tensor || tensor->logical.count != model->logical.count)
        return false;
    FshMemory memory = tensor->memory;
    FshAxisList loop = arranged_like(draft->arena, tensor, tensor->loop, model->logical);
    if (!fsh_domain_reaches(draft->arena, loop, model->loop) &&
        !fsh_restate_loop_base(draft, model->name, fsh_defining_axes(draft->arena, model),
                               model->loop, &loop))
        return false;
    if (!restate_allocation(draft, model, &loop))
        return false;
    if (!fsh_restate_domain(draft, model->name, FSH_LOOP_DOMAIN, loop, model->loop))
        return false;
    for (int i = 0; i < model->loop.count; i++)
        restate_loop_axis(draft, model, i);
    if (model->memory != memory && memory != FSH_GLOBAL)
        fsh_draft_apply(draft, (FshStep){FSH_STEP_MEMORY, model->name, .choice = model->memory});
    return true;
}

void fsh_restate_inlining(FshDraft *draft, const FshTensor *model)
{
    FshStep step = {FSH_STEP_INLINE_AT, model->name, .numbers = FSH_NUMBERS(model->compute_at)};
    if (!model->compute_at || draft->import.problems.count ||
        fsh_draft_step(draft, FSH_DRAFT_TRIES, step))
        return;
    const char *reason = draft->refusal;
    step.choice = FSH_FORCED;
    if (fsh_draft_apply(draft, step))
        fsh_draft_note(draft, "forced an inlining that may be the bug: %.*s",
                       (int)strcspn(reason, ";"), reason);
}

void fsh_restate_compute_with(FshDraft *draft, const FshTensor *model)
{
    if (model->compute_with)
        fsh_draft_apply(draft, (FshStep){FSH_STEP_COMPUTE_WITH, model->name,
                                         .numbers = FSH_NUMBERS(model->compute_with)});
}
