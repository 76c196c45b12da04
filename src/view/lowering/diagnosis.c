/* Mends as statements, in refusals, in the answer of `mend`, and in JSON. */
#include "view/lowering/diagnosis.h"

#include "ir/notation.h"
#include "steps/text.h"
#include "view/model_words.h"

static const char *const cause_names[] = {
    [FSH_CAUSE_TWO_TYPES] = "two_types",
    [FSH_CAUSE_TYPE_TWICE] = "type_twice",
    [FSH_CAUSE_BULK_IS_NO_COPY] = "bulk_is_no_copy",
    [FSH_CAUSE_SIBLINGS_DIFFER] = "siblings_differ",
    [FSH_CAUSE_LOOP_BEFORE_RFACTOR] = "loop_before_rfactor",
    [FSH_CAUSE_SAME_LOOP] = "same_loop",
    [FSH_CAUSE_NO_PROMOTION] = "no_promotion",
    [FSH_CAUSE_NESTING_CYCLE] = "nesting_cycle",
    [FSH_CAUSE_ORDER_CYCLE] = "order_cycle",
    [FSH_CAUSE_NOT_COVERED] = "not_covered",
    [FSH_CAUSE_UNFINISHED_REDUCTION] = "unfinished_reduction",
    [FSH_CAUSE_OTHER_TRIPS] = "other_trips",
    [FSH_CAUSE_OUTSIDE_LOOP] = "outside_loop",
    [FSH_CAUSE_EMPTY_AXIS] = "empty_axis",
    [FSH_CAUSE_CUT_OFF] = "cut_off",
    [FSH_CAUSE_SCAN_OUT_OF_ORDER] = "scan_out_of_order",
    [FSH_CAUSE_SCAN_SPREAD] = "scan_spread",
    [FSH_CAUSE_UNFINISHED_SCAN] = "unfinished_scan",
    [FSH_CAUSE_CROSS_THREAD] = "cross_thread",
    [FSH_CAUSE_UNPROVEN_THREAD] = "unproven_thread",
    [FSH_CAUSE_CROSS_KERNEL] = "cross_kernel",
    [FSH_CAUSE_ALLOCATION_BEFORE_RESHAPE] = "allocation_before_reshape",
    [FSH_CAUSE_ALLOCATION_LACKS_LOOP] = "allocation_lacks_loop",
    [FSH_CAUSE_SWIZZLE_NOT_KEPT] = "swizzle_not_kept",
    [FSH_CAUSE_SWIZZLE_EXTENT] = "swizzle_extent",
    [FSH_CAUSE_CIRCULAR_IN_GLOBAL] = "circular_in_global",
    [FSH_CAUSE_CIRCULAR_NOT_INLINED] = "circular_not_inlined",
    [FSH_CAUSE_CIRCULAR_ONE_TRIP] = "circular_one_trip",
    [FSH_CAUSE_CIRCULAR_SOURCE_INSIDE] = "circular_source_inside",
    [FSH_CAUSE_VECTOR_MISALIGNED] = "vector_misaligned",
    [FSH_CAUSE_VECTOR_OFFSET] = "vector_offset",
    [FSH_CAUSE_VECTOR_STRIDED] = "vector_strided",
    [FSH_CAUSE_VECTOR_SHAPE] = "vector_shape",
    [FSH_CAUSE_VECTOR_BODY] = "vector_body",
    [FSH_CAUSE_MMA_ARCH] = "mma_arch",
    [FSH_CAUSE_MMA_LOOPS] = "mma_loops",
    [FSH_CAUSE_MMA_OPERANDS] = "mma_operands",
    [FSH_CAUSE_MMA_PARTIAL_TILES] = "mma_partial_tiles",
    [FSH_CAUSE_MMA_ROWS] = "mma_rows",
};

