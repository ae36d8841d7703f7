// The chosen entry: its times, arguments, values and source.
"use strict";

/** @param {string} text */
function linesOf(text) {
    return text.replace(/\n$/, "").split(/\r\n|\r|\n/);
}

/**
 * The number of a finding's line among `lines`, or 0.
 * @param {string[]} lines @param {KernelLine} place
 */
function findLine(lines, {recorded_line: line, text}) {
    /** @param {string | undefined} own */
    const isAlike = own => !!text && (own || "").trim().startsWith(text.slice(0, 200));
    if (isAlike(lines[Number(line) - 1]))
        return Number(line);
    return lines.filter(isAlike).length === 1 ? lines.findIndex(isAlike) + 1 : 0;
}

/**
 * A program's files. Marks the lines of a finding, or else the kernel's head.
 * @param {Source} source @param {string} kernel @param {KernelLine[]} faults
 */
function sourceView(source, kernel, faults) {
    const head = new RegExp(`\\bvoid\\s+${kernel.replace(/\W/g, "\\$&")}\\s*(\\(|$)`);
    /** @param {{name: ?string, text: string}} file */
    function fileView({name, text}) {
        const lines = linesOf(text), marks = new Map();
        for (const fault of faults) {
            const line = findLine(lines, fault);
            if (line)
                marks.set(line, [marks.get(line), fault.action].filter(Boolean).join("; "));
        }
        const isSound = !marks.size;
        if (isSound && kernel)
            marks.set(lines.findIndex(line => head.test(line)) + 1, "");
        return make("div", isSound ? "sound" : "", name && make("p", "faint mono", name),
                    listing(lines, 1, marks));
    }
    return make("div", "",
                source.absent && make("p", "faint", `The source is not shown: ${source.absent}.`),
                source.options && make("p", "faint mono", `options: ${source.options}`),
                ...(source.files || []).map(fileView));
}

/** @param {Entry} entry @param {Part} part */
function partRow(entry, part) {
    const memory = memoryOf(entry, part);
    /**
     * @param {string} label
     * @param {string | undefined} values
     * @param {Digest | undefined} digest
     */
    const moment = (label, values, digest) =>
        values &&
        make("div", isSpoilt(values, undefined) ? "spoilt" : "",
             memory && part.name && make("span", "faint", label), values,
             digest && make("div", isSpoilt("", digest) ? "spoilt" : "faint", digestText(digest)));
    return make("tr", "", part.name && make("th", "", part.name),
                make("td", "",
                     memory && link(part.place || "",
                                    () => {
                                        choose({memory});
                                        byId("history").focus();
                                    },
                                    "Show its history"),
                     moment("before: ", part.before, part.found),
                     moment("after: ", part.after, part.left)));
}

/** @param {Entry} entry */
function timesText({shape, number, time, start, duration}) {
    const thread = shape.thread === undefined ? "" : ` by ${laneName(data.lanes[shape.thread])}`;
    if (shape.type === "task")
        return `Task ${number}, run at ${momentText(time)}${thread} for ${durationText(duration)}.`;
    if (shape.queue === undefined)
        return `At ${momentText(time)}${thread}.`;
    const enqueued =
        `Enqueued at ${momentText(time)}${thread} on ${laneName(data.lanes[shape.queue])}`;
    if (duration < 0)
        return `${enqueued}. Its time on the device is not known.`;
    const delay = start > time ? `Started ${durationText(start - time)} later. ` : "";
    return `${enqueued}. ${delay}Ran for ${durationText(duration)}.`;
}

/**
 * A node's place in its graph, or a graph's nodes.
 * @param {Entry} entry
 */
function graphView(entry) {
    const MAX_NODES = 200, {graph, nodes, shape} = entry;
    if (graph?.nodes) {
        return make(
            "p", "",
            `Command ${graph.nodes.indexOf(entry) + 1} of ${countText(graph.nodes.length)} in the `,
            entryLink(graph, `${shape.node_of} that was launched at ${graph.shape.site}`), ".");
    }
    return nodes && make("ol", "nodes mono",
                         ...nodes.slice(0, MAX_NODES).map(node => make("li", "", entryLink(node))),
                         nodes.length > MAX_NODES &&
                             `The list has ${countText(nodes.length - MAX_NODES)} more.`);
}

/** @param {Entry} entry */
function entryView(entry) {
    const {shape} = entry;
    return [
        make("h3", "mono", make("b", "", entryName(entry)), shape.kernel && shape.text,
             make("span", "warning", shape.caveats)),
        make("p", "mono", siteLink(shape.site), shape.range && `, in range ${shape.range}`),
        make("p", "faint", timesText(entry)),
        shape.unanalyzed && make("p", "warning", `Not analyzed: ${shape.unanalyzed}.`),
        shape.undecided &&
            make("p", "warning", "Checked only in part: ", coverageLink("see why"), "."),
        graphView(entry),
        make("table", "mono", ...partsOf(entry).map(part => partRow(entry, part))),
    ];
}

function setUpDetails() {
    const box = byId("details"), head = make("div", ""), code = make("div", "");
    let shown = "";
    box.append(head, code);

    function update() {
        const {entry, finding} = chosen;
        const shape = entry && entry.shape;
        const absence = finding ? "This finding has no launch or transfer in the report."
                                : "Nothing is selected.";
        fill(head, entry ? entryView(entry) : [make("p", "faint", absence)]);

        // A long source is laid out once, not at each step through its launches.
        const source = shape ? shape.source : finding ? finding.source : undefined;
        const kernel = shape && shape.kernel || "";
        const faults = !shape || kernel === finding?.kernel?.name ? kernelLinesOf(finding) : [];
        const key = JSON.stringify([source, kernel, faults]);
        if (key === shown)
            return;
        shown = key;
        fill(code, source === undefined ? [] : [
            make("h3", "", "Source"), sourceView(data.sources[source], kernel, faults)
        ]);
        revealMarks(code);
    }

    watchers.push(update);
    update();
}
