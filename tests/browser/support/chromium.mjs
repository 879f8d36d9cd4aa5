import { chromium } from "playwright-core";
import { onPath } from "./paths.mjs";

export const chromiumPath = () => process.env.CHROMIUM ?? onPath("chromium", "chromium-browser", "google-chrome");

function launchOptions() {
  return {
    executablePath: chromiumPath(),
    args: ["--disable-gpu", "--disable-quic"],
  };
}

/** Headless Chromium. Each `newContext()` of it is a fresh profile whose storage lives in memory. */
export function launchChromium() {
  return chromium.launch(launchOptions());
}

/** Chromium with its storage on disk, as a person has it. Returns a browser context. */
export function launchChromiumProfile(folder, contextOptions = {}) {
  return chromium.launchPersistentContext(folder, { ...launchOptions(), ...contextOptions });
}

/** A list that fills with the page's uncaught errors, panics and policy violations. */
export function watchErrors(page) {
  const errors = [];
  page.on("pageerror", (error) => errors.push(error.message));
  page.on("console", (message) => {
    if (/panicked at|Content Security Policy/.test(message.text())) errors.push(message.text());
  });
  return errors;
}
