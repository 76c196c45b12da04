/* Finds, adds and removes the items of containers. */
#include "nvfuser/source/container.h"

#include "nvfuser/source/convert.h"
#include "nvfuser/source/function.h"
#include "nvfuser/source/reader.h"

static FshTerm *key_of(const FshTerm *list, FshTerm *item)
{
    return list->container == FSH_MAP && item->items.count == 2 ? item->items.items[0] : item;
}

FshTruth fsh_container_find(FshReader *reader, const FshTerm *list, const FshTerm *key, int *index)
{
    for (*index = 0; *index < list->items.count; ++*index) {
        FshTruth is_equal = fsh_terms_equal(reader, key_of(list, list->items.items[*index]), key);
        if (is_equal != FSH_NO)
            return is_equal;
    }
    return FSH_NO;
}

void fsh_container_splice(FshReader *reader, FshTerm *list, int64_t start, int64_t removed,
                          FshTermList added)
{
    int count = list->items.count;
    if (!fsh_reader_spends(reader, added.count + count - start) ||
        !fsh_may_change(reader, list, added))
        return;
    added = FSH_COPY_LIST(reader->arena, added);
    FSH_PUSH_ALL(reader->arena, list->items, added);
    FshTerm **items = list->items.items;
    if (start + removed < count)
        memmove((void *)(items + start + added.count), (void *)(items + start + removed),
                (size_t)(count - start - removed) * sizeof *items);
    for (int i = 0; i < added.count; i++)
        items[start + i] = added.items[i];
    list->items.count -= (int)removed;
}

static void lose(FshReader *reader, FshTerm *list, FshTerm *item)
{
    FshTerm *cause =
        fsh_term_unknown_from(reader, FSH_TERMS(key_of(list, item)), "a key is not a constant");
    FshDoubt outer = fsh_doubt_begin(reader, cause);
    fsh_may_change(reader, list, FSH_TERMS(item));
    fsh_doubt_land(reader, outer, FSH_FLOW_ON, 0);
}

/* C++'s set and map keep their numbers in order. */
static int place_of(FshReader *reader, const FshTerm *list, FshTerm *key)
{
    int place = list->items.count;
    bool is_sorted = list->tree && fsh_is_among(list->tree->name, "set map");
    while (is_sorted && place > 0 &&
           fsh_term_truth(reader, fsh_fold_constants(reader, "<", key,
                                                     key_of(list, list->items.items[place - 1]))) ==
               FSH_YES)
        place--;
    return place;
}

void fsh_container_add(FshReader *reader, FshTerm *list, FshTerm *item, bool replaces)
{
    if (list->kind != FSH_TERM_LIST) {
        fsh_lvalue_store(reader, fsh_temporary(list), item);
        return;
    }
    if (list->container != FSH_SET && list->container != FSH_MAP) {
        fsh_container_splice(reader, list, list->items.count, 0, FSH_TERMS(item));
        return;
    }
    int index;
    bool is_entry = item->kind == FSH_TERM_LIST && item->items.count == 2;
    if (list->container == FSH_MAP && is_entry)
        item = fsh_term_pair(reader, item->items.items[0], item->items.items[1]);
    FshTruth is_there = fsh_container_find(reader, list, key_of(list, item), &index);
    if (is_there == FSH_MAYBE || (list->container == FSH_MAP && !is_entry))
        lose(reader, list, item);
    else if (!is_there)
        fsh_container_splice(reader, list, place_of(reader, list, key_of(list, item)), 0,
                             FSH_TERMS(item));
    else if (replaces && list->container == FSH_MAP)
        fsh_container_splice(reader, list, index, 1, FSH_TERMS(item));
}

void fsh_container_remove(FshReader *reader, FshTerm *list, FshLvalue item)
{
    for (int i = 0; i < list->items.count; i++)
        if (item.holder == list ? i == item.index : list->items.items[i] == item.holder) {
            fsh_container_splice(reader, list, i, 1, (FshTermList){0});
            return;
        }
}

FshTerm *fsh_container_new(FshReader *reader, FshContainer container, FshTermList items)
{
    if (container != FSH_SET && container != FSH_MAP)
        return fsh_term_container(reader, container, items);
    FshTerm *list = fsh_term_container(reader, container, (FshTermList){0});
    FSH_EACH (item, items)
        fsh_container_add(reader, list, item, true);
    return list;
}

void fsh_container_watch(FshReader *reader, FshTerm *iterator, FshTerm *list)
{
    if (list->kind != FSH_TERM_LIST || fsh_reader_is_cpp(reader))
        return;
    FSH_PUSH(reader->arena, iterator->watched, list);
    FSH_PUSH(reader->arena, iterator->watched, fsh_term_list(reader, list->items));
}

