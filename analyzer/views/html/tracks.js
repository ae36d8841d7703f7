// Lays calls and commands out on the timeline's tracks.
"use strict";

/**
 * @typedef {{begin: number, end: number, isMoment: boolean, name: string, site: string,
 *     entry: ?Entry}} Span  Of a moment, only the time of the call is known.
 * @typedef {{label: string, lane: Lane, spans: Span[], sums: ?Sums}} Track  Its spans are in order.
 */

/** @param {Entry} entry @returns {Span} */
function spanOf(entry) {
    const isMoment = entry.duration < 0, {kernel, type, site, text} = entry.shape;
    const begin = isMoment ? entry.time : entry.start;
    return {
        begin,
        end: isMoment ? begin : begin + entry.duration,
        isMoment,
        name: kernel || (type === "task" || type === "call" ? text : type),
        site,
        entry
    };
}

/**
 * Spans that overlap go on further tracks.
 * @param {Lane} lane @param {Span[]} spans @returns {Track[]}
 */
function stack(lane, spans) {
    const MAX_LEVELS = 6;
    /** @type {Span[][]} */
    const levels = [];
    for (const span of spans.sort((a, b) => a.begin - b.begin)) {
        const free =
            levels.find(level => span.isMoment || level[level.length - 1].end <= span.begin);
        if (free || levels.length === MAX_LEVELS)
            (free || levels[MAX_LEVELS - 1]).push(span);
        else
            levels.push([span]);
    }
    return levels.map((level, i) =>
                          ({label: i ? "" : laneName(lane), lane, spans: level, sums: null}));
}

function layOutTracks() {
    /** @type {Span[][]} */
    const spans = data.lanes.map(() => []);
    for (let i = 0, begin = 0; i < data.calls.length; i += 4) {
        const {name, site} = data.sites[data.calls[i + 1]], duration = data.calls[i + 3];
        begin += data.calls[i + 2];
        spans[data.calls[i]].push({
            begin,
            end: begin + Math.max(duration, 0),
            isMoment: duration < 0,
            name,
            site,
            entry: null
        });
    }
    for (const entry of entries) {
        const lane = laneOf(entry.shape);
        if (lane !== undefined)
            spans[lane].push(spanOf(entry));
    }
    /** @param {Lane} lane */
    const rank = lane => 2 * (lane.process === null ? data.processes.length : lane.process) +
                         Number(lane.kind === "queue");
    return data.lanes.map((lane, i) => ({lane, all: spans[i]}))
        .sort((a, b) =>
                  rank(a.lane) - rank(b.lane) || Number(a.lane.number) - Number(b.lane.number))
        .flatMap(({lane, all}) => {
            const tracks = stack(lane, all);
            if (!tracks.length)
                tracks.push({label: laneName(lane), lane, spans: [], sums: null});
            tracks[0].sums = lane.sums;
            return tracks;
        });
}

/**
 * The first and last time on some tracks; infinite where they are empty.
 * @param {Track[]} some
 */
function extentOf(some) {
    let begin = Infinity, end = -Infinity;
    for (const {spans, sums} of some) {
        for (const span of spans) {
            begin = Math.min(begin, span.begin);
            end = Math.max(end, span.end);
        }
        if (!sums)
            continue;
        begin = Math.min(begin, sums.from);
        end = Math.max(end, sums.from + sums.width * sums.counts.length);
    }
    return {begin, end};
}

const tracks = layOutTracks();
const wholeRun = extentOf(tracks);
const hasDurations = tracks.some(track => track.spans.some(span => !span.isMoment));

/**
 * The index of the track that an entry is drawn on, or -1.
 * @param {Entry} entry
 */
function trackOf(entry) {
    const lane = data.lanes[laneOf(entry.shape) ?? -1], {begin} = spanOf(entry);
    return tracks.findIndex(({lane: own, spans}) => {
        let i = own === lane ? bisect(spans.length, j => spans[j].begin >= begin) : spans.length;
        while (spans[i]?.begin === begin && spans[i].entry !== entry)
            i++;
        return spans[i]?.entry === entry;
    });
}

/** @param {Finding} finding */
function findingTime(finding) {
    return finding.entry ? spanOf(finding.entry).begin
                         : clamp(finding.time, wholeRun.begin, wholeRun.end);
}

/**
 * Since the first call.
 * @param {number} time
 */
function momentText(time) {
    return `${((time - wholeRun.begin) / 1e6).toFixed(3)} ms`;
}

/**
 * The entry that a call made, if it is in the report.
 * @param {Span} call @param {Track} track
 */
function entryOfCall(call, track) {
    // The event of a call is written just outside its measured time.
    const at = bisect(track.spans.length, i => track.spans[i].begin >= call.begin);
    const after = at > 0 ? track.spans[at - 1].end : -Infinity,
          lane = data.lanes.indexOf(track.lane);
    return entries.find(({time, shape}) => time > after && time <= call.end &&
                                           shape.type !== "task" && shape.thread === lane &&
                                           shape.site === call.site) ||
           null;
}
