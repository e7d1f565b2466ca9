// Shows one slide at a time, and its working a stage at a time. Without this, the page is every slide in full.
const slides = [...document.querySelectorAll("section")];
const root = document.documentElement;
let slide = 0;
let shown = 0;

// Each step is the elements that appear together. Words after a line would give its result away, so they wait too.
const steps = slides.map((section) => {
  const found = [];
  let leadIn = false;
  for (const item of section.querySelectorAll(".item")) {
    const runsOn = item.querySelector(".part")?.matches(".continues");
    if (found.length) leadIn || runsOn ? found.at(-1).push(item) : found.push([item]);
    leadIn = !!item.querySelector(".lead, .heading");
    let stage = "";
    for (const part of item.querySelectorAll(".work .part")) {
      const joins = part.matches(".continues") || (part.matches(".formula") && stage === "formula");
      if (!joins) found.push([part]);
      else found.at(-1)?.push(part);
      stage = part.classList[1];
    }
  }
  return found;
});

function show(number, count) {
  slide = Math.max(0, Math.min(slides.length - 1, number));
  shown = Math.min(count, steps[slide].length);
  slides.forEach((section, i) => section.classList.toggle("current", i === slide));
  steps[slide].forEach((step, i) => step.forEach((part) => part.classList.toggle("waiting", i >= shown)));
  const inHand = [...slides[slide].querySelectorAll("[data-units]:not(.waiting)")].at(-1);
  const units = inHand?.dataset.units.split(" ") ?? [];
  for (const light of slides[slide].querySelectorAll(".light")) {
    light.classList.toggle("waiting", !units.includes(light.dataset.unit));
  }
  root.classList.remove("blank");
  if (location.hash !== `#${slide + 1}`) history.replaceState(null, "", `#${slide + 1}`);
}

function forward() {
  if (shown < steps[slide].length) show(slide, shown + 1);
  else if (slide + 1 < slides.length) show(slide + 1, 0);
}

function back() {
  if (shown > 0) show(slide, shown - 1);
  else if (slide > 0) show(slide - 1, Infinity);
}

const blank = () => root.classList.toggle("blank");
const fullScreen = () => (document.fullscreenElement ? document.exitFullscreen() : root.requestFullscreen());
// Clickers send the page keys or the arrows, and "b" or "." to blank the screen.
const KEYS = {
  ArrowRight: forward, ArrowDown: forward, PageDown: forward, " ": forward, Enter: forward,
  ArrowLeft: back, ArrowUp: back, PageUp: back, Backspace: back,
  Home: () => show(0, 0), End: () => show(slides.length - 1, Infinity),
  b: blank, ".": blank, f: fullScreen,
};

addEventListener("keydown", (event) => {
  const action = KEYS[event.key.length === 1 ? event.key.toLowerCase() : event.key];
  if (!action || event.ctrlKey || event.altKey || event.metaKey) return;
  event.preventDefault();
  if (event.shiftKey && (action === forward || action === back)) show(slide + (action === forward ? 1 : -1), Infinity);
  else action();
});
addEventListener("click", (event) => {
  if (getSelection().isCollapsed) (event.clientX < innerWidth / 4 ? back : forward)();
});

function fit() {
  const { offsetWidth, offsetHeight } = slides[slide];
  root.style.setProperty("--scale", Math.min(innerWidth / offsetWidth, innerHeight / offsetHeight));
}

const open = () => show((parseInt(location.hash.slice(1)) || 1) - 1, 0);
addEventListener("hashchange", open);
addEventListener("resize", fit);
root.classList.add("showing");
open();
fit();
