import { ask } from "./api.js";
import * as data from "./data.js";
import { $, all, options, put, say } from "./dom.js";
import * as patterns from "./patterns.js";
import * as plane from "./plane.js";

const pages = { plane, patterns, data };
let current;

function route() {
  const name = Object.hasOwn(pages, location.hash.slice(1)) ? location.hash.slice(1) : "plane";
  current?.leave?.();
  for (const other of Object.keys(pages)) $(`#page-${other}`).hidden = other !== name;
  for (const link of all("nav a")) link.setAttribute("aria-current", link.hash === `#${name}` && "page");
  say("#error");
  say("#note");
  (current = pages[name]).enter();
}

$("#theme").addEventListener("click", () => {
  const root = document.documentElement.dataset;
  const isDark = root.theme ? root.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  root.theme = isDark ? "light" : "dark";
});
for (const message of ["#error", "#note"]) {
  $(message).addEventListener("click", () => getSelection().isCollapsed && say(message));
  addEventListener("keydown", (event) => event.key === "Escape" && say(message));
}

const setup = await ask("setup");
put("#device", options(Object.entries(setup.devices)));
$("#device").addEventListener("change", () => current.useDevice?.($("#device").value));
for (const page of Object.values(pages)) page.prepare(setup);
addEventListener("hashchange", route);
route();
