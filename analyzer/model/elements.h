// The types of the values in images and in a launch's arguments.
#pragma once

#include "analyzer/model/commands.h"

// The type of an image's channels as they are stored; NULL where they are packed.
const LdcType *ldc_image_channel_type(const LdcImage *image);

// The type of an argument's value, or of what its memory holds; NULL where unknown.
const LdcType *ldc_argument_element(const LdcLaunch *launch, size_t index);
