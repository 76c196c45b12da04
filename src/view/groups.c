/* A graph's groups of axes and of transforms, with its cycles and self-mappings. */
#include "base/marks.h"
#include "idmodel/anomalies.h"
#include "idmodel/parallel_types.h"
#include "idmodel/proof_text.h"
#include "ir/notation.h"
#include "view/model.h"
#include "view/model_words.h"
#include "view/table.h"

enum { MOST_NAMES_SHOWN = 7, MOST_EXTENTS_SHOWN = 3, MOST_TRANSFORM_ROWS = 8, MOST_WARNINGS = 3 };

typedef struct {
    FshReply *reply;
    FshArena *arena;
    const FshIdModel *model;
    const FshGroupsQuery *query;
    const FshValGraph *graph;
    bool is_loop;
    FshIntList groups;
    FshTransformList transforms; /* one of each group */
    FshSelfMappingList self_mappings;
    FshCycleList cycles;
} Listing;

static void select_tensor(Listing *listing, const FshTensor *tensor)
{
    FshAxisList axes = FSH_COPY_LIST(listing->arena, tensor->loop);
    FshAxisList all = fsh_tensor_axes(listing->arena, tensor);
    FSH_PUSH_ALL(listing->arena, axes, all);
    FshMarks seen = fsh_marks_new(listing->arena, fsh_id_model_axis_count(listing->model));
    FSH_EACH (axis, axes)
        if (fsh_mark(&seen, fsh_group_of(listing->graph, axis)))
            FSH_PUSH(listing->arena, listing->groups, fsh_group_of(listing->graph, axis));
    listing->transforms = fsh_tensor_transforms(listing->arena, tensor);
}

static void select_axis(Listing *listing, const FshAxis *axis)
{
    FshGroup group = fsh_group_of(listing->graph, axis);
    FSH_PUSH(listing->arena, listing->groups, group);
    listing->transforms = fsh_group_definitions(listing->arena, listing->graph, group);
    FshTransformList uses = fsh_group_uses(listing->arena, listing->graph, group);
    FSH_PUSH_ALL(listing->arena, listing->transforms, uses);
}

static void drop_repeated_transforms(Listing *listing)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    FshTransformList all = listing->transforms;
    listing->transforms = (FshTransformList){0};
    FSH_EACH (transform, all)
        if (g_hash_table_add(seen,
                             GINT_TO_POINTER(fsh_transform_group_of(listing->graph, transform))))
            FSH_PUSH(listing->arena, listing->transforms, transform);
}

/* Only those that touch the groups listed. */
static void find_anomalies(Listing *listing)
{
    FshMarks listed = fsh_marks_new(listing->arena, fsh_id_model_axis_count(listing->model));
    FSH_EACH (group, listing->groups)
        fsh_mark(&listed, group);

    FshTensorList tensors = fsh_id_model_tensors(listing->model);
    FSH_EACH (tensor, tensors) {
        FshSelfMapping mapping = listing->is_loop ? fsh_loop_self_mapping(listing->graph, tensor)
                                                  : fsh_self_mapping(listing->graph, tensor);
        if (mapping.tensor && fsh_is_marked(&listed, fsh_group_of(listing->graph, mapping.axes[0])))
            FSH_PUSH(listing->arena, listing->self_mappings, mapping);
    }
    FshCycleList cycles = fsh_graph_cycles(listing->arena, listing->graph);
    FSH_EACH (cycle, cycles) {
        bool is_listed = FSH_ANY(group, cycle, fsh_is_marked(&listed, group));
        if (is_listed)
            FSH_PUSH(listing->arena, listing->cycles, cycle);
    }
}

static const char *graph_name(const Listing *listing)
{
    const FshMode *modes = listing->query->modes;
    if (modes[0] == modes[1])
        return fsh_mode_name(modes[0]);
    return fsh_arena_printf(listing->arena, "%s&%s", fsh_mode_name(modes[0]),
                            fsh_mode_name(modes[1]));
}

static const char *group_name(const Listing *listing, const FshAxis *member)
{
    return fsh_group_text(listing->reply, listing->graph, fsh_group_of(listing->graph, member),
                          false);
}

