// What may make a check fail. The `check` view gives those that hold as its count of failures.
#pragma once

enum {
    LDC_HAS_ERROR = 1 << 0,
    LDC_HAS_WARNING = 1 << 1,
    LDC_IS_INCOMPLETE = 1 << 2, // the recording failed, or lost data
    LDC_NONE_ANALYZED =
        1 << 3, // kernels that should have source were launched, and not one was analyzed
    LDC_HAS_UNANALYZED = 1 << 4, // launches
    LDC_HAS_UNDECIDED = 1 << 5,  // launches
    LDC_HAS_NO_LAUNCHES = 1 << 6,
    LDC_HAS_FINDING = LDC_HAS_ERROR | LDC_HAS_WARNING,
};
