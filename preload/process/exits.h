// Lets a part of the shim run at the very start of exit().
#pragma once

// Called once when exit() begins, before any exit handler or global destructor. May be NULL.
extern _Atomic(void (*)(void)) exits_first_handler;
