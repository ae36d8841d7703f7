// Whether a launch writes all of its extent, which a scatter or a strided store does not.
#pragma once

#include "analyzer/model/commands.h"

typedef struct LdcFillings LdcFillings;

LdcFillings *ldc_fillings_new(void);
void ldc_fillings_free(LdcFillings *fillings);

// `extent` is what the launch may write, counted from where the argument points. False also where
// it is not known.
bool ldc_launch_fills(LdcFillings *fillings, const LdcLaunch *launch, size_t index,
                      LdcRange extent);

// Whether the argument's type has padding, and the launch leaves that as it is. False also where it
// is not known.
bool ldc_launch_skips_padding(LdcFillings *fillings, const LdcLaunch *launch, size_t index,
                              LdcRange extent);
