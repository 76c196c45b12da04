/* A definition's constraints say which sizes must agree, and how reshapes and resizes relate them.
 * Each size gets a term, and each constraint unifies two terms. A whole is always written in its
 * parts, never a part as a quotient or a difference, so any positive values of the free terms
 * satisfy every constraint. Where a whole is divided in two ways, both are refined until they are
 * one, as their present values dictate:
 *
 *     reshape(X[a=4096], [b=32, c=128])        a = b * c
 *     reshape(X, [d=4, e=1024])                b * c = d * e, so b = d * f and e = f * c, with f=8
 *     slice(..., [0, 0], [b, g=64])            c = g + h
 *
 * What cannot be refined, such as 6 * 4 = 4 * 6 or a sum that is also a product, keeps its present
 * value. A part is smaller than its whole, so no term comes to contain itself. */
#include "search/size_terms.h"

#include "base/limits.h"
#include "base/saturating.h"
#include "ir/arithmetic.h"
#include "ir/constraint.h"
#include "ir/input_options.h"

/* A scalar, times a coefficient. */
typedef struct {
    const FshScalar *scalar;
    int64_t times;
} Addend;

typedef struct {
    FSH_LIST(Addend) addends;
    int64_t constant;
} LinearForm;

typedef struct {
    FshArena *arena;
    GHashTable *terms;       /* by scalar */
    GHashTable *forms;       /* likewise */
    FshScalarList quotients; /* that have terms, and are not yet tied to their operands */
} Solver;

FshSizeTerm *fsh_solved_size(FshSizeTerm *term)
{
    FshSizeTerm *root = term;
    while (root->same)
        root = root->same;
    for (FshSizeTerm *next; term != root; term = next) {
        next = term->same;
        term->same = root;
    }
    return root;
}

/* A size of 1 is a broadcast and one of 0 is empty, so neither may change. */
static FshSizeTerm *new_term(Solver *solver, FshSizeKind kind, int64_t value)
{
    FshSizeTerm term = {value > 1 ? kind : FSH_FIXED_SIZE, .value = value};
    return fsh_arena_copy(solver->arena, &term, sizeof term);
}

static FshSizeTerm *combined(Solver *solver, FshSizeKind kind, FshSizeTermList parts)
{
    int64_t nothing = kind == FSH_PRODUCT_OF_SIZES;
    parts = FSH_SELECT(solver->arena, part, parts, part->value != nothing);
    if (parts.count == 1)
        return parts.items[0];
    int64_t value = nothing;
    FSH_EACH (part, parts)
        value = kind == FSH_SUM_OF_SIZES ? fsh_saturating_add(value, part->value)
                                         : fsh_saturating_mul(value, part->value);
    FshSizeTerm *term = new_term(solver, kind, value);
    term->parts = parts;
    return term;
}

static FshSizeTerm *pair(Solver *solver, FshSizeKind kind, FshSizeTerm *first, FshSizeTerm *second)
{
    return combined(solver, kind, (FshSizeTermList){(FshSizeTerm *[]){first, second}, 2, 2});
}

static void add_parts(FshArena *arena, FshSizeTermList *parts, FshSizeTerm *term, FshSizeKind kind)
{
    term = fsh_solved_size(term);
    if (term->kind != kind)
        FSH_PUSH(arena, *parts, term);
    else
        FSH_EACH (part, term->parts)
            add_parts(arena, parts, part, kind);
}

FshSizeTermList fsh_size_parts(FshArena *arena, FshSizeTerm *term)
{
    FshSizeTermList parts = {0};
    add_parts(arena, &parts, term, fsh_solved_size(term)->kind);
    return parts;
}

static void fix(FshSizeTerm *term)
{
    term = fsh_solved_size(term);
    if (term->kind == FSH_FIXED_SIZE)
        return;
    term->kind = FSH_FIXED_SIZE;
    FSH_EACH (part, term->parts)
        fix(part);
}

static void unify(Solver *solver, FshSizeTerm *a, FshSizeTerm *b);

