// Records a hash of all that an upload reads, by which `stats` tells whether its data has changed.
#pragma once

void upload_hash_attach(void);
