#include "session/dispatch.h"

#include "eval/definition.h"
#include "session/arguments.h"
#include "session/help.h"
#include "session/mend.h"
#include "session/state.h"
#include "session/unknown_verb.h"
#include "session/usage.h"
#include "steps/text.h"
#include "view/colours.h"
#include "view/definition.h"
#include "view/picture/cells.h"

static const FshCommandFamily *const families[] = {
#define FSH_FAMILY(name) &fsh_##name##_commands,
#include "session/families.def"
#undef FSH_FAMILY
    NULL,
};

const FshCommandFamily *fsh_command_family(int index)
{
    return families[index];
}

const FshCommand *fsh_find_command(const char *verb)
{
    /* gdb spells reverse-step so. */
    g_autofree char *respelt = strchr(verb, '-') ? g_strdelimit(g_strdup(verb), "-", '_') : NULL;
    verb = respelt ? respelt : verb;
    for (int i = 0; families[i]; i++)
        for (const FshCommand *command = families[i]->commands; command->name; command++)
            if (fsh_same_word(verb, command->name) ||
                (command->short_name && fsh_same_word(verb, command->short_name)))
                return command;
    return NULL;
}

void fsh_suggest_commands(FshSuggestion *suggestion)
{
    for (int i = 0; families[i]; i++)
        for (const FshCommand *command = families[i]->commands; command->name; command++)
            fsh_suggest(suggestion, command->name);
}

static bool check_word_count(const FshCall *call, GError **error)
{
    const FshCommand *command = call->command;
    int least = command->least_words;
    int most = command->most_words;
    if (most == 0)
        fsh_count_usage(call->arena, command->usage, &least, &most);
    if (call->count > most)
        return fsh_refuse_word(call, &call->words[most], error);
    return call->count >= least || fsh_fail(error, FSH_ERROR_USAGE, "too few words; usage: %s",
                                            fsh_command_usage(call->arena, command));
}

static bool prepare_call(FshCall *call, GError **error)
{
    FshWordList words = call->statement->words;
    if (call->statement->expression)
        return true;
    call->command = fsh_find_command(words.items[0].text);
    call->words = words.items + 1;
    call->count = words.count - 1;
    if (!call->command)
        return fsh_refuse_verb(call, error);
    if (call->reply->wants_json && !json_object_get(call->reply->json, "command"))
        fsh_reply_set(call->reply, "command", json_string(call->command->name));
    if (call->statement->block && !call->command->takes_block &&
        !strstr(call->command->usage, "STATEMENT"))
        return fsh_fail(error, FSH_ERROR_USAGE, "%s takes no text block; usage: %s",
                        call->command->name, fsh_command_usage(call->arena, call->command));
    return call->step || check_word_count(call, error);
}

static bool define(FshCall *call, GError **error)
{
    if (!fsh_define(call->fusion, call->statement, call->arena, error))
        return false;
    if (!call->step)
        call->step = fsh_statement_step(call->arena, call->fusion, call->statement);
    FSH_EACH (target, call->statement->targets)
        if (fsh_session_is_interactive(call->session) && !g_str_equal(target.text, "_"))
            fsh_view_defined(call->reply, target.text, fsh_fusion_find(call->fusion, target.text));
    return true;
}

/* Everything that a definition makes adds to this. */
static int64_t count_parts(const FshFusion *fusion)
{
    return (int64_t)fusion->tensors.count + fusion->ops.count + fusion->inputs.count +
           fusion->outputs.count + fusion->symbols.count + fusion->constraints.count +
           fusion->factory.axis_count + g_hash_table_size(fusion->names);
}

/* Tries the statement on a fork, so that its failure costs the session nothing. */
static bool rehearse(const FshCall *call, const FshOrigin *origin, GError **error)
{
    g_autoptr(FshSession) fork =
        fsh_session_fork(call->session, fsh_journal_length(call->session), error);
    g_autoptr(FshReply) unheard = fsh_reply_new();
    return fork && fsh_run_statement(fork, call->statement, origin, unheard, error);
}

