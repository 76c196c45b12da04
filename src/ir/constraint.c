/* Records constraints on sizes and holds new bindings to them. */
#include "ir/constraint.h"

#include "base/saturating.h"
#include "ir/input_options.h"
#include "ir/notation.h"

static bool holds(const FshConstraint *constraint)
{
    int64_t left = fsh_size(constraint->left);
    int64_t right = fsh_size(constraint->right);
    if (constraint->left->overflows || constraint->right->overflows)
        return false;
    if (constraint->relation == FSH_MULTIPLE_OF)
        return right > 0 && left % right == 0;
    return constraint->relation == FSH_EQUALS ? left == right : left <= right;
}

bool fsh_require(FshFusion *fusion, const FshScalar *left, FshRelation relation,
                 const FshScalar *right, const char *reason)
{
    if (left == right && relation != FSH_MULTIPLE_OF)
        return true;
    FshConstraint constraint = {left, relation, right, reason, fusion->factory.origin};
    if (!holds(&constraint))
        return false;
    if (!left->is_constant || !right->is_constant)
        FSH_PUSH(fusion->arena, fusion->constraints,
                 fsh_arena_copy(fusion->arena, &constraint, sizeof constraint));
    return true;
}

/* An empty axis counts as one element, since the other axes may still be merged. */
static bool domain_fits(FshAxisList axes, FshDType dtype)
{
    int64_t count = 1;
    for (int i = axes.count - 1; i >= 0; i--) {
        const FshAxis *axis = axes.items[i];
        const FshScalar *extent = fsh_axis_full_extent(axis);
        if (extent->overflows || axis->extent->overflows ||
            __builtin_mul_overflow(count, MAX(fsh_size(extent), 1), &count))
            return false;
    }
    return count <= INT64_MAX / fsh_dtype_bytes(dtype);
}

static bool storage_fits(const FshTensor *input)
{
    FshScalarList strides = input->options->strides;
    int64_t span = input->options->offset;
    for (int dim = 0; dim < strides.count; dim++) {
        int64_t size = MAX(fsh_size(input->logical.items[dim]->extent), 1);
        span = fsh_saturating_add(span, fsh_saturating_mul(fsh_size(strides.items[dim]), size));
    }
    return span < INT64_MAX / fsh_dtype_bytes(input->dtype);
}

bool fsh_tensor_fits(const FshTensor *tensor)
{
    return domain_fits(tensor->root, tensor->dtype) && domain_fits(tensor->loop, tensor->dtype) &&
           domain_fits(tensor->allocation, tensor->dtype) &&
           (!tensor->options || storage_fits(tensor));
}

static bool refuse_constraint(const FshConstraint *constraint, GError **error)
{
    static const char *const verbs[] = {"equal", "be at most", "be a multiple of"};
    g_autoptr(FshArena) arena = fsh_arena_new();
    const char *statement = fsh_origin_text(arena, constraint->origin);
    if (constraint->left->overflows || constraint->right->overflows)
        return fsh_fail(error, FSH_ERROR_LIMIT, "these sizes overflow 64 bits (%s)", statement);

    const char *left = fsh_bound_text(arena, constraint->left);
    const char *right = fsh_bound_text(arena, constraint->right);
    const char *need =
        constraint->relation != FSH_MULTIPLE_OF && constraint->left->is_constant
            ? fsh_arena_printf(arena, "%s must %s %s", right,
                               constraint->relation == FSH_EQUALS ? "equal" : "be at least", left)
            : fsh_arena_printf(arena, "%s must %s %s", left, verbs[constraint->relation], right);
    return fsh_fail(error, FSH_ERROR_DEFINITION, "%s, because %s (%s)", need, constraint->reason,
                    statement);
}

bool fsh_check_bindings(const FshFusion *fusion, GError **error)
{
    FSH_EACH (constraint, fusion->constraints)
        if (!holds(constraint))
            return refuse_constraint(constraint, error);
    FSH_EACH (tensor, fusion->tensors)
        if (!fsh_tensor_fits(tensor))
            return fsh_fail(error, FSH_ERROR_LIMIT,
                            "at these sizes, %s has so many bytes that the count overflows 64 bits",
                            tensor->name);
    return true;
}
