// Talks to the page's worker in its own protocol, with no screens in between.
import assert from "node:assert/strict";
import { after, before } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { launchChromium, watchErrors } from "./chromium.mjs";
import { binary, site } from "./paths.mjs";
import { startServer } from "./process.mjs";
import { steer } from "./services.mjs";
import { serveFolder } from "./static-server.mjs";

export const ALL = { offset: 0, limit: 1_000_000 };
export const BROWSER = { address: "this browser", service_id: "" };
/** What `Load` takes to read a source with the default rules. */
export const from = (source) => ({ spec: { source } });

/** Reads until there is a value that passes the check, and gives it. */
export async function poll(read, check = () => true) {
  let value;
  for (let round = 0; round < 4000; round++) {
    value = await read();
    if (value && check(value)) return value;
    await sleep(30);
  }
  throw new Error(`Gave up waiting at ${JSON.stringify(value)}`);
}

/** Runs in the page. */
async function boot() {
  const worker = new Worker("worker.js");
  worker.postMessage(await WebAssembly.compile(await (await fetch("memferry.wasm")).arrayBuffer()));
  const replies = [];
  const link = { worker, events: [], tasks: {}, downloads: {}, onTask() {} };
  worker.onmessage = ({ data: [json, blob] }) => {
    const { Reply: reply, Event: event } = JSON.parse(json);
    if (reply) return replies[reply.id](reply.result.Err ? reply.result : { Ok: JSON.parse(reply.result.Ok) });
    link.events.push(event);
    if (event.Crashed) reportError(new Error(event.Crashed.message.en));
    if (event.Download) link.downloads[event.Download.name] = blob;
    for (const view of event.Tasks ?? (event.Task ? [event.Task] : [])) link.onTask((link.tasks[view.task.id] = view));
  };
  link.call = (request, files = []) =>
    new Promise((resolve) => worker.postMessage([JSON.stringify({ id: replies.push(resolve) - 1, request }), ...files]));
  globalThis.link = link;
}

/** Runs in the worker. On a fast disk a whole import can pass between two progress reports. */
function slowDownCommits() {
  const { set } = Object.getOwnPropertyDescriptor(IDBTransaction.prototype, "oncomplete");
  Object.defineProperty(IDBTransaction.prototype, "oncomplete", {
    set(listener) {
      set.call(this, (event) => setTimeout(listener, 150, event));
    },
  });
}

/** Opens a tab with a worker in it. `url` is the page's, with the relay's token if it has one. */
export async function openTab(context, url) {
  const page = await context.newPage();
  const { origin, hash } = new URL(url);
  // Any document of the origin will do, and this one starts no worker of its own.
  await page.goto(new URL("style.css", url).href);
  await page.evaluate(boot);

  /** Gives `{ Ok }` or `{ Err }`. `files` are texts. */
  const attempt = (name, args = null, files = []) =>
    page.evaluate(([request, texts]) => link.call(request, texts.map((text) => new Blob([text]))), [{ [name]: args }, files]);
  const call = async (...request) => {
    const { Ok, Err } = await attempt(...request);
    if (Err) throw Object.assign(new Error(Err.message.en), { code: Err.code });
    return Ok;
  };
  const until = (id, check) => poll(() => page.evaluate((task) => link.tasks[task], id), check);
  const ended = (id) => until(id, (view) => /succeeded|failed/.test(view.task.state) && !view.progress);
  const succeeded = async (id) => {
    const view = await ended(id);
    assert.equal(view.task.error, null);
    return view;
  };
  return {
    page,
    call,
    attempt,
    until,
    ended,
    succeeded,
    started: await call("Start", { origin, token: new URLSearchParams(hash.slice(1)).get("token") }),
    /** Takes files as `jsonl` makes them. */
    load: (...files) =>
      call("Load", from({ files: { paths: files.map((file) => file.name) } }), files.map((file) => file.buffer.toString())),
    run: async (name, args = null) => succeeded(await call(name, args)),
    events: (kind) => page.evaluate((name) => link.events.flatMap((event) => event[name] ?? []), kind),
    downloads: () =>
      page.evaluate(async () =>
        Object.fromEntries(await Promise.all(Object.entries(link.downloads).map(async ([name, blob]) => [name, await blob.text()]))),
      ),
    /** Has the page do `"close"` or `"pause"` the moment that a task has written something. */
    async onFirstWrite(action) {
      await page.workers()[0].evaluate(slowDownCommits);
      await page.evaluate((what) => {
        link.onTask = ({ task, progress }) => {
          if (progress?.stage !== "writing" || progress.done === 0) return;
          link.onTask = () => {};
          if (what === "close") link.worker.terminate();
          link.interrupted = what === "close" ? true : link.call({ PauseTask: task.id });
        };
      }, action);
    },
    interrupted: () => poll(() => page.evaluate(() => link.interrupted)),
  };
}

/**
 * Starts Chromium and a static host for a test file. Gives `profile(t)`: a fresh browser profile, whose `tab(url)`
 * opens the static host's worker or that of `url`. The test fails on a panic or an uncaught error.
 */
export function profiles() {
  let browser, host;
  before(async () => {
    [browser, host] = await Promise.all([launchChromium(), serveFolder(site)]);
  });
  after(async () => {
    host.close();
    await browser.close();
  });
  return async (t) => {
    const context = await browser.newContext();
    const errors = [];
    context.on("page", (page) => errors.push(watchErrors(page)));
    t.after(async () => {
      await context.close();
      assert.deepEqual(errors.flat(), []);
    });
    return { context, url: host.url, tab: (url = host.url) => openTab(context, url) };
  };
}

/** Starts the doubles and the relay for one test. `steer(double, what, body)` sets or reads a double's state. */
export async function services(t, environment = () => ({})) {
  const doubles = await startServer(binary("doubles"));
  t.after(doubles.close);
  const { opik, gateway } = JSON.parse(doubles.line);
  const env = { MEMFERRY_PAGE_DIR: site, ...environment({ opik, gateway }) };
  const relay = await startServer(binary("memferry"), ["serve", "--port", "0", "--no-open"], env);
  t.after(relay.close);
  return { opik, gateway, relay: relay.url, steer, core: { address: gateway, service_id: "tests" } };
}
