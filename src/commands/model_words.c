#include "commands/model_words.h"

#include "session/arguments.h"

bool fsh_names_an_axis(const FshCall *call, const char *word)
{
    static const char pattern[] = "\\[\\s*-?[0-9]|^idg\\{|^G[0-9]+$|^[ibr](S|V|UR|US|B|(block|"
                                  "thread)Idx\\.[xyz]|[BT]ID[xyz])[0-9]";
    return !fsh_fusion_find(call->fusion, word).tensor && g_regex_match_simple(pattern, word, 0, 0);
}

static FshAxis *find_made_axis(FshCall *call, const char *word)
{
    const FshValGraph *graph = fsh_id_model_graph(fsh_session_model(call->session), FSH_MODE_LOOP);
    if (strchr(word, '[') || !fsh_names_an_axis(call, word))
        return NULL;
    int64_t number = g_ascii_strtoll(word + strcspn(word, "0123456789"), NULL, 10);
    FshIntList groups = fsh_graph_groups(call->arena, graph);
    FSH_EACH (group, groups) {
        FshAxisList members = fsh_group_members(call->arena, graph, group);
        FSH_EACH (axis, members)
            if (!axis->tensor && axis->number == number)
                return axis;
    }
    return NULL;
}

FshAxis *fsh_model_axis_argument(FshCall *call, int index, GError **error)
{
    FshAxis *axis = find_made_axis(call, call->words[index].text);
    if (axis)
        return axis;
    axis = fsh_axis_argument(call, index, error);
    if (!axis ||
        fsh_graph_has(fsh_id_model_graph(fsh_session_model(call->session), FSH_MODE_EXACT), axis))
        return axis;
    return fsh_check_live(call->fusion, axis->tensor, call->words[index].position, error) ? axis
                                                                                          : NULL;
}

bool fsh_take_all_flag(FshCall *call, int needed)
{
    const char *last = call->words[call->count - 1].text;
    bool is_flag = call->count > needed && fsh_same_word(last, "all") &&
                   !fsh_fusion_find(call->fusion, last).tensor;
    call->count -= is_flag;
    return is_flag;
}

const char *fsh_words_text(const FshCall *call, int first, int end)
{
    const FshWordList *all = &call->statement->words;
    const char *text = call->words[first].rest;
    const char *after = call->words + end < all->items + all->count ? call->words[end].rest : "";
    return g_strchomp(fsh_arena_span(call->arena, text, text + strlen(text) - strlen(after)));
}
