import { MOST_BYTES, MOST_CHARACTERS, Refusal } from "./contract";

export type Question = { text: string } & Record<string, unknown>;

/** The request's text, untouched, and its options, which the model server checks. */
export async function readQuestion(request: Request): Promise<Question> {
  const { text, locale: _ignored, ...options } = Object(await readJson(request));
  if (typeof text !== "string" || !text.trim()) throw new Refusal("EMPTY_TEXT");
  if ([...text].length > MOST_CHARACTERS) throw new Refusal("TEXT_TOO_LONG");
  if (!/[\u0621-\u064a]/.test(text)) throw new Refusal("UNSUPPORTED_TEXT");
  return { text, ...options };
}

async function readJson(request: Request): Promise<unknown> {
  if (Number(request.headers.get("content-length")) > MOST_BYTES) throw new Refusal("TEXT_TOO_LONG");
  const chunks: Uint8Array[] = [];
  let size = 0;
  try {
    // Cancelling the body would close the socket before the refusal is sent.
    for await (const chunk of request.body?.values({ preventCancel: true }) ?? []) {
      if ((size += chunk.length) > MOST_BYTES) throw new Refusal("TEXT_TOO_LONG");
      chunks.push(chunk);
    }
    return JSON.parse(new TextDecoder("utf-8", { fatal: true }).decode(Buffer.concat(chunks)));
  } catch (error) {
    throw error instanceof Refusal ? error : new Refusal("UNSUPPORTED_TEXT");
  }
}
