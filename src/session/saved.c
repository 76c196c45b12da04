#include "session/saved.h"

#include "base/path.h"
#include "base/stream.h"
#include "base/word.h"
#include "ir/notation.h"
#include "lang/syntax.h"
#include "lang/text.h"
#include "session/array_file.h"
#include "session/default_arch.h"
#include "session/nvfuser_kernels.h"
#include "session/state.h"

enum { FILE_WORD = 2 }; /* of `load T FILE` */

static const char *skip_space(const char *at)
{
    return at + strspn(at, " ");
}

/* Past the verb, the first `name` that starts a word or an item of a list. */
static const char *find_symbol(const char *text, const char *name)
{
    for (const char *at = text + 1; (at = strstr(at, name)); at++)
        if (strchr(" [,", at[-1]) && fsh_name_end(at) == at + strlen(name))
            return at;
    return NULL;
}

/* Rewrites the binding of a symbol: N or N=8 among sizes, N=8 in `bind`, or N f32=8 in `input`. */
static void write_value(GString *statement, const char *name, const char *value)
{
    const char *symbol = find_symbol(statement->str, name);
    if (!symbol)
        return;
    const char *start = fsh_name_end(symbol);
    if (g_ascii_isalpha(*skip_space(start)))
        start = fsh_name_end(skip_space(start));
    const char *end = skip_space(start);
    if (*end == '=') {
        bool is_size = memchr(statement->str, '[', (size_t)(symbol - statement->str));
        end = skip_space(end + 1);
        for (int depth = 0; *end && (depth > 0 || !strchr(is_size ? ",]" : " ", *end)); end++)
            depth += fsh_bracket_step(*end);
    }
    g_autofree char *tail = g_strconcat("=", value, end, NULL);
    g_string_append(g_string_truncate(statement, (size_t)(start - statement->str)), tail);
}

char *fsh_script_folder(const char *path)
{
    return fsh_is_stream(path) ? g_get_current_dir() : fsh_real_folder(path);
}

/* Whether `load` finds `file` by this word, both in the working folder and in the script's. */
static bool leads_to(const char *word, const char *file, const char *folder)
{
    if (g_path_is_absolute(word))
        return fsh_is_same_file(word, file);
    g_autofree char *beside = folder ? g_build_filename(folder, word, NULL) : NULL;
    return beside && fsh_is_same_file(beside, file) &&
           (fsh_is_same_file(word, file) || !g_file_test(word, G_FILE_TEST_EXISTS));
}

/* NULL unless the entry is a `load`; then `words` gets its words. */
static const FshLoadedArray *loaded_by(FshArena *arena, const FshOrigin *entry, FshWordList *words)
{
    const void *kept = ((const FshEntry *)entry)->kept;
    if (!kept)
        return NULL;
    *words = fsh_parse_statement(arena, entry->text, (FshPosition){1, 1}, NULL)->words;
    return words->count > FILE_WORD && fsh_same_word(words->items[0].text, "load") ? kept : NULL;
}

const char *fsh_relocated_statement(FshArena *arena, const FshOrigin *entry, const char *folder)
{
    const FshKernelStatement *kernel = fsh_entry_kernel(arena, entry);
    if (kernel)
        return fsh_kernel_statement_text(arena, kernel);
    FshWordList words = {0};
    const FshLoadedArray *loaded = loaded_by(arena, entry, &words);
    if (!loaded || !loaded->file)
        return entry->text;
    const char *file = fsh_known_path(loaded->file);
    const FshWord *word = &words.items[FILE_WORD];
    g_autofree char *path =
        folder && fsh_is_same_file(folder, ".") ? fsh_short_path(file) : g_strdup(file);
    bool fits_a_line = g_utf8_validate(path, -1, NULL) && !strpbrk(path, "\r\n");
    if (!fits_a_line || leads_to(word->text, file, folder))
        return entry->text;
    g_autofree char *quoted = fsh_quote_word(path);
    bool is_last = words.count == FILE_WORD + 1;
    return fsh_arena_printf(arena, "%.*s%s%s%s", (int)(word->rest - words.items[0].rest),
                            words.items[0].rest, quoted, is_last ? "" : " ",
                            is_last ? "" : word[1].rest);
}

typedef struct {
    FshSession *session;
    FshArena *arena;
    const char *folder; /* where the script will lie, or NULL for anywhere */
    GString *text;
} Script;

