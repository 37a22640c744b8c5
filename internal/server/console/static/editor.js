// The editor's checks and keys. What is typed is kept by drafts.js.

import { fieldsOf } from "./forms.js";
import { debouncedFetcher, showError } from "./parts.js";

const CHECK_DELAY_MS = 250;

/**
 * Returns a function that has the server check the form, and shows the result.
 * @param {HTMLFormElement} form
 */
function draftChecker(form) {
  const fetchPage = debouncedFetcher(CHECK_DELAY_MS);

  return async () => {
    const body = fieldsOf(form);
    if (!body.get("name")) return;
    const page = await fetchPage(form.dataset.check ?? "", { method: "POST", body });
    if (!page) return;

    // The checks are a fragment, so a whole page says why there are none.
    if (page.querySelector(".sign-in")) {
      showError("You are signed out. What you type is kept in this browser; reload to sign in.");
    } else if (page.querySelector("main")) {
      showError(page.querySelector(".empty p")?.textContent ?? "The text cannot be checked.");
    } else {
      document.getElementById("report")?.replaceChildren(...page.body.childNodes);
    }
  };
}

/**
 * Checks the editor's text as it is typed.
 * @param {HTMLFormElement} form
 */
export function startEditor(form) {
  const check = draftChecker(form);
  void check();
  form.addEventListener("input", check);

  // Enter in the name would save a skill that has nothing else yet.
  document.getElementById("name")?.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.isComposing) return;
    event.preventDefault();
    document.getElementById("description")?.focus();
  });
}
