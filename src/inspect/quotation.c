#include "inspect/quotation.h"

#include "inspect/cuda_syntax.h"
#include "kernel/print_expr.h"
#include "kernel/walk.h"
#include "lang/text.h"

/* Casts and the dtypes of numbers depend on where an index stands, so they do not count. */
static const FshNode *uncast(const FshNode *node)
{
    FshDType dtype;
    while (node && node->kind == FSH_NODE_CALL && node->children.count == 1 &&
           fsh_find_cast(node->name, FSH_I32, &dtype))
        node = node->children.items[0];
    return node;
}

static bool are_same_trees(const FshNode *a, const FshNode *b)
{
    a = uncast(a);
    b = uncast(b);
    if (!a || !b || a->kind != b->kind || a->children.count != b->children.count)
        return false;
    if (a->kind == FSH_NODE_NUMBER)
        return a->value.integer == b->value.integer;
    for (int i = 0; i < a->children.count; i++)
        if (!are_same_trees(a->children.items[i], b->children.items[i]))
            return false;
    return g_strcmp0(a->name, b->name) == 0;
}

typedef struct {
    FshArena *scratch;
    const FshListing *foreign; /* the text of nvFuser's kernels, or NULL */
    const FshStmt *stmt;
    const char *name;
    const FshNode *index;
    FshAccess found;
} Search;

static bool spells_index(const Search *search, const char *text)
{
    return are_same_trees(search->index,
                          fsh_parse_inspected(search->scratch, text, (FshPosition){1, 1}, NULL));
}

/* The reader has simplified nvFuser's indices, so they are taken from the statement's own lines. */
static bool is_in_foreign_text(const Search *search)
{
    const char *opening = fsh_arena_printf(search->scratch, "%s[", search->name);
    const char *line = "";
    for (int i = search->stmt->position.line;
         i > 0 && i <= search->foreign->lines.count && !strpbrk(line, ";{"); i++) {
        line = search->foreign->lines.items[i - 1];
        for (const char *at = strstr(line, opening); at; at = strstr(at + 1, opening)) {
            const char *start = at + strlen(opening);
            const char *end = start;
            for (int depth = 1; *end && (depth += fsh_bracket_step(*end)) > 0;)
                end++;
            if (spells_index(search, fsh_arena_span(search->scratch, start, end)))
                return true;
        }
    }
    return false;
}

static void try_access(FshAccess access, bool is_write G_GNUC_UNUSED, void *data)
{
    Search *search = data;
    if (search->found.buffer || !access.index || access.buffer->is_scalar ||
        !g_str_equal(access.buffer->name, search->name))
        return;
    if (spells_index(search, fsh_expr_text(search->scratch, access.index)) ||
        (search->foreign && is_in_foreign_text(search)))
        search->found = access;
}

static void try_statement(FshStmt *stmt, void *data)
{
    ((Search *)data)->stmt = stmt;
    fsh_visit_accesses(stmt, try_access, data);
}

FshAccess fsh_quoted_access(const FshViewpoint *viewpoint, const FshNode *node)
{
    if (!viewpoint->point || node->kind != FSH_NODE_SUBSCRIPT || node->children.count != 2 ||
        node->children.items[0]->kind != FSH_NODE_NAME)
        return (FshAccess){0};
    g_autoptr(FshArena) scratch = fsh_arena_new();
    Search search = {scratch, viewpoint->machine->program->provenance->listing,
                     viewpoint->point->stmt, node->children.items[0]->name,
                     .index = node->children.items[1]};
    fsh_visit_accesses(viewpoint->point->stmt, try_access, &search);
    if (!search.found.buffer && (search.foreign || search.index->kind != FSH_NODE_NUMBER))
        fsh_visit_stmts(viewpoint->machine->block->code->kernel->body, try_statement, &search);
    return search.found;
}

const char *fsh_unaliased(FshArena *arena, const FshViewpoint *viewpoint, const char *path)
{
    const FshListing *foreign =
        viewpoint->point ? viewpoint->machine->program->provenance->listing : NULL;
    for (int i = foreign ? MIN(viewpoint->point->stmt->position.line, foreign->lines.count) : 0;
         i-- > 0;) {
        const char *line = foreign->lines.items[i];
        const char *rest = path + strcspn(path, "[");
        const char *name =
            strstr(line, fsh_arena_printf(arena, " %.*s = ", (int)(rest - path), path));
        const char *value = name ? strstr(name, "= ") + strlen("= ") : "";
        const char *end = fsh_name_end(value);
        end = *end == '.' ? fsh_name_end(end + 1) : end;
        if (*end == ';')
            path = fsh_arena_printf(arena, "%.*s%s", (int)(end - value), value, rest);
        if (strstr(line, "__global__"))
            break;
    }
    return path;
}
