/* The answers of sweep, shrink and symbolize. */
#include "view/search.h"

enum { MOST_LINES = 20 };

void fsh_view_sweep(FshReply *reply, const FshSweepOutcome *outcome)
{
    fsh_reply_set(reply, "passed", json_integer(outcome->passed));
    fsh_reply_set(reply, "refused", json_integer(outcome->refused));
    fsh_reply_set(reply, "inconclusive", json_integer(outcome->inconclusive));
    fsh_reply_set(reply, "first_refused", json_pack("s?", outcome->first_refused));
    fsh_reply_set(reply, "refusal", json_pack("s?", outcome->refusal));
    fsh_reply_set(reply, "smallest_failing", json_pack("s?", outcome->failing));
    if (outcome->failing)
        fsh_say(reply, "%s is the smallest size that fails, after %" PRId64 " that pass",
                outcome->failing, outcome->passed);
    else if (outcome->passed)
        fsh_say(reply, "`%s` passes at %s%s", outcome->statement,
                outcome->refused || outcome->inconclusive || outcome->passed == 1 ? "" : "all ",
                fsh_count_text(reply->arena, outcome->passed, "size"));
    if (outcome->inconclusive)
        fsh_say(reply, "it is inconclusive at %s",
                fsh_count_text(reply->arena, outcome->inconclusive, "size"));
    if (outcome->refused && (outcome->failing || outcome->passed))
        fsh_say(reply, "%" PRId64 " cannot run; the smallest is %s: %s", outcome->refused,
                outcome->first_refused, outcome->refusal);
    if (outcome->mended) {
        fsh_reply_set(reply, "mended", json_integer(outcome->mended));
        fsh_note(reply,
                 "%s ran only after mending, which left your schedule as it is; the smallest, %s, "
                 "needed `%s`",
                 fsh_count_text(reply->arena, outcome->mended, "size"), outcome->first_mended,
                 outcome->mends);
    }
}

void fsh_view_shrink(FshReply *reply, const FshShrinkOutcome *outcome)
{
    fsh_say(reply, "wrote %s: %d statements of %d, in %d trials", outcome->path, outcome->count,
            outcome->original_count, outcome->trials);
    json_t *statements = json_array();
    for (int i = 0; i < outcome->count; i++) {
        json_array_append_new(statements, json_string(outcome->statements[i]));
        if (outcome->count <= MOST_LINES)
            fsh_say(reply, "  %s", outcome->statements[i]);
    }
    fsh_say(reply, "it fails with: %s", outcome->failure);
    fsh_reply_set(reply, "statements", statements);
    fsh_reply_set(reply, "original_count", json_integer(outcome->original_count));
    fsh_reply_set(reply, "interrupted", json_boolean(outcome->was_interrupted));
    fsh_reply_set(reply, "trials", json_integer(outcome->trials));
    fsh_reply_set(reply, "failure", json_string(outcome->failure));
}

void fsh_view_symbolize(FshReply *reply, const FshSymbolizeOutcome *outcome)
{
    FshArena *arena = reply->arena;
    json_t *symbols = json_object();
    FSH_EACH (symbol, outcome->symbols)
        json_object_set_new(symbols, symbol->name, json_integer(fsh_size(symbol)));
    fsh_reply_set(reply, "symbols", symbols);
    fsh_reply_set(reply, "literals_replaced", json_integer(outcome->literals_replaced));
    fsh_reply_set(reply, "literals_kept", json_integer(outcome->literals_kept));
    if (outcome->literals_replaced)
        fsh_say(reply, "%s became symbols%s%s",
                fsh_count_text(arena, outcome->literals_replaced, "literal size"),
                outcome->symbols.count ? ": " : "",
                FSH_JOIN(arena, symbol, outcome->symbols, " ",
                         fsh_arena_printf(arena, "%s=%" PRId64, symbol->name, fsh_size(symbol))));
    else
        fsh_say(reply, "no literal size can become a symbol");
    for (int i = 0; i < MIN(outcome->inputs.count, MOST_LINES); i++)
        fsh_say(reply, "  %s", outcome->inputs.items[i]);
    if (outcome->inputs.count > MOST_LINES)
        fsh_say(reply, "  and %s",
                fsh_count_text(arena, outcome->inputs.count - MOST_LINES, "more input"));
    json_t *replaced = json_object();
    for (int i = 0; i < outcome->replaced.count; i += 2) {
        json_object_set_new(replaced, outcome->replaced.items[i],
                            json_string(outcome->replaced.items[i + 1]));
        fsh_say(reply, "%s has given way to %s", outcome->replaced.items[i],
                outcome->replaced.items[i + 1]);
    }
    fsh_reply_set(reply, "replaced", replaced);
    if (outcome->literals_kept)
        fsh_say(reply,
                "%s must stay: widths, strides that overlap, or sizes that are divided in ways "
                "that do not nest",
                fsh_count_text(arena, outcome->literals_kept, "literal"));
}
