// Finds a graph's critical path and its outline, in linear time.
#include "analyzer/views/graphs/work_graph.h"

#include "analyzer/views/stats/distribution.h"

void ldc_work_graph_init(LdcWorkGraph *graph)
{
    *graph = (LdcWorkGraph){g_array_new(FALSE, FALSE, sizeof(LdcWorkNode)),
                            g_array_new(FALSE, FALSE, sizeof(LdcWorkEdge))};
}

void ldc_work_graph_clear(LdcWorkGraph *graph)
{
    g_array_unref(graph->nodes);
    g_array_unref(graph->edges);
}

guint ldc_work_graph_add(LdcWorkGraph *graph, const LdcWorkNode *node)
{
    return g_array_append_vals(graph->nodes, node, 1)->len - 1;
}

void ldc_work_graph_join(LdcWorkGraph *graph, guint from, guint to, LdcWorkEdgeKind kind)
{
    LdcWorkEdge edge = {from, to, kind};
    if (from != LDC_NO_WORK && to != LDC_NO_WORK && from != to)
        g_array_append_val(graph->edges, edge);
}

// Edge e is link 2e of the node that it leaves, and link 2e+1 of the node that it enters.
typedef struct {
    const LdcWorkEdge *edges;
    guint count;
    guint *first, *next; // a node's list of links, which LDC_NO_WORK ends
    guint *places;       // a node's index in the outline, or LDC_NO_WORK
} Links;

static bool enters(guint link)
{
    return link % 2;
}

static guint far_end(const Links *links, guint link)
{
    return enters(link) ? links->edges[link / 2].from : links->edges[link / 2].to;
}

static Links link_up(const LdcWorkGraph *graph)
{
    guint count = graph->nodes->len;
    Links links = {(const LdcWorkEdge *)(void *)graph->edges->data, count, g_new(guint, count),
                   g_new(guint, 2 * (size_t)graph->edges->len), g_new(guint, count)};
    for (guint node = 0; node < count; node++)
        links.first[node] = links.places[node] = LDC_NO_WORK;
    for (guint link = 2 * graph->edges->len; link-- > 0;) {
        guint node = far_end(&links, link ^ 1);
        links.next[link] = links.first[node];
        links.first[node] = link;
    }
    return links;
}

static void clear_links(Links *links)
{
    g_free(links->first);
    g_free(links->next);
    g_free(links->places);
}

// Each node comes after all that precede it. Only a damaged trace can give a cycle, which is left
// out with what follows it.
static GArray *sort_nodes(const Links *links)
{
    GArray *sorted = g_array_sized_new(FALSE, FALSE, sizeof(guint), links->count);
    g_autofree guint *waiting = g_new0(guint, links->count);
    for (guint node = 0; node < links->count; node++) {
        for (guint link = links->first[node]; link != LDC_NO_WORK; link = links->next[link])
            waiting[node] += enters(link);
        if (!waiting[node])
            g_array_append_val(sorted, node);
    }
    for (guint i = 0; i < sorted->len; i++) {
        guint node = g_array_index(sorted, guint, i);
        for (guint link = links->first[node]; link != LDC_NO_WORK; link = links->next[link]) {
            guint later = far_end(links, link);
            if (!enters(link) && --waiting[later] == 0)
                g_array_append_val(sorted, later);
        }
    }
    return sorted;
}

bool ldc_work_graph_has_cycle(const LdcWorkGraph *graph)
{
    Links links = link_up(graph);
    g_autoptr(GArray) sorted = sort_nodes(&links);
    clear_links(&links);
    return sorted->len < graph->nodes->len;
}

static void keep(Links *links, GArray *kept, guint node)
{
    if (kept->len < LDC_MAX_OUTLINE && links->places[node] == LDC_NO_WORK) {
        links->places[node] = kept->len;
        g_array_append_val(kept, node);
    }
}

static GArray *choose_nodes(Links *links, const GArray *seeds)
{
    GArray *kept = g_array_new(FALSE, FALSE, sizeof(guint));
    for (guint i = 0; i < seeds->len; i++)
        keep(links, kept, g_array_index(seeds, guint, i));
    for (guint i = 0; i < kept->len; i++) {
        guint node = g_array_index(kept, guint, i);
        for (guint link = links->first[node]; link != LDC_NO_WORK; link = links->next[link])
            keep(links, kept, far_end(links, link));
    }
    for (guint node = 0; node < links->count; node++)
        keep(links, kept, node);
    for (guint node = 0, place = 0; node < links->count; node++) {
        if (links->places[node] != LDC_NO_WORK) {
            links->places[node] = place;
            g_array_index(kept, guint, place++) = node;
        }
    }
    return kept;
}

// A set of the outline's nodes.
typedef struct {
    uint64_t words[LDC_MAX_OUTLINE / 64];
} Set;

