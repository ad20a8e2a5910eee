// What every npm script runs: Astro without telemetry, after reading .env, and with a model server if it needs one.
import { existsSync, readFileSync } from "node:fs";
import { parseEnv } from "node:util";

import { startLocalServer } from "./local-server.mjs";

const command = process.argv[2];

if (existsSync(".env")) {
  const saved = parseEnv(new TextDecoder().decode(readFileSync(".env"))); // the decoder drops a BOM
  for (const [name, value] of Object.entries(saved)) process.env[name] ??= value;
}
process.env.ASTRO_TELEMETRY_DISABLED = "1";
process.env.ASTRO_DISABLE_UPDATE_CHECK = "true";

// npm runs a script in a shell, which does not pass on the signal when npm alone is stopped.
const shell = process.ppid;
if (process.env.npm_lifecycle_event) setInterval(() => process.ppid === shell || process.exit(), 500).unref();

const built = new URL("dist/server/entry.mjs", import.meta.url);
if (command === "start" && !existsSync(built)) {
  console.error("There is no build to start: run `npm run build` first.");
  process.exit(1);
}
if (["dev", "start"].includes(command) && !process.env.DIACRITICS_GPU_ENDPOINT) {
  Object.assign(process.env, await startLocalServer());
}

// Astro runs in this process, and this flag keeps it from detaching itself, so the model server ends when it does.
if (command === "dev") process.argv.push("--ignore-lock");
await import(command === "start" ? built.href : "./node_modules/astro/bin/astro.mjs");
