// Pointing at a line or a number lights its place in a copy of the diagram that stays in view.
// The links themselves are plain HTML. Returns a function to call when the page's content has changed.
const redrawDock = (() => {
  const dock = Object.assign(document.createElement("figure"), { id: "page-dock", ariaHidden: "true" });
  const pane = Object.assign(document.createElement("div"), { tabIndex: -1 });
  let atlas, pointed;

  const quantityAt = (node) => node?.closest?.("a[data-of], .working p[id], p[data-line]");
  const nameOf = (element) => element.dataset.of ?? element.dataset.line ?? element.id;
  const placesOf = (element) => atlas.places.get(nameOf(element)) ?? [nameOf(element)];

  // The panel that shows the quantity; then one in its own chapter; then the one with most of its operands.
  function bestFigure(own, near) {
    let best, most = -1;
    for (const figure of document.querySelectorAll("figure[data-panel]")) {
      const outlines = atlas.panels[figure.dataset.panel];
      const part = (names) => names.filter((name) => outlines.has(name)).length / (names.length || 1);
      const atHome = figure.closest("section").contains(pointed);
      const score = 4 * Math.ceil(part(own)) + 2 * atHome + part(near);
      if (outlines.size && score > most) [best, most] = [figure, score];
    }
    return best;
  }

  function draw() {
    const own = pointed ? placesOf(pointed) : [];
    const near = [...(pointed?.querySelectorAll("a[data-of]") ?? [])].flatMap(placesOf);
    let figure = bestFigure(own, near);
    if (!figure) return dock.remove();
    const svg = figure.querySelector("svg").cloneNode(true), outlines = atlas.panels[figure.dataset.panel];
    for (const [kind, names] of [["near", near], ["lit", own]]) {
      for (const name of new Set(names.filter((name) => outlines.has(name)))) {
        const path = document.createElementNS(svg.namespaceURI, "path");
        path.setAttribute("d", outlines.get(name));
        path.setAttribute("class", kind);
        path.dataset.name = name;
        svg.insertBefore(path, svg.querySelector("text"));
      }
    }
    while (!figure.querySelector("figcaption")) figure = figure.nextElementSibling; // The last panel has it.
    svg.style.setProperty("--points", svg.viewBox.baseVal.width);
    pane.replaceChildren(svg);
    if (!dock.contains(pane)) dock.append(pane, document.createElement("figcaption"));
    dock.lastChild.replaceWith(figure.querySelector("figcaption").cloneNode(true));
    if (!dock.isConnected) document.body.append(dock);
    centre();
  }

  function centre() {
    const place = (pane.querySelector(".lit") ?? pane.querySelector(".near"))?.getBoundingClientRect();
    const frame = pane.getBoundingClientRect();
    const apart = (start, end) => (place[start] + place[end] - frame[start] - frame[end]) / 2;
    if (place) pane.scrollBy(apart("left", "right"), apart("top", "bottom"));
    shade(pane);
  }

  function point(element) {
    if (!element || element === pointed) return;
    pointed?.classList.remove("pointed");
    (pointed = element).classList.add("pointed");
    draw();
  }

  const pointAtTarget = () => point(quantityAt(document.querySelector(":target")));
  // Only a pointer that moves counts, so the line that a link led to stays lit under a resting one.
  addEventListener("pointermove", (event) => event.pointerType !== "touch" && point(quantityAt(event.target)));
  addEventListener("focusin", (event) => point(quantityAt(event.target)));
  addEventListener("hashchange", pointAtTarget);
  addEventListener("load", pointAtTarget);
  addEventListener("click", (event) => {
    const element = quantityAt(event.target);
    if (element?.href) return;
    point(element);
    dock.classList.toggle("asked", Boolean(element));
    centre();
  });

  function redraw() {
    const { panels, places } = JSON.parse(document.getElementById("page-atlas").textContent);
    const asMap = (object) => new Map(Object.entries(object));
    atlas = { panels: panels.map(asMap), places: asMap(places) };
    if (!pointed?.isConnected) pointed = null;
    pointed?.classList.add("pointed");
    draw();
  }
  redraw();
  return redraw;
})();
