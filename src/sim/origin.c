/* Nothing is logged, so memory stays small: each question is answered by replaying the run. */
#include "sim/origin.h"

#include "sim/fault.h"
#include "sim/snapshot.h"
#include "sim/warp.h"

/* A search for the last write before a read. */
typedef struct {
    const FshTouch *read;
    FshPlace place;
    bool is_found;
    FshTouch write;
} Search;
typedef FSH_LIST(Search) SearchList;
typedef FSH_LIST(FshWriteLink *) LinkList;

typedef struct {
    FshArena *arena;
    FshMachine *machine;
    const FshOriginQuery *query;
    FshWriteLink *first;
    LinkList links;
    LinkList level; /* whose reads are wanted */
} Trace;

static bool replay(FshMachine *machine, int64_t first, int64_t last, FshObserver observer,
                   GError **error)
{
    fsh_machine_rewind(machine, first);
    machine->observer = observer;
    return fsh_machine_run_until(machine, last, error) != FSH_MACHINE_FAILED;
}

static void see_element(void *data, const FshBlockState *block, const FshSite *site)
{
    Trace *trace = data;
    if (!site->is_write || site->tensor != trace->query->tensor)
        return;
    FSH_EACH_ACTIVE (lane, block->mask) {
        int64_t at[FSH_MAX_RANK];
        for (int k = 0; fsh_site_coordinates(block, site, lane, k, at); k++) {
            if (memcmp(at, trace->query->coordinates, site->rank * sizeof *at) != 0)
                continue;
            if (!trace->first)
                trace->first = FSH_NEW(trace->arena, FshWriteLink);
            trace->first->write = fsh_describe_touch(block, site, lane, k);
        }
    }
}

/* Registers that hold no tensor: vectors, accumulators and fragments. */
static bool is_staging(const FshBuffer *buffer)
{
    return buffer && buffer->memory == FSH_LOCAL && buffer->rank < 0;
}

/* Each access of the source keeps only its latest. */
static void add_source(FshArena *arena, FshSourceList *sources, FshSource source)
{
    const FshTouch *read = &source.read;
    for (int i = 0; i < sources->count; i++) {
        const FshTouch *known = &sources->items[i].read;
        if (known->buffer != read->buffer)
            continue;
        if (known->moment.time == read->moment.time && known->index == read->index)
            return;
        if (known->access == read->access) {
            source.is_repeated = true;
            sources->items[i] = source;
            return;
        }
    }
    FSH_PUSH(arena, *sources, source);
}

static void add_read(Trace *trace, FshWriteLink *link, const FshBlockState *block,
                     const FshSite *site, FshLaneElement at)
{
    bool is_own = site->tensor == link->write.tensor;
    add_source(trace->arena, &link->sources,
               (FshSource){.read = fsh_describe_touch(block, site, at.lane, at.element),
                           .is_passed_through = is_staging(site->buffer) || is_own});
}

/* The last products of a ragged tile are padding, so the sum's first stands for them all. The read
 * of the accumulator marks the instruction that makes it. */
static void see_mma_operands(Trace *trace, FshWriteLink *link, const FshBlockState *block,
                             const FshSite *site)
{
    const FshTouch *write = &link->write;
    FshLaneElement sum = {write->moment.thread, write->element};
    bool is_mma = site->point->stmt == write->moment.stmt;
    if (site->buffer == write->buffer) {
        FshPlace place = fsh_touched_place(write);
        if (fsh_element_at(block, site, sum.lane, &place) < 0)
            return;
        if (!is_mma && site->is_write)
            link->sources.count = 0;
        else if (is_mma && link->sources.count == 0)
            add_read(trace, link, block, site, sum);
    } else if (is_mma && link->sources.count > 0 &&
               link->sources.items[0].read.moment.time == block->machine->cursor.time) {
        add_read(trace, link, block, site,
                 fsh_first_factor(sum, site->access == &write->moment.stmt->second_source));
    }
    link->accumulates = true;
}

/* Whether a read before the write reaches it through variables, as a reduction's operands do. */
static bool is_carried(const FshSite *site, const FshTouch *write)
{
    const FshTensor *tensor = write->moment.provenance.tensor;
    return write->moment.stmt->kind != FSH_STMT_COPY && tensor &&
           fsh_tensor_has_reduction(tensor) && !is_staging(site->point->stmt->target.buffer) &&
           fsh_are_siblings(fsh_outermost_point(site->point)->tensor, tensor);
}

