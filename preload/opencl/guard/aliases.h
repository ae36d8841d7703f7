// Works around the calls that PoCL cannot make on a sub-buffer, which is what a guarded buffer is.
#pragma once

void aliases_attach(void);
