"""What a browser hands to a screen reader, and to the clipboard."""

COPY = """(element) => {
  getSelection().selectAllChildren(element);
  const event = new ClipboardEvent("copy", { clipboardData: new DataTransfer(), bubbles: true });
  element.dispatchEvent(event);
  return event.clipboardData.getData("text/plain");
}"""


def heard(page, selector):
    """The browser's own tree for a screen reader, as nested text."""
    session = page.context.new_cdp_session(page)
    root = session.send("DOM.getDocument")["root"]["nodeId"]
    found = session.send("DOM.querySelector", {"nodeId": root, "selector": selector})
    element = session.send("DOM.describeNode", found)["node"]["backendNodeId"]
    nodes = {node["nodeId"]: node for node in session.send("Accessibility.getFullAXTree")["nodes"]}

    def said(node):
        role, name = node["role"]["value"], node.get("name", {}).get("value", "").strip()
        if role in ("StaticText", "link"):
            return f"link({name})" if role == "link" else name
        inside = " ".join(filter(None, (said(nodes[i]) for i in node["childIds"] if i in nodes)))
        is_shape = role in ("MathMLFraction", "MathMLTableRow")
        return f"{role.removeprefix('MathML')}({inside})" if is_shape else inside

    return said(next(node for node in nodes.values() if node.get("backendDOMNodeId") == element))
