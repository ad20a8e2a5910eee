// The list of corrections, each of which the visitor may turn down.
import type { Edit } from "../proxy/contract";
import { ARABIC, create, element, text } from "./page";
import { nameOf } from "./restore";

const list = element("edits");

export const declined = new Set<string>();

export function showCorrections(edits: Edit[]): void {
  const focused = list.querySelector<HTMLInputElement>(":focus")?.value;
  const distinct = new Map(edits.map((edit) => [nameOf(edit), edit]));
  list.replaceChildren(...[...distinct].map(([name, edit]) => itemFor(name, edit)));
  element("corrections").hidden = !edits.length;
  [...list.querySelectorAll("input")].find(({ value }) => value === focused)?.focus();
}

function itemFor(name: string, { original, replacement, kind }: Edit): HTMLElement {
  const box = create("input", { type: "checkbox", value: name, checked: !declined.has(name) });
  box.addEventListener("input", () => (box.checked ? declined.delete(name) : declined.add(name)));
  const change = create(
    "span",
    { dir: "rtl" },
    create("del", ARABIC, original),
    create("span", { className: "unseen" }, ` ${text.becomes} `),
    create("ins", ARABIC, replacement),
  );
  return create("li", {}, create("label", {}, box, change, create("small", {}, text.kinds[kind] ?? kind)));
}
