/* A program as one CUDA translation unit: helpers, device functions, then kernels.
 *
 * Each body is printed before its heading, and the helpers last of all, because only the bodies
 * tell which pointers are const and which helpers are needed. */
#include "kernel/print.h"

#include "kernel/print_helpers.h"
#include "kernel/print_line.h"
#include "kernel/print_stmt.h"
#include "kernel/provenance.h"

typedef struct {
    const char *declaration;
    const char *meaning;
} Parameter;
typedef FSH_LIST(Parameter) Parameters;

static FshPrintedLines take_lines(FshPrinter *printer)
{
    FshPrintedLines lines = printer->lines;
    printer->lines = (FshPrintedLines){0};
    return lines;
}

static void append_lines(FshPrinter *printer, FshPrintedLines lines)
{
    FSH_PUSH_ALL(printer->arena, printer->lines, lines);
}

/* Returns the body's lines, without adding them. */
static FshPrintedLines print_body(FshPrinter *printer, FshBlock body)
{
    FshPrintedLines before = take_lines(printer);
    fsh_put_block(printer, body);
    fsh_put_lines(printer, "}\n\n");
    FshPrintedLines lines = take_lines(printer);
    printer->lines = before;
    return lines;
}

static void put_comment_line(FshPrinter *printer, const char *text)
{
    fsh_put(printer, "// ");
    fsh_put_remark(printer, text);
    fsh_end_line(printer, NULL);
}

static const char *pointer_text(FshPrinter *printer, const FshBuffer *buffer, bool is_restricted)
{
    return fsh_arena_printf(
        printer->arena, "%s%s%s *%s%s", printer->uses[buffer->id].is_written ? "" : "const ",
        buffer->is_volatile ? "volatile " : "", fsh_type_text(printer, buffer->dtype),
        is_restricted ? "__restrict__ " : "", buffer->name);
}

static void put_function(FshPrinter *printer, const FshFunction *function)
{
    FshPrintedLines body = print_body(printer, function->body);
    const char *separator = "";
    if (function->comment)
        put_comment_line(printer, function->comment);
    fsh_put_format(printer, "__device__ __forceinline__ %s %s(",
                   function->has_result ? fsh_type_text(printer, function->result) : "void",
                   function->name);
    FSH_EACH (parameter, function->parameters) {
        fsh_put_format(printer, "%s%s %s%s", separator, fsh_type_text(printer, parameter->dtype),
                       parameter->is_mutable ? "&" : "", parameter->name);
        separator = ", ";
    }
    FSH_EACH (buffer, function->buffers) {
        fsh_put_format(printer, "%s%s", separator, pointer_text(printer, buffer, false));
        separator = ", ";
    }
    fsh_put_lines(printer, ") {\n");
    append_lines(printer, body);
}

static const char *buffer_meaning(FshArena *arena, const FshBuffer *buffer)
{
    static const char *const roles[] = {
        [FSH_BUFFER_INPUT] = "input",
        [FSH_BUFFER_OUTPUT] = "output",
        [FSH_BUFFER_INTERMEDIATE] = "intermediate",
        [FSH_BUFFER_SCRATCH] = "scratch",
        [FSH_BUFFER_COUNTER] = "counter: zero it before each launch",
    };
    const char *text = roles[buffer->role];
    if (buffer->meaning)
        text = fsh_arena_printf(arena, "%s %s", text, buffer->meaning);
    if (buffer->storage)
        text = fsh_arena_printf(arena, "%s, the same memory as %s", text, buffer->storage->name);
    return text;
}

static Parameters kernel_parameters(FshPrinter *printer, const FshKernel *kernel)
{
    FshArena *arena = printer->arena;
    g_autoptr(GHashTable) lent = g_hash_table_new(NULL, NULL);
    FSH_EACH (buffer, kernel->globals)
        for (FshBuffer *storage = buffer->storage; storage; storage = storage->storage)
            g_hash_table_add(lent, storage);

    Parameters parameters = {0};
    FSH_EACH (buffer, kernel->globals) {
        /* Under __restrict__ the compiler may carry a value across a barrier, so a buffer through
         * which threads could talk to each other goes without. */
        FshBufferUse use = printer->uses[buffer->id];
        bool is_restricted = !(use.is_read && use.is_written) && !buffer->is_volatile &&
                             !buffer->storage && !g_hash_table_contains(lent, buffer);
        FSH_PUSH(arena, parameters,
                 (Parameter){pointer_text(printer, buffer, is_restricted),
                             buffer_meaning(arena, buffer)});
    }
    FSH_EACH (argument, kernel->arguments) {
        const char *type = fsh_type_text(printer, argument->dtype);
        FSH_PUSH(
            arena, parameters,
            (Parameter){fsh_arena_printf(arena, "%s %s", type, argument->name), argument->meaning});
    }
    return parameters;
}

static void put_parameters(FshPrinter *printer, Parameters parameters)
{
    int width = 0;
    if (parameters.count > 0)
        fsh_end_line(printer, NULL);
    FSH_EACH (parameter, parameters)
        width = MAX(width, (int)strlen(parameter.declaration));
    for (int i = 0; i < parameters.count; i++) {
        Parameter parameter = parameters.items[i];
        fsh_put_format(printer, "    %s%s", parameter.declaration,
                       i + 1 < parameters.count ? "," : ")");
        if (parameter.meaning) {
            fsh_put_format(printer, "%*s // ", width - (int)strlen(parameter.declaration), "");
            fsh_put_remark(printer, parameter.meaning);
        }
        fsh_end_line(printer, NULL);
    }
    fsh_put_lines(printer, parameters.count > 0 ? "{\n" : ") {\n");
}

