/* Memory that is freed all at once, and growable lists that live in it. */
#pragma once

#include <glib.h>
#include <inttypes.h>
#include <stdbool.h>
#include <string.h>

typedef struct FshArena FshArena;

FshArena *fsh_arena_new(void);
void fsh_arena_free(FshArena *arena);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FshArena, fsh_arena_free)

/* Zeroed, and never NULL. */
void *fsh_arena_alloc(FshArena *arena, size_t bytes) __attribute__((returns_nonnull));
void *fsh_arena_copy(FshArena *arena, const void *data, size_t bytes)
    __attribute__((returns_nonnull));
char *fsh_arena_strdup(FshArena *arena, const char *text);
/* The text from `start` up to `end`. */
char *fsh_arena_span(FshArena *arena, const char *start, const char *end);
char *fsh_arena_printf(FshArena *arena, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* In a function with a `format` and `...`: declares the text that they make, until it returns. */
#define FSH_FORMATTED(text, format)                                                                \
    va_list arguments;                                                                             \
    va_start(arguments, format);                                                                   \
    g_autofree char *text = g_strdup_vprintf(format, arguments);                                   \
    va_end(arguments)

/* Calls `destroy(object)` when the arena is freed, and returns `object`. */
void *fsh_arena_adopt(FshArena *arena, void *object, GDestroyNotify destroy);

/* Freed with the arena. It owns neither its keys nor its values. */
GHashTable *fsh_arena_table(FshArena *arena, GHashFunc hash, GEqualFunc equal);

#define FSH_NEW(arena, Type) ((Type *)fsh_arena_alloc(arena, sizeof(Type)))
#define FSH_NEW_ARRAY(arena, Type, count)                                                          \
    ((Type *)fsh_arena_alloc(arena, sizeof(Type) * (size_t)(count)))

/* A list starts as {0}. Assigning one shares its items: copy it before changing either. */
#define FSH_LIST(Item)                                                                             \
    struct {                                                                                       \
        __typeof__(Item) *items;                                                                   \
        int count;                                                                                 \
        int capacity;                                                                              \
    }

typedef FSH_LIST(int) FshIntList;

void *fsh_list_reserve(FshArena *arena, void *items, int count, int *capacity, size_t item_size)
    __attribute__((returns_nonnull));

#define FSH_PUSH(arena, list, ...)                                                                 \
    do {                                                                                           \
        __typeof__(*(list).items) pushed_item = __VA_ARGS__;                                       \
        (list).items = fsh_list_reserve(arena, (list).items, (list).count, &(list).capacity,       \
                                        sizeof(__typeof__(pushed_item)));                          \
        (list).items[(list).count++] = pushed_item;                                                \
    } while (0)

#define FSH_PUSH_ALL(arena, list, more)                                                            \
    FSH_EACH (each_item, more)                                                                     \
    FSH_PUSH(arena, list, each_item)

#define FSH_COPY_LIST(arena, list)                                                                 \
    ((__typeof__(list)){fsh_arena_copy(arena, (list).items,                                        \
                                       sizeof(__typeof__(*(list).items)) * (size_t)(list).count),  \
                        (list).count, (list).count})

/* Whether a list of pointers holds this one. */
#define FSH_HAS(list, wanted) FSH_ANY(held_item, list, held_item == (wanted))

#define FSH_LAST(list) ((list).items[(list).count - 1])

/* Declares `item` as a copy of each element in turn. The body must not push to the list. */
#define FSH_EACH(item, list)                                                                       \
    for (__typeof__(*(list).items) item, *item##_cursor = (list).items;                            \
         (list).count > 0 && item##_cursor < (list).items + (list).count &&                        \
         ((item) = *item##_cursor, true);                                                          \
         item##_cursor++)

/* Expressions over a list. The last argument is an expression about `item`. */
#define FSH_ANY(item, list, ...)                                                                   \
    ({                                                                                             \
        bool item##_is_found = false;                                                              \
        FSH_EACH (item, list)                                                                      \
            if ((item##_is_found = (__VA_ARGS__)))                                                 \
                break;                                                                             \
        item##_is_found;                                                                           \
    })
#define FSH_ALL(item, list, ...) (!FSH_ANY(item, list, !(__VA_ARGS__)))
/* The first that fits, or NULL. */
#define FSH_FIND(item, list, ...)                                                                  \
    ({                                                                                             \
        __typeof__(*(list).items) item##_match = NULL;                                             \
        FSH_ANY(item, list, (__VA_ARGS__) && (item##_match = item));                               \
        item##_match;                                                                              \
    })
#define FSH_SUM(Number, item, list, ...)                                                           \
    ({                                                                                             \
        Number item##_sum = 0;                                                                     \
        FSH_EACH (item, list)                                                                      \
            item##_sum += (__VA_ARGS__);                                                           \
        item##_sum;                                                                                \
    })
#define FSH_SELECT(arena, item, list, ...)                                                         \
    ({                                                                                             \
        __typeof__(((void)0, list)) item##_chosen = {0};                                           \
        FSH_EACH (item, list)                                                                      \
            if (__VA_ARGS__)                                                                       \
                FSH_PUSH(arena, item##_chosen, item);                                              \
        item##_chosen;                                                                             \
    })
#define FSH_COLLECT(List, arena, item, list, ...)                                                  \
    ({                                                                                             \
        List item##_results = {0};                                                                 \
        FSH_EACH (item, list)                                                                      \
            FSH_PUSH(arena, item##_results, __VA_ARGS__);                                          \
        item##_results;                                                                            \
    })
/* The same for each `index` below `count`. */
#define FSH_TABULATE(List, arena, index, count, ...)                                               \
    ({                                                                                             \
        List index##_results = {0};                                                                \
        for (int index = 0; index < (count); index++)                                              \
            FSH_PUSH(arena, index##_results, __VA_ARGS__);                                         \
        index##_results;                                                                           \
    })

/* Defines a comparator for qsort, which puts the `item` with the least key first. */
#define FSH_DEFINE_ORDER(name, Item, item, ...)                                                    \
    static int name(const void *first, const void *second)                                         \
    {                                                                                              \
        __typeof__(Item) item = *(__typeof__(Item) const *)first;                                  \
        __auto_type first_key = __VA_ARGS__;                                                       \
        (item) = *(__typeof__(Item) const *)second;                                                \
        return (first_key > (__VA_ARGS__)) - (first_key < (__VA_ARGS__));                          \
    }
