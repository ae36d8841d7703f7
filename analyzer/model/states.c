// Makes and frees private states.
#include "analyzer/model/states.h"

#include <glib.h>
#include <string.h>

void *ldc_states_add(LdcStates *states, const LdcStateClass *class)
{
    // Not calloc, which bypasses glibc's per-thread cache.
    LdcState *state = g_malloc(sizeof *state + class->size);
    memset(state->data, 0, class->size);
    state->class = class;
    state->next = states->first;
    states->first = state;
    return state->data;
}

void ldc_states_clear(LdcStates *states)
{
    // The list is detached first, as clearing a state may drop the last hold on its holder.
    for (LdcState *state = g_steal_pointer(&states->first), *next; state; state = next) {
        next = state->next;
        if (state->class->clear)
            state->class->clear(state->data);
        g_free(state);
    }
}
