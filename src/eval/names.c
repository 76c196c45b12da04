#include "eval/names.h"

#include "ir/notation.h"
#include "ir/segment_name.h"
#include "schedule/state.h"

bool fsh_fail_unknown(GError **error, const char *kind, const FshSuggestion *suggestion,
                      const char *hint)
{
    if (suggestion->best)
        return fsh_fail(error, FSH_ERROR_USAGE, "unknown %s '%s'; did you mean %s?", kind,
                        suggestion->word, suggestion->best);
    return fsh_fail(error, FSH_ERROR_USAGE, "unknown %s '%.60s'; %s", kind, suggestion->word, hint);
}

void fsh_suggest_tensors(FshSuggestion *suggestion, const FshFusion *fusion)
{
    FSH_EACH (tensor, fusion->tensors)
        if (tensor->name)
            fsh_suggest(suggestion, tensor->name);
}

void fsh_suggest_symbols(FshSuggestion *suggestion, const FshFusion *fusion)
{
    FSH_EACH (symbol, fusion->symbols)
        fsh_suggest(suggestion, symbol->name);
}

FshTensor *fsh_find_printed_tensor(const FshFusion *fusion, const char *text)
{
    g_auto(GStrv) parts = g_regex_split_simple("^(\\w+?)_[gls](?:_(?:bool|int|int64_t|__half|__"
                                               "bfloat|float|double))?(?:\\[\\s*[ibr?].*)?$",
                                               text, 0, 0);
    return g_strv_length(parts) > 1 ? fsh_fusion_find(fusion, parts[1]).tensor : NULL;
}

FshTensor *fsh_find_tensor(const FshFusion *fusion, const char *name, FshPosition position,
                           GError **error)
{
    FshOperand named = fsh_fusion_find(fusion, name);
    if (named.tensor)
        return named.tensor;
    if (named.scalar) {
        fsh_set_error(error, position, FSH_ERROR_USAGE, "%s is a scalar; this needs a tensor",
                      name);
        return NULL;
    }
    g_autoptr(FshArena) arena = fsh_arena_new();
    FshTensorList namesakes =
        FSH_SELECT(arena, tensor, fusion->tensors, fsh_is_named_after(tensor->name, name));
    if (namesakes.count) {
        fsh_set_error(error, position, FSH_ERROR_USAGE,
                      "unknown tensor '%s'; with its segment's group id, it is %s", name,
                      fsh_join(arena, fsh_tensor_names(arena, namesakes), " or "));
        return NULL;
    }
    FshSuggestion suggestion = {.word = name};
    fsh_suggest_tensors(&suggestion, fusion);
    const FshTensor *printed = fsh_find_printed_tensor(fusion, name);
    if (printed)
        suggestion.best = printed->name;
    fsh_fail_unknown(error, "tensor", &suggestion,
                     fusion->tensors.count ? "`show` lists the tensors"
                                           : "there are none yet: start with `input T0 f32[128]`");
    fsh_locate_error(error, position);
    return NULL;
}

bool fsh_check_live(const FshFusion *fusion, const FshTensor *tensor, FshPosition position,
                    GError **error)
{
    if (fsh_is_live(fusion, tensor))
        return true;
    return fsh_fail_at(error, position, FSH_ERROR_USAGE,
                       "%s reaches no output, so it is not part of the kernel; use it, or say "
                       "`output %s`",
                       tensor->name, tensor->name);
}

int fsh_find_choice(const char *word, FshPosition position, const char *const *choices,
                    GError **error)
{
    int count = (int)g_strv_length((char **)choices);
    int found = fsh_find_word(word, choices, count);
    if (found >= 0)
        return found;
    FshSuggestion suggestion = {.word = word};
    g_autoptr(GString) list = g_string_new(NULL);
    for (int i = 0; i < count; i++) {
        fsh_suggest(&suggestion, choices[i]);
        g_string_append_printf(list, "%s%s",
                               i == 0          ? ""
                               : i < count - 1 ? ", "
                                               : " or ",
                               choices[i]);
    }
    g_string_append_printf(list, ", not '%.40s'", word);
    if (suggestion.best)
        g_string_append_printf(list, "; did you mean %s?", suggestion.best);
    fsh_set_error(error, position, FSH_ERROR_USAGE, "expected %s", list->str);
    return -1;
}

