/* All guesses begin alike, so that most operations accept them, and move as others need. Symbols
 * that must be equal form a ring, and move together. Once a reading needs no move, the guesses are
 * made to differ, and the paste is read a last time. */
#include "nvfuser/draft/guess.h"

#include "nvfuser/draft/assume.h"
#include "nvfuser/draft/distinct_sizes.h"

enum { LARGEST_GUESS = 1 << 30, LONGEST_EXTENT = 64, FIRST_INTEGER = 2 };

/* Among the wishes, once they differ. No symbol has this name. */
static const char distinct_mark[] = "distinct sizes";

static int64_t add_guess(FshDraft *draft, const char *symbol, int64_t first)
{
    /* It comes again if the input that first had it was refused, and then keeps its ring. */
    if (!g_hash_table_contains(draft->guesses, symbol)) {
        char *copy = fsh_arena_strdup(draft->arena, symbol);
        g_hash_table_insert(draft->guesses, copy, copy);
    }
    int wish = GPOINTER_TO_INT(g_hash_table_lookup(draft->wishes, symbol));
    return wish ? wish : first;
}

int64_t fsh_guess_add(FshDraft *draft, const char *symbol)
{
    return add_guess(draft, symbol, FSH_ASSUMED_SIZE);
}

int64_t fsh_guess_integer(FshDraft *draft, const char *symbol)
{
    return add_guess(draft, symbol, FIRST_INTEGER);
}

/* The table's own copy of the name, which outlasts the fusion; or NULL. */
static char *guessed_name(const FshDraft *draft, const FshScalar *scalar)
{
    void *name = NULL;
    if (scalar->kind == FSH_SCALAR_SYMBOL)
        g_hash_table_lookup_extended(draft->guesses, scalar->name, &name, NULL);
    return name;
}

static bool rebind(FshDraft *draft, const char *name, int64_t size)
{
    g_autoptr(GString) bindings = g_string_new(NULL);
    const char *member = name;
    do {
        g_string_append_printf(bindings, " %s=%" PRId64, member, size);
        g_hash_table_insert(draft->wishes, (char *)member, GINT_TO_POINTER((int)size));
    } while ((member = g_hash_table_lookup(draft->guesses, member)) != name);
    draft->has_wished = true;
    draft->walk_count++;
    return fsh_draft_try(draft, "bind%s", bindings->str);
}

static int64_t size_with(const FshScalar *extent, const FshScalar *symbol, int64_t size)
{
    if (extent->kind != FSH_SCALAR_OPERATION)
        return extent == symbol ? size : fsh_value_cast(extent->value, FSH_I64).integer;
    FshValue operands[3] = {{.dtype = FSH_I64}, {.dtype = FSH_I64}, {.dtype = FSH_I64}};
    for (int i = 0; i < fsh_operator_info(extent->op)->arity; i++)
        operands[i].integer = size_with(extent->operands[i], symbol, size);
    return fsh_operator_apply(extent->op, operands, FSH_I64).integer;
}

typedef struct {
    const char *name;
    int64_t size;
} Solution;
typedef FSH_LIST(Solution) SolutionList;

/* Solves for each guessed symbol in `part`, the last first. Extents grow with their symbols, so the
 * least value that is enough is found by bisection. */
static void solve(FshDraft *draft, const FshScalar *extent, const FshScalar *part, int64_t size,
                  SolutionList *solutions)
{
    if (part->kind == FSH_SCALAR_OPERATION)
        for (int i = fsh_operator_info(part->op)->arity - 1; i >= 0; i--)
            solve(draft, extent, part->operands[i], size, solutions);
    const char *name = guessed_name(draft, part);
    if (!name)
        return;
    int64_t least = 1;
    for (int64_t most = LARGEST_GUESS; least < most;) {
        int64_t middle = least + (most - least) / 2;
        if (size_with(extent, part, middle) < size)
            least = middle + 1;
        else
            most = middle;
    }
    if (size_with(extent, part, least) == size)
        FSH_PUSH(draft->arena, *solutions, (Solution){name, least});
}

bool fsh_guess_size(FshDraft *draft, const FshScalar *extent, int64_t size)
{
    if (fsh_size(extent) == size)
        return true;
    /* All are found before any is tried: a refused `bind` rebuilds the fusion, and frees `extent`.
     */
    SolutionList solutions = {0};
    if (extent->operation_count <= LONGEST_EXTENT)
        solve(draft, extent, extent, size, &solutions);
    return FSH_ANY(solution, solutions, rebind(draft, solution.name, solution.size));
}

void fsh_guess_multiple(FshDraft *draft, const FshScalar *extent, int64_t divisor)
{
    int64_t size = fsh_size(extent);
    if (size <= 0 || size > LARGEST_GUESS || divisor <= 0 || divisor > LARGEST_GUESS)
        return;
    int64_t common = size;
    for (int64_t rest = divisor; rest;) {
        int64_t next = common % rest;
        common = rest;
        rest = next;
    }
    fsh_guess_size(draft, extent, size / common * divisor);
}

