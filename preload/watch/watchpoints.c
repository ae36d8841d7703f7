// An event lives on through its mapping alone, so the program never sees a file descriptor of it.
#include "preload/watch/watchpoints.h"

#include <fcntl.h>
#include <linux/hw_breakpoint.h>
#include <linux/perf_event.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

// A page of counters, and a ring of samples that the kernel overwrites.
static size_t mapped_bytes(void)
{
    return 2 * (size_t)getpagesize();
}

static bool ask_for_signal(int descriptor)
{
    return fcntl(descriptor, F_SETSIG, WATCHPOINT_SIGNAL) == 0 &&
           fcntl(descriptor, F_SETOWN_EX, &(struct f_owner_ex){F_OWNER_TID, gettid()}) == 0 &&
           fcntl(descriptor, F_SETFL, O_ASYNC) == 0;
}

bool watchpoint_set(struct watchpoint *point, uintptr_t address, size_t size,
                    enum watchpoint_mode mode)
{
    struct perf_event_attr attributes = {
        .type = PERF_TYPE_BREAKPOINT,
        .size = sizeof attributes,
        .bp_type = mode == WATCHPOINT_ANY ? HW_BREAKPOINT_RW : HW_BREAKPOINT_W,
        .bp_addr = address,
        .bp_len = size,
        .sample_period = 1,
        .sample_type = PERF_SAMPLE_IP,
        .wakeup_events = 1,
        .exclude_kernel = 1,
        .exclude_hv = 1,
    };
    int descriptor =
        (int)syscall(SYS_perf_event_open, &attributes, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
    if (descriptor < 0)
        return false;
    void *page = mmap(NULL, mapped_bytes(), PROT_READ, MAP_SHARED, descriptor, 0);
    *point = (struct watchpoint){page == MAP_FAILED ? NULL : page, address, size, 0};
    if (point->page && mode != WATCHPOINT_COUNTS_WRITES && !ask_for_signal(descriptor))
        watchpoint_clear(point);
    syscall(SYS_close, descriptor);
    return point->page != NULL;
}

void watchpoint_clear(struct watchpoint *point)
{
    if (point->page)
        syscall(SYS_munmap, point->page, mapped_bytes());
    point->page = NULL;
}

uintptr_t watchpoint_take_hit(struct watchpoint *point)
{
    const struct perf_event_mmap_page *page = point->page;
    uint64_t head = page ? __atomic_load_n(&page->data_head, __ATOMIC_ACQUIRE) : point->seen;
    if (head == point->seen)
        return 0;
    point->seen = head;
    // A sample ends with the address.
    const uint64_t *ring = (const void *)((const char *)page + page->data_offset);
    return ring[(head - sizeof *ring) % page->data_size / sizeof *ring];
}
