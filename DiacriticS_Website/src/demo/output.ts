// The marked text. It is one tab stop, and the arrow keys move among the words that have other readings.
import type { Span, Word } from "../proxy/contract";
import { type Letter, textOf } from "./letters";
import { create, element } from "./page";
import type { Restored } from "./restore";

const SURE_ENOUGH = 0.8;

const output = element("output");
const choices = () => [...output.querySelectorAll<HTMLElement>("[role=button]")];

export const isDoubtful = (word: Word) => word.confidence < SURE_ENOUGH;

/** `before` is the same text as it was marked before a pick: the words that followed the pick light up. */
export function showOutput(restored: Restored, onOpen: (word: Word, at: HTMLElement) => void, before?: Word[]): void {
  const { letters, words, pins } = restored;
  const hadFocus = output.contains(document.activeElement);
  const stop = choices().find((choice) => choice.tabIndex === 0)?.dataset.start;
  const parts: (Node | string)[] = [];
  let end = 0;

  for (const [number, word] of words.entries()) {
    const isPinned = pins.some(({ start }) => start === word.start);
    const states = { pinned: isPinned, doubtful: !isPinned && isDoubtful(word), corrected: isCorrected(letters, word) };
    const names = Object.entries(states).flatMap(([name, holds]) => (holds ? name : []));
    const shown = create("span", { className: names.join(" ") }, word.marked);
    shown.classList.toggle("followed", !!before && before[number]?.marked !== word.marked);
    if (names.length) shown.setAttribute("aria-describedby", names.map((name) => `legend-${name}`).join(" "));
    if (isPinned || word.alternatives.length) {
      // A real button is a box of its own, which would upset the order of mixed Arabic and Latin.
      Object.assign(shown, { role: "button", ariaHasPopup: "dialog", tabIndex: -1 });
      shown.dataset.start = String(word.start);
      shown.addEventListener("click", () => {
        moveTo(shown);
        onOpen(word, shown);
      });
    }
    parts.push(...between(letters.slice(end, word.start)), shown);
    end = word.end;
  }
  output.replaceChildren(...parts, ...between(letters.slice(end)));

  const next = choices().find((choice) => choice.dataset.start === stop) ?? choices()[0];
  if (next) next.tabIndex = 0;
  if (hadFocus) next?.focus();
}

const isCorrected = (letters: Letter[], { start, end }: Span) =>
  letters.slice(start, end).some(({ origin }) => origin === "corrected");

function between(letters: Letter[]): (Node | string)[] {
  if (!letters.some(({ origin }) => origin === "punctuation")) return [textOf(letters)];
  return letters.map(({ character, origin }) =>
    origin === "punctuation" ? create("span", { className: origin }, character) : character,
  );
}

function moveTo(choice: HTMLElement): void {
  for (const other of choices()) other.tabIndex = other === choice ? 0 : -1;
  choice.focus();
}

output.addEventListener("keydown", (event) => {
  const all = choices();
  const at = all.indexOf(event.target as HTMLElement);
  if (at < 0 || event.altKey || event.ctrlKey || event.metaKey) return;
  const places = {
    ArrowLeft: at + 1,
    ArrowDown: at + 1,
    ArrowRight: at - 1,
    ArrowUp: at - 1,
    Home: 0,
    End: all.length - 1,
  };
  if (event.key === "Enter" || event.key === " ") all[at].click();
  else if (event.key in places) moveTo(all[places[event.key as keyof typeof places]] ?? all[at]);
  else return;
  event.preventDefault();
});
