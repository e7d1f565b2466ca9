// A drawn fraction would be copied as two lines, and a matrix column by column. So a copy takes each formula's text.
addEventListener("copy", (event) => {
  const selection = getSelection();
  if (selection.isCollapsed) return;
  const range = selection.getRangeAt(0).cloneRange();
  if (range.commonAncestorContainer instanceof Text) return; // a word or a number, and no more
  const formulaAround = (node) => (node instanceof Text ? node.parentElement : node).closest(":has(> .spoken)");
  const first = formulaAround(range.startContainer), last = formulaAround(range.endContainer);
  // A selection may end at the very start of the next line, which is not wanted.
  const touchesLast = last && (last === first || range.endOffset > 0 || range.endContainer instanceof Text);
  if (first) range.setStartBefore(first);
  if (touchesLast) range.setEndAfter(last);
  else if (last) range.setEndBefore(last);

  const copy = document.createElement("div");
  copy.append(range.cloneContents());
  const formulas = copy.querySelectorAll(".spoken");
  if (!formulas.length) return;
  for (const spoken of formulas) {
    const math = (spoken.shadowRoot ?? spoken).querySelector("math"); // The live page has shadow trees.
    if (math) spoken.parentElement.textContent = math.getAttribute("alttext");
  }
  document.body.append(copy); // Only what is laid out has its line ends and tabs.
  event.clipboardData.setData("text/plain", copy.innerText.trim());
  event.clipboardData.setData("text/html", copy.innerHTML);
  copy.remove();
  event.preventDefault();
});

// A triple click would stop at the nearest MathML, as if the paragraph ended there.
addEventListener("click", ({ detail, target }) => {
  const paragraph = detail === 3 && target.closest("p, td, figcaption, caption");
  if (paragraph) getSelection().selectAllChildren(paragraph);
});
