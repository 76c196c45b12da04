/* Decides what is still known after code that may or may not run.
 *
 * Such code is executed like any other, so references, calls and captures need no second account.
 * Only its effects differ. A store into anything older than the doubt leaves an unknown, and a
 * statement for the fusion is a stop. Values only ever go from known to unknown, so repeating a
 * loop until nothing more is lost covers any number of trips. A jump that may have been taken keeps
 * the doubt up until the place where it lands.
 *
 *     n = 2; m = 3
 *     for x in mystery():      doubt begins; x is unknown
 *         if n > 2: m = 4      first round: not taken. Second round: may be, so m is lost
 *         n += 1               n is lost
 *     split(tv, 0, m)          stops, for the reason that `mystery` is not followed */
#include "nvfuser/source/doubt.h"

#include "nvfuser/calls/torch.h"
#include "nvfuser/calls/unknown.h"
#include "nvfuser/source/execute.h"
#include "nvfuser/source/function.h"
#include "nvfuser/source/pasted_fusion.h"

static void set_doubt(FshReader *reader, FshDoubt doubt)
{
    reader->doubt = doubt;
    const FshTerm *cause = doubt.cause;
    reader->draft->doubt =
        (FshRemark){doubt.position, !cause          ? NULL
                                    : cause->reason ? cause->reason
                                                    : "it depends on another fusion"};
}

FshDoubt fsh_doubt_mark(FshReader *reader)
{
    FshDoubt outer = reader->doubt;
    reader->doubt.jumps = 0;
    return outer;
}

FshDoubt fsh_doubt_begin(FshReader *reader, FshTerm *cause)
{
    FshDoubt outer = reader->doubt;
    cause = fsh_term_unknown_from(reader, FSH_TERMS(cause), "a condition is not a constant");
    cause->sources.count = 0;
    cause->fusion = NULL;
    set_doubt(reader, (FshDoubt){cause, reader->draft->position, ++reader->clock, 0});
    return outer;
}

FshFlow fsh_doubt_land(FshReader *reader, FshDoubt outer, FshFlow flow, unsigned landing)
{
    FshDoubt doubt = reader->doubt;
    bool is_sure = doubt.since == outer.since;
    doubt.jumps = (doubt.jumps | (is_sure ? 0 : flow)) & ~landing;
    if (doubt.jumps) {
        doubt.jumps |= outer.jumps;
        doubt.since = ++reader->clock;
    }
    set_doubt(reader, doubt.jumps ? doubt : outer);
    return is_sure ? flow & ~landing : FSH_FLOW_ON;
}

void fsh_doubt_execute(FshReader *reader, FshTerm *cause, const FshTree *tree)
{
    FshDoubt outer = fsh_doubt_begin(reader, cause);
    fsh_doubt_land(reader, outer, fsh_reader_execute(reader, tree), 0);
}

bool fsh_doubt_repeats(FshReader *reader, FshRounds *rounds)
{
    bool repeats = !rounds->since || reader->oldest_loss < rounds->since;
    rounds->oldest_loss = MIN(rounds->since ? rounds->oldest_loss : INT_MAX, reader->oldest_loss);
    rounds->since = ++reader->clock;
    repeats &= reader->fuel >= 0;
    reader->oldest_loss = repeats ? INT_MAX : rounds->oldest_loss;
    return repeats;
}

bool fsh_is_doubted(const FshReader *reader, const FshTerm *term)
{
    return reader->doubt.cause && term->birth < reader->doubt.since;
}

/* In place, so that every name for it sees that. What it held becomes its sources. */
static void forget(FshReader *reader, FshTerm *term, FshTerm *cause, FshTermList additions)
{
    FshTermList held = FSH_COPY_LIST(reader->arena, term->items);
    FSH_PUSH_ALL(reader->arena, held, additions);
    FshTerm *unknown = fsh_term_unknown_from(reader, held, "?");
    unknown->fusion = unknown->fusion ? unknown->fusion : fsh_term_fusion(reader, term);
    unknown->reason = cause->reason;
    unknown->position = cause->position;
    unknown->birth = term->birth;
    *term = *unknown;
    reader->oldest_loss = MIN(reader->oldest_loss, term->birth);
}

bool fsh_may_change(FshReader *reader, FshTerm *term, FshTermList additions)
{
    reader->effect_count++;
    if (!fsh_is_doubted(reader, term))
        return true;
    forget(reader, term, reader->doubt.cause, additions);
    return false;
}

/* Unknown code may call it any number of times, with anything that it can reach. */
static void call_blindly(FshReader *reader, FshTerm *function, FshTerm *cause)
{
    FshDoubt outer = fsh_doubt_begin(reader, cause);
    FshCallSite site = {.unknown_spread = cause};
    for (FshRounds rounds = {0}; fsh_doubt_repeats(reader, &rounds);)
        fsh_reader_invoke(reader, function, (FshArguments){.site = &site});
    fsh_doubt_land(reader, outer, FSH_FLOW_ON, 0);
}

