// The descriptor of an interface: all that the model, the rules and the views know of OpenCL, CUDA
// or OpenMP. They read a member of it, and never ask which interface they have.
//
// A call's descriptor is `call->function->api`, and an object's is `object->api`. Each is defined
// in its folder under analyzer/apis. A member may be left NULL or false unless it says otherwise.
#pragma once

#include "analyzer/model/observer.h"

typedef struct LdcFinding LdcFinding;

typedef enum {
    LDC_FAILURE_REFUSAL, // the call itself is at fault
    LDC_FAILURE_ANSWER,  // it only tells how things are, as that there is no device
    LDC_FAILURE_BUILD,   // the compiler rejected a program
    LDC_FAILURE_STICKY,  // the device had a fault, which every call reports until a reset
} LdcFailureKind;

// How an interface names and explains things. Read a member through LDC_WORDING().
typedef struct {
    const char *queue, *list, *work_item, *work_group; // nouns
    const char *local_barrier, *global_barrier;        // the calls that fence such memory
    const char *set_argument;                          // the function that sets an argument
    const char *capture;                               // the `interface` in a capture's manifest
    const char *reproducer;      // the interface's part of a capture's replay.c
    const char *map_flags_type;  // for name_value()
    const char *complete_status; // of a user event
    const char *unguardable;     // why memory that `is_unguardable` has no guard zones

    // The fix for a finding of each kind.
    const char *handle_size_fix;    // a buffer is set with the wrong size
    const char *changed_source_fix; // an unfinished upload's source has changed
    const char *early_access_fix;   // the host uses the memory of an unfinished command
    const char *unwritten_fix;      // memory is read before it is written
    const char *early_free_fix;     // memory is freed while a command may use it

    void (*append_memory_flags)(GString *out, uint64_t flags);

    // These two are given failed calls only. The finding has the kernel of the call, if any.
    LdcFailureKind (*classify_failure)(const LdcCall *call);
    void (*explain_failure)(LdcFinding *finding, const LdcCall *call);

    // Whether another finding will tell of a sticky failure. May be NULL in any interface.
    bool (*is_told_otherwise)(const LdcCall *call);

    // Words a use-after-release or double-release at a call that names a released object.
    void (*explain_released)(LdcFinding *finding, const LdcCall *call, const LdcObject *object);

    // A new sentence on an object that is live at exit. May set `fix`.
    char *(*describe_leak)(const LdcObject *object, const char **fix);

    // Adds the remark and the fix to a finding on two commands that nothing orders.
    void (*advise_order)(LdcFinding *finding, const LdcCommand *earlier, const LdcCommand *later);
} LdcApiWording;

// Calls whose number differs between runs of one program, which `expect --generate` allows for.
typedef struct {
    const char *function; // NULL for any
    const char *text;     // that the call's arguments hold, as `show --calls` has them; or NULL
    bool is_optional;     // there may be none at all
    const char *if_function, *if_fields; // the row counts only in a run with such a call; or NULL
} LdcVaryingCall;

struct LdcApi {
    // Its functions and values. The first two members are required.

    const char *name;
    // NULL for a name that is not one of its functions. Any thread may call it.
    const LdcFunction *(*find_function)(const char *name);
    // Puts the record of one of its calls into the model's terms, on the decoder's thread.
    void (*adapt_record)(LdcRecord *record);
    // NULL for a status that has no name.
    const char *(*name_status)(const LdcFunction *function, int32_t status);
    // A new string for a constant or flags of a parameter's type; NULL for a plain number.
    char *(*name_value)(const char *type, uint64_t value);
    // Adds the static name of each status, constant and flag.
    void (*list_names)(GPtrArray *names);
    // Whether a word begins as only those names do.
    bool (*looks_like_name)(const char *word);
    // Whether the extension function of this name only asks. An interface has this member if its
    // `extension` records stand for extensions, and not for its own functions that are not
    // followed.
    bool (*is_query_extension)(const char *name);
    const LdcVaryingCall *varying_calls; // ends with a row of zeros
    int32_t argument_size_status;        // for an argument that is set with the wrong size; or 0
    bool reports_events; // its functions are events in its runtime, and no calls of the program's

    // Its objects. The record of one names no function, so the first two members tell whose it is.

    uint64_t memory_flags;      // its memory has one of these bits
    const char *device_version; // that of its queues' devices begins so
    // Sets the properties of new memory from its flags, before the observers hear of it.
    void (*describe_memory)(LdcProcess *process, LdcMemory *memory, const LdcRecord *record);
    // Brings what is known of the memory's contents up to date; see ldc_memory_refresh().
    void (*refresh_memory)(LdcProcess *process, LdcMemory *memory);
    // For kinds of record that are no calls, and that the model has no handler for.
    void (*handlers[LDC_RECORD_KINDS])(LdcProcess *process, const LdcRecord *record);
    // A new name for the file of a build's binary; NULL for an origin that is not its own.
    char *(*name_binary)(LdcOrigin origin, const GString *binary);
    bool has_reusable_events; // an event is made first, and may be recorded many times
    bool describes_lazily;    // an object may be described amid the first call that uses it

