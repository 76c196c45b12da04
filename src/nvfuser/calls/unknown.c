/* A call that nothing follows may do anything to what it can reach, unless a table here says that
 * it only looks. So what it is given becomes unknown, and if that is the fusion, the import stops.
 */
#include "nvfuser/calls/unknown.h"

#include "nvfuser/calls/builtin.h"
#include "nvfuser/calls/operation.h"
#include "nvfuser/calls/scheduling.h"
#include "nvfuser/source/pasted_fusion.h"

/* They know nothing of fusions, and change neither lists nor variables. */
static const char pure_libraries[] =
    "torch at c10 np numpy math testing pytest os sys time gc logging logger warnings F nn "
    "functional thunder itertools Analysis";

/* nvFuser's classes that study a fusion. What they yield belongs to the library `Analysis`. */
static const char analyses[] =
    "IdModel ComputeAtMap ComputeAtLogicalDomainMap PairwiseLogicalDomainMap ExactLogicalDomainMap "
    "ExpressionEvaluator PrecomputedValues KernelExecutor FusionExecutor FusionExecutorCache "
    "SchedulerRuntimeInfo DependencyCheck StmtSort InputsOf IterVisitor SchedulerEntry Schedule "
    "ContiguousInnerDimensionsMapper ConcretizedBroadcastDomains ThreadPredicateMap "
    "ParallelDimensionMap ValGraphBFS IRBFS BestEffortReplay ContigIDs MaxPosCalculator "
    "IrGraphGenerator IrTransformPrinter PointwiseDomainMap TransposeDomainMap "
    "ValGraphStmtSort IterDomainGraph DomainMap DynamicTransformConcretizationInfo ExprGroupPath "
    "ContigIDGroups ResizeExclusivityInfo IdModelTester FusionInfo FusionInfoGuard SyncMap "
    "PaddedParallelDimensions LoopPromotionMapBuilder LRUCache compute_heuristics";

static const char observers[] =
    "print toString toInlineString toDelimitedString str repr format type id name hash sameAs as "
    "isA void printMath printKernel printTransforms print_math print_kernel print_transforms "
    "repro_script_for last_repro_script uses definition fusion container evaluate value extent "
    "axis nDims shape inputs outputs input output in out exprs vals allTvs allIDs dtype domain "
    "size "
    "ca_pos produce_pos contiguity SetUp TearDown maybeClearAllocator clearL2Cache captureStdout "
    "cudaDeviceSynchronize dataTypeSizeByte dataTypeSizeBit persistentBuffers "
    "persistentBufferSizeBit simplifyExpr findAliases bankConflictInfo getBankConflictInfo "
    "getInitialInfo getAllExprGroupsBetween bindInputs cloneWithoutRFactor filterByType "
    "consumerValsOf producerValsOf "
    "getLoopPromotion getExprsBetween can_schedule find_compatible_schedulers compute_heuristics "
    "getDependenciesTo getAllDivisibleSplits buildPermissiveResizeGraph disjointLogicalSets "
    "domainReorderAsLogicalMap collectPaddedParallelDims metadataOf numExprs atMatmul "
    "registeredExactMappings allStatements getAttrExpr getItemExpr getSmallestIndexTypeOfArguments "
    "resetPeakMemoryStats launch_generate_random_numbers_kernel";
static const char checking_verbs[] = "assert expect check validate verify";
/* Of a method, or of a function in one of nvFuser's namespaces. */
static const char observing_verbs[] = "get is has to can find compare";
/* They only keep or look up what they are given. */
static const char container_methods[] = "push_back emplace_back emplace insert append at count";

/* With the steps, the verbs by which nvFuser's IR changes. */
static const char changing_verbs[] =
    "set add remove replace clear commit promote apply schedule compute inline mutate concretize "
    "cancel propagate resize update resolve convert partition manage register alias swizzle warp "
    "runPass";
static const char lookalikes[] = "set add addVal addExpr computeHeuristics compute_heuristics";

/* `getFoo` and `get_foo`, but not `getaway`. */
static bool begins_with(const char *name, const char *verbs)
{
    g_autofree char *verb = g_strndup(name, strspn(name, "abcdefghijklmnopqrstuvwxyz"));
    return fsh_is_among(verb, verbs) || fsh_is_among(name, verbs);
}

bool fsh_is_change(const char *name)
{
    return fsh_is_step(name) ||
           (begins_with(name, changing_verbs) && !fsh_is_among(name, lookalikes));
}

