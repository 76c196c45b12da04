/* Random inputs, and operands that go with a tensor. */
#include "random_values.h"

#include <inttypes.h>
#include <string.h>

const char *fsh_random_list(FshDefiner *definer, FshWords words)
{
    const char *text = "";
    FSH_EACH (word, words)
        text = TEXT(definer, "%s%s%s", text, *text ? ", " : "", word);
    return TEXT(definer, "[%s]", text);
}

static FshRandomValue describe(FshDefiner *definer, const char *name)
{
    const FshTensor *tensor = fsh_random_tensor(definer->writer, name);
    FshRandomValue value = {.name = name, .dtype = tensor->dtype};
    value.rank = fsh_tensor_shape(tensor, value.shape);
    FshAxisList axes = fsh_visible_axes(definer->writer->arena, tensor);
    FSH_EACH (axis, axes) {
        const FshScalar *extent = fsh_axis_full_extent(axis);
        if (extent->kind == FSH_SCALAR_SYMBOL)
            ADD_WORD(definer, value.sizes, "%s", extent->name);
        else
            ADD_WORD(definer, value.sizes, "%" PRId64, fsh_size(extent));
    }
    return value;
}

void fsh_random_remember(FshDefiner *definer, const char *name)
{
    FshRandomValue value = describe(definer, name);
    if (value.rank <= MOST_RANK && fsh_shape_count(value.rank, value.shape) <= MOST_ELEMENTS)
        FSH_PUSH(definer->writer->arena, definer->values, value);
}

bool fsh_random_define(FshDefiner *definer, const char *expression)
{
    const char *name = fsh_random_name(definer->writer);
    if (!fsh_random_try(definer->writer, "%s = %s", name, expression))
        return false;
    fsh_random_remember(definer, name);
    return true;
}

static const char *new_size(FshDefiner *definer)
{
    const char *size = TEXT(definer, "%s", definer->sizes);
    if (definer->symbol_count == MOST_SYMBOLS || chance(definer, 55))
        return size;
    return TEXT(definer, "%c=%s", "MNKPQR"[definer->symbol_count++], size);
}

static int64_t value_of_size(FshDefiner *definer, const char *size)
{
    const FshScalar *symbol =
        fsh_fusion_find(fsh_session_fusion(definer->writer->session), size).scalar;
    const char *equals = strchr(size, '=');
    return symbol ? fsh_size(symbol) : g_ascii_strtoll(equals ? equals + 1 : size, NULL, 10);
}

/* Any order of the axes, with gaps, overlaps and expansions. */
static const char *random_strides(FshDefiner *definer, FshWords sizes)
{
    const int *order = fsh_random_order(definer->writer, sizes.count);
    FshWords strides = FSH_COPY_LIST(definer->writer->arena, sizes);
    int64_t stride = chance(definer, 15) ? 2 : 1;
    for (int i = 0; i < sizes.count; i++) {
        bool is_expanded = chance(definer, 12);
        strides.items[order[i]] = TEXT(definer, "%" PRId64, is_expanded ? 0 : stride);
        int64_t size = value_of_size(definer, sizes.items[order[i]]);
        if (!is_expanded)
            stride = stride * MAX(size, 1) + (chance(definer, 25) ? 1 + below(definer, 4) : 0);
        if (chance(definer, 8))
            stride = MAX(stride / 2, 1);
    }
    return TEXT(definer, " strides=%s", fsh_random_list(definer, strides));
}

const char *fsh_random_declare(FshDefiner *definer, const char *dtypes, FshWords sizes)
{
    const char *name = fsh_random_name(definer->writer);
    const char *strides = sizes.count && chance(definer, 22) ? random_strides(definer, sizes) : "";
    const char *contiguity = chance(definer, 5) ? " contiguity=false" : "";
    const char *offset =
        chance(definer, 8) ? TEXT(definer, " offset=%d", 1 << below(definer, 4)) : "";
    fsh_random_try(definer->writer, "input %s %s%s%s%s%s", name, dtypes,
                   fsh_random_list(definer, sizes), strides, contiguity, offset);
    return name;
}

void fsh_random_source(FshDefiner *definer, const FshRandomValue *value G_GNUC_UNUSED)
{
    static const int ranks[] = {0, 1, 1, 1, 2, 2, 2, 2, 2, 2, 2, 2, 3, 3, 3, 3, 3, 4};
    FshWords sizes = {0};
    int64_t count = 1;
    for (int i = ranks[below(definer, G_N_ELEMENTS(ranks))]; i > 0 && count < 200; i--) {
        ADD_WORD(definer, sizes, "%s", new_size(definer));
        count *= value_of_size(definer, FSH_LAST(sizes));
    }
    const char *name = fsh_random_declare(definer, definer->dtypes, sizes);
    if (fsh_random_tensor(definer->writer, name))
        fsh_random_remember(definer, name);
}

static bool can_combine(const FshRandomValue *a, const FshRandomValue *b)
{
    for (int i = 1; i <= MIN(a->rank, b->rank); i++) {
        const char *ours = a->sizes.items[a->rank - i];
        const char *theirs = b->sizes.items[b->rank - i];
        if (!g_str_equal(ours, theirs) && !g_str_equal(ours, "1") && !g_str_equal(theirs, "1"))
            return false;
    }
    return true;
}

const char *fsh_random_partner(FshDefiner *definer, const FshRandomValue *value)
{
    for (int tries = chance(definer, 60) ? 4 : 0; tries > 0; tries--) {
        const FshRandomValue *other = &definer->values.items[below(definer, definer->values.count)];
        if (other->name != value->name && can_combine(value, other))
            return other->name;
    }
    FshWords sizes = {0};
    if (value->rank < 3 && chance(definer, 12))
        ADD_WORD(definer, sizes, "{2|3|5}");
    for (int i = !sizes.count && chance(definer, 30) ? below(definer, value->rank + 1) : 0;
         i < value->rank; i++) {
        bool is_resolved = g_str_equal(value->sizes.items[i], "1") && chance(definer, 70);
        const char *size = is_resolved ? "{2|3|4|7|8}" : value->sizes.items[i];
        ADD_WORD(definer, sizes, "%s", chance(definer, 12) ? "1" : size);
    }
    return fsh_random_declare(definer, definer->dtypes, sizes);
}
