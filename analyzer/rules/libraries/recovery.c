// A failure leaves something undone: a program that is not built, or memory that is not written.
// The failure is handled once a later call does that, or once the object is released. If the object
// is used before then, the failure counts as unhandled.
#include "analyzer/rules/libraries/recovery.h"

typedef struct {
    enum { PROGRAM, ANY_BUILD, KERNEL, ARGUMENT, CONTENTS, DOWNLOAD } kind;
    uint64_t identity;
} Subject;

typedef struct {
    void *owner;
    bool is_settled, is_used;
} Failure;

struct LdcRecovery {
    GPtrArray *failures;
    GHashTable *undone; // a Subject to the array of each Failure that left it so
};

static guint hash_subject(const void *subject)
{
    return g_int64_hash(&((const Subject *)subject)->identity);
}

static gboolean is_same_subject(const void *left, const void *right)
{
    const Subject *a = left, *b = right;
    return a->kind == b->kind && a->identity == b->identity;
}

LdcRecovery *ldc_recovery_new(void)
{
    LdcRecovery *recovery = g_new(LdcRecovery, 1);
    *recovery = (LdcRecovery){g_ptr_array_new_with_free_func(g_free),
                              g_hash_table_new_full(hash_subject, is_same_subject, g_free,
                                                    (GDestroyNotify)g_ptr_array_unref)};
    return recovery;
}

void ldc_recovery_free(LdcRecovery *recovery)
{
    g_hash_table_unref(recovery->undone);
    g_ptr_array_unref(recovery->failures);
    g_free(recovery);
}

static void leave_undone(LdcRecovery *recovery, Failure *failure, Subject subject)
{
    GPtrArray *failures = g_hash_table_lookup(recovery->undone, &subject);
    if (!failures)
        g_hash_table_insert(recovery->undone, g_memdup2(&subject, sizeof subject),
                            failures = g_ptr_array_new());
    g_ptr_array_add(failures, failure);
}

static void conclude(LdcRecovery *recovery, Subject subject, bool is_used)
{
    const GPtrArray *failures = g_hash_table_lookup(recovery->undone, &subject);
    for (guint i = 0; failures && i < failures->len; i++) {
        Failure *failure = failures->pdata[i];
        *(is_used ? &failure->is_used : &failure->is_settled) = true;
    }
    g_hash_table_remove(recovery->undone, &subject);
}

static void settle(LdcRecovery *recovery, Subject subject)
{
    conclude(recovery, subject, false);
}

static void use(LdcRecovery *recovery, Subject subject)
{
    conclude(recovery, subject, true);
}

// A fallback is often built as a program of its own.
static Subject any_build_of(const LdcCall *call)
{
    return (Subject){ANY_BUILD, (uintptr_t)ldc_location_library(call->location)};
}

// The next attempt may have a kernel of that name from another build.
static Subject kernel_named(const char *name)
{
    return (Subject){KERNEL, (uintptr_t)name};
}

static Subject argument_of(const LdcRecord *record)
{
    return (Subject){ARGUMENT, record->as.argument.kernel + record->as.argument.index};
}

static Subject contents_of(const LdcMemory *memory)
{
    return (Subject){CONTENTS, memory->storage->number};
}

// What the host does with its own memory is not seen, so only another attempt settles these.
static Subject download_of(const LdcCommand *command)
{
    const LdcMemory *source = command->accesses[0].memory;
    return (Subject){DOWNLOAD, source ? source->storage->number : UINT64_MAX};
}

static bool is_download(const LdcCommand *command)
{
    return command->kind == LDC_COMMAND_READ || command->kind == LDC_COMMAND_MAP;
}

static bool takes_program(const LdcFunction *function)
{
    return function->parameters->name && function->parameters->kind == LDC_OBJECT_PROGRAM;
}

// The program is not known for a link, nor where another thread is told of the failure.
static void add_build(LdcRecovery *recovery, Failure *failure, const LdcCall *call)
{
    const LdcThread *thread = call->process->thread;
    leave_undone(recovery, failure, any_build_of(call));
    if (thread->last.function && takes_program(thread->last.function) &&
        ldc_location_site(thread->last.location) == ldc_location_site(call->location))
        leave_undone(recovery, failure, (Subject){PROGRAM, thread->program});
}

