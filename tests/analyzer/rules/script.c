// Numbers and times the records as the shim would.
#include "tests/analyzer/rules/script.h"
#include "analyzer/apis/opencl/functions.h"

#include <string.h>

void script_feed(Script *script, LdcRecord *record)
{
    record->tid = script->thread;
    record->seq = script->seq[script->thread]++;
    record->time = ++script->time;
    ldc_model_feed(script->model, record);
}

void script_open(Script *script)
{
    *script = (Script){.symbols = ldc_symbols_new()};
    script->model = ldc_model_new(script->symbols, "/nonexistent");
    script->report = ldc_report_new(script->model);
    LdcRecord *process = ldc_record_new(LDC_RECORD_PROCESS);
    process->as.process.program = "script";
    script_feed(script, process);
    for (uint64_t i = 0; i < SCRIPT_SITES; i++) {
        LdcRecord *site = ldc_record_new(LDC_RECORD_SITE);
        site->as.module_site.address = site->as.module_site.offset = i;
        site->as.module_site.module = "script";
        site->as.module_site.build_id = "";
        script_feed(script, site);
    }
}

void script_close(Script *script)
{
    ldc_report_free(script->report);
    ldc_model_free(script->model);
    ldc_symbols_free(script->symbols);
}

LdcRecord *script_call(LdcRecordKind kind, uint64_t site)
{
    static const LdcFunctionParameter parameters[] = {{"memory", LDC_OBJECT_MEMORY, "cl_mem"}, {0}};
    static const LdcFunction function = {.api = &ldc_opencl_api,
                                         .name = "call",
                                         .parameters = parameters,
                                         .counted = LDC_OBJECT_MEMORY};
    LdcRecord *record = ldc_record_new(kind);
    record->function = &function;
    record->site = site;
    return record;
}

LdcWords script_words(LdcRecord *record, const uint64_t *items, size_t count)
{
    return (LdcWords){
        memcpy(ldc_record_allocate(record, count * sizeof *items), items, count * sizeof *items),
        count};
}

LdcRecord *script_object(LdcRecordKind kind, uint64_t handle)
{
    LdcRecord *record = ldc_record_new(kind);
    record->as.object.handle = handle;
    record->as.object.references = 1;
    return record;
}

void script_queue(Script *script, uint64_t handle, bool in_order)
{
    LdcRecord *record = script_object(LDC_RECORD_QUEUE, handle);
    record->as.object.properties = in_order ? 0 : LDC_QUEUE_OUT_OF_ORDER;
    script_feed(script, record);
}

void script_memory(Script *script, uint64_t handle, uint64_t number, LdcRange range)
{
    LdcRecord *record = script_object(LDC_RECORD_MEMORY, handle);
    record->as.object.kind = range.begin ? LDC_MEMORY_SUB_BUFFER : LDC_MEMORY_BUFFER;
    record->as.object.number = number;
    record->as.object.origin = range.begin;
    record->as.object.size = range.end - range.begin;
    script_feed(script, record);
}

void script_return(Script *script, uint64_t event)
{
    LdcRecord *record = ldc_record_new(LDC_RECORD_RETURNED);
    record->as.outcome.call = script->seq[script->thread] - 1;
    record->as.outcome.event = event;
    script_feed(script, record);
}

void script_finish(Script *script, uint64_t queue)
{
    LdcRecord *record = script_call(LDC_RECORD_WAIT, 0);
    record->queue = queue;
    script_feed(script, record);
    script_return(script, 0);
}

uint64_t script_site_of(const LdcLocation *location)
{
    size_t count;
    return ldc_location_frames(location, &count)->offset;
}

size_t script_count(const Script *script, const LdcRule *rule)
{
    size_t count = 0;
    for (guint i = 0; i < script->report->findings->len; i++)
        count += ((const LdcFinding *)script->report->findings->pdata[i])->rule == rule;
    return count;
}
