// The panel sends what was typed, as text, and shows what comes back. Python does all of the arithmetic.
const TYPING = 200; // ms of quiet before a number that is being typed is sent
const root = document.documentElement;
const part = (name) => document.getElementById(`page-${name}`);
const fields = () => [...document.querySelectorAll("#page-fields input[name]")];

let language = new URLSearchParams(location.search).get("lang");
let edits = new Map(); // id → [what was typed, what the file said]
let wanted = null; // the id of a number that has no field yet
let busy = false, again = false, timer;

async function ask(path, more = []) {
  const body = JSON.stringify({ language, edits: Object.fromEntries([...edits, ...more]) });
  try {
    const response = await fetch(path, { method: "POST", body });
    return response.ok ? await response.json() : { message: `${response.status} ${response.statusText}` };
  } catch {
    return { lost: true };
  }
}

function report({ message = "", culprits = [], lost = false }) {
  part("message").hidden = !message && !lost;
  part("message").classList.toggle("lost", lost);
  part("message").querySelector("pre").textContent = message;
  for (const field of fields()) field.ariaInvalid = culprits.includes(field.name) ? "true" : null;
}

// One request at a time. Whatever changes meanwhile goes into the next.
async function update() {
  clearTimeout(timer);
  again = true;
  if (busy) return;
  busy = true;
  root.classList.add("waiting");
  try {
    while (again) {
      again = false;
      const name = wanted;
      wanted = null;
      await receive(new Map(edits), await ask("/page", name && !edits.has(name) ? [[name, ["", ""]]] : []), name);
    }
  } finally {
    busy = false;
    root.classList.remove("waiting");
  }
}

async function receive(sent, answer, name) {
  if (!answer.page) return report(answer);
  const standing = new Map(Object.entries(answer.edits));
  for (const [id, edit] of sent) if (!standing.has(id) && edits.get(id) === edit) edits.delete(id);
  const added = [...standing].filter(([id]) => !sent.has(id));
  edits = new Map([...edits, ...added]);
  const shown = showPage(answer.page);
  for (const field of fields()) {
    const text = edits.get(field.name)?.[0] ?? field.dataset.saved;
    if (field.value !== text) field.value = text;
  }
  report(answer);
  if (name) goToField(added[0]?.[0] ?? name);
  await shown;
}

function goToField(name) {
  const field = fields().find((field) => field.name === name);
  if (!field) return false;
  root.classList.add("unfolded");
  field.closest("details")?.setAttribute("open", "");
  part("find")?.reset();
  field.focus();
  field.select();
  return true;
}

function askFor(name) {
  if (!name || goToField(name)) return;
  wanted = name;
  update();
}

async function download() {
  const answer = await ask("/config");
  report(answer);
  if (!answer.config) return;
  const href = URL.createObjectURL(new Blob([answer.config], { type: "application/yaml" }));
  Object.assign(document.createElement("a"), { href, download: answer.name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

const BUTTONS = {
  "page-fold": () => root.classList.toggle("unfolded"),
  "page-download": download,
  "page-reset": () => (edits.clear(), update()),
  "page-language": (button) => {
    language = button.value;
    history.replaceState(null, "", `?lang=${language}`);
    update();
  },
};

addEventListener("click", ({ target }) => {
  if (target.matches("button")) BUTTONS[target.id]?.(target);
  // A given number has no line, so it leads to its field.
  const number = target.closest("a[data-of]:not([href])");
  if (number) goToField(number.dataset.of);
});
addEventListener("input", ({ target: field }) => {
  if (!field.name) return;
  edits.set(field.name, [field.value, field.dataset.saved]);
  clearTimeout(timer);
  // "-" and "1/" are on their way to being numbers, and earn no message until the field is left.
  if (!/(^|[-+/e]|^[-+]?\.)$/i.test(field.value)) timer = setTimeout(update, TYPING);
});
addEventListener("change", ({ target }) => target.name && update());
addEventListener("submit", (event) => {
  event.preventDefault();
  askFor(part("find").querySelector("input").value.trim());
});

// A browser keeps only six connections to one server, so a hidden tab gives its own up. The first event
// comes at once, which is how a tab catches up.
let saves;
function listen() {
  saves?.close();
  if (document.hidden) return;
  saves = Object.assign(new EventSource("/saves"), { onmessage: update, onerror: () => report({ lost: true }) });
}
document.addEventListener("visibilitychange", listen);
listen();
root.classList.toggle("unfolded", getComputedStyle(root).getPropertyValue("--side") !== "");
