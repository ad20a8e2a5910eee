import { type Answer, Refusal, type Task } from "../proxy/contract";

// Changing the style or picking a reading repeats the earlier steps word for word.
const latest = new Map<Task, { body: string; answer: Answer }>();

export async function ask(task: Task, question: object, signal: AbortSignal): Promise<Answer> {
  const body = JSON.stringify(question);
  const known = latest.get(task);
  if (known?.body === body) return known.answer;

  const headers = { "content-type": "application/json" };
  const response = await fetch(`/api/${task}`, { method: "POST", headers, body, signal });
  const answer = await response.json();
  if (!response.ok) throw new Refusal(answer.code);
  latest.set(task, { body, answer });
  return answer;
}
