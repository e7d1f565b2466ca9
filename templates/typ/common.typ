// Type, colours and mathematics. Lines are spaced as CSS spaces them, so that both engines give the same pages.
#let (ink, accent, back, quiet, faint) = ("#1b1b1b", "#1f4e79", "#9c2f1d", "#555", "#9fb1c3").map(rgb)
#let blush = rgb("#f8f3f0")

// Chinese sets its quotation marks at full width, so there they must not come from the Latin fonts.
#let latin = ("Source Serif 4", "STIX Two Math").map(name => {
  if language == "zh" { (name: name, covers: regex("[^“”]")) } else { name }
})
#let line-height(ems) = (top-edge: (ems / 2 + .33) * 1em, bottom-edge: (.33 - ems / 2) * 1em)
#let heavy = text.with(font: (..latin, "Noto Sans SC"), weight: 620)
#let breakable(word) = word.clusters().map(box).join()
#let dfrac(top, bottom) = math.display(math.frac(top, bottom))
#let tfrac(top, bottom) = math.inline(math.frac(top, bottom))
#let tall = box.with(inset: (y: .3em))
#let drawing(svg, ..options) = image(bytes(svg), format: "svg", ..options)

#let full-title = if variant == "" { title } else { title + " · " + variant }
#set document(title: full-title, author: if author == "" { () } else { author }, date: none)
#set text(font: (..latin, "Noto Serif SC"), variations: (opsz: 16), fill: ink, lang: language)
#set text(ligatures: false, cjk-latin-spacing: none, overhang: false)
#set smartquote(enabled: false)
#set par(leading: 0pt, linebreaks: "simple")
#set strong(delta: 0)
#show strong: heavy
#show math.equation: set text(font: ("STIX Two Math", "New Computer Modern Math", "Noto Serif SC"), weight: 400)
#set math.mat(delim: "[", align: right, column-gap: .8em, row-gap: .25em)
