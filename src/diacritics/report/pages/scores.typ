// A table for each test set and protocol, in which measured and reported rows stand in blocks of their own.

#import "parts.typ": *

#let rates-of(row, part) = if part.at(0) == "register" { row.registers.at(part.at(1), default: none) } else {
  row.at(part.at(1))
}
#let rate(row, part, metric) = if rates-of(row, part) != none { rates-of(row, part).at(metric) }

#let order(row) = {
  let overall = (row.pooled, row.macro).find(rates => rates != none)
  (int(row.origin == "reported"), int(row.group == "zero-shot"), if overall == none { 0 } else { overall.DER_ce })
}

#let score-table(rows, metrics, notes) = {
  let registers = rows.map(row => row.registers.keys()).flatten().dedup()
  let parts = (if registers.len() <= 2 { registers } else { () }).map(key => ("register", key))
  parts += (("average", "macro"), ("average", "pooled")).filter(part => rows.any(row => rates-of(row, part) != none))
  let width = 2 + 2 * parts.len()
  let header = (
    table.cell(rowspan: 2)[System],
    table.cell(rowspan: 2)[Size],
    ..metrics.map(metric => table.cell(colspan: parts.len(), align: if parts.len() > 1 { center } else { right }, strong(metric.slice(0, 3)))),
    ..parts.map(part => clipped(part.at(1))) * 2,
  )
  let cells = ()
  for source in rows.map(row => row.source).dedup() {
    let fill = if source == "measured" { teal } else { amber }
    let label = table.cell(colspan: width, fill: fill.lighten(90%), align: left, strong(whose(source)))
    cells.push(table.header(level: 2, label))
    for row in rows.filter(row => row.source == source) {
      let mark = if row.note in notes { super(str(notes.position(note => note == row.note) + 1)) }
      cells += (name(row.name) + mark, size-of(row.parameters))
      cells += metrics.map(metric => parts.map(part => fixed(rate(row, part, metric))))
    }
  }
  block(breakable: rows.len() > 12, sheet((1fr, 11mm, ..(12.2mm,) * (width - 2)), header, cells))
}

#let scores(test-set, protocol, endings: true) = {
  let rows = results.systems.filter(row => (row.test_set, row.protocol) == (test-set, protocol)).sorted(key: order)
  let notes = if endings { rows.map(row => row.note).filter(note => note != "").dedup() } else { () }
  caption[#name(given.set_names.at(test-set)), #protocol protocol, #if endings [with] else [without] case endings]
  score-table(rows, if endings { ("DER_ce", "WER_ce") } else { ("DER_noce", "WER_noce") }, notes)
  if notes.len() > 0 { remark(notes.enumerate(start: 1).map(((number, note)) => [#super(str(number))~#name(note)]).join[ ]) }
}

#let other-tables = results.systems.map(row => (row.test_set, row.protocol)).dedup().filter(key => key != (study-set, "corrected"))
