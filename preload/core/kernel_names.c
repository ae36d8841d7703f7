// The table of kernel names.
#include "preload/core/kernel_names.h"

#include "preload/core/lock.h"

#include <stdlib.h>
#include <string.h>

#define HASH_NONFATAL_OOM 1
#include <uthash.h>

// What a small read costs the queue, beyond the time that the host takes to enqueue it.
enum { COMMAND_NANOSECONDS = 10000 };

static _Atomic uint64_t names_launched;

struct kernel_name *kernel_name_intern(const char *text)
{
    static lock_t lock;
    static struct entry {
        struct kernel_name name;
        UT_hash_handle hh;
        char text[];
    } * names;

    size_t length = strlen(text);
    struct entry *entry;
    lock_take(&lock);
    HASH_FIND(hh, names, text, length, entry);
    if (!entry && (entry = calloc(1, sizeof *entry + length + 1))) {
        entry->name.text = memcpy(entry->text, text, length + 1);
        HASH_ADD(hh, names, text[0], length, entry);
    }
    lock_drop(&lock);
    return entry ? &entry->name : NULL;
}

// The time is multiplied by the number of kernels, which gives each an equal share of the budget.
// The measured part is capped, as a first launch's time is mostly the driver's compiler.
void kernel_name_spend(struct kernel_name *name, size_t commands, uint64_t nanoseconds)
{
    uint64_t cost = (commands + 1) * COMMAND_NANOSECONDS;
    budget_spend(&name->sample_budget,
                 (cost + (nanoseconds < cost ? nanoseconds : cost)) * names_launched);
}

void kernel_name_note_launch(const struct kernel_name *name, uint64_t number)
{
    names_launched += number == 1;
    stops_at_launch(name->text, number);
}
