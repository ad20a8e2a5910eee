// A text as a list of code points, which is how the server counts, each remembering how it came to be there.
import type { Edit, Span } from "../proxy/contract";

export interface Letter {
  character: string;
  origin?: "corrected" | "punctuation";
}

export const lettersOf = (text: string, origin?: Letter["origin"]): Letter[] =>
  [...text].map((character) => ({ character, origin }));

export const textOf = (letters: Letter[]): string => letters.map(({ character }) => character).join("");

/** Replaces spans, which are in order and do not overlap. */
export function replaced<Part extends Span>(letters: Letter[], spans: Part[], by: (span: Part) => Letter[]): Letter[] {
  const result = [...letters];
  for (const span of spans.toReversed()) result.splice(span.start, span.end - span.start, ...by(span));
  return result;
}

export const withEdits = (letters: Letter[], edits: Edit[]): Letter[] =>
  replaced(letters, edits, (edit) => lettersOf(edit.replacement, "corrected"));

/** Punctuation only inserts, so whatever is not the next old letter is new. */
export function withPunctuation(letters: Letter[], punctuated: string): Letter[] {
  let next = 0;
  return lettersOf(punctuated, "punctuation").map((letter) =>
    letter.character === letters[next]?.character ? letters[next++] : letter,
  );
}
