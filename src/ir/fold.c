#include "ir/fold.h"

#include "base/saturating.h"
#include "ir/pairwise.h"
#include "ir/route.h"

const FshCourse *fsh_own_courses(FshArena *arena, const FshTensor *tensor)
{
    FshCourse *courses = FSH_NEW_ARRAY(arena, FshCourse, tensor->logical.count);
    for (int dim = 0; dim < tensor->logical.count; dim++)
        courses[dim] = (FshCourse){FSH_COURSE_EXACT, dim, 0};
    return courses;
}

static FshCourse narrowed(FshCourse course, FshCourseKind most, int64_t length)
{
    return (FshCourse){MIN(course.kind, most), course.dim,
                       fsh_common_divisor(course.period, ABS(length))};
}

static void undo_step(FshRouteStep step, FshCourse *courses)
{
    const FshTransform *transform = step.transform;
    FshCourse last = courses[step.outputs[transform->output_count - 1]];
    if (transform->kind == FSH_RESIZE) {
        last = narrowed(last, FSH_COURSE_SHIFTED, fsh_size(transform->left));
        courses[step.inputs[0]] = narrowed(last, last.kind, fsh_axis_size(transform->inputs[0]));
    } else if (transform->kind == FSH_SPLIT) {
        courses[step.inputs[0]] =
            narrowed(last, FSH_COURSE_PART, fsh_axis_size(transform->outputs[1]));
    } else {
        courses[step.inputs[1]] =
            narrowed(last, FSH_COURSE_PART, fsh_axis_size(transform->inputs[1]));
    }
}

const FshCourse *fsh_operand_courses(FshArena *arena, const FshTensor *tensor,
                                     const FshCourse *courses, const FshTensor *operand)
{
    FshRoute route = fsh_route_between(arena, tensor->root, tensor->logical);
    FshCourse *along = FSH_NEW_ARRAY(arena, FshCourse, route.axis_count);
    for (int dim = 0; dim < tensor->logical.count; dim++)
        along[route.ends[dim]] = courses[dim];
    for (int i = route.steps.count - 1; i >= 0; i--)
        undo_step(route.steps.items[i], along);

    FshAxisList axes = fsh_visible_axes(arena, operand);
    FshCourse *found = FSH_NEW_ARRAY(arena, FshCourse, axes.count);
    FshAxisPairList pairs = fsh_pair_axes(arena, operand, tensor, FSH_PAIR_BROADCASTS);
    FSH_EACH (pair, pairs) {
        FshCourse course = along[fsh_axis_position(tensor->root, pair.consumer)];
        if (pair.producer->kind != FSH_AXIS_BROADCAST || course.kind == FSH_COURSE_EXACT)
            found[fsh_axis_position(axes, pair.producer)] = course;
    }
    return found;
}

FshCourse fsh_agreed_course(const FshOp *fold, const FshTensor *source, int dim)
{
    FshCourse agreed = {FSH_COURSE_EXACT, -1, 0};
    for (int i = 0; i < fold->operands.count; i++) {
        if (fold->operands.items[i].tensor != source)
            continue;
        FshCourse course = fold->fold->courses[i][dim];
        bool differs = agreed.dim >= 0 && agreed.dim != course.dim;
        agreed = narrowed(course, differs ? FSH_COURSE_LOST : agreed.kind, agreed.period);
    }
    return agreed;
}
