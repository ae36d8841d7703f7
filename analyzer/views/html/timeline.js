// Zooming, panning and pointing on the timeline.
"use strict";

/** @typedef {{text: string, span?: Span, track?: Track, finding?: Finding}} Hit */

/** @param {Track} track @param {number} time @param {number} slack @returns {?Hit} */
function hitOnTrack(track, time, slack) {
    const {spans, sums} = track, from = firstSpanFrom(spans, time);
    /** @param {Span} span */
    const distance = span => Math.max(span.begin - time, time - span.end, 0);
    const near = spans.slice(from, from + 66).filter(span => distance(span) <= slack);
    const span = near.sort((a, b) => distance(a) - distance(b))[0];
    if (span) {
        const length = span.isMoment ? "duration not known" : durationText(span.end - span.begin);
        return {
            span,
            track,
            text: `${span.entry ? entryName(span.entry) : span.name}\n` +
                      `${span.isMoment ? "called " : ""}at ${momentText(span.begin)}, ${length}\n${
                          span.site}`
        };
    }
    const count = sums && sums.counts[Math.floor((time - sums.from) / sums.width)];
    if (!count)
        return null;
    return {
        text: `${counted(count, track.lane.kind === "queue" ? "command" : "call")} in ${
            durationText(sums.width)}, only counted`
    };
}