static const char *formulas_text(FshArena *arena, const FshKernel *kernel, FshParallelType first)
{
    const char *const *formulas = &kernel->dim_formulas[first];
    return fsh_arena_printf(arena, "(%s, %s, %s)", formulas[0] ? formulas[0] : "1",
                            formulas[1] ? formulas[1] : "1", formulas[2] ? formulas[2] : "1");
}

static void put_launch_comment(FshPrinter *printer, const FshKernel *kernel)
{
    FshArena *arena = printer->arena;
    put_comment_line(
        printer, fsh_arena_printf(arena, "Launch%s with grid %s and block %s%s.",
                                  kernel->is_cooperative ? " cooperatively" : "",
                                  formulas_text(arena, kernel, FSH_BIDX),
                                  formulas_text(arena, kernel, FSH_TIDX),
                                  kernel->shared.count > 0 ? ", and dynamic shared memory" : ""));
    FSH_EACH (requirement, kernel->requirements)
        put_comment_line(printer, fsh_arena_printf(arena, "Requires: %s.", requirement.condition));
}

static void put_shared_buffer(FshPrinter *printer, const FshBuffer *buffer, bool is_placed)
{
    const char *type = fsh_type_text(printer, buffer->dtype);
    if (!is_placed)
        fsh_put_format(printer, "__shared__ %s %s[%" PRId64 "];", type, buffer->name, buffer->size);
    else
        fsh_put_format(
            printer, "%s *const %s = (%s *)&shared_memory[%s];", type, buffer->name, type,
            buffer->offset_argument ? buffer->offset_argument->name
                                    : fsh_arena_printf(printer->arena, "%" PRId64, buffer->offset));
    fsh_end_line(printer, NULL);
}

static void put_shared_buffers(FshPrinter *printer, const FshKernel *kernel)
{
    if (kernel->shared.count == 0)
        return;
    bool is_placed =
        FSH_ALL(buffer, kernel->shared, (kernel->shared_bytes > 0 || buffer->size == 0));
    printer->depth++;
    if (is_placed)
        fsh_put_lines(printer, "extern __shared__ __align__(16) char shared_memory[];\n");
    FSH_EACH (buffer, kernel->shared)
        put_shared_buffer(printer, buffer, is_placed);
    fsh_end_line(printer, NULL);
    printer->depth--;
}

static void put_kernel(FshPrinter *printer, const FshKernel *kernel)
{
    FSH_EACH (buffer, kernel->globals)
        printer->uses[buffer->id] = (FshBufferUse){.is_written = false};
    FshPrintedLines body = print_body(printer, kernel->body);
    /* Tasks hide their accesses, and an empty output has none. */
    FSH_EACH (buffer, kernel->globals)
        if (buffer->role != FSH_BUFFER_INPUT && !printer->uses[buffer->id].is_read)
            printer->uses[buffer->id].is_written = true;

    put_launch_comment(printer, kernel);
    fsh_put(printer, "extern \"C\" __global__ void ");
    if (kernel->fixed_threads > 0)
        fsh_put_format(printer, "__launch_bounds__(%" PRId64 ") ", kernel->fixed_threads);
    fsh_put_format(printer, "%s(", kernel->name);
    put_parameters(printer, kernel_parameters(printer, kernel));
    for (FshParallelType type = FSH_TIDX; kernel->promises_block && type <= FSH_TIDZ; type++) {
        if (kernel->dims[type] == 1)
            continue;
        fsh_put_format(printer, "    __builtin_assume(threadIdx.%c < %" PRId64 ");",
                       "xyz"[type - FSH_TIDX], kernel -> dims[type]);
        fsh_end_line(printer, NULL);
    }
    put_shared_buffers(printer, kernel);
    append_lines(printer, body);
}

static const FshListing *make_listing(FshArena *arena, FshPrintedLines lines)
{
    FshListing *listing = FSH_NEW(arena, FshListing);
    g_autoptr(GString) text = g_string_new(NULL);
    FSH_EACH (line, lines) {
        FSH_PUSH(arena, listing->lines, line.text);
        FSH_PUSH(arena, listing->statements, line.statement);
        FshSourcePosition position = {listing->lines.count, (int)strspn(line.text, " ") + 1};
        if (line.statement)
            ((FshStmt *)line.statement)->position = position;
        if (line.declaration)
            ((FshStmt *)line.declaration)->position = position;
        g_string_append(text, line.text);
        g_string_append_c(text, '\n');
    }
    listing->text = fsh_arena_strdup(arena, text->str);
    return listing;
}

const FshListing *fsh_print_program(FshArena *arena, const FshProgram *program)
{
    if (program->provenance->listing)
        return program->provenance->listing;
    g_autoptr(GString) line = g_string_new(NULL);
    FshPrinter printer = {.arena = arena,
                          .line = line,
                          .abridges = !program->has_named_indices,
                          .uses = FSH_NEW_ARRAY(arena, FshBufferUse, program->buffers.count)};
    FSH_EACH (function, program->functions)
        put_function(&printer, function);
    FSH_EACH (kernel, program->kernels)
        put_kernel(&printer, kernel);

    FshPrintedLines code = take_lines(&printer);
    if (code.count > 0)
        code.count--; /* the empty line after the last kernel */
    fsh_put_needed_helpers(&printer);
    append_lines(&printer, code);
    return make_listing(arena, printer.lines);
}