/* Whether it reads a gather's position into an index that is named before the write. */
static bool is_named_lookup(const FshSite *site, const FshTouch *write)
{
    const FshStmt *stmt = site->point->stmt;
    return stmt->kind == FSH_STMT_LET && site->point->tensor &&
           !is_staging(write->moment.stmt->source.buffer) &&
           site->point->tensor == write->moment.provenance.tensor &&
           fsh_op_has(site->point->tensor->definition, FSH_LOOKS_UP);
}

static void see_operands(Trace *trace, FshWriteLink *link, const FshBlockState *block,
                         const FshSite *site)
{
    const FshTouch *write = &link->write;
    bool is_now = block->machine->cursor.time == write->moment.time;
    const FshTensor *tensor = site->tensor;
    bool is_own_copy = is_now && tensor == write->tensor;
    if (site->is_write) {
        /* What was read so far went into another element. */
        if (!is_now && site->point->stmt == write->moment.stmt)
            link->sources.count = 0;
    } else if (is_named_lookup(site, write)) {
        link->sources.count = 0;
        add_read(trace, link, block, site, (FshLaneElement){write->moment.thread, 0});
    } else if (site->buffer == write->buffer ||
               (fsh_are_siblings(tensor, write->tensor) && !is_own_copy)) {
        link->accumulates |= is_now;
    } else if ((tensor || is_staging(site->buffer)) && (is_now || is_carried(site, write))) {
        int element = is_now && site->width == write->width ? write->element : 0;
        add_read(trace, link, block, site, (FshLaneElement){write->moment.thread, element});
    }
}

static void see_reads(void *data, const FshBlockState *block, const FshSite *site)
{
    Trace *trace = data;
    int64_t time = block->machine->cursor.time;
    FSH_EACH (link, trace->level) {
        const FshMoment *moment = &link->write.moment;
        if (time > moment->time || block->code->kernel != moment->kernel ||
            block->number != moment->block)
            continue;
        if (moment->stmt->kind == FSH_STMT_LOAD_MATRIX) {
            FshLaneElement dealt = {moment->thread, link->write.element};
            if (time == moment->time && !site->is_write)
                add_read(trace, link, block, site, fsh_matrix_source(moment->stmt, dealt));
        } else if (fsh_is_active(block, moment->thread)) {
            (moment->stmt->kind == FSH_STMT_MMA ? see_mma_operands : see_operands)(trace, link,
                                                                                   block, site);
        }
    }
}

static void see_writers(void *data, const FshBlockState *block, const FshSite *site)
{
    SearchList *searches = data;
    for (int i = 0; site->is_write && i < searches->count; i++) {
        Search *search = &searches->items[i];
        if (block->machine->cursor.time >= search->read->moment.time ||
            !fsh_may_touch(block, site, &search->place))
            continue;
        FSH_EACH_ACTIVE (lane, block->mask) {
            int element = fsh_element_at(block, site, lane, &search->place);
            if (element < 0)
                continue;
            search->is_found = true;
            search->write = fsh_describe_touch(block, site, lane, element);
        }
    }
}

static bool find_writers(FshMachine *machine, SearchList searches, GError **error)
{
    int64_t first = INT64_MAX;
    int64_t last = 0;
    FSH_EACH (search, searches) {
        first =
            MIN(first, search.place.buffer->memory == FSH_GLOBAL ? 0 : search.read->moment.time);
        last = MAX(last, search.read->moment.time);
    }
    return searches.count == 0 ||
           replay(machine, first, last, (FshObserver){see_writers, &searches}, error);
}

static bool find_reads(Trace *trace, GError **error)
{
    int64_t first = INT64_MAX;
    int64_t last = 0;
    FSH_EACH (link, trace->level) {
        first = MIN(first, link->write.moment.time);
        last = MAX(last, link->write.moment.time);
    }
    return replay(trace->machine, first, last + 1, (FshObserver){see_reads, trace}, error);
}

static bool is_constant_input(const FshMachine *machine, const FshBuffer *buffer)
{
    return buffer->role == FSH_BUFFER_INPUT && !machine->globals[buffer->id].is_written;
}

