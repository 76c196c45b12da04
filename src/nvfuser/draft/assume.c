#include "nvfuser/draft/assume.h"

#include "lang/text.h"
#include "nvfuser/draft/guess.h"
#include "nvfuser/spelling.h"

/* A note that begins so is an assumption. */
static const char opening[] = "assumed ";

void fsh_draft_assume(FshDraft *draft, const char *format, ...)
{
    FSH_FORMATTED(phrase, format);
    fsh_draft_note(draft, "%s%s", opening, phrase);
}

void fsh_draft_assume_values(FshDraft *draft, const char *input)
{
    fsh_draft_note(draft, "the values that the paste gives %s are not followed, so they are random",
                   input);
    fsh_draft_try(draft, "assume %s", input);
}

/* Each can be a probability or an epsilon, and none is a number that hides a fault, as 1 does. */
static double assumed_real(const FshFusion *fusion)
{
    static const double reals[] = {0.37, 0.61, 0.23, 0.79, 0.13, 0.43, 0.89, 0.29};
    size_t count = 0;
    FSH_EACH (input, fusion->inputs)
        count += input.scalar && fsh_dtype_is_real(input.scalar->value.dtype);
    return reals[count % G_N_ELEMENTS(reals)];
}

bool fsh_draft_assumed_scalar(FshDraft *draft, const char *name, FshDType dtype, FshValue *value)
{
    bool is_integer = dtype == FSH_I32 || dtype == FSH_I64;
    *value = is_integer ? (FshValue){FSH_I64, .integer = fsh_guess_integer(draft, name)}
                        : FSH_REAL(assumed_real(fsh_draft_fusion(draft)));
    *value = fsh_value_cast(*value, dtype);
    const char *text = fsh_spell_number(draft->arena, *value);
    if (!fsh_draft_define(draft, "input %s %s=%s", name, fsh_dtype_name(dtype), text))
        return false;
    if (is_integer)
        return true;
    fsh_draft_note(draft, "%s is given no value; assumed %s", name, text);
    return fsh_draft_try(draft, "assume %s", name);
}

void fsh_draft_write_assumptions(FshDraft *draft, FshTextList symbols)
{
    FshTextList words = FSH_COPY_LIST(draft->arena, symbols);
    FSH_EACH (note, draft->import.notes)
        if (g_str_has_prefix(note.text, opening))
            FSH_PUSH(
                draft->arena, words,
                fsh_arena_adopt(draft->arena, fsh_quote_word(note.text + strlen(opening)), g_free));
    if (words.count)
        fsh_draft_try(draft, "assume %s", fsh_join(draft->arena, words, " "));
}
