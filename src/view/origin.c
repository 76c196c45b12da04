#include "view/origin.h"

#include "ir/notation.h"
#include "kernel/print_expr.h"
#include "lower/explain.h"

typedef struct {
    const FshOrigin *origin;
    int order; /* among the statements of its line */
} Blame;

typedef struct {
    FshReply *reply;
    const FshSourceMap *source_map;
    FSH_LIST(const FshWriteLink *) links; /* in the order told */
    FSH_LIST(Blame) statements;           /* of the schedule */
    GHashTable *definitions;              /* FshVariable to the FshExpr that it names */
    bool was_cut;
} Account;

static void blame(Account *account, const FshOrigin *origin, int order)
{
    FSH_EACH (known, account->statements) {
        if (known.origin == origin)
            return;
    }
    if (origin)
        FSH_PUSH(account->reply->arena, account->statements, (Blame){origin, order});
}

static int link_number(Account *account, const FshWriteLink *link)
{
    for (int i = 0; i < account->links.count; i++) {
        if (account->links.items[i] == link)
            return i;
    }
    FSH_PUSH(account->reply->arena, account->links, link);
    return account->links.count - 1;
}

/* In nvFuser's kernels an index is plain integer arithmetic, which fsh's CUDA would spell as calls.
 */
static const char *formula_text(const Account *account, const FshExpr *expr, bool is_operand)
{
    FshArena *arena = account->reply->arena;
    bool is_nvfusers = fsh_is_nvfusers(account->source_map->program);
    if (is_nvfusers && expr->kind == FSH_EXPR_CONSTANT)
        return fsh_value_text(arena, expr->value);
    if (!is_nvfusers || expr->kind != FSH_EXPR_OPERATION)
        return fsh_expr_text(arena, expr);
    if (expr->op == FSH_OP_CAST)
        return formula_text(account, expr->operands[0], is_operand);
    const char *sign = expr->op == FSH_OP_DIV    ? "/"
                       : expr->op == FSH_OP_FMOD ? "%"
                                                 : fsh_operator_sign(expr->op, expr->dtype);
    if (!sign || fsh_operator_info(expr->op)->arity != 2)
        return fsh_expr_text(arena, expr);
    return fsh_arena_printf(arena, is_operand ? "(%s %s %s)" : "%s %s %s",
                            formula_text(account, expr->operands[0], true), sign,
                            formula_text(account, expr->operands[1], true));
}

/* Hoisting names the parts of an index, so those names are spelt out after it. */
static void append_definitions(Account *account, GString *text, const FshExpr *expr,
                               GHashTable *told)
{
    for (int i = 0; expr->kind == FSH_EXPR_OPERATION && i < fsh_operator_info(expr->op)->arity; i++)
        append_definitions(account, text, expr->operands[i], told);
    const FshExpr *value = expr->kind == FSH_EXPR_VARIABLE
                               ? g_hash_table_lookup(account->definitions, expr->variable)
                               : NULL;
    if (!value || !g_hash_table_add(told, (void *)expr->variable))
        return;
    g_string_append_printf(text, ", %s%s = %s", g_hash_table_size(told) == 1 ? "where " : "",
                           expr->variable->name, formula_text(account, value, false));
    append_definitions(account, text, value, told);
}

static const char *index_formula(Account *account, const FshExpr *index)
{
    if (!index)
        return "0";
    g_autoptr(GHashTable) told = g_hash_table_new(NULL, NULL);
    g_autoptr(GString) text = g_string_new(formula_text(account, index, false));
    append_definitions(account, text, index, told);
    return fsh_arena_strdup(account->reply->arena, text->str);
}

/* The index, and the transforms that map the loops to it. */
static json_t *tell_index(Account *account, const FshTouch *touch, bool in_full)
{
    FshReply *reply = account->reply;
    FshArena *arena = reply->arena;
    const char *formula = index_formula(account, touch->access->index);
    if (!touch->buffer->is_scalar)
        fsh_say(reply, "      %sindex %" PRId64 " = %s",
                touch->width > 1
                    ? fsh_arena_printf(arena, "element %d of the vector at ", touch->element)
                    : "",
                touch->index - touch->element, formula);
    json_t *mapping = json_array();
    FshTransformList transforms = fsh_index_transforms(arena, account->source_map->program,
                                                       touch->moment.call, touch->access);
    FSH_EACH (transform, transforms) {
        const char *text = fsh_transform_text(arena, transform);
        if (in_full && !touch->buffer->is_scalar)
            fsh_say(reply, "        through %s%s", text,
                    transform->origin ? fsh_arena_printf(arena, ", from %s",
                                                         fsh_origin_place(arena, transform->origin))
                                      : "");
        json_array_append_new(mapping, json_pack("{ss so}", "transform", text, "script_line",
                                                 fsh_script_line_json(transform->origin)));
        blame(account, transform->origin, transform->id - INT_MAX);
    }
    json_t *json = fsh_touch_json(account->source_map, touch);
    json_object_set_new(json, "value", fsh_number_json(touch->value));
    json_object_set_new(json, "formula", json_string(formula));
    json_object_set_new(json, "mapping", mapping);
    return json;
}

