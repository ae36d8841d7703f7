// Reads what `extract` noted of pointers within arguments.
#include "cli/replay/cuda/relocation.h"

#include "analyzer/kernels/json.h"
#include "cli/common/errors.h"

bool ldc_cuda_check_relocation(const LdcReplayCapture *capture, bool refuses_unsure, GError **error)
{
    for (size_t i = 0; i < capture->count; i++) {
        json_object *stray = json_object_object_get(capture->arguments[i].description, "stray");
        bool is_sure = ldc_json_flag(stray, "sure");
        if (is_sure || (stray && refuses_unsure))
            return ldc_fail(error,
                            "'%s' cannot be replayed: '%s' %s a pointer, at byte %zu, to memory "
                            "that was not captured, and it cannot be relocated",
                            capture->folder, capture->arguments[i].name,
                            is_sure ? "holds" : "may hold", ldc_json_size(stray, "offset"));
    }
    return true;
}
