import type { Conversation } from "memferry";
import "memferry/element";
import { useEffect, useState } from "react";
import { createRoot } from "react-dom/client";
import type { Reply } from "./worker";

declare module "react" {
  namespace JSX {
    interface IntrinsicElements {
      "memferry-preview": { conversations?: Conversation[] };
    }
  }
}

function App() {
  const [files, setFiles] = useState<File[]>([]);
  const [reply, setReply] = useState<Reply>({ status: "" });

  useEffect(() => {
    if (files.length === 0) return;
    const worker = new Worker(new URL("./worker.ts", import.meta.url), { type: "module" });
    worker.addEventListener("message", ({ data }) => setReply(data));
    worker.postMessage(files);
    return () => worker.terminate();
  }, [files]);

  return (
    <>
      <h1>Conversations</h1>
      <p>
        <label>
          Opik export <input type="file" multiple onChange={({ target }) => setFiles([...(target.files ?? [])])} />
        </label>
      </p>
      <p role="status">{reply.status}</p>
      <memferry-preview conversations={reply.conversations} />
    </>
  );
}

createRoot(document.querySelector("main")!).render(<App />);
