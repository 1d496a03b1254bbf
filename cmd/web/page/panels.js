// The totals and the tables.
import { act } from "./api.js";
import { badge, byId, cell, empty, html, show, table } from "./dom.js";
import { clock, grouped, span } from "./figures.js";

function totalsOf({ messages, checkpoint, last_recovery: recovery, dead_letters: dead }, live) {
  const count = (title, number = 0, style = "") => [title, grouped(number), number > 0 ? style : ""];
  return [
    count("Acked", messages.acked),
    count("In flight", messages.pending),
    count("Replayed", messages.replayed, "warning"),
    count("Failed", messages.failed, "warning"),
    count("Timed out", messages.timed_out, "warning"),
    count("Dead letters", dead, "bad"),
    ["Checkpoint", checkpoint && live ? `${checkpoint.age.toFixed(1)}s ago` : "–", ""],
    [recovery?.rollback ? "Last rollback" : "Last recovery", recovery ? span(recovery.seconds) : "–", ""],
  ];
}

export function showSummary(status, live) {
  show(byId("state"), [status.state, span(Math.floor(status.uptime ?? 0))], ([state, uptime]) => [
    badge(state),
    uptime === "0" ? "" : ` ${state === "running" ? "for" : "after"} ${uptime}`,
  ]);
  const paused = status.state === "paused";
  byId("pause").hidden = !paused && status.state !== "running";
  show(byId("pause"), paused ? "Unpause" : "Pause", String);
  byId("pause").onclick = () => act(paused ? "unpause" : "pause");

  show(byId("totals"), totalsOf(status, live), (totals) =>
    totals.map(([title, value, style]) => html("div", {}, html("dt", {}, title), html("dd", { class: style }, value))),
  );
  show(byId("bottleneck"), live ? (status.bottleneck ?? "").split("\n")[0] : "", String);
  byId("bottleneck").classList.toggle("warning", status.bottleneck_components?.length > 0);

  const complaints = status.components.flatMap(({ name, obstacle, last_error: error }) => [
    [name, "held up", obstacle],
    [name, "last error", error],
  ]);
  show(byId("complaints"), complaints.filter(([, , text]) => text), (all) =>
    all.map(([name, what, text]) => html("p", {}, html("b", {}, name), ` ${what}: `, html("code", {}, text))),
  );
}

export function showWorkers(workers, live) {
  const row = ({ pid, tasks, restarts }) => {
    const label = `Kill ${tasks[0]}`;
    const click = () => act("kill", { task: tasks[0] });
    return html("tr", {},
      cell("grow", tasks.join(", ")),
      cell("mono", live ? (pid ?? badge("down")) : "–"),
      cell(restarts > 0 ? "warning" : "dim", restarts),
      cell("", html("button", { class: "danger", "aria-label": label, disabled: !live || !pid, click }, "Kill")),
    );
  };
  show(byId("workers"), [workers, live], () => table(["Tasks", "Process", "Restarts", ""], workers.map(row)));
}

export function showEvents(events) {
  const row = ({ time, kind, task, text, record }) =>
    html("tr", {},
      cell("dim mono", clock(time)),
      cell("", badge(kind)),
      cell("grow", task && html("b", {}, `${task} `), text, record && html("code", { class: "record" }, record)),
    );
  show(byId("events"), events, () => table([], events.map(row).reverse()));
}

export function showDeadLetters(letters, total, retry) {
  const action = ({ id, marked, retryable }) => {
    if (marked || !retryable) return badge(marked ? "to be retried" : "unreadable");
    return html("button", { "aria-label": `Retry ${id}`, click: () => retry({ id }) }, "Retry");
  };
  const row = (letter) =>
    html("tr", {},
      cell("dim mono", letter.id),
      cell("dim mono", clock(letter.time)),
      cell("", letter.from),
      cell("half", letter.bolt && html("b", {}, `${letter.bolt} `), letter.error),
      cell("half", html("code", {}, letter.record)),
      cell("", action(letter)),
    );
  byId("retry-all").hidden = total === 0;
  byId("letters-shown").textContent = total > letters.length ? `the oldest ${letters.length} of ${grouped(total)}` : "";
  show(byId("letters"), letters, () =>
    letters.length > 0 ? table(["Id", "Time", "From", "Error", "Record", ""], letters.map(row)) : empty("None."),
  );
}