// A refused launch has no accesses, so its outputs are found here.
static void add_launch(LdcRecovery *recovery, Failure *failure, const LdcLaunch *launch)
{
    leave_undone(recovery, failure, kernel_named(launch->name));
    const LdcFootprint *footprints = launch->invocation.kernel && !launch->unanalyzed
                                         ? ldc_invocation_footprints(&launch->invocation)
                                         : NULL;
    for (size_t i = 0; i < launch->argument_count; i++) {
        const LdcMemory *memory = launch->arguments[i].memory;
        LdcExtent written = footprints ? footprints[i].extents[LDC_WRITE] : LDC_EXTENT_ANY;
        if (memory && written.begin < written.end && !(memory->flags & LDC_MEMORY_READ_ONLY))
            leave_undone(recovery, failure, contents_of(memory));
    }
}

void ldc_recovery_add(LdcRecovery *recovery, const LdcCall *call, const LdcCommand *command,
                      void *owner)
{
    Failure *failure = g_new(Failure, 1);
    *failure = (Failure){.owner = owner};
    g_ptr_array_add(recovery->failures, failure);
    const LdcRecord *record = call->record;
    if (!record || call->function->role == LDC_ROLE_BUILD) {
        add_build(recovery, failure, call);
    } else if (record->kind == LDC_RECORD_ARGUMENT) {
        leave_undone(recovery, failure, argument_of(record));
    } else if (command && command->kind == LDC_COMMAND_LAUNCH) {
        add_launch(recovery, failure, &command->launch);
    } else if (command && is_download(command)) {
        leave_undone(recovery, failure, download_of(command));
    } else if (command && record->kind == LDC_RECORD_TRANSFER) {
        const LdcMemory *target = command->accesses[command->access_count - 1].memory;
        if (target)
            leave_undone(recovery, failure, contents_of(target));
    } else {
        // These leave nothing behind. No library makes the others, such as a release or a wait,
        // just to see whether they work.
        failure->is_settled =
            record->kind == LDC_RECORD_CALL || record->kind == LDC_RECORD_EXTENSION ||
            (record->kind == LDC_RECORD_COMMAND && record->as.command.kind == LDC_PLAIN_ALLOCATE);
    }
}

void ldc_recovery_take_call(LdcRecovery *recovery, const LdcCall *call)
{
    const LdcRecord *record = call->record;
    LdcRole role = call->function->role;
    if (record->kind == LDC_RECORD_ARGUMENT && call->status == 0)
        settle(recovery, argument_of(record));
    if (role == LDC_ROLE_BUILD && call->status == 0)
        settle(recovery, any_build_of(call));
    if (record->kind != LDC_RECORD_CALL || !takes_program(call->function) || role == LDC_ROLE_QUERY)
        return;
    Subject program = {PROGRAM, ldc_word(record->as.call.arguments, 0)};
    if (role != LDC_ROLE_BUILD)
        use(recovery, program);
    else if (call->status == 0)
        settle(recovery, program);
}

// Writes come first, as a fallback that works in place also reads what it is to write.
void ldc_recovery_take_command(LdcRecovery *recovery, const LdcCommand *command)
{
    if (command->kind == LDC_COMMAND_LAUNCH)
        settle(recovery, kernel_named(command->launch.name));
    if (is_download(command))
        settle(recovery, download_of(command));
    bool maps_to_read = command->kind == LDC_COMMAND_MAP && command->mapping.flags & LDC_MAP_READ;
    const LdcAccess *end = command->accesses + command->access_count;
    for (const LdcAccess *access = command->accesses; access < end; access++) {
        if (access->memory && access->direction == LDC_WRITE && !maps_to_read)
            settle(recovery, contents_of(access->memory));
    }
    for (const LdcAccess *access = command->accesses; access < end; access++) {
        if (access->memory)
            use(recovery, contents_of(access->memory));
    }
}

void ldc_recovery_take_release(LdcRecovery *recovery, const LdcObject *object)
{
    const LdcMemory *memory = (const LdcMemory *)object;
    if (object->kind == LDC_OBJECT_PROGRAM)
        settle(recovery, (Subject){PROGRAM, object->handle});
    else if (object->kind == LDC_OBJECT_KERNEL)
        settle(recovery, kernel_named(((const LdcKernel *)object)->name));
    else if (object->kind == LDC_OBJECT_MEMORY && memory->storage->views <= 1)
        settle(recovery, contents_of(memory));
}

GPtrArray *ldc_recovery_list_unhandled(const LdcRecovery *recovery)
{
    GPtrArray *owners = g_ptr_array_new();
    for (guint i = 0; i < recovery->failures->len; i++) {
        const Failure *failure = recovery->failures->pdata[i];
        if (failure->is_used || !failure->is_settled)
            g_ptr_array_add(owners, failure->owner);
    }
    return owners;
}
