// The list of launches, and its search.
"use strict";

/** @param {Part} part */
function partSummary(part) {
    const name = (part.name || "").replace(/^(?!param #).*[ *]/, "");
    return name ? `${name}=${part.place ? part.place.replace(/^\w+ /, "") : part.before}`
                : part.before || "";
}

/** @param {Digest | undefined} digest */
function digestText(digest) {
    if (!digest)
        return "";
    const {minimum, maximum, norm, nans, infinities} = digest;
    return [
        nans && `${counted(nans, "NaN")} ${nans > 1 ? "from" : "at"} index ${digest.first_nan}`,
        infinities && counted(infinities, "infinity", "infinities"),
        typeof minimum === "number" &&
            `range ${minimum} to ${maximum}, norm ${norm === null ? "unknown" : norm}`,
        `hash ${digest.hash} of ${sizeText(digest.size)}`,
    ].filter(Boolean)
        .join(", ");
}

/**
 * The texts that a search looks in, made at the first one.
 * @type {?{shapes: string[], parts: string[]}}
 */
let searched = null;

/**
 * Tries a word once on each distinct text, and not once for each entry.
 * @param {string} word
 */
function matcher(word) {
    const launch = /^(\d*)@(.*)$/.exec(word);
    if (launch) {
        const names = data.shapes.map(shape => shape.kernel && shape.kernel.toLowerCase());
        const isWhole = names.includes(launch[2]), number = Number(launch[1]);
        const hits =
            names.map(name => name && (isWhole ? name === launch[2] : name.startsWith(launch[2])));
        return (/** @type {Entry} */ entry) =>
                   hits[entry.row[0]] && (!number || entry.number === number);
    }
    searched = searched || {
        shapes: data.shapes.map(shape => [shape.type, shape.kernel, shape.text, shape.site,
                                          shape.caveats, processPrefix(shape.process)]
                                             .join(" ")
                                             .toLowerCase()),
        parts: data.parts.map(part => [part.name, partSummary(part), part.place, part.before,
                                       part.after, digestText(part.found), digestText(part.left)]
                                          .join(" ")
                                          .toLowerCase()),
    };
    // "#1" is not the start of "#12", nor line 4 that of line 42.
    const pattern =
        new RegExp(word.replace(/[^\w ]/g, "\\$&") + (/[#:]\d+$/.test(word) ? "(?!\\d)" : ""));
    const shapes = searched.shapes.map(text => pattern.test(text));
    const parts = searched.parts.map(text => pattern.test(text));
    return (/** @type {Entry} */ entry) =>
               shapes[entry.row[0]] ||
               entry.row.some((index, i) => i >= FIRST_PART && parts[index]);
}

/**
 * Shows what matches, and chooses the first of it.
 * @param {string} text
 */
function searchFor(text, withTheRest = false) {
    const search = /** @type {HTMLInputElement} */ (byId("search"));
    /** @type {HTMLInputElement} */ (byId("everything")).checked = withTheRest;
    search.value = text.includes(" ") ? `"${text}"` : text;
    search.dispatchEvent(new Event("input"));
    search.dispatchEvent(new KeyboardEvent("keydown", {key: "Enter"}));
}

/** @param {string} site */
function siteLink(site) {
    const isListed = data.shapes.some(shape => shape.site === site);
    return isListed ? link(site, () => searchFor(site, true), "List all from this line") : site;
}

function setUpLaunches() {
    const search = /** @type {HTMLInputElement} */ (byId("search"));
    const everything = /** @type {HTMLInputElement} */ (byId("everything"));
    const list = entryList(
        byId("launches"),
        entry => [entry.shape.kernel && entry.shape.text, ...partsOf(entry).map(partSummary)]
                     .join(" ")
                     .trim());
    /** @type {Entry[]} */
    let matches = [];

    function update() {
        const words = search.value.toLowerCase().match(/"[^"]*"?|\S+/g) || [];
        const tests = words.map(word => matcher(word.replace(/"/g, "")));
        const pool = everything.checked ? entries : entries.filter(entry => entry.shape.kernel);
        matches = pool.filter(entry => tests.every(test => test(entry)));
        byId("matches").textContent =
            (words.length ? `${countText(matches.length)} of ` : "") + countText(pool.length);
        list.show(matches, words.length ? "Nothing matches." : "The trace holds none.");
    }

    // A short run is best read whole.
    everything.checked = entries.length < 200 || data.check.launches === 0;
    search.oninput = everything.onchange = update;
    search.onkeydown = event => {
        if (event.key !== "Enter" && event.key !== "ArrowDown" || !matches.length)
            return;
        event.preventDefault();
        chooseEntry(matches[0]);
        byId("launches").focus();
    };
    watchers.push(({entry}) => {
        if (!chosen.entry || chosen.entry === entry || chosen.entry.shape.kernel ||
            everything.checked)
            return;
        everything.checked = true;
        update();
    });
    update();
    return list;
}
