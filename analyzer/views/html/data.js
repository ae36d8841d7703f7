// The report's data, as this folder's C files write it, and the selection that all panes share.
"use strict";

/**
 * @typedef {{size: number, hash: string, minimum?: ?number, maximum?: ?number, norm?: ?number,
 *     nans?: number, first_nan?: ?number, infinities?: number}} Digest
 * @typedef {{name?: string, buffer?: number, place?: string, written?: boolean, before?: string,
 *     after?: string, found?: Digest, left?: Digest, first?: number, second?: number}} Part
 *     `first` and `second` are the states before and after, which fill in the four before them.
 * @typedef {{type: string, process: number, site: string, text: string, thread?: number,
 *     queue?: number, kernel?: string, source?: number, caveats?: string,
 *     unanalyzed?: string}} Shape
 * @typedef {{from: number, width: number, counts: number[]}} Sums
 * @typedef {{kind: string, noun: string, process: ?number, number: ?number, device: ?string,
 *     sums: ?Sums}} Lane
 * @typedef {{absent?: string, options?: string, files?: {name: ?string, text: string}[]}} Source
 * @typedef {{site: string, message: string,
 *     lines: ?{first: number, line: number, lines: string[], absent: ?string}}} Place
 * @typedef {Place & {rule: string, severity: string, count: number, process: number, time: number,
 *     ranks: number[], related: Place[], log: ?string, fix: ?string, source?: number,
 *     kernel: ?{name: string, line: ?number, file: ?string, text: ?string, first: ?string},
 *     backtrace: {module: string, function: ?string, file: ?string, line: ?number}[],
 *     entry?: Entry}} Finding
 * @typedef {{index: number, shape: Shape, number: number, time: number, start: number,
 *     duration: number, row: number[], finding: ?Finding}} Entry
 *     `duration` is negative where it is not known.
 * @typedef {{process: number, number: number, name: string, entries: Entry[]}} Memory
 * @typedef {{entry: ?Entry, finding: ?Finding, memory: ?Memory}} Choice
 */

/**
 * @type {{rows: number[][], shapes: Shape[], parts: Part[], sources: Source[], lanes: Lane[],
 *     processes: {pid: number, rank: ?number, program: string}[], calls: number[],
 *     sites: {name: string, site: string}[], left_out: number, launches_left_out: number,
 *     states: {values?: string, digest?: Digest}[], latest: number, task_caveats: string[],
 *     stats: Record<string, any>, check: {complete: boolean, calls: number, launches: number,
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

const FIRST_PART = 5; // in a row
const SEVERITIES = ["error", "warning", "note"];

/** @type {Entry[]} */
const entries = data.rows.map((row, index) => ({
                                  index,
                                  shape: data.shapes[row[0]],
                                  number: row[1],
                                  time: row[2],
                                  start: row[3],
                                  duration: row[4],
                                  row,
                                  finding: null,
                              }));
const findings = data.check.findings.slice().sort((a, b) => SEVERITIES.indexOf(a.severity) -
                                                            SEVERITIES.indexOf(b.severity));

/** @param {Entry} entry */
function partsOf(entry) {
    return entry.row.slice(FIRST_PART).map(index => data.parts[index]);
}

/** @param {Entry} entry */
function entryName(entry) {
    return entry.shape.kernel ? `${entry.number}@${entry.shape.kernel}` : entry.shape.text;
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
 * For each process, by number.
 * @type {Map<number, Memory>[]}
 */
const memories = data.processes.map(() => new Map());

/** @param {Entry} entry @param {Part} part */
function memoryOf(entry, part) {
    return part.buffer !== undefined && memories[entry.shape.process].get(part.buffer) || null;
}

function collectHistories() {
    for (const entry of entries) {
        for (const part of partsOf(entry)) {
            if (part.buffer === undefined)
                continue;
            const process = entry.shape.process;
            const memory =
                memoryOf(entry, part) ||
                {process, number: part.buffer, name: (part.place || "").split("+")[0], entries: []};
            memories[process].set(part.buffer, memory);
            if (memory.entries[memory.entries.length - 1] !== entry)
                memory.entries.push(entry);
        }
    }
}

// A finding gets an entry only where it names the launch, or was made at that very call.
function attachFindings() {
    /** @type {Map<string, Finding[]>} */
    const wanted = new Map();
    for (const finding of findings) {
        const key = `${finding.process} ${
            finding.kernel && finding.kernel.first || `${finding.time} ${finding.site}`}`;
        wanted.set(key, [...wanted.get(key) || [], finding]);
    }
    for (const entry of wanted.size ? entries : []) {
        const {process, site} = entry.shape;
        for (const key of [`${process} ${entryName(entry)}`, `${process} ${entry.time} ${site}`]) {
            for (const finding of wanted.get(key) || []) {
                finding.entry = entry;
                entry.finding = entry.finding || finding;
            }
            wanted.delete(key);
        }
    }
}

/** @type {Choice} */
const chosen = {
    entry: null,
    finding: null,
    memory: null
};
/** @type {((before: Choice) => void)[]} */
const watchers = [];

/** @param {Partial<Choice>} change */
function choose(change) {
    const before = {...chosen};
    Object.assign(chosen, change);
    for (const watcher of watchers)
        watcher(before);
}

/**
 * The chosen buffer stays if the entry uses it.
 * @param {Entry} entry
 */
function chooseEntry(entry, finding = entry.finding) {
    const parts = partsOf(entry).filter(part => part.buffer !== undefined);
    const isNew = finding && finding !== chosen.finding;
    const names = isNew ? finding.message.match(/#\d+/g) : null;
    const part = parts.find(each => names && names[0] === `#${each.buffer}`) ||
                 parts.find(each => memoryOf(entry, each) === chosen.memory) ||
                 parts.find(each => each.written) || parts[0];
    choose({entry, finding, memory: part ? memoryOf(entry, part) : chosen.memory});
}

/** @param {Finding} finding */
function chooseFinding(finding) {
    if (finding.entry)
        chooseEntry(finding.entry, finding);
    else
        choose({entry: null, finding});
}
