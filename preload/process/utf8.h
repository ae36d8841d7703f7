// Turns the wide strings of NVTX and of Python into UTF-8.
#pragma once

#include <stddef.h>

// Converts characters of `width` bytes each, up to a zero one or until `size` bytes are full.
void utf8_convert(char *text, size_t size, const void *characters, size_t width);
