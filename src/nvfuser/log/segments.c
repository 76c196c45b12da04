/* With `segmented_fusion`, the log lists its segments, and a kernel's name and a launch say whose
 * they are. A dump does not: it is the segment's whose inputs it has and whose outputs it defines.
 * Without that list, each dump of new outputs is a segment. */
#include "nvfuser/log/segments.h"

#include "nvfuser/log/cuda_text.h"

typedef struct {
    FshArena *arena;
    const FshLog *log;
    FshLogSegmentList segments;
    GHashTable *producers; /* a tensor's name -> the segment that has it as an output */
    GHashTable *by_group;
    const FshPrint *lost;
    bool is_listed;
} Finding;

const FshPrint *fsh_segment_print(const FshLogSegment *segment)
{
    return segment->schedule ? segment->schedule : segment->math ? segment->math : segment->listing;
}

FshTextList fsh_segment_outputs(const FshLogSegment *segment)
{
    const FshPrint *print = segment->math      ? segment->math
                            : segment->listing ? segment->listing
                                               : segment->schedule;
    return print ? print->outputs : (FshTextList){0};
}

bool fsh_is_tensor_name(const char *printed)
{
    return *printed == 'T';
}

FshTextList fsh_segment_scalars(FshArena *arena, const FshLogSegment *segment)
{
    const FshPrint *print = fsh_segment_print(segment);
    FshTextList names = FSH_SELECT(arena, name, print->inputs, !fsh_is_tensor_name(name));
    return print != segment->listing || names.count == 1 ? names : (FshTextList){0};
}

static FshLogSegment *add_segment(Finding *finding, int group)
{
    FshLogSegment *segment = FSH_NEW(finding->arena, FshLogSegment);
    segment->group = group;
    FSH_PUSH(finding->arena, finding->segments, segment);
    return segment;
}

static void add_outputs(Finding *finding, FshLogSegment *segment, FshTextList names)
{
    FSH_EACH (name, names)
        if (fsh_is_tensor_name(name))
            g_hash_table_insert(finding->producers, (char *)name, segment);
}

static GHashTable *set_of(FshTextList names)
{
    GHashTable *set = g_hash_table_new(g_str_hash, g_str_equal);
    FSH_EACH (name, names)
        g_hash_table_add(set, (char *)name);
    return set;
}

static bool has_tensors(GHashTable *set, FshTextList names)
{
    return FSH_ALL(name, names, !fsh_is_tensor_name(name) || g_hash_table_contains(set, name));
}

static bool has_boundary(const Finding *finding, const FshLogSegment *segment,
                         const FshPrint *print, GHashTable *inputs)
{
    FshTextList own = fsh_segment_print(segment)->inputs;
    return own.count == print->inputs.count && has_tensors(inputs, own) &&
           fsh_segment_outputs(segment).count == print->outputs.count &&
           FSH_ALL(name, print->outputs,
                   !finding->is_listed || g_hash_table_contains(inputs, name) ||
                       !g_hash_table_contains(finding->producers, name) ||
                       g_hash_table_lookup(finding->producers, name) == segment);
}

/* A segment may compute another's output again, and a scheduler may replace all of its own. */
static FshLogSegment *owner_of(const Finding *finding, const FshPrint *print)
{
    g_autoptr(GHashTable) inputs = set_of(print->inputs);
    FshTextList names = FSH_COPY_LIST(finding->arena, print->outputs);
    FSH_PUSH_ALL(finding->arena, names, print->defined);
    g_autoptr(GHashTable) known = set_of(names);
    const FshLogSegment *tried = NULL;
    FSH_EACH (name, names) {
        FshLogSegment *segment = g_hash_table_lookup(finding->producers, name);
        if (segment && segment != tried && has_tensors(known, fsh_segment_outputs(segment)) &&
            has_boundary(finding, segment, print, inputs))
            return segment;
        tried = segment ? segment : tried;
    }
    if (!finding->is_listed || finding->lost || print->kind != FSH_PRINTS_SCHEDULE)
        return NULL;
    FshLogSegmentList fitting = FSH_SELECT(finding->arena, segment, finding->segments,
                                           !segment->is_aten && !segment->schedule &&
                                               has_boundary(finding, segment, print, inputs));
    return fitting.count == 1 ? fitting.items[0] : NULL;
}

/* Of two dumps of one kind the later is the kernel's. With no sign of a kernel, they are what
 * somebody printed before and after a change, and each can be asked for. */
