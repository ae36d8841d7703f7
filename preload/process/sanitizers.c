// Lets a program that was built with AddressSanitizer start behind the shim.
#include "preload/core/isolation.h"
#include "preload/core/recorder.h"

const char *__asan_default_options(void);

// GCC's run-time library wants to be the first one loaded, for fear of another malloc. The shim
// has none. Unlike ASAN_OPTIONS, this holds where a script sets that variable anew.
UNSANITIZED EXPORT const char *__asan_default_options(void)
{
    return "verify_asan_link_order=0";
}