/* Replaces the level by the writes that its reads saw. `*room` counts the links still allowed. */
static bool descend(Trace *trace, int *room, GError **error)
{
    SearchList searches = {0};
    FSH_LIST(FshSource *) followed = {0};
    int wanted = 0;
    FSH_EACH (link, trace->level) {
        for (int i = 0; i < link->sources.count; i++) {
            FshSource *source = &link->sources.items[i];
            const FshBuffer *buffer = source->read.buffer;
            source->was_followed = is_constant_input(trace->machine, buffer);
            if (source->was_followed || buffer == link->write.buffer ||
                (!source->is_passed_through && wanted++ >= *room))
                continue;
            source->was_followed = true;
            FSH_PUSH(trace->arena, followed, source);
            FSH_PUSH(trace->arena, searches,
                     (Search){.read = &source->read, .place = fsh_touched_place(&source->read)});
        }
    }
    if (!find_writers(trace->machine, searches, error))
        return false;
    trace->level = (LinkList){0};
    for (int i = 0; i < searches.count; i++) {
        const FshTouch *write = &searches.items[i].write;
        if (!searches.items[i].is_found)
            continue;
        FshWriteLink *link = NULL;
        FSH_EACH (known, trace->links) {
            if (known->write.moment.time == write->moment.time &&
                known->write.index == write->index &&
                known->write.moment.thread == write->moment.thread)
                link = known;
        }
        if (!link) {
            link = FSH_NEW(trace->arena, FshWriteLink);
            link->write = *write;
            FSH_PUSH(trace->arena, trace->level, link);
            FSH_PUSH(trace->arena, trace->links, link);
            *room -= followed.items[i]->is_passed_through ? 0 : 1;
        }
        followed.items[i]->source = link;
    }
    return true;
}

/* Puts in the place of each source that is passed through what was read for it. */
static void gather_sources(FshArena *arena, FshSourceList *sources, const FshWriteLink *link,
                           bool are_repeated)
{
    FSH_EACH (source, link->sources) {
        source.is_repeated |= are_repeated || link->accumulates;
        if (!source.is_passed_through)
            add_source(arena, sources, source);
        else if (source.source)
            gather_sources(arena, sources, source.source, source.is_repeated);
    }
}

static FshMachine *new_unchecked_machine(const FshProgram *program, FshGlobalMemory *memory,
                                         const FshProgress *progress, GError **error)
{
    return fsh_machine_new(program, memory, &(FshSimOptions){.progress = progress}, true, error);
}

bool fsh_trace_origin(FshArena *arena, const FshProgram *program, FshGlobalMemory *memory,
                      const FshProgress *progress, const FshOriginQuery *query,
                      const FshWriteLink **link, GError **error)
{
    g_autoptr(FshMachine) machine = new_unchecked_machine(program, memory, progress, error);
    Trace trace = {.arena = arena, .machine = machine, .query = query};
    if (!machine || !replay(machine, 0, INT64_MAX, (FshObserver){see_element, &trace}, error))
        return false;
    *link = trace.first;
    if (trace.first) {
        FSH_PUSH(arena, trace.level, trace.first);
        FSH_PUSH(arena, trace.links, trace.first);
    }
    for (int room = query->most_links - 1; trace.level.count > 0;) {
        if (!find_reads(&trace, error) || !descend(&trace, &room, error))
            return false;
    }
    FSH_EACH (each, trace.links) {
        FshSourceList sources = {0};
        gather_sources(arena, &sources, each, false);
        each->sources = sources;
    }
    return true;
}

typedef struct {
    FshJudge judge;
    FshWrongValue *wrong;
} Audit;

/* The stores of a reduction or of a runtime function build a value up, so it is judged only when
 * another tensor reads it. */
static bool holds_finished_value(const FshSite *site)
{
    const FshTensor *tensor = site->tensor;
    const FshTensor *computed = fsh_outermost_point(site->point)->tensor;
    if (site->is_write)
        return !fsh_tensor_has_reduction(tensor) && !site->point->caller;
    return computed && !fsh_are_siblings(computed, tensor);
}

static void see_values(void *data, const FshBlockState *block, const FshSite *site)
{
    Audit *audit = data;
    if (audit->wrong->is_found || site->located == 0 || !holds_finished_value(site))
        return;
    int64_t shape[FSH_MAX_RANK];
    fsh_tensor_shape(site->tensor, shape);
    FSH_EACH_ACTIVE (lane, block->mask) {
        int64_t at[FSH_MAX_RANK];
        for (int k = 0; fsh_site_coordinates(block, site, lane, k, at); k++) {
            if (!fsh_is_within(site->rank, shape, at) ||
                audit->judge.admits(audit->judge.data, site->tensor, at,
                                    fsh_site_value(block, site, lane, k)))
                continue;
            audit->wrong->is_found = true;
            audit->wrong->touch = fsh_describe_touch(block, site, lane, k);
            return;
        }
    }
}

