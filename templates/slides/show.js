// Shows one slide at a time, and its working a step at a time. Without this, the page is every slide in full.
const slides = [...document.querySelectorAll("section")];
const root = document.documentElement;
const presenting = location.search === "?presenter";
const stepsOf = (number) => Number(slides[number].dataset.steps ?? 0);
let slide = 0;
let shown = 0;
let partner = presenting ? opener : null; // the other window, when the presenter's view is open

function draw(number, count) {
  slide = Math.max(0, Math.min(slides.length - 1, number));
  shown = Math.max(0, Math.min(count, stepsOf(slide)));
  slides.forEach((section, i) => {
    section.classList.toggle("current", i === slide);
    section.classList.toggle("next", i === slide + 1);
  });
  for (const part of slides[slide].querySelectorAll("[data-step]")) {
    part.classList.toggle("waiting", part.dataset.step > shown);
  }
  const frames = [...slides[slide].querySelectorAll("figure")];
  const inView = frames.findLast((frame) => frame.dataset.step <= shown);
  frames.forEach((frame) => frame.classList.toggle("in-view", frame === inView));
  const address = `#${slide + 1}${shown ? `.${shown}` : ""}`;
  if (location.hash !== address) history.replaceState(null, "", address);
}

// A file has no origin to address, so each window makes sure of the other instead.
const tell = (message) => partner?.postMessage(message, "*");
const tellPlace = () => tell({ slide, shown, blank: root.classList.contains("blank") });

function show(number, count) {
  draw(number, count);
  root.classList.remove("blank");
  tellPlace();
}

function forward() {
  if (shown < stepsOf(slide)) show(slide, shown + 1);
  else if (slide + 1 < slides.length) show(slide + 1, 0);
}

function back() {
  if (shown > 0) show(slide, shown - 1);
  else if (slide > 0) show(slide - 1, Infinity);
}

function blank() {
  root.classList.toggle("blank");
  tellPlace();
}

function present() {
  if (presenting) return;
  if (partner && !partner.closed) partner.focus();
  else partner = window.open(`?presenter${location.hash}`, "_blank", "popup,width=1100,height=680");
}

const fullScreen = () => (document.fullscreenElement ? document.exitFullscreen() : root.requestFullscreen());
// Clickers send the page keys or the arrows, and "b" or "." to blank the screen.
const KEYS = {
  ArrowRight: forward, ArrowDown: forward, PageDown: forward, " ": forward, Enter: forward,
  ArrowLeft: back, ArrowUp: back, PageUp: back, Backspace: back,
  Home: () => show(0, 0), End: () => show(slides.length - 1, Infinity),
  b: blank, ".": blank, f: fullScreen, p: present,
};

addEventListener("keydown", (event) => {
  const action = KEYS[event.key.length === 1 ? event.key.toLowerCase() : event.key];
  if (!action || event.ctrlKey || event.altKey || event.metaKey) return;
  event.preventDefault();
  if (event.shiftKey && (action === forward || action === back)) show(slide + (action === forward ? 1 : -1), Infinity);
  else action();
});
addEventListener("click", (event) => {
  if (getSelection().isCollapsed && !event.target.closest("aside")) (event.clientX < innerWidth / 4 ? back : forward)();
});

function fit() {
  const { offsetWidth, offsetHeight } = slides[slide];
  root.style.setProperty("--scale", Math.min(innerWidth / offsetWidth, innerHeight / offsetHeight));
}

function followAddress() {
  const [number, count] = location.hash.slice(1).split(".").map((digits) => parseInt(digits));
  show((number || 1) - 1, count || 0);
}

addEventListener("message", ({ source, data }) => {
  if (!source || !(presenting ? source === opener : source.opener === window)) return;
  partner = source;
  if (!Number.isInteger(data?.slide)) return;
  draw(data.slide, data.shown);
  root.classList.toggle("blank", data.blank);
});

if (presenting) {
  const start = Date.now();
  const tick = () => {
    const seconds = Math.floor((Date.now() - start) / 1000);
    document.querySelector("time").textContent = `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`;
    tell("here"); // After a reload, the other window has forgotten this one.
  };
  tick();
  setInterval(tick, 1000);
}

addEventListener("hashchange", followAddress);
addEventListener("resize", fit);
root.classList.add("showing");
root.classList.toggle("presenting", presenting);
followAddress();
fit();
