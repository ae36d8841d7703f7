// The versions of Babeltrace2's message interchange protocol (MIP) that the sinks speak.
#pragma once

#include <babeltrace2/babeltrace.h>

// They speak each version from 0 to this one. Babeltrace 2.1 brought version 1, which CTF 2 needs.
static inline uint64_t ldc_greatest_mip_version(void)
{
    return bt_get_maximal_mip_version() < 1 ? 0 : 1;
}
