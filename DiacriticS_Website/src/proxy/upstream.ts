import { DIACRITICS_GPU_ENDPOINT, DIACRITICS_GPU_TOKEN, DIACRITICS_TIMEOUT_MS } from "astro:env/server";

import { type Answer, Refusal, type Task } from "./contract";
import type { Question } from "./request";

type Result = Pick<Answer, "output" | "words" | "edits">;

/** Asks the model server. `abandoned` fires when the visitor no longer waits. */
export async function askModel(task: Task, question: Question, abandoned: AbortSignal): Promise<Result> {
  if (!DIACRITICS_GPU_ENDPOINT) throw new Refusal("MODEL_NOT_CONFIGURED");
  const url = new URL(DIACRITICS_GPU_ENDPOINT);
  url.pathname = url.pathname.replace(/(\/v1(\/diacritize)?)?\/*$/, `/v1/${task}`);
  const headers = new Headers({ "content-type": "application/json" });
  if (DIACRITICS_GPU_TOKEN) headers.set("authorization", `Bearer ${DIACRITICS_GPU_TOKEN}`);

  const deadline = AbortSignal.timeout(DIACRITICS_TIMEOUT_MS);
  const signal = AbortSignal.any([deadline, abandoned]);
  const response = await fetch(url, { method: "POST", headers, body: JSON.stringify(question), signal }).catch(
    () => {},
  );
  const body = Object(await response?.json().catch(() => {}));
  if (deadline.aborted) throw new Refusal("UPSTREAM_TIMEOUT");
  if (!response?.ok) throw refusalFor(response?.status, body.detail);

  const output = body.result ?? body.output ?? body.diacritized;
  if (typeof output !== "string" || !output.trim()) throw new Refusal("UPSTREAM_ERROR");
  return { output, words: body.words, edits: body.edits };
}

function refusalFor(status: number | undefined, detail: unknown): Refusal {
  if (status === 413) return new Refusal("TEXT_TOO_LONG", { limits: detail });
  if (status === 401 || status === 403) return new Refusal("MODEL_AUTH_ERROR");
  // Only a complaint about the request itself, such as a wrong option, is the visitor's to read.
  return new Refusal("UPSTREAM_ERROR", status === 400 || status === 422 ? { detail } : {});
}
