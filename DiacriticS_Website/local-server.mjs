// `diacritics serve` on a free loopback port, for as long as this process lives.
import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";

const BIN = process.platform === "win32" ? "Scripts" : "bin";
const COMMANDS = ["diacritics", `../venv/${BIN}/diacritics`, `../.venv/${BIN}/diacritics`];
const START_MS = 60_000;

/** Returns the variables that point the proxy at the server, or none if it could not start. */
export async function startLocalServer() {
  const port = await freePort();
  const [endpoint, token] = [`http://127.0.0.1:${port}`, randomUUID()];
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => process.exit());

  for (const command of COMMANDS) {
    const server = spawn(command, ["serve", "--port", String(port)], {
      env: { ...process.env, DIACRITICS_TOKEN: token },
      stdio: ["ignore", "inherit", "inherit"],
    });
    server.on("error", () => {}); // not installed there: it gets no pid
    process.on("exit", () => server.pid && server.kill());
    if (server.pid && (await becomesHealthy(server, endpoint))) {
      server.on("exit", () => {
        console.error("The model server has stopped, so the site stops too.");
        process.exit(1);
      });
      return { DIACRITICS_GPU_ENDPOINT: endpoint, DIACRITICS_GPU_TOKEN: token };
    }
  }
  console.warn(
    "The demo has no model, because `diacritics serve` could not be started.\n" +
      'Run `pip install ".[serve]"` in the repository, or set DIACRITICS_GPU_ENDPOINT. The other pages work.',
  );
  return {};
}

async function freePort() {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address();
  await once(probe.close(), "close");
  return port;
}

async function becomesHealthy(server, endpoint) {
  const signal = AbortSignal.timeout(START_MS);
  while (server.exitCode === null && server.signalCode === null && !signal.aborted) {
    const response = await fetch(`${endpoint}/health`, { signal }).catch(() => null);
    if (response?.ok) return true;
    await sleep(100);
  }
  server.kill();
  return false;
}
