// The layout of paper.pdf.

#import "common.typ": *

#let blue = rgb("#1a4480")

#let section(level, number, body) = if level == 3 {
  block(sticky: true, above: 1.2em, below: 0.7em, strong(body))
} else {
  heading(level: level, if number == "" { body } else { [#number#h(0.7em) #body] })
}

#let supplement(title) = {
  place.flush()
  section(1, "", title)
}

#let captioned(name, caption) = align(center, block(align(left, text(size: 0.92em)[#strong(name) #caption])))

#let small-table(body) = text(size: 9pt, body)

#let floating(position, body) = {
  let whole = block(width: 100%, breakable: false, spacing: 1.8em, body)
  if position.side == none { whole } else {
    place(position.side, float: true, scope: position.scope, clearance: 1.8em, whole)
  }
}

#let table-exhibit(position, name, caption, body, note) = floating(position, {
  block(width: 100%, below: 0.8em, captioned(name, caption))
  small-table(body)
  if note != [] { block(width: 100%, above: 0.7em, align(center, block(align(left, text(size: 8pt, note))))) }
})

#let figure-exhibit(position, name, caption, path, width, height) = floating(position, {
  layout(room => align(center, image(path, width: calc.min(width, room.width, width * (540pt / height)))))
  block(width: 100%, above: 0.7em, captioned(name, caption))
})

#let references(numbered: true, ..entries) = {
  section(1, "", "References")
  set text(size: 0.92em)
  set par(justify: false)
  if not numbered {
    for entry in entries.pos() { block(breakable: false, spacing: 0.95em, par(hanging-indent: 1.2em, entry)) }
  } else { grid(
    columns: (auto, 1fr),
    align: (right, left),
    column-gutter: 0.6em,
    row-gutter: 0.95em,
    ..for (index, entry) in entries.pos().enumerate(start: 1) {
      ([#("[" + str(index) + "]")#metadata(none)#label("cited-" + str(index))], grid.cell(breakable: false, entry))
    },
  ) }
}

#let disclosure(body) = block(above: 1.8em, text(size: 8.5pt, style: "italic", body))

#let paper(title: [], authors: (), byline: [], affiliations: (), abstract: [], columns: 1, margin: 80pt, body) = {
  set document(title: title, author: authors, date: none)
  set page(paper: "us-letter", margin: (x: margin, y: 72pt), columns: columns, numbering: "1")
  set std.columns(gutter: 20pt)
  set text(font: serif, size: if columns == 1 { 10.5pt } else { 10pt }, overhang: false)
  set par(justify: true, leading: 0.6em, spacing: 1.1em)
  show: common
  show link: set text(fill: blue)
  show heading: set par(justify: false)
  show heading.where(level: 1): set text(size: 12.5pt)
  show heading.where(level: 1): set block(above: 1.6em, below: 0.9em)
  show heading.where(level: 2): set text(size: 11pt)
  show heading.where(level: 2): set block(above: 1.4em, below: 0.8em)

  let head = align(center, {
    set par(justify: false)
    v(1em)
    block(width: 92%, below: 1.8em, text(size: 17pt, weight: "bold", title))
    if byline != [] { block(below: 1.4em, text(size: 11.5pt, byline)) }
    if affiliations != () { block(below: 1.4em, text(size: 9.5pt, affiliations.join(linebreak()))) }
  })
  if columns == 1 {
    place(top + center, float: true, clearance: 2.2em, {
      head
      block(above: 2em, below: 0.9em, strong("Abstract"))
      block(width: 86%, align(left, text(size: 0.94em, abstract)))
    })
  } else {
    place(top + center, float: true, scope: "parent", clearance: 2.2em, head)
    section(1, "", "Abstract")
    abstract
  }
  body
}
