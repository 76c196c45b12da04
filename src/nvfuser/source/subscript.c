#include "nvfuser/source/subscript.h"

#include "nvfuser/source/container.h"
#include "nvfuser/source/convert.h"
#include "nvfuser/source/reader.h"

typedef struct {
    int64_t start, stop, step;
} Slice;

static bool read_slice(const FshTerm *parts, int count, Slice *slice)
{
    int64_t values[3] = {0, 0, 1};
    if (parts->items.count != 3)
        return false;
    for (int i = 0; i < 3; i++)
        if (parts->items.items[i]->kind != FSH_TERM_NONE &&
            !fsh_term_as_integer(parts->items.items[i], &values[i]))
            return false;
    bool is_backward = values[2] < 0;
    for (int i = 0; i < 2; i++)
        if (parts->items.items[i]->kind == FSH_TERM_NONE)
            values[i] = (i == 1) != is_backward ? count - is_backward : -is_backward;
        else
            values[i] =
                CLAMP(values[i] + (values[i] < 0 ? count : 0), -is_backward, count - is_backward);
    *slice = (Slice){values[0], values[1], CLAMP(values[2], -count - 1, count + 1)};
    return values[2] != 0;
}

static bool is_before(Slice slice, int64_t at)
{
    return slice.step > 0 ? at < slice.stop : at > slice.stop;
}

/* A range is the list of its three parts. */
static FshArguments subscripts_of(FshReader *reader, const FshTree *tree)
{
    FshTextList targets = reader->targets;
    reader->targets = (FshTextList){0};
    FshArguments subscripts = {0};
    for (int i = 1; i < tree->children.count; i++) {
        const FshTree *part = fsh_child(tree, i);
        FshTerm *value = part->kind == FSH_TREE_RANGE
                             ? fsh_term_list(reader, fsh_reader_arguments(reader, part, 0).values)
                             : fsh_reader_evaluate(reader, part);
        fsh_add_argument(reader, &subscripts, "", value);
    }
    reader->targets = targets;
    return subscripts;
}

/* PyTorch would take a list for indices, where its reader would see a range. */
static bool are_plain(const FshTree *tree, const FshArguments *subscripts)
{
    for (int i = 0; i < subscripts->values.count; i++)
        if (subscripts->values.items[i]->kind == FSH_TERM_LIST &&
            fsh_child(tree, i + 1)->kind != FSH_TREE_RANGE)
            return false;
    return true;
}

static FshTerm *only_subscript(const FshTree *tree, const FshArguments *subscripts, bool is_range)
{
    bool fits =
        subscripts->values.count == 1 && (fsh_child(tree, 1)->kind == FSH_TREE_RANGE) == is_range;
    return fits ? subscripts->values.items[0] : NULL;
}

static FshTerm *unfollowed(FshReader *reader, FshTerm *owner, const FshArguments *subscripts)
{
    return fsh_term_unknown_from(
        reader,
        FSH_TERMS(owner, fsh_term_find_unknown(reader, fsh_term_list(reader, subscripts->values)),
                  fsh_argument(subscripts, 0, "")),
        "this subscript is not followed");
}

static FshLvalue read_item(FshReader *reader, const FshTree *tree, FshTerm *owner,
                           FshArguments subscripts, bool is_target)
{
    FshTerm *index = only_subscript(tree, &subscripts, false);
    FshTerm *range = only_subscript(tree, &subscripts, true);
    FshLvalue item = {0};
    Slice slice;
    if (owner->kind == FSH_TERM_ARRAY && are_plain(tree, &subscripts)) {
        FshPasteCall call = {reader, "__getitem__", "", "", owner, subscripts};
        FshTerm *view = fsh_reader_call(&call);
        return fsh_temporary(is_target ? unfollowed(reader, owner, &subscripts) : view);
    }
    /* C++'s `tv->domain()->domain()` stands as its tensor. */
    if (owner->kind == FSH_TERM_TENSOR && index && fsh_reader_is_cpp(reader))
        return fsh_temporary(
            fsh_reader_call(&(FshPasteCall){reader, "axis", "", "", owner, subscripts}));
    if (owner->kind == FSH_TERM_POINTER && index)
        return fsh_lvalue_behind(reader, fsh_temporary(fsh_fold(reader, "+", owner, index)));
    if (owner->kind == FSH_TERM_LIST && index)
        item = fsh_container_item(reader, owner, index, is_target || fsh_reader_is_cpp(reader));
    if (owner->kind == FSH_TERM_LIST && range && owner->container <= FSH_TUPLE &&
        read_slice(range, owner->items.count, &slice)) {
        FshTermList part = {0};
        for (int64_t at = slice.start; is_before(slice, at); at += slice.step)
            FSH_PUSH(reader->arena, part, owner->items.items[at]);
        item.value = fsh_term_container(reader, owner->container, part);
    }
    return item.value ? item : fsh_temporary(unfollowed(reader, owner, &subscripts));
}

FshLvalue fsh_reader_subscript(FshReader *reader, const FshTree *tree, bool is_target)
{
    FshLvalue owner = fsh_reader_locate(reader, fsh_child(tree, 0));
    FshLvalue item = read_item(reader, tree, owner.value, subscripts_of(reader, tree), is_target);
    item.is_const |= owner.is_const && owner.value->kind == FSH_TERM_LIST;
    return item;
}

static bool replace_slice(FshReader *reader, FshTerm *list, const FshTerm *range, FshTerm *value)
{
    Slice slice;
    FshTerm *added = value ? fsh_container_iterate(reader, value) : NULL;
    if (list->container > FSH_PYTHON_LIST || !read_slice(range, list->items.count, &slice) ||
        slice.step != 1 || (added && added->kind != FSH_TERM_LIST))
        return false;
    fsh_container_splice(reader, list, slice.start, MAX(slice.stop - slice.start, 0),
                         added ? added->items : (FshTermList){0});
    return true;
}

void fsh_reader_replace(FshReader *reader, const FshTree *tree, FshTerm *value)
{
    FshTerm *owner = fsh_reader_evaluate(reader, fsh_child(tree, 0));
    FshArguments subscripts = subscripts_of(reader, tree);
    FshTerm *range = only_subscript(tree, &subscripts, true);
    if (owner->kind == FSH_TERM_ARRAY && value && are_plain(tree, &subscripts)) {
        fsh_add_argument(reader, &subscripts, "value", value);
        fsh_reader_call(&(FshPasteCall){reader, "__setitem__", "", "", owner, subscripts});
        return;
    }
    if (owner->kind == FSH_TERM_LIST && range && replace_slice(reader, owner, range, value))
        return;
    FshLvalue item = (owner->kind == FSH_TERM_LIST || owner->kind == FSH_TERM_POINTER) && !range
                         ? read_item(reader, tree, owner, subscripts, value)
                         : fsh_temporary(unfollowed(reader, owner, &subscripts));
    if (value || !item.holder)
        fsh_lvalue_store(reader, item, value ? fsh_convert(reader, item.type, value) : item.value);
    else
        fsh_container_remove(reader, owner, item);
}