static void record_read(void *data, const FshBlockState *block, const FshSite *site)
{
    FshArray *array = site->tensor ? ((FshArray **)data)[site->tensor->id] : NULL;
    if (!array || site->is_write || !holds_finished_value(site))
        return;
    FSH_EACH_ACTIVE (lane, block->mask) {
        int64_t at[FSH_MAX_RANK];
        for (int k = 0; fsh_site_coordinates(block, site, lane, k, at); k++) {
            int64_t place = 0;
            for (int axis = 0; axis < array->rank; axis++)
                place = place * array->shape[axis] + at[axis];
            if (fsh_is_within(array->rank, array->shape, at))
                fsh_value_store(fsh_value_cast(fsh_site_value(block, site, lane, k), array->dtype),
                                (char *)array->data + place * fsh_dtype_bytes(array->dtype));
        }
    }
}

bool fsh_record_values(const FshProgram *program, FshGlobalMemory *memory,
                       const FshProgress *progress, FshArray *const *arrays, GError **error)
{
    g_autoptr(FshMachine) machine = new_unchecked_machine(program, memory, progress, error);
    return machine &&
           replay(machine, 0, INT64_MAX, (FshObserver){record_read, (void *)arrays}, error);
}

static bool is_stray(const FshMachine *machine, const FshTouch *write)
{
    const FshBuffer *buffer = write->buffer;
    if (write->rank >= 0 && fsh_is_within(write->rank, buffer->shape, write->coordinates))
        return buffer->is_whole &&
               fsh_element_index(machine->program, buffer, write->coordinates) != write->index;
    const FshStmt *stmt = write->moment.stmt;
    bool adds_up = fsh_tensor_has_reduction(write->tensor) && stmt == write->moment.call &&
                   stmt->value && stmt->value->kind != FSH_EXPR_CONSTANT;
    return (buffer->is_whole || adds_up) && write->index >= 0 && write->index < buffer->size &&
           fsh_real_of(fsh_stored_value(machine, buffer, write->index, write->moment.thread)) !=
               fsh_real_of(write->value);
}

static void see_strays(void *data, const FshBlockState *block, const FshSite *site)
{
    FshTouch *stray = data;
    if (stray->buffer || !site->is_write || site->tensor != stray->tensor || site->located == 0)
        return;
    FSH_EACH_ACTIVE (lane, block->mask) {
        FshTouch write = fsh_describe_touch(block, site, lane, 0);
        if (is_stray(block->machine, &write)) {
            *stray = write;
            return;
        }
    }
}

bool fsh_find_stray_write(const FshProgram *program, FshGlobalMemory *memory,
                          const FshProgress *progress, const FshTensor *tensor, FshTouch *stray)
{
    *stray = (FshTouch){.tensor = tensor};
    g_autoptr(FshMachine) machine = new_unchecked_machine(program, memory, progress, NULL);
    return machine && replay(machine, 0, INT64_MAX, (FshObserver){see_strays, stray}, NULL) &&
           stray->buffer;
}

bool fsh_find_wrong_value(const FshProgram *program, FshGlobalMemory *memory,
                          const FshProgress *progress, FshJudge judge, FshWrongValue *wrong,
                          GError **error)
{
    *wrong = (FshWrongValue){0};
    g_autoptr(FshMachine) machine = new_unchecked_machine(program, memory, progress, error);
    if (!machine)
        return false;
    Audit audit = {judge, wrong};
    machine->observer = (FshObserver){see_values, &audit};
    FshMachineStatus status = FSH_MACHINE_PAUSED;
    while (status == FSH_MACHINE_PAUSED && !wrong->is_found)
        status = fsh_machine_advance(machine, error);
    if (!wrong->is_found || wrong->touch.is_write)
        return status != FSH_MACHINE_FAILED;

    Search search = {.read = &wrong->touch, .place = fsh_touched_place(&wrong->touch)};
    if (!find_writers(machine, (SearchList){&search, 1, 1}, error))
        return false;
    wrong->has_writer = search.is_found;
    wrong->writer = search.write;
    return true;
}
