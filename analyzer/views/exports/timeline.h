// The parts of the Perfetto view: a process's tracks, and what is drawn on them.
#pragma once

#include "analyzer/views/exports/writer.h"
#include "analyzer/views/tasks/graph.h"

typedef struct {
    uint64_t serial, offset;
    char name[64];
} LdcMemoryName;

// A cache of formatted text, since launch after launch names the same buffers.
typedef struct {
    GString *text;
    LdcMemoryName memories[16];
} LdcArgumentTexts;

typedef struct {
    LdcTrackWriter *writer;
    const LdcProcess *process;
    LdcTrack track, findings, notes;
    int32_t pid;                  // as Perfetto knows it
    int32_t rank;                 // that its name tells
    GHashTable *threads, *queues; // by tid and by number

    LdcArgumentTexts texts;

    LdcTrack memory;
    GHashTable *sizes; // of live storages, by number
    uint64_t bytes;
} LdcProcessTracks;

// A track for each thread, with its calls. A call is held until its end is known.
GHashTable *ldc_thread_tracks_new(void);
void ldc_thread_tracks_call(LdcProcessTracks *tracks, const LdcCall *call, bool has_command);
void ldc_thread_tracks_return(LdcProcessTracks *tracks, const LdcRecord *record);
void ldc_thread_tracks_time(LdcProcessTracks *tracks, const LdcLastCall *call, int64_t begin,
                            int64_t duration);

void ldc_thread_tracks_task(LdcProcessTracks *tracks, const LdcStretch *stretch);

// The number of the flow that starts at the command's call.
uint64_t ldc_thread_tracks_flow(LdcProcessTracks *tracks, const LdcCommand *command);

// Tracks for each queue, with its commands.
GHashTable *ldc_queue_tracks_new(void);
void ldc_queue_tracks_draw(LdcProcessTracks *tracks, const LdcCommand *command);

// Gives the next slice the command's sizes, arguments and values.
void ldc_annotate_command(LdcTrackWriter *writer, LdcArgumentTexts *texts,
                          const LdcCommand *command);
