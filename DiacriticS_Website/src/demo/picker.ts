// A word's readings, in a popover under it. The browser closes it on Escape or a click elsewhere.
import type { Reading } from "../proxy/contract";
import { ARABIC, create, element, text } from "./page";

const MARGIN = 8;

const picker = element("picker");
const percent = (share: number) => (share < 0.01 ? "<1%" : `${Math.round(100 * share)}%`);

export const closePicker = () => picker.togglePopover(false);

/** `onPick` gets the new reading, or nothing when a pinned word is handed back to the model. */
export function openPicker(
  word: HTMLElement,
  readings: Reading[],
  pinned: string | undefined,
  onPick: (marked?: string) => void,
) {
  const current = pinned ?? readings[0].marked;
  const choose = (marked?: string) => () => {
    closePicker();
    word.focus();
    if (marked !== current) onPick(marked);
  };
  const buttons = readings.map(({ marked, confidence }) =>
    create(
      "button",
      { type: "button", ariaPressed: String(marked === current), onclick: choose(marked) },
      create("span", ARABIC, marked),
      create("meter", { value: confidence, ariaHidden: "true" }),
      create("small", { dir: "ltr" }, percent(confidence)),
    ),
  );
  if (pinned) buttons.push(create("button", { type: "button", className: "release", onclick: choose() }, text.release));
  picker.replaceChildren(...buttons);
  picker.showPopover();
  placeBeside(word.getBoundingClientRect());
  buttons.find((button) => button.ariaPressed === "true")?.focus();
}

function placeBeside(word: DOMRect): void {
  const { offsetWidth: width, offsetHeight: height } = picker;
  const centred = word.left + (word.width - width) / 2;
  const left = Math.max(MARGIN, Math.min(centred, document.documentElement.clientWidth - width - MARGIN));
  const goesAbove = word.bottom + height + MARGIN > innerHeight && word.top > height + MARGIN;
  picker.style.left = `${scrollX + left}px`;
  picker.style.top = `${scrollY + (goesAbove ? word.top - height - MARGIN : word.bottom + MARGIN)}px`;
}

picker.addEventListener("keydown", (event) => {
  const buttons = [...picker.querySelectorAll("button")];
  const step = { ArrowDown: 1, ArrowUp: -1, Tab: event.shiftKey ? -1 : 1 }[event.key];
  if (!step) return;
  event.preventDefault();
  buttons.at((buttons.indexOf(event.target as HTMLButtonElement) + step) % buttons.length)?.focus();
});
