// Small pieces of prose that rules and views share.
#pragma once

#include "analyzer/model/commands.h"

// "100 bytes", "4 KiB": a larger unit only where it is exact.
void ldc_append_size(GString *out, uint64_t bytes);

// "CL_MEM_READ_ONLY|CL_MEM_COPY_HOST_PTR", or "pinned".
void ldc_append_memory_flags(GString *out, uint64_t flags);

// "CL_INVALID_VALUE", or "error -9999".
void ldc_append_status(GString *out, const LdcCall *call);

// For use within one expression, by one thread at a time: each gives a string that lasts until 8
// more have been made.
const char *ldc_size_text(uint64_t bytes);
const char *ldc_object_text(const void *object);
const char *ldc_storage_text(const LdcMemory *memory);
const char *ldc_command_text(const LdcCommand *command);
const char *ldc_type_text(const LdcParameter *parameter);
const char *ldc_status_text(const LdcCall *call);
const char *ldc_item_text(const uint64_t item[3], unsigned dimensions); // "7", "(3,4)"

const char *ldc_range_text(LdcRange range); // "byte 4", "bytes 0 to 63"

// The name of a launch's parameter in quotes, or "#2".
const char *ldc_parameter_text(const LdcParameter *parameters, size_t index);

// Why nothing of the launch was captured, for the caller to free; or NULL.
char *ldc_capture_explain_absence(const LdcCapture *capture);

// Why the trace lacks some of these bytes of a launch whose capture has begun; or NULL.
const char *ldc_capture_explain_gap(const LdcCommand *command, size_t index, LdcMoment moment);

static inline const char *ldc_verb(LdcDirection direction)
{
    return direction == LDC_WRITE ? "writes" : "reads";
}

// The "s" of a plural.
static inline const char *ldc_plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}
