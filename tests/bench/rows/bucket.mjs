// rclone only copies the bytes; memferry also validates every record on the way.
import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { binary } from "../../browser/support/paths.mjs";
import { startServer } from "../../browser/support/process.mjs";
import { memferry } from "../hosts/cli.mjs";
import { countLines, timeProgram } from "../measure.mjs";

export async function bucket(run, report) {
  const workload = run.workload("memories", run.size.memories);
  const seaweed = await startServer(binary("seaweed"));
  run.after(seaweed.close);
  const env = {
    AWS_ENDPOINT_URL: seaweed.url,
    AWS_ACCESS_KEY_ID: "test-access-key",
    AWS_SECRET_ACCESS_KEY: "test-secret-key",
    RCLONE_CONFIG: "",
    RCLONE_S3_PROVIDER: "SeaweedFS",
    RCLONE_S3_ENDPOINT: seaweed.url,
    RCLONE_S3_ENV_AUTH: "true",
  };
  const rclone = (from, to) => timeProgram(run, "rclone", ["copyto", from, to], { env });
  // SeaweedFS makes its volumes on the first write, which neither side should pay for.
  await rclone(workload.file, ":s3:memories/warm-up");
  const ours = await roundTrip(run, workload, "s3://memories/ours", (from, to) =>
    memferry(run, ["import", from, "--out", to, "--state-file", run.path(".json")], { env }),
  );
  const theirs = await roundTrip(run, workload, ":s3:memories/theirs", rclone);
  for (const way of ["upload", "download"]) {
    report.compare({ workload: `${workload.label}, ${way}`, via: "cli", ours: ours[way], peer: "rclone", theirs: theirs[way], target: 0.9 });
  }
}

async function roundTrip(run, workload, folder, copy) {
  let uploads = 0;
  const upload = await run.median(() => copy(workload.file, `${folder}/${++uploads}.jsonl`));
  const download = await run.median(async () => {
    const file = run.path(".jsonl");
    const timed = await copy(`${folder}/1.jsonl`, file);
    assert.equal(await countLines(file), workload.memories);
    rmSync(file);
    return timed;
  });
  return { upload: upload.seconds, download: download.seconds };
}
