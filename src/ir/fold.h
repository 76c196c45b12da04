/* A fold is one operation that stands for a tree of others. Only the tree's leaves are tensors with
 * loops and storage; its views become index arithmetic. */
#pragma once

#include "ir/tensor.h"

typedef enum {
    FSH_COURSE_LOST,    /* no axis of the result walks it in steps of one */
    FSH_COURSE_PART,    /* one does, through a reshape, or for a part of its length */
    FSH_COURSE_SHIFTED, /* as long as one, and read at a fixed distance from it */
    FSH_COURSE_EXACT,
} FshCourseKind;

/* How an axis inside a fold moves with the axes of its result. */
typedef struct {
    FshCourseKind kind;
    int dim;        /* of the result, unless it is lost */
    int64_t period; /* divides every shift, and every length at which it wraps; 0 for none */
} FshCourse;

struct FshFold {
    /* Copies of the tensors as they were folded, one for each way that leads to them. A leaf has no
     * definition, and its id is its place among the fold's operands. */
    const FshTensor *tree;
    const FshCourse **courses; /* by operand and visible axis */
};

/* Those of a tensor's own visible axes. */
const FshCourse *fsh_own_courses(FshArena *arena, const FshTensor *tensor);
/* Those of an operand of `tensor`, from its own. */
const FshCourse *fsh_operand_courses(FshArena *arena, const FshTensor *tensor,
                                     const FshCourse *courses, const FshTensor *operand);
/* The course of one axis of `source` on which all of a fold's reads of it agree. */
FshCourse fsh_agreed_course(const FshOp *fold, const FshTensor *source, int dim);
