// The C library's functions that free watched memory, give it to the kernel, or set a handler.
#pragma once

// Has the libraries that are loaded by now call them through the shim.
void libc_calls_redirect(void);
