#include "nvfuser/calls/declaration.h"

#include "nvfuser/calls/definition.h"
#include "nvfuser/draft/assume.h"
#include "nvfuser/source/reader.h"
#include "nvfuser/spelling.h"

static FshTerm *begin_fusion(FshPasteCall *call)
{
    FshReader *reader = call->reader;
    if (strcmp(call->name, "FusionGuard") != 0 && *call->type && strcmp(call->type, "Fusion") != 0)
        return NULL;
    if (reader->has_begun && !reader->has_finished && strcmp(call->name, "FusionGuard") != 0) {
        reader->has_finished = true;
        fsh_draft_note(reader->draft, "a second fusion begins here, and is passed over");
    }
    reader->effect_count++;
    return fsh_term(reader, FSH_TERM_WORD, "fd");
}

/* Python's declarations are inputs at once; C++'s wait for addInput. */
FshTerm *fsh_reader_declare(FshReader *reader, FshTerm **given)
{
    FshTerm *term = fsh_term_failure(reader);
    *given = NULL;
    if (reader->has_finished)
        return term;
    reader->effect_count++;
    reader->has_begun = true;
    term->declaration = ++reader->declaration_count;
    if (reader->is_surveying && reader->dialect == FSH_PASTE_PYTHON)
        FSH_PUSH(reader->arena, reader->survey->inputs, term->declaration);
    if (term->declaration < reader->survey->chosen.count)
        *given = reader->survey->chosen.items[term->declaration];
    return term;
}

bool fsh_term_as_dtype(FshReader *reader, FshTerm *term, FshDType *dtype)
{
    if (!fsh_term_is_given(term))
        return true;
    if (!strcmp(term->text, "UInt64")) {
        *dtype = FSH_I64;
        if (!fsh_reader_is_idle(reader))
            fsh_draft_assume(reader->draft, "i64 for a dtype that is unsigned");
        return true;
    }
    if (term->kind == FSH_TERM_WORD && !*term->qualifier &&
        !fsh_read_dtype(term->text, &(FshDType){0})) {
        if (!fsh_reader_is_idle(reader))
            fsh_draft_assume(reader->draft, "%s for `%s`, a dtype that is not in the paste",
                             fsh_dtype_name(*dtype), term->text);
        return true;
    }
    const char *name = fsh_term_text(reader, term);
    return name && (fsh_dtype_parse(name, dtype) ||
                    fsh_draft_stop(reader->draft, "`%s` is not a dtype", name));
}

static FshTerm *declare_scalar(FshReader *reader, FshDType dtype)
{
    FshTerm *given;
    FshTerm *term = fsh_reader_declare(reader, &given);
    if (fsh_reader_is_idle(reader))
        return term;
    FshTerm scalar = {FSH_TERM_SYMBOL, fsh_reader_result_name(reader, 0), .qualifier = ""};
    if (!given && reader->dialect == FSH_PASTE_CPP && dtype == FSH_I64)
        return fsh_arena_copy(reader->arena, &scalar, sizeof scalar);
    if (fsh_term_is(given, FSH_TERM_UNKNOWN) && given->reason && !fsh_reader_needs(reader, given))
        return term;
    scalar.kind = FSH_TERM_SCALAR;
    bool is_given = fsh_term_is(given, FSH_TERM_NUMBER);
    if (is_given)
        scalar.number = fsh_value_cast(given->number, dtype);
    if (is_given
            ? fsh_draft_define(reader->draft, "input %s %s=%s", scalar.text, fsh_dtype_name(dtype),
                               fsh_spell_number(reader->arena, scalar.number))
            : fsh_draft_assumed_scalar(reader->draft, scalar.text, dtype, &scalar.number))
        *term = scalar;
    return term;
}

/* define_scalar(1.5, dtype), create<Val>(DataType::Int), create<Double>(), new Int(3), oneVal(). */
static FshTerm *define_scalar(FshPasteCall *call)
{
    FshReader *reader = call->reader;
    FshTerm *value = fsh_call_argument(call, 0, "value");
    FshTerm *type = fsh_call_argument(call, 1, "dtype");
    FshDType dtype = FSH_F64;
    bool is_typed = fsh_read_dtype(*call->type ? call->type : call->name, &dtype);
    if (!strcmp(call->name, "create") && !is_typed && !fsh_is_among(call->type, "Val Scalar"))
        return NULL;
    if (fsh_term_is(value, FSH_TERM_WORD) && *value->qualifier && !type) {
        type = value;
        value = NULL;
    }
    if (g_str_has_suffix(call->name, "Val"))
        value = fsh_is_among(call->name, "trueVal falseVal")
                    ? fsh_term_boolean(reader, *call->name == 't')
                    : fsh_term_integer(reader, *call->name == 'o');
    if (!is_typed)
        dtype = fsh_term_is(value, FSH_TERM_NUMBER) ? value->number.dtype : FSH_F64;
    if (!fsh_term_as_dtype(reader, type, &dtype))
        return fsh_term_failure(reader);
    if (!fsh_term_is_given(value))
        return declare_scalar(reader, dtype);
    if (value->kind != FSH_TERM_NUMBER)
        return value;
    FshTerm *constant = fsh_term_number(
        reader, fsh_value_cast(value->number, fsh_dtype_is_real(dtype) ? FSH_F64 : dtype));
    constant->text = fsh_dtype_name(dtype);
    constant->is_typed = true;
    return constant;
}

