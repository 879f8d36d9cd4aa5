import { cpus, totalmem, type } from "node:os";

const HEAD = ["Row", "Workload", "Via", "memferry", "Against", "Ratio", "Target", ""];
const line = (cells) => `| ${cells.join(" | ")} |`;
const figure = (value, unit) => `${Number(value.toPrecision(3)).toLocaleString("en", { maximumFractionDigits: 4 })} ${unit}`;
const times = (ratio) => `${Number(ratio.toPrecision(3))}x`;
const verdict = (met) => (met ? "met" : "**missed**");

export class Table {
  #rows = [];

  /** The ways for one row of the benchmark to report. Each line is also shown at once, as progress. */
  of(name) {
    const add = (...cells) => {
      this.#rows.push(line([name, ...cells, ...HEAD.map(() => "")].slice(0, HEAD.length)));
      console.error(this.#rows.at(-1));
    };
    return {
      /** `theirs` is undefined when the peer is absent. Less is better, unless `more` says otherwise. */
      compare({ workload, via, ours, peer, theirs, target, unit = "s", more = false }) {
        if (theirs === undefined) return add(workload, via, figure(ours, unit), `${peer}: skipped`);
        const ratio = more ? ours / theirs : theirs / ours;
        const judged = target ? [`≥ ${times(target)}`, verdict(ratio >= target)] : [];
        add(workload, via, figure(ours, unit), `${peer}: ${figure(theirs, unit)}`, times(ratio), ...judged);
      },
      growth({ workload, via, tenth, whole, target = 12 }) {
        const ratio = whole / tenth;
        add(workload, via, figure(whole, "s"), `a tenth: ${figure(tenth, "s")}`, times(ratio), `≤ ${target}x`, verdict(ratio <= target));
      },
      limit({ workload, via, ours, limit, unit }) {
        add(workload, via, figure(ours, unit), "", "", `< ${figure(limit, unit)}`, verdict(ours < limit));
      },
      share({ workload, via, ours, least }) {
        add(workload, via, figure(ours, "%"), "", "", ...(least ? [`≥ ${least} %`, verdict(ours >= least)] : []));
      },
      skipped: (reason) => add(`skipped: ${reason}`),
      failed(error) {
        console.error(error);
        add(`**failed**: ${error.message.split("\n")[0]}`);
      },
    };
  }

  render({ size, language, "held-out": heldOut }) {
    const machine = `${cpus().length} × ${cpus()[0].model}, ${Math.round(totalmem() / 2 ** 30)} GiB, ${type()}, Node ${process.versions.node}`;
    const caption = `Size ${size}, language ${language}${heldOut ? ", held-out shapes and seed" : ""}. ${machine}.`;
    return ["", caption, "", line(HEAD), line(HEAD.map(() => "---")), ...this.#rows].join("\n");
  }
}
