// Private state that a rule or an interface keeps with a process or a storage.
//
// The file that owns some state defines a static LdcStateClass for it. The address of that is the
// key, so no other file can reach the state. A state begins as all zeros.
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct {
    size_t size;
    void (*clear)(void *state); // frees what the state owns; may be NULL
} LdcStateClass;

typedef struct LdcState LdcState;

struct LdcState {
    const LdcStateClass *class;
    LdcState *next;
    uint64_t data[];
};

// All zeros is empty. One holder has only a few states, so a list is the fastest table.
typedef struct {
    LdcState *first;
} LdcStates;

// The state of that class, or NULL where there is none yet.
static inline void *ldc_states_find(const LdcStates *states, const LdcStateClass *class)
{
    for (LdcState *state = states->first; state; state = state->next) {
        if (state->class == class)
            return state->data;
    }
    return NULL;
}

// For a class that has no state yet.
void *ldc_states_add(LdcStates *states, const LdcStateClass *class);

// The state of that class, which is made at the first call.
static inline void *ldc_states_get(LdcStates *states, const LdcStateClass *class)
{
    void *state = ldc_states_find(states, class);
    return state ? state : ldc_states_add(states, class);
}

void ldc_states_clear(LdcStates *states);
