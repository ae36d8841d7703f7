// What all panes use: elements, numbers in words, canvases and source listings.
// Text from the trace enters the page only as text nodes.
"use strict";

/** @typedef {Node | string | null | undefined | false} Child */

/** @param {string} id */
function byId(id) {
    return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @param {HTMLElement} parent @param {Child[]} children */
function fill(parent, children) {
    const fragment = document.createDocumentFragment();
    for (const child of children) {
        if (child)
            fragment.append(child);
    }
    parent.replaceChildren(fragment);
    return parent;
}

/** @param {string} tag @param {string} classes @param {Child[]} children */
function make(tag, classes, ...children) {
    const element = document.createElement(tag);
    if (classes)
        element.className = classes;
    return fill(element, children);
}

/** @param {string} text @param {() => void} action */
function link(text, action, title = "") {
    const button = make("button", "link", text);
    button.onclick = action;
    button.title = title;
    return button;
}

/** @param {number} count */
function countText(count) {
    return count.toLocaleString("en-US");
}

/** @param {number} count @param {string} one */
function counted(count, one, many = `${one}s`) {
    return `${countText(count)} ${count === 1 ? one : many}`;
}

/** @param {number} value @param {number} step @param {string[]} units */
function scaled(value, step, units) {
    let unit = 0;
    for (; Math.abs(value) >= step && unit < units.length - 1; unit++)
        value /= step;
    return `${Math.abs(value) >= 100 ? Math.round(value) : Number(value.toPrecision(3))} ${
        units[unit]}`;
}

const TIME_UNITS = ["ns", "µs", "ms", "s"];

/** @param {number} nanoseconds */
function durationText(nanoseconds) {
    return scaled(nanoseconds, 1000, TIME_UNITS);
}

/** @param {number} bytes */
function sizeText(bytes) {
    return scaled(bytes, 1024, ["B", "KiB", "MiB", "GiB", "TiB"]);
}

/** @param {string} path */
function baseName(path) {
    return path.slice(path.lastIndexOf("/") + 1);
}

/** @param {number} value @param {number} low @param {number} high */
function clamp(value, low, high) {
    return Math.max(low, Math.min(high, value));
}

/**
 * The first index below `length` at which `isPast` holds; it must hold from there on.
 * @param {number} length @param {(index: number) => boolean} isPast
 */
function bisect(length, isPast) {
    let low = 0;
    for (let high = length; low < high;) {
        const middle = (low + high) >>> 1;
        if (isPast(middle))
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

/** @param {string} name */
function themeValue(name) {
    return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}

/**
 * Clears a canvas, and fits it to the screen.
 * @param {HTMLCanvasElement} canvas @param {number} height
 */
function preparePen(canvas, height) {
    canvas.style.height = `${height}px`;
    canvas.width = Math.round(canvas.clientWidth * devicePixelRatio);
    canvas.height = Math.round(height * devicePixelRatio);
    const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = "11px system-ui, sans-serif";
    pen.textBaseline = "middle";
    return pen;
}

/**
 * Shows text by the pointer; hides it if there is none.
 * @param {MouseEvent} event
 */
function showTip(event, text = "") {
    const tip = byId("tip");
    tip.hidden = !text;
    tip.textContent = text;
    tip.style.left = "0";
    tip.style.left = `${clamp(event.clientX + 12, 0, innerWidth - tip.offsetWidth - 24)}px`;
    tip.style.top = `${Math.min(event.clientY + 16, innerHeight - tip.offsetHeight)}px`;
}

const MAX_WRAPPED_LINES = 8;

/**
 * Numbered lines. A few are wrapped; more are one block between each two marks.
 * @param {string[]} lines @param {number} first
 * @param {Map<number, string>} marks  The numbers of the marked lines, each with its label or "".
 */
function listing(lines, first, marks = new Map()) {
    const isShort = lines.length <= MAX_WRAPPED_LINES;
    const cuts =
        isShort ? lines.keys() : [...marks.keys()].flatMap(n => [n - first, n - first + 1]);
    const starts =
        [...new Set([0, ...cuts])].filter(i => i >= 0 && i < lines.length).sort((a, b) => a - b);
    return make("div", isShort ? "code wrapped" : "code", ...starts.map((from, i) => {
        const part = lines.slice(from, starts[i + 1]), label = marks.get(first + from);
        return make("div", label === undefined ? "" : "marked",
                    make("pre", "numbers", part.map((_, j) => first + from + j).join("\n")),
                    make("pre", "", part.join("\n")), label && make("span", "label", label));
    }));
}

/**
 * Scrolls each listing to its first marked line.
 * @param {HTMLElement} parent
 */
function revealMarks(parent) {
    for (const code of parent.querySelectorAll(".code")) {
        const line = code.querySelector(".marked");
        if (line instanceof HTMLElement)
            code.scrollTop = line.offsetTop - 54;
    }
}
