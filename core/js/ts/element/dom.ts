import type { Words } from "./words.js";

/** Makes an element. A string child is always text, never markup. */
export function h<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  attributes: Record<string, string> = {},
  ...children: (Node | string)[]
): HTMLElementTagNameMap[Tag] {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

const ITEMS_AT_A_TIME = 100;

/** A list that draws a hundred items, and a hundred more each time its button is pressed. */
export function growingList<Item>(
  items: readonly Item[],
  words: Words,
  draw: (item: Item) => HTMLLIElement,
): HTMLElement[] {
  const list = h("ol");
  const more = h("button", { type: "button", class: "more" });
  const grow = () => {
    const start = list.childElementCount;
    const added = items.slice(start, start + ITEMS_AT_A_TIME).map(draw);
    list.append(...added);
    more.textContent = words.more(items.length - list.childElementCount);
    more.hidden = list.childElementCount === items.length;
    return added[0];
  };
  // Focus would otherwise stay below the new items, or be lost with the button.
  more.addEventListener("click", () => {
    const first = grow();
    (first?.querySelector("button") ?? first)?.focus();
  });
  grow();
  return [list, more];
}
