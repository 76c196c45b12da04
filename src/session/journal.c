#include "session/journal.h"

void fsh_journal_init(FshJournal *journal)
{
    *journal = (FshJournal){.arena = fsh_arena_new(), .entries = g_ptr_array_new()};
}

void fsh_journal_clear(FshJournal *journal)
{
    g_ptr_array_unref(journal->entries);
    fsh_arena_free(journal->arena);
}

void fsh_journal_append(FshJournal *journal, const FshOrigin *origin, const FshStep *step,
                        const void *kept, FshTextList overridden)
{
    FshArena *arena = journal->arena;
    const FshEntry *head = journal->history.head;
    bool is_same_file = head && g_str_equal(head->origin.file, origin->file);
    FshEntry *entry = FSH_NEW(arena, FshEntry);
    entry->origin.file = is_same_file ? head->origin.file : fsh_arena_strdup(arena, origin->file);
    entry->origin.line = origin->line;
    entry->origin.text = fsh_arena_strdup(arena, origin->text);
    entry->step = step ? fsh_step_copy(arena, step) : NULL;
    entry->previous = head;
    entry->length = (int)journal->entries->len + 1;
    entry->kept = kept;
    entry->overridden = overridden;
    journal->history.head = entry;
    g_ptr_array_add(journal->entries, entry);
}

void fsh_journal_move(FshJournal *journal, FshHistory history)
{
    journal->history = history;
    GPtrArray *entries = journal->entries;
    g_ptr_array_set_size(entries, history.head ? history.head->length : 0);
    for (const FshEntry *entry = history.head; entry && entries->pdata[entry->length - 1] != entry;
         entry = entry->previous)
        entries->pdata[entry->length - 1] = (void *)entry;
}

static const FshUndoPoint *new_point(FshJournal *journal, FshUndoPoint step)
{
    return fsh_arena_copy(journal->arena, &step, sizeof step);
}

void fsh_journal_end_step(FshJournal *journal, FshHistory before, const char *text)
{
    const FshEntry *head = journal->history.head;
    if (head == before.head) {
        journal->history = before;
        return;
    }
    bool is_entry = head && g_str_equal(head->origin.text, text);
    text = is_entry ? head->origin.text : fsh_arena_strdup(journal->arena, text);
    journal->history.undo = new_point(journal, (FshUndoPoint){before.head, text, before.undo});
    journal->history.redo = NULL;
}

FshHistory fsh_journal_undone(FshJournal *journal)
{
    FshHistory now = journal->history;
    const FshUndoPoint *redo =
        new_point(journal, (FshUndoPoint){now.head, now.undo->text, now.redo});
    return (FshHistory){now.undo->head, now.undo->next, redo};
}

FshHistory fsh_journal_redone(FshJournal *journal)
{
    FshHistory now = journal->history;
    const FshUndoPoint *undo =
        new_point(journal, (FshUndoPoint){now.head, now.redo->text, now.undo});
    return (FshHistory){now.redo->head, undo, now.redo->next};
}
