#include "nvfuser/kernel/cursor.h"

#include "base/limits.h"
#include "kernel/walk.h"

/* Fuel is spent on each lexeme that is read, each time that it is, and on each statement made. */
enum { MOST_BYTES = 4 << 20, FUEL = 1 << 20, FUEL_FOR_EACH_BYTE = 16, HEAVIEST_EXPR = 2000 };

static void fail_as(FshNvTranslator *reader, FshErrorCode code, FshPosition position,
                    const char *message)
{
    if (!reader->error)
        fsh_set_error(&reader->error, reader->callee ? reader->call : position, code, "%s",
                      message);
}

static void exceed(FshNvTranslator *reader, const char *message)
{
    fail_as(reader, FSH_ERROR_LIMIT, reader->at->position, message);
}

const FshLexeme *fsh_nv_lexemes(FshNvTranslator *reader, const char *text)
{
    return fsh_read_lexemes(reader->arena, &(FshPaste){.kind = FSH_PASTE_CPP, .text = text}).items;
}

FshNvTranslator *fsh_nv_translator_new(FshArena *arena, FshKernelBuilder *builder,
                                       const FshNvKernel *source)
{
    size_t bytes = strlen(source->text);
    bool is_text = bytes <= MOST_BYTES && g_utf8_validate(source->text, -1, NULL);
    FshNvTranslator *reader = FSH_NEW(arena, FshNvTranslator);
    *reader = (FshNvTranslator){.arena = arena,
                                .builder = builder,
                                .source = source,
                                .kernel = FSH_NEW(builder->arena, FshKernel),
                                .assigned = fsh_arena_table(arena, g_str_hash, g_str_equal),
                                .fuel = FUEL + FUEL_FOR_EACH_BYTE * (int64_t)bytes,
                                .weights = fsh_arena_table(arena, NULL, NULL),
                                .bindings = fsh_arena_table(arena, g_str_hash, g_str_equal),
                                .definitions = fsh_arena_table(arena, NULL, NULL)};
    reader->block = &reader->kernel->body;
    const FshLexeme *first = reader->at = fsh_nv_lexemes(reader, is_text ? source->text : "");
    if (bytes > MOST_BYTES)
        exceed(reader, "a kernel may have at most 4 MiB of text");
    else if (!is_text)
        fsh_nv_fail(reader, first, "the kernel's text is not UTF-8");
    /* What comes first defines functions, and a call of one of those is refused by its name. */
    for (; !reader->error && !fsh_nv_sees(reader, "__global__"); reader->at++) {
        if (reader->at->kind == FSH_LEXEME_END) {
            fsh_nv_fail(reader, first, "there is no kernel here: nothing is `__global__`");
            break;
        }
        if (reader->at->text[0] == '#')
            fsh_nv_refuse(reader, reader->at, reader->at->text);
    }
    return reader;
}

void fsh_nv_fail(FshNvTranslator *reader, const FshLexeme *at, const char *format, ...)
{
    if (reader->error)
        return;
    FSH_FORMATTED(text, format);
    fail_as(reader, FSH_ERROR_SYNTAX, at->position,
            reader->callee ? fsh_arena_printf(reader->arena, "`%s` has a wrong argument: %s",
                                              reader->callee, text)
                           : text);
}

void fsh_nv_reject(FshNvTranslator *reader, const FshLexeme *at, const char *message)
{
    fail_as(reader, FSH_ERROR_NVFUSER, at->position, message);
}

void fsh_nv_refuse(FshNvTranslator *reader, const FshLexeme *at, const char *name)
{
    fsh_nv_fail(reader, at, "fsh's kernel reader does not know `%s`", name);
}

void fsh_nv_fail_expecting(FshNvTranslator *reader, const char *wanted)
{
    if (reader->at->kind == FSH_LEXEME_END)
        fsh_nv_fail(reader, reader->at, "expected %s, but the kernel's text ends", wanted);
    else
        fsh_nv_fail(reader, reader->at, "expected %s, not `%s`", wanted, reader->at->text);
}