static bool run_journaled(FshCall *call, GError **error)
{
    FshSession *session = call->session;
    FshFrame *frame = session->frame;
    FshOrigin origin = {.file = frame->file, .line = frame->line, .text = call->statement->text};
    if (!frame->is_part && fsh_holds_results(session) && !rehearse(call, &origin, error))
        return false;
    const FshEntry *head = session->journal.history.head;
    int64_t parts = count_parts(call->fusion);
    fsh_fusion_set_origin(call->fusion, &origin);

    GError *cause = NULL;
    session->is_changing = frame->is_entry = true;
    bool has_run = call->command ? call->command->run(call, &cause) : define(call, &cause);
    session->is_changing = false;
    if (!has_run || !fsh_check_tensor_count(call->fusion->tensors.count, &cause)) {
        /* Most failures are slips of the pen, which need no replay. */
        bool is_slip =
            !call->command || cause->code == FSH_ERROR_SYNTAX || cause->code == FSH_ERROR_USAGE;
        if (!is_slip || count_parts(call->fusion) != parts)
            fsh_drop_fusion(session);
        g_propagate_error(error, cause);
        return false;
    }
    if (frame->only_looks)
        return true;
    fsh_drop_analyses(session);
    session->change_count++;
    if (session->journal.history.head == head)
        fsh_fusion_count_file(call->fusion, origin.file);
    if (!frame->is_replay && session->journal.history.head == head)
        fsh_journal_append(&session->journal, &origin, call->step, frame->kept, frame->overridden);
    frame->is_step = true;
    return true;
}

/* Under `set strict off`, a command that lowering refuses starts again on the mended schedule, so
 * that no part of its answer is about the one before. */
static bool run_mending(FshCall *call, GError **error)
{
    FshSession *session = call->session;
    FshReply *reply = call->reply;
    const FshCall untouched = *call;
    size_t text_length = reply->text->len;
    guint note_count = reply->notes->len;
    json_auto_t *fields = json_copy(reply->json);
    g_clear_pointer(&session->refusal, fsh_mend_plan_free);

    g_autoptr(GError) cause = NULL;
    bool has_run = call->command->run(call, &cause);
    g_autoptr(FshMendPlan) plan = g_steal_pointer(&session->refusal);
    if (!fsh_should_mend(session, plan)) {
        if (!has_run && plan)
            fsh_view_diagnoses(reply, plan->diagnoses);
        if (!has_run)
            g_propagate_error(error, g_steal_pointer(&cause));
        return has_run;
    }
    *call = untouched;
    g_string_truncate(reply->text, text_length);
    g_ptr_array_set_size(reply->notes, (int)note_count);
    json_object_clear(reply->json);
    json_object_update(reply->json, fields);
    if (!fsh_mend_beforehand(session, plan, error))
        return false;
    fsh_note_mended(reply, plan->diagnoses);
    return call->command->run(call, error);
}

static bool run_plainly(FshCall *call, GError **error)
{
    fsh_fusion_cite_for(call->fusion, call->session->frame->file);
    if (!run_mending(call, error))
        return false;
    if (!call->command->shows_axes || !call->reply->wants_colour)
        return true;
    /* A command that tried changes out may have left the session a new fusion. */
    const FshFusion *fusion = fsh_session_fusion(call->session);
    FshMode mode = fsh_telling_mode(fusion);
    for (FshMode named = 0; call->count > 0 && named <= FSH_MODE_LOOP; named++)
        if (fsh_same_word(call->words[0].text, fsh_mode_name(named)))
            mode = named;
    fsh_colour_axes(call->reply, fusion, fsh_session_model(call->session), mode);
    return true;
}

bool fsh_dispatch(FshSession *session, const FshStatement *statement, FshReply *reply,
                  GError **error)
{
    FshCall call = {.session = session,
                    .fusion = fsh_session_fusion(session),
                    .statement = statement,
                    .step = session->frame->step,
                    .reply = reply,
                    .arena = reply->arena};
    if (session->call_depth >= FSH_MAX_NESTING && !session->frame->is_replay)
        return fsh_fail(error, FSH_ERROR_LIMIT, "statements nest past the limit of %d",
                        FSH_MAX_NESTING);
    session->call_depth++;
    bool has_run = prepare_call(&call, error) &&
                   (!call.command || call.command->is_journaled ? run_journaled(&call, error)
                                                                : run_plainly(&call, error));
    session->call_depth--;
    return has_run || fsh_locate_error(error, statement->position);
}

void fsh_begin_frame(FshSession *session, FshFrame *frame)
{
    g_clear_pointer(&session->blamed_file, g_free);
    frame->before = session->journal.history;
    frame->outer = session->frame;
    session->frame = frame;
}

