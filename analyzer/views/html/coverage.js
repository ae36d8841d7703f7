// For each kernel, how many of its launches were checked, and why not more.
"use strict";

/** @param {string} text */
function coverageLink(text) {
    return link(text, () => byId("coverage").focus(), "Go to the coverage");
}

function setUpCoverage() {
    const {coverage, partly_simulated_launches: partly} = data.check;
    const columns =
        ["launches", "unanalyzed", "undecided"].map(key => ({title: key, key, text: countText}));
    /** @param {Figures} row */
    const nameView = ({kernel, reasons}) =>
        make("div", "", kernel ? kernelLink(kernel) : "unknown kernels",
             ...reasons.map((/** @type {string} */ reason) => make("p", "warning", reason)));
    byId("coverage-pane").hidden = !coverage.length;
    fill(byId("coverage"), [
        figureTable("Kernel, and what stayed open", coverage, columns, nameView),
        partly > 0 && make("p", "wide faint",
                           `Of ${
                               counted(partly, "launch",
                                       "launches")}, only some work-groups were simulated.`),
    ]);
}
