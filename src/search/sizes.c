/* Each size that a script writes out is a site. The script is run once with a symbol of its own at
 * each site, and the constraints that its definitions then leave say how the sites depend on each
 * other (size_terms.c). Writing the solved terms back, as numbers or as names, gives a script that
 * is consistent at any sizes. */
#include "search/sizes.h"

#include "base/saturating.h"
#include "base/word.h"
#include "lang/token.h"
#include "search/size_terms.h"
#include "session/dispatch.h"

/* A larger number is a slice's way to say "to the end". */
#define LARGEST_SITE (INT64_C(1) << 40)

typedef enum { NO_SITE, AXIS_OF_INPUT, AXIS_OF_RESULT, BOUND_OR_STRIDE } SiteKind;

typedef struct {
    SiteKind kind;
    FshLineToken number;
    int start;          /* before the number, if the site is `N=128` */
    const char *symbol; /* N, or NULL */
    FshSizeTerm *term;
} Site;
typedef FSH_LIST(Site) SiteList;

struct FshScriptSizes {
    FshTextList lines;
    SiteList *sites;      /* by line */
    FshFreeSizeList free; /* a free term's `number` counts these from 1; 0 keeps its value */
};

typedef struct {
    FshToken token;
    int start;
    int end;
} Piece;

/* An open bracket. */
typedef struct {
    const char *function; /* of a call; else NULL */
    const char *keyword;  /* of the call's present argument, or NULL */
    int argument;
    SiteKind items; /* of a list */
} Bracket;

static SiteKind sites_in_argument(const Bracket *call)
{
    static const char *const shaped[] = {"reshape", "expand", "full", "uniform", "normal"};
    if (!call->function)
        return NO_SITE;
    if (fsh_same_word(call->function, "slice") || fsh_same_word(call->function, "pad"))
        return BOUND_OR_STRIDE;
    if (fsh_same_word(call->function, "broadcast_in_dim"))
        return (call->keyword ? fsh_same_word(call->keyword, "shape") : call->argument == 1)
                   ? AXIS_OF_RESULT
                   : NO_SITE;
    return fsh_find_word(call->function, shaped, G_N_ELEMENTS(shaped)) >= 0 ? AXIS_OF_RESULT
                                                                            : NO_SITE;
}

static bool is_one_of(const Piece *piece, const char *marks)
{
    return piece->token.kind == FSH_TOKEN_SYMBOL && !piece->token.text[1] &&
           strchr(marks, *piece->token.text);
}

static SiteKind sites_in_list(const FshLine *line, const Piece *opening, const Bracket *outer)
{
    FshDType dtype;
    if (line->kind != FSH_LINE_INPUT)
        return sites_in_argument(outer);
    if (is_one_of(opening - 1, "="))
        return fsh_same_word(opening[-2].token.text, "strides") ? BOUND_OR_STRIDE : NO_SITE;
    return fsh_dtype_parse(opening[-1].token.text, &dtype) ? AXIS_OF_INPUT : NO_SITE;
}

/* Its kind is NO_SITE unless the number is a whole item of a list of sizes, or iota's count. */
static Site site_at(const Piece *number, const Bracket *bracket)
{
    Site site = {bracket->items,
                 {number->start, number->end, NULL, number->token.value.integer},
                 .start = number->start};
    bool is_keyword = is_one_of(number - 1, "=");
    if (bracket->function && fsh_same_word(bracket->function, "iota") &&
        (bracket->keyword ? fsh_same_word(bracket->keyword, "n") : bracket->argument == 0)) {
        site.kind = AXIS_OF_RESULT;
    } else if (is_keyword) {
        site.symbol = number[-2].token.text;
        site.start = number[-2].start;
    }
    if (number->token.value.dtype != FSH_I64 || site.number.value < 2 ||
        site.number.value >= LARGEST_SITE || !is_one_of(number - 1, "[(,=") ||
        !is_one_of(number + 1, "]),"))
        site.kind = NO_SITE;
    return site;
}

