// The shim's side of include/ldchecker.h, and of the plugin for pytest.
#include "preload/core/isolation.h"
#include "preload/core/recorder.h"
#include "preload/core/sites.h"
#include "preload/process/scopes.h"
#include "preload/process/session.h"

#include <stdio.h>

EXPORT void ldchecker_write_mark(const char *name);
void ldchecker_write_mark(const char *name)
{
    ISOLATED;
    const void *site = __builtin_return_address(0);
    session_count_call();
    if (recorder_is_on()) {
        char cut[LONGEST_NAME + 1];
        snprintf(cut, sizeof cut, "%.*s", LONGEST_NAME, name ? name : "");
        sites_find(site);
        EMIT(mark, .function = TRACE_FUNCTION_ldchecker_mark, .site = WORD(site), .name = cut);
    }
}

EXPORT void ldchecker_count_pause(int step);
void ldchecker_count_pause(int step)
{
    ISOLATED;
    if (recorder_is_on())
        session_follow();
    scopes_count_pause(step);
}

EXPORT void ldchecker_set_test(const char *name);
void ldchecker_set_test(const char *name)
{
    ISOLATED;
    if (recorder_is_on())
        session_follow();
    scopes_set_test(name);
}
