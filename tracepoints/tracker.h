// What the shim offers the provider: a place for LTTng-UST's descriptors.
#pragma once

// Returns the descriptor's new number, having closed the old one; or -1.
int ldchecker_adopt_descriptor(int descriptor);

void ldchecker_release_descriptor(int descriptor);