static void place_print(Finding *finding, const FshPrint *print)
{
    FshLogSegment *segment = owner_of(finding, print);
    bool is_schedule = print->kind == FSH_PRINTS_SCHEDULE;
    bool is_kept_apart = !finding->is_listed && !finding->log->kernels.count && segment &&
                         (!is_schedule || segment->schedule);
    if (finding->is_listed && !segment) {
        if (is_schedule && finding->segments.count)
            finding->lost = print;
        return;
    }
    if (!segment || is_kept_apart) {
        segment = add_segment(finding, -1);
        if (!is_kept_apart)
            add_outputs(finding, segment, print->outputs);
    }
    *(is_schedule ? &segment->schedule : &segment->math) = print;
}

static bool takes_parameters(const FshLogSegment *segment, GHashTable *parameters)
{
    const FshPrint *print = fsh_segment_print(segment);
    return !segment->kernel && print && has_tensors(parameters, print->inputs) &&
           (!segment->schedule || has_tensors(parameters, print->outputs));
}

static FshLogSegment *segment_for(Finding *finding, const FshPrintedKernel *kernel, int *next)
{
    FshTextList names = fsh_tensor_parameters(finding->arena, kernel->text);
    g_autoptr(GHashTable) parameters = set_of(names);
    FSH_EACH (name, names) {
        FshLogSegment *segment = g_hash_table_lookup(finding->producers, name);
        if (segment && takes_parameters(segment, parameters) &&
            has_tensors(parameters, fsh_segment_print(segment)->outputs))
            return segment;
    }
    for (; *next < finding->segments.count; ++*next)
        if (takes_parameters(finding->segments.items[*next], parameters))
            return finding->segments.items[*next];
    return NULL;
}

static void place_kernels(Finding *finding)
{
    bool has_dumps = finding->segments.count;
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    int next = 0;
    FSH_EACH (kernel, finding->log->kernels) {
        if (!g_hash_table_add(seen, (char *)kernel->name)) /* one without inputs comes twice */
            continue;
        FshLogSegment *segment =
            finding->is_listed && kernel->group >= 0
                ? g_hash_table_lookup(finding->by_group, GINT_TO_POINTER(kernel->group))
            : has_dumps ? segment_for(finding, kernel, &next)
                        : add_segment(finding, -1);
        if (!segment || segment->kernel)
            continue;
        segment->kernel = kernel;
        if (segment->group < 0 && kernel->group >= 0) {
            segment->group = kernel->group;
            g_hash_table_insert(finding->by_group, GINT_TO_POINTER(segment->group), segment);
        }
    }
}

static int printed_at(const FshLogSegment *segment)
{
    return segment->kernel ? segment->kernel->line
                           : fsh_paste_position(&fsh_segment_print(segment)->text, 1, 0).line;
}
FSH_DEFINE_ORDER(by_printing, FshLogSegment *, segment, printed_at(segment))

/* One that names no group is the next kernel's, since one thread compiles them in the order in
 * which they run. Yields the segments in the order of the launches. */
static FshLogSegmentList place_launches(Finding *finding)
{
    FshLogSegmentList in_turn =
        FSH_SELECT(finding->arena, segment, finding->segments,
                   !finding->log->is_tangled &&
                       (segment->schedule || segment->kernel || finding->segments.count == 1));
    if (in_turn.count)
        qsort(in_turn.items, (size_t)in_turn.count, sizeof(FshLogSegment *), by_printing);
    FshLogSegmentList launched = {0};
    FSH_EACH (launch, finding->log->launches) {
        FshLogSegment *segment =
            g_hash_table_lookup(finding->by_group, GINT_TO_POINTER(launch->group));
        if (!segment && launched.count < in_turn.count &&
            (launch->group < 0 || in_turn.items[launched.count]->group < 0))
            segment = in_turn.items[launched.count];
        if (!segment || segment->launch)
            continue;
        segment->launch = launch;
        segment->group = segment->group < 0 ? launch->group : segment->group;
        FSH_PUSH(finding->arena, launched, segment);
    }
    return launched;
}

