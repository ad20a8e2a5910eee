// The same-origin proxy: it keeps the endpoint and its token out of the browser.
import type { APIRoute } from "astro";
import { DIACRITICS_MODEL_LABEL, DIACRITICS_RATE_LIMIT, DIACRITICS_TRUSTED_PROXIES } from "astro:env/server";

import { Refusal, STATUSES, TASKS } from "../../proxy/contract";
import { RateLimit, senderOf } from "../../proxy/rate-limit";
import { readQuestion } from "../../proxy/request";
import { askModel } from "../../proxy/upstream";

export const prerender = false;

const rateLimit = new RateLimit(DIACRITICS_RATE_LIMIT);

export const ALL: APIRoute = async ({ params, request, clientAddress }) => {
  const task = TASKS.find((name) => name === params.task);
  if (!task) return reply(404, { code: "NOT_FOUND" });
  if (request.method !== "POST") return reply(405, { code: "METHOD_NOT_ALLOWED" }, { allow: "POST" });
  const wait = rateLimit.wait(senderOf(request, clientAddress, DIACRITICS_TRUSTED_PROXIES));
  if (wait) return reply(STATUSES.RATE_LIMITED, { code: "RATE_LIMITED" }, { "retry-after": String(wait) });

  try {
    const question = await readQuestion(request);
    const started = performance.now();
    const result = await askModel(task, question, request.signal);
    const durationMs = Math.round(performance.now() - started);
    return reply(200, { input: question.text, ...result, modelLabel: DIACRITICS_MODEL_LABEL, durationMs });
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    // The rest of an oversized body is never read, so its connection cannot serve another request.
    const headers = error.code === "TEXT_TOO_LONG" ? { connection: "close" } : undefined;
    return reply(STATUSES[error.code], { code: error.code, ...error.fields }, headers);
  }
};

function reply(status: number, body: object, headers: Record<string, string> = {}): Response {
  return Response.json(
    { ...body, requestId: crypto.randomUUID() },
    { status, headers: { "cache-control": "no-store", "x-content-type-options": "nosniff", ...headers } },
  );
}
