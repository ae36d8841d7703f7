// A list of entries that has elements only for the rows in sight.
"use strict";

/**
 * @param {HTMLElement} box
 * @param {(entry: Entry) => string} describe  The text beside an entry's name.
 * @param {(entry: Entry) => Part[]} partsInView  Those that a row is marked for, if one holds a
 *     NaN.
 */
function entryList(box, describe, partsInView) {
    const ROW_HEIGHT = 24;
    const sheet = make("div", ""), remark = make("p", "faint");
    /**
     * In the order of their indices.
     * @type {Entry[]}
     */
    let items = [];

    const place = () =>
        bisect(items.length, i => !chosen.entry || items[i].index >= chosen.entry.index);

    /** @param {Entry} entry @param {number} position */
    function rowOf(entry, position) {
        const text = describe(entry);
        const {type, state} = entry.shape;
        const hasNan = partsInView(entry).some(part => isSpoilt(...stateLeft(part)));
        const classes = [
            "row", type, entry.finding?.severity, state, entry.graph && "node",
            isParty(entry) && "party"
        ];
        const row = make("div", classes.filter(Boolean).join(" "),
                         make("span", "", processPrefix(entry.shape.process), entryName(entry),
                              !entry.shape.kernel && type !== "task" && text && ":"),
                         make("span", "", text),
                         make("span", "", hasNan && make("b", "spoilt", "not finite "),
                              state || entry.duration >= 0 && durationText(entry.duration)));
        row.id = `${box.id}-${position}`;
        row.style.top = `${position * ROW_HEIGHT}px`;
        row.setAttribute("role", "option");
        row.setAttribute("aria-selected", String(entry === chosen.entry));
        row.setAttribute("aria-posinset", String(position + 1));
        row.setAttribute("aria-setsize", String(items.length));
        row.onclick = () => chooseEntry(entry);
        if (entry === chosen.entry)
            box.setAttribute("aria-activedescendant", row.id);
        return row;
    }

    let drawn = "";
    function draw(isStale = false) {
        const first = Math.max(0, Math.floor(box.scrollTop / ROW_HEIGHT) - 4);
        const count = Math.ceil(box.clientHeight / ROW_HEIGHT) + 9;
        if (!isStale && drawn === `${first} ${count}`)
            return;
        drawn = `${first} ${count}`;
        box.removeAttribute("aria-activedescendant");
        fill(sheet, items.slice(first, first + count).map((entry, i) => rowOf(entry, first + i)));
    }

    function reveal() {
        const top = place() * ROW_HEIGHT, room = box.clientHeight - ROW_HEIGHT;
        if (items[place()] === chosen.entry) {
            const near = clamp(box.scrollTop, top - room, top);
            box.scrollTop = Math.abs(near - box.scrollTop) > ROW_HEIGHT ? top - room / 2 : near;
        }
        draw(true);
    }

    /** @param {number} steps */
    function move(steps) {
        const from = place() - (steps > 0 && items[place()] !== chosen.entry ? 1 : 0);
        if (items.length)
            chooseEntry(items[clamp(from + steps, 0, items.length - 1)]);
    }

    box.append(remark, sheet);
    box.onscroll = () => draw();
    new ResizeObserver(() => draw()).observe(box);
    box.onkeydown = event => {
        const page = Math.floor(box.clientHeight / ROW_HEIGHT);
        const steps = {
            ArrowDown: 1,
            ArrowUp: -1,
            PageDown: page,
            PageUp: -page,
            End: Infinity,
            Home: -Infinity
        }[event.key];
        if (!steps)
            return;
        event.preventDefault();
        move(steps);
    };
    watchers.push(reveal);
    return {
        move,
        /** @param {Entry[]} list @param {string} whenEmpty */
        show(list, whenEmpty) {
            items = list;
            remark.hidden = list.length > 0;
            remark.textContent = whenEmpty;
            sheet.style.height = `${list.length * ROW_HEIGHT}px`;
            box.scrollTop = 0;
            reveal();
        },
    };
}
