// Tells which entries the words of a search match.
"use strict";

/** @typedef {(entry: Entry) => unknown} Test */

const NUMBER = /^-?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/;

/**
 * The texts that a search looks in, made at the first one.
 * @type {?{shapes: string[], parts: string[]}}
 */
let searched = null;

/**
 * The launches of a kernel or an operator, by its whole name or else by a part of that.
 * @param {string} name @param {number} first @param {number} last @returns {Test}
 */
function launchTest(name, first, last) {
    const names = data.shapes.map(
        ({kernel, operator}) => [kernel, operator].flatMap(own => own ? [own.toLowerCase()] : []));
    const isWhole = names.some(both => both.includes(name));
    const hits = names.map(both => both.some(own => isWhole ? own === name : own.includes(name)));
    return entry => hits[entry.row[0]] && entry.number >= first && entry.number <= last;
}

/**
 * Each test is tried once on each distinct text, and not once for each entry.
 * @param {boolean[]} parts @returns {Test}
 */
function partTest(parts) {
    return entry => entry.row.some((index, i) => i >= FIRST_PART && parts[index]);
}

/**
 * Both the name and the value must be whole. Numbers may be written in any way.
 * @param {string} name @param {string} value
 */
function argumentTest(name, value) {
    return partTest(data.parts.map(part => {
        const summary = partSummary(part).toLowerCase(), own = summary.slice(name.length + 1);
        // Not all integers of 64 bits are doubles.
        const isSameNumber = NUMBER.test(own) && NUMBER.test(value) && /[.e]/.test(own + value) &&
                             Number(own) === Number(value);
        return summary.startsWith(`${name}=`) && (!value || own === value || isSameNumber);
    }));
}

/** @param {string} word @returns {Test} */
function textTest(word) {
    searched = searched || {
        shapes: data.shapes.map(
            shape => [shape.type, shape.kernel, shape.operator, shape.range, shape.text, shape.site,
                      shape.caveats, shape.state, processPrefix(shape.process)]
                         .join(" ")
                         .toLowerCase()),
        parts: data.parts.map(part => [part.name, partSummary(part), part.place, part.before,
                                       part.after, digestText(part.found), digestText(part.left)]
                                          .join(" ")
                                          .toLowerCase()),
    };
    // 0.1 is no part of 10.15, "#1" is not the start of "#12", nor line 4 that of line 42.
    const isNumber = NUMBER.test(word), endsInNumber = isNumber || /[#:=]-?[\d.]*\d$/.test(word);
    const pattern = new RegExp((isNumber ? "(?<![\\w.-])" : "") + word.replace(/[^\w ]/g, "\\$&") +
                               (endsInNumber ? "(?!\\w|\\.\\d)" : ""));
    const shapes = searched.shapes.map(text => pattern.test(text));
    const inParts = partTest(searched.parts.map(text => pattern.test(text)));
    return entry => shapes[entry.row[0]] || inParts(entry);
}

/** @param {string} word @returns {Test} */
function wordTest(word) {
    const numbered = /^(\d*)@(.*)$/.exec(word), filter = /^(.+):(\d+)(?:-(\d+))?$/.exec(word);
    const argument = /^([^=]+)=(.*)$/.exec(word);
    if (numbered)
        return launchTest(numbered[2], Number(numbered[1]), Number(numbered[1]) || Infinity);
    if (argument &&
        data.parts.some(part => partSummary(part).toLowerCase().startsWith(`${argument[1]}=`)))
        return argumentTest(argument[1], argument[2]);
    const inText = textTest(word);
    if (filter) { // or else a file and a line
        const isLaunch = launchTest(filter[1], Number(filter[2]), Number(filter[3] || filter[2]));
        return entry => isLaunch(entry) || inText(entry);
    }
    return /^[1-9]\d*$/.test(word) ? entry => entry.number === Number(word) || inText(entry)
                                   : inText;
}

/**
 * Quotes keep words together.
 * @param {string} text
 */
function wordsOf(text) {
    return (text.toLowerCase().match(/"[^"]*"?|\S+/g) || []).map(word => word.replace(/"/g, ""));
}
