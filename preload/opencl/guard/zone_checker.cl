// Runs as one work-group. With slot 0 it fills the two zones of a padded buffer with the pattern.
// With another slot it writes there the first and the last byte that differ from the pattern. Bytes
// are numbered through both zones, as if the buffer between them were not there.
kernel void ldchecker_zones(global uchar *padded, ulong size, uchar pattern, global uint *results,
                            uint slot)
{
    local uint first, last;
    if (get_local_id(0) == 0) {
        first = UINT_MAX;
        last = 0;
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    uint share = 2 * ZONE_BYTES / get_local_size(0), begin = share * get_local_id(0);
    global uchar *bytes = padded + begin + (begin < ZONE_BYTES ? 0 : size);
    uchar difference = 0;
    if (slot == 0) {
        for (uint i = 0; i < share; i++)
            bytes[i] = pattern;
    } else {
        for (uint i = 0; i < share; i++)
            difference |= bytes[i] ^ pattern;
    }
    for (uint i = 0; difference && i < share; i++) {
        if (bytes[i] != pattern) {
            atomic_min(&first, begin + i);
            atomic_max(&last, begin + i);
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    if (slot != 0 && get_local_id(0) == 0) {
        results[2 * slot] = first;
        results[2 * slot + 1] = last;
    }
}