static const char *library_of(const FshPasteCall *call)
{
    const char *class =
        fsh_is_among(call->name, "make_unique make_shared") ? call->type : call->name;
    if (fsh_is_among(class, analyses) || fsh_is_among(call->qualifier, analyses))
        return "Analysis";
    return call->self && call->self->library ? call->self->library : "";
}

static bool only_looks(const FshPasteCall *call)
{
    if (fsh_is_builtin(call) || fsh_is_among(call->name, observers))
        return true;
    /* On PyTorch's tensors, or on unknowns, an operation is only as unknown as they are. */
    if (!call->self && fsh_reader_is_cpp(call->reader) &&
        fsh_find_operation(call, &(FshOperationRow){0}))
        return true;
    if (begins_with(call->name, checking_verbs) && !strstr(call->name, "And") &&
        !strstr(call->name, "_and_"))
        return true;
    return call->self && begins_with(call->name, observing_verbs) &&
           (call->self->fusion || g_str_has_suffix(call->qualifier, "_utils") ||
            g_str_has_suffix(call->qualifier, "_tools") || call->self->kind == FSH_TERM_STRING ||
            call->self->is_typed || call->self->kind == FSH_TERM_SCALAR);
}

static bool is_part_of_fusion(const FshTerm *term)
{
    return term && (term->kind == FSH_TERM_TENSOR || term->kind == FSH_TERM_AXIS ||
                    term->kind == FSH_TERM_OPERATION);
}

/* Whatever else has stopped the import, the user wants to know of every operation that fsh lacks.
 */
static bool is_operation(const FshPasteCall *call)
{
    const FshCallSite *site = call->arguments.site;
    if (!fsh_reader_is_cpp(call->reader))
        return !strcmp(call->qualifier, "ops");
    const FshTerm *first = fsh_call_argument(call, 0, "");
    return !call->self && site && !site->is_discarded && first && first->fusion &&
           !fsh_term_is_fusion(first) && !first->reason;
}

static void stop_at(FshPasteCall *call, FshTerm *result)
{
    FshReader *reader = call->reader;
    bool is_qualified = fsh_is_among(call->qualifier, "ops sched");
    FshTerm *spread = call->arguments.site ? call->arguments.site->unknown_spread : NULL;
    FshTerm *open = spread || !fsh_is_step(call->name) ? spread : call->self;
    if (fsh_is_step(call->name) || (is_part_of_fusion(call->self) && fsh_is_change(call->name)))
        fsh_resume_fusion(reader);
    if (open && open->kind == FSH_TERM_UNKNOWN && !reader->has_run &&
        !fsh_reader_needs(reader, open))
        return;
    g_autofree char *text =
        g_strdup_printf("`%s%s%s` is not supported", is_qualified ? call->qualifier : "",
                        is_qualified ? "." : "", call->name);
    if (is_operation(call) && !fsh_reader_is_idle(reader))
        fsh_draft_stop(reader->draft, "%s", text);
    else
        fsh_reader_stop(reader, "%s%s", text,
                        fsh_is_change(call->name) || is_qualified ? ""
                                                                  : ", and may change the fusion");
    result->reason = reader->has_run ? result->reason : NULL;
}

/* A C++ function needs no argument to reach the current fusion, but then it is not called for its
 * result. */
static bool touches_fusion(const FshPasteCall *call, const FshPastedFusion *subject,
                           const char *library)
{
    FshReader *reader = call->reader;
    const FshCallSite *site = call->arguments.site;
    if (subject && !fsh_fusion_is_present(reader, subject))
        return false;
    bool is_analysis = !strcmp(library, "Analysis");
    if (fsh_is_among(library, pure_libraries) && !is_analysis)
        return false;
    bool is_vague = call->self && fsh_term_is_open(call->self);
    if (fsh_is_step(call->name) && is_vague && reader->has_begun &&
        (!fsh_is_among(call->name, "split flatten backward") ||
         (!is_analysis && (subject || fsh_reader_is_cpp(reader)))))
        return true;
    if (is_analysis)
        return false;
    /* What was got from the fusion is a part of it, or a report on it. */
    if (only_looks(call) || reader->is_checking ||
        (is_vague && call->self->kind == FSH_TERM_UNKNOWN && !call->self->is_holder &&
         (call->self->fusion || fsh_is_among(call->name, container_methods) ||
          begins_with(call->name, observing_verbs))))
        return subject && call->self && fsh_is_change(call->name);
    if (!strcmp(library, "std") || fsh_term_is(call->self, FSH_TERM_LIST))
        return false;
    if (subject || (!call->self && fsh_is_among(call->name, "exec eval globals locals vars")))
        return true;
    const FshPastedFusion *current = reader->guard ? reader->guard : reader->followed;
    bool is_free =
        !call->self || (site && site->callee && fsh_lexeme_is(site->callee->lexeme - 1, "::"));
    return fsh_reader_is_cpp(reader) && is_free && site && site->is_discarded &&
           (reader->guard || reader->has_begun) && fsh_fusion_is_present(reader, current);
}