static FshAxis *refuse_axis(FshPosition position, GError **error)
{
    fsh_set_error(error, position, FSH_ERROR_USAGE,
                  "expected an axis: T2[1], T2.logical[0], T2.root[0], T2.alloc[0], iS11 or G11");
    return NULL;
}

/* iS11, rthreadIdx.x7, bS8{1} or iS25(T4): only the number matters. A group, G11 or idg{11 16},
 * stands for its first member. */
static FshAxis *find_printed_axis(const FshFusion *fusion, const char *text, FshPosition position,
                                  GError **error)
{
    const char *digits = text + strcspn(text, "0123456789");
    char *end;
    int64_t number = g_ascii_strtoll(digits, &end, 10);
    bool is_axis = digits - text >= 2 && strchr("ibr?", *text);
    bool is_group = digits - text == 1 && *text == 'G';
    if (!(is_axis || is_group) || end == digits || !strchr("{( }", *end) ||
        fsh_fusion_find(fusion, text).tensor)
        return refuse_axis(position, error);
    FSH_EACH (tensor, fusion->tensors) {
        g_autoptr(FshArena) arena = fsh_arena_new();
        FshAxisList axes = fsh_tensor_axes(arena, tensor);
        FSH_EACH (axis, axes)
            if (axis->number == number)
                return axis;
    }
    fsh_set_error(error, position, FSH_ERROR_USAGE,
                  "no tensor has an axis numbered %" PRId64 "; `show T` lists a tensor's", number);
    return NULL;
}

static FshAxis *find_axis_in_domain(const FshFusion *fusion, const FshNode *node, GError **error)
{
    static const char *const domains[] = {"loop", "logical", "root", "alloc", "allocation", NULL};
    const FshNode *name = node->children.items[0];
    const FshNode *index = node->children.items[1];
    int domain = 0;
    if (name->kind == FSH_NODE_ATTRIBUTE) {
        domain = fsh_find_choice(name->name, name->position, domains, error);
        name = name->children.items[0];
    }
    if (domain < 0)
        return NULL;
    if (name->kind != FSH_NODE_NAME || index->kind != FSH_NODE_NUMBER ||
        index->value.dtype != FSH_I64)
        return refuse_axis(node->position, error);
    const FshTensor *tensor = fsh_find_tensor(fusion, name->name, name->position, error);
    if (!tensor)
        return NULL;
    FshAxisList axes = (FshAxisList[]){tensor->loop, tensor->logical, tensor->root,
                                       tensor->allocation, tensor->allocation}[domain];
    int64_t at = index->value.integer;
    if (at >= -axes.count && at < axes.count)
        return axes.items[at < 0 ? at + axes.count : at];
    g_autoptr(FshArena) arena = fsh_arena_new();
    fsh_set_error(error, index->position, FSH_ERROR_USAGE,
                  "%s has no %s axis %" PRId64 "; it has %d: [%s]", tensor->name, domains[domain],
                  at, axes.count, fsh_axes_text(arena, axes));
    return NULL;
}

FshAxis *fsh_find_axis(const FshFusion *fusion, const FshNode *node, GError **error)
{
    if (node->kind == FSH_NODE_SUBSCRIPT && node->children.count == 2)
        return find_axis_in_domain(fusion, node, error);
    if (node->kind == FSH_NODE_NAME)
        return find_printed_axis(fusion, node->name, node->position, error);
    if (node->kind != FSH_NODE_ATTRIBUTE || node->children.items[0]->kind != FSH_NODE_NAME)
        return refuse_axis(node->position, error);
    g_autofree char *text = g_strconcat(node->children.items[0]->name, ".", node->name, NULL);
    return find_printed_axis(fusion, text, node->position, error);
}

FshAxis *fsh_read_axis(const FshFusion *fusion, const FshWord *word, GError **error)
{
    if (word->text[strcspn(word->text, "[{")] != '[')
        return find_printed_axis(fusion, word->text, word->position, error);
    g_autoptr(FshArena) arena = fsh_arena_new();
    const FshNode *node = fsh_parse_expression(arena, word->text, word->position, error);
    return node ? fsh_find_axis(fusion, node, error) : NULL;
}
