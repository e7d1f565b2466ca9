// Nothing here knows an answer, and nothing that is typed leaves the page except in the saved file.
const { record, words } = JSON.parse(document.getElementById("answer-file").textContent);
const bar = document.getElementById("hand-in");
const status = bar.querySelector("span");

function field(place, key, label, given = "") {
  const input = document.createElement("input");
  Object.assign(input, { name: key, defaultValue: given, maxLength: 300, autocomplete: "off", spellcheck: false });
  input.setAttribute("aria-label", label);
  input.setAttribute("autocapitalize", "off");
  place.append(input);
  return input;
}

const [name, student] = [...document.querySelectorAll(".who span")].map((line, i) => {
  const given = line.textContent;
  line.textContent = "";
  return field(line, ["name", "student"][i], line.previousElementSibling.textContent, given);
});
const answers = [...document.querySelectorAll(".box")].map((box) => {
  const id = box.lastChild.textContent;
  return field(box, id, id);
});
const inputs = [name, student, ...answers];

// Each field is kept on its own, so that a second tab can't erase the first one's work.
const storageKey = (input) =>
  ["sheet", record.sheet, student.defaultValue, answers.includes(input) ? "answer" : "who", input.name].join(" ");
let canKeep = true;

function withStorage(action) {
  try {
    action(localStorage);
  } catch {
    canKeep = false;
  }
}

function restore() {
  withStorage((kept) => inputs.forEach((input) => (input.value = kept.getItem(storageKey(input)) ?? input.defaultValue)));
  report();
}

const filled = () => answers.filter((input) => input.value.trim());

function report(sentence = canKeep ? words.kept : words.not_kept) {
  status.textContent = words.tally.replace("%d", filled().length).replace("%d", answers.length) + sentence;
}

function save() {
  // A class list of names alone has no numbers.
  const who = student.value.trim() || (name.defaultValue && name.value.trim());
  if (!who) {
    report(words.who);
    student.focus();
    return;
  }
  const contents = {
    ...record,
    student: who,
    name: name.value.trim(),
    saved: new Date().toISOString(),
    answers: Object.fromEntries(filled().map((input) => [input.name, input.value.trim()])),
  };
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([JSON.stringify(contents, null, 1)], { type: "application/json" }));
  link.download = `answers-${who.replace(/[^\p{L}\p{N}-]+/gu, "-").slice(0, 50)}.json`;
  link.click();
  report(words.saved.replace("%s", link.download));
}

inputs.forEach((input, i) => {
  input.addEventListener("input", () => {
    withStorage((kept) => kept.setItem(storageKey(input), input.value));
    report();
  });
  input.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.isComposing) return;
    event.preventDefault();
    (inputs[i + 1] ?? document.getElementById("save")).focus();
  });
});
document.getElementById("save").addEventListener("click", save);
document.getElementById("clear").addEventListener("click", () => {
  if (!confirm(words.sure)) return;
  withStorage((kept) => inputs.forEach((input) => kept.removeItem(storageKey(input))));
  inputs.forEach((input) => (input.value = input.defaultValue));
  report();
});
addEventListener("storage", restore);
addEventListener("beforeunload", (event) => !canKeep && filled().length && event.preventDefault());
bar.hidden = false;
restore();
