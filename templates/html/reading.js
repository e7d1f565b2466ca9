// A drawn fraction would be copied as two lines, and a matrix column by column. So a copy takes each formula's text.
addEventListener("copy", (event) => {
  const selection = getSelection();
  if (selection.isCollapsed || selection.anchorNode === selection.focusNode && selection.anchorNode.data) return;
  const range = selection.getRangeAt(0).cloneRange();
  const formulaAround = (node) => (node.closest ? node : node.parentElement).closest(":has(> .spoken)");
  const first = formulaAround(range.startContainer), last = formulaAround(range.endContainer);
  const common = range.commonAncestorContainer;
  if ((common.closest ? common : common.parentElement).closest("a[data-of]")) return; // one number
  // A triple click ends at the very start of the next line, which is not wanted.
  const touchesLast = last && (last === first || range.endOffset > 0 || range.endContainer.data);
  if (first) range.setStartBefore(first);
  if (last) touchesLast ? range.setEndAfter(last) : range.setEndBefore(last);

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

// What scrolls sideways on a narrow screen must take the focus, for the arrow keys to move it.
function markScrollers() {
  const boxes = [...document.querySelectorAll(".table, .panel, .working")];
  const scrolls = boxes.map((box) => box.scrollWidth > box.clientWidth);
  boxes.forEach((box, i) => (scrolls[i] ? box.setAttribute("tabindex", 0) : box.removeAttribute("tabindex")));
}
addEventListener("load", () => document.fonts.ready.then(markScrollers));
addEventListener("resize", markScrollers);
addEventListener("toggle", markScrollers, true);