bool fsh_container_is_stale(FshReader *reader, const FshTerm *iterator, int place)
{
    for (int i = 0; i < iterator->watched.count; i += 2) {
        const FshTerm *list = iterator->watched.items[i];
        FshTermList old = iterator->watched.items[i + 1]->items;
        if (list->kind != FSH_TERM_LIST || list->items.count != old.count)
            return true;
        bool is_anywhere = place < 0 || !strcmp(iterator->qualifier, "reversed");
        fsh_reader_spends(reader, is_anywhere ? old.count / 16 : 0);
        for (int at = is_anywhere ? 0 : place; at < old.count && (is_anywhere || at == place); at++)
            if (list->items.items[at] != old.items[at])
                return true;
    }
    return false;
}

FshTerm *fsh_container_iterate(FshReader *reader, FshTerm *term)
{
    if (term->kind != FSH_TERM_LIST)
        return fsh_term_unknown_from(reader, FSH_TERMS(term),
                                     "what this goes through is not a list");
    if (fsh_reader_is_cpp(reader) || term->container <= FSH_TUPLE)
        return term;
    if (term->container == FSH_SET && term->items.count > 1)
        return fsh_term_unknown_from(reader, FSH_TERMS(term), "the order of a set is not followed");
    if (fsh_container_is_stale(reader, term, -1))
        return fsh_term_unknown_from(reader, FSH_TERMS(term),
                                     "a list has changed under its iterator");
    FshTerm *list = fsh_term_list(reader, term->items);
    list->watched = term->watched;
    list->qualifier = term->qualifier;
    for (int i = 0; i < list->items.count; i++)
        list->items.items[i] = key_of(term, list->items.items[i]);
    if (term->container == FSH_ITERATOR)
        *term = *fsh_term_unknown_from(reader, list->items, "an iterator is used a second time");
    return list;
}

FshLvalue fsh_container_item(FshReader *reader, FshTerm *list, FshTerm *key, bool adds)
{
    int64_t at;
    if (list->container <= FSH_TUPLE && key->kind == FSH_TERM_NUMBER &&
        fsh_term_as_integer(key, &at))
        return fsh_lvalue_at(reader, list, at < 0 ? at + list->items.count : at);
    int index;
    FshTruth is_there =
        list->container == FSH_MAP ? fsh_container_find(reader, list, key, &index) : FSH_MAYBE;
    const FshTree *type =
        list->tree && list->tree->types.count > 1 ? list->tree->types.items[1] : NULL;
    if (is_there == FSH_NO && !adds)
        return fsh_temporary(fsh_reader_raise(reader, "a key is not in its map"));
    if (is_there == FSH_NO) {
        fsh_container_add(reader, list, fsh_term_pair(reader, key, fsh_default_value(reader, type)),
                          false);
        is_there =
            list->kind == FSH_TERM_LIST ? fsh_container_find(reader, list, key, &index) : FSH_MAYBE;
    }
    if (is_there != FSH_YES)
        return (FshLvalue){0};
    FshLvalue item = fsh_lvalue_at(reader, list->items.items[index], 1);
    item.type = type;
    return item;
}

FshLvalue fsh_container_field(FshReader *reader, FshTerm *list, const char *name)
{
    static const char *const fields[] = {
        "first avg var output cell grad_input grad_query",
        "second var_sum mean mask hidden logsumexp log_sumexp grad_weight grad_key",
        "n philox_seed grad_bias grad_value", "philox_offset"};
    int at = !strcmp(name, "invstd") ? list->items.count - 1 : -1;
    for (int i = 0; i < (int)G_N_ELEMENTS(fields); i++)
        if (fsh_is_among(name, fields[i]))
            at = i;
    return at >= 0 && at < list->items.count ? fsh_lvalue_at(reader, list, at) : (FshLvalue){0};
}

bool fsh_sort_terms(FshReader *reader, FshTermList items, FshTermList keys, FshTerm *before)
{
    for (int i = 1; i < items.count; i++)
        for (int j = i; j > 0; j--) {
            FshTerm *a = keys.items[j];
            FshTerm *b = keys.items[j - 1];
            FshTruth moves = fsh_term_truth(
                reader,
                before ? fsh_reader_invoke(reader, before, fsh_positional(reader, FSH_TERMS(a, b)))
                       : fsh_fold_constants(reader, "<", a, b));
            if (moves == FSH_MAYBE || !fsh_reader_spends(reader, 1))
                return false;
            if (!moves)
                break;
            FshTerm *item = items.items[j];
            items.items[j] = items.items[j - 1];
            items.items[j - 1] = item;
            keys.items[j] = b;
            keys.items[j - 1] = a;
        }
    return true;
}
