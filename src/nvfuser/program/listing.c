#include "nvfuser/program/listing.h"

#include "kernel/walk.h"

typedef struct {
    FshListing *listing;
    int earlier_lines;
} Shift;

static void shift_position(FshStmt *stmt, void *data)
{
    stmt->position.line += ((const Shift *)data)->earlier_lines;
}

/* Each call of a runtime function has a copy of its own. */
static void shift_with_callee(FshStmt *stmt, void *data)
{
    shift_position(stmt, data);
    if (stmt->kind == FSH_STMT_CALL)
        fsh_visit_stmts(stmt->function->body, shift_with_callee, data);
}

/* A line shows the first statement on it that does something. */
static void place_stmt(FshStmt *stmt, void *data)
{
    FshListing *listing = ((Shift *)data)->listing;
    shift_with_callee(stmt, data);
    const FshStmt **shown = &listing->statements.items[stmt->position.line - 1];
    if (!*shown || (*shown)->kind == FSH_STMT_DECLARE)
        *shown = stmt;
}

static void add_line(FshArena *arena, FshListing *listing, const char *line)
{
    FSH_PUSH(arena, listing->lines, line);
    FSH_PUSH(arena, listing->statements, NULL);
}

void fsh_list_nv_kernel(FshArena *arena, FshListing *listing, const FshKernel *kernel,
                        const char *text)
{
    if (listing->lines.count > 0)
        add_line(arena, listing, "");
    Shift shift = {listing, listing->lines.count};
    while (*text) {
        const char *end = strchrnul(text, '\n');
        add_line(arena, listing, fsh_arena_span(arena, text, end));
        text = end + (*end != '\0');
    }
    fsh_visit_stmts(kernel->body, place_stmt, &shift);
}

void fsh_finish_nv_listing(FshArena *arena, FshListing *listing, const FshProgram *own_program,
                           const FshListing *own)
{
    if (own) {
        add_line(arena, listing, "");
        add_line(arena, listing,
                 "// The rest is fsh's, for the segments that have no kernel above.");
        Shift shift = {listing, listing->lines.count};
        FSH_EACH (function, own_program->functions)
            fsh_visit_stmts(function->body, shift_position, &shift);
        FSH_EACH (kernel, own_program->kernels)
            fsh_visit_stmts(kernel->body, shift_position, &shift);
        FSH_PUSH_ALL(arena, listing->lines, own->lines);
        FSH_PUSH_ALL(arena, listing->statements, own->statements);
    }
    listing->text = fsh_arena_printf(
        arena, "%s\n",
        fsh_join(arena, (FshTextList){listing->lines.items, listing->lines.count, 0}, "\n"));
}
