// Throughput and latency since the page was opened, with deaths and replays marked.
import { byId } from "./dom.js";
import { clock, compact, span } from "./figures.js";

const shortestSeconds = 20;
const longestSeconds = 300;
const rateSeconds = 1;
// By event: the colour, and the row of its label, as a death and its replay are too close to share one.
const markStyles = { death: ["bad", 0], hang: ["bad", 0], replay: ["warning", 1], rollback: ["violet", 2] };

const colour = (name) => getComputedStyle(document.body).getPropertyValue(`--${name}`);

function drawMarks({ ctx, chartArea, scales }, marks) {
  const labelledUpTo = [];
  ctx.save();
  ctx.font = `600 11px ${Chart.defaults.font.family}`;
  ctx.setLineDash([3, 3]);
  for (const { time, kind, task } of marks.filter((mark) => mark.time >= scales.x.min && mark.time <= scales.x.max)) {
    const [tone, row] = markStyles[kind];
    const x = scales.x.getPixelForValue(time);
    const y = chartArea.top + 13 * row;
    ctx.strokeStyle = ctx.fillStyle = colour(tone);
    ctx.stroke(new Path2D(`M${x},${y}V${chartArea.bottom}`));
    const label = row === 0 ? `${kind} of ${task}` : kind;
    const width = ctx.measureText(label).width;
    const left = x + 4 + width > chartArea.right ? x - 4 - width : x + 4;
    if (left < labelledUpTo[row]) continue;
    ctx.fillText(label, left, y + 10);
    labelledUpTo[row] = left + width + 4;
  }
  ctx.restore();
}

function lineChart(id, lines, format, marks) {
  const dataset = ([label, tone], at) => ({
    label,
    data: [],
    fill: at === 0,
    borderColor: () => colour(tone),
    backgroundColor: () => `${colour(tone)}1c`,
  });
  const grid = { color: () => colour("line"), drawBorder: false, tickLength: 6 };
  const text = () => colour("dim");
  return new Chart(byId(id), {
    type: "line",
    data: { datasets: Object.entries(lines).map(dataset) },
    plugins: [{ id: "marks", afterDatasetsDraw: (chart) => drawMarks(chart, marks()) }],
    options: {
      animation: false,
      maintainAspectRatio: false,
      interaction: { mode: "index", intersect: false },
      elements: { point: { radius: 0 }, line: { borderWidth: 2, cubicInterpolationMode: "monotone" } },
      scales: {
        x: {
          type: "linear",
          grid: { ...grid, drawOnChartArea: false },
          ticks: { callback: clock, color: text, maxTicksLimit: 7, maxRotation: 0, includeBounds: false },
        },
        y: { min: 0, grace: "25%", grid, ticks: { callback: format, color: text, maxTicksLimit: 5 } },
      },
      plugins: {
        legend: { align: "end", labels: { boxWidth: 12, boxHeight: 1 } },
        tooltip: {
          callbacks: {
            title: ([item]) => clock(item.parsed.x),
            label: (item) => `${item.dataset.label} ${format(item.parsed.y)}`,
          },
        },
      },
    },
  });
}

// Of the slowest spout.
function latencyOf(components, percentile) {
  const known = components.flatMap(({ role, recent_latency: latency }) => (role === "spout" && latency) || []);
  return known.length > 0 ? Math.max(...known.map((latency) => latency[percentile])) : null;
}

export class Charts {
  #marks = [];
  #samples = [];
  #throughput;
  #latency;

  constructor() {
    Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;
    Chart.defaults.font.size = 11;
    const marks = () => this.#marks;
    this.#throughput = lineChart("throughput", { acked: "accent", replayed: "warning" }, compact, marks);
    this.#latency = lineChart("latency", { p50: "accent", p99: "violet" }, span, marks);
    this.#plot(Date.now() / 1000);
  }

  mark(events) {
    this.#marks.push(...events.filter(({ kind }) => Object.hasOwn(markStyles, kind)));
  }

  add(time, { messages, components }) {
    const before = this.#samples.findLast((sample) => sample.time <= time - rateSeconds) ?? this.#samples[0];
    // A rollback takes the counts back.
    const rate = (name) => (before ? Math.max(messages[name] - before.messages[name], 0) / (time - before.time) : null);
    const [p50, p99] = [latencyOf(components, "p50"), latencyOf(components, "p99")];
    this.#samples.push({ time, messages, acked: rate("acked"), replayed: rate("replayed"), p50, p99 });
    const isRecent = (item) => item.time > time - longestSeconds;
    this.#samples = this.#samples.filter(isRecent);
    this.#marks = this.#marks.filter(isRecent);
    this.#plot(time);
  }

  #plot(now) {
    for (const chart of [this.#throughput, this.#latency]) {
      for (const line of chart.data.datasets)
        line.data = this.#samples.map((sample) => ({ x: sample.time, y: sample[line.label] }));
      chart.options.scales.x.min = Math.min(this.#samples[0]?.time ?? now, now - shortestSeconds);
      chart.options.scales.x.max = now;
      chart.options.plugins.legend.labels.color = colour("dim");
      chart.update();
    }
  }
}
