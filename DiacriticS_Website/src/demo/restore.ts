// One pass over the visitor's text: correct, punctuate, write in the picked readings, and mark.
import type { Answer, Edit, Task, Word } from "../proxy/contract";
import { ask } from "./ask";
import { type Letter, lettersOf, replaced, textOf, withEdits, withPunctuation } from "./letters";
import { movePins, type Pin, unpinned } from "./pins";

export interface Wishes {
  text: string;
  style: string;
  correct: boolean;
  punctuate: boolean;
  /** The corrections that the visitor turned down, by `nameOf`. */
  declined: Set<string>;
}

/** The offsets of `words` and `pins` are in `letters`; those of `edits` are in the typed text. */
export interface Restored extends Answer {
  letters: Letter[];
  words: Word[];
  pins: Pin[];
  edits: Edit[];
}

export const nameOf = (edit: Edit) => `${edit.original}\n${edit.replacement}`;

export async function restore(wishes: Wishes, previous: Restored | undefined, signal: AbortSignal): Promise<Restored> {
  let durationMs = 0;
  const step = async (task: Task, letters: Letter[], options = {}) => {
    const answer = await ask(task, { text: textOf(letters), ...options }, signal);
    durationMs += answer.durationMs;
    return answer;
  };

  let letters = lettersOf(wishes.text);
  const edits = (wishes.correct && (await step("correct", letters, { edits: true })).edits) || [];
  const accepted = edits.filter((edit) => !wishes.declined.has(nameOf(edit)));
  letters = withEdits(letters, accepted);
  if (wishes.punctuate) letters = withPunctuation(letters, (await step("punctuate", letters)).output);

  const pins = previous ? movePins(previous.pins, textOf(previous.letters), textOf(letters)) : [];
  const pinned = replaced(letters, pins, (pin) => lettersOf(pin.marked));
  const answer = await step("diacritize", pinned, { style: wishes.style, words: true });

  // Another kind of endpoint may give the text alone.
  if (!answer.words) return { ...answer, durationMs, letters: lettersOf(answer.output), words: [], pins: [], edits };
  const words = answer.words.map((word) => ({
    ...word,
    start: unpinned(word.start, pins),
    end: unpinned(word.end, pins),
  }));
  return { ...answer, durationMs, letters, words, pins, edits };
}
