#include "view/comparison.h"

#include "ir/notation.h"
#include "reference/judge.h"
#include "view/code.h"
#include "view/moment.h"

enum { MOST_STRETCHES = 8 };

static const char *expected_text(FshArena *arena, const FshComparison *comparison)
{
    return fsh_value_text(arena, fsh_estimate_value(comparison->expected, comparison->got.dtype));
}

static json_t *comparison_json(FshArena *arena, const FshComparison *comparison)
{
    json_t *first = comparison->worst != FSH_WRONG
                        ? NULL
                        : json_pack("{so ss ss so?}", "element",
                                    fsh_integers_json(comparison->rank, comparison->coordinates),
                                    "got", fsh_value_text(arena, comparison->got), "expected",
                                    expected_text(arena, comparison), "allowed",
                                    json_real(comparison->expected.radius));
    return json_pack(
        "{ss sI sI sI so? so?}", "tensor", comparison->tensor->name, "elements",
        (json_int_t)comparison->count, "wrong", (json_int_t)comparison->counts[FSH_WRONG],
        "unjudged", (json_int_t)comparison->counts[FSH_ADMITTED] + comparison->counts[FSH_UNJUDGED],
        "largest_error", json_real(comparison->largest_error), "first_wrong", first);
}

/* `verdict` is the word for success. `among` tells which elements were compared. */
static bool judge(FshReply *reply, FshComparisonList comparisons, const char *verdict,
                  const char *among, GError **error)
{
    FshArena *arena = reply->arena;
    FshComparison worst = fsh_worst_comparison(comparisons);
    bool is_vacuous = FSH_ALL(each, comparisons, 2 * each.not_finite > each.count);
    fsh_reply_set(reply, "outputs",
                  FSH_JSON_ARRAY(each, comparisons, comparison_json(arena, &each)));
    fsh_reply_set(reply, "verdict",
                  json_string(worst.worst == FSH_WRONG    ? "mismatch"
                              : worst.worst || is_vacuous ? "inconclusive"
                                                          : verdict));
    if (worst.worst == FSH_CLOSE)
        return !is_vacuous ||
               fsh_fail(
                   error, FSH_ERROR_INCONCLUSIVE,
                   comparisons.count
                       ? "inconclusive: most of the elements%s are NaN or infinite, as they would "
                         "be after a wrong kernel too; `load` inputs that keep them finite"
                       : "inconclusive: there are no elements%s that can be compared; choose other "
                         "blocks",
                   among);
    const char *element =
        fsh_arena_printf(arena, "%s is %s, %s the reference gives %s",
                         fsh_element_text(arena, worst.tensor->name, worst.rank, worst.coordinates),
                         fsh_value_text(arena, worst.got), worst.worst == FSH_WRONG ? "but" : "and",
                         expected_text(arena, &worst));
    const char *radius = fsh_real_text(arena, "%.2g", worst.expected.radius);
    int64_t count = worst.counts[worst.worst];
    if (worst.worst == FSH_WRONG)
        return fsh_fail(
            error, FSH_ERROR_MISMATCH, "mismatch: %s%s; %" PRId64 " of %s%s %s wrong", element,
            worst.expected.radius > 0
                ? fsh_arena_printf(arena, " (rounding allows %s either way)", radius)
                : "",
            count, fsh_count_text(arena, worst.count, "element"), among, count == 1 ? "is" : "are");
    return fsh_fail(error, FSH_ERROR_INCONCLUSIVE,
                    "inconclusive: %s, but rounding could move it by %s; %" PRId64
                    " of %s%s %s in doubt\n"
                    "to settle it, make an earlier tensor an output and compare that",
                    element, radius, count, fsh_count_text(arena, worst.count, "element"), among,
                    count == 1 ? "is" : "are");
}

