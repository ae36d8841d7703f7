// Subscribes to CUPTI, which then calls the shim before and after each CUDA call.
#pragma once

// Returns NULL, or why it could not subscribe.
const char *callbacks_subscribe(void);
void callbacks_unsubscribe(void);
