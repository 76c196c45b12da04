/* The kernel grants more memory than it has and kills the process that then uses it, so a large
 * request is first held against what is really free. */
#include "base/allocate.h"

#include <math.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

/* Below this, asking the system costs more than the allocation. */
enum { SMALL_BYTES = 16 << 20 };
enum { POPULATED_BYTES = 256 << 10, HUGE_PAGE_BYTES = 2 << 20 };

/* The number after `label` in a file of the system's, or `otherwise`. */
static double system_figure(const char *path, const char *label, double otherwise)
{
    g_autofree char *text = NULL;
    const char *found = g_file_get_contents(path, &text, NULL, NULL) ? strstr(text, label) : NULL;
    if (!found)
        return otherwise;
    char *end = NULL;
    double figure = g_ascii_strtod(found + strlen(label), &end);
    return end == found + strlen(label) ? otherwise : figure;
}

static double free_bytes(void)
{
    double machine = 1024 * system_figure("/proc/meminfo", "MemAvailable:", INFINITY);
    double container = system_figure("/sys/fs/cgroup/memory.max", "", INFINITY) -
                       1024 * system_figure("/proc/self/status", "VmRSS:", 0);
    double address_space = 0x1p62;
    struct rlimit limit;
    if (getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY)
        address_space =
            (double)limit.rlim_cur - 1024 * system_figure("/proc/self/status", "VmSize:", 0);
    /* Leave room for the small allocations that cannot fail. */
    return fmax(0, fmin(fmin(machine, container), address_space) - 2 * SMALL_BYTES);
}

static bool refuse(double bytes, const char *what, GError **error)
{
    if (bytes >= 0x1p63)
        return fsh_fail(error, FSH_ERROR_LIMIT,
                        "%s needs more bytes of memory than 64 bits can count; use smaller sizes",
                        what);
    return fsh_fail(error, FSH_ERROR_LIMIT,
                    "%s needs %.0f MiB of memory, but only %.0f MiB are free; use smaller sizes",
                    what, ceil(bytes / 0x1p20), floor(free_bytes() / 0x1p20));
}

bool fsh_check_memory(double bytes, const char *what, GError **error)
{
    return bytes < SMALL_BYTES || bytes <= free_bytes() || refuse(bytes, what, error);
}

void *fsh_allocate(int64_t count, int64_t item_bytes, const char *what, GError **error)
{
    double bytes = count < 0 ? INFINITY : (double)count * (double)item_bytes;
    if (!fsh_check_memory(bytes, what, error))
        return NULL;
    void *memory = g_try_malloc0((size_t)MAX(count * item_bytes, 16));
    if (!memory)
        refuse(bytes, what, error);
    return memory;
}

typedef struct {
    void *start;
    size_t bytes;
} Reservation;

static void release(void *data)
{
    const Reservation *reservation = data;
    munmap(reservation->start, reservation->bytes);
    g_free(data);
}

void *fsh_reserve(FshArena *arena, double bytes, const char *what, GError **error)
{
    Reservation made = {.bytes = (size_t)CLAMP(bytes, 1, 0x1p62)};
    made.start = mmap(NULL, made.bytes, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (made.start == MAP_FAILED)
        return fsh_fail_null(error, FSH_ERROR_LIMIT,
                             "%s needs %.0f MiB of addresses, which the system refuses; use "
                             "smaller sizes",
                             what, ceil(bytes / 0x1p20));
    madvise(made.start, made.bytes, MADV_NOHUGEPAGE);
    fsh_arena_adopt(arena, g_memdup2(&made, sizeof made), release);
    return made.start;
}

void fsh_discard(void *memory, size_t bytes)
{
    size_t page = (size_t)getpagesize();
    size_t head = MIN(-(uintptr_t)memory % page, bytes);
    size_t pages = (bytes - head) / page * page;
    memset(memory, 0, head);
    madvise((char *)memory + head, pages, MADV_DONTNEED);
    memset((char *)memory + head + pages, 0, bytes - head - pages);
}

static void advise(char *memory, size_t bytes, int advice)
{
    size_t lead = (uintptr_t)memory % (size_t)getpagesize();
    madvise(memory - lead, lead + bytes, advice);
}

void fsh_prefer_huge_pages(void *memory, size_t bytes)
{
    if (bytes > HUGE_PAGE_BYTES)
        advise(memory, bytes, MADV_HUGEPAGE);
}

/* Taking pages one fault at a time costs as much as simulating a small kernel. Taking them at once
 * cannot be interrupted, so it stops at SMALL_BYTES. */
void *fsh_allocate_dense(int64_t count, int64_t item_bytes, const char *what, GError **error)
{
    char *memory = fsh_allocate(count, item_bytes, what, error);
    if (!memory || count * item_bytes < POPULATED_BYTES)
        return memory;
    size_t bytes = (size_t)(count * item_bytes);
    fsh_prefer_huge_pages(memory, bytes);
    advise(memory, MIN(bytes, SMALL_BYTES), MADV_POPULATE_WRITE);
    return memory;
}
