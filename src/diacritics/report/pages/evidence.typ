// The sections that rest on predictions and timings: speed, protocols and errors.

#import "parts.typ": *

#let speed() = if results.speeds.len() == 0 [No run has a speed. The study does not say how fast its models predict.] else [
  Only timings from an idle machine compare with each other, and then only for the same use, text and hardware. A run
  folder's own clock also counts whatever else the machine was doing, so it gives no more than an order of magnitude.
  The study does not say how fast its models predict.

  #chart("speed", "Accuracy against speed")[Lower and further right is better. A dotted line joins the uses of one system.]
  #caption[Where each speed comes from, all #whose("measured")]
  #block(breakable: results.speeds.len() > 20, sheet(
    (1fr, auto, 1.7fr),
    ([System], [Words a second], [How it was timed]),
    results.speeds.map(row => (
      full-name(row.system),
      if row.words_per_second < 10 { fixed(row.words_per_second) } else { whole(row.words_per_second) },
      if row.controlled { name((row.use, row.text, row.hardware, row.source).join("; ")) } else {
        text(fill: grey)[the run's own clock; machine and load not recorded]
      },
    )),
    align: (x, _) => if x == 1 { right } else { left },
  ))
]

#let protocols() = [
  A protocol decides what counts as a letter, what counts as wrong, and what becomes of a paragraph whose words were
  changed. The study's `corrected` protocol aligns the words and charges for each change. The benchmark's own, `sadeed`,
  leaves the paragraph out. `catt` takes an edit distance that also counts spaces, `fadel` refuses changed text, and
  `spoken` forgives marks that do not change the sound.

  #let shown = ("corrected", "sadeed", "catt", "fadel", "spoken")
  #block(breakable: false)[
    #caption[One sentence, one change at a time: DER, #whose("measured")]
    #sheet(
      (auto, 1fr, 20mm, ..(auto,) * (shown.len() - 1)),
      ([Change], [Prediction], ..shown.map(raw)),
      results.protocol_cases.map(case => (
        case.change,
        pad(top: 6pt, bottom: 3pt, arabic(size: 13pt, case.prediction)),
        ..shown.map(protocol => fixed(case.DER_ce.at(protocol))),
      )),
    )
    #remark[A dash means that the protocol drops or refuses the sentence.]
  ]

  #if results.protocols.len() > 0 [
    #caption[The same predictions under each protocol: pooled DER, #whose("measured")]
    #sheet(
      (1fr, ..(auto,) * (shown.len() + 2)),
      ([System], ..shown.map(raw), [Paragraphs that \ `sadeed` drops], [% of errors \ in them]),
      results.protocols.map(row => {
        let under(protocol) = row.scores.find(score => score.protocol == protocol)
        let dropped = under("sadeed").dropped
        (
          full-name(row.system),
          ..shown.map(protocol => fixed(if under(protocol).rates != none { under(protocol).rates.DER_ce })),
          if dropped == none [all] else { whole(dropped) },
          fixed(row.errors_in_dropped),
        )
      }),
    )
    #remark[Dropping paragraphs can lower a score. Losing a shadda that is stored after its vowel can raise it. The workbook has all eight protocols.]
    #chart("protocols", "Three protocols, one set of predictions for each system")
  ]
]

#let excerpt(words) = {
  let cell(word, key) = {
    let fill = if not word.wrong { black } else if key == "reference" { teal } else { red }
    arabic(size: 13.5pt, text(fill: fill, if word.at(key) == "" { "—" } else { clipped(word.at(key)) }))
  }
  let line(key) = align(right, arabic(size: 1em, words.map(word => cell(word, key)).join(h(0.7em))))
  set par(justify: false, leading: 1.3em)
  block(breakable: false, stroke: (top: 0.3pt + luma(215)), inset: (top: 12pt), below: 12pt, grid(
    columns: (auto, 1fr),
    row-gutter: 15pt,
    column-gutter: 1em,
    align: horizon,
    text(size: 8.5pt, fill: grey)[reference], line("reference"),
    text(size: 8.5pt, fill: grey)[prediction], line("prediction"),
  ))
}

#let errors() = if results.errors.len() == 0 [No run came with its predictions, so there are no errors to analyse.] else [
  All of this section is #whose("measured"), from the runs that came with their predictions, under the `corrected`
  protocol unless a run was graded as `spoken`. A wrong letter has one
  kind: the first that applies of an altered word, a mark left out or added, shadda, tanween, a vowel against a sukun,
  and a wrong vowel.

  #chart("error-kinds", "What kind of error")
  #chart("positions", "Where in the word")[A word's end here excludes the last word of a sentence.]

  #let paragraphs(row) = results.test_sets.find(known => known.id == system(row.system).test_set).paragraphs
  #let best = results.errors.sorted(key: row => (-paragraphs(row), system(row.system).pooled.DER_ce)).first()
  == A closer look at #full-name(best.system)
  #block(sticky: true)[
    This is the most accurate run on the largest test set. `diacritics analyze` gives the same view of any other.
  ]

  #if best.confusions.len() + best.examples.len() == 0 [It made no error.] else [
    #block(breakable: false, grid(
      columns: (1fr, 1.15fr),
      column-gutter: 8mm,
      [
        #caption[The commonest confusions]
        #sheet(
          (1fr, 1fr, auto),
          ([Reference], [Predicted], [% of errors]),
          best.confusions.map(row => (row.reference, row.predicted, fixed(row.share)).map(cell => box(height: 16pt, [#cell]))),
          align: (x, _) => if x < 2 { left } else { right },
        )
      ],
      [
        #caption[The costliest words, as most often mistaken]
        #sheet(
          (1fr, 1fr, auto, auto),
          ([Reference], [Predicted], [Wrong letters], [Uses]),
          best.costliest_words.map(row => (
            ..(row.reference, row.predicted).map(word => box(height: 16pt, inset: (top: 3pt), arabic(size: 13pt, clipped(word)))),
            whole(row.errors),
            whole(row.occurrences),
          )),
          align: (x, _) => right,
        )
      ],
    ))
    #caption[From its worst paragraphs, around the first error]
    #best.examples.map(excerpt).join()
    #remark[A difference is not always the system's mistake: a reference may follow another convention, or slip.]
  ]
]
