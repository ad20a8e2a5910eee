#import "parts.typ": *
#import "scores.typ": other-tables, scores
#import "evidence.typ": errors, protocols, speed
#import "findings.typ": finding, verdicts

#set document(title: "DiacriticS: restoring the diacritics of written Arabic", date: none)
#set text(font: ((name: "Amiri", covers: regex("\p{scx=Arabic}")), "Libertinus Serif"), size: 10.5pt, lang: "en", region: "gb")
#set par(justify: true)
#set page(paper: "a4", margin: (x: 20mm, top: 20mm, bottom: 22mm), footer: context text(size: 8.5pt, fill: grey)[
  DiacriticS #results.version #h(1fr) #counter(page).display()
])
#set heading(numbering: (..levels) => if levels.pos().len() == 1 { numbering("1", ..levels) })
#show heading.where(level: 1): set text(size: 14pt, fill: teal)
#show heading.where(level: 1): set block(above: 1.6em, below: 0.8em)
#show heading.where(level: 2): it => block(above: 1.5em, below: 0.7em, sticky: true, text(size: 11.5pt, it.body))
#show raw: set text(size: 1.02em)

#grid(
  columns: (1fr, auto),
  align: horizon,
  [
    #text(size: 28pt, weight: "bold", fill: teal)[DiacriticS] \
    #text(size: 13pt)[Restoring the diacritics of written Arabic]
  ],
  arabic(size: 28pt, text(fill: teal)[تَشْكِيلُ النَّصِّ الْعَرَبِيِّ]),
)
#v(2mm)
#line(length: 100%, stroke: 0.6pt + teal)

This report sets the runs that were graded with the DiacriticS toolkit beside the figures of the DiacriticS study, by
Youssef S. Mohamed, Mahdi Alkhamis, Mohammad Alali and Saad Alnafjan. The toolkit is independent of them. Every figure
is labelled: it was either #whose("measured"), with the toolkit, or is quoted as #whose("study") or by someone else,
and was not run again.

= Summary

#let ranked = results.systems.filter(row => (row.test_set, row.protocol) == (study-set, "corrected") and row.pooled != none)
#let best(source, metric) = {
  let rows = ranked.filter(row => row.source == source and row.pooled.at(metric) != none)
  rows.sorted(key: row => row.pooled.at(metric)).at(0, default: none)
}
#let leaders = ("measured", "study").map(source => (best(source, "DER_ce"), best(source, "WER_ce"))).flatten().filter(row => row != none).dedup()

#if measured.len() == 0 [No run has been measured yet, so this report holds published figures alone.] else [
  #if measured.len() == 1 [One run was] else [#measured.len() runs were] measured, and
  #(results.systems.len() - measured.len()) results are quoted.
  #if best("measured", "DER_ce") == none [None of the runs is on all of SadeedDiac-25 under the study's protocol, so none compares with its figures.]
]

#caption[The best systems of each origin, by pooled DER and WER: SadeedDiac-25, corrected protocol, percent]
#sheet(
  (1fr, ..(auto,) * 7),
  ([System], [Whose figures], [Size], [CA DER], [MSA DER], [Pooled DER], [95% interval], [Pooled WER]),
  leaders.map(row => (
    name(row.name),
    whose(row.source),
    size-of(row.parameters),
    ..("CA", "MSA").map(register => fixed(row.registers.at(register, default: (DER_ce: none)).DER_ce)),
    fixed(row.pooled.DER_ce),
    if row.interval == none { fixed(none) } else { row.interval.map(fixed).join("–") },
    fixed(row.pooled.WER_ce),
  )),
  align: (x, _) => if x < 2 { left } else { right },
)
#remark[Others have published lower figures under other protocols, which do not compare with these: see section #ref(<results>, supplement: none).]

#caption[The study's findings against the evidence (section #ref(<findings>, supplement: none))]
#verdicts()

= The task and its measures

Arabic is mostly written without its short vowels, so one string of letters can be several words. A reader chooses
among them from the context, and a speech synthesiser has to do the same.

#pad(top: 5mm, bottom: 2mm, grid(
  columns: (1fr,) * 5,
  align: center,
  row-gutter: 5mm,
  ..("كَتَّبَ", "كُتُبٌ", "كُتِبَ", "كَتَبَ", "كتب").map(word => arabic(size: 24pt, word)),
  ..("he made someone write", "books", "it was written", "he wrote", "as it is printed").map(gloss => text(size: 9pt, fill: grey, gloss)),
))

A system is given text without its marks, and its answer is compared with a marked reference. *DER* is the percentage
of letters whose marks are wrong, and *WER* the percentage of words with any such letter. Both include the *case
ending*, the last letter of every word, unless a table says otherwise. Lower is better.

SadeedDiac-25 has 1,200 paragraphs: 600 of Classical Arabic (*CA*) and 600 of Modern Standard Arabic (*MSA*). A *macro*
figure is the plain mean of the two halves. A *pooled* figure counts all paragraphs together, so the half with more
letters weighs more. The two differ, and this report says which it gives. Scores compare only on the same test set and
under the same protocol.

The study ran twelve open models zero-shot. It then tuned two 4B models with LoRA on nested 10, 30 and 50% of a largely
Classical corpus of a million passages, and a 0.8B model on all of it: with LoRA, in full, and as a tagger that labels
letters and cannot rewrite them.

= Results <results>

Trained systems come first and zero-shot ones after them, each by pooled DER or, where there is none, by macro DER. A
dash is a figure that its source does not give. The systems were trained on different text, so a gap is not due to the
model alone.

#scores(study-set, "corrected")
#chart("registers", "Classical against modern text, under the corrected protocol")[Rows marked as reported are the study's.]

== Other test sets and protocols

Each table stands alone: its figures compare with no other table's. `zero-skip` is Interscript's variant of `sadeed`,
which moves a model's marks onto the input's letters and so leaves no paragraph out.
#if results.test_sets.any(known => known.paragraphs < given.limits.paragraphs) [
  A set of fewer than #given.limits.paragraphs paragraphs shows that a pipeline works, and is too small to rank systems.
]
#for (test-set, protocol) in other-tables { scores(test-set, protocol) }

= Scaling and loss

#chart("scaling", "Error against the share of the training data")[
  The point at zero is the base model. The study gave it another prompt than its tuned models.
]
#if results.losses.len() == 0 [No run came with a training log, so there are no loss curves.]
#chart("losses", "Loss by training step, measured here")[
  Each panel has its own scale: losses of different models and texts do not compare.
  #if results.losses.len() > given.limits.panels [The workbook has all #results.losses.len() logs.]
]

= Speed
#speed()

= Protocols
#protocols()

= Errors
#errors()

= The study's findings, checked <findings>

Each claim is put in our words and tested against every figure that bears on it. It is _supported_ if all of its checks
hold, _mixed_ if at least half do, and otherwise _contradicted_. A check compares two figures and is no test of
significance; a run of fewer than #given.limits.paragraphs paragraphs is not used. Gains, gaps and shares under the
study's label are our arithmetic on its figures.

#results.findings.map(finding).join()

= Sources

#set list(spacing: 0.9em)
#show list: set par(justify: false)
#for source in results.sources [
  - #whose(source.id): #source.citation #box(link(source.url, text(size: 9pt, source.url)))
]

Measured figures come from the run folders that `results.json` names, each with the signature of its score. That file
and the workbook hold every figure in full; a chart shows #given.limits.rows systems at most. The Arabic is set in Amiri,
by Khaled Hosny and the Amiri project.

#pagebreak()
#heading(numbering: none)[Appendix]
#scores(study-set, "corrected", endings: false)
