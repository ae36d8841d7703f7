// Hides the padding from the program's queries and destructor callbacks.
#pragma once

void queries_attach(void);