static FshTerm *identity_of(FshPasteCall *call)
{
    const FshTerm *kind = fsh_call_argument(call, 0, "");
    FshOperator op;
    FshDType dtype = FSH_F32;
    if (fsh_reader_is_idle(call->reader))
        return fsh_term_failure(call->reader);
    if (!fsh_term_is(kind, FSH_TERM_WORD) || !fsh_read_reduction(kind->text, &op) ||
        !fsh_term_as_dtype(call->reader, fsh_call_argument(call, 1, ""), &dtype))
        return NULL;
    return fsh_term_number(call->reader, fsh_operator_identity(op, dtype));
}

static FshTerm *define_vector(FshPasteCall *call)
{
    FshTerm *values = fsh_call_argument(call, 0, "values size");
    if (!fsh_term_is(values, FSH_TERM_NUMBER))
        return values;
    FshReader *reader = call->reader;
    FshTermList scalars = {0};
    for (int64_t i = 0; i < MIN(values->number.integer, FSH_MAX_RANK); i++) {
        const char *name = fsh_arena_printf(reader->arena, "%s_%d", reader->stem, (int)i);
        reader->targets = (FshTextList){&name, 1, 1};
        FSH_PUSH(reader->arena, scalars, declare_scalar(reader, FSH_I64));
    }
    reader->targets = (FshTextList){0};
    return fsh_term_list(reader, scalars);
}

static FshTerm *add_input(FshPasteCall *call)
{
    FshReader *reader = call->reader;
    FshTerm *input = fsh_call_argument(call, 0, "");
    if (input && input->declaration && reader->is_surveying)
        FSH_PUSH(reader->arena, reader->survey->inputs, input->declaration);
    if (input && !fsh_reader_is_idle(reader))
        fsh_term_text(reader, input);
    const FshTensor *tensor = fsh_reader_is_idle(reader) ? NULL : fsh_term_tensor(reader, input);
    if (tensor && tensor->definition)
        fsh_draft_stop(reader->draft, "%s is computed, and fsh cannot make it an input",
                       tensor->name);
    reader->effect_count++;
    return fsh_term_none(reader);
}

static const char *with_stride_order(FshReader *reader, const char *name, FshTerm *order)
{
    int64_t ranks[FSH_MAX_RANK];
    int count = fsh_term_as_integers(order, ranks);
    bool is_plain = true;
    for (int dim = 0; dim < count; dim++)
        is_plain &= ranks[dim] == count - 1 - dim;
    if (is_plain)
        return name;
    reader->stem = name;
    return fsh_term_text(reader,
                         fsh_reader_define(reader, 1,
                                           fsh_arena_printf(reader->arena, "stride_order(%s, %s)",
                                                            name, fsh_term_text(reader, order)),
                                           NULL));
}

static FshTerm *add_output(FshPasteCall *call)
{
    FshReader *reader = call->reader;
    FshTerm *output = fsh_call_argument(call, 0, "output");
    FshTerm *alias = fsh_call_argument(call, 1, "alias_input");
    reader->effect_count++;
    reader->survey->has_output |= !reader->has_finished;
    const char *name = output && !fsh_reader_is_idle(reader) ? fsh_term_text(reader, output) : NULL;
    name =
        name ? with_stride_order(reader, name, fsh_call_argument(call, 1, "stride_order")) : NULL;
    const FshTensor *tensor = fsh_term_tensor(reader, output);
    bool is_output = tensor && tensor->is_output;
    /* C++ may both alias a tensor and add it, which is one output. */
    if (is_output && reader->dialect == FSH_PASTE_CPP && tensor->aliased_input)
        return fsh_term_none(reader);
    if (name)
        fsh_draft_output(reader->draft, name,
                         fsh_term_is(alias, FSH_TERM_TENSOR) ? alias->text : NULL);
    return fsh_term_none(reader);
}

FshTerm *fsh_call_declaration(FshPasteCall *call)
{
    static const FshCallRow calls[] = {
        {"FusionDefinition Fusion FusionGuard make_unique make_shared", begin_fusion},
        {"define_scalar define_constant create Double Float Int oneVal zeroVal trueVal falseVal",
         define_scalar},
        {"binOpIdentity", identity_of},
        {"define_vector", define_vector},
        {"addInput add_input", add_input},
        {"addOutput add_output aliasOutputToInput", add_output},
    };
    return fsh_call_by_name(call, calls, G_N_ELEMENTS(calls));
}
