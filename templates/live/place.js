// Keeps the reader's place. Words and numbers change, and one layer's section looks like the next one's,
// so a block is known only by the quantities that it works or stands beside.
const BLOCKS = "h1, h2, h3, h4, p, tr, figure, .display";

// The quantity that a line works, or the first that a table's row gives.
const quantityOf = (block) =>
  block.matches(".working p") ? block.id || block.dataset.line : block.matches("tr") && block.querySelector("a[data-of]")?.dataset.of;

// Each block of a chapter, with its address: a quantity, and the way from that one's block to this.
function addressesIn(chapter) {
  const found = [], repeats = new Map();
  let last = { quantity: "", way: "" }, between = [];

  function count(blocks, from, direction) {
    let counts = new Map(), headings = 0;
    for (const block of blocks) {
      if (block.matches("h2") && direction === "after") [counts, headings] = [new Map(), headings + 1];
      const kind = `${block.nodeName}.${block.matches("p") ? block.className.replace("pointed", "").trim() : ""}`;
      counts.set(kind, (counts.get(kind) ?? 0) + 1);
      found.push({ block, quantity: from.quantity, way: `${from.way} ${direction} ${headings} ${kind} ${counts.get(kind)}` });
    }
  }

  for (const block of chapter.querySelectorAll(BLOCKS)) {
    const quantity = quantityOf(block);
    if (!quantity) {
      between.push(block);
      continue;
    }
    const kind = block.id ? "line" : block.nodeName, key = `${kind} ${quantity}`;
    repeats.set(key, (repeats.get(key) ?? 0) + 1);
    const next = { quantity, way: `${kind} ${repeats.get(key)}` };
    // From a heading or a lead-in on, blocks belong to what follows. Before that, they comment on what went before.
    let opening = between.findLastIndex((block) => block.matches("h2"));
    if (opening < 0) opening = between.findIndex((block) => block.matches("h3, h4, .lead, tr"));
    count(between.splice(opening < 0 ? between.length : opening).reverse(), next, "before");
    count(between.splice(0), last, "after");
    found.push({ block, ...(last = next) });
  }
  count(between, last, "after");
  return found;
}

// Returns a function that puts the block at the top of the window back there, or else the nearest that is left.
function notePlace(renamed) {
  const chapter = [...document.querySelectorAll("section")].findLast((s) => s.getBoundingClientRect().top < 1);
  if (!chapter) return () => {};
  const marks = addressesIn(chapter).map(({ block, quantity, way }) => ({
    address: `${renamed.get(quantity) ?? quantity} ${way}`,
    top: block.getBoundingClientRect().top,
  }));
  const distance = ({ top }) => (top > -2 && top < innerHeight ? top : innerHeight + Math.abs(top));
  marks.sort((a, b) => distance(a) - distance(b));
  const name = chapter.id;
  return () => {
    const now = document.getElementById(name);
    if (!now) return;
    const blocks = new Map(addressesIn(now).map(({ block, quantity, way }) => [`${quantity} ${way}`, block]));
    const mark = marks.find(({ address }) => blocks.has(address));
    if (mark) scrollBy(0, blocks.get(mark.address).getBoundingClientRect().top - mark.top);
  };
}
