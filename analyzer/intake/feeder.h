// Runs the model on a thread of its own, so that it works while the next records are being decoded.
#pragma once

#include "analyzer/intake/records.h"

typedef struct LdcFeeder LdcFeeder;

// What that thread calls: ldc_model_feed() and ldc_model_advance().
typedef struct {
    void (*feed)(void *model, LdcRecord *record);
    void (*advance)(void *model, int64_t time);
    void *model;
} LdcConsumer;

// The model and its observers belong to that thread until the feeder is freed.
LdcFeeder *ldc_feeder_new(LdcConsumer consumer);

// Takes over the record. Waits while the model is far behind.
void ldc_feeder_push(LdcFeeder *feeder, LdcRecord *record);

// Hands over the records so far without waiting for more, and then advances the model to `time`.
void ldc_feeder_advance(LdcFeeder *feeder, int64_t time);

// Goes on in a new thread, which has the caller's priority.
void ldc_feeder_renew_thread(LdcFeeder *feeder);

// Waits until the model has taken all records.
void ldc_feeder_free(LdcFeeder *feeder);