    // What a release means.

    // Before the reference is dropped, and also for a failed call. `object` is live.
    void (*releasing)(const LdcCall *call, LdcObject *object);
    bool orders_frees; // a free waits for the commands that use the memory, or is enqueued

    // Its launches.

    // Sets all of the kernel's arguments from the launch's record. NULL where calls set them.
    void (*bind_arguments)(const LdcCall *call, LdcKernel *kernel);
    // Required. Returns NULL with a reason that lasts, where there is no code to analyze.
    LdcKernelCode *(*find_code)(LdcKernel *kernel, LdcCompiler *compiler, const char **reason);
    // For a launch that the driver took, once its accesses are known: notes what else it may reach.
    void (*before_launch)(LdcCommand *command);
    // For any launch, once it has its place in the order.
    void (*after_launch)(const LdcCommand *command);
    bool has_source;     // a kernel can be expected to come with code that can be analyzed
    bool has_signatures; // a launch has a mangled symbol, and a size of dynamic shared memory
    bool launches_teams; // a launch has no grid but a number of teams, which is 0 for any
    // A pointer is a bare address, which may be meant for another allocation than it lies in, may
    // hide in a struct, and may never be followed. Its own rules judge one to freed memory.
    bool has_raw_pointers;
    bool passes_addresses_as_values; // an argument of any type may hold a host or device address
    bool reports_null_pointers;      // the driver fails a launch that follows one
    bool trusts_const;               // code that is not analyzed writes through no const pointer
    bool reaches_all_memory;         // a launch may write memory that is none of its arguments

    // The order of its commands.

    // Places a command in its queue, where more than the queue and `waits` order it.
    LdcStamp (*enqueue)(LdcProcess *process, LdcQueue *queue, const LdcStamp *waits, size_t count);
    // Appends copies of the stamps that a wait covers beyond its events and its queue, which may be
    // NULL. Returns whether the record's `queue` is something else that it knows, as a context.
    bool (*extend_wait)(const LdcCall *call, const LdcQueue *queue, GArray *stamps);
    // Whether samples or times of a complete command may still come. NULL where none ever do.
    bool (*awaits_results)(const LdcCommand *command);
    bool races_untracked;      // commands race also on memory that can change without one
    bool may_sample_late;      // the shim may miss the wait that completes an upload
    bool names_device_ends;    // an end of a transfer with no handle is host memory, and no image
    bool can_capture_commands; // a queue may be recording commands, and not running them
    // The trace tells which host memory is pinned, and a transfer with any other is slower.
    bool stages_pageable_memory;

    // Its call stacks.

    // Whether a source file belongs to the interface, and so is not the program's own.
    bool (*is_header)(const char *file);
    // Whether a module makes calls for the program, which then stand at the frame that called it.
    bool (*is_runtime)(const char *module);
    // How many of a stack's innermost frames only pass on the program's call. Never all of them.
    size_t (*count_runtime_frames)(const LdcStackFrame *frames, size_t count);

    // The function that the program called, by those frames, where the shim saw one below that.
    const LdcFunction *(*find_called)(const LdcFunction *function, const LdcStackFrame *frames,
                                      size_t count);

    const LdcObserver *const
        *rules; // checks of its own, whose data is the LdcReport; ends with NULL
    LdcApiWording wording;
};

// One for each row of tracepoints/interfaces.h. Ends with NULL.
extern const LdcApi *const ldc_apis[];

// The interface whose terms are the model's own. It has the objects that no other claims.
#define LDC_BASE_API (ldc_apis[0])

// A member of the interface's wording, or else that of the base interface.
#define LDC_WORDING(api, member) \
    ((api)->wording.member ? (api)->wording.member : LDC_BASE_API->wording.member)

// The function with this label in a trace, or NULL. Any thread may call it.
const LdcFunction *ldc_find_function(const char *name);

const LdcApi *ldc_api_of_memory(uint64_t flags);
const LdcApi *ldc_api_of_device(const LdcDevice *device); // which may be NULL

static inline const LdcApi *ldc_command_api(const LdcCommand *command)
{
    return command->call.function->api;
}

// Whether the function only asks.
static inline bool ldc_function_is_query(const LdcFunction *function)
{
    return function->role == LDC_ROLE_QUERY || function->role == LDC_ROLE_PROFILING_QUERY;
}

// Takes into account the launches that may have written the memory without naming it. Call it
// before asking what has been written or used. `memory` may be NULL.
static inline void ldc_memory_refresh(LdcProcess *process, LdcMemory *memory)
{
    if (memory && memory->object.api->refresh_memory)
        memory->object.api->refresh_memory(process, memory);
}
