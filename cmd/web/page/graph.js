// The topology, laid out by dagre once for each shape. Only the figures are drawn again.
import { byId, show, svg } from "./dom.js";
import { bytes, compact, span } from "./figures.js";

const box = { width: 184, height: 92, padding: 12 };
const letterWidth = 6.5;

let nodes = new Map();
let edges = [];

const cut = (text, most) => (text.length > most ? `${text.slice(0, most - 1)}…` : text);

function layOut(shape) {
  const graph = new dagre.graphlib.Graph({ multigraph: true });
  graph.setGraph({ rankdir: "LR", ranksep: 36, nodesep: 20, marginx: 4, marginy: 4 });
  for (const { name } of shape) graph.setNode(name, { width: box.width, height: box.height });
  for (const { name, inputs } of shape) {
    for (const { from, stream, grouping } of inputs) {
      const text = stream === "default" ? grouping : `${stream}, ${grouping}`;
      graph.setEdge(from, name, { text, width: text.length * letterWidth, height: 14, labelpos: "c" }, stream);
    }
  }
  dagre.layout(graph);
  return graph;
}

// From the side of one box to the side of the other, level at each of dagre's bends.
function drawEdge(graph, edge) {
  const { points, text, x, y } = graph.edge(edge);
  const side = (name, offset) => ({ x: graph.node(name).x + offset, y: graph.node(name).y });
  const end = side(edge.w, -box.width / 2 - 7);
  const route = [side(edge.v, box.width / 2), ...points.slice(1, -1), end];
  const curves = route.slice(1).map((to, at) => {
    const middle = (route[at].x + to.x) / 2;
    return `C${middle},${route[at].y} ${middle},${to.y} ${to.x},${to.y}`;
  });
  const turnsUp = Math.min(route[0].y, end.y) < y - 1;
  const group = svg("g", {},
    svg("path", { class: "line", d: `M${route[0].x},${route[0].y}${curves.join("")}` }),
    svg("path", { class: "arrow", d: `M${end.x - 1},${end.y - 4.5}l8,4.5l-8,4.5z` }),
    svg("text", { x, y: turnsUp ? y + 14 : y - 7 }, text),
  );
  edges.push({ from: edge.v, to: edge.w, group });
  return group;
}

function drawShape(shape) {
  if (shape.length === 0) return [];
  const graph = layOut(shape);
  const { width, height } = graph.graph();
  byId("graph").setAttribute("viewBox", `0 0 ${width} ${height}`);
  // It shrinks to fit, and scrolls once that would make it hard to read.
  Object.assign(byId("graph").style, { maxWidth: `${width}px`, minWidth: `${width * 0.7}px` });
  const corner = ({ x, y }) => `translate(${x - box.width / 2},${y - box.height / 2})`;
  nodes = new Map(shape.map(({ name }) => [name, svg("g", { "data-name": name, transform: corner(graph.node(name)) })]));
  edges = [];
  return [...graph.edges().map((edge) => drawEdge(graph, edge)), ...nodes.values()];
}

const rateOf = (component) => (component.role === "spout" ? component.emitted_rate : component.executed_rate);
const componentOf = (task) => task?.slice(0, task.lastIndexOf(":"));

function remarkOn({ blocked_by: blocker, queued_bytes: queued, gauges, held, recent_latency: latency }) {
  if (blocker) return `waits for ${blocker}`;
  if (queued > 0) return `${bytes(queued)} queued`;
  if (gauges.lag > 0) return `lag ${compact(gauges.lag)}`;
  if (held > 0) return `holds ${compact(held)}`;
  return latency ? `p99 ${span(latency.p99)}` : "";
}

function drawFigures(component, live) {
  const { width, height, padding } = box;
  const text = (style, x, y, content) => svg("text", { class: style, x, y }, content);
  const bar = (style, share) =>
    svg("rect", { class: style, x: padding, y: height - 15, width: share * (width - 2 * padding), height: 5, rx: 2.5 });
  const busy = live ? Math.min(component.busy, 1) : 0;
  const total = component.role === "spout" ? component.emitted : component.executed;
  const type = cut(component.type, 10) + (component.tasks > 1 ? ` ×${component.tasks}` : "");
  return [
    svg("title", {}, `${component.name}: ${component.executed} in, ${component.emitted} out`),
    svg("rect", { class: "box", width, height, rx: 9 }),
    text("name", padding, 22, cut(component.name, 21 - type.length)),
    text("small end", width - padding, 22, type),
    text("rate", padding, 49, live ? `${compact(rateOf(component))}/s` : `${compact(total)} in all`),
    text("small end", width - padding, 49, live && `${Math.round(busy * 100)}% busy`),
    text("small remark", padding, 68, live && cut(remarkOn(component), 26)),
    bar("track", 1),
    bar(busy > 0.85 ? "busy hot" : "busy", busy),
  ];
}

export function showGraph({ components, workers, bottleneck_components: blamed = [] }, live) {
  show(byId("graph"), components.map(({ name, inputs = [] }) => ({ name, inputs })), drawShape);
  const down = workers.filter(({ pid }) => live && !pid).flatMap(({ tasks }) => tasks.map(componentOf));
  const byName = new Map(components.map((component) => [component.name, component]));
  for (const [name, component] of byName) {
    const condition = down.includes(name) ? "down" : live && (component.blocked_by || component.obstacle) ? "blocked" : "";
    nodes.get(name).setAttribute("class", `node ${component.role} ${condition} ${live && blamed.includes(name) ? "blamed" : ""}`);
    nodes.get(name).replaceChildren(...drawFigures(component, live));
  }
  for (const { from, to, group } of edges) {
    const blocked = live && componentOf(byName.get(from).blocked_by) === to;
    const flowing = live && byName.get(from).emitted_rate > 0.05 && rateOf(byName.get(to)) > 0.05;
    group.setAttribute("class", `edge ${blocked ? "blocked" : flowing ? "flowing" : ""}`);
  }
}
