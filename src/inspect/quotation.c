#include "inspect/quotation.h"

#include "kernel/print_expr.h"
#include "kernel/walk.h"

/* Without what depends on where an expression stands: spaces, the casts of threadIdx.x and its kin,
 * and the suffix of a long literal. */
static const char *plain_spelling(FshArena *arena, const GRegex *optional, const char *text)
{
    char *plain = g_regex_replace_literal(optional, text, -1, 0, "", 0, NULL);
    return plain ? fsh_arena_adopt(arena, plain, g_free) : text;
}

static void add_element(FshArena *arena, FshExprList *parts, FshAccess access)
{
    if (!access.buffer || (!access.index && !access.buffer->is_scalar))
        return;
    FshExpr load = {.kind = FSH_EXPR_LOAD, .dtype = access.buffer->dtype, .access = access};
    FSH_PUSH(arena, *parts, fsh_arena_copy(arena, &load, sizeof load));
}

/* Every expression on the statement's line, each before its own parts. */
static FshExprList parts_of(FshArena *arena, const FshStmt *stmt)
{
    FshExprList parts = FSH_COPY_LIST(arena, stmt->arguments);
    const FshExpr *own[] = {stmt->value, stmt->start, stmt->step};
    for (size_t i = 0; i < G_N_ELEMENTS(own); i++)
        if (own[i])
            FSH_PUSH(arena, parts, own[i]);
    add_element(arena, &parts, stmt->target);
    add_element(arena, &parts, stmt->source);
    add_element(arena, &parts, stmt->second_source);

    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (int next = 0; next < parts.count; next++) {
        const FshExpr *inner[3];
        for (int i = 0, count = fsh_expr_parts(parts.items[next], inner); i < count; i++)
            if (inner[i] && g_hash_table_add(seen, (void *)inner[i]))
                FSH_PUSH(arena, parts, inner[i]);
    }
    return parts;
}

const FshExpr *fsh_quoted_expr(FshArena *arena, const FshViewpoint *viewpoint, const char *text)
{
    if (!viewpoint->point)
        return NULL;
    g_autoptr(GRegex) optional = g_regex_new(
        "\\s|\\((int|long long)\\)\\s*(?=(thread|block|grid)(Idx|Dim)\\.)|(?<=[0-9])LL\\b", 0, 0,
        NULL);
    const char *wanted = plain_spelling(arena, optional, text);
    FshExprList parts = parts_of(arena, viewpoint->point->stmt);
    FSH_EACH (part, parts) {
        const char *spelling = plain_spelling(arena, optional, fsh_expr_text(arena, part));
        if (g_str_equal(wanted, spelling) ||
            g_str_equal(wanted, fsh_arena_printf(arena, "(%s)", spelling)))
            return part;
    }
    return NULL;
}

static bool are_same_trees(const FshNode *a, const FshNode *b)
{
    if (!a || !b || a->kind != b->kind || a->children.count != b->children.count)
        return false;
    if (a->kind == FSH_NODE_NUMBER)
        return a->value.dtype == b->value.dtype && a->value.integer == b->value.integer;
    for (int i = 0; i < a->children.count; i++)
        if (!are_same_trees(a->children.items[i], b->children.items[i]))
            return false;
    return g_strcmp0(a->name, b->name) == 0;
}

typedef struct {
    FshArena *scratch;
    const char *name;
    const FshNode *index;
    FshAccess found;
} Search;

static void try_access(FshAccess access, bool is_write G_GNUC_UNUSED, void *data)
{
    Search *search = data;
    if (search->found.buffer || !access.index || access.buffer->is_scalar ||
        !g_str_equal(access.buffer->name, search->name))
        return;
    const char *text = fsh_expr_text(search->scratch, access.index);
    if (are_same_trees(search->index,
                       fsh_parse_expression(search->scratch, text, (FshPosition){1, 1}, NULL)))
        search->found = access;
}

static void try_statement(FshStmt *stmt, void *data)
{
    fsh_visit_accesses(stmt, try_access, data);
}

FshAccess fsh_quoted_access(const FshViewpoint *viewpoint, const FshNode *node)
{
    if (!viewpoint->point || node->kind != FSH_NODE_SUBSCRIPT || node->children.count != 2 ||
        node->children.items[0]->kind != FSH_NODE_NAME)
        return (FshAccess){0};
    g_autoptr(FshArena) scratch = fsh_arena_new();
    Search search = {scratch, node->children.items[0]->name, .index = node->children.items[1]};
    fsh_visit_accesses(viewpoint->point->stmt, try_access, &search);
    if (!search.found.buffer && search.index->kind != FSH_NODE_NUMBER)
        fsh_visit_stmts(viewpoint->machine->block->code->kernel->body, try_statement, &search);
    return search.found;
}
