// A program's specialization constants, as the text that the trace has.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Replaces `*constants`, which may be NULL. Returns false where the value cannot be kept.
bool constants_set(char **constants, uint32_t id, size_t size, const void *bytes);
