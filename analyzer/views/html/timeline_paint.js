// Paints the timeline. The work goes by the number of pixels, not of spans.
"use strict";

const TRACK_HEIGHT = 22, AXIS_HEIGHT = 20;
const GUTTER = data.processes.length > 1 ? 210 : 110;
const TRACKS_TOP = AXIS_HEIGHT + (findings.length ? TRACK_HEIGHT : 0);

// Away from red, which is for errors, and from green, which is for transfers.
const KERNEL_HUES = [212, 38, 275, 186, 320, 58, 240, 20];
const hues = new Map([
    ...new Set(data.shapes.flatMap(({kernel, type, text}) => kernel            ? [kernel]
                                                             : type === "task" ? [text]
                                                                               : []))
].map((name, i) => [name, KERNEL_HUES[i % KERNEL_HUES.length]]));

/** @typedef {{begin: number, end: number}} Extent */

/**
 * The first span that may reach past a time.
 * @param {Span[]} spans @param {number} time
 */
function firstSpanFrom(spans, time) {
    let index = bisect(spans.length, i => spans[i].begin >= time) - 1;
    // A moment may lie within a span that began earlier.
    for (let steps = 0; steps < 64 && index > 0 && spans[index].isMoment; steps++)
        index--;
    return Math.max(0, index);
}

