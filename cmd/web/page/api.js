// The paths are relative, because the page's own path holds the token.
import { byId } from "./dom.js";

export const topology = decodeURIComponent(location.hash.slice(1));

async function request(path, parameters, options) {
  const response = await fetch(`api/${path}?${new URLSearchParams({ name: topology, ...parameters })}`, options);
  if (!response.ok) throw new Error(await response.text());
  return response;
}

export const read = async (path, parameters) => (await request(path, parameters)).json();

export function tell(id, text) {
  byId(id).textContent = text;
  byId(id).hidden = !text;
}

export async function act(path, parameters) {
  tell("refusal", "");
  await request(path, parameters, { method: "POST" }).catch((error) => tell("refusal", error.message));
}

// Gives each line of JSON to `take`, until the server ends the stream or `signal` aborts it.
export async function follow(path, parameters, signal, take) {
  const reader = (await request(path, parameters, { signal })).body.pipeThrough(new TextDecoderStream()).getReader();
  for (let rest = "", chunk; !(chunk = await reader.read()).done; ) {
    const lines = (rest + chunk.value).split("\n");
    rest = lines.pop();
    for (const line of lines.filter(Boolean)) take(JSON.parse(line));
  }
}