static void spoil(FshReader *reader, FshTerm *term, FshTerm *cause)
{
    bool is_frozen = !fsh_reader_is_cpp(reader) && term->container == FSH_TUPLE;
    bool is_holder = term->kind == FSH_TERM_LIST || term->kind == FSH_TERM_RECORD ||
                     term->kind == FSH_TERM_OBJECT;
    if (term->kind == FSH_TERM_FUNCTION)
        call_blindly(reader, term, cause);
    else if (term->kind == FSH_TERM_ARRAY && cause->reason)
        fsh_torch_spoil(reader, term, cause->reason);
    else if (term->kind == FSH_TERM_POINTER && term->owner->kind == FSH_TERM_BOX)
        fsh_spoil_lvalue(reader, fsh_lvalue_at(reader, term->owner, 0), cause);
    else if (term->kind == FSH_TERM_POINTER)
        fsh_spoil(reader, term->owner, cause);
    else if (is_holder && !is_frozen)
        forget(reader, term, cause, (FshTermList){0});
    FshTermList inside = term->kind == FSH_TERM_LIST ? term->items : term->sources;
    term->sources = (FshTermList){0};
    FSH_EACH (each, inside)
        fsh_spoil(reader, each, cause);
}

void fsh_spoil(FshReader *reader, FshTerm *term, FshTerm *cause)
{
    if (!fsh_reader_descends(reader))
        return;
    spoil(reader, term, cause);
    reader->depth--;
}

void fsh_spoil_lvalue(FshReader *reader, FshLvalue lvalue, FshTerm *cause)
{
    FshTerm *old = lvalue.value;
    /* A fusion stays itself whatever is done to it, and C++ cannot assign to a lambda. */
    bool may_be_replaced = old->kind != FSH_TERM_UNKNOWN && !fsh_term_is_fusion(old) &&
                           old->kind != FSH_TERM_CLASS && old->kind != FSH_TERM_TYPE &&
                           old->kind != FSH_TERM_FUNCTION;
    if (lvalue.holder && !lvalue.is_const && may_be_replaced) {
        FshTerm *unknown = fsh_term_unknown_from(reader, FSH_TERMS(cause, old), "?");
        unknown->sources.count = 0;
        unknown->fusion = fsh_term_fusion(reader, old);
        fsh_lvalue_store(reader, lvalue, unknown);
    }
    if (!lvalue.is_const || old->kind == FSH_TERM_POINTER || old->kind == FSH_TERM_FUNCTION)
        fsh_spoil(reader, old, cause);
}

FshFlow fsh_pass_over(FshReader *reader, const FshTree *unread)
{
    FshTerm *cause = fsh_term_unknown(reader, "that line cannot be read");
    bool is_cpp = fsh_reader_is_cpp(reader);
    bool touches = unread->touches_fusion && (reader->has_begun || reader->scope->outer);
    FshFlow flow = FSH_FLOW_ON;
    for (const FshLexeme *at = unread->lexeme; at < unread->end && fsh_reader_spends(reader, 1);
         at++) {
        if (at->kind != FSH_LEXEME_NAME ||
            (at > unread->lexeme && fsh_is_among(at[-1].text, ". ->")))
            continue;
        if (fsh_is_among(at->text, "return yield goto co_return"))
            flow = FSH_FLOW_RETURN;
        else if (fsh_is_among(at->text, "break continue"))
            flow = MAX(flow, FSH_FLOW_BREAK);
        FshLvalue named = fsh_scope_find(reader, reader->scope, at->text);
        FshPastedFusion *fusion = named.value ? fsh_term_fusion(reader, named.value) : NULL;
        touches |= (fusion && fsh_fusion_is_present(reader, fusion)) ||
                   (is_cpp && reader->has_begun && fsh_is_change(at->text));
    }
    static const char complaint[] = "this line cannot be read; is part of it missing?";
    if (touches && unread->touches_fusion && !fsh_reader_is_idle(reader))
        fsh_draft_stop(reader->draft, "%s", complaint);
    else if (touches)
        fsh_reader_stop(reader, "%s", complaint);
    for (const FshLexeme *at = unread->lexeme; at < unread->end && reader->fuel >= 0; at++) {
        if (at->kind != FSH_LEXEME_NAME ||
            (at > unread->lexeme && fsh_is_among(at[-1].text, ". ->")))
            continue;
        FshLvalue named = fsh_scope_find(reader, reader->scope, at->text);
        bool is_called = named.value && named.value->kind == FSH_TERM_FUNCTION;
        if (named.value && (!is_called || reader->scope->kind != FSH_SCOPE_GLOBAL))
            fsh_spoil_lvalue(reader, named, cause);
        else if (at == unread->lexeme && fsh_lexeme_assigns(at + 1))
            fsh_scope_assign(reader, reader->scope, at->text, cause);
    }
    if (!flow || fsh_scope_frame(reader->scope)->kind != FSH_SCOPE_FUNCTION)
        return FSH_FLOW_ON;
    reader->returned = fsh_temporary(cause);
    return fsh_doubt_land(reader, fsh_doubt_begin(reader, cause), flow, 0);
}
