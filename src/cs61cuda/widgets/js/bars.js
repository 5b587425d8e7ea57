// A bar in a chart whose rows have the class `bar-row`.
import { h } from "./dom.js";

/** `share` is of the track's width. `marks` are drawn over the bar. */
export const track = (share, marks) =>
  h("span.track", h("i.bar", { style: `width: ${share * 100}%` }), marks);
