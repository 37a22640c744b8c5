// Shows that the server is at work on a form, on a page whose forms fetch from elsewhere.

/**
 * Marks the button of each form that is posted, and says in an element what is awaited.
 * The element's data-busy has the words. Buttons stay enabled, since a disabled one would not be sent.
 * @param {HTMLElement} status
 */
export function showWhenBusy(status) {
  const clear = () => {
    status.textContent = "";
    for (const button of document.querySelectorAll("button.busy")) button.classList.remove("busy");
  };

  document.addEventListener("submit", (event) => {
    const form = event.target;
    if (event.defaultPrevented || !(form instanceof HTMLFormElement)) return;
    if (form.method !== "post" || !form.closest("main")) return;

    clear();
    (event.submitter ?? form.querySelector("button"))?.classList.add("busy");
    status.textContent = status.dataset.busy ?? "";
  });

  // Escape stops the browser's request, and Back may bring the page out of its memory.
  document.addEventListener("keydown", (event) => {
    if (event.key === "Escape") clear();
  });
  window.addEventListener("pageshow", clear);
}