function setUpTimeline() {
    const MIN_NS = 100;
    const canvas = /** @type {HTMLCanvasElement} */ (byId("timeline"));
    const commands = extentOf(tracks.filter(track => track.lane.kind === "queue"));
    const view = {begin: 0, end: 1};
    const length = () => view.end - view.begin;
    const perPixel = () => length() / (canvas.clientWidth - GUTTER);
    /** @param {MouseEvent} event */
    const timeAt = event => view.begin + (event.offsetX - GUTTER) * perPixel();
    let isDue = false;

    function draw() {
        if (isDue)
            return;
        isDue = true;
        requestAnimationFrame(() => {
            isDue = false;
            paintTimeline(canvas, view);
        });
    }

    /** @param {number} begin @param {number} wanted */
    function look(begin, wanted) {
        if (!tracks.length)
            return;
        const whole = Math.max(wholeRun.end - wholeRun.begin, MIN_NS),
              width = clamp(wanted, MIN_NS, 1.04 * whole);
        view.begin =
            clamp(begin, wholeRun.begin - 0.02 * whole, wholeRun.end + 0.02 * whole - width);
        view.end = view.begin + width;
        byId("timeline-range").textContent =
            `${durationText(Math.min(width, whole))} of ${durationText(whole)}`;
        draw();
    }

    /** @param {Extent} extent */
    function fit({begin, end}, margin = 0.02) {
        const width = Math.max(end - begin, 1000) * (1 + 2 * margin);
        look((begin + end - width) / 2, width);
    }

    /**
     * Around the selection, if that is in sight.
     * @param {number} factor @param {number} [around]
     */
    function zoom(factor, around) {
        const own = chosen.entry ? spanOf(chosen.entry).begin : NaN;
        const pivot = around !== undefined                   ? around
                      : own >= view.begin && own <= view.end ? own
                                                             : view.begin + length() / 2;
        const width = Math.max(length() * factor, MIN_NS);
        look(pivot - (pivot - view.begin) * width / length(), width);
    }

    /** @param {Span} span */
    function fitSpan(span) {
        fit(span.isMoment ? {begin: span.begin - 1e5, end: span.begin + 1e5} : span, 2);
    }

    /** @param {Entry} entry */
    function revealLane(entry) {
        const box = byId("timeline-scroll"), track = trackOf(entry);
        const top = TRACKS_TOP + track * TRACK_HEIGHT, room = box.clientHeight - TRACK_HEIGHT;
        if (track >= 0 && (top < box.scrollTop || top > box.scrollTop + room))
            box.scrollTop = top - room / 2;
    }

    /** @param {MouseEvent} event @returns {?Hit} */
    function hitAt(event) {
        const track = tracks[Math.floor((event.offsetY - TRACKS_TOP) / TRACK_HEIGHT)],
              time = timeAt(event);
        if (event.offsetX < GUTTER)
            return track ? {text: `${laneName(track.lane)}\n${track.lane.device || ""}`.trim()}
                         : null;
        if (track)
            return hitOnTrack(track, time, 5 * perPixel());
        const finding = event.offsetY > AXIS_HEIGHT && event.offsetY < TRACKS_TOP &&
                        findings.find(each => Math.abs(findingTime(each) - time) < 7 * perPixel());
        return finding ? {finding, text: `${finding.severity}: ${finding.message}`} : null;
    }

    /** @type {?{x: number, begin: number, hasMoved: boolean}} */
    let drag = null;
    canvas.onpointerdown = event => {
        if (event.button)
            return;
        drag = {x: event.clientX, begin: view.begin, hasMoved: false};
        canvas.setPointerCapture(event.pointerId);
    };
    canvas.onpointermove = event => {
        if (drag && (drag.hasMoved || Math.abs(event.clientX - drag.x) > 3)) {
            drag.hasMoved = true;
            look(drag.begin - (event.clientX - drag.x) * perPixel(), length());
        }
        const hit = drag ? null : hitAt(event);
        canvas.style.cursor = drag ? "grabbing" : hit ? "pointer" : "grab";
        showTip(event, hit ? hit.text : "");
    };
    canvas.onpointerup = event => {
        const hit = drag && !drag.hasMoved && hitAt(event);
        drag = null;
        if (!hit)
            return;
        const entry = hit.span && hit.track && (hit.span.entry || entryOfCall(hit.span, hit.track));
        if (hit.finding)
            chooseFinding(hit.finding);
        else if (entry)
            chooseEntry(entry);
    };
    canvas.onpointerleave = canvas.onpointercancel = event => {
        drag = null;
        showTip(event);
    };
    canvas.ondblclick = event => {
        const hit = hitAt(event);
        if (hit && hit.span)
            fitSpan(hit.span);
        else
            zoom(1 / 4, timeAt(event));
    };
    canvas.addEventListener("wheel", event => {
        const isSideways = Math.abs(event.deltaX) > Math.abs(event.deltaY);
        // Otherwise the wheel is left to scroll the page.
        if (!isSideways && !event.ctrlKey && document.activeElement !== canvas)
            return;
        event.preventDefault();
        if (isSideways)
            look(view.begin + event.deltaX * perPixel(), length());
        else
            zoom(1.02 ** clamp(event.deltaY, -25, 25), timeAt(event));
    }, {passive: false});
    canvas.onkeydown = event => {
        const direction = {ArrowLeft: -1, ArrowRight: 1}[event.key];
        if (!direction || event.altKey)
            return;
        event.preventDefault();
        look(view.begin + direction * length() / 5, length());
    };

    const fitCommands = () => fit(commands.begin <= commands.end ? commands : wholeRun);
    byId("zoom-in").onclick = () => zoom(1 / 2);
    byId("zoom-out").onclick = () => zoom(2);
    byId("zoom-all").onclick = () => fit(wholeRun);
    byId("zoom-commands").onclick = fitCommands;
    byId("zoom-selection").onclick = () => {
        if (!chosen.entry)
            return;
        fitSpan(spanOf(chosen.entry));
        revealLane(chosen.entry);
        byId("timeline-pane").scrollIntoView({block: "nearest"});
    };
    byId("timeline-note").textContent =
        !tracks.length ? "The trace holds no call."
        : hasDurations
            ? "Drag to pan; Ctrl and the wheel zoom."
            : "Marks show when calls were made, not when commands ran. Record with --timing for durations.";

    watchers.push(({entry, finding}) => {
        const time = chosen.entry     ? spanOf(chosen.entry).begin
                     : chosen.finding ? findingTime(chosen.finding)
                                      : NaN;
        const end = chosen.entry ? spanOf(chosen.entry).end : time;
        const isNew = entry !== chosen.entry || finding !== chosen.finding;
        if (isNew && (end < view.begin || time > view.end))
            look(time - length() / 2, length());
        if (isNew && chosen.entry)
            revealLane(chosen.entry);
        draw();
    });
    new ResizeObserver(draw).observe(byId("timeline-scroll"));
    // The page opens on its first finding, which may lie outside the commands.
    const first = findings[0]?.severity === "note" ? undefined : findings[0];
    const times =
        first ? [findingTime(first), ...partiesOf(first).map(entry => spanOf(entry).begin)] : [];
    const begin = Math.min(commands.begin, ...times), end = Math.max(commands.end, ...times);
    fit(commands.begin <= commands.end ? {begin, end} : wholeRun);
    paintTimeline(canvas, view); // at once, as a lane can be scrolled to only once it is there
    return {draw};
}
