// Ends the process when its last thread has, which LTTng's threads would otherwise prevent.
#pragma once

// Called whenever LTTng-UST has started its threads, whose names end in `suffix`.
void last_thread_watch(const char *suffix);