static void spoil_arguments(FshPasteCall *call, FshTerm *cause)
{
    FshReader *reader = call->reader;
    const FshCallSite *site = call->arguments.site;
    for (int i = 0; i < call->arguments.values.count; i++) {
        FshLvalue lvalue = fsh_argument_lvalue(&call->arguments, i);
        /* An assertion may have results, but it is trusted to leave the fusion and its inputs
         * alone. */
        FshTerm *value = call->arguments.values.items[i];
        if (reader->is_checking &&
            (value->kind == FSH_TERM_ARRAY || fsh_term_fusion(reader, value)))
            continue;
        if (fsh_reader_is_cpp(reader) && lvalue.holder)
            fsh_spoil_lvalue(reader, lvalue, cause);
        else
            fsh_spoil(reader, value, cause);
    }
    if (reader->is_checking && fsh_term_fusion(reader, call->self))
        return;
    if (site && site->receiver.holder && fsh_reader_is_cpp(reader) &&
        !is_part_of_fusion(call->self))
        fsh_spoil_lvalue(reader, site->receiver, cause);
    else if (call->self)
        fsh_spoil(reader, call->self, cause);
}

FshTerm *fsh_call_unknown(FshPasteCall *call)
{
    FshReader *reader = call->reader;
    const char *library = library_of(call);
    bool is_pure = fsh_is_among(library, pure_libraries) && strcmp(call->name, "shuffle") != 0;
    FshTerm *cause = fsh_term_unknown(reader, "`%s` is not followed", call->name);
    if (!is_pure && fsh_run_definitions(call))
        return cause;
    FshPastedFusion *subject = fsh_call_subject(call);
    bool is_lookup =
        fsh_term_is(call->self, FSH_TERM_UNKNOWN) && fsh_is_among(call->name, "at count");
    bool is_harmless = is_pure || is_lookup || only_looks(call);
    bool is_derived = is_harmless || fsh_term_is(call->self, FSH_TERM_UNKNOWN);

    FshTermList given = FSH_COPY_LIST(reader->arena, FSH_TERMS(is_derived ? NULL : cause));
    if (call->self && call->self->kind != FSH_TERM_WORD)
        FSH_PUSH(reader->arena, given, call->self);
    FSH_PUSH_ALL(reader->arena, given, call->arguments.values);
    FshTerm *result = fsh_term_unknown_from(reader, given, "%s", cause->reason);
    result->library = *library ? library : NULL;
    result->fusion = cause->fusion = subject;
    bool is_view = !strcmp(library, "torch") && fsh_term_is(call->self, FSH_TERM_UNKNOWN);
    if (is_pure)
        result->sources =
            is_view ? FSH_COPY_LIST(reader->arena, call->self->sources) : (FshTermList){0};
    if (is_view && g_str_has_suffix(call->name, "_"))
        fsh_spoil(reader, call->self, cause);

    if (touches_fusion(call, subject, library))
        stop_at(call, result);
    if (fsh_term_is(call->self, FSH_TERM_UNKNOWN) && !call->self->fusion)
        call->self->fusion = subject;
    /* An idle reader has no tensors, so it does not see which of the fusion's calls it follows. */
    if (subject && fsh_reader_is_idle(reader) && !fsh_term_is(call->self, FSH_TERM_LIST) &&
        strcmp(library, "std") != 0)
        return result;
    if (!is_harmless ||
        (fsh_term_is(call->self, FSH_TERM_LIST) && !fsh_is_among(call->name, observers)))
        spoil_arguments(call, cause);
    else
        FSH_EACH (value, call->arguments.values)
            if (value->kind == FSH_TERM_FUNCTION && strcmp(library, "testing") != 0)
                fsh_spoil(reader, value, cause);
    return result;
}
