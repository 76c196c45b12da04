#include "nvfuser/dump/read.h"

#include "base/limits.h"
#include "nvfuser/spelling.h"
#include "nvfuser/syntax/expression.h"

enum { LEAST_FUEL = 100000, FUEL_FOR_EACH_BYTE = 50, MOST_OUTPUTS = 4 };

typedef enum { OUTSIDE, INPUTS, OUTPUTS, BODY } Section;

typedef struct {
    FshDump *dump;
    FshArena *arena;
    FshTreeParser parser;
    Section section;
    FshDumpTensor *tensor; /* whose transforms are being listed */
} Reading;

static const FshMention *mention_at(const FshLexeme *lexeme, bool is_tensor)
{
    const FshMention *mention = lexeme->mention;
    return mention && (mention->name != NULL) == is_tensor ? mention : NULL;
}

/* Most extents come many times over, and are parsed once. */
static void read_extent(Reading *reading, FshDumpAxis *axis)
{
    const FshAxisMention *mention = axis->mention;
    GHashTable *trees = reading->dump->set->trees;
    char *text = fsh_arena_span(reading->arena, mention->extent, mention->extent_end);
    const FshDumpAxis *alike = g_hash_table_lookup(trees, text);
    if (alike) {
        axis->extent = alike->extent;
        axis->expanded = alike->expanded;
        return;
    }
    FshLexemeList lexemes =
        fsh_read_lexemes(reading->arena, &(FshPaste){.kind = FSH_PASTE_DUMP, .text = text});
    FshTreeParser parser = fsh_tree_parser(reading->arena, FSH_PASTE_DUMP, lexemes);
    axis->extent = fsh_tree_expression(&parser);
    if (axis->extent && fsh_tree_takes(&parser, "ex"))
        axis->expanded = fsh_tree_expression(&parser);
    if (axis->extent) {
        g_hash_table_insert(trees, text, axis);
        return;
    }
    /* People shorten a long extent to dots. */
    if (lexemes.count > FSH_MAX_NESTING)
        fsh_draft_stop(reading->dump->draft,
                       "the extent of axis %d cannot be read, or nests more than %d deep",
                       mention->number, FSH_MAX_NESTING);
    axis->extent = fsh_tree_name(&parser, lexemes.items,
                                 fsh_arena_printf(reading->arena, "extent%d", mention->number));
}

static bool are_alike(const FshAxisMention *a, const FshAxisMention *b)
{
    size_t length = (size_t)(a->extent_end - a->parallel);
    return a->kind == b->kind && length == (size_t)(b->extent_end - b->parallel) &&
           memcmp(a->parallel, b->parallel, length) == 0;
}

static FshAxis *take_axis(Reading *reading, const FshAxisMention *mention)
{
    FshDump *dump = reading->dump;
    FshDumpAxis *axis = g_hash_table_lookup(dump->axes_by_number, GINT_TO_POINTER(mention->number));
    if (axis && dump->set->is_tangled && !are_alike(axis->mention, mention))
        fsh_draft_stop(dump->draft, "axis %d is printed in two ways", mention->number);
    if (axis)
        return &axis->axis;
    axis = FSH_NEW(reading->arena, FshDumpAxis);
    g_hash_table_insert(dump->axes_by_number, GINT_TO_POINTER(mention->number), axis);
    dump->set->largest_number = MAX(dump->set->largest_number, mention->number);
    FshParallelType parallel;
    const char *word;
    if (!fsh_mentioned_type(reading->arena, mention, &parallel, &word))
        axis->foreign_type = word;
    axis->mention = mention;
    axis->axis = (FshAxis){.number = mention->number,
                           .kind = mention->kind,
                           .parallel = parallel,
                           .is_rfactor = mention->is_rfactor,
                           .is_warp_padded = mention->is_warp_padded};
    read_extent(reading, axis);
    return &axis->axis;
}

FshDumpTensor *fsh_dump_tensor(const FshDump *dump, const char *name)
{
    return g_hash_table_lookup(dump->tensors_by_name, name);
}

static bool has_same_axes(const FshMention *a, const FshMention *b)
{
    bool is_same = a->axes.count == b->axes.count;
    for (int i = 0; is_same && i < a->axes.count; i++)
        is_same = are_alike(&a->axes.items[i], &b->axes.items[i]);
    return is_same;
}

