import { abridge } from "../core/text";
import { safely } from "../observe/hooks";
import { RequestMocker, STATUSES_WITHOUT_BODY } from "./network/mocker";
import { PageMocks, StoredMocks, type Mock, type Mocks } from "./network/mocks";
import { URL_PATTERN } from "./network/urls";
import { refusal } from "./refusal";
import type { Builtin } from "./tool";

const MAX_MOCKS = 20;
/** Of all their JSON, which has to fit in the storage beside the app's own data. */
const MAX_CHARACTERS = 1_000_000;

interface Asked {
  url?: string;
  method?: string;
  status?: number;
  body?: unknown;
  delayMs?: number;
  fail?: boolean;
  clear?: boolean;
}

function describe({ method, url, answer, delayMs }: Mock): string {
  const effect = answer === "fail" ? "fails" : answer ? `answers ${answer.status}` : "is sent";
  return `${method ? `${method} ` : ""}${abridge(url, 100)} ${effect}${delayMs ? ` after ${delayMs} ms` : ""}`;
}

function answerOf({ status = 200, body }: Asked): Mock["answer"] {
  if (body !== undefined && STATUSES_WITHOUT_BODY.includes(status)) throw refusal(`A ${status} can have no body.`);
  if (body === undefined || typeof body === "string") {
    // Some callers can pass JSON only as text.
    const isJson = body !== undefined && /^\s*[[{]/.test(body) && safely(() => JSON.parse(body) as unknown);
    return { status, text: body ?? "", type: isJson ? "application/json" : "text/plain; charset=utf-8" };
  }
  return { status, text: JSON.stringify(body), type: "application/json" };
}

function changed(mocks: readonly Mock[], asked: Asked): Mock[] {
  const { url, status, body, delayMs, fail, clear } = asked;
  const method = asked.method?.toUpperCase();
  const isAnswered = status !== undefined || body !== undefined;
  const hasEffect = isAnswered || fail === true || delayMs !== undefined;
  if (clear) {
    if (hasEffect) throw refusal("`clear` goes with `url` and `method` alone.");
    const rest = mocks.filter((mock) => (url ?? mock.url) !== mock.url || (method ?? mock.method) !== mock.method);
    if (url === undefined || rest.length < mocks.length) return rest;
    throw refusal(`No mock has that url. On now: ${mocks.map(describe).join("; ") || "none"}.`);
  }
  if (url === undefined) throw refusal("A mock needs a `url`. To end them all, give `clear`.");
  if (!hasEffect) throw refusal("A mock needs a `status`, a `body`, `delayMs` or `fail`. To end one, give `clear`.");
  if (fail && isAnswered)
    throw refusal("A request that fails gets no `status` or `body`. For a 500, leave `fail` out.");
  const mock: Mock = { url, method, delayMs, answer: fail ? "fail" : isAnswered ? answerOf(asked) : undefined };
  const next = [...mocks.filter((other) => other.url !== url || other.method !== method), mock];
  if (next.length <= MAX_MOCKS && JSON.stringify(next).length <= MAX_CHARACTERS) return next;
  throw refusal(`There is room for ${MAX_MOCKS} mocks, of ${MAX_CHARACTERS} characters in all. Clear some.`);
}

async function apply(mocks: Mocks, asked: Asked): Promise<object> {
  await mocks.reading();
  const obstacle = Object.keys(asked).length > 0 ? await mocks.set(changed(mocks.all, asked)) : undefined;
  const note = obstacle && mocks.all.length > 0 ? `A reload will end them, since ${obstacle}.` : undefined;
  return { mocks: mocks.all.map(describe), note };
}

export const mockTool: Builtin = ({ observer, notes }) => {
  const { client } = observer;
  const mocks = typeof document === "object" ? new PageMocks(client) : new StoredMocks(client);
  observer.mocker = new RequestMocker(mocks, client.host.clock);
  notes.push(() => {
    void mocks.reading();
    return mocks.all.length > 0 ? abridge(`A mock is on: ${mocks.all.map(describe).join("; ")}.`, 400) : undefined;
  });
  return {
    name: "mock",
    description:
      "Answer (`status`, `body`: text or JSON), delay or fail the requests to `url` (* is any text). " +
      "It lasts through reloads. `clear` ends that mock, or with no `url` all of them.",
    inputSchema: {
      type: "object",
      properties: {
        url: URL_PATTERN,
        method: { type: "string", minLength: 1, maxLength: 32 },
        status: { type: "integer", minimum: 200, maximum: 599 },
        body: {},
        delayMs: { type: "integer", minimum: 0, maximum: 600_000 },
        fail: { type: "boolean" },
        clear: { type: "boolean" },
      },
      additionalProperties: false,
    },
    annotations: { destructiveHint: true },
    handler: (asked: Asked) => apply(mocks, asked),
  };
};
