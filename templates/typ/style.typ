// The look of a book, and of a sheet. It follows html/style.css and homework/style.css.
#set text(size: 10pt, ..line-height(if language == "zh" { 1.55 } else { 1.4 }))
#set par(spacing: .5em)
#show math.equation: set text(size: 1.04em)

#let running-head = context if here().page() > 1 {
  let begun = query(heading.where(level: 1)).filter(one => one.location().page() <= here().page())
  let place-in-book = if not is-book { variant } else if begun != () {
    [#numbering(begun.last().numbering, 1) · #begun.last().body]
  }
  set text(8pt, quiet, ..line-height(1.4))
  let letters = title.clusters()
  letters = letters.slice(0, calc.min(letters.len(), 120))
  while measure(letters.join()).width > 100mm { letters = letters.slice(0, -1) }
  [#letters.join()#if letters.join() != title […] #h(1fr) #place-in-book]
}
#set page(
  paper: "a4",
  margin: if is-book { (x: 20mm, top: 20mm, bottom: 18mm) } else { (x: 18mm, top: 18mm, bottom: 16mm) },
  header: running-head,
  header-ascent: 40%,
  footer: context if here().page() > 1 or not is-book { align(center, text(9pt, str(here().page()))) },
  footer-descent: 36%,
)

#let titled(size, body) = heavy(size, accent, ..line-height(1.25), body)
#let kept = block.with(sticky: true, width: 100%)
#let whole = block.with(breakable: false, width: 100%)
// What can't break would run off the page if it were too tall.
#let whole-if-short(body, ..options) = context {
  whole(breakable: measure(body, width: 160mm).height > 200mm, ..options, body)
}
#let ruled(thickness, gap, ..more) = kept(stroke: (bottom: thickness + accent), inset: (bottom: gap), ..more)

#show heading.where(level: 1): it => if is-book {
  ruled(.8pt, 6pt, below: 14pt, {
    text(10pt, quiet, weight: 400, ..line-height(1.25), numbering(it.numbering, 1))
    linebreak()
    titled(20pt, it.body)
  })
} else {
  ruled(.5pt, 2pt, above: 13.5pt, below: 5.4pt, titled(13.5pt, it.body))
}
#show heading.where(level: 2): it => it.body
#let chapter(number, label, body) = if is-book {
  pagebreak()
  heading(numbering: (..) => label, supplement: number, body)
} else {
  heading[#number#sym.space.en#body]
}
#let section(body) = {
  let (size, above) = if is-book { (12pt, 13.2pt) } else { (10.8pt, 8.6pt) }
  kept(above: above, below: .35 * size, heading(level: 2, titled(size, body)))
}
#let subhead(body) = kept(above: 6.6pt, below: 0pt, titled(9.5pt, body))

#show outline.entry: it => block(spacing: 0pt, inset: (y: 2.3pt), link(it.element.location(), text(11.5pt, {
  box(width: 1.8em, heavy(accent, it.element.supplement))
  [#it.element.body #box(width: 1fr, repeat(gap: .45em)[.]) #it.element.location().page()]
})))
#let cover(name, subtitle, writer, contents, about) = {
  v(28mm)
  ruled(1.2pt, 7mm, below: 16mm, sticky: false, {
    set par(spacing: 4mm)
    par(heavy(27pt, accent, ..line-height(1.2), name))
    par(text(13pt, subtitle))
    if author != "" { par(text(12pt, rgb("#444"), writer)) }
  })
  kept(below: 6pt, heavy(12.5pt, accent, contents))
  outline(title: none, depth: 1)
  kept(above: 14mm, below: 6pt, heavy(12.5pt, accent, about))
}
#let masthead(name, writer) = ruled(1.2pt, 2.5mm, below: 3mm, sticky: false, {
  let beside = pad(top: 5pt, heavy(12.5pt, variant))
  grid(columns: (1fr, auto), gutter: 1.25em, heavy(18pt, accent, ..line-height(1.2), name), beside)
  if author != "" { block(above: 1mm, text(rgb("#444"), writer)) }
})

