// The descriptors that LTTng-UST holds inside the program, and their protection from it.
#pragma once

// Called before LTTng-UST is loaded.
void descriptors_prepare(void);
