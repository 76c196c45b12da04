/* The words of `run blocks=... kernel=...`. */
#include "commands/blocks.h"

#include "commands/clauses.h"
#include "running/blocks.h"
#include "session/arguments.h"
#include "view/moment.h"

enum { MOST_BLOCKS = 1 << 16 };

FSH_DEFINE_ORDER(compare_blocks, int64_t, block, block)

bool fsh_chooses_blocks(const FshCall *call)
{
    return call->count > 1 || (call->count > 0 && strchr(call->words[0].text, '='));
}

/* "5", "-1" or "(3, 2)", as its number in the launch. -1 if there is no such block. */
static int64_t block_number(const char *text, const FshKernel *kernel)
{
    const int64_t *dims = &kernel->dims[FSH_BIDX];
    g_auto(GStrv) parts = g_strsplit_set(text, "(), ", 0);
    bool is_position = *text == '(';
    int64_t number = 0;
    int64_t stride = 1;
    int count = 0;
    for (char **part = parts; *part; part++) {
        if (!**part)
            continue;
        int64_t size = count == 3 ? 0 : is_position ? dims[count] : dims[0] * dims[1] * dims[2];
        int64_t index;
        if (size == 0 || !g_ascii_string_to_signed(*part, 10, -size, size - 1, &index, NULL))
            return -1;
        number += (index < 0 ? index + size : index) * stride;
        stride *= dims[count++];
    }
    return number;
}

static bool read_blocks(FshCall *call, const FshWord *word, FshBlockChoice *choice, GError **error)
{
    const FshKernel *kernel = choice->kernel;
    g_autoptr(GRegex) item =
        g_regex_new("\\G[\\[ ]*(-?\\d+|\\([-\\d, ]*\\d *\\))(?:\\.\\.(-?\\d+|\\([-\\d, ]*\\d "
                    "*\\)))? *(,(?!$)|\\]?$)",
                    0, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    int end = 0;
    for (g_regex_match(item, word->text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *from = g_match_info_fetch(match, 1);
        g_autofree char *to = g_match_info_fetch(match, 2);
        int64_t first = block_number(from, kernel);
        int64_t last = *to ? block_number(to, kernel) : first;
        int64_t total = kernel->dims[FSH_BIDX] * kernel->dims[FSH_BIDY] * kernel->dims[FSH_BIDZ];
        if (first < 0 || last < first)
            return fsh_fail_at(error, word->position, FSH_ERROR_USAGE,
                               "%s has no block%s %s%s%s; its blocks run from 0 to %s",
                               kernel->name, *to ? "s" : "", from, *to ? ".." : "", to,
                               fsh_position_text(call->arena, kernel, FSH_BIDX, total - 1));
        if (choice->blocks.count + last - first >= MOST_BLOCKS)
            return fsh_fail_at(error, word->position, FSH_ERROR_LIMIT,
                               "at most %d blocks run alone; plain `run` takes them all",
                               MOST_BLOCKS);
        for (int64_t block = first; block <= last; block++)
            FSH_PUSH(call->arena, choice->blocks, block);
        g_match_info_fetch_pos(match, 0, NULL, &end);
    }
    if (end == 0 || word->text[end])
        return fsh_fail_at(error, word->position, FSH_ERROR_USAGE,
                           "expected blocks such as 0,5..7,-1 or (3,2)");
    qsort(choice->blocks.items, (size_t)choice->blocks.count, sizeof(int64_t), compare_blocks);
    int kept = 1;
    FSH_EACH (block, choice->blocks)
        if (block != choice->blocks.items[kept - 1])
            choice->blocks.items[kept++] = block;
    choice->blocks.count = kept;
    return true;
}

static bool read_words(FshCall *call, FshWord *blocks, FshWord *kernel, GError **error)
{
    for (int i = 0; i < call->count; i++) {
        const FshWord *word = &call->words[i];
        FshWord key;
        FshWord value;
        if (i == 0 && fsh_same_word(word->text, "sim"))
            continue;
        if (!fsh_split_clause(call->arena, word, &key, &value))
            return i == 0 && fsh_same_word(word->text, "cuda") && strchr(word[1].text, '=')
                       ? fsh_fail_at(error, word->position, FSH_ERROR_USAGE,
                                     "only the simulator runs chosen blocks; use `run sim`")
                       : fsh_refuse_word(call, word, error);
        FshWord *place = fsh_same_word(key.text, "blocks")   ? blocks
                         : fsh_same_word(key.text, "kernel") ? kernel
                                                             : NULL;
        if (!place || place->text)
            return fsh_refuse_word(call, word, error);
        *place = value;
    }
    return blocks->text ||
           fsh_fail(error, FSH_ERROR_USAGE, "say which blocks to run, as in blocks=0,-1");
}

bool fsh_run_chosen_blocks(FshCall *call, GError **error)
{
    FshWord blocks = {0};
    FshWord kernel = {0};
    if (!read_words(call, &blocks, &kernel, error))
        return false;
    g_assert(blocks.text);
    const FshProgram *program = fsh_launchable_program(call->session, call->reply, error);
    if (!program)
        return false;
    int count = program->kernels.count;
    int64_t only = 0;
    if (kernel.text && !g_ascii_string_to_signed(kernel.text, 10, 1, MAX(count, 1), &only, NULL))
        return fsh_fail_at(error, kernel.position, FSH_ERROR_USAGE,
                           "the kernels are numbered from 1 to %d", count);
    FshBlockChoiceList choices = {0};
    for (int i = 0; i < count; i++) {
        FshBlockChoice choice = {.kernel = program->kernels.items[i], .number = i + 1};
        if (only && only != choice.number)
            continue;
        if (!read_blocks(call, &blocks, &choice, error)) {
            if (!only && count > 1)
                g_prefix_error(
                    error,
                    "without kernel=N, the blocks are taken from each of %d kernels: ", count);
            return false;
        }
        FSH_PUSH(call->arena, choices, choice);
    }
    return fsh_run_blocks(call->session, program, choices, call->reply, error);
}
