// The history of the chosen buffer.
"use strict";

/** @param {Entry} entry @param {?Memory} memory */
function partsOn(entry, memory) {
    return partsOf(entry).filter(part => memory && part.buffer === memory.number);
}

/** @param {Entry} entry */
function historyText(entry) {
    return partsOn(entry, chosen.memory)
        .map(part => !part.name     ? part.before || ""
                     : part.written ? `output: ${part.after}`
                                    : `input: ${part.before}`)
        .join("; ");
}

function setUpBuffer() {
    const MAX_OPTIONS = 2000;
    const menu = /** @type {HTMLSelectElement} */ (byId("buffers"));
    const list = entryList(byId("history"), historyText, entry => partsOn(entry, chosen.memory));
    const plot = setUpPlot();
    const all = memories.flatMap(map => [...map.values()]);

    /** @param {Memory} memory */
    function optionOf(memory, index = all.indexOf(memory)) {
        const {type, text, site} = memory.entries[0].shape;
        const origin =
            type === "create" ? `${text.replace(" created", "")}, ${baseName(site)}` : memory.name;
        return new Option(processPrefix(memory.process) + origin, String(index));
    }

    function update() {
        const {memory} = chosen, index = memory ? all.indexOf(memory) : -1;
        if (menu.length > MAX_OPTIONS)
            menu.remove(MAX_OPTIONS);
        if (memory && index >= MAX_OPTIONS)
            menu.add(optionOf(memory));
        menu.value = String(index);
        list.show(memory ? memory.entries : [],
                  all.length ? "No buffer is selected." : "The trace holds no buffer.");
        plot.show(memory);
    }

    fill(menu, all.slice(0, MAX_OPTIONS).map(optionOf));
    if (all.length > MAX_OPTIONS)
        menu.title = "The first 2,000 buffers. Select a launch or transfer to see any other.";
    menu.hidden = !all.length;
    menu.onchange = () => choose({memory: all[Number(menu.value)]});
    watchers.push(({memory}) => memory === chosen.memory ? plot.draw() : update());
    update();
    return plot;
}
