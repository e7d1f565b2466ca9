// Nothing is cut off without a sign: what is too wide gets smaller, can be enlarged, or scrolls under a shade.
const SMALLEST = 0.75; // of the usual size of type
const READABLE = 1.25; // pixels to a figure's point
const enlarged = new WeakSet();

function shade(box) {
  const hidden = box.scrollWidth - box.clientWidth, passed = box.scrollLeft;
  box.classList.toggle("more-left", passed > 1);
  box.classList.toggle("more-right", hidden - passed > 1);
}

// Each pass reads all of the boxes before it changes any, so the page is laid out once for it.
function fitPage() {
  const boxes = [...document.querySelectorAll(".table, .working, .display")];
  const panels = [...document.querySelectorAll(".panel")];
  const overflows = (box) => box.scrollWidth > box.clientWidth + 1;
  for (const box of boxes) box.style.removeProperty("--fit");
  const tooSmall = panels.map((panel) => panel.clientWidth < READABLE * panel.firstChild.viewBox.baseVal.width);
  const fits = boxes.filter(overflows).map((box) => [box, (0.98 * box.clientWidth) / box.scrollWidth]);
  for (const [box, fit] of fits) box.style.setProperty("--fit", Math.max(fit, SMALLEST));
  panels.forEach((panel, i) => offerEnlarging(panel, tooSmall[i]));

  const scrollers = new Set([...boxes, ...panels].filter(overflows));
  for (const box of [...boxes, ...panels]) {
    // What scrolls must take the focus, for the arrow keys to move it.
    if (scrollers.has(box) || box.role) box.tabIndex = 0;
    else box.removeAttribute("tabindex");
    if (!scrollers.has(box) && box.matches(".more-left, .more-right")) box.classList.remove("more-left", "more-right");
  }
  scrollers.forEach(shade);
}

function offerEnlarging(panel, offered) {
  panel.role = offered ? "button" : null;
  panel.ariaPressed = offered ? enlarged.has(panel) : null;
  panel.ariaLabel = offered ? `${ENLARGE}: ${panel.firstChild.ariaLabel}` : null;
}

// The point that was tapped stays under the finger.
function toggleFigure(panel, x = 0, y = 0) {
  const before = panel.firstChild.getBoundingClientRect();
  if (!enlarged.delete(panel)) enlarged.add(panel);
  offerEnlarging(panel, true);
  const growth = panel.firstChild.getBoundingClientRect().width / before.width - 1;
  panel.scrollLeft = growth * Math.max(0, x - before.left);
  scrollBy(0, growth * Math.min(before.height, Math.max(0, y - before.top)));
  shade(panel);
}

addEventListener("click", ({ target, clientX, clientY }) => {
  const panel = target.closest(".panel[role]");
  if (panel) toggleFigure(panel, clientX, clientY);
});
addEventListener("keydown", (event) => {
  if (!event.target.matches(".panel[role]") || !["Enter", " "].includes(event.key)) return;
  event.preventDefault();
  toggleFigure(event.target);
});
addEventListener("scroll", ({ target }) => target.matches?.(".more-left, .more-right") && shade(target), true);
addEventListener("load", () => document.fonts.ready.then(fitPage));
addEventListener("toggle", fitPage, true);
// A phone's address bar changes the height with every scroll.
let fittedTo = innerWidth;
addEventListener("resize", () => fittedTo !== (fittedTo = innerWidth) && fitPage());
