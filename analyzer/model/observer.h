// What rules and views are told as the model takes in a trace. Any member may be NULL.
#pragma once

#include "analyzer/model/commands.h"

typedef struct {
    // A call names an object whose last reference is gone.
    void (*released_used)(void *data, const LdcCall *call, const LdcObject *object);

    // The kernel's binding is still the old one. Also for a failed call.
    void (*argument_set)(void *data, const LdcCall *call, LdcKernel *kernel, size_t index,
                         const LdcBinding *binding);

    // Also for a failed call, after which the command is dropped.
    void (*enqueued)(void *data, LdcCommand *command);

    // The command waits for no unset user event. Follow the contents of memory in the order of
    // these notices. What the command writes is not yet marked as written.
    void (*ready)(void *data, LdcCommand *command);

    // The source of a write changed before the write was known to be complete. `bytes` is its new
    // start.
    void (*source_changed)(void *data, LdcCommand *command, GBytes *bytes);

    // The record has the result of checking one argument's guard zones, or says that none were
    // checked, as for each run of a list.
    void (*guarded)(void *data, LdcCommand *command, const LdcRecord *record);

    // The record tells of an access to watched memory, or of memory that was not watched. `command`
    // is the one that it names, unless that is retired.
    void (*watched)(void *data, LdcProcess *process, LdcCommand *command, const LdcRecord *record);

    // The next bytes of a captured argument.
    void (*captured)(void *data, LdcCommand *command, size_t index, LdcMoment moment,
                     const void *bytes, size_t size);

    // The command is complete or given up on, and will get no more samples.
    void (*retired)(void *data, LdcCommand *command);

    // After all else that a call causes.
    void (*called)(void *data, const LdcCall *call);

    // Under --timing, once for each call that has returned: its time in the driver.
    void (*timed)(void *data, LdcProcess *process, const LdcLastCall *call, int64_t begin,
                  int64_t duration);

    // The host has learned that some commands are complete.
    void (*waited)(void *data);

    // The last samples, or the times, of some command have come.
    void (*settled)(void *data);

    // The call that the record names has returned, and its event is made.
    void (*returned)(void *data, LdcProcess *process, const LdcRecord *record);

    void (*object_made)(void *data, LdcProcess *process, const LdcObject *object);

    // `contents` may be NULL.
    void (*memory_made)(void *data, LdcProcess *process, LdcMemory *memory, GBytes *contents);

    // A pool has handed out a block, or has got one back, which is not retired yet.
    void (*block_made)(void *data, LdcProcess *process, LdcMemory *block);
    void (*block_freed)(void *data, LdcProcess *process, LdcMemory *block);

    // The object's last reference is gone. It is not retired yet.
    void (*object_released)(void *data, const LdcCall *call, LdcObject *object);

    void (*build_failed)(void *data, LdcProcess *process, int64_t time, const LdcBuild *build);

    // The device has stopped a kernel.
    void (*faulted)(void *data, LdcProcess *process, const LdcRecord *record);

    // Events are missing, so what was concluded about the process since then may be wrong.
    void (*doubted)(void *data, LdcProcess *process, int64_t since);

    // Only while a trace is read live: all events up to that time have been taken in.
    void (*advanced)(void *data, int64_t time);

    // The process has no more events. Its objects are still there.
    void (*process_ended)(void *data, LdcProcess *process);
} LdcObserver;

// All members are functions, so they can be numbered.
typedef void (*LdcObserverMember)(void);
enum { LDC_OBSERVER_MEMBERS = sizeof(LdcObserver) / sizeof(LdcObserverMember) };
#define LDC_OBSERVER_INDEX(member) (offsetof(LdcObserver, member) / sizeof(LdcObserverMember))

typedef struct {
    const LdcObserver *observer;
    void *data;
} LdcSubscription;
