// What the proxy and the demo agree on. Offsets and lengths count code points, as Python does.

export const TASKS = ["diacritize", "punctuate", "correct", "restore"] as const;
export const MOST_CHARACTERS = 5000;
export const MOST_BYTES = 32_768;

export const STATUSES = {
  RATE_LIMITED: 429,
  TEXT_TOO_LONG: 413,
  UNSUPPORTED_TEXT: 400,
  EMPTY_TEXT: 400,
  MODEL_NOT_CONFIGURED: 503,
  MODEL_AUTH_ERROR: 502,
  UPSTREAM_ERROR: 502,
  UPSTREAM_TIMEOUT: 504,
} as const;

export type Task = (typeof TASKS)[number];
export type Code = keyof typeof STATUSES;

export class Refusal extends Error {
  constructor(
    readonly code: Code,
    readonly fields: Record<string, unknown> = {},
  ) {
    super(code);
  }
}

export interface Span {
  start: number;
  end: number;
}

export interface Reading {
  marked: string;
  confidence: number;
}

export interface Word extends Span, Reading {
  alternatives: Reading[];
}

export interface Edit extends Span {
  original: string;
  replacement: string;
  kind: string;
}

export interface Answer {
  output: string;
  modelLabel: string;
  durationMs: number;
  words?: Word[];
  edits?: Edit[];
}
