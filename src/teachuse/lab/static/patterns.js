// The patterns page.

import { Bench } from "./api.js";
import { $, all, html, onFile, press, put, svg, table } from "./dom.js";
import { Pad } from "./pad.js";

const bench = new Bench("patterns", draw);
const pad = new Pad($("#pad"), use);
const isTeaching = () => $("input[name=mode]:checked").value === "teach";

function use() {
  if (pad.ink.length) bench.act("use", { ink: pad.ink }, { supersede: true });
}

function drawn(ink) {
  pad.show(ink);
  use();
}

function picture({ title, rows, signed }) {
  const most = Math.max(...rows.flat().map(Math.abs), 1e-9);
  const cells = rows.map((row, y) => row.map((value, x) => {
    if (!signed) return svg("rect", { class: "cell", x, y, width: 1, height: 1, "fill-opacity": value });
    const r = 0.42 * Math.sqrt(Math.abs(value) / most);
    return value > 0 ? svg("circle", { class: "plus", cx: x + 0.5, cy: y + 0.5, r })
      : svg("rect", { class: "minus", x: x + 0.5 - r * 0.85, y: y + 0.5 - r * 0.85, width: 1.7 * r, height: 1.7 * r });
  }));
  return html("figure", {},
    svg("svg", { class: "fine", viewBox: `0 0 ${rows[0].length} ${rows.length}`, role: "img", "aria-label": title }, cells),
    html("figcaption", { class: "caption" }, signed ? `${title}: ● above 0, □ below` : title));
}

function truthTables(nodes) {
  const patterns = [...nodes[0].table].map((_, n) => n.toString(2).padStart(3, "0"));
  return html("div", { class: "scroll" }, table(["TAN", "sees", ...patterns, "says"], nodes.map((node) => [
    node.name, node.input,
    ...patterns.map((pattern, n) => html("td", { class: pattern === node.input && "chosen" }, node.table[n])),
    node.answer])));
}

function setScene({ name, about, shape, labels, examples }) {
  press("#scenes", (button) => button.dataset.scene === name);
  $("#own-model").hidden = name !== "digits";
  put("#about", about);
  pad.resize(shape);
  pad.show(Object.values(examples)[0]);
  put("#examples", Object.entries(examples).map(([title, ink]) => html("button", { click: () => drawn(ink) }, title)));
  put("#teach-as", (labels.length ? labels : [null]).map((title, label) =>
    html("button", { click: () => bench.act("teach", { ink: pad.ink, label }) }, title === null ? "Store this picture" : `as ${title}`)));
}

function draw(frame) {
  if (frame.scene) setScene(frame.scene);
  put("#answer", frame.answer);
  put("#net", frame.net);
  put("#said", frame.said);
  put("#score", frame.score && `Right on ${frame.score}.`);
  if (bench.isLatest) $("#damage").value = 100 * frame.share;
  put("#share", `${Math.round(frame.share * 100)}%`);
  put("#insides", frame.pictures.map(picture), frame.tables && truthTables(frame.tables));
}

export function prepare() {
  $("#scenes").addEventListener("click", ({ target }) => target.dataset.scene && bench.act("start", { scene: target.dataset.scene }));
  $("#restore").addEventListener("click", () => bench.act("start"));
  $("#forget").addEventListener("click", () => bench.act("forget"));
  $("#wipe").addEventListener("click", () => drawn(pad.ink.map(() => 0)));
  $("#noise").addEventListener("click", () => {
    const ink = [...pad.ink];
    for (let n = 0; n < ink.length / (pad.isFine ? 50 : 10); n++) {
      const at = Math.floor(Math.random() * ink.length);
      ink[at] = 1 - ink[at];
    }
    drawn(ink);
  });
  for (const mode of all("input[name=mode]")) mode.addEventListener("change", () => ($("#teach-as").hidden = !isTeaching()));
  for (const control of ["#damage", "#how"]) {
    $(control).addEventListener("input", () =>
      bench.act("damage", { share: $("#damage").value / 100, how: $("#how").value }, { supersede: true }));
  }
  onFile("#own-model input", (file) => bench.act(`model?file=${encodeURIComponent(file.name)}`, file));
}

export function enter() {
  if (bench.on) $("#device").value = bench.on;
  else bench.act("start");
}

export const useDevice = (on) => bench.act("start", { on });
