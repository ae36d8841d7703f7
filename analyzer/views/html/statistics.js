// The statistics, as tables that sort. docs/stats.md describes their JSON.
"use strict";

/**
 * @typedef {{title: string, key: string, text: (value: number) => string}} Column
 */

const MAX_SITES = 200;

/** @param {string} total @returns {Column[]} */
function timeColumns(total) {
    const keys =
        {total, mean: "mean_ns", min: "min_ns", median: "median_ns", p99: "p99_ns", max: "max_ns"};
    return data.stats.timing
               ? Object.entries(keys).map(([title, key]) => ({title, key, text: durationText}))
               : [];
}

/**
 * @param {string} title
 * @param {Figures[]} rows
 * @param {Column[]} columns
 * @param {(row: Figures) => Child} nameView
 */
function figureTable(title, rows, columns, nameView = row => row.name) {
    const body = make("tbody", "");
    const lines = rows.map(row => {
        const cells =
            columns.map(({key, text}) => make("td", "number",
                                              typeof row[key] === "number" ? text(row[key]) : "–"));
        const line = make("tr", "", make("td", "", nameView(row)), ...cells);
        line.dataset.name = row.name;
        return {row, line};
    });
    const heads = columns.map(({title: name, key}) => {
        const head = make("th", "number", link(name, () => {
                              const sign = head.getAttribute("aria-sort") === "descending" ? -1 : 1;
                              for (const other of heads)
                                  other.removeAttribute("aria-sort");
                              head.setAttribute("aria-sort", sign > 0 ? "descending" : "ascending");
                              lines.sort((a, b) => sign * (b.row[key] - a.row[key]));
                              fill(body, lines.map(({line}) => line));
                          }, "Sort"));
        return head;
    });
    fill(body, lines.map(({line}) => line));
    const table =
        make("table", "", make("thead", "", make("tr", "", make("th", "", title), ...heads)), body);
    return make("div", "frame", rows.length > 0 && table);
}

/** @param {Figures} figures */
function totalsText(figures) {
    /** @param {string} name @param {?number} time */
    const timed = (name, time) => typeof time === "number" && `${name} ${durationText(time)}`;
    return [
        timed("device busy", figures.device_busy_ns),
        timed("device idle", figures.device_idle_ns),
        timed("host waiting", figures.waits.host_ns) || counted(figures.waits.count, "wait"),
        timed("building", figures.builds.host_ns) || counted(figures.builds.count, "build"),
        `peak device memory ${sizeText(figures.peak_memory_bytes)}`,
    ].filter(Boolean)
        .join(" · ");
}

/** @param {Figures} figures */
function figureViews(figures) {
    const count = {title: "count", key: "count", text: countText};
    const launches = {title: "launches", key: "launches", text: countText};
    const failed = {title: "failed", key: "failed", text: countText};
    const bytes = {title: "bytes", key: "bytes", text: sizeText};
    /** @type {Column} */
    const rate = {title: "rate", key: "bytes_per_second", text: value => `${sizeText(value)}/s`};
    const ofLaunches = [launches, ...timeColumns("device_ns")];
    const ranges = figureTable("Range", figures.ranges, ofLaunches);
    const operators =
        figureTable("Operator", figures.operators, ofLaunches, row => kernelLink(row.name));
    const kernels = figureTable("Kernel", figures.kernels, ofLaunches, row => kernelLink(row.name));
    watchers.push(() => {
        const name = chosen.entry && chosen.entry.shape.kernel;
        for (const line of kernels.querySelectorAll("tr"))
            line.classList.toggle("chosen", line.dataset.name === name && !!name);
    });
    const transfers = figureTable(
        "Transfer", figures.transfers,
        [count, bytes, ...data.stats.timing ? [rate] : [], ...timeColumns("device_ns")]);
    const times = Object.entries({"on host": "host_ns", "on device": "commands_ns"})
                      .map(([title, key]) => ({title, key, text: durationText}));
    const sites = figureTable(
        "Site", figures.sites.slice(0, MAX_SITES),
        [count, bytes, ...data.stats.timing ? times : []],
        row => make("span", "", make("span", "mono", siteLink(row.location)), ` ${row.name}`));
    sites.classList.add("sites");
    return [
        make("p", "wide", totalsText(figures)),
        make("div", "", ranges, operators, kernels, transfers),
        figureTable("Call", figures.calls, [count, failed, ...timeColumns("host_ns")]),
        make("div", "", sites,
             figures.sites.length > MAX_SITES &&
                 make("p", "faint",
                      `${
                          countText(figures.sites.length -
                                    MAX_SITES)} smaller sites are not listed.`)),
    ];
}

/** @param {Figures} waste */
function wasteView({location, message, fix, cost_ns: cost, earlier, earlier_message: remark}) {
    return make("p", "", make("span", "mono", siteLink(location)), `: ${message}`,
                typeof cost === "number" && ` (up to ${durationText(cost)})`,
                earlier && earlier !== location &&
                    make("span", "", "; ", make("span", "mono", siteLink(earlier)), `: ${remark}`),
                ".", make("span", "faint", ` Fix: ${fix}`));
}

function setUpStatistics() {
    /** @type {{caveats: string[], wastes: Figures[], more_wastes: number, ranks: Figures[]}} */
    const {caveats, wastes, more_wastes: more, ranks} = /** @type {any} */ (data.stats);
    fill(byId("statistics"), [
        ...figureViews(data.stats),
        wastes.length > 0 &&
            make("div", "wide", make("h3", "", "Wastes"), ...wastes.map(wasteView),
                 more > 0 && make("p", "faint", `${countText(more)} smaller ones are not listed.`)),
        ...ranks.map(rank => make("details", "wide", make("summary", "", `Rank ${rank.rank}`),
                                  ...figureViews(rank))),
        ...caveats.filter(text => !data.check.caveats.includes(text))
            .map(text => make("p", "wide faint", text)),
    ]);
}
