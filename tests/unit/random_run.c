/* What the short and the long random tests share. */
#include "random_run.h"

#include <math.h>
#include <string.h>

#include "idmodel/promotion.h"
#include "ir/notation.h"
#include "running/inputs.h"
#include "search/trial.h"
#include "session/dispatch.h"
#include "session/script.h"

/* The statement's JSON, whether it held or not. */
static json_t *ask(FshSession *session, const char *statement, GError **error)
{
    g_autoptr(FshReply) reply = fsh_reply_new();
    reply->wants_json = true;
    fsh_session_run(session, statement, NULL, reply, error);
    return json_incref(reply->json);
}

bool fsh_check_lowers_strictly(const char *script, GError **error)
{
    g_autoptr(FshSession) session = fsh_session_new();
    g_autoptr(GError) cause = NULL;
    return (fsh_session_run_script(session, "mended.fsh", script, &cause) &&
            fsh_session_run(session, "set strict on", NULL, NULL, &cause) &&
            fsh_session_program(session, NULL, &cause)) ||
           fsh_fail(error, FSH_ERROR_ASSERTION, "the mended script does not lower; %s",
                    cause->message);
}

bool fsh_mend_script(FshSession *session, GString *script, GError **error)
{
    if (fsh_session_program(session, NULL, NULL))
        return true;
    json_auto_t *refusal = ask(session, "lower", NULL);
    int first = fsh_journal_length(session);
    if (!fsh_session_run(session, "mend", NULL, NULL, NULL))
        return true;
    json_auto_t *added = json_array();
    for (int i = first; i < fsh_journal_length(session); i++) {
        const char *statement = fsh_journal_entry(session, i)->text;
        json_array_append_new(added, json_string(statement));
        g_string_append_printf(script, "%s\n", statement);
    }
    if (!json_equal(added, json_object_get(refusal, "mends")))
        return fsh_fail(error, FSH_ERROR_ASSERTION, "the refusal did not list what was added");
    return fsh_check_lowers_strictly(script->str, error);
}

static bool has_shape(const json_t *answer, const FshKernel *kernel)
{
    json_auto_t *shape =
        json_pack("{s[III] s[III]}", "grid", (json_int_t)kernel->dims[FSH_BIDX],
                  (json_int_t)kernel->dims[FSH_BIDY], (json_int_t)kernel->dims[FSH_BIDZ], "block",
                  (json_int_t)kernel->dims[FSH_TIDX], (json_int_t)kernel->dims[FSH_TIDY],
                  (json_int_t)kernel->dims[FSH_TIDZ]);
    return json_equal(json_object_get(answer, "grid"), json_object_get(shape, "grid")) &&
           json_equal(json_object_get(answer, "block"), json_object_get(shape, "block"));
}

bool fsh_check_dims(FshSession *lowered, FshSession *asked, GError **error)
{
    g_autoptr(GError) cause = NULL;
    json_auto_t *answer = ask(asked, "dims", &cause);
    if (cause)
        return fsh_fail(error, FSH_ERROR_ASSERTION, "it lowers but has no dims; %s",
                        cause->message);
    const json_t *shapes = json_object_get(answer, "kernels");
    const FshProgram *program = fsh_session_program(lowered, NULL, NULL);
    bool agrees = json_array_size(shapes) == (size_t)program->kernels.count;
    for (int i = 0; agrees && i < program->kernels.count; i++)
        agrees = has_shape(json_array_get(shapes, (size_t)i), program->kernels.items[i]);
    return agrees || fsh_fail(error, FSH_ERROR_ASSERTION, "dims is not the shape that is launched");
}

/* Gives each axis number the loop of `body` that lists it. */
static void find_lines(const json_t *body, GHashTable *lines)
{
    for (size_t i = 0; i < json_array_size(body); i++) {
        json_t *line = json_array_get(body, i);
        const json_t *axes = json_object_get(line, "axes");
        for (size_t k = 0; k < json_array_size(axes); k++)
            g_hash_table_insert(
                lines, GINT_TO_POINTER((int)json_integer_value(json_array_get(axes, k))), line);
        find_lines(json_object_get(line, "body"), lines);
    }
}

static const json_t *line_of(GHashTable *lines, const FshAxis *axis)
{
    return g_hash_table_lookup(lines, GINT_TO_POINTER(axis->number));
}

static bool why_says(FshSession *session, FshArena *arena, const FshAxis *a, const FshAxis *b,
                     bool expected)
{
    json_auto_t *answer =
        ask(session,
            fsh_arena_printf(arena, "why loop %s %s", fsh_axis_reference(arena, a),
                             fsh_axis_reference(arena, b)),
            NULL);
    return json_object_get(answer, "mapped") == json_boolean(expected);
}

/* A "no" from `why` tries changes out, so it is asked about one pair of each kind, and the graph
 * that it reads about all of them. */