static const char *provenance(Account *account, const FshSource *source)
{
    FshArena *arena = account->reply->arena;
    account->was_cut = account->was_cut || !source->was_followed;
    if (!source->source) {
        bool is_input = source->read.buffer->role == FSH_BUFFER_INPUT;
        return !source->was_followed ? "" : is_input ? ", an input" : ", which nothing had written";
    }
    const char *written = fsh_touched_text(arena, &source->source->write);
    return strcmp(written, fsh_touched_text(arena, &source->read)) == 0
               ? ""
               : fsh_arena_printf(arena, ", but its place held %s", written);
}

static json_t *tell_link(Account *account, const FshWriteLink *link, bool in_full)
{
    FshReply *reply = account->reply;
    FshArena *arena = reply->arena;
    const FshTouch *write = &link->write;
    fsh_say(reply, "%s = %s was written by %s", fsh_touched_text(arena, write),
            fsh_number_text(arena, write->value),
            fsh_thread_text(account->source_map, &write->moment));
    fsh_append_source(account->source_map, reply->text, &write->moment);
    json_t *json = tell_index(account, write, in_full);
    json_t *reads = json_array();
    FSH_EACH (source, link->sources) {
        fsh_say(reply, "    it read %s%s = %s%s", source.is_repeated ? "many, such as " : "",
                fsh_touched_text(arena, &source.read), fsh_number_text(arena, source.read.value),
                provenance(account, &source));
        json_t *read = tell_index(account, &source.read, in_full);
        if (source.source)
            json_object_set_new(read, "written_by",
                                json_integer(link_number(account, source.source)));
        json_array_append_new(reads, read);
    }
    json_object_set_new(json, "reads", reads);

    const FshTensor *tensor = write->tensor;
    if (tensor) {
        FSH_EACH (axis, tensor->loop) {
            blame(account, axis->parallelized_by, account->statements.count);
            if (axis->kind == FSH_AXIS_REDUCTION && fsh_is_hardware_type(axis->parallel))
                fsh_say(reply, "    the other threads along %s gave the rest of the reduction",
                        fsh_parallel_type_name(axis->parallel));
        }
        blame(account, tensor->inlined_by, INT_MAX);
    }
    return json;
}

static int compare_lines(const FshOrigin *a, const FshOrigin *b)
{
    int files = g_strcmp0(a->file, b->file);
    return files ? files : a->line - b->line;
}

static int compare_blames(const void *first, const void *second)
{
    const Blame *a = first;
    const Blame *b = second;
    int lines = compare_lines(a->origin, b->origin);
    return lines ? lines : (a->order > b->order) - (a->order < b->order);
}

static void tell_schedule(Account *account)
{
    FshReply *reply = account->reply;
    json_t *statements = json_array();
    Blame *blames = account->statements.items;
    if (account->statements.count > 0) {
        qsort(blames, (size_t)account->statements.count, sizeof *blames, compare_blames);
        fsh_say(reply, "these statements chose the threads and the indices:");
    }
    const char *line = NULL;
    for (int i = 0; i < account->statements.count; i++) {
        const FshOrigin *origin = blames[i].origin;
        line = line ? fsh_arena_printf(reply->arena, "%s; %s", line, origin->text)
                    : fsh_origin_text(reply->arena, origin);
        if (i + 1 == account->statements.count || compare_lines(origin, blames[i + 1].origin))
            fsh_say(reply, "    %s", g_steal_pointer(&line));
        json_array_append_new(statements,
                              json_pack("{ss? so ss}", "file", origin->file, "line",
                                        fsh_script_line_json(origin), "text", origin->text));
    }
    fsh_reply_set(reply, "statements", statements);
}

void fsh_view_origin(FshReply *reply, const FshSourceMap *source_map, const FshWriteLink *link)
{
    Account account = {.reply = reply, .source_map = source_map};
    account.definitions = fsh_arena_table(reply->arena, NULL, NULL);
    FSH_EACH (stmt, source_map->listing->statements) {
        if (stmt && stmt->kind == FSH_STMT_LET && !stmt->variable->is_mutable)
            g_hash_table_insert(account.definitions, stmt->variable, (void *)stmt->value);
    }
    json_t *chain = json_array();
    link_number(&account, link);
    for (int i = 0; i < account.links.count; i++)
        json_array_append_new(chain, tell_link(&account, account.links.items[i], i == 0));
    if (account.was_cut)
        fsh_say(reply, "the chain goes on; `origin` with `all` follows it");
    fsh_reply_set(reply, "chain", chain);
    tell_schedule(&account);
}