/* Each symbolic axis takes a divisor of what is left, and the last takes the rest. */
void fsh_guess_reshape(FshDraft *draft, const char *name, const int64_t *sizes, int rank)
{
    uint64_t wanted = 1;
    for (int dim = 0; dim < rank; dim++)
        wanted *= (uint64_t)sizes[dim];
    int64_t left = (int64_t)wanted;
    FshAxisList axes = fsh_draft_axes(draft, name);
    int last = -1;
    for (int dim = 0; dim < axes.count; dim++)
        last = axes.items[dim]->extent->is_constant ? last : dim;
    for (int dim = 0; dim < axes.count && left > 0; dim++) {
        const FshScalar *extent = axes.items[dim]->extent;
        int64_t size = MAX(fsh_axis_size(axes.items[dim]), 1);
        while (!extent->is_constant && size <= FSH_ASSUMED_SIZE && left % size)
            size--;
        if (dim != last) {
            fsh_guess_size(draft, extent, size);
            left /= size;
        }
        axes = fsh_draft_axes(draft, name);
    }
    if (last >= 0)
        fsh_guess_size(draft, axes.items[last]->extent, left);
}

static void join_rings(FshDraft *draft, char *a, char *b)
{
    for (const char *member = b; member != a;)
        if ((member = g_hash_table_lookup(draft->guesses, member)) == b) {
            char *after_a = g_hash_table_lookup(draft->guesses, a);
            g_hash_table_insert(draft->guesses, a, g_hash_table_lookup(draft->guesses, b));
            g_hash_table_insert(draft->guesses, b, after_a);
            return;
        }
}

static const FshScalar *extent_from_end(FshDraft *draft, const char *name, int place)
{
    FshAxisList axes = fsh_draft_axes(draft, name);
    const FshAxis *axis = place <= axes.count ? axes.items[axes.count - place] : NULL;
    if (!axis || (axis->kind == FSH_AXIS_BROADCAST && !axis->expanded))
        return NULL;
    return fsh_axis_full_extent(axis);
}

void fsh_guess_alike(FshDraft *draft, const char *a, const char *b)
{
    const FshTensor *tensor = fsh_draft_tensor(draft, a);
    int rank = tensor && g_hash_table_size(draft->guesses) ? tensor->logical.count : 0;
    for (int place = 1; place <= rank; place++) {
        const FshScalar *x = extent_from_end(draft, a, place);
        const FshScalar *y = extent_from_end(draft, b, place);
        if (!x || !y || x == y)
            continue;
        char *x_name = guessed_name(draft, x);
        char *y_name = guessed_name(draft, y);
        /* Of two guesses, the one that has moved had a reason to. */
        bool moves_x = x_name ? !y_name || fsh_size(x) == FSH_ASSUMED_SIZE : y->is_constant;
        if (!fsh_guess_size(draft, moves_x ? x : y, fsh_size(moves_x ? y : x))) {
            x = extent_from_end(draft, a, place);
            y = extent_from_end(draft, b, place);
            fsh_guess_size(draft, moves_x ? y : x, fsh_size(moves_x ? x : y));
        }
        if (x_name && y_name)
            join_rings(draft, x_name, y_name);
    }
}

static void wish_for_distinct_sizes(FshDraft *draft, FshScalarList symbols)
{
    g_hash_table_add(draft->wishes, (char *)distinct_mark);
    const int64_t *sizes = fsh_distinct_sizes(draft->arena, fsh_draft_fusion(draft), symbols);
    for (int i = 0; i < symbols.count; i++) {
        if (sizes[i] == fsh_size(symbols.items[i]) || sizes[i] > LARGEST_GUESS)
            continue;
        g_hash_table_insert(draft->wishes, guessed_name(draft, symbols.items[i]),
                            GINT_TO_POINTER((int)sizes[i]));
        draft->has_wished = true;
    }
}

void fsh_guess_report(FshDraft *draft)
{
    FshArena *arena = draft->arena;
    FshScalarList symbols = {0};
    FshTextList names = {0};
    FshTextList sizes = {0};
    FSH_EACH (symbol, fsh_draft_fusion(draft)->symbols)
        if (guessed_name(draft, symbol)) {
            FSH_PUSH(arena, symbols, symbol);
            FSH_PUSH(arena, names, guessed_name(draft, symbol));
            FSH_PUSH(arena, sizes,
                     fsh_arena_printf(arena, "%s=%" PRId64, symbol->name, fsh_size(symbol)));
        }
    if (symbols.count && !draft->has_wished && !g_hash_table_contains(draft->wishes, distinct_mark))
        wish_for_distinct_sizes(draft, symbols);
    fsh_draft_write_assumptions(draft, names);
    if (sizes.count)
        fsh_draft_note(draft, "assumed sizes that are not given, which `bind` changes: %s",
                       fsh_join(arena, sizes, ", "));
}
