// Records a hash of all that a transfer moves, by which `stats` tells whether its data has changed.
#pragma once

void transfer_hash_attach(void);
