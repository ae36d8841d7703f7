// Where a process crashed or hung. The page tells each such stop as it does a finding.
"use strict";

const NOT_RETURNED = data.ending.is_running ? "has not returned" : "never returned";
const NOT_FINISHED = data.ending.is_running ? "is not finished yet" : "was never seen to finish";

/**
 * Gives each call that never returned an entry.
 * @returns {Entry[]}
 */
function entriesOfOpenCalls() {
    return data.stops.flatMap(({process, calls}) => calls.filter(call => call.open).map(call => {
        const {name, site, thread, time} = call;
        const shape = data.shapes.push({
            type: "call",
            process,
            site,
            thread,
            text: `${name} ${NOT_RETURNED}`,
            state: "unfinished"
        }) - 1;
        call.entry = entryOf([shape, 0, time, 0, -1, 0]);
        return call.entry;
    }));
}

/** @param {Stop} stop */
function stopMessage({process, command, unfinished}) {
    const {pid} = data.processes[process];
    const isExact = data.check.post_mortem.some(each => each.pid === pid && each.running);
    const work =
        !command  ? ""
        : isExact ? `${command.name} ${data.ending.is_running ? "is" : "was"} running`
        : unfinished > 1
            ? `${command.name} ${NOT_FINISHED}, like ${counted(unfinished - 1, "other command")}`
            : `${command.name} ${NOT_FINISHED}`;
    const ending = data.ending.is_running ? "the recording goes on"
                                          : data.ending.text || "the trace stops without an end";
    return processPrefix(process) + [ending, work].filter(Boolean).join("; ");
}

/** @param {Stop} stop @returns {Finding} */
function findingOfStop(stop) {
    const {process, command, calls} = stop, {site, lines, time} = command || calls[0];
    return {
        severity: "stop",
        rule: "",
        message: stopMessage(stop),
        site,
        lines,
        process,
        time,
        command: command?.serial,
        entry: command ? undefined : calls[0].entry,
        partner: command ? calls[0]?.entry : undefined,
        related: calls.map(
            call => ({
                ...call,
                message: `${call.name} ${call.open ? NOT_RETURNED : "was the last call"}, on ${
                    laneName(data.lanes[call.thread])}`
            })),
        count: 1,
        ranks: [],
        backtrace: [],
        kernel: null,
        log: null,
        fix: null,
    };
}

// A pool of processes kills its idle workers, so one with no work open counts only after a signal.
const stops = data.stops.filter(({command, calls}) => command || calls.some(call => call.open) ||
                                                      (data.ending.text && calls.length));
