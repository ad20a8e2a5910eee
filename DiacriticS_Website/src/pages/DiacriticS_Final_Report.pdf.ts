// The report has one copy, in Reports/. The dev server reads it there, and the build takes it along.
import { root } from "astro:config/server";
import { readFile } from "node:fs/promises";

export const GET = async () =>
  new Response(await readFile(new URL("../Reports/DiacriticS_Final_Report.pdf", root)), {
    headers: { "content-type": "application/pdf" },
  });
