// The text of `tasks`, which is made from its JSON so that the two agree.
#pragma once

#include "analyzer/views/output.h"

void ldc_tasks_print(LdcOutput *output, json_object *report);
