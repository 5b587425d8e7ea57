// An estimate: its time, a bar for each limit, and the lines that cost most.
import { frame } from "./axes.js";
import { track } from "./bars.js";
import { h, put, readout, stat } from "./dom.js";
import { tokens } from "./source.js";

export function render(view) {
  const content = view.get("content");
  const { time, limited_by: limit, limits, meanings, lines, doubts } = content;
  const most = Math.max(...limits.map(([, seconds]) => seconds));
  const buttons = limits.map(([name, seconds, text]) =>
    h(
      "button.bar-row",
      { class: seconds === most && "longest", onclick: () => view.set({ highlight: name }) },
      h("span", name),
      track(seconds / most),
      h("span.amount", text),
    ),
  );
  const costly = lines.map(([number, code, share]) =>
    h(
      "div.costly",
      h("b.amount", `${Math.round(share * 100)}%`),
      h("span.at", `line ${number}`),
      h("code", tokens(code)),
    ),
  );
  const details = readout();
  frame(
    view,
    { ...content, device: `${content.device}, estimated` },
    h("div.stats", stat(`about ${time}`, "estimated time"), stat(limit, "what limits it")),
    ...doubts.map((doubt) => h("p.doubt", doubt)),
    h("div.limits", h("span.caption", "Each limit alone would take"), buttons),
    details,
    h("div", { hidden: !lines.length }, h("span.caption", "The lines that cost most"), costly),
  );
  view.watch(["highlight"], ({ highlight }) => {
    buttons.forEach((button, at) => button.setAttribute("aria-pressed", limits[at][0] === highlight));
    put(details, h("b", highlight), `: ${meanings[highlight]}`);
  });
}
