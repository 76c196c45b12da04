/* The verdict of a run, its launches, and each output beside the reference. */
#include "view/run.h"

#include <math.h>

#include "ir/notation.h"
#include "reference/judge.h"
#include "view/code.h"
#include "view/moment.h"

enum { MOST_ROWS = 12, MOST_RANGES = 3 };

static const char *rough_text(FshArena *arena, double value)
{
    return fsh_real_text(arena, "%.2g", value);
}

static const char *expected_text(FshArena *arena, const FshComparison *comparison)
{
    return fsh_value_text(arena, fsh_estimate_value(comparison->expected, comparison->got.dtype));
}

static const char *element_text(FshArena *arena, const FshComparison *comparison)
{
    g_autofree char *place = fsh_shape_text(comparison->rank, comparison->coordinates);
    return fsh_arena_printf(arena, "%s%s is %s", comparison->tensor->name, place,
                            fsh_value_text(arena, comparison->got));
}

static const char *allowance_text(FshArena *arena, const FshComparison *comparison)
{
    if (comparison->worst != FSH_WRONG || comparison->expected.radius == 0)
        return "";
    return fsh_arena_printf(arena, " (rounding allows %s either way)",
                            rough_text(arena, comparison->expected.radius));
}

/* After a wrong operation, every element that is not close counts as wrong. */
static int64_t wrong_count(const FshVerdict *verdict, const FshComparison *output)
{
    return verdict->outcome == FSH_MISMATCH ? output->count - output->counts[FSH_CLOSE] : 0;
}

/* "nvFuser's kernel", "fsh's 2 kernels"; or NULL where they could be no one's but fsh's. */
static const char *kernels_text(FshArena *arena, const FshRunSummary *summary)
{
    const FshProgram *program = summary->program;
    if (!fsh_is_nvfusers(program) && !summary->is_from_nvfuser && !summary->has_nvfusers_kernels)
        return NULL;
    return fsh_whose_kernels_text(arena, program);
}

static const char *in_kernels_text(FshArena *arena, const FshRunSummary *summary)
{
    const char *kernels = kernels_text(arena, summary);
    return kernels ? fsh_arena_printf(arena, " in %s", kernels) : "";
}

static const char *mismatch_text(FshArena *arena, const FshRunSummary *summary)
{
    const FshVerdict *verdict = &summary->verdict;
    FshComparison shown = fsh_worst_comparison(verdict->outputs);
    int64_t wrong = wrong_count(verdict, &shown);
    const char *text = fsh_arena_printf(
        arena,
        "mismatch: %s%s, but the reference gives %s%s; %" PRId64 " of %" PRId64
        " elements %s wrong",
        element_text(arena, &shown), in_kernels_text(arena, summary), expected_text(arena, &shown),
        allowance_text(arena, &shown), wrong, shown.count, wrong == 1 ? "is" : "are");
    if (!summary->device)
        return text;
    const FshComparison *culprit = &verdict->culprit;
    return fsh_arena_printf(arena,
                            "%s; `run sim` looks for the cause\nthe first wrong tensor is %s: %s, "
                            "but its operands give %s%s",
                            text, culprit->tensor->name, element_text(arena, culprit),
                            expected_text(arena, culprit), allowance_text(arena, culprit));
}

static const char *doubt_text(FshArena *arena, const FshVerdict *verdict)
{
    const FshComparison *culprit = &verdict->culprit;
    const char *name = culprit->tensor->name;
    switch (verdict->outcome) {
    case FSH_BOUNDS_TOO_WIDE:
        return fsh_arena_printf(
            arena,
            "%s and its operands give %s, but rounding alone could %s, which hides any fault "
            "in %" PRId64 " of its %" PRId64 " elements",
            element_text(arena, culprit), expected_text(arena, culprit),
            isinf(culprit->expected.radius)
                ? "give any value"
                : fsh_arena_printf(arena, "move it by %s",
                                   rough_text(arena, culprit->expected.radius)),
            culprit->counts[FSH_UNJUDGED], culprit->count);
    case FSH_NOT_FINITE:
        return fsh_arena_printf(arena,
                                "most of %s is NaN or infinite on the inputs that fsh chose, and "
                                "would be so after a wrong kernel too",
                                name);
    case FSH_NOT_REPEATED:
        return fsh_arena_printf(arena, "%s, but a second run of the same kernels gives %s",
                                element_text(arena, culprit), expected_text(arena, culprit));
    case FSH_NOT_OBSERVED:
        return fsh_arena_printf(arena,
                                "%s and the reference gives %s. That may be rounding, but the run "
                                "that records the intermediate tensors failed: %s",
                                element_text(arena, culprit), expected_text(arena, culprit),
                                verdict->obstacle);
    case FSH_MATCHES:
    case FSH_MISMATCH:
        break;
    }
    return NULL;
}

