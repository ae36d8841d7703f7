// Simulates a launch of the fixture's, and gives its faults as text.
#pragma once

#include "analyzer/kernels/faults.h"
#include "tests/analyzer/kernels/fixture.h"

enum { BUFFER_BYTES = 4096 };

// Each buffer and local argument holds BUFFER_BYTES, and each image 8 by 8 pixels. `contents` are
// those of every buffer, or NULL.
static inline const LdcSimulation *simulate(const Launch *launch, uint64_t shared_bytes,
                                            const void *contents)
{
    LdcArgumentMemory memories[MOST_ARGUMENTS];
    size_t count;
    const LdcParameter *parameters = ldc_kernel_code_parameters(launch->invocation.kernel, &count);
    for (size_t i = 0; i < count; i++) {
        bool is_buffer = parameters[i].kind == LDC_PARAMETER_GLOBAL;
        memories[i] =
            (LdcArgumentMemory){.storage = is_buffer ? &parameters[i] : NULL,
                                .room = {0, BUFFER_BYTES},
                                .has_room = is_buffer || parameters[i].kind == LDC_PARAMETER_LOCAL,
                                .image = {8, 8, 1},
                                .contents = is_buffer ? contents : NULL};
    }
    // As in a trace, a dimension that the launch does not use has one work-item.
    LdcInvocation invocation = launch->invocation;
    for (size_t i = invocation.grid.dimensions; i < 3; i++) {
        invocation.grid.global[i] = 1;
        invocation.grid.local[i] = invocation.grid.local[0] != 0;
    }
    return ldc_invocation_simulate(&invocation, memories, shared_bytes,
                                   contents ? LDC_SIMULATE_CONTENTS : LDC_SIMULATE_SOME);
}

// As "race tile, bounds out", "none" or "open". Valid until the next call.
static inline const char *faults_of(const LdcSimulation *simulation)
{
    static const char *const kinds[] = {"race",  "bounds",    "member",    "null",
                                        "pixel", "alignment", "overflow",  "unset",
                                        "left",  "elsewhere", "arguments", "no wait"};
    static char text[256];
    g_strlcpy(text, simulation->fault_count ? "" : simulation->gaps ? "open" : "none", sizeof text);
    for (size_t i = 0; i < simulation->fault_count; i++) {
        const LdcKernelFault *fault = &simulation->faults[i];
        g_snprintf(text + strlen(text), sizeof text - strlen(text), "%s%s%s%s", i ? ", " : "",
                   kinds[fault->kind], fault->name ? " " : "", fault->name ? fault->name : "");
    }
    return text;
}
