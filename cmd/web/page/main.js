import { act, read, tell, topology } from "./api.js";
import { Charts } from "./charts.js";
import { byId, html, show } from "./dom.js";
import { showGraph } from "./graph.js";
import { showDeadLetters, showEvents, showSummary, showWorkers } from "./panels.js";
import { allowTracing } from "./trace.js";

const pollMilliseconds = 500;
const mostEvents = 200;
const liveStates = ["starting", "running", "paused", "draining"];

let charts;
let log = { seen: 0, events: [] };
let letters = { signature: null, list: [] };

async function refreshChoices() {
  const names = await read("topologies");
  byId("nothing").hidden = names.length > 0;
  byId("topology").hidden = names.length === 0;
  show(byId("topology"), names, () => names.map((name) => html("option", { selected: name === topology }, name)));
  if (names.includes(topology)) return true;
  byId("topology").selectedIndex = -1;
  if (names.length === 0) return false;
  const states = await Promise.all(names.map(async (name) => (await read("status", { name })).status.state));
  location.replace(`#${encodeURIComponent(names.find((_, at) => liveStates.includes(states[at])) ?? names[0])}`);
  return false;
}

async function refreshEvents() {
  const { seen, events } = await read("events", { seen: log.seen });
  log = { seen, events: [...log.events, ...events].slice(-mostEvents) };
  charts.mark(events);
  showEvents(log.events);
}

// The store is read only when it may have changed. A retry that fails again leaves the count as it was.
async function refreshDeadLetters(status) {
  const signature = [status.dead_letters, status.messages.dead, status.state, log.seen].join();
  if (signature !== letters.signature || letters.list.some((letter) => letter.marked))
    letters = { signature, list: status.dead_letters > 0 ? await read("dead-letters") : [] };
  showDeadLetters(letters.list, status.dead_letters, retry);
}

async function retry(parameters) {
  await act("retry", parameters);
  letters.signature = null;
}

async function refresh() {
  if (!(await refreshChoices())) return "";
  const { now, stale, status: known } = await read("status");
  // Little is known of a run that failed to start.
  const status = { components: [], workers: [], messages: {}, dead_letters: 0, ...known };
  const live = liveStates.includes(status.state);
  document.querySelector("main").hidden = false;
  charts ??= new Charts();
  showSummary(status, live);
  showGraph(status, live);
  showWorkers(status.workers, live);
  allowTracing(live);
  await refreshEvents();
  if (live && !stale) charts.add(now, status);
  await refreshDeadLetters(status);
  return stale ? "The supervisor does not answer, so these figures are old." : (status.error ?? "");
}

async function poll() {
  const explain = (error) => `Cannot refresh: ${error.message}. Is \`stormlite ui\` still running?`;
  tell("trouble", await refresh().catch(explain));
  setTimeout(poll, pollMilliseconds);
}

document.title = topology ? `${topology} · stormlite` : "stormlite";
addEventListener("hashchange", () => location.reload());
byId("topology").onchange = (event) => (location.hash = encodeURIComponent(event.target.value));
byId("refusal").onclick = () => tell("refusal", "");
byId("retry-all").onclick = () => retry({});
poll();
