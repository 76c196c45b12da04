#include "nvfuser/draft/input.h"

#include "base/saturating.h"
#include "nvfuser/draft/guess.h"

static const char *size_text(FshDraft *draft, FshDeclaredAxis *axes, int dim)
{
    FshDeclaredAxis *axis = &axes[dim];
    if (!axis->symbol)
        return fsh_integer_text(draft->arena, axis->size);
    const FshScalar *bound = fsh_fusion_find(fsh_draft_fusion(draft), axis->symbol).scalar;
    if (bound) {
        axis->size = fsh_value_cast(bound->value, FSH_I64).integer;
        return axis->symbol;
    }
    for (int i = 0; i < dim; i++)
        if (g_strcmp0(axes[i].symbol, axis->symbol) == 0) {
            axis->size = axes[i].size;
            return axis->symbol;
        }
    if (axis->is_guessed)
        axis->size = fsh_guess_add(draft, axis->symbol);
    return fsh_arena_printf(draft->arena, "%s=%" PRId64, axis->symbol, axis->size);
}

static bool is_broadcast(const FshDeclaredAxis *axis)
{
    return !axis->symbol && axis->size == 1;
}

/* factor * symbols, as a stride that follows `bind`. */
static const char *product_text(FshArena *arena, int64_t factor, FshTextList symbols)
{
    if (factor == 0 || symbols.count == 0)
        return fsh_integer_text(arena, factor);
    const char *product = fsh_join(arena, symbols, " * ");
    return factor == 1 ? product : fsh_arena_printf(arena, "%" PRId64 " * %s", factor, product);
}

/* Empty if they are those of a dense tensor in the declared order. An axis that is contiguous, as
 * it is declared to be, stays so under other sizes; any other stride is a number. */
static FshTextList stride_texts(FshArena *arena, const FshDeclaredInput *input, int64_t *strides)
{
    FshTextList texts = {FSH_NEW_ARRAY(arena, const char *, input->rank), input->rank, input->rank};
    FshTextList symbols = {0};
    int64_t factor = 1;
    int64_t span = 1;
    bool is_dense = true;
    for (int place = input->rank - 1; place >= 0; place--) {
        int dim = input->order[place];
        const FshDeclaredAxis *axis = &input->axes[dim];
        bool is_stored = axis->contiguity != FSH_CONTIGUITY_NONE && !is_broadcast(axis);
        int64_t expected = is_stored ? span : 0;
        /* The stride of an axis of one element is never used. */
        strides[dim] = axis->size > 1 || is_broadcast(axis) ? input->run->strides[dim] : expected;
        is_dense &= strides[dim] == expected || is_broadcast(axis);
        bool follows = is_stored && axis->contiguity == FSH_CONTIGUITY_TRUE && strides[dim] == span;
        texts.items[dim] =
            follows ? product_text(arena, factor, symbols) : fsh_integer_text(arena, strides[dim]);
        if (!is_stored)
            continue;
        if (!follows) {
            factor = strides[dim];
            symbols = (FshTextList){0};
        }
        span = fsh_saturating_mul(strides[dim], axis->size);
        if (axis->symbol)
            FSH_PUSH(arena, symbols, axis->symbol);
        else
            factor = fsh_saturating_mul(factor, axis->size);
    }
    return is_dense ? (FshTextList){0} : texts;
}

static void append_contiguity(GString *line, const FshDeclaredInput *input, bool has_strides)
{
    static const char *const words[] = {[FSH_CONTIGUITY_TRUE] = "true",
                                        [FSH_CONTIGUITY_FALSE] = "false",
                                        [FSH_CONTIGUITY_NONE] = "none"};
    unsigned kinds = 0;
    g_autoptr(GString) list = g_string_new(NULL);
    for (int place = 0; place < input->rank; place++) {
        const FshDeclaredAxis *axis = &input->axes[input->order[place]];
        kinds |= is_broadcast(axis) ? 0 : 1U << axis->contiguity;
        g_string_append_printf(list, "%s%s", place ? ", " : "",
                               words[is_broadcast(axis) ? FSH_CONTIGUITY_NONE : axis->contiguity]);
    }
    if (kinds == 1U << FSH_CONTIGUITY_FALSE)
        g_string_append(line, " contiguity=false");
    else if (has_strides || kinds & ~(1U << FSH_CONTIGUITY_TRUE))
        g_string_append_printf(line, " contiguity=[%s]", list->str);
}

/* Unless `input` would find that order by itself. `strides` may be NULL. */
static void append_order(GString *line, const FshDeclaredInput *input, const int64_t *strides)
{
    int implied[FSH_MAX_RANK];
    int ranks[FSH_MAX_RANK];
    bool fixed[FSH_MAX_RANK];
    for (int dim = 0; dim < input->rank; dim++) {
        implied[dim] = dim;
        ranks[input->order[dim]] = input->rank - 1 - dim;
        fixed[dim] = is_broadcast(&input->axes[dim]) || (strides && strides[dim] == 0);
    }
    if (strides)
        fsh_order_by_stride(input->rank, strides, fixed, implied);
    if (memcmp(implied, input->order, sizeof *implied * (size_t)input->rank) == 0)
        return;
    for (int dim = 0; dim < input->rank; dim++)
        g_string_append_printf(line, "%s%d", dim ? ", " : " stride_order=[", ranks[dim]);
    g_string_append_c(line, ']');
}

/* NULL after a stop. */
const char *fsh_input_statement(FshDraft *draft, const char *name, FshDeclaredInput *input)
{
    FshArena *arena = draft->arena;
    FshTextList sizes = {0};
    for (int dim = 0; dim < input->rank; dim++) {
        FSH_PUSH(arena, sizes, size_text(draft, input->axes, dim));
        if (input->run && input->run->sizes[dim] != input->axes[dim].size) {
            fsh_draft_stop(draft,
                           "axis %d of %s is declared with size %" PRId64
                           ", and the paste runs it with size %" PRId64,
                           dim, name, input->axes[dim].size, input->run->sizes[dim]);
            return NULL;
        }
    }
    g_autoptr(GString) line = g_string_new(NULL);
    g_string_printf(line, "input %s %s[%s]", name, fsh_dtype_name(input->dtype),
                    fsh_join(arena, sizes, ", "));
    int64_t strides[FSH_MAX_RANK];
    bool has_elements = input->run && fsh_torch_count(input->run) > 0;
    FshTextList texts = has_elements ? stride_texts(arena, input, strides) : (FshTextList){0};
    if (texts.count)
        g_string_append_printf(line, " strides=[%s]", fsh_join(arena, texts, ", "));
    append_contiguity(line, input, texts.count > 0);
    append_order(line, input, texts.count ? strides : NULL);
    if (has_elements && input->run->offset)
        g_string_append_printf(line, " offset=%" PRId64, input->run->offset);
    if (input->is_cpu)
        g_string_append(line, " cpu");
    if (input->values)
        g_string_append_printf(line, " values=%s", input->values);
    return fsh_arena_strdup(arena, line->str);
}

bool fsh_declare_input(FshDraft *draft, const char *name, FshDeclaredInput *input)
{
    const char *statement = fsh_input_statement(draft, name, input);
    return statement && fsh_draft_define(draft, "%s", statement);
}
