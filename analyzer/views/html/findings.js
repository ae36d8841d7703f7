// The findings. The chosen one is open, with its lines of source.
"use strict";

/** @param {Place} place @param {string} text */
function placeView({site, lines}, text, isBrief = false) {
    return [
        make("p", "", make("span", "mono", siteLink(site)), text),
        lines && !lines.absent &&
            (isBrief ? listing([lines.lines[lines.line - lines.first].trim()], lines.line, 0)
                     : listing(withoutIndent(lines.lines), lines.first, lines.line)),
        lines && lines.absent && !isBrief &&
            make("p", "faint", `The file is not shown: ${lines.absent}.`),
    ];
}

/** @param {string[]} lines */
function withoutIndent(lines) {
    const indent = Math.min(...lines.filter(Boolean).map(line => line.search(/\S/)));
    return lines.map(line => line.slice(indent));
}

/** @param {Finding} finding */
function findingBody(finding) {
    const {kernel, backtrace, count, ranks} = finding;
    const occurrences = [
        kernel && kernel.first && `${count > 1 ? "first at" : "at"} ${kernel.first}`,
        count > 1 && `${countText(count)} times in all`,
        ranks.length > 0 && `on rank${ranks.length > 1 ? "s" : ""} ${ranks.join(", ")}`,
    ].filter(Boolean).join(", ");
    const frames = backtrace.map(frame => `${frame.function || "?"}  ${
                                     frame.file ? `${frame.file}:${frame.line}` : frame.module}`);
    return make("div", "",
        ...placeView(finding, occurrences && `: ${occurrences}`),
        ...kernel && kernel.line ? [
            make("p", "mono", `${kernel.file || kernel.name}, line ${kernel.line}`),
            listing([kernel.text || ""], kernel.line, kernel.line),
        ] : [],
        ...finding.related.flatMap(place => placeView(place.site === finding.site ? {...place, lines: null} : place, `: ${place.message}`, true)),
        finding.log && make("div", "code wrapped", make("pre", "", finding.log)),
        finding.fix && make("p", "", make("b", "", "Fix: "), finding.fix),
        frames.length > 1 && make("details", "", make("summary", "faint", "Backtrace"), listing(frames, 0, -1)));
}

function setUpFindings() {
    const box = byId("findings");
    const heads = findings.map(finding => {
        const head = make("button", "",
                          make("span", "", make("b", finding.severity, finding.severity), " ",
                               make("span", "mono", finding.rule),
                               make("span", "faint", ` ${baseName(finding.site)}`,
                                    finding.count > 1 && ` ×${countText(finding.count)}`)),
                          make("span", "", finding.message));
        head.setAttribute("aria-expanded", "false");
        head.onclick = () => chooseFinding(finding);
        return head;
    });
    fill(box, heads.map(head => make("div", "finding", head)));
    byId("panes").classList.toggle("clean", !findings.length);
    byId("findings-note").textContent =
        findings.length             ? countText(findings.length)
        : data.check.caveats.length ? "None in what could be checked; see above for what could not."
                                    : "None.";

    /** @type {?HTMLElement} */
    let body = null;
    watchers.push(({finding}) => {
        if (finding === chosen.finding)
            return;
        if (finding)
            heads[findings.indexOf(finding)].setAttribute("aria-expanded", "false");
        if (body)
            body.remove();
        if (!chosen.finding)
            return;
        const head = heads[findings.indexOf(chosen.finding)];
        body = findingBody(chosen.finding);
        head.setAttribute("aria-expanded", "true");
        head.after(body);
        box.scrollTop =
            Math.min(head.offsetTop, Math.max(box.scrollTop, body.offsetTop + body.offsetHeight -
                                                                 box.clientHeight));
    });

    let position = -1;
    watchers.push(() => {
        if (chosen.finding)
            position = findings.indexOf(chosen.finding);
    });
    /** @param {number} steps */
    function move(steps) {
        if (findings.length)
            chooseFinding(findings[clamp(position + steps, 0, findings.length - 1)]);
    }
    box.onkeydown = event => {
        const steps = {ArrowDown: 1, ArrowUp: -1, End: Infinity, Home: -Infinity}[event.key];
        if (!steps || !heads.includes(/** @type {HTMLElement} */ (event.target)))
            return;
        event.preventDefault();
        move(steps);
        heads[position].focus({preventScroll: true});
    };
    return {move, focus: () => heads.length && heads[Math.max(position, 0)].focus()};
}
