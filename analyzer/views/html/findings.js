// The findings. The chosen one is open, with its lines of source.
"use strict";

/** @param {HostLines} lines */
function hostListing({first, line, lines}, isBrief = false) {
    const marks = new Map([[line, ""]]);
    return isBrief ? listing([lines[line - first].trim()], line, marks)
                   : listing(withoutIndent(lines), first, marks);
}

/**
 * @param {Finding} finding @param {string} site @param {Entry | undefined} entry
 * @param {string} text
 */
function placeHead(finding, site, entry, text) {
    const name =
        entry ? link(site, () => chooseEntry(entry, finding), `Select ${entryName(entry)}`) : site;
    return make("p", "", make("span", "mono", name), text);
}

/** @param {Finding} finding @param {Place} place */
function relatedView(finding, place) {
    const {site, message, lines} = place;
    return [
        placeHead(finding, site, entryOfPlace(finding, place), `: ${message}`),
        lines && !lines.absent && site !== finding.site && hostListing(lines, true),
    ];
}

/**
 * The lines of a kernel that a finding is about.
 * @param {?Finding} finding @returns {KernelLine[]}
 */
function kernelLinesOf(finding) {
    const lines = finding?.items?.length ? finding.items : finding?.kernel ? [finding.kernel] : [];
    return lines.filter(each => each.line);
}

/** @param {Finding} finding @param {KernelLine} place */
function kernelLineView(finding, {file, line, text, action}) {
    return [
        make("p", "", make("span", "mono", `${file || finding.kernel?.name}, line ${line}`),
             action && `: ${action}`),
        text && listing([text], Number(line), new Map([[Number(line), ""]])),
    ];
}

/** @param {string[]} lines */
function withoutIndent(lines) {
    const indent = Math.min(...lines.filter(Boolean).map(line => line.search(/\S/)));
    return lines.map(line => line.slice(indent));
}

/**
 * Where in the run it first happened. Two findings may differ in nothing else.
 * @param {Finding} finding
 */
function scopeText({test, range, mark}) {
    return [
        test && `in test '${test}'`, range && `in range '${range}'`, mark && `after mark '${mark}'`
    ].filter(Boolean)
        .join(", ");
}

/** @param {Finding} finding */
function findingBody(finding) {
    const {kernel, backtrace, count, ranks} = finding;
    const occurrences = [
        kernel && kernel.first && `${count > 1 ? "first at" : "at"} ${kernel.first}`,
        count > 1 && `${countText(count)} times in all`,
        ranks.length > 0 && `on rank${ranks.length > 1 ? "s" : ""} ${ranks.join(", ")}`,
    ].filter(Boolean).join(", ");
    const frames = backtrace.map(
        frame =>
            `${frame.name || "?"}  ${frame.file ? `${frame.file}:${frame.line}` : frame.module}`);
    const {lines, related} = finding, inKernel = kernelLinesOf(finding);
    // The lines around the call would push a second place out of sight.
    const isBrief = related.length + inKernel.length > 0;
    const call = [
        placeHead(finding, finding.site, finding.entry, occurrences && `: ${occurrences}`),
        lines && (lines.absent ? make("p", "faint", `The file is not shown: ${lines.absent}.`)
                               : hostListing(lines, isBrief)),
        ...related.flatMap(place => relatedView(finding, place)),
    ];
    const code = inKernel.flatMap(place => kernelLineView(finding, place));
    return fill(make("div", ""), [
        finding.fix && make("p", "fix", make("b", "", "Fix: "), finding.fix),
        ...finding.items?.length ? [...code, ...call] : [...call, ...code],
        finding.log && make("div", "code wrapped", make("pre", "", finding.log)),
        frames.length > 1 &&
            make("details", "", make("summary", "faint", "Backtrace"), listing(frames, 0)),
    ]);
}

function setUpFindings() {
    const box = byId("findings");
    const heads = findings.map(finding => {
        const head =
            make("button", "",
                 make("span", "", make("b", finding.severity, finding.severity), " ",
                      make("span", "mono", finding.rule),
                      make("span", "faint", ` ${baseName(finding.site)}`,
                           finding.count > 1 && ` ×${countText(finding.count)}`)),
                 make("span", "", finding.message,
                      make("span", "faint", scopeText(finding) && ` (${scopeText(finding)})`)));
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
