"use strict";
// Python has worked out each entry's true value, and what rounding and each slip can make of it.
const { decimals, entries, sentences, phrases } = JSON.parse(document.getElementById("exercise").textContent);
const inputs = [...document.querySelectorAll(".entry input")];
const DECIMAL = /^[-+]?(?=\.?\d)\d*\.?(\d*)(?:e([-+]?\d+))?$/i;

function read(text) {
  const typed = text.normalize("NFKC").replace(/[−–—]/g, "-").replace(/[,。]/g, ".").replace(/^[\s=≈]+/, "");
  const parts = typed.replace(/^([-+])\s+/, "$1").split("/").map((part) => DECIMAL.exec(part.trim()));
  if (parts.length > 2 || parts.includes(null)) return null;
  const [top, bottom] = parts;
  const value = Number(top[0]) / Number(bottom?.[0] ?? 1);
  const places = bottom ? 0 : top[1].length - Number(top[2] ?? 0);
  return Number.isFinite(value) ? { value, half: 10 ** -Math.max(places, decimals) / 2 } : null;
}

function judge(entry, text) {
  const claim = read(text);
  if (!claim) return ["unread", phrases.unread];
  const { value, half } = claim;
  const noise = Math.abs(value) * 1e-15 + half * 1e-9;
  const within = (low, high) => low - half - noise <= value && value <= high + half + noise;
  // A half rounds away from zero.
  const roundsTo = (exact) => Math.abs(exact + Math.sign(exact) * 2 * noise - value) <= half + noise;
  if (entry.true.some(roundsTo)) return ["right", phrases.right];
  if (within(...entry.allowed)) return ["rounding", phrases.rounding];
  const slip = entry.slips.find(([low, high]) => within(low, high));
  return ["wrong", slip ? sentences[slip[2]] : phrases.wrong];
}

function check(input) {
  const row = input.closest(".entry");
  const [verdict, sentence] = input.value.trim() ? judge(entries[input.name], input.value) : ["", ""];
  row.dataset.verdict = verdict;
  row.querySelector("output").textContent = sentence;
  tally();
}

function tally() {
  const done = document.querySelectorAll('[data-verdict="right"], [data-verdict="rounding"]').length;
  document.querySelector("footer").textContent = phrases.tally.replace("%d", done).replace("%d", inputs.length);
}

inputs.forEach((input, i) => {
  input.addEventListener("change", () => check(input));
  input.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.isComposing) return;
    check(input);
    if (["right", "rounding"].includes(input.closest(".entry").dataset.verdict)) inputs[i + 1]?.focus();
  });
});
tally();
