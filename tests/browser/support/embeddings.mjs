// A double of an OpenAI-compatible embeddings service. Its "model" adds up a fixed random vector for each word, and knows
// a few words that mean the same.
import { createHash } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

const SAME_MEANING = { espresso: "coffee", 咖啡: "coffee", retriever: "dog", puppy: "dog", 狗: "dog" };
const MOST_WORDS = 12;

function embed(text, weights, dimensions) {
  const vector = new Int32Array(dimensions);
  for (const word of text.toLowerCase().match(/[a-z0-9]+|咖啡|\p{Script=Han}/gu)?.slice(0, MOST_WORDS) ?? []) {
    const bytes = createHash("shake128", { outputLength: dimensions }).update(`${weights} ${SAME_MEANING[word] ?? word}`).digest();
    for (let at = 0; at < dimensions; at++) vector[at] += bytes[at] - 128;
  }
  return [...vector];
}

/**
 * Gives `{ url, texts, close }`, where `texts` lists all that it has embedded. A test may change these on it: `weights`
 * (another model under the same name), `key`, and `before`, which each request waits for.
 */
export async function startEmbeddings({ dimensions = 384, cors = true, ...settings } = {}) {
  const double = { texts: [], weights: "first", key: "", before() {}, ...settings };
  const allowed = cors ? { "access-control-allow-origin": "*", "access-control-allow-headers": "authorization,content-type" } : {};
  const server = createServer(async (request, response) => {
    const answer = (status, body) => response.writeHead(status, { ...allowed, "content-type": "application/json" }).end(JSON.stringify(body));
    if (request.method !== "POST") return answer(200, {});
    if (request.url !== "/v1/embeddings") return answer(404, {});
    if (double.key && request.headers.authorization !== `Bearer ${double.key}`) return answer(401, {});
    const { input } = await json(request);
    await double.before();
    double.texts.push(...input);
    answer(200, { data: input.map((text, index) => ({ index, embedding: embed(text, double.weights, dimensions) })) });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return Object.assign(double, { url: `http://127.0.0.1:${server.address().port}/v1`, close: () => server.close().closeAllConnections() });
}
