// Recordings that are dropped or chosen, each taught or tried in turn.

import { ask } from "./api.js";
import { $, all, counted, put, say } from "./dom.js";
import { chosen, dropped } from "./files.js";

const MOST_BYTES = 40 << 20, LISTED = 3;
let sendClip, turns = Promise.resolve(), isStopped;

const base64 = (file) => new Promise((resolve, reject) => {
  const reader = new FileReader();
  reader.onload = () => resolve(reader.result.slice(reader.result.lastIndexOf(",") + 1));
  reader.onerror = () => reject(new Error(`${file.name} cannot be read`));
  reader.readAsDataURL(file);
});

// Each as [path, file, class]. A file in no folder, and dropped on no class, is tried.
async function lessons(files, number) {
  const classes = await ask("signals/classes", files.map(([path]) => path));
  return files.filter(([path]) => !path.includes("/") || path in classes)
    .sort(([one], [other]) => (one < other ? -1 : 1))
    .map(([path, file]) => [path, file, number ?? (path.includes("/") ? classes[path] : null)]);
}

async function sendAll(files, number) {
  const clips = await lessons(files, number), problems = new Set(), silent = [], done = { Taught: 0, Tried: 0 };
  const bar = Object.assign($("#signals-sending progress"), { max: clips.length || 1, value: 0 });
  say("#error", clips.length ? "" : "there are no WAV recordings in that");
  put("#signals-sent");
  $("#signals-sending").hidden = isStopped = false;
  for (const [path, file, teach] of clips) {
    if (isStopped) break;
    try {
      if (file.size > MOST_BYTES) throw new Error(`${path} is over ${MOST_BYTES >> 20} MiB; cut it shorter`);
      const { found } = await sendClip({ file: path, content: await base64(file), teach });
      if (found) done[teach === null ? "Tried" : "Taught"]++;
      else silent.push(path);
    } catch (error) {
      problems.add(error.message);
    }
    bar.value++;
  }
  $("#signals-sending").hidden = true;
  const lines = Object.entries(done).filter(([, count]) => count).map(([verb, count]) => `${verb} ${counted(count, "recording")}.`);
  if (silent.length) lines.push(`No word was found in ${counted(silent.length, "recording")}, such as ${silent[0]}.`);
  if (files.length > clips.length) lines.push(`Left out ${counted(files.length - clips.length, "file")}: not sound, of no class, or in test/.`);
  put("#signals-sent", lines.join(" "));
  if (problems.size) say("#error", [...problems].slice(0, LISTED).join("\n") + (problems.size > LISTED ? `\nand ${problems.size - LISTED} more` : ""));
}

const take = (files, number) => (turns = turns.then(() => sendAll(files, number)).catch((error) => say("#error", error.message)));
const classOf = (element) => (element?.dataset.number ? Number(element.dataset.number) : null);

export function prepareRecordings(send) {
  sendClip = send;
  for (const button of all("#signals-drop [data-picks]")) button.addEventListener("click", () => $(button.dataset.picks).click());
  for (const input of all("#signals-drop input")) input.addEventListener("change", () => take(chosen(input), classOf(input)));
  $("#signals-sending button").addEventListener("click", () => (isStopped = true));
  for (const type of ["dragover", "dragleave", "drop"]) {
    addEventListener(type, async (event) => {
      if ($("#page-signals").hidden || !event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      const row = event.target.closest?.(".word");
      $("#page-signals .over")?.classList.remove("over");
      if (type === "dragover") (row ?? $("#signals-drop")).classList.add("over");
      if (type === "drop") take(await dropped(event), classOf(row));
    });
  }
}
