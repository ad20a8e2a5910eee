// The results, and the pieces that every section uses. A string from the results is shown, never evaluated.

#let results = json(bytes(sys.inputs.results))
#let given = json(bytes(sys.inputs.given))
#let study-set = "sadeed-diac-25"
#let measured = results.systems.filter(row => row.origin == "measured")
#let system(id) = results.systems.find(row => row.id == id)

#let teal = rgb("#0f6b6b")
#let amber = rgb("#9a5412")
#let red = rgb("#b3261e")
#let grey = luma(90)

// Text of unknown length, with places to break in its long words.
#let name(string) = string.replace(regex("\p{Cc}"), " ").replace(regex("[!-~]{24}"), found => found.text + "\u{200b}")
#let arabic(size: 1.3em, body) = text(font: "Amiri", lang: "ar", dir: rtl, size: size, body)
#let clipped(word) = if word.clusters().len() > 18 { word.clusters().slice(0, 17).join() + "…" } else { word }
#let capital(string) = upper(string.first()) + string.slice(1)
#let whose(source) = text(fill: if source == "measured" { teal } else { amber }, given.labels.at(source))

#let whole(number) = str(int(calc.round(number))).rev().replace(regex("\d{3}\B"), found => found.text + ",").rev()
#let fixed(number) = if number == none { text(fill: grey)[–] } else {
  let hundredths = str(int(calc.round(number * 100)))
  hundredths = "0" * calc.max(3 - hundredths.len(), 0) + hundredths
  hundredths.slice(0, -2) + "." + hundredths.slice(-2)
}
#let plain(number) = if type(number) == int { whole(number) } else { fixed(number) }
#let size-of(weights) = if weights == none { fixed(none) } else if weights >= 8e8 {
  str(calc.round(weights / 1e9, digits: 1)) + "B"
} else { str(calc.round(weights / 1e6, digits: 1)) + "M" }

// A system's name, with its test set unless that is the study's.
#let full-name(id) = {
  let row = system(id)
  name(row.name + if row.test_set != study-set { ", on " + given.set_names.at(row.test_set) })
}

#let caption(body) = block(sticky: true, above: 1.3em, below: 0.6em, text(size: 9.5pt, weight: "bold", body))
#let remark(body) = block(above: 0.7em, below: 1.2em, text(size: 8.5pt, fill: grey, par(justify: false, body)))

#let sheet(columns, header, cells, align: (x, _) => if x == 0 { left } else { right }, ..more) = {
  set text(size: 8.8pt, number-width: "tabular", hyphenate: false)
  set par(justify: false)
  table(
    columns: columns,
    align: (x, y) => align(x, y) + horizon,
    stroke: (_, y) => (bottom: 0.3pt + luma(215)),
    inset: (x: 4pt, y: 3.1pt),
    ..more,
    table.header(table.hline(stroke: 0.7pt), ..header, table.hline(stroke: 0.4pt)),
    ..cells.flatten(),
    table.hline(stroke: 0.7pt),
  )
}

#let chart(id, title, ..note) = if id in given.charts {
  block(breakable: false, above: 1.3em, {
    caption(title)
    image(bytes(given.charts.at(id)), format: "svg", width: 100%, alt: title)
    note.pos().map(remark).join()
  })
}
