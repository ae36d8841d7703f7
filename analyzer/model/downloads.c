// A ring of host ranges.
#include "analyzer/model/downloads.h"

void ldc_downloads_add(LdcDownloads *downloads, LdcRange range, const LdcStamp *stamp)
{
    size_t index = downloads->count++ % LDC_MAX_DOWNLOADS;
    LdcStamp *oldest = &downloads->latest[index].stamp;
    if (ldc_stamp_is_complete(oldest)) {
        ldc_stamp_clear(oldest);
    } else {
        ldc_stamp_clear(&downloads->forgotten);
        downloads->forgotten = *oldest;
    }
    downloads->latest[index].range = range;
    downloads->latest[index].stamp = ldc_stamp_copy(stamp);
}

void ldc_downloads_clear(LdcDownloads *downloads)
{
    for (size_t i = 0; i < LDC_MAX_DOWNLOADS; i++)
        ldc_stamp_clear(&downloads->latest[i].stamp);
    ldc_stamp_clear(&downloads->forgotten);
}

static bool overlaps(const LdcDownloads *downloads, uint64_t number, LdcRange range)
{
    return ldc_ranges_overlap(downloads->latest[number % LDC_MAX_DOWNLOADS].range, range);
}

bool ldc_downloads_are_writing(const LdcDownloads *downloads, LdcRange range)
{
    for (size_t i = 0; i < MIN(downloads->count, LDC_MAX_DOWNLOADS); i++) {
        if (overlaps(downloads, i, range) && !ldc_stamp_is_complete(&downloads->latest[i].stamp))
            return true;
    }
    return !ldc_stamp_is_complete(&downloads->forgotten);
}

bool ldc_downloads_came_since(const LdcDownloads *downloads, uint64_t count, LdcRange range)
{
    if (downloads->count - count > LDC_MAX_DOWNLOADS)
        return true;
    for (uint64_t number = count; number < downloads->count; number++) {
        if (overlaps(downloads, number, range))
            return true;
    }
    return false;
}