static FshDumpTensor *take_mentioned(Reading *reading, const FshMention *mention,
                                     FshPosition position)
{
    FshDump *dump = reading->dump;
    FshDumpTensor *tensor = fsh_dump_tensor(dump, mention->name);
    if (tensor && dump->set->is_tangled && !has_same_axes(tensor->mention, mention))
        fsh_draft_stop(dump->draft, "%s is printed in two ways", mention->name);
    if (tensor)
        return tensor;
    tensor = FSH_NEW(reading->arena, FshDumpTensor);
    *tensor = (FshDumpTensor){.mention = mention, .position = position, .dtype = mention->dtype};
    tensor->model = (FshTensor){.name = mention->name,
                                .memory = mention->memory,
                                .compute_at = mention->compute_at,
                                .compute_with = mention->compute_with,
                                .produce_position = mention->produce_position};
    for (int i = 0; i < mention->axes.count; i++)
        FSH_PUSH(reading->arena, tensor->model.loop, take_axis(reading, &mention->axes.items[i]));
    g_hash_table_insert(dump->tensors_by_name, (char *)mention->name, tensor);
    FSH_PUSH(reading->arena, dump->tensors, tensor);
    return tensor;
}

static FshDumpTensor *take_tensor(Reading *reading, const FshLexeme *lexeme)
{
    return take_mentioned(reading, lexeme->mention, lexeme->position);
}

FshTextList fsh_dump_names(FshArena *arena, FshDumpTensorList tensors)
{
    return FSH_COLLECT(FshTextList, arena, tensor, tensors, tensor->model.name);
}

FshDumpTensor *fsh_viewed_tensor(const FshDumpTensor *tensor)
{
    const FshDumpOp *op = tensor->definition;
    bool is_view =
        op && op->operands.count == 1 && op->value->kind == FSH_TREE_CALL &&
        fsh_is_among(fsh_child(op->value, 0)->name,
                     "Set SegmenterSet Permute broadcast squeeze expand reshape view slice");
    /* An operand is defined first, which keeps a forged dump from closing a cycle. */
    return is_view && (!op->operands.items[0]->definition ||
                       op->operands.items[0]->definition->index < op->index)
               ? op->operands.items[0]
               : NULL;
}

const FshTree *fsh_dump_argument(const FshDumpOp *op, const char *keyword)
{
    for (int i = op->value->children.count - 1; i > 0; i--) {
        const FshTree *argument = fsh_child(op->value, i);
        if (keyword && argument->kind == FSH_TREE_KEYWORD && !strcmp(argument->name, keyword))
            return fsh_child(argument, 0);
        if (!keyword && argument->kind == FSH_TREE_LIST)
            return argument;
    }
    return NULL;
}

static const FshLexeme *line_end(const FshLexeme *at)
{
    while ((++at)->indent < 0)
        continue;
    return at;
}

/* The axes mentioned from `at` up to `end` or an arrow. */
static FshAxisList take_axes(Reading *reading, const FshLexeme *at, const FshLexeme *end)
{
    FshAxisList axes = {0};
    for (; at < end && !fsh_lexeme_is(at, "->") && axes.count < FSH_MAX_RANK; at++)
        if (mention_at(at, false))
            FSH_PUSH(reading->arena, axes, take_axis(reading, mention_at(at, false)->axes.items));
    return axes;
}

static const FshLexeme *find_word(const FshLexeme *at, const FshLexeme *end, const char *word)
{
    while (at < end && !fsh_lexeme_is(at, word))
        at++;
    return at;
}

/* An output must be new, which keeps a forged dump from closing a cycle. */
static void read_transform(Reading *reading, const FshLexeme *at, const FshLexeme *end)
{
    const FshLexeme *arrow = find_word(at, end, "->");
    FshAxisList inputs = take_axes(reading, at, arrow);
    FshAxisList outputs = take_axes(reading, arrow + 1, end);
    FshTransformKind kind = fsh_lexeme_is(at, "Merge")    ? FSH_MERGE
                            : fsh_lexeme_is(at, "Resize") ? FSH_RESIZE
                                                          : FSH_SPLIT;
    if (inputs.count != 1 + (kind == FSH_MERGE) || outputs.count != 1 + (kind == FSH_SPLIT))
        return;
    FSH_EACH (input, inputs)
        fsh_dump_axis(input)->is_transformed = true;
    FSH_EACH (output, outputs)
        if (output->definition || fsh_dump_axis(output)->is_transformed)
            return;
    FshDumpTransform *made = FSH_NEW(reading->arena, FshDumpTransform);
    const char *const words[][2] = {[FSH_SPLIT] = {"factor"}, [FSH_RESIZE] = {"by", "and"}};
    for (int i = 0; i < 2 && words[kind][i]; i++) {
        const FshLexeme *word = find_word(at, arrow, words[kind][i]);
        reading->parser.at = word + 1;
        if (word == arrow || !(made->amounts[i] = fsh_tree_expression(&reading->parser)))
            return;
    }
    made->transform = (FshTransform){.kind = kind,
                                     .input_count = inputs.count,
                                     .output_count = outputs.count,
                                     .inputs = {inputs.items[0], FSH_LAST(inputs)},
                                     .outputs = {outputs.items[0], FSH_LAST(outputs)},
                                     .factor_is_inner = !fsh_lexeme_is(at, "Outer")};
    FSH_EACH (output, outputs)
        output->definition = &made->transform;
}

