// What papers, slides and posters share.

#let serif = ("New Computer Modern", "Libertinus Serif", "Noto Serif CJK SC", "Source Han Serif SC", "Songti SC", "SimSun")

// Shrinks what would overflow its line.
#let fitted(body) = layout(room => {
  let width = measure(body).width
  if width > room.width { scale(room.width / width * 100%, reflow: true, box(width: width + 0.1pt, body)) } else { body }
})

#let placeholder = highlight(fill: rgb("#ffe9a8"), "[unverified]")

// `shares` is none where no cell needs to wrap. `spans` are the headings above the header, each with its count of columns.
#let ruled(numeric, shares, spans, header, ..cells) = {
  set par(justify: false, leading: 0.5em)
  let count = numeric.len()
  let head = if spans == () { 0 } else { 1 }
  let last = head + calc.div-euclid(cells.pos().len(), count)
  let spanners = spans.map(((title, columns)) => table.cell(
    colspan: columns,
    align: center + bottom,
    inset: (x: 0.62em, top: 0.6em, bottom: 0.4em),
    title,
  ))
  let start = 0
  let rules = ()
  for (title, columns) in spans {
    if title != [] { rules.push(table.hline(y: 1, start: start, end: start + columns, stroke: 0.03em)) }
    start += columns
  }
  let body = table(
    columns: if shares == none { count } else { shares.map(share => share * 1fr) },
    align: (x, y) => (if numeric.at(x) { right } else { left }) + (if y <= head { bottom } else { top }),
    inset: (x, y) => (
      x: 0.62em,
      top: if y <= head + 1 { 0.6em } else { 0.32em },
      bottom: if y in (head, last) { 0.6em } else { 0.32em },
    ),
    stroke: none,
    column-gutter: spans.map(((_, columns)) => (0pt,) * (columns - 1) + (0.6em,)).flatten(),
    table.hline(stroke: 0.09em),
    table.header(..spanners, ..header),
    ..rules,
    table.hline(stroke: 0.05em),
    ..cells,
    table.hline(stroke: 0.09em),
  )
  block(breakable: false, width: 100%, align(center, if shares == none { fitted(body) } else { body }))
}

#let common(body) = {
  show raw: set text(font: "DejaVu Sans Mono")
  show raw.where(block: true): it => block(width: 100%, inset: 0.7em, fill: luma(246), it)
  show quote.where(block: true): set pad(x: 1.5em)
  set list(indent: 0.8em)
  set enum(indent: 0.8em)
  body
}

#let numbered(number, formula) = block(width: 100%, above: 1.1em, below: 1.1em, grid(
  columns: (2em, 1fr, 2em),
  align: (left, center + horizon, right + horizon),
  [], fitted(formula), number,
))

#let displayed(formula) = block(width: 100%, above: 1.1em, below: 1.1em, align(center, fitted(formula)))
