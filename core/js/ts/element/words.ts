import type { Language } from "../generated/types.js";

const number = (count: number) => count.toLocaleString("en");
const counted = (count: number, noun: string) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;

const en = {
  loading: "Reading the conversations…",
  empty: "No conversations to show.",
  noMatch: "No conversation holds that text.",
  search: "Search conversations",
  list: "Conversations",
  transcript: "Messages",
  user: "User",
  assistant: "Assistant",
  conversations: (count: number) => counted(count, "conversation"),
  messages: (count: number) => counted(count, "message"),
  more: (count: number) => `Show more (${number(count)} left)`,
  unread: (count: number) => `${counted(count, "part")} of the input could not be read. `,
};

const zh: typeof en = {
  loading: "正在读取对话…",
  empty: "没有可显示的对话。",
  noMatch: "没有包含该文本的对话。",
  search: "搜索对话",
  list: "对话列表",
  transcript: "消息",
  user: "用户",
  assistant: "助手",
  conversations: (count) => `${number(count)} 段对话`,
  messages: (count) => `${number(count)} 条消息`,
  more: (count) => `显示更多（还有 ${number(count)} 项）`,
  unread: (count) => `输入中有 ${number(count)} 处无法读取。`,
};

export type Words = ReturnType<typeof wordsIn>;

export function wordsIn(language: Language) {
  const format = (options: Intl.DateTimeFormatOptions) => new Intl.DateTimeFormat(language, options).format;
  return {
    ...{ en, zh }[language],
    date: format({ dateStyle: "medium" }),
    time: format({ dateStyle: "medium", timeStyle: "short" }),
  };
}
