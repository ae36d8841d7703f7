// What the shim offers the provider: it moves LTTng-UST's descriptors to high numbers, and keeps
// the program from closing them.
#pragma once

// Comes before each adoption, on a thread of LTTng's.
void ldchecker_note_opening(void);

// Returns the descriptor's new number, having closed the old one; or -1.
int ldchecker_adopt_descriptor(int descriptor);

// Closes a descriptor that was adopted.
void ldchecker_release_descriptor(int descriptor);
