// Turns Babeltrace2's messages into the model's records.
#pragma once

#include "analyzer/intake/selector.h"

#include <babeltrace2/babeltrace.h>
#include <glib.h>

typedef struct LdcDecoder LdcDecoder;

LdcDecoder *ldc_decoder_new(LdcFeeder *feeder);
void ldc_decoder_free(LdcDecoder *decoder);

// From now on, only the records of that MPI rank reach the feeder.
void ldc_decoder_select_rank(LdcDecoder *decoder, uint64_t rank);

// Events of other providers are passed over.
bool ldc_decoder_take(LdcDecoder *decoder, const bt_message *message, GError **error);

// How many events of other providers there were.
uint64_t ldc_decoder_foreign_events(const LdcDecoder *decoder);

// The time of the latest event, or of a live source's message that nothing happened; 0 before both.
int64_t ldc_decoder_time(const LdcDecoder *decoder);
uint64_t ldc_decoder_clock(const LdcDecoder *decoder); // of the latest event, with no offset
