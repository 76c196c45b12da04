#include "nvfuser/calls/list.h"

#include "nvfuser/calls/builtin.h"
#include "nvfuser/source/container.h"
#include "nvfuser/source/convert.h"
#include "nvfuser/source/reader.h"

enum { LONGEST_RESIZE = 1 << 14 };

static bool is_keyed(const FshTerm *list)
{
    return list->container == FSH_SET || list->container == FSH_MAP;
}

/* Where an iterator of `list` points; or -1. */
static int place_in(const FshTerm *list, const FshTerm *iterator)
{
    bool is_inside = fsh_term_is(iterator, FSH_TERM_POINTER) && iterator->owner == list &&
                     iterator->number.integer >= 0 && iterator->number.integer <= list->items.count;
    return is_inside ? (int)iterator->number.integer : -1;
}

static FshTerm *spliced(FshPasteCall *call, int64_t start, int64_t removed, FshTermList added)
{
    added = FSH_COPY_LIST(call->reader->arena, added);
    for (int i = 0; i < added.count && fsh_reader_is_cpp(call->reader); i++)
        added.items[i] = fsh_construct_item(
            call->reader, call->self, fsh_positional(call->reader, FSH_TERMS(added.items[i])));
    if (call->self->kind != FSH_TERM_LIST || start + removed > call->self->items.count)
        return NULL;
    fsh_container_splice(call->reader, call->self, start, removed, added);
    return fsh_reader_is_cpp(call->reader) ? fsh_term_pointer(call->reader, call->self, start)
                                           : fsh_term_none(call->reader);
}

static FshTerm *itself(FshPasteCall *call)
{
    return call->self;
}

static FshTerm *copy(FshPasteCall *call)
{
    return fsh_container_new(call->reader, call->self->container, call->self->items);
}

static FshTerm *size(FshPasteCall *call)
{
    int count = call->self->items.count;
    if (*call->name == 'e')
        return fsh_term_boolean(call->reader, count == 0);
    FshTerm *number = fsh_term_integer(call->reader, count);
    number->is_unsigned = !call->reader->prefix;
    return number;
}

static FshTerm *iterator(FshPasteCall *call)
{
    return fsh_term_pointer(call->reader, call->self,
                            strstr(call->name, "end") ? call->self->items.count : 0);
}

static FshTerm *item(FshPasteCall *call)
{
    FshTerm *key = fsh_call_argument(call, 0, "");
    key = key ? key : fsh_term_integer(call->reader, *call->name == 'f' ? 0 : -1);
    return fsh_call_yields(call, fsh_container_item(call->reader, call->self, key, false));
}

static FshTerm *reserve(FshPasteCall *call)
{
    return fsh_term_none(call->reader);
}

static FshTerm *add(FshPasteCall *call)
{
    FshReader *reader = call->reader;
    fsh_container_add(reader, call->self,
                      fsh_reader_is_cpp(reader)
                          ? fsh_construct_item(reader, call->self, call->arguments)
                          : fsh_call_argument(call, 0, ""),
                      false);
    return fsh_reader_is_cpp(reader)
               ? fsh_term_unknown_from(reader, FSH_TERMS(call->self),
                                       "what `%s` yields is not followed", call->name)
               : fsh_term_none(reader);
}

static FshTerm *add_all(FshPasteCall *call, FshTermList items)
{
    FshReader *reader = call->reader;
    items = FSH_COPY_LIST(reader->arena, items);
    FSH_EACH (each, items)
        fsh_container_add(reader, call->self, fsh_term_copy(reader, each),
                          !fsh_reader_is_cpp(reader));
    return fsh_term_none(reader);
}

static FshTerm *extend(FshPasteCall *call)
{
    FshTerm *more = fsh_call_argument(call, 0, "");
    if (call->self->container != FSH_MAP || more->container != FSH_MAP)
        more = fsh_container_iterate(call->reader, more);
    return more->kind == FSH_TERM_LIST ? add_all(call, more->items) : NULL;
}

static bool read_range(const FshTerm *first, const FshTerm *last, FshTermList *items)
{
    if (!fsh_term_is(first, FSH_TERM_POINTER) || first->owner->kind != FSH_TERM_LIST)
        return false;
    int start = place_in(first->owner, first);
    int count = place_in(first->owner, last) - start;
    if (start >= 0 && count >= 0)
        *items = (FshTermList){first->owner->items.items + start, count, count};
    return start >= 0 && count >= 0;
}

