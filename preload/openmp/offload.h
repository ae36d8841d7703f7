// What the parts that follow offload share.
#pragma once

#include "preload/openmp/construct.h"
#include "preload/openmp/tool.h"

enum { MAX_DEVICES = 64, MAX_LATE_SAMPLES = 64 };

struct device {
    int number;
    bool is_host; // its memory is the process's own, and each operation is done when it returns
    char type[64];
};

// NULL for a number that no initialized device has. The device's address is its queue's handle.
struct device *devices_find(int number);
bool devices_are_open(void);
void devices_start(ompt_set_callback_t set);

// The first has the device deliver OMPT's buffer records of its work. The second fetches the
// remaining ones, and stops that.
void records_start(int number, ompt_device_t *device, ompt_function_lookup_t lookup);
void records_stop(int number);

// A sample to take from host memory, once the construct has waited for the copy that fills it.
struct late_sample {
    uint32_t call, argument;
    enum trace_moment_kind moment;
    const void *host;
    size_t size;
};

// A target construct under way. All its callbacks come on one thread.
struct target {
    uint64_t number;
    struct device *device; // may be NULL
    const void *site;
    int step;              // what it adds to reference counts: 1 if it enters data, -1 if it exits
    struct launch *launch; // until it is seen to finish
    bool has_unfinished;   // some copies are not known to be finished
    bool has_ended;        // so its buffers may be gone
    uint64_t uploaded;     // a bit for each of the first 64 items that it has copied to the device
    uint32_t late_count;
    struct late_sample late[MAX_LATE_SAMPLES];
    struct target *outer;
};

struct data_operation {
    ompt_scope_endpoint_t endpoint;
    ompt_target_data_op_t kind;
    const void *source, *target;
    int source_device, target_device;
    size_t size;
    const void *site;
};

// `target` is NULL outside a construct.
void transfers_take(struct target *target, const struct data_operation *data);

// A `declare mapper` adds an item to the construct that this thread is carrying out.
void offload_add_item(uintptr_t host, int64_t type);

// `target` is NULL outside a construct.
void mappings_allocate(const struct target *target, const struct data_operation *data);
void mappings_delete(const void *address, const void *site);

// Counts an item of a construct that enters or exits data, before the runtime carries it out.
void mappings_count(const struct target *target, uintptr_t host, int64_t type);

// At a module's unloading: records as `lent` the remaining mappings that the program has ended and
// only the runtime still holds, so that they do not count as leaks.
void mappings_record_leftovers(void);

// The program has this address on a device, so anything may write its buffer unseen.
void mappings_expose(uintptr_t address);

// The start of the buffer that holds an address on a device; or 0.
uintptr_t mappings_find(uintptr_t address);

// The address on the device that the host's is mapped to; or 0.
uintptr_t mappings_translate(struct device *device, uintptr_t host);

// How many bytes of its buffer lie from an address on.
size_t mappings_rest(uintptr_t address);

// The runtime reports no allocation for a `declare target` variable. So it gets its buffer when a
// copy first shows its address on the device.
void mappings_discover(struct device *device, uintptr_t address, uintptr_t host, const void *site);
void mappings_forget_variable(uintptr_t host);

// Computes and writes the digest of bytes in the process's own memory.
void digests_write(uint32_t call, enum trace_moment_kind moment, uint32_t argument,
                   const void *bytes, size_t size);

// Records the launch of the construct's region, with its samples from before.
void regions_submit(struct target *target, unsigned teams);
// A copy from the device will fill these host bytes, which then serve as the sample from after the
// launch.
void regions_note_download(struct target *target, uintptr_t host, size_t size);
// The construct's launch, if it has one, is over. Writes its remaining events.
void regions_finish(struct target *target);
// The region's module is being unloaded.
void regions_forget(const void *region);
