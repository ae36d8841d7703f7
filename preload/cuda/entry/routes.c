// Gets the shim between program and driver where the program imports its functions, or uses dlsym()
// as the runtime does.
#include "preload/core/isolation.h"
#include "preload/cuda/compilers.h"
#include "preload/cuda/entry/dispatch.h"
#include "preload/cuda/entry/wrappers.h"
#include "preload/process/lookups.h"

#include <dlfcn.h>
#include <link.h>
#include <stdlib.h>

UNSANITIZED static bool knows(const char *name)
{
    if (name[0] == 'c' && name[1] == 'u' && name[2] >= 'A' && name[2] <= 'Z')
        return wrappers_want(name);
    const char *plain = name[0] == '_' && name[1] == '_' ? name + 2 : name;
    return plain[0] == 'n' && plain[1] == 'v' && compilers_know(name);
}

// Other libraries have names that begin as the driver's do, such as cuFileRead. The function itself
// may be another interposer's.
static void *wrap(const char *name, void *function)
{
    void *driver = compilers_know(name) ? NULL : dlopen(DRIVER_FILE, RTLD_LAZY | RTLD_NOLOAD);
    Dl_info info;
    const ElfW(Sym) *symbol = NULL;
    dladdr1(function, &info, (void **)&symbol, RTLD_DL_SYMENT);
    bool is_wanted = (compilers_know(name) || (driver && lookups_find(driver, name))) &&
                     (!symbol || ELF64_ST_TYPE(symbol->st_info) == STT_FUNC);
    if (driver)
        dlclose(driver);
    return is_wanted ? wrappers_wrap(name, function) : NULL;
}

static const struct lookup_route route = {knows, wrap, true};
LOOKUP_ROUTE(route);

static void tell_of_unseen_calls(void)
{
    if (dlopen(DRIVER_FILE, RTLD_LAZY | RTLD_NOLOAD) && !dispatch_has_calls() && lookups_adopt())
        cuda_record_missed(
            "a library that links the driver was loaded, and its calls were not seen");
}

__attribute__((constructor)) static void watch_for_unseen_calls(void)
{
    ISOLATED;
    atexit(tell_of_unseen_calls);
}
