// The sidebar's choice of agent.

/**
 * Goes at once to an agent that the pointer chose. Arrow keys pass each agent on their way, so a
 * choice by keyboard ends with Enter or the Go button.
 * @param {HTMLFormElement} form
 */
export function switchAgents(form) {
  const goButton = form.querySelector("button");
  if (!goButton || !form.querySelector("select")) return; // a search ends with Enter or the button
  goButton.hidden = true;

  let usingKeyboard = false;
  form.addEventListener("pointerdown", () => {
    usingKeyboard = false;
  });
  form.addEventListener("keydown", (event) => {
    usingKeyboard = true;
    if (event.key !== "Enter" || goButton.hidden) return;
    event.preventDefault();
    form.requestSubmit();
  });
  form.addEventListener("change", () => {
    if (usingKeyboard) {
      goButton.hidden = false;
    } else {
      form.requestSubmit();
    }
  });
}
