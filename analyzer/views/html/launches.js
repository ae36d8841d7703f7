// The list of launches, and its search box.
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
 * Shows what matches, and chooses the first of it. setUpLaunches() fills this in.
 * @type {(text: string, withTheRest?: boolean) => void}
 */
let searchFor;

const listedSites = new Set(data.shapes.map(shape => shape.site));

/** @param {string} site */
function siteLink(site) {
    return listedSites.has(site)
               ? link(site, () => searchFor(site, true), "List all from this line")
               : site;
}

/** @param {string} name */
function kernelLink(name) {
    return link(name, () => searchFor(`@${name}`), "List its launches");
}

/**
 * Whether the list has it even without transfers.
 * @param {Entry} entry
 */
function isAlwaysListed({shape}) {
    return shape.kernel || shape.state || shape.type === "graph" || shape.type === "task";
}

/** @param {Entry} entry */
function entrySummary(entry) {
    const {kernel, text, type, thread} = entry.shape;
    if (type === "task")
        return `task ${entry.number}, ${laneName(data.lanes[Number(thread)])}`;
    return [kernel && text, ...partsOf(entry).map(partSummary)].join(" ").trim();
}

function setUpLaunches() {
    const search = /** @type {HTMLInputElement} */ (byId("search"));
    const everything = /** @type {HTMLInputElement} */ (byId("everything"));
    const list = entryList(byId("launches"), entrySummary, partsOf);
    /** @type {Entry[]} */
    let matches = [];
    let isFromLink = false; // the user has not typed the search, and may not know of it

    function update() {
        const tests = wordsOf(search.value).map(wordTest);
        const pool = everything.checked ? entries : entries.filter(isAlwaysListed);
        matches = pool.filter(entry => tests.every(test => test(entry)));
        byId("matches").textContent =
            (tests.length ? `${countText(matches.length)} of ` : "") + countText(pool.length);
        list.show(matches, tests.length ? "Nothing matches." : "The trace holds none.");
    }

    // A number is more likely meant as a launch's than as a value.
    function chooseMatch() {
        const numbers = wordsOf(search.value).map(Number);
        const entry = matches.find(({number}) => number && numbers.includes(number)) || matches[0];
        if (!entry)
            return;
        chooseEntry(entry);
        byId("launches").focus();
    }

    searchFor = (text, withTheRest = false) => {
        everything.checked = withTheRest;
        search.value = text.includes(" ") ? `"${text}"` : text;
        isFromLink = false;
        update();
        if (chosen.entry && matches.includes(chosen.entry))
            byId("launches").focus();
        else
            chooseMatch();
        isFromLink = true;
    };

    // A short run is best read whole.
    everything.checked = entries.length < 200 || data.check.launches === 0;
    if (data.tasks.length)
        byId("launches-title").textContent = data.check.launches ? "Launches and tasks" : "Tasks";
    everything.onchange = update;
    search.oninput = () => {
        isFromLink = false;
        update();
    };
    search.onkeydown = event => {
        if (!["Enter", "ArrowDown", "Escape"].includes(event.key))
            return;
        event.preventDefault();
        if (event.key === "Escape")
            byId("launches").focus();
        else
            chooseMatch();
    };
    watchers.push(({entry, finding}) => {
        const news = [
            ...chosen.entry && chosen.entry !== entry ? [chosen.entry] : [],
            ...chosen.finding && chosen.finding !== finding ? partiesOf(chosen.finding) : [],
        ];
        const hidden = news.filter(
            each => matches[bisect(matches.length, i => matches[i].index >= each.index)] !== each);
        if (!hidden.length)
            return;
        if (isFromLink)
            search.value = "";
        everything.checked = everything.checked || !hidden.every(isAlwaysListed);
        update();
    });
    update();
    return list;
}