/* Takes away what both sides have, wherever it stands. */
static void cancel(Solver *solver, FshSizeTermList *sides)
{
    FSH_EACH (first, sides[0]) {
        for (int k = 0; k < sides[1].count; k++) {
            const FshSizeTerm *second = sides[1].items[k];
            if (second && (first == second ||
                           (first->kind == FSH_FIXED_SIZE && second->kind == FSH_FIXED_SIZE &&
                            first->value == second->value))) {
                *first_cursor = sides[1].items[k] = NULL;
                break;
            }
        }
    }
    for (int side = 0; side < 2; side++)
        sides[side] = FSH_SELECT(solver->arena, part, sides[side], part);
}

/* Two sums or two products of one value, from the left. */
static void refine(Solver *solver, FshSizeTerm *a, FshSizeTerm *b)
{
    FshSizeKind kind = a->kind;
    FshSizeTermList sides[] = {fsh_size_parts(solver->arena, a), fsh_size_parts(solver->arena, b)};
    cancel(solver, sides);
    while (sides[0].count > 0 && sides[1].count > 0) {
        int smaller = sides[1].items[0]->value < sides[0].items[0]->value;
        FshSizeTerm **small = sides[smaller].items++;
        FshSizeTerm **large = sides[!smaller].items;
        sides[smaller].count--;
        if (kind == FSH_PRODUCT_OF_SIZES && (*large)->value % (*small)->value != 0) {
            fix(*large);
            fix(small[1] = pair(solver, kind, small[0], small[1]));
            continue;
        }
        FshSizeTerm *rest = new_term(solver, FSH_FREE_SIZE,
                                     kind == FSH_SUM_OF_SIZES ? (*large)->value - (*small)->value
                                                              : (*large)->value / (*small)->value);
        unify(solver, *large, pair(solver, kind, *small, rest));
        if ((*large)->value == (*small)->value) {
            sides[!smaller].items++;
            sides[!smaller].count--;
        } else {
            *large = rest;
        }
    }
}

static void unify(Solver *solver, FshSizeTerm *a, FshSizeTerm *b)
{
    a = fsh_solved_size(a);
    b = fsh_solved_size(b);
    if (a == b)
        return;
    bool are_alike = a->value == b->value && a->value < INT64_MAX;
    if (are_alike && (a->kind == FSH_FREE_SIZE || b->kind == FSH_FREE_SIZE)) {
        if (b->kind == FSH_FREE_SIZE)
            b->same = a;
        else
            a->same = b;
    } else if (are_alike && a->kind == b->kind && a->kind != FSH_FIXED_SIZE) {
        refine(solver, a, b);
    } else {
        fix(a);
        fix(b);
    }
}

static void add_to_form(FshArena *arena, LinearForm *form, const LinearForm *more, int64_t times)
{
    form->constant = fsh_wrapping_add(form->constant, fsh_wrapping_mul(more->constant, times));
    FSH_EACH (addend, more->addends) {
        int at = 0;
        while (at < form->addends.count && form->addends.items[at].scalar != addend.scalar)
            at++;
        if (at == form->addends.count)
            FSH_PUSH(arena, form->addends, (Addend){addend.scalar, 0});
        Addend *sum = &form->addends.items[at];
        sum->times = fsh_wrapping_add(sum->times, fsh_wrapping_mul(addend.times, times));
    }
}

/* A slice's extent is size - start + (stop - size), in which the size cancels. */
static const LinearForm *form_of(Solver *solver, const FshScalar *scalar)
{
    LinearForm *form = g_hash_table_lookup(solver->forms, scalar);
    if (form)
        return form;
    form = FSH_NEW(solver->arena, LinearForm);
    FshOperator op = scalar->kind == FSH_SCALAR_OPERATION ? scalar->op : FSH_OP_SET;
    if (scalar->is_constant) {
        form->constant = fsh_size(scalar);
    } else if (op == FSH_OP_ADD || op == FSH_OP_SUB || op == FSH_OP_NEG) {
        add_to_form(solver->arena, form, form_of(solver, scalar->operands[0]),
                    op == FSH_OP_NEG ? -1 : 1);
        if (op != FSH_OP_NEG)
            add_to_form(solver->arena, form, form_of(solver, scalar->operands[1]),
                        op == FSH_OP_SUB ? -1 : 1);
    } else {
        FSH_PUSH(solver->arena, form->addends, (Addend){scalar, 1});
    }
    g_hash_table_insert(solver->forms, (void *)scalar, form);
    return form;
}

