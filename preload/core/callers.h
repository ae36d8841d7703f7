// The program's own code behind a call site.
#pragma once

// Returns the program's own site for a call that returns to `address`. That is `address` itself,
// unless it lies in the OpenCL loader, a runtime or an interpreter's module. May give NULL.
const void *callers_find_site(const void *address);

// Writes a `backtrace` event with the callers of `address`. After a site's first few hundred, it
// does so only as far as the site's budget allows.
void callers_write_backtrace(const void *address);
