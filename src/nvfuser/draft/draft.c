/* Tries statements on the scratch session, and keeps them with what there is to say. */
#include "nvfuser/draft/draft.h"

#include "nvfuser/syntax/lexeme.h"
#include "steps/text.h"

/* Each refusal makes the scratch session replay its journal. */
enum { MOST_REFUSALS = 100, MOST_PROBLEMS = 100 };

FshDraft *fsh_draft_new(FshArena *arena, FshSessionCallbacks callbacks)
{
    FshDraft draft = {arena,
                      callbacks,
                      .remarks = fsh_arena_table(arena, g_str_hash, g_str_equal),
                      .names = fsh_arena_table(arena, g_str_hash, g_str_equal),
                      .guesses = fsh_arena_table(arena, g_str_hash, g_str_equal),
                      .transforms = fsh_arena_table(arena, g_str_hash, g_str_equal),
                      .wishes = fsh_arena_table(arena, g_str_hash, g_str_equal)};
    return fsh_arena_copy(arena, &draft, sizeof draft);
}

static bool is_listed(FshRemarkList list, FshRemark remark)
{
    return FSH_ANY(other, list,
                   other.position.line == remark.position.line && !strcmp(other.text, remark.text));
}

void fsh_draft_note(FshDraft *draft, const char *format, ...)
{
    FSH_FORMATTED(text, format);
    char *kept = fsh_arena_strdup(draft->arena, text);
    if (g_hash_table_add(draft->remarks, kept))
        FSH_PUSH(draft->arena, draft->import.notes, (FshRemark){draft->position, kept});
}

bool fsh_draft_stop(FshDraft *draft, const char *format, ...)
{
    FSH_FORMATTED(text, format);
    FshRemarkList *problems = &draft->import.problems;
    if (problems->count >= MOST_PROBLEMS || (problems->count && draft->doubt.text))
        return false;
    FshRemark stop = {draft->position, fsh_arena_strdup(draft->arena, text)};
    if (draft->doubt.text)
        stop = (FshRemark){draft->doubt.position,
                           fsh_arena_printf(draft->arena,
                                            "line %d bears on the fusion, and whether it runs is "
                                            "unknown: %s",
                                            draft->position.line, draft->doubt.text)};
    if (!problems->count)
        draft->at_stop = draft->import;
    if (!is_listed(*problems, stop))
        FSH_PUSH(draft->arena, *problems, stop);
    return false;
}

void fsh_draft_rewind(FshDraft *draft)
{
    FshDraftStatementList *statements = &draft->import.statements;
    if (!draft->import.problems.count)
        return;
    draft->import.notes.count = draft->at_stop.notes.count;
    if (statements->count == draft->at_stop.statements.count)
        return;
    statements->count = draft->at_stop.statements.count;
    FshSessionCallbacks callbacks = draft->callbacks;
    callbacks.run(callbacks.session, (FshDraftStatement){.text = "reset"}, NULL);
    FSH_EACH (statement, *statements)
        callbacks.run(callbacks.session, statement, NULL);
}

bool fsh_draft_retract(FshDraft *draft, const FshImport *earlier)
{
    if (++draft->refusal_count > MOST_REFUSALS)
        return false;
    draft->at_stop = *earlier;
    fsh_draft_rewind(draft);
    draft->import.problems.count = 0;
    return true;
}

static bool run(FshDraft *draft, FshDraftStatement statement)
{
    g_autoptr(GError) error = NULL;
    if (draft->doubt.text)
        return fsh_draft_stop(draft, "%s", statement.text);
    if (draft->refusal_count > MOST_REFUSALS)
        return false;
    if (draft->callbacks.run(draft->callbacks.session, statement, &error)) {
        FSH_PUSH(draft->arena, draft->import.statements, statement);
        return true;
    }
    draft->refusal = fsh_arena_strdup(draft->arena, error->message);
    if (++draft->refusal_count > MOST_REFUSALS)
        fsh_draft_stop(draft, "fsh refused more than %d statements, and stopped here",
                       MOST_REFUSALS);
    return false;
}