static void add_entry(Script *script, const FshEntry *entry)
{
    g_autoptr(GString) statement =
        g_string_new(fsh_relocated_statement(script->arena, &entry->origin, script->folder));
    FSH_EACH (name, entry->overridden) {
        const FshOverride *override = g_hash_table_lookup(script->session->overrides, name);
        write_value(statement, name, fsh_value_text(script->arena, override->value));
    }
    g_string_append_printf(script->text, "%s\n", statement->str);
}

static void note_missing_values(FshReply *reply, const FshOrigin *entry)
{
    FshWordList words = {0};
    const FshLoadedArray *loaded = loaded_by(reply->arena, entry, &words);
    if (loaded && (!loaded->file || fsh_has_file_changed(loaded->file)))
        fsh_note(reply,
                 "the file of `%s` %s, so the script may not get these values; after a run, "
                 "`store` writes them",
                 entry->text,
                 loaded->file ? "has changed since"
                              : "is only a name for the array that a program gave");
}

char *fsh_saved_script(FshSession *session, const char *path, FshReply *reply)
{
    g_autofree char *folder = fsh_script_folder(path);
    Script script = {session, reply->arena, folder, g_string_new(NULL)};
    const char *arch = fsh_arch_statement(reply->arena, session);
    if (arch) {
        g_string_append_printf(script.text, "%s\n", arch);
        fsh_note(reply, "the script begins with `%s`, which this session took from the GPU", arch);
    }
    for (int i = 0; i < fsh_journal_length(session); i++) {
        const FshEntry *entry = (const FshEntry *)fsh_journal_entry(session, i);
        add_entry(&script, entry);
        note_missing_values(reply, &entry->origin);
    }
    return g_string_free(script.text, false);
}

/* The journal is a tree, and a checkpoint may lie on a branch that `undo` or `restore` has left. So
 * the script visits the checkpoints, the shortest journal first, and then the head. It reaches each
 * from the nearest one above it, and thereby writes a shared stretch once:
 *
 *     input X f32[8]; checkpoint plain; split X 0 2; checkpoint two; restore plain; split X 0 4
 */
typedef struct {
    Script script;
    const FshEntry *present; /* where the statements so far lead */
    GHashTable *names;       /* from each entry that has a checkpoint by now, to its name */
} Tour;

static int length_of(const FshEntry *head)
{
    return head ? head->length : 0;
}

static void add_command(Script *script, const char *verb, const char *name)
{
    g_autofree char *word = fsh_quote_word(name);
    g_string_append_printf(script->text, "%s %s\n", verb, word);
}

static bool is_within_reach(const Tour *tour, const FshEntry *entry)
{
    return !entry || entry == tour->present || entry == tour->script.session->start ||
           g_hash_table_contains(tour->names, entry);
}

static void travel_to(Tour *tour, const FshEntry *goal)
{
    Script *script = &tour->script;
    FSH_LIST(const FshEntry *) way = {0};
    const FshEntry *from = goal;
    for (; !is_within_reach(tour, from); from = from->previous)
        FSH_PUSH(script->arena, way, from);
    const char *name = g_hash_table_lookup(tour->names, from);
    if (from != tour->present && name)
        add_command(script, "restore", name);
    else if (from != tour->present)
        g_string_append(script->text, "reset\n");
    while (way.count > 0)
        add_entry(script, way.items[--way.count]);
    tour->present = goal;
}

static int shortest_first(const void *a, const void *b, void *checkpoints)
{
    int difference = length_of(g_hash_table_lookup(checkpoints, a)) -
                     length_of(g_hash_table_lookup(checkpoints, b));
    return difference ? difference : strcmp(a, b);
}

static bool precedes(const FshEntry *entry, const FshEntry *later)
{
    if (length_of(entry) >= length_of(later))
        return false;
    while (length_of(later) > length_of(entry))
        later = later->previous;
    return later == entry;
}

char *fsh_recovery_script(FshSession *session)
{
    g_autoptr(FshArena) arena = fsh_arena_new();
    /* The start-up file will have run again, and made its own checkpoints. */
    Tour tour = {{session, arena, NULL, g_string_new(NULL)},
                 session->start,
                 fsh_arena_table(arena, NULL, NULL)};
    g_autoptr(GList) names = g_list_sort_with_data(g_hash_table_get_keys(session->checkpoints),
                                                   shortest_first, session->checkpoints);
    for (const GList *name = names; name; name = name->next) {
        const FshEntry *head = g_hash_table_lookup(session->checkpoints, name->data);
        if (!precedes(head, session->start)) {
            travel_to(&tour, head);
            add_command(&tour.script, "checkpoint", name->data);
        }
        g_hash_table_insert(tour.names, (void *)head, name->data);
    }
    travel_to(&tour, session->journal.history.head);
    return g_string_free(tour.script.text, false);
}