static json_t *mend_json(FshArena *arena, FshStep mend)
{
    const char *text = fsh_step_text(arena, &mend);
    bool has_axis = mend.kind == FSH_STEP_PARALLELIZE || mend.kind == FSH_STEP_SPLIT;
    const char *word = mend.names.count ? strstr(text, " only=") : strrchr(text, ' ');
    json_t *value = mend.numbers.count > has_axis ? json_integer(FSH_LAST(mend.numbers))
                                                  : json_string(word + 1);
    return json_pack("{ss ss ss so* so}", "statement", text, "kind", fsh_step_info(mend.kind)->name,
                     "tensor", mend.tensor, "axis",
                     has_axis ? json_integer(mend.numbers.items[0]) : NULL, "value", value);
}

void fsh_view_diagnoses(FshReply *reply, FshWordedDiagnosisList diagnoses)
{
    json_t *list = json_array();
    json_t *statements = json_array();
    FSH_EACH (diagnosis, diagnoses) {
        json_t *mends = json_array();
        FSH_EACH (mend, diagnosis.mends) {
            json_array_append_new(mends, mend_json(reply->arena, mend));
            json_array_append_new(statements, json_string(fsh_step_text(reply->arena, &mend)));
        }
        json_array_append_new(list,
                              json_pack("{ss ss so so}", "kind", cause_names[diagnosis.kind],
                                        "cause", diagnosis.cause, "statement",
                                        fsh_statement_json(diagnosis.origin), "mends", mends));
    }
    fsh_reply_set(reply, "diagnoses", list);
    fsh_reply_set(reply, "mends", statements);
}

static const char *cited_cause(FshArena *arena, const FshWordedDiagnosis *diagnosis)
{
    return fsh_arena_printf(arena, "%s%s", diagnosis->cause, fsh_cite(arena, diagnosis->origin));
}

const char *fsh_refusal_text(FshArena *arena, FshWordedDiagnosisList diagnoses,
                             const char *obstacle)
{
    const FshWordedDiagnosis *first = &diagnoses.items[0];
    g_autoptr(GString) text = g_string_new(first->cause);
    if (first->origin)
        g_string_append_printf(text, "\nthe statement behind it is %s",
                               fsh_origin_text(arena, first->origin));
    if (first->mends.count == 0) {
        g_string_append(text, "\n`mend` knows no cure; schedule these tensors alike, for instance "
                              "with `propagate`");
        return fsh_arena_strdup(arena, text->str);
    }
    g_string_append(text, obstacle ? "\nthese statements would help:" : "\n`mend` would add:");
    int count = 0;
    for (int i = 0; i < diagnoses.count; i++) {
        if (i > 0 && count < FSH_SCREEN_ROWS)
            g_string_append_printf(text, "\n  # %s", cited_cause(arena, &diagnoses.items[i]));
        FSH_EACH (mend, diagnoses.items[i].mends)
            if (count++ < FSH_SCREEN_ROWS)
                g_string_append_printf(text, "\n  %s", fsh_step_text(arena, &mend));
    }
    if (count > FSH_SCREEN_ROWS)
        g_string_append_printf(text, "\n  ... and %d more", count - FSH_SCREEN_ROWS);
    if (obstacle)
        g_string_append_printf(text, "\nbut `mend` knows no cure for what is left: %s", obstacle);
    return fsh_arena_strdup(arena, text->str);
}

void fsh_view_mended(FshReply *reply, FshWordedDiagnosisList diagnoses)
{
    if (diagnoses.count == 0)
        fsh_say(reply, "# nothing to mend: the schedule lowers as it is written");
    FSH_EACH (diagnosis, diagnoses) {
        fsh_say(reply, "# %s", cited_cause(reply->arena, &diagnosis));
        FSH_EACH (mend, diagnosis.mends)
            fsh_say(reply, "%s", fsh_step_text(reply->arena, &mend));
    }
    fsh_view_diagnoses(reply, diagnoses);
}

void fsh_note_mended(FshReply *reply, FshWordedDiagnosisList diagnoses)
{
    FshArena *arena = reply->arena;
    FSH_EACH (diagnosis, diagnoses) {
        FshTextList statements =
            FSH_COLLECT(FshTextList, arena, mend, diagnosis.mends, fsh_step_text(arena, &mend));
        fsh_note(reply, "fsh added `%s` to the schedule, because %s",
                 fsh_join(arena, statements, "; "), cited_cause(arena, &diagnosis));
    }
    fsh_view_diagnoses(reply, diagnoses);
}