/* Before 2024 the logical domain was the root, or the "rfactor domain" if there was one. */
static void read_domain(Reading *reading, const FshLexeme *at, const FshLexeme *end)
{
    FshTensor *model = &reading->tensor->model;
    FshAxisList axes = take_axes(reading, at, end);
    if (fsh_lexeme_is(at, "allocation")) {
        model->allocation = axes;
        model->has_allocation = true;
    } else if (fsh_is_among(at->text, "root logical rfactor")) {
        model->has_root = reading->tensor->has_domains && !fsh_lexeme_is(at, "root");
        model->logical = axes;
        if (!model->has_root)
            model->root = axes;
        reading->tensor->has_domains = true;
    }
}

static void read_transform_line(Reading *reading, const FshLexeme *at, const FshLexeme *end)
{
    if (fsh_lexeme_is(at + 1, "domain"))
        read_domain(reading, at, end);
    else if (fsh_is_among(at->text, "Split Outer Merge Resize"))
        read_transform(reading, at, end);
    else if (fsh_lexeme_is(at, "contiguity"))
        for (const FshLexeme *flag = at + 2; flag < end; flag++)
            if (fsh_lexeme_is(flag, "f"))
                FSH_PUSH(reading->arena, reading->tensor->gaps, (int)(flag - at - 2));
}

static void read_boundary(Reading *reading, const FshLexeme *at)
{
    FshDump *dump = reading->dump;
    FshDumpInput input = {at->text, .position = at->position};
    const FshLexeme *word = at + 1 + fsh_lexeme_is(at + 1, ",");
    if (word->kind == FSH_LEXEME_NAME && word->indent < 0)
        input.dtype = word->text;
    if (mention_at(at, true)) {
        input.tensor = take_tensor(reading, at);
        input.tensor->dtype = input.dtype ? input.dtype : input.tensor->dtype;
    }
    bool is_scalar = strchr("idfb", *at->text) && g_ascii_isdigit(at->text[1]);
    if (reading->section == OUTPUTS && input.tensor)
        FSH_PUSH(reading->arena, dump->outputs, input.tensor);
    else if (reading->section == INPUTS && (input.tensor || is_scalar))
        FSH_PUSH(reading->arena, dump->inputs, input);
}

/* Yields the start of the next line that is not part of the operation, or NULL if it is none. */
static const FshLexeme *read_op(Reading *reading, const FshLexeme *first)
{
    const FshLexeme *sign = first + 1;
    while (fsh_lexeme_is(sign, ",") && mention_at(sign + 1, true) &&
           sign < first + 2 * MOST_OUTPUTS - 1)
        sign += 2;
    sign += fsh_lexeme_is(sign, ",") || fsh_lexeme_is(sign, ")");
    if (!fsh_lexeme_is(sign, "="))
        return NULL;
    reading->parser.at = sign + 1;
    FshDumpOp op = {.index = reading->dump->ops.count,
                    .value = fsh_tree_expression(&reading->parser)};
    if (!op.value) {
        const FshLexeme *next = line_end(sign);
        while (next->indent > 0)
            next = line_end(next);
        if (next->kind == FSH_LEXEME_END)
            reading->dump->cut = (FshRemark){first->position, first->text};
        else
            fsh_draft_stop(reading->dump->draft, "the definition of %s cannot be read",
                           first->text);
        return next;
    }
    const FshLexeme *end = reading->parser.at;
    /* These order kernels, and have no values. An error message may quote a definition again. */
    if (fsh_is_among(op.value->name, "waitForPriorGrid launchDependentGrid") ||
        take_tensor(reading, first)->definition)
        return line_end(end - 1);
    FshDumpOp *kept = fsh_arena_copy(reading->arena, &op, sizeof op);
    for (const FshLexeme *at = first; at < end; at++) {
        FshDumpTensor *tensor = mention_at(at, true) ? take_tensor(reading, at) : NULL;
        if (tensor && at < sign) {
            tensor->definition = kept;
            tensor->position = first->position;
            FSH_PUSH(reading->arena, kept->outputs, tensor);
        } else if (tensor) {
            tensor->use_count++;
            FSH_PUSH(reading->arena, kept->operands, tensor);
        }
    }
    FSH_PUSH(reading->arena, reading->dump->ops, kept);
    return line_end(end - 1);
}

