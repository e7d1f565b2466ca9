// Turns the page into a newer one.

// Changes only what differs, so focus, folds and sideways scrolling survive, and little is laid out again.
function patch(old, fresh) {
  if (old.isEqualNode(fresh)) return;
  if (old.nodeName !== fresh.nodeName || isSpoken(old) !== isSpoken(fresh)) return old.replaceWith(fresh);
  if (old.nodeType !== Node.ELEMENT_NODE) return void (old.data = fresh.data);
  if (old.hasAttributes() || fresh.hasAttributes()) patchAttributes(old, fresh);
  const olds = childrenOf(old), news = childrenOf(fresh);
  news.forEach((node, i) => (i < olds.length ? patch(olds[i], node) : old.append(node)));
  olds.slice(news.length).forEach((node) => node.remove());
}

// MathML is unseen, and has more elements than all the rest. So it follows once the new numbers are in view,
// and stands in shadow trees, which `patch` need not compare.
const MATHML = /(<math .*?<\/math>)/;
const BATCH = 40; // formulas between two chances for the reader to type
const mathmlIn = new WeakMap();
let speaking;

function speak(formulas, holders = document.querySelectorAll(".spoken"), start = 0) {
  for (let i = start; i < Math.min(start + BATCH, holders.length); i++) {
    if (mathmlIn.get(holders[i]) === formulas[i]) continue;
    (holders[i].shadowRoot ?? holders[i].attachShadow({ mode: "open", clonable: true })).innerHTML = formulas[i];
    mathmlIn.set(holders[i], formulas[i]);
  }
  if (start + BATCH < holders.length) speaking = setTimeout(speak, 0, formulas, holders, start + BATCH);
}

const isSpoken = (node) => node.className === "spoken";

// The diagram and the contents are the scripts' own, and redraw themselves.
function childrenOf(parent) {
  const children = [];
  for (let node = parent.firstChild; node; node = node.nextSibling) {
    if (node.id !== "page-dock" && node.id !== "page-contents") children.push(node);
  }
  return children;
}

function patchAttributes(old, fresh) {
  for (const name of old.getAttributeNames()) {
    if (name !== "open" && !fresh.hasAttribute(name)) old.removeAttribute(name);
  }
  for (const name of fresh.getAttributeNames()) {
    const value = fresh.getAttribute(name);
    if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
}

// Marks the numbers that have changed, and those that a click leads to a field for.
function markNumbers(page) {
  const { changed, given } = JSON.parse(page.getElementById("page-numbers").textContent);
  const was = new Map(Object.entries(changed)), settable = new Set(given);
  const { was: words } = page.getElementById("page-numbers").dataset;
  for (const number of page.querySelectorAll("a[data-of], .result")) {
    const name = number.dataset.of ?? quantityOf(number.closest("p"));
    if (settable.has(name)) number.classList.add("given");
    if (!was.has(name)) continue;
    number.classList.add("changed");
    number.title = words.replace("{}", was.get(name));
  }
}

// `dress` puts back what the panel's script adds to the server's page.
async function showPage(html, renamed, dress) {
  // The style sheet with the fonts is most of the text, so it goes round the parser.
  const start = html.indexOf("<style>") + "<style>".length, end = html.indexOf("</style>", start);
  const body = html.lastIndexOf("<body>"), pieces = html.slice(body).split(MATHML);
  const seen = pieces.filter((_, i) => i % 2 === 0).join(""), formulas = pieces.filter((_, i) => i % 2);
  const fresh = new DOMParser().parseFromString(html.slice(0, start) + html.slice(end, body) + seen, "text/html");
  const sheet = document.querySelector("style"), css = html.slice(start, end);
  const restore = notePlace(renamed);
  markNumbers(fresh);
  // Even the same language, set again, would have every element styled anew.
  if (document.documentElement.lang !== fresh.documentElement.lang) document.documentElement.lang = fresh.documentElement.lang;
  document.title = fresh.title;
  if (sheet.textContent !== css) sheet.textContent = css;
  patch(document.getElementById("page-atlas"), fresh.getElementById("page-atlas"));
  patch(document.body, fresh.body);
  dress();
  redrawDock();
  fitPage();
  redrawContents();
  restore();
  clearTimeout(speaking);
  speaking = setTimeout(speak, 50, formulas);
  // New characters bring new fonts, which move the text once more.
  if (document.fonts.status === "loading") await document.fonts.ready.then(fitPage).then(restore);
}