/* C++ gives a range, a list in braces, a count and a value, or one value. */
static bool read_values(FshPasteCall *call, int first, FshTermList *items)
{
    FshTerm *a = fsh_call_argument(call, first, "");
    FshTerm *b = fsh_call_argument(call, first + 1, "");
    int64_t count = 1;
    if (read_range(a, b, items))
        return true;
    if (!b && a->kind == FSH_TERM_LIST && !a->tree && call->self->tree &&
        call->self->container != FSH_MAP) {
        FshTerm *list = fsh_convert(call->reader, call->self->tree, a);
        *items = list->items;
        return list->kind == FSH_TERM_LIST;
    }
    if ((b && !fsh_term_as_integer(a, &count)) || count > LONGEST_RESIZE)
        return false;
    for (*items = (FshTermList){0}; items->count < count;)
        FSH_PUSH(call->reader->arena, *items, b ? b : a);
    return true;
}

static FshTerm *insert(FshPasteCall *call)
{
    FshTerm *list = call->self;
    FshTermList items;
    int64_t place = place_in(list, fsh_call_argument(call, 0, ""));
    if (is_keyed(list))
        return !fsh_call_argument(call, 2, "") && read_values(call, 0, &items) &&
                       (!fsh_call_argument(call, 1, "") ||
                        fsh_call_argument(call, 0, "")->kind == FSH_TERM_POINTER) &&
                       add_all(call, items)
                   ? fsh_term_unknown(call->reader, "what `insert` yields is not followed")
                   : NULL;
    if (!fsh_call_argument(call, 1, ""))
        return NULL;
    if (fsh_reader_is_cpp(call->reader))
        return place >= 0 && read_values(call, 1, &items) ? spliced(call, place, 0, items) : NULL;
    if (!fsh_term_as_integer(fsh_call_argument(call, 0, ""), &place))
        return NULL;
    int count = list->items.count;
    return spliced(call, CLAMP(place + (place < 0 ? count : 0), 0, count), 0,
                   FSH_TERMS(fsh_call_argument(call, 1, "")));
}

static FshTerm *assign(FshPasteCall *call)
{
    FshTermList items = {0};
    return is_keyed(call->self) && fsh_call_argument(call, 0, "") ? NULL
           : !fsh_call_argument(call, 0, "") || read_values(call, 0, &items)
               ? spliced(call, 0, call->self->items.count, items)
               : NULL;
}

static FshTerm *resize(FshPasteCall *call)
{
    const FshTree *type = call->self->tree;
    int64_t wanted;
    int count = call->self->items.count;
    if (!fsh_term_as_integer(fsh_call_argument(call, 0, ""), &wanted) || wanted < 0 ||
        wanted > LONGEST_RESIZE || !type || !type->types.count)
        return NULL;
    FshTermList added = {0};
    while (count + added.count < wanted)
        FSH_PUSH(call->reader->arena, added,
                 fsh_call_argument(call, 1, "")
                     ? fsh_call_argument(call, 1, "")
                     : fsh_default_value(call->reader, type->types.items[0]));
    return spliced(call, MIN(count, wanted), MAX(count - wanted, 0), added);
}

static FshTerm *erase(FshPasteCall *call)
{
    FshTerm *list = call->self;
    FshTerm *first = fsh_call_argument(call, 0, "");
    int start = place_in(list, first);
    int end =
        fsh_call_argument(call, 1, "") ? place_in(list, fsh_call_argument(call, 1, "")) : start + 1;
    if (first->kind != FSH_TERM_POINTER && (is_keyed(list) || !fsh_reader_is_cpp(call->reader))) {
        FshTruth is_there = fsh_container_find(call->reader, list, first, &start);
        if (is_there == FSH_NO && !strcmp(call->name, "remove"))
            return fsh_reader_raise(call->reader, "what is to be removed is not there");
        if (is_there == FSH_MAYBE || !spliced(call, start, is_there, (FshTermList){0}))
            return NULL;
        return fsh_reader_is_cpp(call->reader) ? fsh_term_integer(call->reader, is_there)
                                               : fsh_term_none(call->reader);
    }
    return start >= 0 && end >= start ? spliced(call, start, end - start, (FshTermList){0}) : NULL;
}

