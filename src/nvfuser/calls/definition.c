#include "nvfuser/calls/definition.h"

#include "nvfuser/calls/composite.h"
#include "nvfuser/calls/operation.h"
#include "nvfuser/calls/promotion.h"
#include "nvfuser/identifier.h"

const char *fsh_reader_result_name(FshReader *reader, int index)
{
    FshTextList targets = reader->targets;
    const char *wanted = index < targets.count
                             ? targets.items[index]
                             : fsh_arena_printf(reader->arena, "%s_part", reader->stem);
    const char *own = fsh_unescape_name(reader->arena, wanted, reader->dialect);
    FshOperand holder = fsh_fusion_find(fsh_draft_fusion(reader->draft), own);
    if (own != wanted && !reader->prefix && !holder.tensor && !holder.scalar)
        return own;
    if (reader->prefix)
        wanted = fsh_arena_printf(reader->arena, "%s_%s", reader->prefix,
                                  index < targets.count ? wanted : "part");
    return fsh_draft_name(reader->draft, wanted);
}

FshTerm *fsh_reader_define(FshReader *reader, int count, const char *expression, FshStep *step)
{
    FshTextList names = {0};
    bool lacks_names = count > 1 && reader->targets.count < count;
    if (lacks_names)
        reader->targets.count = 0;
    for (int i = 0; i < count; i++)
        FSH_PUSH(reader->arena, names, fsh_reader_result_name(reader, i));
    reader->targets = (FshTextList){0};
    reader->effect_count++;
    if (step)
        step->results = names;
    if (step ? !fsh_draft_apply(reader->draft, *step)
             : !fsh_draft_define(reader->draft, "%s = %s", fsh_join(reader->arena, names, ", "),
                                 expression))
        return fsh_term_failure(reader);
    FshTermList results = {0};
    FSH_EACH (name, names) {
        const FshScalar *scalar = fsh_fusion_find(fsh_draft_fusion(reader->draft), name).scalar;
        FSH_PUSH(reader->arena, results,
                 fsh_term(reader, scalar ? FSH_TERM_SCALAR : FSH_TERM_TENSOR, name));
        FSH_LAST(results)->lacks_name = lacks_names;
        if (scalar)
            FSH_LAST(results)->number = scalar->value;
    }
    return results.count == 1 ? results.items[0] : fsh_term_list(reader, results);
}

/* Writes `$N` as the Nth argument. A part between < and > goes if an argument in it is missing. */
static const char *fill(FshPasteCall *call, const char *expression, FshTerm **values)
{
    g_autoptr(GString) text = g_string_new(NULL);
    bool is_whole = true;
    bool is_optional = false; /* inside such a part */
    for (const char *at = expression; *at; at++) {
        if (at[0] == '<' && at[1] == ',') {
            const FshTerm *value = values[g_ascii_xdigit_value(strchr(at, '$')[1])];
            bool is_false = fsh_term_is(value, FSH_TERM_NUMBER) &&
                            value->number.dtype == FSH_BOOL && !value->number.integer;
            is_optional = value && !is_false;
            at = is_optional ? at : strchr(at, '>');
        } else if (*at == '$') {
            FshTerm *value = values[g_ascii_xdigit_value(*++at)];
            const char *part = value ? fsh_term_text(call->reader, value) : NULL;
            if (!value)
                fsh_draft_stop(call->reader->draft, "`%s` lacks an argument", call->name);
            is_whole &= part != NULL;
            g_string_append(text, part ? part : "");
        } else if (*at != '>' || !is_optional) {
            g_string_append_c(text, *at);
        } else {
            is_optional = false;
        }
    }
    return is_whole ? fsh_arena_strdup(call->reader->arena, text->str) : NULL;
}

static FshTerm *default_value(FshReader *reader, const char *text)
{
    FshDType dtype;
    return !*text                       ? NULL
           : strcmp(text, "false") == 0 ? fsh_term_boolean(reader, false)
           : fsh_dtype_parse(text, &dtype)
               ? fsh_term_dtype(reader, dtype)
               : fsh_term_integer(reader, g_ascii_strtoll(text, NULL, 10));
}

