/* The text is a script as it stands, since all that is not a statement is a comment. */
#include "view/auto.h"

#include "steps/text.h"

enum { REASON_COLUMN = 40, MOST_NAMES_SHOWN = 8 };

static json_t *view_kernel(FshReply *reply, const FshKernelSummary *kernel, int number)
{
    g_autoptr(GString) names = g_string_new(NULL);
    json_t *results = json_array();
    json_t *cuts = json_array();
    FSH_EACH (name, kernel->results) {
        if (json_array_size(results) <= MOST_NAMES_SHOWN)
            g_string_append_printf(names, "%s%s", names->len ? ", " : "",
                                   json_array_size(results) < MOST_NAMES_SHOWN ? name : "...");
        json_array_append_new(results, json_string(name));
    }
    fsh_say(reply, "#   %d. %s, writing %s", number, kernel->scheduler, names->str);
    FSH_EACH (reason, kernel->cuts) {
        const char *cut = fsh_arena_printf(reply->arena, "after %s: %s", reason.tensor,
                                           fsh_cut_text(reply->arena, reason));
        fsh_say(reply, "#      cut %s", cut);
        json_array_append_new(cuts, json_string(cut));
    }
    return json_pack("{s:s, s:o, s:o}", "scheduler", kernel->scheduler, "writes", results, "cuts",
                     cuts);
}

void fsh_view_auto(FshReply *reply, const FshScript *script)
{
    int count = script->kernels.count;
    json_t *kernels = json_array();
    fsh_say(reply, "# %s:", fsh_count_text(reply->arena, count, "kernel"));
    for (int i = 0; i < count; i++)
        json_array_append_new(kernels, view_kernel(reply, &script->kernels.items[i], i + 1));

    json_t *statements = json_array();
    for (int i = 0; i < script->lines.count; i++) {
        FshScriptLine line = script->lines.items[i];
        if (!line.step) {
            bool follows_remark = i > 0 && !script->lines.items[i - 1].step;
            fsh_say(reply, "%s# %s", follows_remark ? "" : "\n", line.reason);
            continue;
        }
        const char *statement = fsh_step_text(reply->arena, line.step);
        if (line.reason)
            fsh_say(reply, "%-*s # %s", REASON_COLUMN - 1, statement, line.reason);
        else
            fsh_say(reply, "%s", statement);
        json_array_append_new(
            statements, json_pack("{s:s, s:s?}", "statement", statement, "reason", line.reason));
    }
    fsh_reply_set(reply, "kernels", kernels);
    fsh_reply_set(reply, "statements", statements);
}
