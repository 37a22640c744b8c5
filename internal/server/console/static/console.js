// Conveniences over pages that work without them. The server renders all that is shown.
// Pages opt in with data attributes, which start() at the end of this file looks for.

import { showWhenBusy } from "./busy.js";
import { confirmSignOut, keepDrafts } from "./drafts.js";
import { startEditor } from "./editor.js";
import { ignoreSecondClick, loadCounts, suggestAsTyped } from "./fleet.js";
import { searchAsTyped, submitInPlace } from "./forms.js";
import { addCloseButton, loadLater, localizeTimes } from "./parts.js";
import { switchAgents } from "./switcher.js";

/** @param {KeyboardEvent} event */
function handleShortcut(event) {
  const isTyping = event.target instanceof Element && event.target.matches("input, textarea, select");
  const search = document.getElementById("q");
  const editor = document.querySelector("form#editor");

  if (event.key === "/" && !isTyping && search) {
    event.preventDefault();
    search.focus();
  } else if (event.key === "s" && (event.ctrlKey || event.metaKey) && editor instanceof HTMLFormElement) {
    event.preventDefault();
    editor.requestSubmit();
  } else if (event.key === "Escape") {
    document.getElementById("notice")?.replaceChildren();
  }
}

/** Takes a success out of the address, so that a reload or Back does not announce it again. */
function forgetSuccess() {
  if (!document.querySelector("#notice .notice:not(.bad)")) return;

  const address = new URL(location.href);
  address.searchParams.delete("result");
  address.searchParams.delete("repeat");
  history.replaceState(history.state, "", address);
}

/**
 * Reloads a page that Back has brought out of the browser's memory, since what it says may be false by now.
 * A page with drafts sees to that itself.
 * @param {PageTransitionEvent} event
 */
function refreshRestoredPage(event) {
  if (event.persisted && !document.querySelector("[data-draft]")) location.reload();
}

function start() {
  keepDrafts();

  for (const part of document.querySelectorAll("[data-load]")) {
    if (part instanceof HTMLElement) void loadLater(part);
  }
  for (const form of document.forms) {
    if (form.dataset.live) searchAsTyped(form);
    if (form.dataset.check) startEditor(form);
    if (form.matches(".switcher")) switchAgents(form);
    if (form.matches(".leave")) form.addEventListener("submit", confirmSignOut);
  }
  document.addEventListener("submit", submitInPlace);
  const busy = document.querySelector("[data-busy]");
  if (busy instanceof HTMLElement) showWhenBusy(busy);
  document.addEventListener("click", ignoreSecondClick);
  document.addEventListener("keydown", handleShortcut);
  window.addEventListener("pageshow", refreshRestoredPage);

  void loadCounts();
  suggestAsTyped();
  forgetSuccess();
  localizeTimes();
  addCloseButton();
}

start();