/* Each comes after the segments that it reads, and as early as `wanted` has it. */
static FshLogSegmentList in_order(const Finding *finding, FshLogSegmentList wanted)
{
    g_autoptr(GHashTable) inputs_done = g_hash_table_new(NULL, NULL);
    FshLogSegmentList ordered = {0};
    FshLogSegmentList stack = {0};
    FSH_EACH (first, wanted) {
        if (!g_hash_table_contains(inputs_done, first))
            FSH_PUSH(finding->arena, stack, first);
        while (stack.count) {
            FshLogSegment *top = FSH_LAST(stack);
            const FshPrint *print = fsh_segment_print(top);
            int done = GPOINTER_TO_INT(g_hash_table_lookup(inputs_done, top));
            g_hash_table_insert(inputs_done, top, GINT_TO_POINTER(done + 1));
            if (!print || done == print->inputs.count) {
                FSH_PUSH(finding->arena, ordered, top);
                stack.count--;
                continue;
            }
            FshLogSegment *producer =
                g_hash_table_lookup(finding->producers, print->inputs.items[done]);
            if (producer && !g_hash_table_contains(inputs_done, producer))
                FSH_PUSH(finding->arena, stack, producer);
        }
    }
    return ordered;
}

/* A schedule may give an output that is read in its own kernel to a new tensor. Later segments
 * still know it by the name of the old one, which the dump defines. */
static void add_renamed_outputs(Finding *finding)
{
    g_autoptr(GHashTable) read = g_hash_table_new(g_str_hash, g_str_equal);
    FSH_EACH (segment, finding->segments)
        FSH_EACH (name, fsh_segment_print(segment)->inputs)
            g_hash_table_add(read, (char *)name);
    FSH_EACH (segment, finding->segments)
        if (segment->schedule && !segment->math)
            FSH_EACH (name, segment->schedule->defined)
                if (g_hash_table_contains(read, name) &&
                    !g_hash_table_contains(finding->producers, name))
                    g_hash_table_insert(finding->producers, (char *)name, segment);
}

/* Dumps alone are one fusion if one reads what another computes, and no two have one output. */
static bool are_one_fusion(const Finding *finding)
{
    bool is_linked = false;
    FSH_EACH (segment, finding->segments) {
        FshTextList outputs = segment->math ? segment->math->outputs : (FshTextList){0};
        if (!fsh_segment_print(segment)->outputs.count ||
            FSH_ANY(name, outputs, g_hash_table_lookup(finding->producers, name) != segment))
            return false;
        FSH_EACH (name, fsh_segment_print(segment)->inputs) {
            const FshLogSegment *producer = g_hash_table_lookup(finding->producers, name);
            is_linked |= producer && producer != segment;
        }
    }
    return is_linked;
}

FshSegmentation fsh_find_segments(FshArena *arena, const FshLog *log)
{
    Finding finding = {arena, log, .producers = fsh_arena_table(arena, g_str_hash, g_str_equal),
                       .by_group = fsh_arena_table(arena, NULL, NULL)};
    FshSegmentation found = {0};
    finding.is_listed = FSH_ANY(print, log->prints, print->kind == FSH_PRINTS_GROUP);
    FSH_EACH (print, log->prints)
        if (print->kind == FSH_PRINTS_GROUP) {
            FshLogSegment *segment = add_segment(&finding, print->group);
            segment->listing = print;
            segment->is_aten = !strcmp(print->scheduler, "expr_eval");
            add_outputs(&finding, segment, print->outputs);
            g_hash_table_insert(finding.by_group, GINT_TO_POINTER(print->group), segment);
        } else if (print->kind == FSH_PRINTS_WHOLE) {
            found.whole = print;
        } else {
            place_print(&finding, print);
        }
    if (!finding.segments.count && found.whole)
        place_print(&finding, found.whole);
    if (!finding.is_listed) {
        found.whole = NULL;
        add_renamed_outputs(&finding);
    }
    found.lost = finding.lost;
    place_kernels(&finding);
    /* nvFuser prints a schedule for each segment that it compiles. */
    if (!finding.is_listed && !log->exception.text &&
        FSH_ANY(segment, finding.segments, segment->schedule && segment->math))
        FSH_EACH (segment, finding.segments)
            segment->is_aten = !segment->schedule && !segment->kernel;
    FshLogSegmentList wanted = place_launches(&finding);
    bool is_one = finding.is_listed || wanted.count > 1 ||
                  FSH_SUM(int, segment, finding.segments, segment->kernel != NULL) > 1;
    if (!is_one && finding.segments.count > 1 && !are_one_fusion(&finding)) {
        FshLogSegment *chosen = FSH_FIND(segment, finding.segments, segment->kernel);
        FSH_PUSH(arena, found.segments, chosen ? chosen : finding.segments.items[0]);
        found.segments.items[0]->is_aten = false;
        found.dumps_left = finding.segments.count - 1;
        return found;
    }
    FSH_PUSH_ALL(arena, wanted, finding.segments);
    found.segments = in_order(&finding, wanted);
    return found;
}
