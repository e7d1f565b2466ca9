// The tab sends what was typed, as text, and shows what comes back. Python does all of the working.
const tab = { language: new URLSearchParams(location.search).get("lang") ?? "", added: [] }; // see derive/live/tab.py
let edits = new Map(); // id → [what was typed, what the file said, what was last worked]
let typed = new Map(); // id → text, since the last request
const errands = []; // what the next requests are for
let busy = false;

async function ask(path, more = {}) {
  for (const [name, text] of typed) {
    const saved = fieldOf(name)?.dataset.saved;
    if (saved) edits.set(name, [text, saved, edits.get(name)?.[2] ?? saved]);
  }
  typed.clear();
  const body = JSON.stringify({ ...tab, edits: Object.fromEntries(edits), ...more });
  try {
    const response = await fetch(path, { method: "POST", body });
    return response.ok ? await response.json() : { failure: `${response.status} ${response.statusText}` };
  } catch {
    return { lost: true };
  }
}

// One request at a time, so each is written in the ids of the page that is shown.
async function run(errand) {
  if (errand !== rework || !errands.includes(rework)) errands.push(errand);
  if (busy) return;
  busy = true;
  root.classList.add("waiting");
  try {
    while (errands.length) await errands.shift()();
  } finally {
    busy = false;
    root.classList.remove("waiting");
  }
}

const rework = async () => receive(await ask("/page"));
const update = () => run(rework);

async function receive(answer) {
  if (!answer.page) return report(answer);
  const renamed = new Map(Object.entries(answer.renamed));
  Object.assign(tab, { version: answer.version, layers: answer.layers, added: answer.added });
  edits = new Map(Object.entries(answer.edits));
  typed = new Map([...typed].map(([name, text]) => [renamed.get(name) ?? name, text]));
  const shown = showPage(answer.page, renamed, () => dressPanel(answer.dropped, renamed));
  report(answer);
  if (answer.found) goToField(answer.found);
  await shown;
}

// A browser keeps only six connections to one server, so a hidden tab gives its own up. The first event
// comes at once, which is how a tab catches up.
let saves;
function listen() {
  saves?.close();
  if (document.hidden) return;
  saves = Object.assign(new EventSource("/saves"), { onmessage: update, onerror: () => report({ lost: true }) });
}
