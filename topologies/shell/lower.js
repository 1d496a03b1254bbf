// Puts each word in lower case. It uses no adapter, and so shows all that a bolt needs of the multilang protocol.
const fs = require("node:fs");
const path = require("node:path");
const readline = require("node:readline");

function send(message) {
  process.stdout.write(`${JSON.stringify(message)}\nend\n`);
}

function handle(message) {
  if (message.pidDir) {
    fs.writeFileSync(path.join(message.pidDir, String(process.pid)), "");
    send({ pid: process.pid });
  } else if (message.stream === "__heartbeat") {
    send({ command: "sync" });
  } else {
    send({ command: "emit", tuple: [message.tuple[0].toLowerCase()], anchors: [message.id], need_task_ids: false });
    send({ command: "ack", id: message.id });
  }
}

let text = "";
readline.createInterface({ input: process.stdin }).on("line", (line) => {
  if (line !== "end") {
    text += line;
    return;
  }
  handle(JSON.parse(text));
  text = "";
});
