// Spaces out optional work, so that it takes about 1% of the run time.
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

typedef _Atomic uint64_t budget_t; // when the work may next be done

uint64_t budget_now(void);

// True for one thread once the work is due. The others then rest until it calls budget_spend().
bool budget_claim(budget_t *budget);
void budget_spend(budget_t *budget, uint64_t nanoseconds);
