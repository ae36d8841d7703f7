// Adds calls, commands and memory to the tally of their process.
#include "analyzer/views/stats/accounts.h"

#include "analyzer/views/stats/activity.h"

// The rows that wait for the duration of a call.
typedef struct {
    uint32_t seq;
    LdcRow *row, *site, *group;
} OpenRows;

typedef struct {
    LdcTally *tally;
    LdcActivity activity;
    GHashTable *threads; // of OpenRows[LDC_MAX_CALL_DEPTH], by id
    GHashTable *sizes;   // of the live storages, by number
    uint64_t memory;
} Account;

static void account_free(void *data)
{
    Account *account = data;
    ldc_tally_free(account->tally);
    ldc_activity_finish(&account->activity);
    g_hash_table_unref(account->threads);
    g_hash_table_unref(account->sizes);
    g_free(account);
}

static Account *account_of(LdcAccounts *accounts, LdcProcess *process)
{
    if (accounts->process == process)
        return accounts->account;
    Account *account = g_hash_table_lookup(accounts->processes, process);
    if (!account) {
        account = g_new(Account, 1);
        *account = (Account){.tally = ldc_tally_new(),
                             .threads = g_hash_table_new_full(NULL, NULL, NULL, g_free),
                             .sizes = g_hash_table_new(NULL, NULL)};
        g_hash_table_insert(accounts->processes, process, account);
    }
    accounts->process = process;
    return accounts->account = account;
}

static OpenRows *open_rows(Account *account, const LdcThread *thread)
{
    OpenRows *rows = g_hash_table_lookup(account->threads, LDC_KEY(thread->tid));
    if (!rows) {
        rows = g_new0(OpenRows, LDC_MAX_CALL_DEPTH);
        g_hash_table_insert(account->threads, LDC_KEY(thread->tid), rows);
    }
    return &rows[MIN(thread->depth, LDC_MAX_CALL_DEPTH - 1)];
}

// Only some calls have a backtrace, so a site goes by its own line and not by its callers'.
static LdcRow *site_row(LdcTally *tally, const char *name, const LdcCall *call)
{
    return ldc_tally_row(tally->tables[LDC_BY_SITE], name, ldc_location_site(call->location));
}

static void on_called(void *accounts, const LdcCall *call)
{
    Account *account = account_of(accounts, call->process);
    LdcTally *tally = account->tally;
    const LdcRecord *record = call->record;
    bool has_own_name = record->kind == LDC_RECORD_EXTENSION && *record->as.call.name;
    const char *name = has_own_name ? g_intern_string(record->as.call.name) : call->function->name;
    LdcRow *row = ldc_tally_row(tally->tables[LDC_BY_CALL], name, NULL),
           *site = site_row(tally, name, call);
    LdcRow *group = call->function->role == LDC_ROLE_BUILD                ? &tally->builds
                    : record->blocking || record->kind == LDC_RECORD_WAIT ? &tally->waits
                                                                          : NULL;
    tally->recorded_calls++;
    row->count++;
    row->failed += call->status != 0;
    site->count++;
    site->failed += call->status != 0;
    if (group)
        group->count++;
    *open_rows(account, call->process->thread) = (OpenRows){call->seq, row, site, group};
}

static void on_timed(void *accounts, LdcProcess *process, const LdcLastCall *call, int64_t begin,
                     int64_t duration)
{
    (void)begin;
    Account *account = account_of(accounts, process);
    OpenRows *open = open_rows(account, process->thread);
    if (!open->row || open->seq != call->seq || duration < 0)
        return;
    account->tally->timed_calls++;
    ldc_distribution_add(&open->row->times, (uint64_t)duration);
    ldc_distribution_add(&open->site->times, (uint64_t)duration);
    if (open->group)
        ldc_distribution_add(&open->group->times, (uint64_t)duration);
    *open = (OpenRows){0};
}

static LdcFlow flow_of_copy(const LdcCommand *command)
{
    const LdcAccess *source = &command->accesses[0], *target = &command->accesses[1];
    bool is_from_host = source->is_valid && !source->memory,
         is_to_host = target->is_valid && !target->memory;
    if (is_from_host)
        return is_to_host ? LDC_FLOW_HOST_COPY : LDC_FLOW_UPLOAD;
    return is_to_host ? LDC_FLOW_DOWNLOAD : LDC_FLOW_DEVICE_COPY;
}

static LdcRow *row_of(LdcTally *tally, const LdcCommand *command)
{
    static const LdcFlow flows[] = {[LDC_COMMAND_READ] = LDC_FLOW_DOWNLOAD,
                                    [LDC_COMMAND_WRITE] = LDC_FLOW_UPLOAD,
                                    [LDC_COMMAND_FILL] = LDC_FLOW_FILL,
                                    [LDC_COMMAND_MAP] = LDC_FLOW_MAP,
                                    [LDC_COMMAND_UNMAP] = LDC_FLOW_UNMAP};
    if (command->kind == LDC_COMMAND_LAUNCH)
        return ldc_tally_row(tally->tables[LDC_BY_KERNEL],
                             command->launch.name ? command->launch.name : "?", NULL);
    return &tally->flows[command->kind == LDC_COMMAND_COPY ? flow_of_copy(command)
                                                           : flows[command->kind]];
}

// 0 where unknown.
static uint64_t size_of(const LdcCommand *transfer)
{
    for (size_t i = 0; i < transfer->access_count; i++) {
        if (transfer->accesses[i].is_valid)
            return ldc_region_size(&transfer->accesses[i].region);
    }
    return 0;
}

static uint64_t duration_of(const LdcCommand *command)
{
    return (uint64_t)command->times.end - (uint64_t)command->times.start;
}

