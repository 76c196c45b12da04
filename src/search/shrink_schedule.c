#include "search/shrink_schedule.h"

/* The search is quadratic, and the plain edits have made the script short by now. */
enum { MOST_LINES = 40, AXES_TRIED = 6 };

/* Adds `shift` to the axis numbers from `least` up, in the lines from `first` on. */
static bool try_renumbering(FshSearch *search, FshTextList lines, int first, int least, int shift)
{
    g_autoptr(FshArena) arena = fsh_arena_new();
    lines = FSH_COPY_LIST(arena, lines);
    bool has_least = false;
    for (int i = first; i < lines.count; i++) {
        const FshStep *step = fsh_read_line(arena, lines.items[i]).step;
        for (int k = 0; step && k < step->numbers.count; k++) {
            int64_t *axis = &step->numbers.items[k];
            if (!fsh_number_is_axis(step, k) || *axis < least)
                continue;
            has_least |= *axis == least;
            *axis += shift;
            lines.items[i] = fsh_step_text(arena, step);
        }
    }
    return has_least && least + shift >= 0 && fsh_try_script(search, lines);
}

static bool try_mended(FshSearch *search, FshTextList lines, int index, const FshStep *step)
{
    g_autoptr(FshArena) arena = fsh_arena_new();
    lines = FSH_COPY_LIST(arena, lines);
    lines.items[index] = fsh_step_text(arena, step);
    return fsh_try_script(search, lines);
}

static bool try_other_axes(FshSearch *search, FshTextList lines, int index, FshStep step)
{
    for (int k = 0; k < step.numbers.count; k++) {
        int64_t *axis = &step.numbers.items[k];
        int64_t written = *axis;
        for (*axis = 0; *axis < AXES_TRIED && fsh_number_is_axis(&step, k); ++*axis)
            if (*axis != written && try_mended(search, lines, index, &step))
                return true;
        *axis = written;
    }
    return false;
}

static bool try_other_tensors(FshSearch *search, FshTextList lines, int index, FshStep step)
{
    g_autoptr(FshArena) arena = fsh_arena_new();
    const char *written = step.tensor;
    for (int i = 0; i < index && written && step.results.count == 0; i++) {
        FshLine line = fsh_read_line(arena, lines.items[i]);
        FSH_EACH (name, line.results) {
            step.tensor = name;
            if (line.kind == FSH_LINE_DEFINITION && !g_str_equal(name, written) &&
                try_mended(search, lines, index, &step))
                return true;
        }
    }
    return false;
}

static bool try_removing(FshSearch *search, int index)
{
    g_autoptr(FshArena) arena = fsh_arena_new();
    FshTextList lines = fsh_lines_without(arena, search->lines, index, index + 1);
    for (int least = 0; least <= AXES_TRIED; least++)
        if (try_renumbering(search, lines, index, least, -1) ||
            try_renumbering(search, lines, index, least, 1))
            return true;
    for (int i = 0; i < lines.count; i++) {
        const FshStep *step = fsh_read_line(arena, lines.items[i]).step;
        if (step &&
            (try_other_axes(search, lines, i, *step) || try_other_tensors(search, lines, i, *step)))
            return true;
    }
    return false;
}

void fsh_shrink_schedule(FshSearch *search)
{
    g_autoptr(FshArena) arena = fsh_arena_new();
    for (int i = 0; i < search->lines.count && search->lines.count <= MOST_LINES; i++)
        if (fsh_read_line(arena, search->lines.items[i]).kind == FSH_LINE_SCHEDULE &&
            try_removing(search, i))
            return;
}
