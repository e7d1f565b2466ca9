// The panel's fields, buttons and messages.
const TYPING = 200; // ms of quiet before a number that is being typed is sent
// "0.0", "-" and "1/" are on their way to being numbers.
const UNFINISHED = /(^|\/)\s*[-+−]?[0.]*$|[\d.]e[-+]?$/i;
const root = document.documentElement;
const part = (name) => document.getElementById(`page-${name}`);
const fields = () => [...document.querySelectorAll("#page-fields input[name]")];
const fieldOf = (name) => fields().find((field) => field.name === name);
const isField = (element) => element.matches?.("#page-fields input[name]");

let timer, typingIn; // the id of the field, until it is left or Enter is pressed
let dropped = [], steps = 0;

function report({ file = "", faults = {}, failure = "", lost = false }) {
  const culprits = new Map(Object.entries(faults)), byCause = new Map();
  // The answer may be about an earlier text than the one that the field now has.
  if (typingIn && (typed.has(typingIn) || UNFINISHED.test(fieldOf(typingIn)?.value))) culprits.delete(typingIn);
  for (const [name, cause] of culprits) byCause.set(cause, [...(byCause.get(cause) ?? []), name]);
  const lines = [...byCause].map(([cause, names]) => (names[0].startsWith("?") ? cause : `${listed(names)}: ${cause}`));
  const texts = { file, edit: lines.join("\n"), failure, lost };
  for (const box of part("message").children) {
    box.hidden = !texts[box.className];
    box.querySelector("pre")?.replaceChildren(texts[box.className]);
  }
  part("message").hidden = !Object.values(texts).some(Boolean);
  for (const field of fields()) field.ariaInvalid = culprits.has(field.name) ? "true" : null;
}

const listed = (names) => names.slice(0, 6).join(", ") + (names.length > 6 ? ", …" : "");

function dressPanel(newlyDropped = [], renamed = new Map()) {
  for (const field of fields()) {
    const text = typed.get(field.name) ?? edits.get(field.name)?.[0] ?? field.dataset.saved;
    if (field.value !== text) field.value = text;
    dressField(field);
  }
  if (newlyDropped.length) dropped = newlyDropped;
  if (!edits.size) steps = 0;
  tell("dropped", listed(dropped));
  tell("steps", steps);
  const wasInUse = isField(document.activeElement);
  chosen = renamed.get(chosen) ?? chosen;
  if (wasInUse && document.activeElement.name !== chosen) fieldOf(chosen)?.focus();
  if (document.activeElement !== part("slider") && fieldOf(chosen)) choose(fieldOf(chosen));
  labelSlider();
}

function dressField(field) {
  field.classList.toggle("changed", field.value !== field.dataset.saved);
  field.style.setProperty("--digits", field.value.length);
}

function tell(name, what) {
  part(name).hidden = !what;
  part(name).querySelector("span").textContent = what;
}

function edit(field) {
  typed.set(field.name, field.value);
  dropped = [];
  dressField(field);
}

function goToField(name) {
  const field = fieldOf(name);
  if (!field) return false;
  root.classList.add("unfolded");
  field.closest("details")?.setAttribute("open", "");
  part("find")?.reset();
  field.focus();
  field.select();
  return true;
}

function askFor(wanted) {
  if (wanted && !goToField(wanted)) run(async () => receive(await ask("/page", { wanted })));
}

async function takeStep() {
  const answer = await ask("/step");
  if (answer.page && !Object.keys(answer.faults).length) steps++;
  await receive(answer);
}

async function reset() {
  edits.clear();
  dropped = [];
  await rework();
}

async function download() {
  const answer = await ask("/config");
  report(answer);
  if (!answer.config) return;
  const href = URL.createObjectURL(new Blob([answer.config], { type: "application/yaml" }));
  Object.assign(document.createElement("a"), { href, download: answer.name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

function fold() {
  const restore = notePlace(new Map()); // The text may get more room, or less.
  root.classList.toggle("unfolded");
  fitPage();
  restore();
}

const BUTTONS = {
  "page-fold": fold,
  "page-less": () => nudge(-1),
  "page-more": () => nudge(1),
  "page-step": () => run(takeStep),
  "page-download": () => run(download),
  "page-reset": () => (typed.clear(), run(reset)),
  "page-language": (button) => {
    tab.language = button.value;
    history.replaceState(null, "", `?lang=${tab.language}`);
    update();
  },
};

function finishTyping() {
  if (!typingIn) return;
  clearTimeout(timer);
  typingIn = null;
  update();
}

addEventListener("click", ({ target }) => {
  if (target.matches("button")) BUTTONS[target.id]?.(target);
  askFor(target.closest("a.given")?.dataset.of);
});
addEventListener("input", ({ target: field }) => {
  if (!isField(field)) return;
  typingIn = field.name;
  edit(field);
  choose(field);
  clearTimeout(timer);
  timer = setTimeout(update, TYPING);
});
addEventListener("focusout", finishTyping);
addEventListener("keydown", ({ key }) => key === "Enter" && finishTyping());
addEventListener("submit", (event) => {
  event.preventDefault();
  askFor(part("find").querySelector("input").value.trim());
});