static const struct {
    const char *verdict;
    const char *reason;
    const char *remedy;
} outcomes[] = {
    [FSH_MATCHES] = {"matches", NULL, NULL},
    [FSH_MISMATCH] = {"mismatch", NULL, NULL},
    [FSH_BOUNDS_TOO_WIDE] =
        {"inconclusive", "bounds_too_wide",
         "`load` inputs on which it neither cancels nor overflows, or check the "
         "fusion without it"},
    [FSH_NOT_FINITE] = {"inconclusive", "not_finite",
                        "`load` inputs that keep it finite, or `bind` other sizes"},
    [FSH_NOT_REPEATED] = {"inconclusive", "not_repeated",
                          "`run sim` with `set checks on` finds a race or an uninitialised read"},
    [FSH_NOT_OBSERVED] = {"inconclusive", "not_observed", "`bind` smaller sizes"},
};

const char *fsh_verdict_text(FshArena *arena, const FshRunSummary *summary)
{
    const FshVerdict *verdict = &summary->verdict;
    if (verdict->outcome == FSH_MISMATCH)
        return mismatch_text(arena, summary);
    return fsh_arena_printf(arena, "inconclusive%s: %s\nto settle it, %s",
                            in_kernels_text(arena, summary), doubt_text(arena, verdict),
                            outcomes[verdict->outcome].remedy);
}

static json_t *element_json(FshArena *arena, const FshComparison *comparison)
{
    return json_pack(
        "{so ss ss so?}", "element", fsh_integers_json(comparison->rank, comparison->coordinates),
        "got", fsh_value_text(arena, comparison->got), "expected", expected_text(arena, comparison),
        "allowed", json_real(comparison->expected.radius));
}

static json_t *comparison_json(FshArena *arena, const FshVerdict *verdict,
                               const FshComparison *output)
{
    int64_t wrong = wrong_count(verdict, output);
    bool is_settled = verdict->outcome == FSH_MATCHES || verdict->outcome == FSH_MISMATCH;
    int64_t unjudged = is_settled ? 0 : output->count - output->counts[FSH_CLOSE];
    return json_pack("{ss sI sI sI so? so?}", "tensor", output->tensor->name, "elements",
                     (json_int_t)output->count, "wrong", (json_int_t)wrong, "unjudged",
                     (json_int_t)unjudged, "largest_error", json_real(output->largest_error),
                     "first_wrong", wrong ? element_json(arena, output) : NULL);
}

static void set_verdict_json(FshReply *reply, const FshVerdict *verdict)
{
    fsh_reply_set(reply, "verdict", json_string(outcomes[verdict->outcome].verdict));
    fsh_reply_set(reply, "by_operation", json_boolean(verdict->is_by_operation));
    if (verdict->outcome == FSH_MATCHES)
        return;
    fsh_reply_set(reply, "culprit", json_string(verdict->culprit.tensor->name));
    fsh_reply_set(reply, "reason", json_pack("s?", outcomes[verdict->outcome].reason));
    fsh_reply_set(reply, "remedy", json_pack("s?", outcomes[verdict->outcome].remedy));
}

static void set_json(FshReply *reply, const FshRunSummary *summary)
{
    json_t *outputs = FSH_JSON_ARRAY(output, summary->verdict.outputs,
                                     comparison_json(reply->arena, &summary->verdict, &output));
    fsh_reply_set(reply, "backend", json_string(summary->device ? "cuda" : "sim"));
    fsh_reply_set(reply, "device", json_pack("s?", summary->device));
    fsh_reply_set(reply, "checked", json_boolean(summary->was_checked));
    fsh_reply_set(reply, "validated", json_boolean(summary->was_compared));
    fsh_reply_set(reply, "outputs", outputs);
    if (summary->was_compared)
        set_verdict_json(reply, &summary->verdict);
}

void fsh_view_launches(FshReply *reply, const FshRunSummary *summary)
{
    const FshProgram *program = summary->program;
    fsh_set_lowering(reply, program);
    fsh_reply_set(reply, "kernels",
                  FSH_JSON_ARRAY(kernel, program->kernels, fsh_launch_json(program, kernel)));
    fsh_note_own_segments(reply, program);
}

static const char *launch_text(FshArena *arena, const FshRunSummary *summary)
{
    const FshProgram *program = summary->program;
    const char *whose = kernels_text(arena, summary);
    if (program->kernels.count != 1)
        return whose ? whose : fsh_arena_printf(arena, "%d kernels", program->kernels.count);
    const int64_t *dims = program->kernels.items[0]->dims;
    int64_t blocks = dims[FSH_BIDX] * dims[FSH_BIDY] * dims[FSH_BIDZ];
    int64_t threads = dims[FSH_TIDX] * dims[FSH_TIDY] * dims[FSH_TIDZ];
    return fsh_arena_printf(arena, "%s%s%s of %s", whose ? whose : "", whose ? " as " : "",
                            fsh_count_text(arena, blocks, "block"),
                            fsh_count_text(arena, threads, "thread"));
}

