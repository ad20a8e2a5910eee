// The story's wording. It holds no results: those come from Reports/results.json, into the `{name}` places.

export const en = {
  frame: {
    language: "English",
    skip: "Skip to the content",
    menu: "Site",
    report: "Report",
    demo: "Demo",
    colophon:
      "DiacriticS is an open toolkit. Its code is under the MIT licence; its weights follow the terms of their training data, some of which is for non-commercial use only. Set in Amiri and Newsreader. This site loads nothing from anywhere else.",
  },
  hero: {
    title: "Arabic, with its vowels restored",
    gloss: "“By the marks, the meaning is known.”",
    lead: "An open toolkit that puts back the marks that Arabic leaves unwritten. It runs offline on an ordinary processor, adds marks and nothing else, and tells you when it is unsure.",
    demo: "Try it on your text",
    report: "Read the report (PDF)",
  },
  why: {
    name: "Why marks matter",
    title: "Three letters, six words",
    lead: "Everyday Arabic is written without its short vowels. A fluent reader supplies them unawares. A child, a learner or a speech synthesiser has to guess.",
    bare: "As it is written",
    meanings: ["a contract", "a necklace", "knots", "he tied", "it was held", "he complicated"],
    endings: "And the last mark decides who did what",
    endingsLead:
      "A word’s final vowel gives its role in the sentence, so no dictionary can supply it. These two sentences have the same letters in the same order.",
    races: ["The hare beat the tortoise.", "The tortoise beat the hare."],
  },
  method: {
    name: "Method",
    title: "Label the letters. Never rewrite the text.",
    lead: "A language model that is asked for marks writes the whole text again, and may drop or invent words on the way. Our model only chooses a mark for each letter that is already there.",
    steps: [
      [
        "Remember",
        "A lexicon recalls how each word and its stem have been read before, leaving out readings that contradict the marks you wrote.",
      ],
      [
        "Read in context",
        "A small network reads each word’s letters, then the words around it, and weighs the marks that each letter could take.",
      ],
      [
        "Write back",
        "Impossible combinations are ruled out, and the best marks go into your original. Every other character stays as it was.",
      ],
      [
        "Test apart",
        "Lines that overlap a test set are removed before training. We score on {name}: {paragraphs} paragraphs, half Classical and half modern.",
      ],
    ],
    metrics: [
      ["DER", "Diacritic error rate", "The share of letters whose marks are wrong."],
      ["WER", "Word error rate", "The share of words with at least one wrong letter."],
    ],
    study:
      "The toolkit also rebuilds the pipeline of the DiacriticS study, which tested open language models as they come and then tuned some on growing shares of a marked corpus. We have run that pipeline with small models only, so the large models’ figures below are the study’s own.",
  },
  results: {
    name: "Results",
    title: "What we measured, beside what others report",
    lead: "Every figure here is read from the same file as the report’s. Error rates are percentages on {name}, case endings included, and lower is better.",
    origins: { measured: "Measured by us", reported: "Reported by {source}" },
    sources: { study: "the study" } as Record<string, string>,
    systems: {} as Record<string, string>,
    headline: {
      title: "The embedded model",
      letters: "of letters are marked wrongly",
      words: "of words have an error",
      altered: "of {paragraphs} paragraphs had their wording changed",
    },
    system: "System",
    best: [
      "The strongest systems",
      "The lowest DER among systems with a score over all paragraphs together, under the study’s corrected scorer. Fewer wrong letters need not mean fewer wrong words. Results under other scorers do not compare, and are listed under “All the scores”.",
    ],
    zeroShot: [
      "Open models, as they come",
      "No further training. Each figure is the mean of the benchmark’s two halves.",
    ],
    registers: [
      "Classical against modern",
      "DER on each half of the benchmark, for the best systems that have both figures.",
    ],
    registerNames: { CA: "Classical", MSA: "Modern" },
    scaling: [
      "What more data buys",
      "DER, on a logarithmic scale, as LoRA tuning gets more of the corpus. The untuned points had another prompt, and are means of the two halves.",
    ],
    share: "Share of the training corpus",
    positions: ["Where the errors fall", "The embedded model’s DER, by a letter’s place."],
    place: "Letter",
    places: {
      "word-internal": "Inside a word",
      "word-final": "At a word’s end",
      "sentence-final": "At a sentence’s end",
    } as Record<string, string>,
    all: "All the scores",
    allLead: "Scores compare only within one table, and only with the same kind of average.",
    table: "{name}, {paragraphs} paragraphs, scorer: {protocol}",
    average: "Average",
    averages: { pooled: "pooled", macro: "mean of halves" },
    noEndings: "without endings",
  },
  findings: {
    name: "Findings",
    title: "The study’s claims, checked",
    lead: "We put each claim to the figures that we have: the study’s own, and ours. The report gives the reasoning in full.",
    verdicts: { supported: "Supported", mixed: "Mixed", contradicted: "Contradicted", untested: "Untested" },
    tally: "Checks that hold: {held} of {tested}",
    claim: "The claim:",
    evidence: "The evidence",
    outcomes: { true: "Holds", false: "Fails", null: "Undecided" },
  },
  use: {
    name: "Use it",
    title: "On your own machine",
    lead: "It needs no GPU, account or network. It marks text, web pages, subtitles and Word documents, from the command line, from Python or over HTTP. If you ask, it also corrects spelling and adds punctuation.",
    limits:
      "It is weakest on news and rare names, and knows no dialect. It is no authority on the Quran, or on any text where one wrong vowel matters.",
  },
  sources: {
    name: "Sources",
    title: "Whose work this builds on",
    credit:
      "This project follows the DiacriticS study by Youssef S. Mohamed, Mahdi Alkhamis, Mohammad Alali and Saad Alnafjan. The language-model experiments, the corrected scorer’s rules and the figures marked as the study’s are their work. We are independent of them: they did not write this toolkit or this site, and any mistake here is ours.",
  },
};

export type StoryText = typeof en;
