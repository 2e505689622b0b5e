// The page for the user's own data. All that it shows is drawn from the project's status.

import { remember, remembered } from "./api.js";
import { $, all, html, options, put, say, table } from "./dom.js";
import { chosen, dropped, upload } from "./files.js";
import { Project, showJob } from "./project.js";
import { showCurve, showResults } from "./results.js";

const FILES = { model: "model", verilog: "Verilog", bitstream: "bitstream" };
const OF_ONE_FILE = ["sheet", "header", "skip_broken", "target", "classes", "ignore", "keep", "group", "time", "normal"];
const project = new Project("data", draw);
const drawn = {};
let maxUpload, boardTitles, sending;

// The controls' values by name, and `upload`, the file that they are for.
const settings = remembered("data-settings") ?? { board: "icebreaker", on: "model" };
const controls = (within = "#page-data") => all(`${within} [name]`);
const titleOf = (name) => ({ upload: "the file", on: "“Runs on”" })[name]
  ?? `“${[...$(`#page-data [name=${name}]`).parentNode.childNodes].find((node) => node.data?.trim()).data.trim()}”`;

function change(values) {
  remember("data-settings", Object.assign(settings, values));
  for (const label of all(".for-novelty")) label.hidden = !settings.novelty;
}

function fillControls() {
  for (const control of controls()) {
    if (control.type === "checkbox") control.checked = Boolean(settings[control.name]);
    else control.value = settings[control.name] ?? "";
  }
}

function asked(names = Object.keys(settings)) {
  const unused = settings.novelty ? [] : ["normal", "false_alarms"];
  return Object.fromEntries(names.filter((name) => settings[name] && !unused.includes(name)).map((name) => [name, settings[name]]));
}

function changedSince(before) {
  const now = asked(), same = (a, b) => String(a) === String(b) || (typeof a === "number" && a === Number(b));
  return Object.keys({ ...before, ...now }).filter((name) => !same(before[name], now[name]));
}

// Parts are made again only when they change, so they keep their focus and scrolling.
function isNew(part, key) {
  const was = drawn[part];
  return (drawn[part] = key) !== was;
}

const write = (node, text) => node.textContent !== (text || "") && (node.textContent = text || "");
const read = () => project.run("read", asked(["upload", ...controls("#reading").map((control) => control.name)]));

async function take(finding) {
  sending?.abort();
  const turn = (sending = Object.assign(new AbortController(), { job: { state: "running", stage: "Uploading" } }));
  say("#error");
  draw();
  try {
    const files = await finding;
    if (!files.length) throw new Error("there is no file in that");
    if (files.reduce((sum, [, file]) => sum + file.size, 0) > maxUpload) throw new Error(`the lab takes up to ${maxUpload >> 20} MiB; use the command line`);
    const [name] = files[0][0].split("/");
    const onShare = (done) => (Object.assign(turn.job, { done, total: 1, stage: `Uploading ${name}` }), draw());
    const sent = await upload(`${await project.path()}/uploads`, files, onShare, turn.signal);
    turn.signal.throwIfAborted();
    const cleared = name === project.status.jobs.read?.name ? [] : OF_ONE_FILE; // a mended file keeps them
    remember("data-preselected", null); // a new project counts its jobs from 1 again
    change({ ...Object.fromEntries(cleared.map((setting) => [setting, ""])), upload: sent.upload });
    fillControls();
    await read();
  } catch (error) {
    if (!turn.signal.aborted) say("#error", error.message);
  } finally {
    if (sending === turn) sending = null;
    draw();
  }
}

function drawFile(job, found) {
  $("#train").disabled = !found || Boolean(sending);
  $("#target").disabled = !found;
  if (!isNew("file", `${job?.number} ${job?.state}`) || job?.state === "running") return;
  put("#sheet", options([["", "Automatic"], ...(job?.sheets ?? []).map((sheet) => [sheet, sheet])]));
  $("#sheet").parentNode.hidden = !(job?.sheets?.length > 1 || settings.sheet);
  put("#file-about", found?.about ?? (job && `Not read: ${job.error ?? "it was cancelled"}`));
  put("#file-notes", found?.notes.map((note) => html("li", {}, note)));
  put("#preview", found && table(found.header, found.rows));
  const automatic = found?.declared.length ? `Automatic: ${found.declared.slice(0, 3).join(", ")}` : "Automatic";
  put("#target", options([["", automatic], ...found ? [...found.columns, ["none", "None"]] : []]));
  if (found && remembered("data-preselected") !== job.number) {
    remember("data-preselected", job.number);
    const isListed = found.columns.some(([position]) => position === Number(settings.target));
    if (!isListed) change({ target: String(found.recognised ?? "") });
    if (found.is_recording) $("#recordings").open = true;
  }
  fillControls();
}

