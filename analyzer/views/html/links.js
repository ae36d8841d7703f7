// Joins findings to the entries that they are about, and keeps the selection that all panes share.
"use strict";

/** @typedef {{entry: ?Entry, finding: ?Finding, memory: ?Memory}} Choice */

/** @param {Finding} finding @returns {Entry[]} */
function partiesOf(finding) {
    return [finding.entry, finding.partner].flatMap(entry => entry ? [entry] : []);
}

/**
 * The buffer that a finding's rule names, or else its words.
 * @param {Finding} finding
 */
function memoryOfFinding({buffer, process, message, related}) {
    const words = [message, ...related.map(place => place.message)].join(" ");
    const named = /(?:buffer|image|pipe) #(\d+)/.exec(words);
    return memories[process].get(buffer ?? (named ? Number(named[1]) : -1)) || null;
}

// A command is known by its serial number, and any other call by its time.
function attachFindings() {
    /** @param {Finding} finding */
    const keysOf = ({
        process,
        command,
        earlier,
        time,
        site
    }) => [`${process} ${command}`, `${process} ${earlier}`, `${process} ${time} ${site}`];
    /** @type {Map<string, Entry | undefined>} */
    const found = new Map(findings.flatMap(keysOf).map(key => [key, undefined]));
    for (const entry of found.size ? entries : []) {
        const {process, site} = entry.shape;
        const key =
            entry.serial ? `${process} ${entry.serial}` : `${process} ${entry.time} ${site}`;
        if (found.has(key) && !found.get(key))
            found.set(key, entry);
    }
    for (const finding of findings) {
        const [command, earlier, call] = keysOf(finding).map(key => found.get(key));
        const origin = memoryOfFinding(finding)?.entries[0];
        const isAtCreation = origin?.shape.type === "create" && origin.shape.site === finding.site;
        finding.entry = finding.entry || command || call ||
                        (isAtCreation && !finding.command ? origin : undefined);
        finding.partner = finding.partner || earlier;
        for (const entry of partiesOf(finding))
            entry.finding = entry.finding || finding;
    }
}

/**
 * The entry that one of a finding's related places stands for, if the report has it.
 * @param {Finding} finding @param {Place} place
 */
function entryOfPlace(finding, place) {
    if (place.entry)
        return place.entry;
    // The first remark on a graph's node tells where that node was made.
    const isOwn = finding.entry?.graph && place === finding.related[0];
    const party = (isOwn ? partiesOf(finding) : partiesOf(finding).reverse())
                      .find(entry => entry.shape.site === place.site);
    const until = finding.entry ? finding.entry.time : finding.time;
    return party || (memoryOfFinding(finding)?.entries || [])
                        .filter(entry => entry.shape.site === place.site && entry.time <= until)
                        .pop();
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

/** @param {Entry} entry */
function isParty(entry) {
    return !!chosen.finding && partiesOf(chosen.finding).includes(entry);
}

/**
 * The chosen finding and the chosen buffer stay if the entry has a part in them.
 * @param {Entry} entry
 */
function chooseEntry(entry, finding = isParty(entry) ? chosen.finding : entry.finding) {
    const parts = partsOf(entry).filter(part => part.buffer !== undefined);
    /** @param {?Memory} memory */
    const partOn = memory => parts.find(each => memory && memoryOf(entry, each) === memory);
    const part = finding && finding !== chosen.finding && partOn(memoryOfFinding(finding)) ||
                 partOn(chosen.memory) || parts.find(each => each.written) || parts[0];
    choose({entry, finding, memory: part ? memoryOf(entry, part) : chosen.memory});
}

/** @param {Finding} finding */
function chooseFinding(finding) {
    if (finding.entry)
        chooseEntry(finding.entry, finding);
    else
        choose({entry: null, finding});
}

/** @param {Entry} entry */
function entryLink(entry, text = entryName(entry)) {
    return link(text, () => chooseEntry(entry), `Select ${entryName(entry)}`);
}