static void say_output(FshReply *reply, const FshComparison *output)
{
    int64_t shape[FSH_MAX_RANK];
    int rank = fsh_tensor_shape(output->tensor, shape);
    g_autofree char *sizes = fsh_shape_text(rank, shape);
    fsh_say(reply, "  %s %s%s: largest error %s", output->tensor->name,
            fsh_dtype_name(output->tensor->dtype), sizes,
            rough_text(reply->arena, output->largest_error));
}

/* What the user did not give: an import's assumptions, and inputs outside their usual range. */
static void say_choices(FshReply *reply, const FshRunSummary *summary)
{
    FshArena *arena = reply->arena;
    json_t *assumed = FSH_JSON_ARRAY(assumption, summary->assumptions, json_string(assumption));
    fsh_reply_set(reply, "assumed", assumed);
    if (summary->assumptions.count)
        fsh_say(reply, "  assumed %s", fsh_enumerate(arena, summary->assumptions));

    FshTextList ranges = {0};
    for (int i = 0; i < MIN(summary->redrawn.count, MOST_RANGES); i++) {
        FshRedrawnInput redrawn = summary->redrawn.items[i];
        FSH_PUSH(arena, ranges,
                 fsh_arena_printf(arena, "%s from %s to %s", redrawn.input->name,
                                  fsh_real_text(arena, "%.3g", redrawn.range.least),
                                  fsh_real_text(arena, "%.3g", redrawn.range.limit)));
    }
    if (ranges.count)
        fsh_note(reply, "to keep the outputs finite, fsh drew %s",
                 fsh_enumerate_some(arena, ranges, summary->redrawn.count));
}

static void say_match(FshReply *reply, const FshRunSummary *summary)
{
    fsh_say(reply, "%s: ran %s %s%s%s",
            summary->was_compared ? "matches the reference" : "not compared",
            launch_text(reply->arena, summary), summary->device ? "on " : "in the simulator",
            summary->device ? summary->device : "",
            summary->was_checked ? ", all checks clean"
            : summary->device    ? ""
                                 : ", with the checks off");
    FshComparisonList outputs = summary->verdict.outputs;
    for (int i = 0; i < MIN(outputs.count, MOST_ROWS); i++)
        say_output(reply, &outputs.items[i]);
    if (outputs.count > MOST_ROWS)
        fsh_say(reply, "  and %d more outputs", outputs.count - MOST_ROWS);
    if (summary->verdict.is_by_operation)
        fsh_say(reply,
                "  the error is rounding: each operation is right for the operands that it had");
}

/* What a clean run does not show. */
static void say_limits(FshReply *reply, const FshRunSummary *summary)
{
    const FshProgram *program = summary->program;
    if (program->provenance->lacks_fusion)
        fsh_say(reply, "  nothing was compared, since the kernel came without its fusion; "
                       "NVFUSER_DUMP=segmented_fusion,fusion_ir prints that");
    else if (program->provenance->draws_own_numbers)
        fsh_say(reply, "  nothing was compared, since nvFuser draws other random numbers than the "
                       "reference does");
    else if (!fsh_is_nvfusers(program) && summary->has_nvfusers_kernels)
        fsh_say(reply,
                "  this proves nothing about nvFuser's kernels; `set lowering nvfuser` runs those");
    else if (!fsh_is_nvfusers(program) && summary->is_from_nvfuser)
        fsh_say(reply, "  this proves nothing about nvFuser; to run its kernels, use `auto "
                       "nvfuser` or `import` its log");
}

void fsh_view_run(FshReply *reply, const FshRunSummary *summary)
{
    set_json(reply, summary);
    /* Otherwise the error says it. */
    if (summary->verdict.outcome == FSH_MATCHES) {
        say_match(reply, summary);
        say_limits(reply, summary);
    }
    say_choices(reply, summary);
}

void fsh_view_source_of_values(FshReply *reply, const FshTensor *tensor, bool is_from_reference)
{
    if (is_from_reference)
        fsh_note(reply,
                 "these are the reference's values, since the kernel does not leave %s in global "
                 "memory; `output %s` would keep its own",
                 tensor->name, tensor->name);
    fsh_reply_set(reply, "tensor", json_string(tensor->name));
    fsh_reply_set(reply, "source", json_string(is_from_reference ? "reference" : "kernel"));
}
