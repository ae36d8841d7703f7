// Looks on the disk for the files that a program's text was joined from.
//
// A file is taken if the text holds all of it, if it holds all of the text, or if the two share 20
// lines around the wanted one. Indentation, empty lines and #include lines do not count.
#pragma once

#include "analyzer/kernels/kernels.h"

// Cuts the text into its lines in place, and trims each. The array points into the text.
GPtrArray *ldc_split_lines(char *text);

// A new array of paths: the hints that are files, and the kernel sources in and under the others.
GPtrArray *ldc_source_files_list(const GPtrArray *hints);

// Sets `origin` only if one of the files has the line of that index, among the same neighbours.
void ldc_source_files_search(const GPtrArray *paths, const GPtrArray *lines, size_t index,
                             LdcSourceLine *origin);
