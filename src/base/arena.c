#include "base/arena.h"

#include <stdalign.h>

#include "base/allocate.h"

/* Chunks start small because most arenas are one function's scratch space. */
enum { FIRST_CHUNK_BYTES = 1024, LARGEST_CHUNK_BYTES = 32 << 20, FIRST_LIST_BYTES = 32 };

typedef struct Cleanup {
    struct Cleanup *next;
    void *object;
    GDestroyNotify destroy;
} Cleanup;

typedef struct Chunk {
    struct Chunk *next;
    alignas(max_align_t) char bytes[];
} Chunk;

struct FshArena {
    Chunk *chunks;
    Cleanup *cleanups;
    size_t used;
    size_t size;
};

FshArena *fsh_arena_new(void)
{
    return g_new0(FshArena, 1);
}

void fsh_arena_free(FshArena *arena)
{
    if (!arena)
        return;
    for (Cleanup *cleanup = arena->cleanups; cleanup; cleanup = cleanup->next)
        cleanup->destroy(cleanup->object);
    while (arena->chunks) {
        Chunk *next = arena->chunks->next;
        g_free(arena->chunks);
        arena->chunks = next;
    }
    g_free(arena);
}

void *fsh_arena_alloc(FshArena *arena, size_t bytes)
{
    bytes = (bytes + alignof(max_align_t) - 1) & ~(alignof(max_align_t) - 1);
    if (!arena->chunks || bytes > arena->size - arena->used) {
        size_t usual = CLAMP(2 * arena->size, FIRST_CHUNK_BYTES, LARGEST_CHUNK_BYTES);
        arena->size = MAX(usual, bytes);
        arena->used = 0;
        Chunk *chunk = g_malloc0(sizeof(Chunk) + arena->size);
        fsh_prefer_huge_pages(chunk, arena->size);
        chunk->next = arena->chunks;
        arena->chunks = chunk;
    }
    arena->used += bytes;
    return arena->chunks->bytes + arena->used - bytes;
}

void *fsh_arena_copy(FshArena *arena, const void *data, size_t bytes)
{
    void *copy = fsh_arena_alloc(arena, bytes);
    return bytes ? memcpy(copy, data, bytes) : copy;
}

char *fsh_arena_strdup(FshArena *arena, const char *text)
{
    return fsh_arena_copy(arena, text, strlen(text) + 1);
}

char *fsh_arena_span(FshArena *arena, const char *start, const char *end)
{
    size_t length = (size_t)(end - start);
    return memcpy(fsh_arena_alloc(arena, length + 1), start, length);
}

char *fsh_arena_printf(FshArena *arena, const char *format, ...)
{
    FSH_FORMATTED(text, format);
    return fsh_arena_strdup(arena, text);
}

void *fsh_arena_adopt(FshArena *arena, void *object, GDestroyNotify destroy)
{
    Cleanup cleanup = {arena->cleanups, object, destroy};
    arena->cleanups = fsh_arena_copy(arena, &cleanup, sizeof cleanup);
    return object;
}

GHashTable *fsh_arena_table(FshArena *arena, GHashFunc hash, GEqualFunc equal)
{
    return fsh_arena_adopt(arena, g_hash_table_new(hash, equal),
                           (GDestroyNotify)g_hash_table_unref);
}

void *fsh_list_reserve(FshArena *arena, void *items, int count, int *capacity, size_t item_size)
{
    if (count < *capacity)
        return items;
    *capacity = MAX((int)(FIRST_LIST_BYTES / item_size), MAX(2 * count, 1));
    void *larger = fsh_arena_alloc(arena, (size_t)*capacity * item_size);
    return count ? memcpy(larger, items, (size_t)count * item_size) : larger;
}
