// Under --deep: watches the host memory of unfinished transfers, and that of mappings.
#pragma once

void host_watch_attach(void);