static SiteList find_sites(FshArena *arena, const FshLine *line)
{
    SiteList sites = {0};
    if (line->step || (line->kind != FSH_LINE_INPUT && line->kind != FSH_LINE_DEFINITION))
        return sites;
    /* Two blanks before the line and one after it give each piece its neighbours. */
    static const Piece blank = {.token.text = ""};
    FSH_LIST(Piece) pieces = {0};
    FSH_PUSH(arena, pieces, blank);
    FSH_PUSH(arena, pieces, blank);
    FshCursor cursor = {line->text, {1, 1}};
    for (FshToken token; fsh_read_token(arena, &cursor, &token, NULL) && token.kind;) {
        int end = (int)(cursor.at - line->text);
        FSH_PUSH(arena, pieces, (Piece){token, end - (int)strlen(token.text), end});
    }
    FSH_PUSH(arena, pieces, blank);

    FSH_LIST(Bracket) open = {0};
    FSH_PUSH(arena, open, (Bracket){0});
    for (const Piece *piece = pieces.items + 2; piece->token.kind; piece++) {
        Bracket *inner = &FSH_LAST(open);
        if (is_one_of(piece, "(")) {
            FSH_PUSH(arena, open, (Bracket){.function = piece[-1].token.text});
        } else if (is_one_of(piece, "[")) {
            /* Listed values fix the input's sizes. */
            if (is_one_of(piece - 1, "=") && fsh_same_word(piece[-2].token.text, "values"))
                return (SiteList){0};
            FSH_PUSH(arena, open, (Bracket){.items = sites_in_list(line, piece, inner)});
        } else if (is_one_of(piece, ")]")) {
            open.count = MAX(open.count - 1, 1);
        } else if (is_one_of(piece, ",=")) {
            inner->argument += is_one_of(piece, ",");
            inner->keyword = is_one_of(piece, "=") ? piece[-1].token.text : NULL;
        } else if (piece->token.kind == FSH_TOKEN_NUMBER && site_at(piece, inner).kind) {
            FSH_PUSH(arena, sites, site_at(piece, inner));
        }
    }
    return sites;
}

/* Runs a line with a symbol at each site, and adds those to `unknowns`. */
static bool trace_line(FshArena *arena, FshSession *trial, const FshLine *line, SiteList sites,
                       FshTextList *unknowns, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    int done = 0;
    FSH_EACH (site, sites) {
        const char *name =
            site.symbol ? site.symbol : fsh_arena_printf(arena, "size_at_site_%d", unknowns->count);
        FSH_PUSH(arena, *unknowns, name);
        if (site.symbol)
            continue;
        if (!fsh_session_run(
                trial, fsh_arena_printf(arena, "input %s i64=%" PRId64, name, site.number.value),
                NULL, NULL, error))
            return false;
        g_string_append_printf(text, "%.*s%s", site.start - done, line->text + done, name);
        done = site.number.end;
    }
    g_string_append(text, line->text + done);
    /* A step relates no sizes, and may not fit the axes that symbols give. */
    if (line->step)
        return fsh_session_run(trial, text->str, NULL, NULL, NULL) || true;
    return fsh_session_run(trial, text->str, NULL, NULL, error);
}

static void number_free_terms(FshArena *arena, FshScriptSizes *sizes, FshSizeTerm *term)
{
    term = fsh_solved_size(term);
    if (term->number || term->kind == FSH_FIXED_SIZE)
        return;
    if (term->kind == FSH_FREE_SIZE)
        FSH_PUSH(arena, sizes->free, (FshFreeSize){term->value, NULL});
    term->number = term->kind == FSH_FREE_SIZE ? sizes->free.count : -1;
    FSH_EACH (part, term->parts)
        number_free_terms(arena, sizes, part);
}

/* in0 would mean another input once scalars are declared before it. */
static const char *with_input_names(FshArena *arena, const char *text, GHashTable *names)
{
    FshLine line = fsh_read_line(arena, text);
    return line.kind == FSH_LINE_OTHER ? text : fsh_line_renamed(arena, &line, names);
}

