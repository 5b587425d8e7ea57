// The ladder chart: a bar for each kernel, against reference speeds.
import { frame } from "./axes.js";
import { track } from "./bars.js";
import { h, percent, put, readout, roughly } from "./dom.js";

const ratio = (value, base) => `${roughly(value / base)}×`;

function explain({ rungs, references, unit, steps }, at) {
  const [name, speed] = rungs[at];
  const comparisons = [
    steps && at > 0 && `${ratio(speed, rungs[at - 1][1])} the speed of ${rungs[at - 1][0]}`,
    at > (steps ? 1 : 0) && `${ratio(speed, rungs[0][1])} the speed of ${rungs[0][0]}`,
    ...references.map(([reference, value]) => `${percent(speed / value)} of ${reference}`),
  ].filter(Boolean);
  return [h("b", name), `: ${roughly(speed)} ${unit}`, comparisons.map((text) => `, ${text}`), "."];
}

export function render(view) {
  const content = view.get("content");
  const { rungs, references, unit, steps } = content;
  const most = Math.max(...[...rungs, ...references].map(([, speed]) => speed));
  const marks = () => references.map(([, speed]) => h("i.mark", { style: `left: ${(speed / most) * 100}%` }));
  const cells = (name, speed, gain) => [
    h("span.name", name),
    track(speed / most, marks()),
    h("span.speed", roughly(speed)),
    h("span.gain", gain),
  ];
  const buttons = rungs.map(([name, speed], at) =>
    h(
      "button.bar-row.rung",
      { onclick: () => view.set({ highlight: name }) },
      cells(name, speed, steps && at > 0 && ratio(speed, rungs[at - 1][1])),
    ),
  );
  const details = readout();
  frame(
    view,
    content,
    h(
      "div.rungs",
      h(
        "div.bar-row.rung.header",
        h("span.name"),
        h("span.track"),
        h("span.speed", unit),
        h("span.gain", steps && "step"),
      ),
      buttons,
      references.map(([name, speed]) => h("div.bar-row.rung.reference", cells(name, speed))),
    ),
    details,
  );
  view.watch(["highlight"], ({ highlight }) => {
    const chosen = rungs.findIndex(([name]) => name === highlight);
    buttons.forEach((button, at) => button.setAttribute("aria-pressed", at === chosen));
    put(details, chosen >= 0 && explain(content, chosen));
  });
}