bool fsh_draft_run(FshDraft *draft, FshDraftNeed need, FshDraftStatement statement)
{
    if (need == FSH_DRAFT_SCHEDULES && draft->import.problems.count)
        return false;
    statement.line = draft->position.line;
    if (run(draft, statement))
        return true;
    if (need != FSH_DRAFT_TRIES && draft->refusal_count <= MOST_REFUSALS && !draft->doubt.text)
        fsh_draft_stop(draft, "`%s` is refused%s: %s", statement.text,
                       need == FSH_DRAFT_SCHEDULES ? ", which may be the bug" : "", draft->refusal);
    return false;
}

bool fsh_draft_step(FshDraft *draft, FshDraftNeed need, FshStep step)
{
    return fsh_draft_run(draft, need,
                         (FshDraftStatement){fsh_step_text(draft->arena, &step),
                                             .step = fsh_step_copy(draft->arena, &step)});
}

bool fsh_draft_text(FshDraft *draft, FshDraftNeed need, const char *format, ...)
{
    FSH_FORMATTED(text, format);
    return fsh_draft_run(draft, need,
                         (FshDraftStatement){.text = fsh_arena_strdup(draft->arena, text)});
}

const FshFusion *fsh_draft_fusion(const FshDraft *draft)
{
    return draft->callbacks.fusion(draft->callbacks.session);
}

const FshTensor *fsh_draft_tensor(const FshDraft *draft, const char *name)
{
    return fsh_fusion_find(fsh_draft_fusion(draft), name).tensor;
}

FshAxisList fsh_draft_axes(const FshDraft *draft, const char *name)
{
    const FshTensor *tensor = fsh_draft_tensor(draft, name);
    return tensor ? fsh_visible_axes(draft->arena, tensor) : (FshAxisList){0};
}

static bool is_reserved(const char *name)
{
    FshDType dtype;
    size_t letters = strcspn(name, "0123456789");
    bool is_position = name[letters] && ((letters == 2 && g_str_has_prefix(name, "in")) ||
                                         (letters == 3 && g_str_has_prefix(name, "out")));
    g_autofree char *lower = g_ascii_strdown(name, -1);
    return is_position || fsh_dtype_parse(name, &dtype) ||
           fsh_is_among(lower, "_ true false none inf nan not and or");
}

const char *fsh_draft_name(FshDraft *draft, const char *wanted)
{
    if (is_reserved(wanted))
        wanted = fsh_arena_printf(draft->arena, "t_%s", wanted);
    for (int version = GPOINTER_TO_INT(g_hash_table_lookup(draft->names, wanted)) + 1;; version++) {
        char *name = version == 1 ? fsh_arena_strdup(draft->arena, wanted)
                                  : fsh_arena_printf(draft->arena, "%s_v%d", wanted, version);
        FshOperand holder = fsh_fusion_find(fsh_draft_fusion(draft), name);
        if (holder.tensor || holder.scalar)
            continue;
        g_hash_table_insert(draft->names, fsh_arena_strdup(draft->arena, wanted),
                            GINT_TO_POINTER(version));
        return name;
    }
}

void fsh_draft_output(FshDraft *draft, const char *name, const char *alias)
{
    const FshTensor *tensor = fsh_draft_tensor(draft, name);
    if (tensor && tensor->is_output) {
        const char *copy = fsh_draft_name(draft, name);
        fsh_draft_define(draft, "%s = set(%s)", copy, name);
        name = copy;
    }
    fsh_draft_define(draft, "output %s%s%s", name, alias ? " alias=" : "", alias ? alias : "");
}

static bool is_unread(const FshTensor *tensor)
{
    if (!tensor->definition || tensor->definition->outputs.items[0] != tensor)
        return false;
    return !FSH_ANY(sibling, tensor->definition->outputs, sibling->uses.count);
}

void fsh_draft_assume_outputs(FshDraft *draft)
{
    if (fsh_draft_fusion(draft)->outputs.count || draft->import.problems.count)
        return;
    FshTextList names = {0};
    FSH_EACH (tensor, fsh_draft_fusion(draft)->tensors)
        if (tensor->name && is_unread(tensor))
            FSH_PUSH(draft->arena, names, fsh_arena_strdup(draft->arena, tensor->name));
    FSH_EACH (name, names)
        fsh_draft_output(draft, name, NULL);
    if (names.count)
        fsh_draft_note(draft, "no output is declared; assumed those that nothing reads: %s",
                       fsh_join(draft->arena, names, ", "));
}
