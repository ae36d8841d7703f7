// Keeps the test and the count of pauses, so that setting them need not start a recording.
#include "preload/process/scopes.h"

#include "preload/core/budget.h"
#include "preload/core/lock.h"
#include "preload/core/recorder.h"

#include <stdio.h>
#include <stdlib.h>

// Events are written under the lock, so that the last one tells the truth.
static lock_t lock;
static char test[LONGEST_NAME + 1];
static bool has_set_test;

static void keep_test(const char *name)
{
    snprintf(test, sizeof test, "%.*s", LONGEST_NAME, name ? name : "");
    has_set_test = true;
}

void scopes_set_test(const char *name)
{
    lock_take(&lock);
    keep_test(name);
    EMIT(scope, .kind = TRACE_scope_test, .name = test);
    lock_drop(&lock);
}

static void describe_pauses(void)
{
    EMIT(scope, .kind = TRACE_scope_pauses, .id = budget_pauses, .name = "");
}

void scopes_count_pause(int step)
{
    lock_take(&lock);
    if (step > 0)
        budget_pauses++;
    else if (budget_pauses)
        budget_pauses--;
    describe_pauses();
    lock_drop(&lock);
}

void scopes_describe(void)
{
    lock_take(&lock);
    if (!has_set_test)
        keep_test(getenv("LDCHECKER_TEST"));
    if (*test)
        EMIT(scope, .kind = TRACE_scope_test, .name = test);
    if (budget_pauses)
        describe_pauses();
    lock_drop(&lock);
}