static const FshLexeme *read_line(Reading *reading, const FshLexeme *at)
{
    const FshLexeme *end = line_end(at);
    const FshLexeme *output = at + fsh_lexeme_is(at, "("); /* several may stand in brackets */
    const FshLexeme *next = mention_at(output, true) ? read_op(reading, output) : NULL;
    if (next) {
        reading->section = BODY;
        return next;
    }
    if (mention_at(at, true) && end->kind != FSH_LEXEME_END && fsh_lexeme_is(end + 1, "domain")) {
        reading->tensor = take_tensor(reading, at);
        if (reading->tensor->has_domains)
            reading->tensor = NULL;
    } else if (at->kind == FSH_LEXEME_NAME && fsh_lexeme_is(at + 1, "=")) {
        reading->parser.at = at + 2;
        const FshTree *value = fsh_tree_expression(&reading->parser);
        if (value)
            g_hash_table_insert(reading->dump->scalars, (char *)at->text, (void *)value);
    } else if (reading->section == INPUTS || reading->section == OUTPUTS) {
        read_boundary(reading, at);
    } else if (reading->tensor) {
        read_transform_line(reading, at, end);
    }
    return end;
}

static Section heading_at(const FshLexeme *at)
{
    if (fsh_lexeme_is(at, "%") && fsh_is_among(at[1].text, "kernel kernel_math"))
        return BODY;
    if (!fsh_is_among(at->text, "Inputs Outputs inputs outputs") || !fsh_lexeme_is(at + 1, ":"))
        return OUTSIDE;
    return g_ascii_toupper(*at->text) == 'I' ? INPUTS : OUTPUTS;
}

static FshDump *new_dump(FshDumpSet *set, size_t bytes)
{
    FshArena *arena = set->draft->arena;
    FshDump dump = {set,
                    set->draft,
                    arena,
                    .tensors_by_name = fsh_arena_table(arena, g_str_hash, g_str_equal),
                    .axes_by_number = fsh_arena_table(arena, NULL, NULL),
                    .scalars = fsh_arena_table(arena, g_str_hash, g_str_equal),
                    .sizes = fsh_arena_table(arena, g_str_hash, g_str_equal),
                    .scalar_names = fsh_arena_table(arena, g_str_hash, g_str_equal),
                    .amounts = fsh_arena_table(arena, g_str_hash, g_str_equal),
                    .fuel = (int)MIN(LEAST_FUEL + FUEL_FOR_EACH_BYTE * bytes, INT32_MAX)};
    return fsh_arena_copy(arena, &dump, sizeof dump);
}

FshDump *fsh_dump_read(FshDumpSet *set, const FshPaste *text)
{
    FshDump *dump = new_dump(set, strlen(text->text));
    FshLexemeList lexemes = fsh_dump_lexemes(dump->arena, text);
    Reading reading = {dump, dump->arena, fsh_tree_parser(dump->arena, FSH_PASTE_DUMP, lexemes),
                       .section = OUTSIDE};
    for (const FshLexeme *at = lexemes.items; at->kind != FSH_LEXEME_END;) {
        Section heading = heading_at(at);
        if (heading != OUTSIDE)
            reading.section = heading;
        dump->draft->position = at->position;
        at = heading == OUTSIDE ? read_line(&reading, at) : line_end(at);
    }
    if (!dump->tensors.count) {
        FshQuoteList quotes = fsh_quoted_tensors(dump->arena, text);
        FSH_EACH (quote, quotes)
            take_mentioned(&reading, quote.mention, quote.position);
    }
    return dump;
}
