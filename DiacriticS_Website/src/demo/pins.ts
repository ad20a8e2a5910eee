// A pin is a reading that the visitor picked. It is written into the text that is sent, and the model follows it.
import { diffArrays } from "diff";

import type { Reading, Span } from "../proxy/contract";

export interface Pin extends Span {
  marked: string;
  /** Kept from before the pick, since the model offers none for a word that is already marked. */
  readings: Reading[];
}

const tokensOf = (text: string) => text.match(/[\p{L}\p{M}\p{Cf}]+|./gsu) ?? [];

/** Where the pins of one text lie in its next version. A pin whose word was changed is dropped. */
export function movePins(pins: Pin[], before: string, after: string): Pin[] {
  if (!pins.length) return [];
  const moved: Pin[] = [];
  let [read, written] = [0, 0];
  for (const { value, added, removed } of diffArrays(tokensOf(before), tokensOf(after))) {
    const length = [...value.join("")].length;
    const shift = written - read;
    const inside = added || removed ? [] : pins.filter(({ start, end }) => start >= read && end <= read + length);
    moved.push(...inside.map((pin) => ({ ...pin, start: pin.start + shift, end: pin.end + shift })));
    if (!added) read += length;
    if (!removed) written += length;
  }
  return moved;
}

/** From an offset in the text with its pins written in, to the same place without them. */
export function unpinned(offset: number, pins: Pin[]): number {
  for (const { start, end, marked } of pins) {
    if (offset > start) offset -= [...marked].length - (end - start);
  }
  return offset;
}