/* Each word once, and no more than `most` of them. */
static const char *distinct_words(FshArena *arena, FshTextList words, const char *separator,
                                  int most)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    FshTextList distinct = FSH_SELECT(arena, word, words, g_hash_table_add(seen, (void *)word));
    int shown = distinct.count <= most ? distinct.count : most - 1;
    int hidden = distinct.count - shown;
    distinct.count = shown;
    const char *text = fsh_join(arena, distinct, separator);
    return hidden ? fsh_arena_printf(arena, "%s and %d more", text, hidden) : text;
}

static int most_names(const Listing *listing)
{
    if (listing->query->shows_all)
        return G_MAXINT;
    return listing->query->axis ? MOST_NAMES_SHOWN * MOST_NAMES_SHOWN : MOST_NAMES_SHOWN;
}

static FshParallelType type_of_loop(const Listing *listing, FshAxisList members)
{
    FSH_EACH (member, members)
        if (member->parallel != FSH_SERIAL)
            return fsh_spread_parallel_type(listing->model, member);
    return FSH_SERIAL;
}

static const char *promotion_cell(const Listing *listing, FshAxisList members)
{
    const FshAxis *promotion = fsh_promotion(listing->model, members.items[0]);
    FshParallelType type = type_of_loop(listing, members);
    if (!promotion)
        return "none";
    const char *text = fsh_axis_text(listing->arena, promotion);
    if (type == promotion->parallel)
        return text;
    return fsh_arena_printf(listing->arena, "%s on %s", text, fsh_parallel_type_name(type));
}

static const char *extent_cell(const Listing *listing, FshAxisList members)
{
    FshTextList extents = FSH_COLLECT(FshTextList, listing->arena, member, members,
                                      fsh_scalar_text(listing->arena, member->extent));
    return distinct_words(listing->arena, extents, " | ",
                          listing->query->shows_all ? G_MAXINT : MOST_EXTENTS_SHOWN);
}

/* An axis in none of its tensor's domains is known only by its number. */
static const char *member_name(FshArena *arena, const FshAxis *axis)
{
    const char *name = fsh_axis_reference(arena, axis);
    if (!axis->tensor || g_str_has_suffix(name, "]"))
        return name;
    return fsh_arena_printf(arena, "%s(%s)", name, axis->tensor->name);
}

static void add_group_row(const Listing *listing, FshTable *table, FshGroup group)
{
    FshArena *arena = listing->arena;
    FshAxisList members = fsh_sorted_members(arena, listing->graph, group);
    FshTextList names =
        FSH_COLLECT(FshTextList, arena, member, members, member_name(arena, member));
    const char *extent = (listing->is_loop ? promotion_cell : extent_cell)(listing, members);
    fsh_table_row(table,
                  fsh_group_text(listing->reply, listing->graph, group, listing->query->shows_all),
                  extent, distinct_words(arena, names, " ", most_names(listing)));
}

/* In a whole graph, a group of one is noise, unless the graph is tiny. */
static bool shows_singles(const Listing *listing)
{
    const FshGroupsQuery *query = listing->query;
    return query->shows_all || query->tensor || query->axis ||
           listing->groups.count + listing->transforms.count <= FSH_SCREEN_ROWS / 2;
}

/* Returns how many groups it left out. */
static int say_groups(const Listing *listing)
{
    FshTable *table = fsh_table_new(listing->reply, "group",
                                    listing->is_loop ? "promoted to" : "extent", "axes", NULL);
    int rows = 0;
    FSH_EACH (group, listing->groups) {
        if ((shows_singles(listing) || fsh_group_size(listing->graph, group) > 1) &&
            (rows < FSH_SCREEN_ROWS || listing->query->shows_all)) {
            add_group_row(listing, table, group);
            rows++;
        }
    }
    if (rows > 0)
        fsh_table_print(table);
    return listing->groups.count - rows;
}

static const char *end_text(const Listing *listing, FshAxis *const *axes, int count)
{
    const char *first = group_name(listing, axes[0]);
    return count == 1
               ? first
               : fsh_arena_printf(listing->arena, "%s, %s", first, group_name(listing, axes[1]));
}

