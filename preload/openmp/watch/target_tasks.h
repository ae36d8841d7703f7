// Under --deep: watches the host memory that a `nowait` construct copies, from the task's making to
// the program's wait for it.
#pragma once

#include "preload/openmp/offload.h"

// Has the module that holds the first address make its tasks through the shim. The second lies in
// the offload runtime.
void target_tasks_adopt(const void *module, const void *runtime);

// These are told what OMPT tells. The first returns the site to record.
const void *target_tasks_note_creation(uint64_t task, const void *site);
void target_tasks_note_dependences(uint64_t task, const ompt_dependence_t *dependences, int count);
void target_tasks_note_schedule(uint64_t task, ompt_task_status_t status, uint64_t next);
void target_tasks_note_implicit(ompt_scope_endpoint_t endpoint);
void target_tasks_note_copy(const struct data_operation *data);

// This thread comes to a point after which its tasks may be known to be complete.
void target_tasks_note_wait(void);
