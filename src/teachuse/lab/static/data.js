// The page for the user's own table.

import { ask, close, open } from "./api.js";
import { curve } from "./charts.js";
import { $, figures, html, onFile, options, put, say, table } from "./dom.js";

const POLL_MS = 150;
const FILES = { model: "model", verilog: "Verilog", bitstream: "bitstream" };
let project, maxUpload, running, device = "model", builtFor;

const percent = (share) => `${(100 * share).toFixed(1)}%`;
const short = (number) => String(Number(number.toPrecision(3)));
const card = (title, ...content) => html("div", { class: "card" }, html("h2", {}, title), content);
const scrolling = (content) => html("div", { class: "scroll", tabindex: 0 }, content);

// The task is known only once training ends.
function showCurve(values, task) {
  const [title, spell] = task === undefined ? ["Error in the last epoch", short] : {
    numbers: ["RMS error in the last epoch", short], clusters: ["Rows that changed cluster in the last epoch", percent],
  }[task] ?? ["Wrong in the last epoch", percent];
  put("#data-curve", curve(values, title, spell, [Math.max($("#data-curve").clientWidth, 340), 150]));
}

// A second job would end the first, so none is offered meanwhile.
function showJob(isRunning) {
  const [from, to] = isRunning ? ["#downloads", "#cancel"] : ["#job", "#train"];
  const hadFocus = $(from).contains(document.activeElement);
  $("#job").hidden = !isRunning;
  if (hadFocus) $(to).focus();
  $("#downloads").inert = isRunning;
  if (!isRunning) return;
  put("#stage", "Starting");
  $("#progress").removeAttribute("value");
}

// Runs a job to its end, and gives its last status; or null if it failed or was overtaken.
async function run(job) {
  const turn = (running = {}), name = project;
  say("#error");
  showJob(true);
  try {
    const target = Number($("#target").value) || null, kind = $("#data-kind").value || null;
    let status = await ask(`projects/${name}`, { job, target, kind, board: $("#board").value, on: device });
    while (running === turn && status.state === "running") {
      put("#stage", status.stage);
      if (status.total) $("#progress").value = status.done / status.total;
      else $("#progress").removeAttribute("value");
      say("#note", status.notes.join("\n"));
      if (status.curve) showCurve(status.curve);
      await new Promise((resume) => setTimeout(resume, POLL_MS));
      status = await ask(`projects/${name}`);
    }
    if (running !== turn) return null;
    if (status.state === "failed") throw new Error(status.error);
    say("#note", status.state === "cancelled" ? "Cancelled." : "");
    return status.state === "done" ? status : null;
  } catch (error) {
    if (running === turn) say("#error", error.message);
    return null;
  } finally {
    if (running === turn) showJob(false);
  }
}

function clearResults() {
  for (const part of ["#results", "#data-curve", "#made"]) put(part);
  $("#take").hidden = true;
}

async function take(file) {
  if (!file) return;
  if (file.size > maxUpload) return say("#error", `the lab takes up to ${maxUpload >> 20} MiB; use the command line`);
  running = null;
  showJob(false);
  close(project);
  clearResults();
  for (const part of ["#preview", "#target", "#file-about"]) put(part);
  $("#train").disabled = $("#target").disabled = true;
  try {
    project = await open(`projects?file=${encodeURIComponent(file.name)}`, file);
  } catch (error) {
    return say("#error", error.message);
  }
  const found = (await run("read"))?.result;
  if (!found) return;
  put("#file-about", `${file.name}: ${found.about}`);
  put("#preview", table(found.header, found.rows));
  put("#target", options([["", "Automatic"], ...found.columns]));
  $("#train").disabled = $("#target").disabled = false;
}