bool fsh_end_frame(FshSession *session, const char *text, bool has_run, GError **error)
{
    const FshFrame *frame = session->frame;
    session->frame = frame->outer;
    if (!has_run || (frame->is_step && !fsh_keep_going(session->progress, error))) {
        fsh_session_move(session, frame->before);
        return false;
    }
    if (frame->is_step)
        fsh_journal_end_step(&session->journal, frame->before, text);
    if (frame->outer)
        frame->outer->is_step = true;
    return true;
}

static bool run_in_frame(FshSession *session, FshFrame frame, const FshStatement *statement,
                         FshReply *reply, GError **error)
{
    fsh_begin_frame(session, &frame);
    bool has_run =
        fsh_keep_going(session->progress, error) && fsh_dispatch(session, statement, reply, error);
    return fsh_end_frame(session, statement->text, has_run, error) ||
           fsh_locate_error(error, statement->position);
}

bool fsh_run_statement(FshSession *session, const FshStatement *statement, const FshOrigin *origin,
                       FshReply *reply, GError **error)
{
    FshFrame frame = {.file = origin->file, .line = origin->line};
    return run_in_frame(session, frame, statement, reply, error);
}

/* Runs the frame's step, or else `text`. */
static bool run_part(FshSession *session, FshFrame frame, const char *text, FshReply *reply,
                     GError **error)
{
    if (!session->frame)
        g_ptr_array_set_size(session->old_fusions, 0);
    g_autoptr(FshReply) unheard = reply ? NULL : fsh_reply_new();
    reply = reply ? reply : unheard;
    frame.is_part = true;
    g_autoptr(GError) cause = NULL;
    FshPosition position = {MAX(frame.line, 1), 1};
    const FshStatement *statement = frame.step
                                        ? fsh_step_statement(reply->arena, frame.step)
                                        : fsh_parse_statement(reply->arena, text, position, &cause);
    if (statement && run_in_frame(session, frame, statement, reply, &cause))
        return true;
    g_assert(cause);
    /* A position in text that the user never saw would mislead. */
    if (session->blamed_file)
        g_propagate_error(error, g_steal_pointer(&cause));
    else
        fsh_set_error(error, (FshPosition){0, 0}, (FshErrorCode)cause->code, "%s", cause->message);
    return false;
}

static FshFrame frame_at(const FshSession *session, const FshOrigin *origin)
{
    FshFrame frame = {.file = "<trial>", .line = fsh_journal_length(session) + 1};
    if (session->frame)
        frame = (FshFrame){.file = session->frame->file, .line = session->frame->line};
    if (origin)
        frame = (FshFrame){.file = origin->file ? origin->file : frame.file, .line = origin->line};
    return frame;
}

bool fsh_session_run(FshSession *session, const char *text, const FshOrigin *origin,
                     FshReply *reply, GError **error)
{
    return run_part(session, frame_at(session, origin), text, reply, error);
}

bool fsh_session_apply(FshSession *session, const FshStep *step, const FshOrigin *origin,
                       GError **error)
{
    FshFrame frame = frame_at(session, origin);
    frame.step = step;
    return run_part(session, frame, NULL, NULL, error);
}

static FshFrame frame_of(const FshEntry *entry)
{
    return (FshFrame){.file = entry->origin.file, .line = entry->origin.line, .kept = entry->kept};
}

bool fsh_session_repeat(FshSession *fork, const FshOrigin *entry, GError **error)
{
    return run_part(fork, frame_of((const FshEntry *)entry), entry->text, NULL, error);
}

void fsh_replay_journal(FshSession *session)
{
    /* Ctrl-C must not leave half a fusion. */
    FshProgress deaf = {0};
    FshProgress *progress = session->progress;
    FshFrame *running = session->frame;
    session->progress = &deaf;
    for (int i = 0; i < fsh_journal_length(session); i++) {
        const FshEntry *entry = session->journal.entries->pdata[i];
        FshFrame frame = frame_of(entry);
        frame.is_replay = true;
        session->frame = &frame;
        g_autoptr(FshReply) reply = fsh_reply_new();
        g_autoptr(GError) error = NULL;
        const FshStatement *statement =
            fsh_parse_statement(reply->arena, entry->origin.text, (FshPosition){1, 1}, &error);
        if (!statement || !fsh_dispatch(session, statement, reply, &error))
            g_error("`%s` held once and fails in a replay: %s", entry->origin.text, error->message);
    }
    session->frame = running;
    session->progress = progress;
}