/* False after a problem. An argument that no parameter takes is one, lest it be dropped. */
static bool bind_arguments(FshPasteCall *call, const char *parameters, FshTerm **values)
{
    FshReader *reader = call->reader;
    g_auto(GStrv) parts = g_strsplit(parameters, ", ", FSH_MOST_OPERANDS);
    int unbound = FSH_SUM(int, value, call->arguments.values, fsh_term_is_given(value));
    for (int i = 0; parts[i]; i++) {
        char *fallback = strchr(parts[i], '=');
        if (fallback)
            *fallback++ = '\0';
        values[i] = fsh_argument(&call->arguments, i, parts[i]);
        unbound -= fsh_term_is_given(values[i]);
        if (fsh_term_is_given(values[i]))
            continue;
        if (!fallback)
            return fsh_draft_stop(reader->draft, "`%s` lacks its argument `%.*s`", call->name,
                                  (int)strcspn(parts[i], " "), parts[i]);
        values[i] = default_value(reader, fallback);
    }
    return unbound <= 0 ||
           fsh_draft_stop(reader->draft, "`%s` is not supported with these arguments", call->name);
}

static const char raw_calls[] = "unaryOp binaryOp";

/* binaryOp(BinaryOpType::Add, a, b) is add(a, b), and SimplifyingIrBuilder::addExpr too. */
static FshPasteCall unwrapped(const FshPasteCall *call)
{
    FshPasteCall inner = *call;
    FshArguments given = call->arguments;
    if (fsh_is_among(call->name, raw_calls) && given.values.count) {
        inner.name = given.values.items[0]->text;
        inner.arguments = (FshArguments){0};
        for (int i = 1; i < given.values.count; i++)
            fsh_add_argument(call->reader, &inner.arguments, "", given.values.items[i]);
    } else if (g_str_has_suffix(call->name, "Expr")) {
        inner.name =
            fsh_arena_printf(call->reader->arena, "%.*s", (int)strlen(call->name) - 4, call->name);
    }
    return inner;
}

/* C++ finds PyTorch's `sum` and `add` under the same names, by their arguments. Yields the one that
 * is an array or unknown, unless another is the fusion's. */
static FshTerm *foreign_argument(const FshPasteCall *call)
{
    FshTerm *foreign = NULL;
    FSH_EACH (value, call->arguments.values) {
        FshTerm *first = value->items.count ? value->items.items[0] : value;
        if (first->kind == FSH_TERM_TENSOR)
            return NULL;
        if (!foreign && (first->kind == FSH_TERM_ARRAY || first->kind == FSH_TERM_UNKNOWN))
            foreign = first;
    }
    return foreign;
}

static FshTerm *hand_to_composite(const FshPasteCall *call, const char *name, int count,
                                  FshTerm **values)
{
    FshReader *reader = call->reader;
    FshArguments arguments = {0};
    for (int i = 0; i < count; i++)
        fsh_add_argument(reader, &arguments, "", values[i] ? values[i] : fsh_term_none(reader));
    return fsh_follow_composite_part(reader, name, arguments);
}

static int count_parameters(const char *parameters)
{
    int count = 1;
    for (const char *at = parameters; *at; at++)
        count += *at == ',';
    return count;
}

FshTerm *fsh_call_operation(FshPasteCall *call)
{
    FshReader *reader = call->reader;
    bool is_free = reader->dialect == FSH_PASTE_CPP && !call->self && !*call->qualifier;
    if (!is_free && !fsh_is_among(call->qualifier, "ops nvfuser IrBuilder SimplifyingIrBuilder"))
        return NULL;
    FshPasteCall inner = unwrapped(call);
    FshOperationRow operation;
    bool is_found = fsh_find_operation(&inner, &operation);
    FshTerm *foreign = is_free ? foreign_argument(&inner) : NULL;
    if (!is_found)
        return foreign && !reader->prefix ? NULL : fsh_call_composite(&inner);
    if (foreign)
        return NULL;
    reader->has_begun = true;
    FshTerm *values[FSH_MOST_OPERANDS] = {0};
    if (fsh_reader_is_idle(reader) || !bind_arguments(&inner, operation.parameters, values))
        return fsh_term_failure(reader);
    const char *expression = operation.expression;
    if (operation.prepare)
        expression = operation.prepare(reader, values, expression);
    int count = count_parameters(operation.parameters);
    if (expression && *expression == '=')
        return hand_to_composite(&inner, expression + 1, count, values);
    if (!operation.names)
        expression = fsh_promote_as_nvfuser(reader, inner.name, fsh_is_among(call->name, raw_calls),
                                            values, count, expression);
    expression = expression ? fill(&inner, expression, values) : NULL;
    return expression ? fsh_reader_define(reader, operation.result_count, expression, NULL)
                      : fsh_term_failure(reader);
}
