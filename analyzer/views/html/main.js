// Puts the page together: its head, the caveats, the theme and the keys.
"use strict";

function setUpHead() {
    const {calls, launches, complete, suppressed, unanalyzed_launches: unanalyzed} = data.check;
    const programs =
        [...new Set(data.processes.map(process => baseName(process.program)).filter(Boolean))];
    document.title = `${programs.slice(0, 3).join(", ") || "trace"} · ldchecker`;
    byId("title").textContent = document.title;
    fill(byId("summary"), [
        stops.length > 0 && data.ending.text && make("b", "stop", `${data.ending.text}; `),
        ...SEVERITIES.flatMap(severity => {
            const count = findings.filter(finding => finding.severity === severity).length;
            return [
                make(count ? "b" : "span", count ? severity : "", counted(count, severity)),
                severity !== "note" && ", "
            ];
        }),
        suppressed > 0 && `, ${countText(suppressed)} suppressed`,
        ` in ${counted(calls, "call")} and ${counted(launches, "launch", "launches")}`,
        data.processes.length > 1 && ` of ${data.processes.length} processes`,
        unanalyzed > 0 && make("b", "", "; ",
                               coverageLink(`${countText(launches - unanalyzed)} of ${
                                   counted(launches, "launch", "launches")} analyzed`)),
        !complete && make("b", "warning", "; the trace is incomplete"),
    ]);
}

function setUpCaveats() {
    const untimed =
        hasDurations
            ? entries.filter(entry => entry.shape.queue !== undefined && entry.duration < 0).length
            : 0;
    // A stop is known, and is told among the findings.
    const told = stops.length ? [data.ending.text, ...data.ending.caveats] : [];
    const caveats = [
        ...data.check.caveats.filter(text => !told.includes(text)),
        ...data.caveats,
        untimed > 0 && `the device's times are not known for ${
                           counted(untimed, "command")}; dots mark the calls`,
    ].filter(Boolean);
    byId("caveats").hidden = !caveats.length;
    fill(byId("caveat-list"), caveats.map(text => make("li", "", text)));
}

/** @param {() => void} repaint */
function setUpTheme(repaint) {
    const preference = matchMedia("(prefers-color-scheme: dark)");
    /** @param {boolean} [isDark] */
    const apply = isDark => {
        document.documentElement.classList.toggle("dark", isDark);
        repaint();
    };
    preference.onchange = () => apply(preference.matches);
    byId("theme").onclick = () => apply(!document.documentElement.classList.contains("dark"));
    apply(preference.matches);
}

/** @param {Record<string, () => unknown>} actions */
function setUpKeys(actions) {
    const dialog = /** @type {HTMLDialogElement} */ (byId("keys"));
    byId("help").onclick = () => dialog.showModal();
    document.onkeydown = event => {
        const isTyping =
            event.target === byId("search") || event.target instanceof HTMLSelectElement;
        if (isTyping || dialog.open || event.ctrlKey || event.metaKey || event.altKey ||
            !actions[event.key])
            return;
        event.preventDefault();
        actions[event.key]();
    };
}

function main() {
    collectHistories();
    collectNodes();
    attachFindings();
    setUpHead();
    setUpCaveats();
    const findingList = setUpFindings(), launchList = setUpLaunches();
    const timeline = setUpTimeline(), plot = setUpBuffer();
    setUpDetails();
    setUpStatistics();
    setUpCoverage();
    setUpTheme(() => {
        timeline.draw();
        plot.draw();
    });
    /** @param {string} id */
    const focus = id => () => byId(id).focus();
    /** @param {string} id */
    const click = id => () => byId(id).click();
    setUpKeys({
        1: focus("timeline"),
        2: findingList.focus,
        3: focus("launches"),
        4: focus("details"),
        5: focus("history"),
        6: focus("statistics"),
        7: focus("coverage"),
        "/": focus("search"),
        "?": click("help"),
        t: click("theme"),
        j: () => launchList.move(1),
        k: () => launchList.move(-1),
        n: () => findingList.move(1),
        p: () => findingList.move(-1),
        "+": click("zoom-in"),
        "=": click("zoom-in"),
        "-": click("zoom-out"),
        f: click("zoom-selection"),
        c: click("zoom-commands"),
        0: click("zoom-all"),
    });

    const first = entries.find(entry => entry.shape.kernel) || entries[0];
    if (first)
        chooseEntry(first);
    if (findings.length && findings[0].severity !== "note")
        chooseFinding(findings[0]);
}

main();
