// The elements and wording that Demo.astro gives the script.
import type { DemoText } from "../text/demo";

export const element = <Kind = HTMLElement>(id: string) => document.getElementById(id) as Kind;

export const text: DemoText = JSON.parse(element("demo").dataset.text!);

/** Strings become text nodes, so nothing that a visitor or a server wrote is ever read as HTML. */
export function create<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  properties: Partial<HTMLElementTagNameMap[Tag]>,
  ...children: (Node | string)[]
): HTMLElementTagNameMap[Tag] {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export const ARABIC = { lang: "ar", dir: "rtl" };
