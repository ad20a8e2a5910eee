// Ties the controls to the model: any change starts a new pass, and cancels the one before it.
import { MOST_CHARACTERS, Refusal, type Word } from "../proxy/contract";
import { fill } from "../text/fill";
import { declined, showCorrections } from "./corrections";
import { EXAMPLES } from "./examples";
import { isDoubtful, showOutput } from "./output";
import { create, element, text } from "./page";
import { closePicker, openPicker } from "./picker";
import { restore, type Restored } from "./restore";

const TYPING_PAUSE_MS = 150;
const SLOW_MS = 10_000;

const form = element<HTMLFormElement>("demo");
const input = element<HTMLTextAreaElement>("input");
const [correct, punctuate] = ["correct", "punctuate"].map(element<HTMLInputElement>);
const [output, status, problem] = ["output", "status", "problem"].map(element<HTMLElement>);

let pass = new AbortController();
let latest: Restored | undefined;
let examplesShown = 0;

async function update({ pause = 0, afterPick = false } = {}): Promise<void> {
  pass.abort();
  const { signal } = (pass = new AbortController());
  const length = [...input.value].length;
  element("count").textContent = fill(text.count, { count: length, most: MOST_CHARACTERS });
  input.ariaInvalid = String(length > MOST_CHARACTERS);
  if (!input.value.trim()) {
    latest = undefined;
    return show("empty");
  }
  if (length > MOST_CHARACTERS) return show("failed", text.errors.TEXT_TOO_LONG);

  setState("waiting");
  const slow = setTimeout(() => signal.aborted || (status.textContent = text.waking), SLOW_MS);
  try {
    await new Promise((resume) => setTimeout(resume, pause));
    signal.throwIfAborted();
    const style = String(new FormData(form).get("style"));
    const wishes = { text: input.value, style, correct: correct.checked, punctuate: punctuate.checked, declined };
    const restored = await restore(wishes, latest, signal);
    signal.throwIfAborted();
    show("done", "", restored, afterPick ? latest?.words : undefined);
    latest = restored;
  } catch (error) {
    if (signal.aborted) return;
    show(
      "failed",
      error instanceof Refusal ? (text.errors[error.code] ?? text.errors.UPSTREAM_ERROR) : text.errors.OFFLINE,
    );
  } finally {
    clearTimeout(slow);
  }
}

function setState(state: "empty" | "waiting" | "done" | "failed"): void {
  form.dataset.state = state;
  output.ariaBusy = String(state === "waiting");
  for (const id of ["copy", "download"]) element<HTMLButtonElement>(id).disabled = !output.textContent;
}

function show(state: "empty" | "done" | "failed", message = "", restored?: Restored, before?: Word[]): void {
  closePicker();
  if (restored) showOutput(restored, offerReadings, before);
  else output.replaceChildren();
  showCorrections(restored?.edits ?? []);
  if (problem.textContent !== message) problem.textContent = message; // or it is announced again at every key
  status.textContent = restored ? fill(text.marked, { count: restored.words.filter(isDoubtful).length }) : "";
  element("timing").textContent = restored
    ? fill(text.timing, { model: restored.modelLabel, time: restored.durationMs })
    : "";
  setState(state);
}

function offerReadings(word: Word, at: HTMLElement): void {
  const restored = latest!;
  const pin = restored.pins.find(({ start }) => start === word.start);
  const readings = pin?.readings ?? [word, ...word.alternatives];
  openPicker(at, readings, pin?.marked, (marked) => {
    const others = restored.pins.filter((other) => other !== pin);
    const picked = marked ? [{ start: word.start, end: word.end, marked, readings }] : [];
    restored.pins = [...others, ...picked].sort((one, other) => one.start - other.start);
    update({ afterPick: true });
  });
}

function startOver(typed: string): void {
  input.value = typed;
  latest = undefined;
  output.replaceChildren();
  declined.clear();
  update();
}

form.addEventListener("input", (event) => update({ pause: event.target === input ? TYPING_PAUSE_MS : 0 }));
form.addEventListener("submit", (event) => {
  event.preventDefault();
  update();
});

element("example").addEventListener("click", () => {
  const example = EXAMPLES[examplesShown++ % EXAMPLES.length];
  [correct.checked, punctuate.checked] = [!!example.correct, !!example.punctuate];
  startOver(example.text);
});

element("clear").addEventListener("click", () => {
  startOver("");
  input.focus();
});

element("copy").addEventListener("click", async () => {
  try {
    await navigator.clipboard.writeText(output.textContent);
    status.textContent = text.copied;
  } catch {
    getSelection()?.selectAllChildren(output);
    status.textContent = text.notCopied;
  }
});

element("download").addEventListener("click", () => {
  const href = URL.createObjectURL(new Blob([output.textContent], { type: "text/plain;charset=utf-8" }));
  create("a", { href, download: "marked.txt" }).click();
  URL.revokeObjectURL(href);
});

// After going back, the browser has put the visitor's text in the box again by now.
addEventListener("pageshow", () => update());
