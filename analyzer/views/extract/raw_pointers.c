// Looks through the bytes of structs, and at pointers that lead to no allocation.
#include "analyzer/views/extract/raw_pointers.h"

#include "analyzer/model/process.h"

#include <string.h>

bool ldc_is_end_pointer(const LdcLaunch *launch, size_t index)
{
    const LdcLaunchArgument *argument = &launch->arguments[index];
    return argument->memory && argument->binding->offset == ldc_memory_size(argument->memory);
}

size_t ldc_find_range_start(const LdcLaunch *launch, size_t index)
{
    for (size_t i = 0; i < launch->argument_count - launch->member_count; i++) {
        if (launch->arguments[i].memory == launch->arguments[index].memory &&
            !ldc_is_end_pointer(launch, i))
            return i;
    }
    return SIZE_MAX;
}

// Where Linux maps memory on x86-64 and on Arm. Padding often holds the upper half of one too.
static bool looks_like_address(uint64_t word)
{
    return word >> 44 == 0x7 || word >> 44 == 0xf;
}

static LdcStray find_stray(const LdcCommand *command, size_t index)
{
    const LdcLaunch *launch = &command->launch;
    const LdcParameter *parameter = launch->parameters ? &launch->parameters[index] : NULL;
    const LdcBinding *binding = launch->arguments[index].binding;
    LdcStray stray = {0};
    if (launch->arguments[index].memory) {
        stray.is_found = stray.is_sure =
            ldc_is_end_pointer(launch, index) && ldc_find_range_start(launch, index) == SIZE_MAX;
        return stray;
    }
    if (!binding || binding->kind != LDC_ARGUMENT_BYTES)
        return stray;
    bool is_pointer = parameter && parameter->kind != LDC_PARAMETER_VALUE;
    for (size_t at = 0; at + sizeof(uint64_t) <= binding->size; at += sizeof(uint64_t)) {
        uint64_t word;
        memcpy(&word, binding->bytes + at, sizeof word);
        if (word && (is_pointer || ldc_process_find_shared(command->call.process, word)))
            return (LdcStray){true, true, at};
        if (!stray.is_found && looks_like_address(word))
            stray = (LdcStray){true, false, at};
    }
    return stray;
}

LdcStray *ldc_find_strays(const LdcCommand *command)
{
    LdcStray *strays = NULL;
    for (size_t i = 0; i < command->launch.argument_count - command->launch.member_count; i++) {
        LdcStray stray = find_stray(command, i);
        if (!stray.is_found)
            continue;
        strays = strays ? strays : g_new0(LdcStray, command->launch.argument_count);
        strays[i] = stray;
    }
    return strays;
}
