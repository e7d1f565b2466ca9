// Python has worked out each entry's true value, and what rounding and each slip can make of it.
const { decimals, goes, forms, lines, habits, sentences, phrases } = JSON.parse(document.getElementById("exercise").textContent);
const main = document.querySelector("main"), footer = document.querySelector("footer");
const pages = [main, ...document.querySelectorAll("template")].map((page) => page.innerHTML);
const UNIT = 10 ** -decimals, GOOD = ["right", "rounding"], PLACE = `${goes[0].key}-go`;
const inputs = () => [...main.querySelectorAll(".entry input")];
const filled = (phrase, ...values) => phrase.replace(/%d/g, () => values.shift());
let go = 0;

// Where a browser allows a page no storage, the tab's history still lasts through a reload and Back.
function keep(key, value) {
  try {
    localStorage.setItem(key, JSON.stringify(value));
  } catch {
    history.replaceState({ ...history.state, [key]: value }, "");
  }
}

function kept(key) {
  try {
    return history.state?.[key] ?? JSON.parse(localStorage.getItem(key));
  } catch {
    return null;
  }
}

function judge(id, { value, places }, known, mistakes) {
  const entry = goes[go].entries[id];
  const half = 10 ** -Math.max(places, decimals) / 2, noise = Math.abs(value) * 1e-15 + half * 1e-9;
  const within = (low, high) => low - half - noise <= value && value <= high + half + noise;
  // A half rounds away from zero.
  const roundsTo = (exact) => Math.abs(exact + Math.sign(exact) * 2 * noise - value) <= half + noise;
  if (entry.true.some(roundsTo)) return ["right", phrases.right];
  if (within(...entry.allowed)) return ["rounding", phrases.rounding];

  // Whether these lines give the answer from the student's own, each of which may have been rounded.
  function follows(rules) {
    const own = workOut(id, forms, rules, known);
    let reach = entry.allowed[1] - entry.allowed[0];
    for (const source of own.sources.filter((one) => mistakes.has(one))) {
      const nudged = new Map(known).set(source, known.get(source) + UNIT / 2);
      reach += Math.abs(workOut(id, forms, rules, nudged).value - own.value);
    }
    reach = Math.min(reach, Math.max(10 * UNIT, Math.abs(own.value) / 10));
    return within(own.value - reach, own.value + reach);
  }

  const source = workOut(id, forms, lines, known).sources.find((one) => mistakes.has(one));
  if (source && follows(lines)) return ["follow_through", phrases.follows, mistakes.get(source)];
  const slip = entry.slips.find(([low, high]) => within(low, high))?.[2];
  const habit = source && habits.find(([, changed]) => follows({ ...lines, ...changed }))?.[0];
  return ["wrong", sentences[slip ?? habit] ?? phrases.wrong];
}

// All of them, in order, since each answer bears on the later ones.
function check() {
  const all = inputs(), comma = usesCommas(all.map((input) => input.value));
  const known = new Map(Object.entries(goes[go].givens));
  const mistakes = new Map(); // each answer that is not right, and where that began
  for (const input of all.filter((one) => !one.dataset.typing)) {
    const claim = isBlank(input.value) ? "" : readClaim(input.value, comma);
    const [verdict, sentence, origin] = typeof claim === "string" ? [claim, phrases[claim]] : judge(input.name, claim, known, mistakes);
    if (typeof claim !== "string") {
      known.set(input.name, claim.value);
      if (!GOOD.includes(verdict)) mistakes.set(input.name, origin ?? input.name);
    }
    say(input, verdict, sentence ?? "", origin);
  }
  const done = all.filter((input) => GOOD.includes(input.closest(".entry").dataset.verdict)).length;
  const which = goes.length > 1 ? filled(phrases.go, go + 1, goes.length) : "";
  footer.querySelector("span").textContent = which + filled(phrases.tally, done, all.length);
}

// The symbol of the answer where a mistake began stands for %s.
function say(input, verdict, sentence, origin = "") {
  const row = input.closest(".entry"), output = row.querySelector("output");
  row.dataset.verdict = verdict;
  if (output.dataset.said === sentence + origin) return; // A screen reader says each change.
  output.dataset.said = sentence + origin;
  const symbol = origin && inputs().find(({ name }) => name === origin).parentElement.querySelector(".m").cloneNode(true);
  const [before, after = ""] = sentence.split("%s");
  output.replaceChildren(before, symbol, after);
}

function show(number) {
  if (number !== go) main.innerHTML = pages[number];
  go = number;
  const typed = kept(goes[go].key) ?? {};
  for (const input of inputs()) input.value = typed[input.name] ?? "";
  check();
}

const save = () => keep(goes[go].key, Object.fromEntries(inputs().map((input) => [input.name, input.value])));

main.addEventListener("input", ({ target }) => {
  target.dataset.typing = true;
  save();
});
main.addEventListener("focusout", ({ target }) => {
  if (!target.dataset.typing) return;
  delete target.dataset.typing;
  check();
});
main.addEventListener("keydown", ({ key, isComposing, target }) => {
  if (key !== "Enter" || isComposing || !target.matches("input")) return;
  delete target.dataset.typing;
  check();
  if (isBlank(target.value)) say(target, "blank", phrases.blank);
  const all = inputs();
  if (GOOD.includes(target.closest(".entry").dataset.verdict)) all[all.indexOf(target) + 1]?.focus();
});
footer.addEventListener("click", ({ target }) => {
  if (target.name === "fresh") {
    show((go + 1) % goes.length);
    keep(PLACE, go);
    scrollTo(0, 0);
  } else if (target.name === "clear" && confirm(phrases.sure)) {
    keep(goes[go].key, {});
    show(go);
  }
});
// Another tab may have typed more, which the next save would write over.
addEventListener("storage", ({ key }) => key === goes[go].key && show(go));
footer.hidden = false;
show(kept(PLACE) in goes ? kept(PLACE) : 0);