static bool has(const Set *set, guint place)
{
    return set->words[place / 64] >> place % 64 & 1;
}

static void unite(Set *set, const Set *other)
{
    for (size_t i = 0; i < G_N_ELEMENTS(set->words); i++)
        set->words[i] |= other->words[i];
}

// For each node, those of the outline that precede it.
static Set *find_ancestors(const Links *links)
{
    Set *ancestors = g_new0(Set, links->count);
    g_autoptr(GArray) sorted = sort_nodes(links);
    for (guint i = 0; i < sorted->len; i++) {
        guint node = g_array_index(sorted, guint, i), place = links->places[node];
        Set passed = ancestors[node];
        if (place != LDC_NO_WORK)
            passed.words[place / 64] |= UINT64_C(1) << place % 64;
        for (guint link = links->first[node]; link != LDC_NO_WORK; link = links->next[link]) {
            if (!enters(link))
                unite(&ancestors[far_end(links, link)], &passed);
        }
    }
    return ancestors;
}

static void add_edges_into(LdcOutline *outline, const Links *links, const Set *ancestors,
                           guint node)
{
    const guint *kept = &g_array_index(outline->nodes, guint, 0);
    Set implied = {0};
    LdcWorkEdgeKind kinds[LDC_MAX_OUTLINE];
    for (guint place = 0; place < LDC_MAX_OUTLINE; place++) {
        kinds[place] = LDC_EDGE_INDIRECT;
        if (has(&ancestors[node], place))
            unite(&implied, &ancestors[kept[place]]);
    }
    for (guint link = links->first[node]; link != LDC_NO_WORK; link = links->next[link]) {
        guint place = links->places[far_end(links, link)];
        if (enters(link) && place != LDC_NO_WORK)
            kinds[place] = MIN(kinds[place], links->edges[link / 2].kind);
    }
    for (guint place = 0; place < LDC_MAX_OUTLINE; place++) {
        if (has(&ancestors[node], place) && !has(&implied, place))
            g_array_append_vals(outline->edges, &(LdcWorkEdge){kept[place], node, kinds[place]}, 1);
    }
}

typedef struct {
    uint64_t time;
    guint commands, previous;
} Path;

static bool is_longer(const Path *path, const Path *other)
{
    return path->time != other->time ? path->time > other->time : path->commands > other->commands;
}

GArray *ldc_work_graph_critical_path(const LdcWorkGraph *graph, bool of_tasks)
{
    Links links = link_up(graph);
    g_autoptr(GArray) sorted = sort_nodes(&links);
    g_autofree Path *paths = g_new0(Path, links.count);
    guint last = LDC_NO_WORK;
    for (guint i = 0; i < sorted->len; i++) {
        guint index = g_array_index(sorted, guint, i), best = LDC_NO_WORK;
        const LdcWorkNode *node = ldc_work_graph_node(graph, index);
        if ((node->kind >= LDC_WORK_TASK) != of_tasks)
            continue;
        for (guint link = links.first[index]; link != LDC_NO_WORK; link = links.next[link]) {
            guint earlier = far_end(&links, link);
            if (enters(link) && (best == LDC_NO_WORK || is_longer(&paths[earlier], &paths[best])))
                best = earlier;
        }
        Path path = best == LDC_NO_WORK ? (Path){0} : paths[best];
        ldc_accumulate(&path.time, (uint64_t)MAX(node->duration, 0));
        paths[index] = (Path){path.time, path.commands + ldc_work_is_command(node), best};
        if (last == LDC_NO_WORK || is_longer(&paths[index], &paths[last]))
            last = index;
    }
    guint length = 0;
    for (guint node = last; node != LDC_NO_WORK; node = paths[node].previous)
        length++;
    GArray *nodes = g_array_set_size(g_array_new(FALSE, FALSE, sizeof(guint)), length);
    for (guint node = last; node != LDC_NO_WORK; node = paths[node].previous)
        g_array_index(nodes, guint, --length) = node;
    clear_links(&links);
    return nodes;
}

LdcOutline ldc_work_graph_outline(const LdcWorkGraph *graph, const GArray *seeds)
{
    Links links = link_up(graph);
    LdcOutline outline = {choose_nodes(&links, seeds),
                          g_array_new(FALSE, FALSE, sizeof(LdcWorkEdge))};
    g_autofree Set *ancestors = find_ancestors(&links);
    for (guint i = 0; i < outline.nodes->len; i++)
        add_edges_into(&outline, &links, ancestors, g_array_index(outline.nodes, guint, i));
    clear_links(&links);
    return outline;
}

void ldc_outline_clear(LdcOutline *outline)
{
    g_array_unref(outline->nodes);
    g_array_unref(outline->edges);
}
