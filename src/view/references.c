/* Which outputs can be the reference of a pointwise schedule, and what the others lack. */
#include "view/model.h"
#include "view/model_words.h"
#include "view/table.h"

static json_t *verdict_json(FshArena *arena, const FshTensor *tensor,
                            const FshReferenceVerdict *verdict)
{
    if (!verdict->missed_tensor)
        return json_pack("{ss sb}", "tensor", tensor->name, "valid", true);
    return json_pack("{ss sb ss so so ss}", "tensor", tensor->name, "valid", false, "missed_tensor",
                     verdict->missed_tensor->name, "missed_axis",
                     fsh_named_axis_json(arena, verdict->missed_axis), "needed_axis",
                     fsh_named_axis_json(arena, verdict->needed_axis), "reason",
                     fsh_reference_verdict_text(arena, verdict));
}

/* Returns the reference that the definition alone would have. */
static const FshTensor *set_best(FshReply *reply, const FshFusion *fusion, const FshTensor *best)
{
    const FshTensor *plain = fsh_best_reference(fsh_fusion_domain_map(reply->arena, fusion));
    fsh_reply_set(reply, "best_unscheduled", json_pack("s?", plain ? plain->name : NULL));
    fsh_reply_set(reply, "best", json_pack("s?", best ? best->name : NULL));
    return plain;
}

void fsh_view_references(FshReply *reply, const FshFusion *fusion)
{
    FshArena *arena = reply->arena;
    FshDomainMap *map = fsh_scheduled_domain_map(arena, fusion);
    const FshTensor *best = fsh_best_reference(map);
    const FshTensor *plain = set_best(reply, fusion, best);
    if (best != plain)
        fsh_say(reply, "the pointwise reference was %s before scheduling; as scheduled, it is %s",
                plain ? plain->name : "no output", best ? best->name : "no output");
    else if (best)
        fsh_say(reply, "the pointwise reference is %s", best->name);
    else if (fusion->outputs.count > 0)
        fsh_say(reply, "no output can be the pointwise reference");
    else
        fsh_say(reply, "there is no reference, because there is no output yet");

    json_t *verdicts = json_array();
    FshTable *table = fsh_table_new(reply, "", "", NULL);
    FSH_EACH (output, fusion->outputs) {
        FshReferenceVerdict verdict = fsh_check_reference(map, output);
        json_array_append_new(verdicts, verdict_json(arena, output, &verdict));
        const char *text = "valid: it covers every input and every other output";
        if (verdict.missed_tensor)
            text = fsh_arena_printf(arena, "not valid: %s",
                                    fsh_reference_verdict_text(arena, &verdict));
        if (json_array_size(verdicts) <= FSH_SCREEN_ROWS)
            fsh_table_row(table, output->name, text);
    }
    fsh_table_print(table);
    if (fusion->outputs.count > FSH_SCREEN_ROWS)
        fsh_say(reply, "and %d more; `why reference T` answers for any of them",
                fusion->outputs.count - FSH_SCREEN_ROWS);
    fsh_reply_set(reply, "outputs", verdicts);
}

static void add_refusal(FshArena *arena, FshTable *table, const FshFusion *fusion,
                        const FshTensor *tensor, const FshReferenceVerdict *verdict)
{
    fsh_table_row(table, "because", fsh_reference_verdict_text(arena, verdict));
    if (fsh_check_reference(fsh_fusion_domain_map(arena, fusion), tensor).missed_tensor)
        fsh_table_row(table, "so", "a schedule propagated from it would never reach that axis");
    else
        fsh_table_row(table, "but", "it was valid before scheduling, when a reference is chosen");
}

void fsh_view_why_reference(FshReply *reply, const FshFusion *fusion, const FshTensor *tensor)
{
    FshArena *arena = reply->arena;
    FshDomainMap *map = fsh_scheduled_domain_map(arena, fusion);
    const FshTensor *best = fsh_best_reference(map);
    FshReferenceVerdict verdict = fsh_check_reference(map, tensor);
    fsh_say(reply, "%s: %s %s be the pointwise reference", verdict.missed_tensor ? "no" : "yes",
            tensor->name, verdict.missed_tensor ? "cannot" : "can");

    FshTable *table = fsh_table_new(reply, "", "", NULL);
    if (verdict.missed_tensor)
        add_refusal(arena, table, fusion, tensor, &verdict);
    else
        fsh_table_row(table, "because",
                      "it has, or is reshaped from, every axis of the inputs and outputs");
    fsh_table_row(
        table, "chosen",
        best ? fsh_arena_printf(arena, "%s, the first valid output with the most axes", best->name)
             : "none: no output is valid");
    fsh_table_print(table);
    json_object_update_new(reply->json, verdict_json(arena, tensor, &verdict));
    set_best(reply, fusion, best);
}