static void add_transform_row(const Listing *listing, FshTable *table, FshTransformList members)
{
    FshArena *arena = listing->arena;
    const FshTransform *transform = members.items[0];
    FshTextList owners = {0};
    FSH_EACH (member, members) {
        const FshTensor *tensor = member->outputs[0]->tensor;
        FSH_PUSH(arena, owners, tensor ? tensor->name : "(promotion)");
    }
    fsh_table_row(table, fsh_transform_name(arena, transform),
                  fsh_arena_printf(arena, "%s -> %s in %s",
                                   end_text(listing, transform->inputs, transform->input_count),
                                   end_text(listing, transform->outputs, transform->output_count),
                                   distinct_words(arena, owners, " ", most_names(listing))));
}

/* Returns how many groups it left out. */
static int say_transforms(const Listing *listing)
{
    FshTable *table = fsh_table_new(listing->reply, "transform", "groups", NULL);
    int rows = 0;
    FSH_EACH (transform, listing->transforms) {
        FshTransformList members = fsh_transform_group_members(
            listing->arena, listing->graph, fsh_transform_group_of(listing->graph, transform));
        if ((shows_singles(listing) || members.count > 1) &&
            (rows < MOST_TRANSFORM_ROWS || listing->query->shows_all)) {
            add_transform_row(listing, table, members);
            rows++;
        }
    }
    if (rows > 0) {
        fsh_say(listing->reply, "%s", "");
        fsh_table_print(table);
    }
    return listing->transforms.count - rows;
}

static void add_count(FshArena *arena, FshTextList *phrases, int count, const char *one,
                      const char *many)
{
    if (count > 0)
        FSH_PUSH(arena, *phrases, fsh_arena_printf(arena, "%d %s", count, count == 1 ? one : many));
}

static void say_listing(const Listing *listing)
{
    int singles = FSH_SUM(int, group, listing->groups, fsh_group_size(listing->graph, group) == 1);
    if (listing->groups.count == 0)
        fsh_say(listing->reply, "the %s graph is empty: no input or output has an axis",
                graph_name(listing));
    int hidden = say_groups(listing);
    int hidden_transforms = say_transforms(listing);
    if (hidden + hidden_transforms == 0)
        return;

    FshTextList left_out = {0};
    singles = shows_singles(listing) ? 0 : singles;
    add_count(listing->arena, &left_out, hidden - singles, "more group", "more groups");
    add_count(listing->arena, &left_out, singles, "lone axis", "lone axes");
    add_count(listing->arena, &left_out, hidden_transforms, "transform", "transforms");
    fsh_say(listing->reply, "not shown: %s; %sadd `all`", fsh_enumerate(listing->arena, left_out),
            shows_singles(listing) ? "" : "name a tensor or an axis, or ");
}

static const char *consequence(const Listing *listing)
{
    const FshMode *modes = listing->query->modes;
    if (modes[0] != modes[1] || modes[0] == FSH_MODE_BROADCAST || modes[0] == FSH_MODE_PERMISSIVE)
        return "";
    return "; nvFuser refuses to lower this";
}

static void say_anomalies(const Listing *listing)
{
    FshArena *arena = listing->arena;
    bool shows_all = listing->query->shows_all;
    /* Every merged broadcast does this to the permissive graph. */
    bool is_normal = listing->graph == fsh_id_model_graph(listing->model, FSH_MODE_PERMISSIVE);
    FshTextList others = {0};
    for (int i = 0; i < listing->self_mappings.count && (shows_all || !is_normal); i++) {
        const FshSelfMapping *mapping = &listing->self_mappings.items[i];
        if (i > 0)
            FSH_PUSH(arena, others, mapping->tensor->name);
        else
            fsh_say_labelled(listing->reply, "self-mapping:",
                             fsh_arena_printf(arena, "%s%s",
                                              fsh_self_mapping_text(arena, listing->graph, mapping),
                                              consequence(listing)));
    }
    if (others.count > 0)
        fsh_say_labelled(listing->reply,
                         "likewise in:", distinct_words(arena, others, " ", most_names(listing)));

    for (int i = 0; i < listing->cycles.count && (shows_all || i < MOST_WARNINGS); i++) {
        FshTextList names =
            FSH_COLLECT(FshTextList, arena, group, listing->cycles.items[i],
                        fsh_group_text(listing->reply, listing->graph, group, false));
        fsh_say_labelled(listing->reply, "cycle:",
                         fsh_arena_printf(arena, "%s are each made from the others",
                                          distinct_words(arena, names, ", ", most_names(listing))));
    }
    if (!shows_all && listing->cycles.count > MOST_WARNINGS)
        fsh_say(listing->reply, "and %d more cycles", listing->cycles.count - MOST_WARNINGS);
}

