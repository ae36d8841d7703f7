// Chooses the calls that are watched, so that a loop of many does not crawl.
#include "preload/core/recorder.h"
#include "preload/core/sites.h"
#include "preload/watch/libc_calls.h"
#include "preload/watch/watch.h"

#include <time.h>

// A site's first few calls are watched whatever they cost, and more of them while they are cheap.
enum { FIRST_CALLS = 8, CHEAP_CALLS = 256, CHEAP_NANOSECONDS = 50000000, ACCOUNTS = 4096 };

// Sites that meet here share an account.
static struct account {
    _Atomic uint64_t calls, spent;
    budget_t budget;
} accounts[ACCOUNTS];

static struct account *account_of(const void *site)
{
    return &accounts[sites_first_place(site) % ACCOUNTS];
}

bool watch_is_due(const void *site)
{
    if (!recorder_is_on())
        return false;
    struct account *account = account_of(site);
    uint64_t calls = account->calls++;
    bool is_due = calls < FIRST_CALLS ||
                  (calls < CHEAP_CALLS && account->spent < CHEAP_NANOSECONDS) ||
                  budget_claim(&account->budget);
    if (is_due && watch_prepare()) {
        libc_calls_redirect();
        return true;
    }
    watch_count_gap(site, is_due ? TRACE_gap_interrupted : TRACE_gap_budget);
    return false;
}

void watch_spend(const void *site, uint64_t nanoseconds)
{
    struct account *account = account_of(site);
    account->spent += nanoseconds;
    budget_spend(&account->budget, nanoseconds);
}

bool watch_wait(bool (*is_done)(void *data), void *data)
{
    enum { MAX_SECONDS = 5, MAX_NAP_NANOSECONDS = 1000000 };
    static atomic_bool has_waited_in_vain;
    for (uint64_t began = budget_now(); !is_done(data);) {
        uint64_t waited = budget_now() - began, nap = waited / 4;
        if (waited / 1000000000 >= MAX_SECONDS)
            has_waited_in_vain = true;
        if (has_waited_in_vain)
            return false;
        nanosleep(
            &(struct timespec){0, nap < MAX_NAP_NANOSECONDS ? (long)nap : MAX_NAP_NANOSECONDS},
            NULL);
    }
    return true;
}
