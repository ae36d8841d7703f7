// Works out how much has been read from the sizes and times of the packets.
#include "cli/reader/progress.h"

#include <stdio.h>
#include <unistd.h>

enum { MAX_TRACES = 2, WIDTH = 30, DELAY_US = G_USEC_PER_SEC, PERIOD_US = G_USEC_PER_SEC / 10 };

static GMutex mutex;
static struct {
    size_t count;
    struct {
        const GArray *spans;
        const uint64_t *clock;
    } traces[MAX_TRACES];
    int64_t next_time;
    unsigned simulations;
    bool is_drawn;
} bar;

void ldc_progress_add(const GArray *spans, const uint64_t *clock)
{
    if (!isatty(STDERR_FILENO) || g_strcmp0(g_getenv("TERM"), "dumb") == 0 ||
        bar.count == MAX_TRACES)
        return;
    bar.traces[bar.count].spans = spans;
    bar.traces[bar.count++].clock = clock;
    bar.next_time = g_get_monotonic_time() + DELAY_US;
}

static double fraction_read(void)
{
    double read = 0, all = 0;
    for (size_t i = 0; i < bar.count; i++) {
        uint64_t clock = *bar.traces[i].clock;
        for (guint j = 0; j < bar.traces[i].spans->len; j++) {
            const LdcPacketSpan *span = &g_array_index(bar.traces[i].spans, LdcPacketSpan, j);
            all += (double)span->size;
            if (clock >= span->end)
                read += (double)span->size;
            else if (clock > span->begin)
                read += (double)span->size * (double)(clock - span->begin) /
                        (double)(span->end - span->begin);
        }
    }
    return all > 0 ? read / all : 0;
}

static void draw(void)
{
    bar.next_time = g_get_monotonic_time() + PERIOD_US;
    double fraction = fraction_read();
    g_autofree char *filled = g_strnfill((size_t)(fraction * WIDTH), '#');
    fprintf(stderr, "\rldchecker: reading [%-*s] %3d%%", WIDTH, filled, (int)(100 * fraction));
    if (bar.simulations)
        fprintf(stderr, ", simulating launch %u", bar.simulations);
    bar.is_drawn = true;
}

void ldc_progress_update(void)
{
    g_mutex_lock(&mutex);
    if (bar.count && g_get_monotonic_time() >= bar.next_time)
        draw();
    g_mutex_unlock(&mutex);
}

void ldc_progress_show_simulation(void)
{
    g_mutex_lock(&mutex);
    bar.simulations++;
    g_mutex_unlock(&mutex);
    ldc_progress_update();
}

void ldc_progress_end(void)
{
    g_mutex_lock(&mutex);
    if (bar.is_drawn)
        fputs("\r\033[K", stderr);
    bar.is_drawn = false;
    bar.count = 0;
    g_mutex_unlock(&mutex);
}
