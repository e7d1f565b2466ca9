// Turns the page into a newer one, and keeps the reader's place in it.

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
  else markScrollers();
}

const isSpoken = (node) => node.className === "spoken";

function childrenOf(parent) {
  const children = [];
  for (let node = parent.firstChild; node; node = node.nextSibling) children.push(node);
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

const blocksIn = (root) => [...root.querySelectorAll("h1, h2, h3, h4, p, tr, figure")];
// New numbers leave a block the same block.
const keyOf = (block) => block.id || block.nodeName + block.textContent.replace(/[\d\s.−=≈()]/g, "");

// Notes the blocks in view, and returns a function that puts the first that still exists back where it was.
// A remark may come or go and the language may change, so the blocks above are noted too.
function notePlace() {
  const section = [...document.querySelectorAll("section")].findLast((s) => s.getBoundingClientRect().top < 1);
  if (!section) return () => {};
  const marks = blocksIn(section).map((block, i) => ({ i, key: keyOf(block), top: block.getBoundingClientRect().top }));
  const distance = ({ top }) => (top >= 0 && top < innerHeight ? top : innerHeight + Math.abs(top));
  marks.sort((a, b) => distance(a) - distance(b));
  const name = section.id, start = section.getBoundingClientRect().top;
  return () => {
    const now = document.getElementById(name);
    if (!now) return;
    const blocks = blocksIn(now), keys = blocks.map(keyOf);
    for (const { i, key, top } of marks) {
      const twins = [...keys.keys()].filter((j) => keys[j] === key).sort((a, b) => Math.abs(a - i) - Math.abs(b - i));
      if (twins.length) return scrollBy(0, blocks[twins[0]].getBoundingClientRect().top - top);
    }
    scrollBy(0, now.getBoundingClientRect().top - start);
  };
}

async function showPage(html) {
  // The style sheet with the fonts is most of the text, so it goes round the parser.
  const start = html.indexOf("<style>") + "<style>".length, end = html.indexOf("</style>", start);
  const body = html.lastIndexOf("<body>"), pieces = html.slice(body).split(MATHML);
  const seen = pieces.filter((_, i) => i % 2 === 0).join(""), formulas = pieces.filter((_, i) => i % 2);
  const fresh = new DOMParser().parseFromString(html.slice(0, start) + html.slice(end, body) + seen, "text/html");
  const sheet = document.querySelector("style"), css = html.slice(start, end);
  const restore = notePlace();
  // Even the same language, set again, would have every element styled anew.
  if (document.documentElement.lang !== fresh.documentElement.lang) document.documentElement.lang = fresh.documentElement.lang;
  document.getElementById("page-dock")?.remove();
  document.title = fresh.title;
  if (sheet.textContent !== css) sheet.textContent = css;
  patch(document.getElementById("page-atlas"), fresh.getElementById("page-atlas"));
  patch(document.body, fresh.body);
  redrawDock();
  restore();
  clearTimeout(speaking);
  speaking = setTimeout(speak, 50, formulas);
  // New characters bring new fonts, which move the text once more.
  if (document.fonts.status === "loading") await document.fonts.ready.then(restore);
}
