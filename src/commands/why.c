/* `why`: finds the topic, and answers those that are about the model. */
#include "commands/why.h"

#include "commands/lowering.h"
#include "commands/model_words.h"
#include "commands/steps.h"
#include "ir/notation.h"
#include "search/repair.h"
#include "session/arguments.h"

typedef struct {
    const char *name;
    const char *usage; /* of the words after the name */
    int least_words;
    int most_words;
    bool takes_all;
    bool (*run)(FshCall *call, GError **error);
} Topic;

static bool why_mapped(FshCall *call, GError **error)
{
    FshMappingQuery query = {.shows_all = fsh_take_all_flag(call, 3)};
    const char *names[2];
    if (!fsh_mode_argument(call, 0, &query.mode, error))
        return false;
    for (int i = 0; i < 2; i++) {
        query.axes[i] = fsh_model_axis_argument(call, i + 1, error);
        if (!query.axes[i])
            return false;
        const char *word = call->words[i + 1].text;
        names[i] = strchr(word, '[') ? word : fsh_axis_reference(call->arena, query.axes[i]);
    }

    const FshIdModel *model = fsh_session_model(call->session);
    if (fsh_mapped(fsh_id_model_graph(model, query.mode), query.axes[0], query.axes[1])) {
        fsh_view_mapped(call->reply, model, &query);
        return true;
    }
    FshSeparation separation =
        fsh_separation(call->arena, model, query.mode, query.axes[0], query.axes[1]);
    FshRepair repair;
    if (!fsh_find_repair(call->arena, call->session, &query, names, &separation, &repair, error))
        return false;
    fsh_view_not_mapped(call->reply, model, &query, &separation, &repair);
    return true;
}

static bool why_promoted(FshCall *call, GError **error)
{
    const FshAxis *axis = fsh_model_axis_argument(call, 1, error);
    if (axis)
        fsh_view_why_promoted(call->reply, fsh_session_model(call->session), axis,
                              fsh_take_all_flag(call, 2));
    return axis;
}

static bool why_reference(FshCall *call, GError **error)
{
    const FshTensor *tensor = fsh_live_tensor_argument(call, 1, error);
    if (tensor)
        fsh_view_why_reference(call->reply, call->fusion, tensor);
    return tensor;
}

static const Topic topics[] = {
    {"exact", "A B [all]", 2, 2, true, why_mapped},
    {"almost_exact", "A B [all]", 2, 2, true, why_mapped},
    {"broadcast", "A B [all]", 2, 2, true, why_mapped},
    {"permissive", "A B [all]", 2, 2, true, why_mapped},
    {"loop", "A B [all]", 2, 2, true, why_mapped},
    {"promoted", "AXIS [all]", 1, 1, true, why_promoted},
    {"inline", "[T|all]", 0, 1, false, fsh_why_inline},
    {"reference", "T", 1, 1, false, why_reference},
    {"sync", "[T]", 0, 1, false, fsh_why_sync},
    {"predicate", "T", 1, 1, false, fsh_why_predicate},
};

/* Adds what was probably meant to the list of topics. */
static bool refuse_topic(FshCall *call, const GError *cause, GError **error)
{
    static const char *const storage[] = {"alloc", "allocated", "allocation", "size", "reuse"};
    const FshWord *first = &call->words[0];
    const char *advice = "";
    if (fsh_find_word(first->text, storage, G_N_ELEMENTS(storage)) >= 0)
        advice = "; `alloc T` explains a buffer's size, place and reuse";
    else if (call->count == 2 && fsh_axis_argument(call, 0, NULL))
        advice = fsh_arena_printf(call->arena, "; did you mean `why exact %s`?", first->rest);
    return fsh_fail_at(error, first->position, FSH_ERROR_USAGE, "%s%s", cause->message, advice);
}

static bool run_why(FshCall *call, GError **error)
{
    const char *names[G_N_ELEMENTS(topics) + 1] = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(topics); i++)
        names[i] = topics[i].name;
    g_autoptr(GError) cause = NULL;
    int found = fsh_choice_argument(call, 0, names, &cause);
    if (found < 0)
        return refuse_topic(call, cause, error);

    const Topic *topic = &topics[found];
    FshCall rest = *call;
    if (topic->takes_all)
        fsh_take_all_flag(&rest, 1 + topic->least_words);
    if (rest.count - 1 < topic->least_words || rest.count - 1 > topic->most_words)
        return fsh_fail_at(error, call->words[MIN(rest.count - 1, topic->most_words + 1)].position,
                           FSH_ERROR_USAGE, "too %s words; usage: why %s %s",
                           rest.count - 1 < topic->least_words ? "few" : "many", topic->name,
                           topic->usage);
    return topic->run(call, error);
}

static const FshCommand commands[] = {
    {"why",
     "MODE A B [all] | promoted AXIS [all] | inline [T] | reference T | sync [T] | predicate T",
     run_why, .least_words = 1, .most_words = FSH_ANY_COUNT, .shows_axes = true,
     .summary = "explain a decision of the model or of lowering",
     .details = "  MODE A B       the chain of reasons that maps two axes; or where they part,\n"
                "                 and a change that was tried and maps them\n"
                "  promoted AXIS  how its loop came by its extent, step by step\n"
                "  inline T       the axis, the consumer and the rule that stopped inlining\n"
                "  inline         every place where inlining stops, and why, worst first\n"
                "  reference T    whether it can be the pointwise reference, or what it lacks\n"
                "  sync [T]       what each barrier is for, or each that was placed for T\n"
                "  predicate T    what each of its guards is for\n"
                "An answer keeps to a screen unless `all` is added. JSON is always complete.",
     .example =
         FSH_MODEL_EXAMPLE "why loop T2[0] T3[0]\nwhy exact T2[0] T3[0]\nwhy promoted T2[1]\n"
                           "why inline T2\nwhy reference T3\n"},
    {0},
};

const FshCommandFamily fsh_why_commands = {"Explanations", commands};