bool fsh_view_result_from_file(FshReply *reply, const char *path, const FshComparison *comparison,
                               FshTextList drawn, GError **error)
{
    FshArena *arena = reply->arena;
    if (drawn.count)
        fsh_note(reply,
                 "the reference is of fsh's random values for %s; `load` those that the result was "
                 "computed from, unless `store` gave them",
                 fsh_enumerate_some(arena,
                                    (FshTextList){drawn.items, MIN(drawn.count, MOST_STRETCHES), 0},
                                    drawn.count));
    if (!judge(reply, (FshComparisonList){(FshComparison *)comparison, 1, 1}, "matches", "", error))
        return false;
    fsh_say(reply, "%s matches the reference for %s: %s, largest error %s", path,
            comparison->tensor->name, fsh_count_text(arena, comparison->count, "element"),
            fsh_real_text(arena, "%.2g", comparison->largest_error));
    return true;
}

static int64_t block_count(const FshKernel *kernel)
{
    return kernel->dims[FSH_BIDX] * kernel->dims[FSH_BIDY] * kernel->dims[FSH_BIDZ];
}

/* "blocks 0, 5 to 7 and 99 of 100" */
static const char *choice_text(FshArena *arena, const FshProgram *program,
                               const FshBlockChoice *choice)
{
    const int64_t *blocks = choice->blocks.items;
    FshTextList stretches = {0};
    for (int first = 0, last = 0; first < choice->blocks.count; first = ++last) {
        while (last + 1 < choice->blocks.count && blocks[last + 1] == blocks[last] + 1)
            last++;
        const char *text = fsh_position_text(arena, choice->kernel, FSH_BIDX, blocks[first]);
        FSH_PUSH(arena, stretches,
                 last == first ? text
                               : fsh_arena_printf(arena, "%s to %s", text,
                                                  fsh_position_text(arena, choice->kernel, FSH_BIDX,
                                                                    blocks[last])));
    }
    int count = stretches.count;
    stretches.count = MIN(count, MOST_STRETCHES);
    return fsh_arena_printf(
        arena, "block%s %s of %" PRId64 "%s", choice->blocks.count > 1 ? "s" : "",
        fsh_enumerate_some(arena, stretches, count), block_count(choice->kernel),
        program->kernels.count > 1 ? fsh_arena_printf(arena, " in kernel %d", choice->number) : "");
}

bool fsh_view_blocks(FshReply *reply, const FshBlocksSummary *summary, GError **error)
{
    FshArena *arena = reply->arena;
    fsh_reply_set(reply, "backend", json_string("sim"));
    fsh_reply_set(reply, "checked", json_boolean(summary->was_checked));
    fsh_reply_set(reply, "validated", json_boolean(summary->was_compared));
    fsh_reply_set(
        reply, "blocks",
        FSH_JSON_ARRAY(choice, summary->choices,
                       json_pack("{si so sI}", "kernel", choice.number, "ran",
                                 fsh_integers_json(choice.blocks.count, choice.blocks.items), "of",
                                 (json_int_t)block_count(choice.kernel))));
    fsh_set_launches(reply, summary->program);
    fsh_say(reply, "ran %s in the simulator, but only %s; %s",
            fsh_whose_kernels_text(arena, summary->program),
            fsh_enumerate(arena, FSH_COLLECT(FshTextList, arena, choice, summary->choices,
                                             choice_text(arena, summary->program, &choice))),
            summary->was_checked ? "all checks clean" : "the checks were off");
    if (summary->was_compared &&
        !judge(reply, summary->tensors, "partial", " that the blocks wrote", error))
        return false;
    FSH_EACH (written, summary->tensors) {
        int64_t shape[FSH_MAX_RANK];
        int rank = fsh_tensor_shape(written.tensor, shape);
        fsh_say(reply,
                "  %s: the %" PRId64 " written of its %" PRId64
                " elements agree with the reference, largest error %s",
                written.tensor->name, written.count, fsh_shape_count(rank, shape),
                fsh_real_text(arena, "%.2g", written.largest_error));
    }
    if (summary->not_compared.count)
        fsh_say(reply, "  not compared: %s", fsh_enumerate(arena, summary->not_compared));
    fsh_say(reply,
            "  not checked: %sthe other blocks, races with them, and elements that no block writes",
            summary->was_compared ? "" : "any value, ");
    return true;
}
