// The memory and wording of a finding.
#include "analyzer/rules/findings.h"

#include "analyzer/model/text.h"

static void clear_remark(void *remark)
{
    g_free(((LdcRemark *)remark)->text);
}

LdcFinding *ldc_finding_new(const LdcRule *rule, const LdcProcess *process,
                            const LdcLocation *location)
{
    LdcFinding *finding = g_new(LdcFinding, 1);
    *finding = (LdcFinding){.rule = rule,
                            .severity = rule->severity,
                            .count = 1,
                            .location = location,
                            .remarks = g_array_new(FALSE, FALSE, sizeof(LdcRemark)),
                            .process = process,
                            .time = process->last_time};
    g_array_set_clear_func(finding->remarks, clear_remark);
    return finding;
}

void ldc_finding_free(void *data)
{
    LdcFinding *finding = data;
    char *strings[] = {finding->message,      finding->first, finding->kernel_file,
                       finding->kernel_text,  finding->log,   finding->fix,
                       finding->recorded_file};
    for (size_t i = 0; i < G_N_ELEMENTS(strings); i++)
        g_free(strings[i]);
    g_array_unref(finding->remarks);
    g_clear_pointer(&finding->others, g_hash_table_unref);
    g_free(finding);
}

void ldc_finding_repeat(LdcFinding *finding, const LdcProcess *process)
{
    finding->count++;
    if (process == finding->process)
        return;
    if (!finding->others)
        finding->others = g_hash_table_new(NULL, NULL);
    g_hash_table_add(finding->others, (void *)process);
}

#define FORMAT_INTO(target, format)                     \
    do {                                                \
        va_list arguments;                              \
        va_start(arguments, format);                    \
        (target) = g_strdup_vprintf(format, arguments); \
        va_end(arguments);                              \
    } while (0)

void ldc_finding_say(LdcFinding *finding, const char *format, ...)
{
    FORMAT_INTO(finding->message, format);
}

void ldc_finding_fix(LdcFinding *finding, const char *format, ...)
{
    FORMAT_INTO(finding->fix, format);
}

void ldc_finding_remark(LdcFinding *finding, const LdcLocation *location, const char *format, ...)
{
    LdcRemark remark = {.location = location};
    FORMAT_INTO(remark.text, format);
    g_array_append_val(finding->remarks, remark);
}

void ldc_finding_remark_creation(LdcFinding *finding, const LdcMemory *memory)
{
    ldc_finding_remark(finding, memory->object.created, "%s (%s) was created here",
                       ldc_object_text(memory), ldc_size_text(ldc_memory_size(memory)));
}

void ldc_finding_remark_life(LdcFinding *finding, const LdcObject *object)
{
    ldc_finding_remark(finding, object->released, "its last reference was released here");
    ldc_finding_remark(finding, object->created, "it was created here");
}

void ldc_finding_set_witness(LdcFinding *finding, const LdcWitness *witness)
{
    LdcSourceLine origin = ldc_witness_origin(witness);
    finding->kernel_file = g_strdup(origin.file);
    finding->kernel_line = origin.line;
    finding->recorded_file = g_strdup(witness->file);
    finding->recorded_line = witness->line;
    finding->kernel_text = g_strdup(witness->text);
}