bool fsh_check_loops(FshSession *lowered, FshSession *asked, GError **error)
{
    g_autoptr(FshArena) arena = fsh_arena_new();
    g_autoptr(GHashTable) lines = g_hash_table_new(NULL, NULL);
    json_auto_t *answer = ask(lowered, "loops", NULL);
    find_lines(json_object_get(answer, "kernels"), lines);

    const FshIdModel *model = fsh_session_model(asked);
    const FshValGraph *graph = fsh_id_model_graph(model, FSH_MODE_LOOP);
    FshTensorList tensors = fsh_id_model_tensors(model);
    FshAxisList axes = {0};
    FSH_EACH (tensor, tensors)
        for (int i = 0; i < tensor->loop.count && !tensor->is_input; i++)
            FSH_PUSH(arena, axes, tensor->loop.items[i]);

    bool has_asked[2] = {false, false};
    for (int i = 0; i < axes.count; i++) {
        const FshAxis *a = axes.items[i];
        const FshAxis *promotion = fsh_promotion(model, a);
        if (!promotion || fsh_size(promotion->extent) !=
                              json_integer_value(json_object_get(line_of(lines, a), "extent")))
            return fsh_fail(error, FSH_ERROR_ASSERTION, "a loop lacks its promoted extent; see %s",
                            fsh_axis_reference(arena, a));
        for (int k = 0; k < i; k++) {
            const FshAxis *b = axes.items[k];
            bool is_shared = line_of(lines, a) == line_of(lines, b);
            if (is_shared != fsh_mapped(graph, a, b) ||
                (!has_asked[is_shared] && !why_says(asked, arena, a, b, is_shared)))
                return fsh_fail(error, FSH_ERROR_ASSERTION, "loops and why disagree; see %s and %s",
                                fsh_axis_reference(arena, a), fsh_axis_reference(arena, b));
            has_asked[is_shared] = true;
        }
    }
    return true;
}

bool fsh_check_and_run(FshSession *session, const char *run, GError **error)
{
    if (fsh_session_program(session, NULL, NULL) &&
        (!fsh_check_dims(session, session, error) || !fsh_check_loops(session, session, error)))
        return false;
    return fsh_try_statement(session, session, run, error);
}

static void add(GPtrArray *features, bool is_used, const char *feature)
{
    if (is_used && !g_ptr_array_find_with_equal_func(features, feature, g_str_equal, NULL))
        g_ptr_array_add(features, g_strdup(feature));
}

static bool is_odd_prime(int64_t number)
{
    for (int64_t divisor = 2; divisor * divisor <= number; divisor++)
        if (number % divisor == 0)
            return false;
    return number > 2;
}

static void add_tensor_features(GPtrArray *features, const FshTensor *tensor)
{
    FSH_EACH (axis, tensor->logical) {
        int64_t size = fsh_size(fsh_axis_full_extent(axis));
        add(features, size == 0, "(empty)");
        add(features, size == 1 && tensor->is_input, "(size-1)");
        add(features, is_odd_prime(size) && tensor->is_input, "(prime)");
        add(features, !axis->extent->is_constant, "(symbolic)");
        add(features, axis->expanded, "(expanded)");
    }
    add(features, tensor->logical.count == 0, "(0-d)");
    add(features, tensor->uses_tensor_cores, "tensor_cores");
    FSH_EACH (axis, tensor->loop) {
        bool is_reduced = axis->kind == FSH_AXIS_REDUCTION;
        add(features, is_reduced && fsh_is_thread_type(axis->parallel), "(block-reduction)");
        add(features, is_reduced && fsh_is_block_type(axis->parallel), "(grid-reduction)");
    }
}

/* Whether an error of a hundredth would show in at least half of the output's elements. */
static bool is_sharp(const FshReference *reference, const FshTensor *output)
{
    int64_t shape[FSH_MAX_RANK];
    int rank = fsh_tensor_shape(output, shape);
    int64_t count = fsh_shape_count(rank, shape);
    int64_t sharp = 0;
    for (int64_t i = 0; i < count; i++) {
        int64_t at[FSH_MAX_RANK];
        fsh_shape_unravel(rank, shape, i, at);
        FshEstimate element = fsh_reference_element(reference, output, at);
        double value = fsh_value_cast(fsh_estimate_value(element, output->dtype), FSH_F64).real;
        sharp += isfinite(value) && element.radius < (fabs(value) + 0.1) / 100;
    }
    return 2 * sharp >= count;
}

GPtrArray *fsh_script_features(FshSession *session, const char *script)
{
    GPtrArray *features = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(FshArena) arena = fsh_arena_new();
    g_auto(GStrv) words = g_regex_split_simple("\\W+", script, 0, 0);
    for (char **word = words; *word; word++)
        add(features, g_ascii_islower(**word) || strstr(*word, "ID"), *word);
    FshTensorList tensors = fsh_live_tensors(arena, fsh_session_fusion(session));
    FSH_EACH (tensor, tensors)
        add_tensor_features(features, tensor);
    const FshFusion *fusion = fsh_session_fusion(session);
    FSH_EACH (output, fusion->outputs)
        add(features, !is_sharp(fsh_session_reference(session, NULL), output), "(blunt-output)");
    const FshProgram *program = fsh_session_program(session, NULL, NULL);
    FSH_EACH (kernel, program->kernels)
        add(features, kernel->is_cooperative, "(cooperative)");
    return features;
}