function confusion({ classes, confusion, recall }) {
  const answers = confusion.some((row) => row.at(-1)) ? [...classes, "?"] : classes;
  const rows = confusion.map((counts, n) => {
    const total = counts.reduce((sum, count) => sum + count) || 1;
    const cells = answers.map((_, answer) => {
      const cell = html("td", { class: answer === n && "right" }, counts[answer] || "·");
      cell.style.setProperty("--share", counts[answer] / total);
      return cell;
    });
    return [classes[n], ...cells, recall[classes[n]] === null ? "" : percent(recall[classes[n]])];
  });
  return scrolling(table(["label ╲ answer", ...answers, "recall"], rows, "matrix"));
}

function showResults(report) {
  const scores = [["accuracy", "right", percent], ["rmse", "RMS error", short], ["purity", "purity", percent]]
    .flatMap(([key, title, spell]) => ["train", "validation", "test"]
      .filter((rows) => report[`${rows}_${key}`] != null)
      .map((rows) => [`${rows}: ${title}`, spell(report[`${rows}_${key}`])]));
  const left = Object.entries(report.left_out).map(([name, why]) => `Left out ${name}: ${why}`);
  const target = report.targets.length > 0 && `Target: ${report.targets.slice(0, 8).join(", ")}`;
  const sizes = report.cluster_sizes && `Cluster sizes: ${report.cluster_sizes.join(", ")}`;
  const lines = [target, report.choice, report.reason, sizes, ...left.slice(0, 8), ...report.notes].filter(Boolean);
  showCurve(report.curve, report.task);
  put("#results",
    card("Result", html("dl", { class: "figures" }, figures([["kind", report.kind], ...scores, ["bytes of state", report.state_bytes]])),
      html("ul", { class: "small" }, lines.map((line) => html("li", {}, line)))),
    report.confusion && card(`Confusion matrix, on ${report.rows_scored} rows`, confusion(report)),
    card("What it fits, by estimate", scrolling(table(["Board", "Fit", "Core"], report.fits, "prose"))));
}

function showDownloads(files) {
  $("#take").hidden = false;
  put("#downloads", Object.entries(FILES).map(([what, title]) =>
    files.includes(what) && (what !== "bitstream" || builtFor === $("#board").value)
      ? html("a", { class: "button primary", href: `api/projects/${project}/files/${what}`, download: "" }, `Download the ${title}`)
      : html("button", { click: () => make(what) }, `Make the ${title}`)));
  $("#board").onchange = () => !$("#take").hidden && (put("#made"), showDownloads(files));
}

async function make(what) {
  if (what === "bitstream") builtFor = null;
  const board = $("#board").value, status = await run(what);
  if (!status) return;
  if (what === "bitstream") builtFor = board;
  put("#made", status.result);
  showDownloads(status.files);
  $(`#downloads a[href$=${what}]`)?.focus();
}

export function prepare({ boards, kinds, max_upload }) {
  maxUpload = max_upload;
  put("#board", options(Object.entries(boards)));
  $("#board").value = "icebreaker";
  put("#data-kind", options([["", "Automatic"], ...kinds.map((kind) => [kind, kind])]));
  onFile("#file", take);
  for (const type of ["dragover", "dragleave", "drop"]) {
    addEventListener(type, (event) => {
      if ($("#page-data").hidden) return;
      event.preventDefault();
      $("#drop").classList.toggle("over", type === "dragover");
      if (type === "drop") take(event.dataTransfer.files[0]);
    });
  }
  $("#cancel").addEventListener("click", () => ask(`projects/${project}/cancel`, {}).catch((error) => say("#error", error.message)));
  $("#train").addEventListener("click", async () => {
    clearResults();
    const status = await run("train");
    if (!status) return $("#job").hidden && put("#data-curve");
    showResults(status.result);
    showDownloads(status.files);
  });
}

// A board is built for one design, which training has yet to choose.
function offerBoards(offered) {
  for (const option of $("#device").options) option.disabled = !offered && /board/i.test(option.text);
}

export function enter() {
  offerBoards(false);
  $("#device").value = device;
}

export const leave = () => offerBoards(true);
export const useDevice = (on) => (device = on);
