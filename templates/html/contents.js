// Past the cover, a bar says where the reader is and opens the contents. Returns a function that redraws it.
const redrawContents = (() => {
  const bar = Object.assign(document.createElement("details"), { id: "page-contents", hidden: true });
  const [where, list] = ["summary", "div"].map((tag) => bar.appendChild(document.createElement(tag)));
  const headings = () => [...document.querySelectorAll("section > h1, section > h2")];
  const wordsOf = (heading) => (heading.dataset.running ? [heading.dataset.running] : heading.cloneNode(true).childNodes);
  const anchorOf = (heading) => `#${heading.id || heading.parentElement.id}`;
  let current;

  function follow() {
    const reached = headings().findLast((heading) => heading.getBoundingClientRect().top < 100);
    bar.hidden = !reached;
    if (!reached || reached === current) return;
    current = reached;
    const chapter = current.parentElement.firstElementChild, title = document.createElement("b");
    title.append(...wordsOf(chapter));
    where.replaceChildren(title, ...(current === chapter ? [] : wordsOf(current)));
    silence(where);
  }

  function fill() {
    list.replaceChildren(...headings().map((heading) => {
      const link = Object.assign(document.createElement("a"), { href: anchorOf(heading), className: heading.localName });
      if (heading === current) link.ariaCurrent = "location";
      link.append(...wordsOf(heading));
      return link;
    }));
    silence(list);
    list.scrollTop = list.querySelector("[aria-current]")?.offsetTop - list.clientHeight / 2;
  }

  // A heading's formula is short, so its drawing will do for a screen reader too.
  function silence(copy) {
    for (const spoken of copy.querySelectorAll(".spoken")) spoken.remove();
    for (const drawn of copy.querySelectorAll("[aria-hidden]")) drawn.ariaHidden = null;
  }

  bar.addEventListener("toggle", () => bar.open && fill());
  addEventListener("click", ({ target }) => where.contains(target) || (bar.open = false));
  addEventListener("keydown", ({ key }) => key === "Escape" && (bar.open = false));
  addEventListener("scroll", follow);
  document.querySelector("main").before(bar);
  follow();
  return () => ((current = null), follow());
})();
