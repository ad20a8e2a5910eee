// The study's claims, with their verdicts and the checks behind them.

#import "parts.typ": *

#let verdict(finding) = {
  let fill = (supported: teal, mixed: amber, contradicted: red, untested: grey).at(finding.verdict)
  text(fill: fill, weight: "bold", capital(finding.verdict))
}
#let tally(finding) = if finding.tested == 0 [no check decides] else [#finding.held of #finding.tested]

#let verdicts() = sheet(
  (1fr, auto, auto),
  ([The study's claim], [Verdict], [Checks that hold]),
  results.findings.map(finding => (link(label(finding.id), finding.title), verdict(finding), tally(finding))),
  align: (x, _) => if x < 2 { left } else { right },
)

#let finding(finding) = [
  #heading(level: 2, finding.title) #label(finding.id)
  #block(sticky: true)[
    #emph[The #finding.stated_in.map(place => (readme: "README", site: "site").at(place)).join(" and the "):]
    #finding.claim

    #verdict(finding) (#tally(finding)). #finding.context.split("`").enumerate().map(((place, part)) => if calc.odd(place) { raw(part) } else { part }).join()
  ]
  // A test that is put to many systems is named once, above them.
  #let is-shared(check) = finding.checks.filter(other => other.test == check.test).len() > 1
  #let cells = ()
  #for (place, check) in finding.checks.enumerate() {
    let systems = check.systems.map(full-name).join(", ")
    if is-shared(check) and (place == 0 or finding.checks.at(place - 1).test != check.test) {
      cells.push(table.cell(colspan: 4, fill: luma(245), emph(check.test)))
    }
    cells += (
      if is-shared(check) { pad(left: 6pt, systems) } else { (check.test, systems).filter(part => part != none).join(": ") },
      check.figures.pairs().map(((key, value)) => [#key~#strong(plain(value))]).join[; ],
      whose(check.source),
      if check.holds == none [–] else if check.holds [yes] else { text(fill: red)[no] },
    )
  }
  #block(breakable: finding.checks.len() > 20, sheet(
    (1fr, 1.25fr, 33mm, auto),
    ([Check], [Figures], [Whose], [Holds]),
    cells,
    align: (x, _) => left,
  ))
]