/** @param {HTMLCanvasElement} canvas @param {Extent} view */
function paintTimeline(canvas, view) {
    const MAX_HEIGHT = 16000; // browsers refuse much larger canvases
    const height = Math.min(TRACKS_TOP + tracks.length * TRACK_HEIGHT + 4, MAX_HEIGHT);
    const pen = preparePen(canvas, height), right = canvas.clientWidth;
    const scale = (right - GUTTER) / (view.end - view.begin);
    const colors = Object.fromEntries([
        "text", "faint", "line", "pane", "call", "transfer", "accent", "lightness", "stop",
        ...SEVERITIES
    ].map(name => [name, themeValue(name)]));
    /** @param {number} time */
    const xOf = time => GUTTER + (time - view.begin) * scale;
    /** @param {number} x */
    const inSight = x => clamp(x, GUTTER - 4, right + 4);

    function paintAxis() {
        const power = 10 ** Math.floor(Math.log10(Math.max(110 / scale, 1)));
        const step = power * ([1, 2, 5].find(factor => factor * power * scale >= 110) || 10);
        const unit = clamp(Math.floor(Math.log10(view.end - wholeRun.begin) / 3), 0, 3) || 0;
        const digits = Math.max(0, 3 * unit - Math.floor(Math.log10(step)));
        const first = Math.max(0, Math.ceil((view.begin - wholeRun.begin) / step));
        for (let i = first; i < first + 100; i++) {
            const x = Math.round(xOf(wholeRun.begin + i * step));
            if (x > right)
                break;
            pen.fillStyle = colors.line;
            pen.fillRect(x, 0, 1, height);
            pen.fillStyle = colors.faint;
            pen.fillText(`${(i * step / 1000 ** unit).toFixed(digits)} ${TIME_UNITS[unit]}`, x + 4,
                         AXIS_HEIGHT / 2);
        }
    }

    /** @param {Span} span @param {number} top */
    function paintSpan(span, top) {
        const left = inSight(xOf(span.begin)),
              width = Math.max(inSight(xOf(span.end)) - left, span.entry ? 2 : 1);
        const hue = span.entry && hues.get(span.name);
        pen.fillStyle = span.entry?.shape.state === "unfinished" ? colors.stop
                        : hue ? `hsl(${hue} 70% ${width < 4 ? "55%" : colors.lightness})`
                        : span.entry ? width < 4 ? "hsl(140 45% 45%)" : colors.transfer
                        : width < 4  ? "hsl(215 14% 58%)"
                                     : colors.call;
        if (span.isMoment && span.entry) {
            pen.beginPath();
            pen.arc(left, top + TRACK_HEIGHT / 2, 4, 0, 2 * Math.PI);
            pen.fill();
        } else {
            pen.fillRect(left, top + 2, width > 4 ? width - 1 : width, TRACK_HEIGHT - 4);
        }
        return {left, width};
    }

    /** @param {string} text @param {number} left @param {number} room @param {number} top */
    function paintLabel(text, left, room, top) {
        if (room < 28)
            return;
        const share = room / pen.measureText(text).width;
        pen.fillStyle = colors.text;
        pen.fillText(share >= 1 ? text : `${text.slice(0, Math.floor(text.length * share) - 2)}…`,
                     left, top + TRACK_HEIGHT / 2, room);
    }

    /** @param {Span[]} spans @param {number} top */
    function paintSpans(spans, top) {
        for (let i = firstSpanFrom(spans, view.begin);
             i < spans.length && spans[i].begin <= view.end;) {
            const span = spans[i], {left, width} = paintSpan(span, top);
            const name = span.entry && span.entry.shape.kernel ? entryName(span.entry) : span.name;
            const next = spans[i + 1] ? inSight(xOf(spans[i + 1].begin)) : right;
            if (span.isMoment && left >= GUTTER)
                paintLabel(name, left + 7, next - left - 13, top);
            else if (!span.isMoment)
                paintLabel(name, Math.max(left, GUTTER) + 4, width - 10, top);
            // Of the spans that begin within one pixel, only the last can reach beyond it.
            i = Math.max(i + 1,
                         bisect(spans.length, j => spans[j].begin > span.begin + 1 / scale) - 1);
        }
    }

    /** @param {Sums} sums @param {number} top */
    function paintSums({from, width, counts}, top) {
        const most = Math.max(...counts);
        pen.fillStyle = colors.faint;
        counts.forEach((count, i) => {
            const left = inSight(xOf(from + i * width)),
                  tall = Math.ceil((TRACK_HEIGHT - 4) * count / most);
            pen.fillRect(left, top + TRACK_HEIGHT - 2 - tall,
                         inSight(xOf(from + (i + 1) * width)) - left, tall);
        });
    }

    /** @param {Finding} finding */
    function paintFinding(finding) {
        const x = xOf(findingTime(finding)), size = finding === chosen.finding ? 8 : 5,
              y = TRACKS_TOP - 3;
        pen.fillStyle = colors[finding.severity];
        pen.beginPath();
        pen.moveTo(x, y);
        pen.lineTo(x - size, y - 2 * size);
        pen.lineTo(x + size, y - 2 * size);
        pen.fill();
    }

    /**
     * Draws a frame around an entry, and returns where that begins. Null if it is on no track.
     * @param {Entry} entry @param {number} margin
     */
    function paintFrame(entry, margin) {
        const span = spanOf(entry), track = trackOf(entry), top = TRACKS_TOP + TRACK_HEIGHT * track;
        if (track < 0)
            return null;
        const left = inSight(xOf(span.begin)), width = inSight(xOf(span.end)) - left;
        const room = margin + (span.isMoment ? 4 : 0);
        pen.lineWidth = 2;
        pen.strokeRect(left - room, top + 1, width + 2 * room, TRACK_HEIGHT - 2);
        return {x: xOf(span.begin), top};
    }

    /** @param {number[]} from @param {number[]} to */
    function paintLine([x, y], [toX, toY]) {
        pen.lineWidth = 1;
        pen.beginPath();
        pen.moveTo(x, y);
        pen.lineTo(toX, toY);
        pen.stroke();
    }

    /**
     * Frames the commands of a finding in its colour, and joins the two of a race.
     * @param {Finding} finding
     */
    function paintParties(finding) {
        pen.strokeStyle = colors[finding.severity];
        const [one, other] = partiesOf(finding).map(entry => paintFrame(entry, 5));
        if (one && other)
            paintLine([one.x, one.top + TRACK_HEIGHT / 2], [other.x, other.top + TRACK_HEIGHT / 2]);
    }

    /**
     * Frames it, and joins a command to the call that enqueued it.
     * @param {Entry} entry
     */
    function paintChoice(entry) {
        pen.strokeStyle = colors.text;
        const frame = paintFrame(entry, 2), {queue, thread} = entry.shape;
        const caller = tracks.findIndex(({lane}) => lane === data.lanes[thread ?? -1]);
        if (!frame)
            paintLine([xOf(entry.time), AXIS_HEIGHT], [xOf(entry.time), height]);
        else if (queue !== undefined && caller >= 0)
            paintLine([xOf(entry.time), TRACKS_TOP + (caller + 0.5) * TRACK_HEIGHT],
                      [frame.x, frame.top + 1]);
    }

    if (tracks.length && scale > 0) {
        paintAxis();
        tracks.forEach(({spans, sums}, i) => {
            paintSpans(spans, TRACKS_TOP + i * TRACK_HEIGHT);
            if (sums)
                paintSums(sums, TRACKS_TOP + i * TRACK_HEIGHT);
        });
        findings.slice().reverse().forEach(paintFinding);
        for (const finding of findings.filter(each => each === chosen.finding ||
                                                      each.severity === "stop"))
            paintParties(finding);
        if (chosen.entry)
            paintChoice(chosen.entry);
    }
    pen.fillStyle = colors.pane;
    pen.fillRect(0, 0, GUTTER, height);
    if (findings.length)
        paintLabel("findings", 10, GUTTER - 14, AXIS_HEIGHT);
    tracks.forEach(({label}, i) => {
        paintLabel(label, 10, GUTTER - 14, TRACKS_TOP + i * TRACK_HEIGHT);
        pen.fillStyle = colors.line;
        if (label)
            pen.fillRect(0, TRACKS_TOP + i * TRACK_HEIGHT, right, 1);
    });
}
