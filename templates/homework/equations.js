// Works a quantity out from the student's own numbers. The forms come from derive/homework/practice.py.
const FUNCTIONS = {
  Add: (...terms) => terms.reduce((a, b) => a + b),
  Mul: (...factors) => (factors.includes(0) ? 0 : factors.reduce((a, b) => a * b)), // 0 × log 0 is 0.
  Pow: Math.pow, Abs: Math.abs, Pi: () => Math.PI, Exp1: () => Math.E,
  choose: (more, less, chosen, otherwise) => (more > less ? chosen : otherwise),
  erf,
};

// By the series whose terms are all positive.
function erf(x) {
  if (Math.abs(x) > 6) return Math.sign(x);
  let sum = 0;
  for (let n = 1, term = x; Math.abs(term) > 1e-17 * Math.abs(sum); n++) {
    sum += term;
    term *= (2 * x * x) / (2 * n + 1);
  }
  return (2 / Math.sqrt(Math.PI)) * Math.exp(-x * x) * sum;
}

function evaluate(form, operands) {
  if (typeof form === "number") return operands[form];
  const [name, ...parts] = form;
  if (name === "number") return parts[0];
  if (name === "apply") return evaluate(parts[0], parts.slice(1).map((part) => evaluate(part, operands)));
  return (FUNCTIONS[name] ?? Math[name])(...parts.map((part) => evaluate(part, operands)));
}

// The value that `lines` give, and the known quantities that it came from.
function workOut(wanted, forms, lines, known) {
  const results = new Map(), sources = new Set();
  function valueOf(id) {
    if (known.has(id)) {
      sources.add(id);
      return known.get(id);
    }
    if (!results.has(id)) {
      results.set(id, NaN); // A slip may make a line need itself.
      const [form, operands] = lines[id];
      results.set(id, evaluate(forms[form], operands.map(valueOf)));
    }
    return results.get(id);
  }
  return { value: valueOf(wanted), sources: [...sources] };
}