function drawDownload(what, { model, jobs, made }, changed) {
  const [link, make] = $(`#take-${what} .chips`).children, [, mark, text] = $(`#take-${what}`).children;
  const last = what === "model" ? made.train : made[what], job = jobs[what];
  const isOld = last && what !== "model" && last.model !== model;
  const isForOther = last && what !== "model" && last.asked.board !== settings.board;
  const isStale = last && changed.some((name) => what === "model" || name !== "board");
  link.hidden = !last;
  link.href = project.link(what);
  link.classList.toggle("primary", !(isOld || isForOther || isStale));
  make.hidden = what === "model" || job?.state === "running" || Boolean(last && !isOld && !isForOther);
  write(make, `Make the ${FILES[what]}${last ? " again" : ""}`);
  write(mark, [
    isOld ? "Made from an earlier model." : isStale && "From the last training, not these settings.",
    isForOther && `Made for the ${boardTitles[last.asked.board]}, not the ${boardTitles[settings.board]}.`,
    job?.state === "failed" && `The last try failed: ${job.error}`,
  ].filter(Boolean).join(" "));
  write(text, last?.result.text);
  showJob($(`#job-${what}`), job, () => project.cancel(what));
}

function draw() {
  const { jobs, made } = project.status, focused = document.activeElement;
  const isRead = jobs.read?.state === "done" && jobs.read.asked.upload === settings.upload;
  showJob($("#job-read"), sending?.job ?? jobs.read, () => sending ? sending.abort() : project.cancel("read"));
  drawFile(jobs.read, isRead ? made.read.result : null);
  showJob($("#job-train"), jobs.train, () => project.cancel("train"));
  showCurve("#data-curve", jobs.train?.state === "running" && jobs.train.curve, "running");
  write($("#train-failed"), jobs.train?.state === "failed" && jobs.train.asked.upload === settings.upload && `Training failed: ${jobs.train.error}`);
  if (isNew("results", made.train?.number)) showResults(made.train?.result);
  if (!($("#take").hidden = !made.train)) {
    const changed = changedSince(made.train.asked);
    write($("#results-stale"), changed.length && `Out of date: you have changed ${changed.map(titleOf).join(", ")} since. Press Train to match.`);
    for (const what of Object.keys(FILES)) drawDownload(what, project.status, changed);
  }
  // A control that has just been hidden hands the focus to what took its place.
  if (!$("#page-data").hidden && $("#page-data").contains(focused) && !focused.checkVisibility()) {
    const near = focused.closest("#downloads > div, .card").querySelectorAll("#file, #train, .legend button, .chips > a, .chips > button");
    [...near].findLast((control) => control.checkVisibility())?.focus();
  }
}

export function prepare({ boards, kinds, max_upload }) {
  [maxUpload, boardTitles] = [max_upload, boards];
  put("#board", options(Object.entries(boards)));
  put("#data-kind", options([["", "Automatic"], ...kinds.map((kind) => [kind, kind])]));
  put("#downloads", Object.entries(FILES).map(([what, title]) => html("div", { id: `take-${what}` },
    html("div", { class: "chips" },
      html("a", { class: "button", download: "" }, `Download the ${title}`),
      html("button", { click: () => project.run(what, asked(["board"])) })),
    html("p", { class: "stale" }), html("p", { class: "small" }), html("div", { id: `job-${what}` }))));
  for (const control of controls()) {
    control.addEventListener("input", () => {
      change({ [control.name]: control.type === "checkbox" ? control.checked : control.tagName === "INPUT" ? control.value.trim() : control.value });
      if (control.name === "sheet") change({ target: "" });
      if (control.closest("#reading") && project.status.jobs.read) read();
      draw();
    });
  }
  for (const input of all("#drop input")) input.addEventListener("change", () => input.files.length && take(chosen(input)));
  for (const type of ["dragover", "dragleave", "drop"]) {
    addEventListener(type, (event) => {
      if ($("#page-data").hidden || !event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      $("#drop").classList.toggle("over", type === "dragover");
      if (type === "drop") take(dropped(event));
    });
  }
  $("#train").addEventListener("click", () => project.run("train", asked()));
  change({});
  fillControls();
  for (const part of all("#page-data details")) part.open = [...part.querySelectorAll("[name]")].some(({ name }) => settings[name]);
  project.resume();
}

// A board is built for one design, which training has yet to choose.
function offerBoards(offered) {
  for (const option of $("#device").options) option.disabled = !offered && /board/i.test(option.text);
}

export function enter() {
  offerBoards(false);
  $("#device").value = settings.on;
}

export const leave = () => offerBoards(true);

export function useDevice(on) {
  change({ on });
  draw();
}