const FshScriptSizes *fsh_script_sizes(FshArena *arena, const FshProgress *progress,
                                       FshTextList lines, GError **error)
{
    FshScriptSizes *sizes = FSH_NEW(arena, FshScriptSizes);
    sizes->lines = FSH_COPY_LIST(arena, lines);
    sizes->sites = FSH_NEW_ARRAY(arena, SiteList, lines.count);
    g_autoptr(FshSession) trial = fsh_session_new();
    GHashTable *input_names = fsh_arena_table(arena, g_str_hash, g_str_equal);
    int input_count = 0;
    FshTextList names = {0};
    for (int i = 0; i < lines.count; i++) {
        sizes->lines.items[i] = with_input_names(arena, lines.items[i], input_names);
        FshLine line = fsh_read_line(arena, sizes->lines.items[i]);
        if (line.kind == FSH_LINE_INPUT && line.results.count)
            g_hash_table_insert(input_names, fsh_arena_printf(arena, "in%d", input_count++),
                                (void *)line.results.items[0]);
        FSH_EACH (result, line.results)
            g_hash_table_remove(input_names, result);
        sizes->sites[i] = find_sites(arena, &line);
        bool defines = line.kind < FSH_LINE_BIND || fsh_line_has_verb(&line, "rename");
        if (!fsh_keep_going(progress, error) ||
            (defines && !trace_line(arena, trial, &line, sizes->sites[i], &names, error)))
            return NULL;
    }
    const FshFusion *fusion = fsh_session_fusion(trial);
    FshSizeTermList terms = fsh_solve_sizes(
        arena, fusion,
        FSH_COLLECT(FshScalarList, arena, name, names, fsh_fusion_find(fusion, name).scalar));
    /* What is only ever a bound, a width or a stride is no size of the user's. */
    for (int i = 0, next = 0; i < lines.count; i++) {
        for (Site *site = sizes->sites[i].items;
             site < sizes->sites[i].items + sizes->sites[i].count; site++) {
            site->term = fsh_solved_size(terms.items[next++]);
            if (site->kind != BOUND_OR_STRIDE)
                number_free_terms(arena, sizes, site->term);
            if (site->symbol && site->term->number > 0 &&
                !sizes->free.items[site->term->number - 1].name)
                sizes->free.items[site->term->number - 1].name = site->symbol;
        }
    }
    return sizes;
}

FshFreeSizeList fsh_free_sizes(FshArena *arena, const FshScriptSizes *sizes)
{
    return FSH_COPY_LIST(arena, sizes->free);
}

static int64_t value_of(FshSizeTerm *term, FshFreeSizeList values)
{
    term = fsh_solved_size(term);
    if (term->kind == FSH_FREE_SIZE || term->kind == FSH_FIXED_SIZE)
        return term->number > 0 ? values.items[term->number - 1].value : term->value;
    int64_t value = term->kind == FSH_PRODUCT_OF_SIZES;
    FSH_EACH (part, term->parts)
        value = term->kind == FSH_SUM_OF_SIZES ? fsh_saturating_add(value, value_of(part, values))
                                               : fsh_saturating_mul(value, value_of(part, values));
    return value;
}

FshTextList fsh_lines_at_sizes(FshArena *arena, const FshScriptSizes *sizes, FshFreeSizeList values)
{
    FshTextList lines = FSH_COPY_LIST(arena, sizes->lines);
    for (int i = 0; i < lines.count; i++) {
        for (int k = sizes->sites[i].count - 1; k >= 0; k--) {
            const Site *site = &sizes->sites[i].items[k];
            lines.items[i] =
                fsh_replace_token(arena, lines.items[i], site->number,
                                  fsh_integer_text(arena, value_of(site->term, values)));
        }
    }
    return lines;
}

typedef struct {
    FshArena *arena;
    FshFreeSizeList symbols;
    bool *is_declared; /* by symbol */
    FshSymbolicLine *line;
} Namer;

static bool varies(FshSizeTerm *term)
{
    term = fsh_solved_size(term);
    return term->number > 0 ||
           (term->kind != FSH_FIXED_SIZE && FSH_ANY(part, term->parts, varies(part)));
}