static FshTerm *pop(FshPasteCall *call)
{
    FshReader *reader = call->reader;
    FshTerm *key = fsh_call_argument(call, 0, "") ? fsh_call_argument(call, 0, "")
                                                  : fsh_term_integer(reader, -1);
    if (fsh_call_argument(call, 1, "") &&
        fsh_container_find(reader, call->self, key, &(int){0}) == FSH_NO)
        return fsh_call_argument(call, 1, "");
    FshLvalue last = fsh_container_item(reader, call->self, key, false);
    if (last.holder)
        fsh_container_remove(reader, call->self, last);
    return last.value;
}

static FshTerm *change_front(FshPasteCall *call)
{
    bool pops = !call->arguments.values.count;
    return spliced(call, 0, pops, call->arguments.values);
}

static FshTerm *search(FshPasteCall *call)
{
    FshReader *reader = call->reader;
    FshTerm *list = call->self;
    int place;
    FshTruth is_there = fsh_container_find(reader, list, fsh_call_argument(call, 0, ""), &place);
    if (is_there == FSH_MAYBE)
        return fsh_term_unknown_from(reader, FSH_TERMS(fsh_call_argument(call, 0, ""), list),
                                     "a key is not a constant");
    if (!strcmp(call->name, "find"))
        return fsh_term_pointer(reader, list, place);
    if (!strcmp(call->name, "index"))
        return is_there ? fsh_term_integer(reader, place)
                        : fsh_reader_raise(reader, "what is looked for is not there");
    if (!strcmp(call->name, "get"))
        return list->container != FSH_MAP       ? NULL
               : is_there                       ? list->items.items[place]->items.items[1]
               : fsh_call_argument(call, 1, "") ? fsh_call_argument(call, 1, "")
                                                : fsh_term_none(reader);
    return is_keyed(list) ? fsh_term_integer(reader, is_there) : NULL;
}

static FshTerm *view(FshPasteCall *call)
{
    FshTermList items = {0};
    if (call->self->container != FSH_MAP)
        return NULL;
    FSH_EACH (entry, call->self->items)
        FSH_PUSH(call->reader->arena, items,
                 *call->name == 'i'
                     ? fsh_term_pair(call->reader, entry->items.items[0], entry->items.items[1])
                     : entry->items.items[*call->name == 'v']);
    /* A view follows its map, so it is good only until it is first used. */
    return fsh_term_container(call->reader, FSH_ITERATOR, items);
}

static FshTerm *rearrange(FshPasteCall *call)
{
    FshPasteCall builtin = {call->reader, *call->name == 's' ? "sorted" : "reversed", "", "",
                            .arguments = fsh_positional(call->reader, FSH_TERMS(call->self))};
    for (int i = 0; i < call->arguments.values.count; i++)
        fsh_add_argument(call->reader, &builtin.arguments, call->arguments.keywords.items[i],
                         call->arguments.values.items[i]);
    FshTerm *result = fsh_call_builtin(&builtin);
    return fsh_term_is(result, FSH_TERM_LIST)
               ? spliced(call, 0, call->self->items.count, result->items)
               : NULL;
}

FshTerm *fsh_call_list(FshPasteCall *call)
{
    static const FshSignatureRow methods[] = {
        {"as vec vector", 0, 0, "", itself},
        {"copy", 0, 0, "", copy},
        {"size empty", 0, 0, "", size},
        {"begin cbegin end cend", 0, 0, "", iterator},
        {"front back", 0, 0, "", item},
        {"at", 1, 1, "", item},
        {"reserve", 1, 1, "", reserve},
        {"append push_back pushBack push add", 1, 1, "", add},
        {"emplace_back", 0, INT_MAX, "", add},
        {"extend update", 1, 1, "", extend},
        {"insert", 1, 3, "", insert},
        {"clear", 0, 0, "", assign},
        {"assign", 1, 2, "", assign},
        {"resize", 1, 2, "", resize},
        {"erase", 1, 2, "", erase},
        {"remove discard", 1, 1, "", erase},
        {"pop pop_back", 0, 2, "", pop},
        {"pop_front", 0, 0, "", change_front},
        {"push_front", 1, 1, "", change_front},
        {"find index count contains", 1, 1, "", search},
        {"get", 1, 2, "", search},
        {"items keys values", 0, 0, "", view},
        {"reverse sort", 0, 0, "key reverse", rearrange},
    };
    if (!fsh_term_is(call->self, FSH_TERM_LIST))
        return NULL;
    if (!strcmp(call->name, "emplace") && is_keyed(call->self))
        return add(call);
    return fsh_call_by_signature(call, methods, G_N_ELEMENTS(methods));
}