bool fsh_nv_sees(const FshNvTranslator *reader, const char *text)
{
    return !reader->error && reader->at->text[0] == text[0] && fsh_lexeme_is(reader->at, text);
}

bool fsh_nv_takes(FshNvTranslator *reader, const char *text)
{
    if (!fsh_nv_sees(reader, text))
        return false;
    reader->at++;
    reader->fuel--;
    return true;
}

bool fsh_nv_expect(FshNvTranslator *reader, const char *text)
{
    if (fsh_nv_takes(reader, text))
        return true;
    fsh_nv_fail_expecting(reader, fsh_arena_printf(reader->arena, "`%s`", text));
    return false;
}

bool fsh_nv_has_item(FshNvTranslator *reader, const char *closer, int count)
{
    if (reader->error || fsh_nv_takes(reader, closer))
        return false;
    if (count > 0 && !fsh_nv_takes(reader, ","))
        fsh_nv_fail_expecting(reader, fsh_arena_printf(reader->arena, "`,` or `%s`", closer));
    return !reader->error;
}

const char *fsh_nv_name(FshNvTranslator *reader)
{
    enum { MOST_PARTS = 8 };
    if (reader->error || reader->at->kind != FSH_LEXEME_NAME) {
        fsh_nv_fail_expecting(reader, "a name");
        return "";
    }
    const char *name = reader->at++->text;
    for (int parts = 1;
         parts < MOST_PARTS && fsh_nv_sees(reader, "::") && reader->at[1].kind == FSH_LEXEME_NAME;
         parts++, reader->at += 2)
        name = fsh_arena_printf(reader->arena, "%s::%s", name, reader->at[1].text);
    return name;
}

int fsh_nv_bracket_step(const FshLexeme *lexeme)
{
    char sign = lexeme->text[0];
    return lexeme->kind == FSH_LEXEME_SIGN ? !!strchr("([{", sign) - !!strchr(")]}", sign) : 0;
}

void fsh_nv_skip_brackets(FshNvTranslator *reader, const char *opener)
{
    for (int open = fsh_nv_expect(reader, opener); open > 0; reader->fuel--) {
        if (reader->at->kind == FSH_LEXEME_END) {
            fsh_nv_fail_expecting(reader, "a closing bracket");
            return;
        }
        open += fsh_nv_bracket_step(reader->at++);
    }
}

bool fsh_nv_enter(FshNvTranslator *reader)
{
    if (reader->nesting >= FSH_MAX_NESTING)
        exceed(reader, fsh_arena_printf(reader->arena, "the kernel nests more than %d deep",
                                        FSH_MAX_NESTING));
    else if (--reader->fuel < 0)
        exceed(reader, "the kernel is too long once its calls are written out");
    reader->nesting += !reader->error;
    return !reader->error;
}

void fsh_nv_leave(FshNvTranslator *reader)
{
    reader->nesting--;
}

static int weight_of(FshNvTranslator *reader, const FshExpr *expr)
{
    const FshExpr *parts[3];
    int count = fsh_expr_parts(expr, parts);
    int weight = count ? GPOINTER_TO_INT(g_hash_table_lookup(reader->weights, expr)) : 1;
    if (weight)
        return weight;
    weight = 1;
    for (int i = 0; i < count; i++)
        weight += weight_of(reader, parts[i]);
    g_hash_table_insert(reader->weights, (void *)expr, GINT_TO_POINTER(weight));
    return weight;
}

const FshExpr *fsh_nv_weigh(FshNvTranslator *reader, const FshExpr *expr)
{
    int weight = weight_of(reader, expr);
    reader->fuel -= weight / 16;
    if (weight <= HEAVIEST_EXPR)
        return expr;
    exceed(reader, fsh_arena_printf(reader->arena, "an expression may have at most %d parts",
                                    HEAVIEST_EXPR));
    return fsh_number(reader->builder, 0, expr->dtype);
}
