/* What sweep, shrink and the random tests share. */
#include "search/trial.h"

#include "running/run.h"
#include "session/dispatch.h"
#include "session/link_auto.h"
#include "session/mend.h"
#include "session/state.h"
#include "session/user_files.h"

enum { WORDS_IN_A_KIND = 8, STATEMENTS_WORTH_REPLAYING = 2000 };

FshSession *fsh_trial_new(FshSession *host)
{
    FshSession *trial = fsh_session_new();
    trial->root = host->root;
    trial->progress = host->progress;
    return trial;
}

/* After `auto nvfuser rewritten` the definition is nvFuser's too, so its schedule stays with it. */
bool fsh_asks_nvfuser_again(FshSession *session)
{
    return fsh_is_scheduled_by_nvfuser(session) &&
           !FSH_ANY(input, fsh_session_fusion(session)->inputs,
                    input.tensor && g_strcmp0(input.tensor->origin->file, FSH_NVFUSER_FILE) == 0);
}

void fsh_note_backups(FshSession *session, int known, FshReply *reply)
{
    FshTextList notes = fsh_backup_notes(session);
    for (int i = known; i < notes.count; i++)
        fsh_note(reply, "%s", notes.items[i]);
}

/* The back end if the statement is a well-formed `run`, else -1. */
static int back_end_of(const char *text)
{
    g_autoptr(FshArena) arena = fsh_arena_new();
    const FshStatement *statement = fsh_parse_statement(arena, text, (FshPosition){1, 1}, NULL);
    FshWordList words = statement ? statement->words : (FshWordList){0};
    if (words.count < 1 || words.count > 2 || !fsh_same_word(words.items[0].text, "run"))
        return -1;
    return words.count == 1 ? FSH_ON_EITHER
                            : fsh_find_word(words.items[1].text, fsh_back_end_names, FSH_ON_EITHER);
}

bool fsh_try_statement(FshSession *trial, FshSession *host, const char *statement, GError **error)
{
    trial->call_depth = host->call_depth;
    int back_end = back_end_of(statement);
    if (back_end < 0)
        return fsh_session_run(trial, statement, NULL, NULL, error);
    return fsh_mend_if_needed(trial, error) &&
           fsh_run(trial, host, (FshBackEnd)back_end, NULL, error);
}

bool fsh_try_lines(FshSession *trial, const char *const *lines, int count, bool *was_refused)
{
    int replayed = 0;
    for (int i = 0; i < count; i++) {
        was_refused[i] = !fsh_session_run(trial, lines[i], NULL, NULL, NULL);
        replayed += trial->fusion ? 0 : fsh_journal_length(trial);
        if (replayed > STATEMENTS_WORTH_REPLAYING + 2 * count ||
            !fsh_keep_going(trial->progress, NULL))
            return false;
    }
    return true;
}

/* Races differ in their cure by their memory, and by whether the later access reads or writes. */
static void qualify_race(GString *kind, const char *message)
{
    bool is_write = g_str_has_prefix(strchrnul(message, '\n'), "\n  the write");
    g_string_append_printf(kind, " of a %s in %s memory", is_write ? "write" : "read",
                           strstr(message, " in shared memory:") ? "shared" : "global");
}

char *fsh_failure_kind(const GError *error)
{
    /* The first line says where nvFuser threw, or if that is not known, what. */
    const char *message = error->message;
    int first = (int)strcspn(message, "\n");
    if (error->code == FSH_ERROR_NVFUSER) {
        bool has_place = !message[first] || memchr(message, ':', (size_t)first);
        g_autofree char *words = has_place
                                     ? NULL
                                     : fsh_failure_kind(&(GError){FSH_ERROR, FSH_ERROR_ASSERTION,
                                                                  error->message + first + 1});
        return g_strdup_printf("%.*s%s%s", first, message, words ? ": " : "", words ? words : "");
    }
    bool is_named = error->code == FSH_ERROR_FAULT || error->code == FSH_ERROR_MISMATCH;
    g_autofree char *head =
        g_strndup(error->message, strcspn(error->message, is_named ? ":\n" : ";\n"));
    g_auto(GStrv) words = g_strsplit_set(head, " ,:", 0);
    GString *kind = g_string_new(NULL);
    for (int i = 0, count = 0; words[i] && count < WORDS_IN_A_KIND; i++) {
        /* A message may begin with the kernel's name, and ends in asides. */
        if (*words[i] == '(' && count > 2)
            break;
        if ((i == 0 && g_str_equal(words[i], "in")) || !*words[i] ||
            words[i][strspn(words[i], G_CSET_a_2_z "-'")])
            continue;
        g_string_append_printf(kind, "%s%s", count ? " " : "", words[i]);
        count++;
    }
    if (g_str_equal(kind->str, "race"))
        qualify_race(kind, error->message);
    return g_string_free(kind, false);
}

bool fsh_is_refusal(const GError *error)
{
    return error->code == FSH_ERROR_LOWERING || error->code == FSH_ERROR_LAUNCH ||
           error->code == FSH_ERROR_LIMIT;
}

bool fsh_is_misuse(const GError *error)
{
    return error->code == FSH_ERROR_SYNTAX || error->code == FSH_ERROR_USAGE ||
           error->code == FSH_ERROR_FILE;
}
