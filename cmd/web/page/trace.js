// Collects traces, and steps through one: the tuple tree and the acker's ledger as they stood after each step.
import { follow, tell } from "./api.js";
import { badge, byId, cell, html, show, table } from "./dom.js";
import { span } from "./figures.js";

let tracing = null; // aborts the stream
let chosen = null;

const hex = (digits) => html("code", { title: digits }, digits.length > 8 ? `${digits.slice(0, 8)}…` : digits);
const isZero = (digits) => /^0+$/.test(digits);

const sentences = {
  launch: ({ attempt, text }) => [attempt > 1 ? `replays it, as attempt ${attempt}: ` : "launches ", html("code", {}, text)],
  emit: ({ tuples, to, edge }) => [`emits ${tuples === 1 ? "a tuple" : `${tuples} tuples`} to ${to}, as `, hex(edge)],
  receive: ({ edge }) => ["receives ", hex(edge)],
  hold: ({ edge }) => ["keeps a tuple for later, as ", hex(edge)],
  ack: ({ edge }) => ["acks ", hex(edge)],
  fail: ({ text }) => [html("span", { class: "bad" }, `fails it: ${text}`)],
  send: ({ value }) => ["sends the acker ", hex(value)],
  ledger: ({ from, value, ledger }) => ["XORs in ", hex(value), ` from ${from}, leaving `, isZero(ledger) ? "zero" : hex(ledger)],
  verdict: ({ text }) => [html("span", { class: text === "complete" ? "good" : "bad" }, text)],
};

// The edges of one attempt, from its first steps. A task's emits are children of the edge that it is working on.
function treeOf(steps) {
  const root = { task: chosen.source, text: "", state: "open", children: [] };
  const edges = new Map();
  const working = new Map();
  const heldBy = (task) => [...edges.values()].findLast((edge) => edge.task === task && edge.state === "held");
  for (const { kind, task, edge, to, text } of steps) {
    const parent = working.get(task) ?? heldBy(task) ?? root;
    if (kind === "launch") root.text = text;
    if (kind === "verdict") root.state = text === "complete" ? "complete" : "failed";
    if (kind === "fail") parent.state = "failed";
    if (kind === "emit" || kind === "hold") {
      const looks = kind === "hold" ? { text: "kept for later", state: "held" } : { text, state: "open" };
      edges.set(edge, { edge, task: to ?? task, ...looks, children: [] });
      parent.children.push(edges.get(edge));
    }
    if (kind === "receive") working.set(task, edges.get(edge));
    if (kind === "ack" && edges.has(edge)) edges.get(edge).state = "acked";
    if (kind === "ack" && parent.edge === edge) working.delete(task);
  }
  return root;
}

const drawTree = ({ task, edge, text, state, children }) =>
  html("li", {},
    html("div", { title: text }, badge(state), " ", html("b", {}, task), " ", edge && hex(edge), " ", html("span", { class: "dim" }, text)),
    children.length > 0 && html("ul", {}, children.map(drawTree)),
  );

function drawLedger(entry) {
  const digits = entry?.ledger ?? "0";
  const bits = [...digits.padStart(16, "0")].flatMap((digit) => [...parseInt(digit, 16).toString(2).padStart(4, "0")]);
  const meaning = !entry ? "no entry yet" : isZero(digits) ? "is zero: every edge came in twice" : "is not zero: an edge is open";
  return [
    html("div", { class: "bits" }, bits.map((bit) => html("i", { class: bit === "1" ? "set" : "" }))),
    html("p", { class: entry && isZero(digits) ? "good" : "dim" }, entry && html("code", {}, digits), " ", meaning),
  ];
}

function goTo(wanted) {
  const { steps } = chosen;
  const position = Math.max(0, Math.min(wanted, steps.length - 1));
  const sofar = steps.slice(0, position + 1).filter(({ attempt }) => attempt === steps[position].attempt);
  byId("position").value = position;
  byId("back").disabled = position === 0;
  byId("next").disabled = position === steps.length - 1;
  show(byId("tree"), treeOf(sofar), (root) => html("ul", {}, drawTree(root)));
  show(byId("ledger"), sofar.findLast(({ kind }) => kind === "ledger") ?? null, drawLedger);
  const rows = byId("steps").querySelectorAll("tr");
  rows.forEach((row, at) => (row.className = at === position ? "current" : at > position ? "later" : ""));
  byId("steps").scrollTop = (rows[position]?.offsetTop ?? 0) - byId("steps").clientHeight / 2;
}

function choose(trace, button) {
  chosen = trace;
  for (const other of byId("traces").children) other.setAttribute("aria-pressed", other === button);
  const row = (step, at) =>
    html("tr", { click: () => goTo(at) },
      cell("dim mono", span(step.at)),
      cell("", html("b", {}, step.task)),
      cell("grow", sentences[step.kind]?.(step) ?? step.kind),
    );
  byId("steps").replaceChildren(table([], trace.steps.map(row)));
  byId("position").max = trace.steps.length - 1;
  goTo(0);
}

function addTrace(trace) {
  if (!trace.steps) return;
  const replayed = trace.outcome === "succeeded" && trace.steps.some(({ attempt }) => attempt > 1);
  const name = trace.place || `${trace.source} #${trace.message}`;
  const button = html("button", { click: () => choose(trace, button) },
    html("span", { title: name }, name),
    badge(replayed ? "replayed" : trace.outcome),
  );
  byId("traces").append(button);
  byId("trace").hidden = false;
  byId("no-trace").hidden = true;
  if (!chosen) choose(trace, button);
}

async function toggleTracing(event) {
  event.preventDefault();
  if (tracing) return tracing.abort();
  tracing = new AbortController();
  chosen = null;
  byId("traces").replaceChildren();
  byId("trace").hidden = true;
  tell("no-trace", "Waiting for a message to be decided…");
  byId("tracing").textContent = "Stop tracing";
  await follow("trace", { match: byId("match").value }, tracing.signal, addTrace).catch((error) => {
    if (error.name !== "AbortError") tell("refusal", error.message);
  });
  tracing = null;
  byId("tracing").textContent = "Start tracing";
  if (!chosen) tell("no-trace", "No message was traced.");
}

export function allowTracing(live) {
  byId("tracing").disabled = !live;
}

byId("trace-form").onsubmit = toggleTracing;
byId("position").oninput = (event) => goTo(event.target.valueAsNumber);
byId("back").onclick = () => goTo(byId("position").valueAsNumber - 1);
byId("next").onclick = () => goTo(byId("position").valueAsNumber + 1);
