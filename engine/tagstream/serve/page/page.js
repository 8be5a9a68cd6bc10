// Connects to the server, and gives the input to the chosen model's kind of view.
import { JOBS } from "./jobs.js";
import { Prices } from "./prices.js";
import { credentials, request, Unreachable } from "./server.js";
import { Speech } from "./speech.js";
import { Text } from "./text.js";
import { clearOutput, ui } from "./view.js";

const VIEWS = { text: Text, audio: Speech, numbers: Prices };
const RETRY = 1000; // milliseconds
const drafts = {}; // what the box held, for each medium
let catalogue = "", models = [], view = null, retry = null;

function choose(job) {
  view?.stop();
  clearOutput();
  ui.error.textContent = ui.file.value = "";
  if (view) drafts[view.model.medium] = ui.input.value;
  const model = models[ui.model.selectedIndex];
  const { medium } = model;
  view = new VIEWS[medium](model, onError, job?.options);
  ui.input.value = job?.text ?? drafts[medium] ?? "";
  ui.input.placeholder = VIEWS[medium].hint ?? "";
  ui.about.textContent = job?.about ?? "";
  ui.input.hidden = medium === "audio";
  ui.speak.hidden = ui.level.hidden = medium !== "audio";
  ui.finish.hidden = medium !== "text";
  ui.file.hidden = medium !== "numbers";
  ui.redaction.hidden = !view.redacts;
  for (const button of ui.jobs.children) button.ariaPressed = button.textContent === job?.title;
  if (job?.recording) view.listen(job.recording);
  else if (ui.input.value) view.update();
}

function offer(served) {
  const before = ui.model.value;
  const has = (name) => served.some((model) => model.name === name);
  const title = ({ name, summary }) => (summary ? `${name}: ${summary}` : name);
  models = served;
  ui.model.replaceChildren(...models.map((model) => new Option(title(model), model.name)));
  const jobs = JOBS.filter((job) => has(job.model));
  ui.jobs.replaceChildren("Try:", ...jobs.map(buttonFor));
  ui.jobs.hidden = !jobs.length;
  ui.model.value = [before, jobs[0]?.model, models[0].name].find(has);
  choose();
}

function buttonFor(job) {
  const onclick = () => {
    ui.model.value = job.model;
    choose(job);
  };
  return Object.assign(document.createElement("button"), { textContent: job.title, onclick });
}

async function connect() {
  clearTimeout(retry);
  try {
    const served = await (await request("models")).text();
    ui.error.textContent = ui.connection.textContent = "";
    ui.login.hidden = true;
    ui.main.hidden = false;
    if (served === catalogue) view.update();
    else offer(JSON.parse((catalogue = served)));
    retry = null;
  } catch (error) {
    retry = null;
    onError(error);
  }
}

function onError(error) {
  if (error instanceof Unreachable) {
    ui.connection.textContent = "Reconnecting to the server…";
    retry ??= setTimeout(connect, RETRY);
  } else if (error.status === 401) {
    ui.connection.textContent = "";
    ui.error.textContent = credentials.token && "The server does not accept that token. Give it again.";
    ui.login.hidden = false;
    ui.main.hidden = true;
    ui.token.select();
  } else {
    ui.error.textContent = error.message;
  }
}

function update(finished) {
  ui.error.textContent = "";
  if (retry === null) view.update(finished); // otherwise it is sent on reconnecting
}

ui.model.onchange = () => choose();
// While an input method is composing, the box holds letters that are not yet text.
ui.input.oninput = (event) => {
  ui.file.value = "";
  if (!event.isComposing) update();
};
ui.input.addEventListener("compositionend", () => update());
ui.file.onchange = () => {
  ui.input.value = "";
  update();
};
ui.finish.onclick = () => update(true);
ui.clear.onclick = () => {
  view.stop();
  ui.input.value = ui.file.value = ui.error.textContent = "";
  clearOutput();
};
ui.speak.onclick = () => {
  ui.error.textContent = "";
  if (view.take) view.finish();
  else view.listen();
};
ui.copy.onclick = async () => {
  try {
    await navigator.clipboard.writeText(ui.redacted.textContent);
    ui.copy.textContent = "Copied";
  } catch {
    getSelection().selectAllChildren(ui.redacted); // only localhost and HTTPS have a clipboard
    ui.copy.textContent = "Press Ctrl+C";
  }
};
ui.login.onsubmit = (event) => {
  event.preventDefault();
  credentials.token = ui.token.value.trim();
  connect();
};
connect();