static json_t *group_json(const Listing *listing, FshGroup group)
{
    FshArena *arena = listing->arena;
    FshAxisList members = fsh_sorted_members(arena, listing->graph, group);
    json_t *names = FSH_JSON_ARRAY(member, members, json_string(fsh_axis_reference(arena, member)));
    json_t *fields = json_pack("{ss so so}", "name", fsh_group_name(arena, listing->graph, group),
                               "axes", fsh_axis_numbers_json(members), "names", names);
    if (listing->is_loop) {
        const FshAxis *promotion = fsh_promotion(listing->model, members.items[0]);
        json_object_set_new(fields, "promotion", fsh_named_axis_json(arena, promotion));
        json_object_set_new(fields, "parallel",
                            json_string(fsh_parallel_type_name(type_of_loop(listing, members))));
    }
    return fields;
}

/* One member in full, and the first output of each. */
static json_t *transform_group_json(const Listing *listing, const FshTransform *transform)
{
    FshTransformList members = fsh_transform_group_members(
        listing->arena, listing->graph, fsh_transform_group_of(listing->graph, transform));
    json_t *outputs = FSH_JSON_ARRAY(member, members, json_integer(member->outputs[0]->number));
    json_t *fields = fsh_transform_json(transform);
    json_object_set_new(fields, "members", outputs);
    return fields;
}

/* A member of each of its groups. */
static json_t *cycle_json(const Listing *listing, FshIntList cycle)
{
    return FSH_JSON_ARRAY(group, cycle,
                          json_integer(fsh_group_first(listing->graph, group)->number));
}

static void set_json(const Listing *listing)
{
    json_t *groups = FSH_JSON_ARRAY(group, listing->groups, group_json(listing, group));
    json_t *transforms =
        FSH_JSON_ARRAY(transform, listing->transforms, transform_group_json(listing, transform));
    json_t *cycles = FSH_JSON_ARRAY(cycle, listing->cycles, cycle_json(listing, cycle));
    json_t *self_mappings = FSH_JSON_ARRAY(
        mapping, listing->self_mappings,
        json_pack("{ss ss so}", "tensor", mapping.tensor->name, "domain", mapping.domain, "axes",
                  fsh_axis_numbers_json((FshAxisList){mapping.axes, 2, 0})));

    fsh_reply_set(listing->reply, "mode", json_string(graph_name(listing)));
    fsh_reply_set(listing->reply, "groups", groups);
    fsh_reply_set(listing->reply, "transform_groups", transforms);
    fsh_reply_set(listing->reply, "cycles", cycles);
    fsh_reply_set(listing->reply, "self_mappings", self_mappings);
}

void fsh_view_groups(FshReply *reply, const FshIdModel *model, const FshGroupsQuery *query)
{
    Listing listing = {reply, reply->arena, model, query,
                       .graph = fsh_id_model_graph(model, query->modes[0])};
    if (query->modes[0] != query->modes[1])
        listing.graph = fsh_graph_intersection(reply->arena, listing.graph,
                                               fsh_id_model_graph(model, query->modes[1]));
    else
        listing.is_loop = query->modes[0] == FSH_MODE_LOOP;

    if (query->axis) {
        select_axis(&listing, query->axis);
    } else if (query->tensor) {
        select_tensor(&listing, query->tensor);
    } else {
        listing.groups = fsh_graph_groups(reply->arena, listing.graph);
        listing.transforms = fsh_graph_transforms(reply->arena, listing.graph);
    }
    drop_repeated_transforms(&listing);
    find_anomalies(&listing);

    if (reply->wants_json) {
        set_json(&listing);
        return;
    }
    say_listing(&listing);
    say_anomalies(&listing);
}
