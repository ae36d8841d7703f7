// The chosen entry: its times, arguments, values and source.
"use strict";

/** @param {string} text */
function linesOf(text) {
    return text.replace(/\n$/, "").split(/\r\n|\r|\n/);
}

/**
 * A program's files. Marks the line of a finding, where the file has that text on that line, or
 * else the kernel's head.
 * @param {Source} source @param {string} kernel @param {Finding["kernel"]} fault
 */
function sourceView(source, kernel, fault) {
    const head = new RegExp(`\\bvoid\\s+${kernel.replace(/\W/g, "\\$&")}\\s*(\\(|$)`);
    return make("div", "",
                source.absent && make("p", "faint", `The source is not shown: ${source.absent}.`),
                source.options && make("p", "faint mono", `options: ${source.options}`),
                ...(source.files || []).map(file => {
                    const lines = linesOf(file.text);
                    const isAtFault =
                        fault && fault.line && fault.text &&
                        (lines[fault.line - 1] || "").trim().startsWith(fault.text.slice(0, 40));
                    const marked = isAtFault ? Number(fault.line)
                                   : kernel  ? lines.findIndex(line => head.test(line)) + 1
                                             : 0;
                    return make("div", isAtFault ? "" : "sound",
                                file.name && make("p", "faint mono", file.name),
                                listing(lines, 1, marked));
                }));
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
        make("div", "", memory && part.name && make("span", "faint", label), values,
             digest && make("div", digest.nans ? "warning" : "faint", digestText(digest)));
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
function timesText({shape, time, start, duration}) {
    const thread = shape.thread === undefined ? "" : ` by ${laneName(data.lanes[shape.thread])}`;
    if (shape.queue === undefined)
        return `At ${momentText(time)}${thread}.`;
    const enqueued =
        `Enqueued at ${momentText(time)}${thread} on ${laneName(data.lanes[shape.queue])}`;
    if (duration < 0)
        return `${enqueued}. Its time on the device is not known.`;
    const delay = start > time ? `Started ${durationText(start - time)} later. ` : "";
    return `${enqueued}. ${delay}Ran for ${durationText(duration)}.`;
}

function setUpDetails() {
    const box = byId("details"), head = make("div", ""), code = make("div", "");
    let shown = "";
    box.append(head, code);

    function update() {
        const {entry, finding} = chosen;
        const shape = entry && entry.shape;
        fill(head,
             !entry || !shape
                 ? [make("p", "faint",
                         finding ? "This finding has no launch or transfer in the report."
                                 : "Nothing is selected.")]
                 : [
                       make("h3", "mono", make("b", "", entryName(entry)),
                            shape.kernel && shape.text, make("span", "warning", shape.caveats)),
                       make("p", "mono", siteLink(shape.site)),
                       make("p", "faint", timesText(entry)),
                       shape.unanalyzed &&
                           make("p", "warning", `Not analyzed: ${shape.unanalyzed}.`),
                       make("table", "mono", ...partsOf(entry).map(part => partRow(entry, part))),
                   ]);

        // A long source is laid out once, not at each step through its launches.
        const source = shape ? shape.source : finding ? finding.source : undefined;
        const kernel = shape && shape.kernel || "", fault = finding && finding.kernel;
        const key = `${source} ${kernel} ${fault && fault.line}`;
        if (key === shown)
            return;
        shown = key;
        fill(code, source === undefined ? [] : [
            make("h3", "", "Source"), sourceView(data.sources[source], kernel, fault)
        ]);
        revealMarks(code);
    }

    watchers.push(update);
    update();
}
