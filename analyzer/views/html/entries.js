// The entries and the findings in their order, and each buffer's and each graph's entries.
"use strict";

// One for each time that a thread worked on an OpenMP task or chunk without a break.
function entriesOfTasks() {
    /** @type {Map<string, number>} */
    const shapes = new Map();
    const tasks = [];
    for (let i = 0; i < data.tasks.length; i += 5) {
        const [thread, place, begin, duration, number] = data.tasks.slice(i, i + 5);
        const {name, site} = data.sites[place], process = data.lanes[thread].process || 0;
        const shape = shapes.get(`${thread} ${place}`) ??
                      data.shapes.push({type: "task", process, site, thread, text: name}) - 1;
        shapes.set(`${thread} ${place}`, shape);
        tasks.push(entryOf([shape, number, begin, begin, duration, 0]));
    }
    return tasks;
}

// The rows keep their order, and the other entries go between them by their times.
function mergeEntries() {
    const others = [...entriesOfTasks(), ...entriesOfOpenCalls()].sort((a, b) => b.time - a.time);
    /** @type {Entry[]} */
    const all = [];
    /** @param {Entry | undefined} entry */
    const add = entry => entry && (entry.index = all.push(entry) - 1);
    for (const entry of data.rows.map(entryOf)) {
        while (others.length && others[others.length - 1].time < entry.time)
            add(others.pop());
        add(entry);
    }
    others.reverse().forEach(add);
    return all;
}

const entries = mergeEntries();
const findings = [
    ...stops.map(findingOfStop), ...SEVERITIES.flatMap(severity => data.check.findings.filter(
                                                           each => each.severity === severity))
];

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

// A node has the thread and the time of its graph's launch, and follows that.
function collectNodes() {
    /** @type {Map<number | undefined, Entry>} */
    const latest = new Map();
    for (const entry of entries) {
        const {type, thread, node_of: isNode} = entry.shape, graph = latest.get(thread);
        if (isNode && graph?.time === entry.time) {
            entry.graph = graph;
            graph.nodes = graph.nodes || [];
            graph.nodes.push(entry);
        } else if (type === "graph") {
            latest.set(thread, entry);
        }
    }
}
