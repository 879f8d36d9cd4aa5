// The page, served by `memferry serve` and used as a person uses it, in a Chromium that keeps its storage on disk.
import { launchChromiumProfile } from "../../browser/support/chromium.mjs";
import { binary, site } from "../../browser/support/paths.mjs";
import { startServer } from "../../browser/support/process.mjs";
import * as steps from "../../browser/support/steps.mjs";

export const PATIENCE = 1_800_000;
const PREVIEW_IS_READY = ".send";
const TASK_HAS_ENDED = ".outcome h2";

export async function inPage(run, use) {
  const relay = await startServer(binary("memferry"), ["serve", "--port", "0", "--no-open"], { MEMFERRY_PAGE_DIR: site });
  const context = await launchChromiumProfile(run.path(), { locale: "en-GB", viewport: { width: 1360, height: 860 } });
  try {
    const [tab] = context.pages();
    await steps.open(tab, relay.url);
    return await use(tab);
  } finally {
    await context.close();
    await relay.close();
  }
}

/**
 * Seconds from the last click or choice of file until `selector` first matches, by the page's own clock:
 * the driver's polling would add up to half a second. Call it before acting, and await the function that it gives after.
 */
export async function stopwatch(tab, selector) {
  const watch = await tab.evaluateHandle((selector) => {
    let started;
    for (const type of ["click", "change"]) addEventListener(type, () => (started = performance.now()), true);
    const seconds = new Promise((resolve) => {
      new MutationObserver((_, observer) => {
        if (!document.querySelector(selector)) return;
        observer.disconnect();
        resolve((performance.now() - started) / 1000);
      }).observe(document.body, { childList: true, subtree: true });
    });
    return { seconds };
  }, selector);
  return () => watch.evaluate(({ seconds }) => seconds);
}

export async function timePreview(tab, { link, file }) {
  const elapsed = await stopwatch(tab, PREVIEW_IS_READY);
  await (link ? steps.openOpikLink(tab, link, {}, PATIENCE) : steps.dropFiles(tab, file, PATIENCE));
  return elapsed();
}

/** Gives the seconds, and the number of things that the page says it imported. */
export async function timeImport(tab, options) {
  const elapsed = await stopwatch(tab, TASK_HAS_ENDED);
  const headline = await steps.importIntoBrowser(tab, options, PATIENCE);
  return { seconds: await elapsed(), imported: Number(headline.replace(/\D/g, "")) };
}

/** Megabytes in the page and its worker. Wasm memory never shrinks, so this is the peak. */
export async function wasmMemory(tab) {
  const bytes = await Promise.all([tab, ...tab.workers()].map((realm) => realm.evaluate(() => wasm_bindgen.initSync().memory.buffer.byteLength)));
  return bytes.reduce((sum, each) => sum + each) / 1e6;
}

export const page = {
  name: "page",

  preview: (run, file) =>
    inPage(run, async (tab) => {
      const seconds = await timePreview(tab, { file });
      const { Conversations, Messages } = await steps.figures(tab);
      return { seconds, peak: await wasmMemory(tab), conversations: Conversations, messages: Messages };
    }),

  readOpik: (run, link, signal) =>
    inPage(run, (tab) => {
      signal.addEventListener("abort", () => tab.close());
      return timePreview(tab, { link });
    }),

  import: (run, source, store) =>
    inPage(run, async (tab) => {
      const reading = await timePreview(tab, source);
      await steps.chooseMemoryCore(tab, store);
      return { seconds: reading + (await timeImport(tab)).seconds };
    }),
};
