// The report's own figures. docs/report.md describes the file; only what the pages use is typed here.
import file from "../../../Reports/results.json";
import { type Language, storyText } from "../text";
import { fill } from "../text/fill";

export type Rates = Record<"DER_ce" | "WER_ce" | "DER_noce" | "WER_noce", number | null>;

export interface System {
  id: string;
  name: string;
  note: string | null;
  source: string;
  group: string;
  test_set: string;
  protocol: string;
  registers: Partial<Record<"CA" | "MSA", Rates>>;
  macro: Rates | null;
  pooled: Rates | null;
  altered: number | null;
}

export interface Curve {
  name: string;
  source: string;
  test_set: string;
  protocol: string;
  points: { fraction: number; DER_ce: number }[];
}

export interface Finding {
  id: string;
  title: string;
  claim: string;
  context: string;
  verdict: "supported" | "mixed" | "contradicted" | "untested";
  held: number;
  tested: number;
  checks: { test: string; holds: boolean | null; source: string; systems: string[]; figures: Record<string, number> }[];
}

interface Results {
  sources: { id: string; name: string; citation: string; url: string }[];
  test_sets: { id: string; name: string; paragraphs: number }[];
  systems: System[];
  scaling: Curve[];
  errors: { system: string; positions: { id: string; DER: number }[] }[];
  findings: Finding[];
}

if (file.format !== 1) throw new Error(`Reports/results.json has format ${file.format}, and the site reads format 1.`);

export const results = file as unknown as Results;

export function withId<Row extends { id: string }>(rows: Row[], id: string): Row {
  const found = rows.find((row) => row.id === id);
  if (!found) throw new Error(`Reports/results.json has no "${id}": run \`diacritics report\`.`);
  return found;
}

export const embedded = withId(results.systems, "embedded");

export const isComparable = ({ test_set, protocol }: System | Curve) =>
  test_set === embedded.test_set && protocol === embedded.protocol;

/** Those that have the figure, lowest first. */
export const rankedBy = (systems: System[], figure: (system: System) => number | null | undefined) =>
  systems.filter((system) => figure(system) != null).sort((one, other) => figure(one)! - figure(other)!);

export const rate = (value: number | null | undefined) => value?.toFixed(2) ?? "–";

/** A test set's name and size, for a sentence's places. */
export function testSet(id = embedded.test_set) {
  const { name, paragraphs } = withId(results.test_sets, id);
  // A word joiner keeps the name from breaking at its hyphen.
  return { name: name.replaceAll("-", "-\u2060"), paragraphs: paragraphs.toLocaleString("en") };
}

export function originOf(source: string, language: Language): string {
  const { origins, sources } = storyText[language].results;
  if (source === "measured") return origins.measured;
  return fill(origins.reported, { source: sources[source] ?? withId(results.sources, source).name });
}
