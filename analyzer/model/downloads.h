// The latest commands that write host memory. While one is unfinished, a sample of that memory is
// stale, and a change in it must not be blamed on the program.
#pragma once

#include "analyzer/model/order.h"
#include "analyzer/model/ranges.h"

enum { LDC_MAX_DOWNLOADS = 64 };

// All zeros is empty.
typedef struct {
    uint64_t count; // of all so far
    struct {
        LdcRange range;
        LdcStamp stamp;
    } latest[LDC_MAX_DOWNLOADS];
    LdcStamp forgotten; // the latest that was pushed out of `latest` while unfinished
} LdcDownloads;

void ldc_downloads_add(LdcDownloads *downloads, LdcRange range, const LdcStamp *stamp);
void ldc_downloads_clear(LdcDownloads *downloads);

// Whether an unfinished one may write into `range`.
bool ldc_downloads_are_writing(const LdcDownloads *downloads, LdcRange range);

// Whether one that came after the first `count` may write into `range`.
bool ldc_downloads_came_since(const LdcDownloads *downloads, uint64_t count, LdcRange range);
