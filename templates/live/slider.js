// One slider, for the field that was last in use. It counts in ticks, so the server's page need not know its range.
const NUDGE = 10; // ticks, for a button or an arrow key
let chosen = "lr", scale;

function numberIn(field) {
  const [top, bottom = 1] = field.value.replace("−", "-").split("/").map(Number);
  return Number.isFinite(top / bottom) ? top / bottom : Number(field.dataset.saved) || 0;
}

// A learning rate stays above 0 and moves by factors. Any other number can cross 0.
function scaleFor(field) {
  const size = Math.abs(numberIn(field));
  if (field.name === "lr") {
    const middle = 10 ** Math.round(Math.log10(size || 0.1));
    return {
      tickOf: (number) => (number > 0 ? NUDGE * Math.round((100 / NUDGE) * Math.log10(number / middle)) : 0),
      numberAt: (tick) => Number((middle * 10 ** (tick / 100)).toPrecision(2)),
    };
  }
  const unit = 10 ** Math.max(0, Math.ceil(Math.log10(size / 2))) / 100;
  return { tickOf: (number) => number / unit, numberAt: (tick) => Number((tick * unit).toFixed(10)) };
}

function choose(field) {
  chosen = field.name;
  scale = scaleFor(field);
  part("slider").value = scale.tickOf(numberIn(field));
  labelSlider();
}

function labelSlider() {
  const field = fieldOf(chosen) ?? fields()[0];
  if (!field) return;
  if (field.name !== chosen || !scale) return choose(field);
  part("chosen").textContent = chosen;
  part("slider").ariaValueText = `${chosen}: ${field.value}`;
  for (const other of fields()) other.classList.toggle("chosen", other === field);
}

function slide(tick) {
  const field = fieldOf(chosen);
  field.value = scale.numberAt(tick);
  edit(field);
  update();
}

function nudge(direction) {
  slide(scale.tickOf(numberIn(fieldOf(chosen))) + direction * NUDGE);
  choose(fieldOf(chosen));
}

addEventListener("focusin", ({ target }) => isField(target) && choose(target));
addEventListener("input", ({ target }) => target === part("slider") && slide(target.valueAsNumber));
addEventListener("keydown", (event) => {
  const direction = { ArrowUp: 1, ArrowDown: -1 }[event.key];
  if (!direction || !isField(event.target)) return;
  event.preventDefault();
  nudge(direction);
});
