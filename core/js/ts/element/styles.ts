let sheet: CSSStyleSheet | undefined;

/** A constructed sheet, because a strict Content Security Policy forbids a <style> element. */
export function styleSheet(): CSSStyleSheet {
  if (!sheet) {
    sheet = new CSSStyleSheet();
    sheet.replaceSync(CSS);
  }
  return sheet;
}

const CSS = `
:host {
  --_accent: var(--memferry-accent, light-dark(#0a6c74, #5fcdd0));
  --_surface: var(--memferry-background, light-dark(#fff, #14181d));
  --_text: var(--memferry-text, light-dark(#1a2128, #e7ebef));
  --_quiet: color-mix(in srgb, var(--_text) 72%, var(--_surface));
  --_line: color-mix(in srgb, var(--_text) 14%, var(--_surface));
  --_raised: color-mix(in srgb, var(--_text) 5%, var(--_surface));
  --_tint: color-mix(in srgb, var(--_accent) 13%, var(--_surface));
  container-type: inline-size;
  display: flex;
  flex-direction: column;
  box-sizing: border-box;
  height: 34rem;
  overflow: hidden;
  border: 1px solid var(--_line);
  border-radius: 12px;
  background: var(--_surface);
  color: var(--_text);
  font: 14px/1.55 var(--memferry-font, system-ui, "PingFang SC", "Microsoft YaHei", sans-serif);
  text-align: start;
}
:host([theme="light"]) { color-scheme: light; }
:host([theme="dark"]) { color-scheme: dark; }
:host([theme="auto"]) { color-scheme: light dark; }
:host([hidden]), [hidden] { display: none !important; }

* { box-sizing: border-box; min-width: 0; min-height: 0; }
p, ol { margin: 0; padding: 0; list-style: none; }
button, input { font: inherit; color: inherit; }
button { cursor: pointer; }
:focus-visible { outline: 2px solid var(--_accent); outline-offset: -2px; }
.quiet { color: var(--_quiet); font-size: 12px; }
.notice { display: grid; place-content: center; flex: 1; padding: 32px; color: var(--_quiet); text-align: center; }
.notice[role="alert"] { color: light-dark(#b3261e, #ffb4ab); }
.problems { padding: 8px 14px; background: light-dark(#fff4d6, #3a2f12); color: light-dark(#5c4200, #ffe29a); font-size: 13px; }

.browser { display: grid; grid-template: 100% / minmax(220px, 32%) 1fr; flex: 1 1 0; }
.side { display: grid; grid-template: auto 1fr / 100%; border-inline-end: 1px solid var(--_line); }
.bar { display: grid; gap: 8px; padding: 12px 14px 10px; border-bottom: 1px solid var(--_line); }
input { padding: 7px 10px; border: 1px solid var(--_line); border-radius: 8px; background: var(--_raised); }
input::placeholder { color: var(--_quiet); opacity: 1; }
.list, .transcript { overflow-y: auto; scrollbar-width: thin; }
.list { padding: 6px; }
.row { display: grid; gap: 1px; width: 100%; padding: 8px; border: 0; border-radius: 8px; background: none; text-align: start; }
.row:hover { background: var(--_raised); }
.row[aria-current="true"] { background: var(--_tint); }
.row[aria-current="true"] .title { font-weight: 600; }
.row span { overflow: hidden; text-overflow: ellipsis; white-space: nowrap; }
.more { display: block; margin: 12px auto; padding: 6px 14px; border: 1px solid var(--_line); border-radius: 8px; background: none; }

.session { padding: 10px 20px; border-bottom: 1px solid var(--_line); font-family: ui-monospace, monospace; overflow-wrap: anywhere; }
.transcript ol { display: grid; grid-template-columns: 100%; gap: 16px; padding: 20px; }
.transcript li { display: grid; grid-template-columns: 100%; gap: 4px; justify-items: start; }
.transcript li.user { justify-items: end; }
.transcript b { margin-inline-end: 4px; color: var(--_text); font-weight: 600; }
.text { max-width: min(88%, 46em); padding: 9px 13px; border: 1px solid transparent; border-radius: 4px 14px 14px; background: var(--_raised); white-space: pre-wrap; overflow-wrap: anywhere; }
.user .text { border-radius: 14px 4px 14px 14px; background: var(--_tint); }

@container (width < 560px) {
  .browser { grid-template: 42% 58% / 100%; }
  .side { border-inline-end: 0; border-bottom: 1px solid var(--_line); }
  .session, .transcript ol { padding-inline: 14px; }
}
`;
