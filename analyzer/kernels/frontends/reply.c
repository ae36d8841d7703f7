// Builds an analyzed program from the helper's reply.
#include "analyzer/kernels/frontends/reply.h"

#include <gio/gio.h>

static bool add_kernel(LdcCode *code, json_object *description)
{
    const char *name = ldc_json_string(description, "name");
    if (!name)
        return false;
    LdcKernelCode *kernel = ldc_code_add_kernel(code, name);
    if (!ldc_kernel_code_read_parameters(kernel, description))
        return false;
    kernel->unanalyzed = ldc_code_keep_string(code, ldc_json_string(description, "unanalyzed"));
    if (!kernel->unanalyzed)
        kernel->slice =
            ldc_slice_read(kernel, ldc_json_member(description, "slice", json_type_object));
    if (kernel->slice)
        kernel->body =
            ldc_body_read(kernel, ldc_json_member(description, "body", json_type_object));
    return kernel->unanalyzed || kernel->slice;
}

LdcCode *ldc_code_new(json_object *reply, const LdcUnit *units, size_t unit_count, GError **error)
{
    const char *reason = ldc_json_string(reply, "error");
    if (reason) {
        g_set_error(error, G_IO_ERROR, G_IO_ERROR_FAILED, "%.*s", (int)strcspn(reason, "\n"),
                    reason);
        return NULL;
    }
    LdcCode *code = ldc_code_new_empty();
    for (const LdcUnit *unit = units; unit < units + unit_count; unit++) {
        ldc_code_add_file(code, NULL, unit->source);
        for (size_t i = 0; i < unit->header_count; i++)
            ldc_code_add_file(code, unit->headers[i].path, unit->headers[i].text);
    }

    size_t count;
    json_object *files = ldc_json_array(reply, "files", &count);
    for (size_t i = 0; i < count; i++)
        ldc_code_add_file(code, json_object_get_string(json_object_array_get_idx(files, i)), NULL);
    json_object *kernels = ldc_json_array(reply, "kernels", &count);
    bool valid = kernels != NULL;
    for (size_t i = 0; valid && i < count; i++)
        valid = add_kernel(code, json_object_array_get_idx(kernels, i));
    if (!valid) {
        g_set_error(error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA,
                    "ldchecker-compile gave no valid answer");
        g_clear_pointer(&code, ldc_code_unref);
    }
    return code;
}
