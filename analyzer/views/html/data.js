// The report's data, as this folder's C files write it, and the names of things in it.
"use strict";

/**
 * @typedef {{size: number, hash: string, minimum?: ?number, maximum?: ?number, norm?: ?number,
 *     nans?: number, first_nan?: ?number, infinities?: number}} Digest
 * @typedef {{name?: string, buffer?: number, place?: string, written?: boolean, before?: string,
 *     after?: string, found?: Digest, left?: Digest, first?: number, second?: number}} Part
 *     `first` and `second` are the states before and after, which fill in the four before them.
 * @typedef {{type: string, process: number, site: string, text: string, thread?: number,
 *     queue?: number, kernel?: string, source?: number, caveats?: string, unanalyzed?: string,
 *     undecided?: boolean, operator?: string, range?: string, node_of?: string,
 *     state?: "unfinished" | "queued"}} Shape
 * @typedef {{from: number, width: number, counts: number[]}} Sums
 * @typedef {{kind: string, noun: string, process: ?number, number: ?number, device: ?string,
 *     sums: ?Sums}} Lane
 * @typedef {{absent?: string, options?: string, files?: {name: ?string, text: string}[]}} Source
 * @typedef {{first: number, line: number, lines: string[], absent: ?string}} HostLines
 * @typedef {{site: string, message: string, lines: ?HostLines, entry?: Entry}} Place
 * @typedef {{line: ?number, recorded_line: ?number, file: ?string, text: ?string,
 *     action?: string}} KernelLine
 * @typedef {Place & {rule: string, severity: string, count: number, process: number, time: number,
 *     ranks: number[], related: Place[], log: ?string, fix: ?string, source?: number,
 *     kernel: ?(KernelLine & {name: string, first: ?string}), items?: KernelLine[],
 *     backtrace: {module: string, name: ?string, file: ?string, line: ?number}[],
 *     test?: ?string, range?: ?string, mark?: ?string,
 *     command?: number, earlier?: number, buffer?: number, partner?: Entry}} Finding
 *     `entry` and `partner` are those of the commands whose serials are `command` and `earlier`.
 * @typedef {{name: string, site: string, lines: ?HostLines, time: number}} StopPlace
 * @typedef {{process: number, unfinished: number, command: ?(StopPlace & {serial: number}),
 *     calls: (StopPlace & {thread: number, open: boolean, entry?: Entry})[]}} Stop
 * @typedef {{index: number, shape: Shape, number: number, time: number, start: number,
 *     duration: number, serial: number, row: number[], finding: ?Finding, graph?: Entry,
 *     nodes?: Entry[]}} Entry  `duration` is negative where it is not known.
 * @typedef {{process: number, number: number, name: string, entries: Entry[]}} Memory
 * @typedef {Record<string, any>} Figures
 */

/**
 * @type {{rows: number[][], shapes: Shape[], parts: Part[], sources: Source[], lanes: Lane[],
 *     processes: {pid: number, rank: ?number, program: string}[], calls: number[],
 *     tasks: number[], sites: {name: string, site: string}[], caveats: string[], stops: Stop[],
 *     ending: {text: ?string, is_running: boolean, caveats: string[]},
 *     states: {values?: string, digest?: Digest}[], stats: Figures,
 *     check: {complete: boolean, calls: number, launches: number, unanalyzed_launches: number,
 *     partly_simulated_launches: number, coverage: Figures[], post_mortem: Figures[],
 *     suppressed: number, caveats: string[], findings: Finding[]}}}
 */
const data = JSON.parse(byId("data").textContent || "");
byId("data").remove();

for (const part of data.parts) {
    if (part.first !== undefined)
        ({values: part.before, digest: part.found} = data.states[part.first]);
    if (part.second !== undefined)
        ({values: part.after, digest: part.left} = data.states[part.second]);
}

const FIRST_PART = 6; // in a row
const SEVERITIES = ["error", "warning", "note"];

/** @param {number[]} row @returns {Entry} */
function entryOf(row) {
    const [shape, number, time, start, duration, serial] = row;
    return {
        index: 0,
        shape: data.shapes[shape],
        number,
        time,
        start,
        duration,
        serial,
        row,
        finding: null
    };
}

/** @param {Entry} entry */
function partsOf(entry) {
    return entry.row.slice(FIRST_PART).map(index => data.parts[index]);
}

/** @param {Entry} entry */
function entryName(entry) {
    const {kernel, operator, text} = entry.shape;
    return kernel ? `${operator ? `${operator} ` : ""}${entry.number}@${kernel}` : text;
}

/** @param {number} index */
function processName(index) {
    const process = data.processes[index];
    return process.rank === null ? `process ${process.pid}` : `rank ${process.rank}`;
}

/**
 * What tells processes apart, where there are several.
 * @param {number} index
 */
function processPrefix(index) {
    return data.processes.length > 1 ? `${processName(index)}: ` : "";
}

/** @param {Lane} lane */
function laneName(lane) {
    if (lane.process === null)
        return `all further ${lane.kind}s`;
    return processPrefix(lane.process) +
           (lane.number === null ? "unknown queue" : `${lane.noun} ${lane.number}`);
}

/**
 * The lane that an entry is drawn on, if any.
 * @param {Shape} shape
 */
function laneOf({type, queue, thread}) {
    return type === "task" || type === "call" ? thread : queue;
}

/**
 * The values and the digest that a command left.
 * @param {Part} part @returns {[string | undefined, Digest | undefined]}
 */
function stateLeft(part) {
    return part.second === undefined ? [part.before, part.found] : [part.after, part.left];
}

/**
 * Whether a sample or a digest shows a NaN or an infinity.
 * @param {string | undefined} values @param {Digest | undefined} digest
 */
function isSpoilt(values, digest) {
    return !!(digest?.nans || digest?.infinities) || /\b(nan|inf)\b(?! ?=)/.test(values || "");
}