#let lead(body) = kept(par(body))
#let flagged = (fill: blush, stroke: (left: 2pt + back))
#let remark = whole.with(..flagged, inset: (x: .9em, y: .3em))
#let callout = whole-if-short.with(..flagged, spacing: .6em, inset: (x: .9em, y: .55em))
#let note(body) = block(width: 100%, stroke: .5pt + accent, inset: (x: .8em, y: .3em), body)
#let card(name, formulas, body) = whole-if-short(spacing: .6em, stroke: (top: .5pt + faint), inset: (top: .45em), {
  set par(spacing: .2em)
  let head = heading(level: 2, titled(11pt, name))
  grid(columns: (auto, 1fr), column-gutter: 1em, align: (horizon, horizon + right), head, formulas.join(linebreak()))
  body
})
#let centred(..rows) = whole(breakable: rows.pos().len() > 6, align(center, rows.pos().join(linebreak())))
#let named(name, ..rows) = whole(breakable: rows.pos().len() > 6, par(hanging-indent: 2em, {
  heavy(10.4pt, accent, name) + h(1.1em) + rows.pos().join(linebreak())
}))

// Symbols stand at the right of a margin, so that the equals signs line up.
#let working(margin, ..lines) = block(spacing: .4em, width: 100%, {
  set text(..line-height(1.5))
  for (symbol, ..rows) in lines.pos() {
    whole(spacing: .14em, breakable: rows.len() > 6, par(hanging-indent: margin, {
      box(width: margin, h(1fr) + box(symbol) + h(.27em))
      rows.join(linebreak())
    }))
  }
})
#let carried = h(2em)
#let aside(body) = h(.9em) + box(text(.8em, rgb("#666"), body))
#let matrices(name, body) = block(width: 100%, spacing: .6em, fill: rgb("#f2f5f9"), inset: (x: .8em, y: .4em), {
  kept(below: 0pt, titled(8.5pt, name))
  body
})

#let captioned(label, body) = text(9pt, ..line-height(1.4))[#strong(label) #h(.25em)#body]
#let size-bar(part) = pad(y: .35em, rect(width: part * 8em, height: .6em, fill: accent))
#let tints = (wrong: rgb("#f8e3db"), follow_through: rgb("#fdf6dd"), repeated: rgb("#fdf6dd"))
#let tabular(width: 100%, caption: none, heads: (), verdicts: (), short: true, ..cells) = {
  let fill(x, y) = if verdicts != () and y > 0 { tints.at(verdicts.at(y - 1), default: none) }
  block(width: 100%, spacing: .9em, breakable: not short, pad(x: (100% - width) / 2, {
    if caption != none { kept(below: .32em, caption) }
    set text(9.5pt, ..line-height(1.3))
    show math.equation: set text(9.5pt)
    let head(body) = table.cell(inset: (y: .25em), stroke: (bottom: .5pt), align(bottom, strong(body)))
    let header = if heads != () { (table.header(..heads.map(head)),) }
    block(stroke: (y: .9pt), table(stroke: none, inset: (x: .6em, y: .17em), fill: fill, ..header, ..cells))
  }))
}
#let panel(picture, caption) = whole(above: if is-book { 1.3em } else { .6em }, below: .9em, {
  figure(picture)
  if caption != none { block(above: .6em, caption) }
})

#let blank = box(width: 4em, height: 1.2em, baseline: .15em, stroke: (bottom: .5pt))
#let signature(..fields) = block(above: 7mm, below: 4mm, for (label, entry) in fields.pos() {
  strong(label) + h(.6em) + box(width: 32%, stroke: (bottom: .5pt), entry) + h(2em)
})
#let question(symbol, id, worth: none) = {
  symbol
  let beside = if worth != none { text(8pt, quiet, worth) + h(1.5mm) }
  place(bottom + right, beside + box(height: 10mm, stroke: .5pt + quiet, inset: (x: .8mm, y: .2mm), align(top + left, {
    box(width: if id.starts-with("formula:") { 135mm } else { 22mm }, height: 0pt)
    block(above: 0pt, text(6pt, quiet, ..line-height(1.1), id))
  })))
}
#let questions(height, ..blanks) = whole(spacing: 0pt, inset: (y: 1.2mm), stroke: (bottom: .4pt + rgb("#c5ced8")), {
  grid(columns: (1fr,) * blanks.pos().len(), rows: height, column-gutter: 7mm, ..blanks)
})
#let answers(abreast, ..pairs) = block(spacing: 0pt, grid(
  columns: (1fr,) * abreast,
  inset: (x: .9em, y: .15em),
  ..pairs.pos().map(((symbol, value)) => grid.cell(stroke: (left: .5pt + faint), symbol + h(1fr) + value)),
))
