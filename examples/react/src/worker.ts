import { type Conversation, preview } from "memferry";

export interface Reply {
  status: string;
  conversations?: Conversation[];
}

const send = (reply: Reply) => postMessage(reply);

addEventListener("message", async ({ data: files }: MessageEvent<File[]>) => {
  try {
    const { conversations, summary, problems } = await preview(files, {
      onProgress: ({ done, total }) => send({ status: `Read ${done} of ${total} bytes…` }),
    });
    send({ conversations, status: `${summary.traces} traces read, ${problems.count} unreadable.` });
  } catch (error) {
    send({ status: (error as Error).message });
  }
});
