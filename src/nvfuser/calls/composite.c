/* Calls that stand for several operations. Their bodies are in composites.def. */
#include "nvfuser/calls/composite.h"

#include "nvfuser/calls/domain.h"
#include "nvfuser/calls/operation.h"
#include "nvfuser/source/function.h"
#include "nvfuser/syntax/expression.h"

typedef struct {
    const char *names;
    enum { SAME_OPERATIONS, OTHER_OPERATIONS, ONLY_A_PART } kind;
    const char *source;
} Composite;

static const Composite composites[] = {
#define COMPOSITE(names, ...) {#names, SAME_OPERATIONS, "[]" #__VA_ARGS__},
#define PROXY(names, ...) {#names, OTHER_OPERATIONS, "[]" #__VA_ARGS__},
#define PART(names, ...) {#names, ONLY_A_PART, "[]" #__VA_ARGS__},
#include "nvfuser/calls/composites.def"
#undef COMPOSITE
#undef PROXY
#undef PART
};

/* All of it seems to stand where the call does, so that is what its statements point back to. */
static const FshTree *parse(FshReader *reader, const char *source)
{
    FshLexemeList lexemes =
        fsh_read_lexemes(reader->arena, &(FshPaste){.kind = FSH_PASTE_CPP, .text = source});
    for (int i = 0; i < lexemes.count; i++)
        lexemes.items[i].position = reader->draft->position;
    FshTreeParser parser = fsh_tree_parser(reader->arena, FSH_PASTE_CPP, lexemes);
    return fsh_tree_expression(&parser);
}

static bool takes(const FshTree *function, const FshArguments *arguments)
{
    FshTreeList parameters = fsh_child(function, 0)->children;
    int taken = 0;
    for (int i = 0; i < parameters.count; i++) {
        bool is_given = fsh_argument(arguments, i, parameters.items[i]->name);
        if (!is_given && parameters.items[i]->kind != FSH_TREE_KEYWORD)
            return false;
        taken += is_given;
    }
    return taken == arguments->values.count;
}

/* An argument that is not known is reported as itself, not by what the body makes of it. */
static bool are_known(FshPasteCall *call)
{
    bool is_whole = true;
    FSH_EACH (value, call->arguments.values)
        if (value->kind <= FSH_TERM_WORD && fsh_term_is_given(value))
            is_whole &= fsh_term_text(call->reader, value) != NULL;
    return is_whole;
}

static FshTerm *follow(FshPasteCall *call, const FshTree *function)
{
    FshReader *reader = call->reader;
    FshReader caller = *reader;
    if (!caller.prefix)
        reader->prefix = reader->stem;
    reader->dialect = FSH_PASTE_CPP;
    int tensor_count = fsh_draft_fusion(reader->draft)->tensors.count;
    FshTerm *result =
        fsh_reader_invoke(reader, &(FshTerm){FSH_TERM_FUNCTION, .tree = function}, call->arguments);
    reader->dialect = caller.dialect;
    reader->prefix = caller.prefix;
    if (caller.prefix)
        return result;
    FshTermList results =
        result->kind == FSH_TERM_LIST ? result->items : (FshTermList){&result, 1, 1};
    FSH_EACH (each, results) {
        const FshTensor *tensor = fsh_term_tensor(reader, each);
        if (tensor && tensor->id >= tensor_count)
            each->lacks_name = true;
    }
    return result;
}

static FshTerm *contains(FshPasteCall *call)
{
    return fsh_fold(call->reader, "in", fsh_call_argument(call, 1, ""),
                    fsh_call_argument(call, 0, ""));
}

static FshTerm *is_dtype(FshPasteCall *call)
{
    return fsh_term_boolean(call->reader,
                            fsh_term_is(fsh_call_argument(call, 0, ""), FSH_TERM_WORD));
}

static FshTerm *is_expanded(FshPasteCall *call)
{
    FshAxisList axes = fsh_operand_axes(call->reader, fsh_call_argument(call, 0, ""));
    int64_t dim;
    return fsh_term_boolean(call->reader,
                            fsh_term_as_integer(fsh_call_argument(call, 1, ""), &dim) &&
                                fsh_wrap_position(&dim, axes.count) && axes.items[dim]->expanded);
}

/* The input that a tensor is, or is a cast of. */
static FshTerm *input_behind(FshPasteCall *call)
{
    FshReader *reader = call->reader;
    const FshTensor *tensor = fsh_term_tensor(reader, fsh_call_argument(call, 0, ""));
    const FshOp *op = tensor ? tensor->definition : NULL;
    if (op && op->kind == FSH_POINTWISE && op->op == FSH_OP_CAST)
        tensor = op->operands.items[0].tensor;
    if (tensor && tensor->is_input)
        return fsh_term(reader, FSH_TERM_TENSOR, fsh_arena_strdup(reader->arena, tensor->name));
    fsh_draft_stop(reader->draft, "running statistics must be inputs, or casts of inputs");
    return fsh_term_failure(reader);
}

static FshTerm *note(FshPasteCall *call)
{
    fsh_draft_note(call->reader->draft, "%s", fsh_call_argument(call, 0, "")->text);
    return fsh_term_none(call->reader);
}

static FshTerm *call_row(FshPasteCall *call, bool takes_parts)
{
    static const FshCallRow primitives[] = {{"contains", contains},
                                            {"is_dtype", is_dtype},
                                            {"is_expanded", is_expanded},
                                            {"input_behind", input_behind},
                                            {"note", note}};
    FshReader *reader = call->reader;
    FshTerm *result =
        reader->prefix ? fsh_call_by_name(call, primitives, G_N_ELEMENTS(primitives)) : NULL;
    bool is_named = false;
    for (size_t i = 0; i < G_N_ELEMENTS(composites) && !result; i++) {
        if (!fsh_is_among(call->name, composites[i].names) ||
            (composites[i].kind == ONLY_A_PART && !takes_parts))
            continue;
        is_named = reader->has_begun = true;
        if (fsh_reader_is_idle(reader) || !are_known(call) ||
            !fsh_reader_spends(reader, (int64_t)strlen(composites[i].source) / 8))
            return fsh_term_failure(reader);
        const FshTree *function = parse(reader, composites[i].source);
        if (!takes(function, &call->arguments))
            continue;
        if (composites[i].kind == OTHER_OPERATIONS)
            fsh_draft_note(reader->draft, "`%s` is written out in other operations than nvFuser's",
                           call->name);
        result = follow(call, function);
    }
    if (result || !is_named)
        return result;
    fsh_draft_stop(reader->draft, "`%s` is not supported with these arguments", call->name);
    return fsh_term_failure(reader);
}

FshTerm *fsh_call_composite(FshPasteCall *call)
{
    return call_row(call, call->reader->prefix != NULL);
}

FshTerm *fsh_follow_composite_part(FshReader *reader, const char *name, FshArguments arguments)
{
    return call_row(&(FshPasteCall){reader, name, "", "", .arguments = arguments}, true);
}