// `name` is NULL where the launch belongs to no row of that table.
static void count_launch(GHashTable *table, const char *name, const LdcCommand *command)
{
    if (!name)
        return;
    LdcRow *row = ldc_tally_row(table, name, NULL);
    row->count++;
    if (command->times.is_known)
        ldc_distribution_add(&row->times, duration_of(command));
}

static void on_retired(void *accounts, LdcCommand *command)
{
    // Markers and barriers do no work, and their times may cover that of others.
    if (command->kind == LDC_COMMAND_OTHER)
        return;
    Account *account = account_of(accounts, command->call.process);
    LdcTally *tally = account->tally;
    LdcRow *row = row_of(tally, command);
    LdcRow *site = site_row(tally, command->call.function->name, &command->call);
    uint64_t size = command->kind == LDC_COMMAND_LAUNCH ? 0 : size_of(command);
    tally->commands++;
    tally->unsized_transfers += command->kind != LDC_COMMAND_LAUNCH && !size;
    row->count++;
    ldc_accumulate(&row->bytes, size);
    ldc_accumulate(&site->bytes, size);
    if (command->kind == LDC_COMMAND_LAUNCH) {
        count_launch(tally->tables[LDC_BY_OPERATOR], command->launch.operator_name, command);
        count_launch(tally->tables[LDC_BY_RANGE], g_quark_to_string(command->call.scope.range),
                     command);
    }
    if (!command->times.is_known)
        return;
    uint64_t duration = duration_of(command);
    tally->timed_commands++;
    ldc_distribution_add(&row->times, duration);
    site->timed_commands++;
    ldc_accumulate(&site->device_time, duration);
    ldc_activity_add(&account->activity, command->times.start, command->times.end);
    if (size) {
        ldc_accumulate(&row->rated_bytes, size);
        ldc_accumulate(&row->rated_time, duration);
    }
}

static void forget_storage(Account *account, const LdcStorage *storage)
{
    void *size;
    if (g_hash_table_steal_extended(account->sizes, LDC_KEY(storage->number), NULL, &size))
        account->memory -= GPOINTER_TO_SIZE(size);
}

static void on_object_made(void *accounts, LdcProcess *process, const LdcObject *object)
{
    if (object->kind != LDC_OBJECT_MEMORY)
        return;
    const LdcMemory *memory = (const LdcMemory *)object;
    Account *account = account_of(accounts, process);
    void *number = LDC_KEY(memory->storage->number);
    uint64_t known = GPOINTER_TO_SIZE(g_hash_table_lookup(account->sizes, number));
    // A sub-buffer or image adds no bytes to its parent, unless the trace describes it first.
    if (memory->range.end <= known || memory->is_pinned)
        return;
    g_hash_table_insert(account->sizes, number, LDC_KEY(memory->range.end));
    account->memory += memory->range.end - known;
    account->tally->peak_memory = MAX(account->tally->peak_memory, account->memory);
}

static void on_memory_made(void *accounts, LdcProcess *process, LdcMemory *memory, GBytes *contents)
{
    (void)contents;
    if (!(memory->flags & LDC_MEMORY_COPY_HOST) || memory->storage->views > 1)
        return;
    LdcRow *row = &account_of(accounts, process)->tally->flows[LDC_FLOW_CREATION];
    row->count++;
    ldc_accumulate(&row->bytes, ldc_memory_size(memory));
}

static void on_object_released(void *accounts, const LdcCall *call, LdcObject *object)
{
    if (object->kind == LDC_OBJECT_MEMORY && ((const LdcMemory *)object)->storage->views == 1)
        forget_storage(account_of(accounts, call->process), ((const LdcMemory *)object)->storage);
}

// Only now is the rank sure to be known.
static void on_process_ended(void *data, LdcProcess *process)
{
    LdcAccounts *accounts = data;
    Account *account = account_of(accounts, process);
    ldc_activity_finish(&account->activity);
    account->tally->busy = account->activity.busy;
    account->tally->idle = account->activity.idle;
    account->tally->is_idle_coarse = account->activity.is_coarse;
    ldc_tally_merge(accounts->whole, account->tally);
    if (process->rank >= 0) {
        void *rank = GINT_TO_POINTER(process->rank);
        if (!g_tree_lookup(accounts->ranks, rank))
            g_tree_insert(accounts->ranks, rank, ldc_tally_new());
        ldc_tally_merge(g_tree_lookup(accounts->ranks, rank), account->tally);
    }
    g_hash_table_remove(accounts->processes, process);
    accounts->process = NULL;
}

static int compare_ranks(const void *left, const void *right, void *unused)
{
    (void)unused;
    return GPOINTER_TO_INT(left) - GPOINTER_TO_INT(right);
}

LdcAccounts *ldc_accounts_new(LdcModel *model)
{
    static const LdcObserver observer = {.called = on_called,
                                         .timed = on_timed,
                                         .retired = on_retired,
                                         .object_made = on_object_made,
                                         .memory_made = on_memory_made,
                                         .object_released = on_object_released,
                                         .process_ended = on_process_ended};
    LdcAccounts *accounts = g_new(LdcAccounts, 1);
    *accounts = (LdcAccounts){.whole = ldc_tally_new(),
                              .ranks = g_tree_new_full(compare_ranks, NULL, NULL, ldc_tally_free),
                              .processes = g_hash_table_new_full(NULL, NULL, NULL, account_free)};
    ldc_model_subscribe(model, &observer, accounts);
    return accounts;
}

void ldc_accounts_free(LdcAccounts *accounts)
{
    ldc_tally_free(accounts->whole);
    g_tree_unref(accounts->ranks);
    g_hash_table_unref(accounts->processes);
    g_free(accounts);
}
