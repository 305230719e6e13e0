// Keeps the reader's place in each entry of the history: focus, scroll, and what was unfolded.
"use strict";

const all = (selector) => [...document.querySelectorAll(selector)];
const FOCUSABLE = "a, button, input, select, summary, h1";
// While a page is being drawn, its place is not yet the reader's.
let arrived = false;

function keepPlace() {
  if (!arrived) return;
  history.replaceState({
    top: scrollY,
    focus: all(FOCUSABLE).indexOf(document.activeElement),
    open: all("details").map((node) => node.open),
    left: all(".scroll").map((node) => node.scrollLeft),
  }, "");
}

function returnTo(place) {
  if (place) {
    all("details").forEach((node, at) => { node.open = place.open[at] ?? node.open; });
    all(".scroll").forEach((node, at) => { node.scrollLeft = place.left[at] ?? 0; });
    all("h1").forEach((node) => { node.tabIndex = -1; });
    all(FOCUSABLE)[place.focus]?.focus({ preventScroll: true });
    scrollTo(0, place.top);
  }
  arrived = true;
}

for (const event of ["click", "focusin", "scrollend", "toggle"]) addEventListener(event, keepPlace, true);
if (document.getElementById("view")) {
  // routes.js returns to the place once it has drawn the page.
  addEventListener("popstate", () => { arrived = false; });
} else {
  for (const event of ["pageshow", "popstate"]) addEventListener(event, () => returnTo(history.state));
}
