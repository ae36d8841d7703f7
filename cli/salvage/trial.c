// Reads a trace in a child with limits on memory and processor time.
#include "cli/salvage/trial.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/reader/graph.h"

enum { MEMORY_BYTES = 1 << 30, BASE_SECONDS = 5, BYTES_PER_SECOND = 1 << 20, STATM_DATA = 5 };

// The muxer refuses to merge other streams with those of LTTng.
static bool has_wall_clock(const bt_message *beginning)
{
    const bt_clock_class *clock = bt_stream_class_borrow_default_clock_class_const(
        bt_stream_borrow_class_const(bt_message_stream_beginning_borrow_stream_const(beginning)));
    return clock && bt_clock_class_origin_is_unix_epoch(clock);
}

static bt_graph_simple_sink_component_consume_func_status consume(bt_message_iterator *iterator,
                                                                  void *unused)
{
    (void)unused;
    bt_message_array_const messages;
    uint64_t count;
    bt_message_iterator_next_status status = bt_message_iterator_next(iterator, &messages, &count);
    for (uint64_t i = 0; status == BT_MESSAGE_ITERATOR_NEXT_STATUS_OK && i < count; i++) {
        if (bt_message_get_type(messages[i]) == BT_MESSAGE_TYPE_STREAM_BEGINNING &&
            !has_wall_clock(messages[i]))
            return BT_GRAPH_SIMPLE_SINK_COMPONENT_CONSUME_FUNC_STATUS_ERROR;
        bt_message_put_ref(messages[i]);
    }
    return (bt_graph_simple_sink_component_consume_func_status)status;
}

// A sanitizer's shadow memory counts too, so the limit is on top of what is in use.
static rlim_t data_in_use(void)
{
    g_autofree char *text = NULL;
    g_auto(GStrv) pages =
        g_strsplit(g_file_get_contents("/proc/self/statm", &text, NULL, NULL) ? text : "", " ", -1);
    return g_strv_length(pages) > STATM_DATA
               ? (rlim_t)strtoul(pages[STATM_DATA], NULL, 10) * (rlim_t)getpagesize()
               : 0;
}

static void set_limit(int resource, rlim_t limit)
{
    setrlimit((unsigned)resource, &(struct rlimit){limit, limit});
}

static bool read_limited(const char *trace, uint64_t size)
{
    int null = open("/dev/null", O_WRONLY);
    if (null >= 0) {
        dup2(null, STDOUT_FILENO);
        dup2(null, STDERR_FILENO);
    }
    set_limit(RLIMIT_CORE, 0);
    set_limit(RLIMIT_CPU, BASE_SECONDS + size / BYTES_PER_SECOND);
    set_limit(RLIMIT_DATA, data_in_use() + MEMORY_BYTES);

    return ldc_graph_read(trace, consume, NULL, NULL);
}

// The answer comes by a pipe, as there is no exit status where SIGCHLD is ignored.
bool ldc_trial_read(const char *trace, uint64_t size)
{
    int answer[2];
    if (pipe2(answer, O_CLOEXEC) != 0)
        return false;
    pid_t child = fork();
    if (child == 0)
        _exit(!read_limited(trace, size) || write(answer[1], "", 1) != 1);
    close(answer[1]);
    char byte;
    bool is_readable = TEMP_FAILURE_RETRY(read(answer[0], &byte, 1)) == 1;
    close(answer[0]);
    if (child > 0)
        TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
    return is_readable;
}