static FshSizeTerm *term_of(Solver *solver, const FshScalar *scalar);

/* The form's addends that have this sign, without it. */
static FshSizeTerm *side_of(Solver *solver, const LinearForm *form, int sign)
{
    enum { MOST_COPIES = 64 };
    FshSizeTermList parts = {0};
    FSH_EACH (addend, form->addends) {
        int64_t copies = fsh_wrapping_mul(addend.times, sign);
        if (copies > MOST_COPIES)
            FSH_PUSH(solver->arena, parts,
                     pair(solver, FSH_PRODUCT_OF_SIZES, new_term(solver, FSH_FIXED_SIZE, copies),
                          term_of(solver, addend.scalar)));
        for (int i = 0; copies <= MOST_COPIES && i < copies; i++)
            FSH_PUSH(solver->arena, parts, term_of(solver, addend.scalar));
    }
    int64_t constant = fsh_wrapping_mul(form->constant, sign);
    FSH_PUSH(solver->arena, parts, new_term(solver, FSH_FIXED_SIZE, MAX(constant, 0)));
    FshSizeTerm *sum = combined(solver, FSH_SUM_OF_SIZES, parts);
    if (FSH_ANY(part, parts, part->value < 0))
        FSH_EACH (part, parts)
            fix(part);
    return sum;
}

/* What is left of the form's positive side after its negative one. */
static FshSizeTerm *difference(Solver *solver, const LinearForm *form)
{
    FshSizeTerm *whole = side_of(solver, form, 1);
    FshSizeTerm *taken = side_of(solver, form, -1);
    FshSizeTerm *rest =
        new_term(solver, FSH_FREE_SIZE, fsh_wrapping_sub(whole->value, taken->value));
    if (rest->value < 0 || taken->value < 0) {
        fix(whole);
        fix(taken);
        fix(rest);
    } else {
        unify(solver, whole, pair(solver, FSH_SUM_OF_SIZES, taken, rest));
    }
    return rest;
}

static FshSizeTerm *new_term_of(Solver *solver, const FshScalar *scalar)
{
    bool is_integer = scalar->value.dtype == FSH_I64;
    int64_t value = is_integer ? fsh_size(scalar) : 0;
    if (scalar->kind != FSH_SCALAR_OPERATION || scalar->is_constant)
        return new_term(solver, FSH_FIXED_SIZE, value);
    const FshScalar *const *operands = scalar->operands;
    FshOperator op = is_integer ? scalar->op : FSH_OP_SET;
    if (op == FSH_OP_ADD || op == FSH_OP_SUB || op == FSH_OP_NEG)
        return difference(solver, form_of(solver, scalar));
    bool is_positive = value > 0 && operands[1] && fsh_size(operands[1]) > 0;
    if (op == FSH_OP_MUL && is_positive)
        return pair(solver, FSH_PRODUCT_OF_SIZES, term_of(solver, operands[0]),
                    term_of(solver, operands[1]));
    if ((op == FSH_OP_CEIL_DIV || op == FSH_OP_FLOOR_DIV || op == FSH_OP_DIV) && is_positive &&
        fsh_size(operands[0]) % fsh_size(operands[1]) == 0) {
        FSH_PUSH(solver->arena, solver->quotients, scalar);
        return new_term(solver, FSH_FREE_SIZE, value);
    }
    for (int i = 0; i < 3 && operands[i]; i++)
        fix(term_of(solver, operands[i]));
    return new_term(solver, FSH_FIXED_SIZE, value);
}

