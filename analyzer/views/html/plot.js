// A plot of a buffer's digests over its launches; without digests, of its first sampled value.
"use strict";

/**
 * @typedef {{entry: Entry, part: Part, values: string | undefined, digest: Digest | undefined,
 * isMarked: boolean}} Point
 * @typedef {{title: string, lines: number[][]}} Panel  A value that is not known is NaN.
 */

/**
 * What each launch left in the buffer.
 * @param {Memory} memory @returns {Point[]}
 */
function pointsOf(memory) {
    return memory.entries.filter(entry => entry.shape.kernel).map(entry => {
        const parts = partsOn(entry, memory), part = parts.find(each => each.written) || parts[0];
        const [values, digest] = stateLeft(part);
        return {entry, part, values, digest, isMarked: isSpoilt(values, digest)};
    });
}

/** @param {Point[]} points @returns {{note: string, panels: Panel[]}} */
function panelsOf(points) {
    /** @param {"minimum" | "maximum" | "norm"} name */
    const line = name => points.map(
        ({digest}) => digest && typeof digest[name] === "number" ? Number(digest[name]) : NaN);
    const digests = points.flatMap(({digest}) => digest ? [digest] : []);
    const isMixed = points.some(({part}) => part.place !== points[0].part.place) ||
                    digests.some(digest => digest.size !== digests[0].size);
    const scope =
        `${countText(digests.length)} of ${counted(points.length, "launch", "launches")}` +
        (isMixed ? ", which see different parts of it" : "");
    if (digests.some(digest => digest.nans !== undefined)) {
        return {
            note: `Digests after ${scope}.`,
            panels: [
                {title: "minimum and maximum", lines: [line("minimum"), line("maximum")]},
                {title: "norm", lines: [line("norm")]},
            ]
        };
    }
    if (digests.length) {
        const versions = new Map(
            [...new Set(digests.map(digest => digest.hash))].map((hash, i) => [hash, i + 1]));
        return {
            note: `Digests after ${scope}. Only floats have a range and a norm.`,
            panels: [
                {
                    title: "distinct contents, by hash",
                    lines: [points.map(({digest}) => digest && versions.get(digest.hash) || NaN)]
                },
            ]
        };
    }
    if (!points.length)
        return {note: "No launch uses it.", panels: []};
    // Words of an unknown type are printed in hexadecimal, and are no numbers.
    const firsts = points.map(({values}) => parseFloat((values || "").replace(/^\(|^0x.*/, "")));
    return {
        note: "It has no digests. Record with --sample full to get them.",
        panels: firsts.some(Number.isFinite) || points.some(point => point.isMarked)
                    ? [{title: "first element, where sampled", lines: [firsts]}]
                    : [],
    };
}

function setUpPlot() {
    const LEFT = 76, RIGHT = 16, BOTTOM = 20, TITLE = 22;
    const canvas = /** @type {HTMLCanvasElement} */ (byId("plot")), frame = byId("plot-frame");
    /** @type {Point[]} */
    let points = [];
    /** @type {Panel[]} */
    let panels = [];
    let width = 0;
    /** @param {number} index */
    const xOf = index => LEFT + width * (index + 0.5) / points.length;
    /** @param {MouseEvent} event */
    const pointAt = event =>
        panels.length ? points[Math.floor((event.offsetX - LEFT) / width * points.length)]
                      : undefined;

    /**
     * Each column of pixels shows the whole range of its values, so that no spike is lost.
     * @param {CanvasRenderingContext2D} pen @param {number[]} values @param {(value: number) =>
     *     number} yOf
     */
    function drawLine(pen, values, yOf) {
        const step = Math.ceil(values.length / width), dot = values.length < width / 4 ? 2 : 0.75;
        pen.beginPath();
        for (let from = 0, isJoined = false; from < values.length; from += step) {
            let low = Infinity, high = -Infinity;
            for (let i = from; i < from + step; i++) {
                if (values[i] < low)
                    low = values[i];
                if (values[i] > high)
                    high = values[i];
            }
            if (low <= high) {
                pen[isJoined ? "lineTo" : "moveTo"](xOf(from), yOf(low));
                pen.lineTo(xOf(from), yOf(high));
                pen.fillRect(xOf(from) - dot, yOf(low) - dot, 2 * dot, 2 * dot);
            }
            isJoined = low <= high;
        }
        pen.stroke();
    }

    /**
     * @param {CanvasRenderingContext2D} pen
     * @param {Panel} panel
     * @param {number} top
     * @param {number} height
     */
    function drawPanel(pen, panel, top, height) {
        let low = Infinity, high = -Infinity;
        for (const values of panel.lines) {
            for (const value of values) {
                if (value < low)
                    low = value;
                if (value > high)
                    high = value;
            }
        }
        /**
         * Halves, so that the widest range is finite too.
         * @param {number} value
         */
        const yOf = value => top + TITLE +
                             (height - TITLE - 6) *
                                 (high > low ? (high / 2 - value / 2) / (high / 2 - low / 2) : 0.5);
        pen.fillStyle = themeValue("faint");
        pen.textAlign = "left";
        pen.fillText(low <= high ? panel.title : `${panel.title}: no finite value`, LEFT,
                     top + TITLE / 2);
        pen.textAlign = "right";
        for (const value of low <= high ? new Set([low, high]) : []) {
            pen.fillStyle = themeValue("faint");
            const size = Math.abs(value), isPlain = !size || size > 1e-3 && size < 1e7;
            pen.fillText(isPlain ? String(Number(value.toPrecision(5))) : value.toExponential(2),
                         LEFT - 6, yOf(value));
            pen.fillStyle = themeValue("line");
            pen.fillRect(LEFT, yOf(value), width, 1);
        }
        panel.lines.forEach((values, i) => {
            pen.strokeStyle = pen.fillStyle = themeValue(i ? "warning" : "accent");
            drawLine(pen, values, yOf);
        });
    }

    function draw() {
        const height = frame.clientHeight - BOTTOM, pen = preparePen(canvas, frame.clientHeight);
        width = Math.max(1, canvas.clientWidth - LEFT - RIGHT);
        if (!panels.length)
            return;
        const slot = clamp(width / points.length, 2, 16);
        const at = points.findIndex(point => point.entry === chosen.entry);
        pen.fillStyle = themeValue("chosen");
        if (at >= 0)
            pen.fillRect(xOf(at) - slot / 2 - 1, 0, slot + 2, height);
        pen.fillStyle = themeValue("error");
        for (let i = 0, last = -1; i < points.length; i++) {
            if (!points[i].isMarked || xOf(i) < last + 1)
                continue;
            last = xOf(i);
            pen.fillRect(last - slot / 2, height - 3, slot, 4);
        }
        panels.forEach((panel, i) => drawPanel(pen, panel, i * height / panels.length,
                                               height / panels.length));
        pen.fillStyle = themeValue("faint");
        if (points.length > 1)
            pen.fillText(entryName(points[points.length - 1].entry), LEFT + width,
                         height + BOTTOM / 2);
        pen.textAlign = "left";
        pen.fillText(entryName(points[0].entry), LEFT, height + BOTTOM / 2);
    }

    canvas.onmousemove = event => {
        const point = pointAt(event);
        canvas.style.cursor = point ? "pointer" : "";
        showTip(event, point && `${entryName(point.entry)}\n${
                                    digestText(point.digest) || historyText(point.entry)}`);
    };
    canvas.onmouseleave = event => showTip(event);
    canvas.onclick = event => {
        const point = pointAt(event);
        if (point)
            chooseEntry(point.entry);
    };
    new ResizeObserver(draw).observe(frame);
    return {
        draw,
        /** @param {?Memory} memory */
        show(memory) {
            points = memory ? pointsOf(memory) : [];
            const plan = panelsOf(points);
            panels = plan.panels;
            const legend =
                points.some(point => point.isMarked) ? " Red marks a NaN or an infinity." : "";
            byId("plot-note").textContent = memory ? plan.note + legend : "";
            draw();
        },
    };
}