/* Declares the symbols that it is the first to use. A sum comes in parentheses if `is_factor`. */
static const char *term_text(Namer *namer, FshSizeTerm *term, bool is_factor)
{
    FshArena *arena = namer->arena;
    term = fsh_solved_size(term);
    if (!varies(term))
        return fsh_integer_text(arena, term->value);
    if (term->kind == FSH_FREE_SIZE) {
        FshFreeSize symbol = namer->symbols.items[term->number - 1];
        if (!namer->is_declared[term->number - 1])
            FSH_PUSH(arena, namer->line->declarations,
                     fsh_arena_printf(arena, "input %s i64=%" PRId64, symbol.name, symbol.value));
        namer->is_declared[term->number - 1] = true;
        return symbol.name;
    }
    bool is_sum = term->kind == FSH_SUM_OF_SIZES;
    FshSizeTermList parts = fsh_size_parts(arena, term);
    FshTextList texts = {0};
    int64_t constant = !is_sum;
    for (int i = 0, next; i < parts.count; i = next) {
        FshSizeTerm *part = parts.items[i];
        for (next = i + 1; is_sum && next < parts.count && parts.items[next] == part;)
            next++;
        if (!varies(part))
            constant = is_sum ? constant + part->value * (next - i) : constant * part->value;
        else if (next - i > 1)
            FSH_PUSH(arena, texts,
                     fsh_arena_printf(arena, "%d * %s", next - i, term_text(namer, part, true)));
        else
            FSH_PUSH(arena, texts, term_text(namer, part, !is_sum));
    }
    if (constant != !is_sum)
        FSH_PUSH(arena, texts, fsh_integer_text(arena, constant));
    const char *text = fsh_join(arena, texts, is_sum ? " + " : " * ");
    return is_sum && is_factor && texts.count > 1 ? fsh_arena_printf(arena, "(%s)", text) : text;
}

static const char *site_text(Namer *namer, const Site *site)
{
    int index = site->term->number - 1;
    if (site->kind != AXIS_OF_INPUT || index < 0 || namer->is_declared[index])
        return term_text(namer, site->term, false);
    namer->is_declared[index] = true;
    return fsh_arena_printf(namer->arena, "%s=%" PRId64, namer->symbols.items[index].name,
                            site->term->value);
}

FshSymbolicScript fsh_lines_with_symbols(FshArena *arena, const FshScriptSizes *sizes,
                                         FshFreeSizeList symbols)
{
    FshSymbolicScript script = {.lines = FSH_NEW_ARRAY(arena, FshSymbolicLine, sizes->lines.count)};
    Namer namer = {arena, symbols, .is_declared = FSH_NEW_ARRAY(arena, bool, symbols.count)};
    GHashTable *renames = fsh_arena_table(arena, g_str_hash, g_str_equal);
    for (int i = 0; i < sizes->lines.count; i++) {
        namer.line = &script.lines[i];
        const char *written = sizes->lines.items[i];
        g_autoptr(GString) text = g_string_new(NULL);
        int done = 0;
        FSH_EACH (site, sizes->sites[i]) {
            if (!varies(site.term)) {
                script.literals_kept += !site.symbol;
                continue;
            }
            script.literals_replaced += !site.symbol;
            g_string_append_printf(text, "%.*s%s", site.start - done, written + done,
                                   site_text(&namer, &site));
            done = site.number.end;
            const char *meaning = term_text(&namer, site.term, false);
            if (!site.symbol || g_str_equal(site.symbol, meaning) ||
                g_hash_table_contains(renames, site.symbol))
                continue;
            FSH_PUSH(arena, script.replaced, site.symbol);
            FSH_PUSH(arena, script.replaced, meaning);
            g_hash_table_insert(renames, (void *)site.symbol,
                                site.term->number > 0 ? (void *)meaning
                                                      : fsh_arena_printf(arena, "(%s)", meaning));
        }
        FshLine line =
            fsh_read_line(arena, fsh_arena_printf(arena, "%s%s", text->str, written + done));
        namer.line->text =
            line.kind == FSH_LINE_OTHER ? line.text : fsh_line_renamed(arena, &line, renames);
    }
    return script;
}