static FshSizeTerm *term_of(Solver *solver, const FshScalar *scalar)
{
    if (!g_hash_table_contains(solver->terms, scalar))
        g_hash_table_insert(solver->terms, (void *)scalar, new_term_of(solver, scalar));
    return g_hash_table_lookup(solver->terms, scalar);
}

static void divide(Solver *solver, const FshScalar *whole, const FshScalar *factor,
                   FshSizeTerm *rest)
{
    unify(solver, term_of(solver, whole),
          pair(solver, FSH_PRODUCT_OF_SIZES, term_of(solver, factor), rest));
}

/* A quotient waits for the end of its constraint, which tells where it stands among the factors. */
static void tie_quotients(Solver *solver)
{
    while (solver->quotients.count > 0) {
        const FshScalar *quotient = solver->quotients.items[--solver->quotients.count];
        divide(solver, quotient->operands[0], quotient->operands[1], term_of(solver, quotient));
    }
}

static void impose(Solver *solver, const FshConstraint *constraint)
{
    LinearForm slack = {0};
    add_to_form(solver->arena, &slack, form_of(solver, constraint->right), 1);
    add_to_form(solver->arena, &slack, form_of(solver, constraint->left), -1);
    switch (constraint->relation) {
    case FSH_EQUALS:
        difference(solver, &slack);
        break;
    case FSH_AT_MOST:
        /* A bound on one side alone, such as 0 <= N, is left to `bind`. */
        if (FSH_ANY(addend, slack.addends, addend.times > 0) &&
            FSH_ANY(addend, slack.addends, addend.times < 0))
            difference(solver, &slack);
        break;
    case FSH_MULTIPLE_OF:
        divide(solver, constraint->left, constraint->right,
               new_term(solver, FSH_FREE_SIZE,
                        fsh_size(constraint->left) / MAX(fsh_size(constraint->right), 1)));
        break;
    }
    tie_quotients(solver);
}

/* Each stride stays the span of the next smaller one, and its gap. */
static void follow_strides(Solver *solver, const FshTensor *input)
{
    FshScalarList strides = input->options->strides;
    int64_t values[FSH_MAX_RANK] = {0};
    bool is_moot[FSH_MAX_RANK] = {0};
    int order[FSH_MAX_RANK];
    for (int i = 0; i < strides.count; i++) {
        values[i] = fsh_size(strides.items[i]);
        is_moot[i] = values[i] == 0 || fsh_axis_size(input->logical.items[i]) <= 1;
    }
    fsh_order_by_stride(strides.count, values, is_moot, order);
    FshSizeTerm *span = new_term(solver, FSH_FIXED_SIZE, 1);
    for (int i = strides.count - 1; i >= 0; i--) {
        if (is_moot[order[i]])
            continue;
        FshSizeTerm *stride = term_of(solver, strides.items[order[i]]);
        if (stride->value < span->value)
            fix(stride);
        else
            unify(solver, stride,
                  pair(solver, FSH_SUM_OF_SIZES, span,
                       new_term(solver, FSH_FIXED_SIZE, stride->value - span->value)));
        span = pair(solver, FSH_PRODUCT_OF_SIZES,
                    term_of(solver, input->logical.items[order[i]]->extent), stride);
    }
    tie_quotients(solver);
}

FshSizeTermList fsh_solve_sizes(FshArena *arena, const FshFusion *fusion, FshScalarList unknowns)
{
    Solver solver = {arena, fsh_arena_table(arena, NULL, NULL),
                     .forms = fsh_arena_table(arena, NULL, NULL)};
    FSH_EACH (unknown, unknowns)
        g_hash_table_insert(solver.terms, (void *)unknown,
                            new_term(&solver, FSH_FREE_SIZE, fsh_size(unknown)));
    FSH_EACH (constraint, fusion->constraints)
        impose(&solver, constraint);
    FSH_EACH (input, fusion->inputs)
        if (input.tensor)
            follow_strides(&solver, input.tensor);
    return FSH_COLLECT(FshSizeTermList, arena, unknown, unknowns, term_of(&solver, unknown));
}
