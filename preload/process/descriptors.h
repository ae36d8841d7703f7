// The descriptors that LTTng-UST holds inside the program, and their protection from it.
#pragma once

// Called before LTTng-UST is loaded.
void descriptors_prepare(void);

// Where a descriptor of LTTng's is now, as it may have moved aside.
int descriptors_actual_number(int descriptor);
