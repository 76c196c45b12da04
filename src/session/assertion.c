#include "session/assertion.h"

#include "eval/names.h"
#include "idmodel/anomalies.h"
#include "ir/notation.h"
#include "session/dispatch.h"

enum { MOST_TENSORS = 3 };

typedef struct {
    FshArena *arena;
    FshSession *session;
    const char *text;      /* from the assertion's own words on */
    FshTensorList tensors; /* that it quotes, and the session has */
    FshTextList questions;
} Inquest;

static void ask(Inquest *inquest, const char *command, const FshTensor *tensor)
{
    FSH_PUSH(inquest->arena, inquest->questions,
             tensor ? fsh_arena_printf(inquest->arena, "%s %s", command, tensor->name) : command);
}

static void ask_why_mapped(Inquest *inquest, FshMode mode, const FshAxis *a, const FshAxis *b)
{
    FshArena *arena = inquest->arena;
    ask(inquest,
        fsh_arena_printf(arena, "why %s %s %s", fsh_mode_name(mode), fsh_axis_reference(arena, a),
                         fsh_axis_reference(arena, b)),
        NULL);
}

static void ask_of_parallel_types(Inquest *inquest)
{
    FshTensorList tensors = inquest->tensors;
    const char *flags = strstr(inquest->text, "RAW flags");
    if (tensors.count > 0)
        ask(inquest, "why sync", tensors.items[0]);
    if (tensors.count < 2 || !flags)
        return;
    flags = fsh_arena_span(inquest->arena, flags, strchrnul(flags, '\n'));
    FSH_EACH (written, tensors.items[0]->loop) {
        const FshAxis *read =
            FSH_FIND(axis, tensors.items[1]->loop, axis->parallel == written->parallel);
        if (read && fsh_is_hardware_type(read->parallel) &&
            strstr(flags, fsh_parallel_type_label(read->parallel)))
            ask_why_mapped(inquest, FSH_MODE_ALMOST_EXACT, written, read);
    }
}

static void ask_of_self_mapping(Inquest *inquest)
{
    if (inquest->tensors.count == 0)
        return;
    FshTensor *tensor = inquest->tensors.items[0];
    for (FshMode mode = FSH_MODE_EXACT; mode < FSH_MODE_LOOP; mode++) {
        FshSelfMapping mapping =
            fsh_self_mapping(fsh_id_model_graph(fsh_session_model(inquest->session), mode), tensor);
        if (mapping.tensor) {
            ask_why_mapped(inquest, mode, mapping.axes[0], mapping.axes[1]);
            return;
        }
    }
    ask(inquest, "groups exact", tensor);
}

static void ask_of_storage(Inquest *inquest)
{
    FSH_EACH (tensor, inquest->tensors) {
        ask(inquest, "alloc", tensor);
        ask(inquest, "why inline", tensor);
    }
}

static void ask_of_index(Inquest *inquest)
{
    inquest->tensors.count = MIN(inquest->tensors.count, 1);
    ask_of_storage(inquest);
}

static void ask_of_order(Inquest *inquest)
{
    ask(inquest, "loops", NULL);
    ask(inquest, "why inline", NULL);
}

static void ask_of_shared_memory(Inquest *inquest)
{
    ask(inquest, "smem", NULL);
}

static const struct {
    const char *words;
    const char *name;
    const char *meaning;
    void (*choose_questions)(Inquest *inquest);
} assertions[] = {
    {"Inconsistent parallelization found", "inconsistent_parallelization",
     "a thread or block may read what another wrote, from memory that they do not share",
     ask_of_parallel_types},
    {"Unsupported domain mapping detected", "self_mapping",
     "two axes of one tensor are mapped to each other, so they would have one index",
     ask_of_self_mapping},
    {"find allocation mapping for", "no_allocation_mapping",
     "the loops around a statement give no index for an axis of a buffer", ask_of_index},
    {"Allocations must be based on constant integers", "dynamic_local_buffer",
     "a buffer in registers keeps an axis whose size is not a constant", ask_of_storage},
    {"sort out the fusion expressions", "unsortable_expressions",
     "inlining asks for loops in which no order of the operations works", ask_of_order},
    {"shared memory allocation is larger than available", "shared_memory_exceeded",
     "the buffers that are live at once need more shared memory than a block has",
     ask_of_shared_memory},
};

static FshTensor *quoted_tensor(const FshFusion *fusion, const char *name, FshRenamingList names)
{
    FSH_EACH (renaming, names)
        if (g_str_equal(renaming.in_kernel, name))
            return renaming.in_session ? fsh_fusion_find(fusion, renaming.in_session).tensor : NULL;
    return fsh_fusion_find(fusion, name).tensor;
}

static void find_tensors(Inquest *inquest, FshRenamingList names)
{
    const FshFusion *fusion = fsh_session_fusion(inquest->session);
    g_autoptr(GRegex) quote = g_regex_new("\\b(T\\d++)_[lsg]\\w*+\\[", G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(quote, inquest->text, 0, &match);
         g_match_info_matches(match) && inquest->tensors.count < MOST_TENSORS;
         g_match_info_next(match, NULL)) {
        g_autofree char *name = g_match_info_fetch(match, 1);
        FshTensor *tensor = quoted_tensor(fusion, name, names);
        if (tensor && !FSH_HAS(inquest->tensors, tensor))
            FSH_PUSH(inquest->arena, inquest->tensors, tensor);
    }
}

/* A refusal of the schedule is as good an answer as any. */
static const char *answer_to(FshArena *arena, FshSession *fork, const char *question, int width)
{
    g_autoptr(FshReply) reply = fsh_reply_new();
    g_autoptr(GError) error = NULL;
    reply->width = width;
    bool has_answered = fsh_session_run(fork, question, NULL, reply, &error);
    return g_strchomp(fsh_arena_strdup(arena, has_answered ? reply->text->str : error->message));
}

void fsh_explain_assertion(FshSession *session, const char *text, FshRenamingList names,
                           FshReply *reply)
{
    size_t row = 0;
    while (row < G_N_ELEMENTS(assertions) && !strstr(text, assertions[row].words))
        row++;
    g_autoptr(FshSession) fork = row < G_N_ELEMENTS(assertions)
                                     ? fsh_session_fork(session, fsh_journal_length(session), NULL)
                                     : NULL;
    if (!fork)
        return;
    fsh_session_settings(fork)->is_strict = true;
    Inquest inquest = {reply->arena, fork, .text = strstr(text, assertions[row].words)};
    find_tensors(&inquest, names);
    if (fsh_session_fusion(fork)->outputs.count > 0)
        assertions[row].choose_questions(&inquest);

    fsh_say(reply, "nvFuser's assertion means that %s", assertions[row].meaning);
    json_t *answers = json_array();
    FSH_EACH (question, inquest.questions) {
        const char *answer = answer_to(reply->arena, fork, question, reply->width);
        g_auto(GStrv) lines = g_strsplit(answer, "\n", 0);
        fsh_say(reply, "`%s` says:", question);
        for (char **line = lines; *line; line++)
            fsh_say(reply, "%s%s", **line ? "  " : "", *line);
        json_array_append_new(answers,
                              json_pack("{ss ss}", "question", question, "answer", answer));
    }
    if (inquest.questions.count == 0)
        fsh_say(reply, "the session lacks the schedule that it is about; `import` a log made with "
                       "NVFUSER_DUMP=segmented_fusion,fusion_ir, and fsh says why");
    fsh_reply_set(reply, "assertion",
                  json_pack("{ss ss so}", "kind", assertions[row].name, "meaning",
                            assertions[row].meaning, "answers", answers));
}
