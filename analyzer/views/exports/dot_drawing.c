// Nodes, edges and text in Graphviz's language.
#include "analyzer/views/exports/dot_drawing.h"

#include "analyzer/model/text.h"
#include "analyzer/values/escape.h"

#include <inttypes.h>

enum {
    MAX_LINE = 200,  // characters of a label's line
    MAX_LISTED = 10, // findings, and caveats, in the caption
};

#define CRITICAL ", critical=true, color=darkorange, penwidth=3"

// Within a label, Graphviz reads backslashes and HTML entities. A long line loses its middle.
static void put_text(FILE *stream, const char *text)
{
    g_autoptr(GString) escaped = g_string_new(NULL);
    ldc_append_escaped(escaped, text);
    glong length = g_utf8_strlen(escaped->str, -1);
    if (length > MAX_LINE) {
        const char *from = g_utf8_offset_to_pointer(escaped->str, MAX_LINE / 2);
        const char *to = g_utf8_offset_to_pointer(from, length - MAX_LINE);
        gssize at = from - escaped->str;
        g_string_insert(g_string_erase(escaped, at, to - from), at, "...");
    }
    g_string_replace(escaped, "\\", "\\\\", 0);
    g_string_replace(escaped, "\"", "\\\"", 0);
    g_string_replace(escaped, "&", "&amp;", 0);
    fputs(escaped->str, stream);
}

void ldc_dot_put_lines(FILE *stream, const GPtrArray *lines)
{
    for (guint i = 0; i < MIN(lines->len, MAX_LISTED); i++) {
        put_text(stream, lines->pdata[i]);
        fputs("\\l", stream);
    }
    if (lines->len > MAX_LISTED)
        fprintf(stream, "and %u more; see ldchecker check\\l", lines->len - MAX_LISTED);
}

static void put_node(FILE *stream, const LdcWorkNode *node, guint index, bool is_racing,
                     bool is_critical)
{
    static const char *const shapes[] = {[LDC_WORK_LAUNCH] = "style=\"filled,rounded\"",
                                         [LDC_WORK_COMMAND] = "style=filled",
                                         [LDC_WORK_WAIT] = "shape=ellipse",
                                         [LDC_WORK_USER_EVENT] = "shape=hexagon",
                                         [LDC_WORK_TASK] =
                                             "style=\"filled,rounded\", fillcolor=\"#dbe9f6\"",
                                         [LDC_WORK_IMPLICIT] = "style=rounded",
                                         [LDC_WORK_JUNCTION] = "shape=ellipse"};
    static const char *const fills[] = {"#dbe9f6", "#dff0d8", "#fcf3cf",
                                        "#e8dff5", "#fde3cf", "#d5f2ef"};
    fprintf(stream, "    n%u [%s, label=\"", index, shapes[node->kind]);
    if (node->kind == LDC_WORK_LAUNCH)
        fprintf(stream, "%" PRIu64 "@", node->number);
    put_text(stream, node->name);
    if (node->kind == LDC_WORK_TASK && node->number)
        fprintf(stream, " %" PRIu64, node->number);
    if (node->location) {
        fputs("\\n", stream);
        put_text(stream, ldc_location_label(node->location));
    }
    if (node->queue != LDC_NO_QUEUE)
        fprintf(stream, "\\n%s #%u", node->queue_noun, node->queue);
    if (node->duration >= 0)
        fprintf(stream, "\\n%" PRId64 ".%03" PRId64 " µs", node->duration / 1000,
                node->duration % 1000);
    fputc('"', stream);
    if (node->queue != LDC_NO_QUEUE)
        fprintf(stream, ", fillcolor=\"%s\"", fills[node->queue % G_N_ELEMENTS(fills)]);
    fputs(is_critical ? CRITICAL : "", stream);
    fputs(is_racing ? ", color=red, penwidth=2];\n" : "];\n", stream);
}

// A box for each process, in the order of their first nodes.
void ldc_dot_put_nodes(FILE *stream, const LdcWorkGraph *graph, const GArray *kept,
                       GHashTable *racing, GHashTable *critical)
{
    g_autoptr(GHashTable) drawn = g_hash_table_new(NULL, NULL);
    for (guint first = 0; first < kept->len; first++) {
        const LdcProcess *process =
            ldc_work_graph_node(graph, g_array_index(kept, guint, first))->process;
        if (!g_hash_table_add(drawn, (void *)process))
            continue;
        fprintf(stream, "  subgraph cluster_%u {\n    color=gray; label=\"", first);
        if (process->rank >= 0)
            fprintf(stream, "rank %d, ", process->rank);
        fprintf(stream, "process %" PRIu64 " ", process->pid);
        put_text(stream, process->program);
        fputs("\";\n", stream);
        for (guint i = first; i < kept->len; i++) {
            guint index = g_array_index(kept, guint, i);
            if (ldc_work_graph_node(graph, index)->process == process)
                put_node(stream, ldc_work_graph_node(graph, index), index,
                         g_hash_table_contains(racing, LDC_KEY(index)),
                         g_hash_table_contains(critical, LDC_KEY(index)));
        }
        fputs("  }\n", stream);
    }
}

void ldc_dot_put_edges(FILE *stream, const GArray *edges, GHashTable *critical)
{
    static const char *const styles[] = {
        [LDC_EDGE_QUEUE] = "class=queue",
        [LDC_EDGE_EVENT] = "class=event, color=blue, arrowhead=empty",
        [LDC_EDGE_HOST] = "class=host, style=dashed",
        [LDC_EDGE_DEPENDENCE] = "class=dependence, color=blue, arrowhead=empty",
        [LDC_EDGE_CREATION] = "class=creation, color=darkgreen, arrowhead=vee",
        [LDC_EDGE_SEQUENCE] = "class=sequence",
        [LDC_EDGE_WAIT] = "class=wait, style=dashed",
        [LDC_EDGE_INDIRECT] = "class=indirect, style=dotted"};
    for (guint i = 0; i < edges->len; i++) {
        const LdcWorkEdge *edge = &g_array_index(edges, LdcWorkEdge, i);
        bool is_critical = g_hash_table_contains(critical, LDC_KEY(edge->from)) &&
                           g_hash_table_contains(critical, LDC_KEY(edge->to));
        fprintf(stream, "  n%u -> n%u [%s%s];\n", edge->from, edge->to, styles[edge->kind],
                is_critical ? CRITICAL : "");
    }
}
