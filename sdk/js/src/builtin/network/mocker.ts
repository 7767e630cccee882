// Answers, fails or delays the requests that a mock matches.
import type { Clock } from "../../core/host";
import type { PendingRequest } from "../../observe/pending";
import type { FetchArgs, Mocker } from "../../observe/request-hooks";
import { signalOf } from "../../observe/requests";
import { createTaskQueue } from "../../observe/tasks";
import type { Disposer } from "../../types";
import type { Answer, Mock, Mocks } from "./mocks";
import { absolute } from "./urls";
import { headersFor, XhrPlayer } from "./xhr-player";

export const STATUSES_WITHOUT_BODY = [204, 205, 304];

const answerTo = ({ method }: PendingRequest, answer: Answer) => (method === "HEAD" ? { ...answer, text: "" } : answer);

function responseFor(request: PendingRequest, answer: Answer): Response {
  const { status, text } = answerTo(request, answer);
  const response = new Response(STATUSES_WITHOUT_BODY.includes(status) ? null : text, {
    status,
    headers: headersFor(answer),
  });
  return Object.defineProperty(response, "url", { value: absolute(request.url) });
}

export class RequestMocker implements Mocker {
  private readonly inNextTask = createTaskQueue();

  constructor(
    private readonly mocks: Mocks,
    private readonly clock: Clock,
  ) {}

  fetch(request: PendingRequest, args: FetchArgs, send: () => Promise<Response>): Promise<Response> | undefined {
    const signal = signalOf(args);
    if (signal?.aborted || !this.mayMatch(request)) return undefined;
    const waited = new Promise<Mock | undefined>((resolve, reject) => {
      const abort = () => {
        stopWaiting();
        // React Native's signals have no reason.
        reject((signal?.reason as Error | undefined) ?? Object.assign(new Error("Aborted"), { name: "AbortError" }));
      };
      signal?.addEventListener("abort", abort);
      const stopWaiting = this.wait(request, (mock) => (signal?.removeEventListener("abort", abort), resolve(mock)));
    });
    return waited.then((mock) => {
      if (mock?.answer !== "fail") return mock?.answer ? responseFor(request, mock.answer) : send();
      throw new TypeError(typeof location === "object" ? "Failed to fetch" : "Network request failed");
    });
  }

  xhr(request: PendingRequest, xhr: XMLHttpRequest, isAsync: boolean, send: () => void): Disposer | undefined {
    if (!this.mayMatch(request)) return undefined;
    const stops: Disposer[] = [];
    const stopWaiting = () => stops.forEach((stop) => stop());
    const player = new XhrPlayer(xhr, stopWaiting);
    const play = (mock: Mock | undefined) => {
      stopWaiting();
      if (!mock?.answer) return (player.restore(), send());
      if (isAsync) player.fire("loadstart");
      if (mock.answer !== "fail") return player.answer(answerTo(request, mock.answer), absolute(request.url));
      if (isAsync) return player.fail("error");
      player.restore();
      throw new DOMException("Failed to load.", "NetworkError");
    };
    if (isAsync) {
      stops.push(this.wait(request, play));
      if (xhr.timeout > 0) stops.push(this.clock.after(xhr.timeout, () => (stopWaiting(), player.fail("timeout"))));
    } else if (this.mocks.find(request)?.answer) {
      play(this.choose(request));
    } else {
      // A synchronous request cannot be made to wait.
      return void player.restore();
    }
    return () => (stopWaiting(), player.restore());
  }

  private mayMatch(request: PendingRequest): boolean {
    return this.mocks.reading() !== undefined || this.mocks.find(request) !== undefined;
  }

  private choose(request: PendingRequest): Mock | undefined {
    const mock = this.mocks.find(request);
    if (mock) request.mark = mock.answer ? "mocked" : "delayed by a mock";
    return mock;
  }

  /** Never calls `then` before it has returned. */
  private wait(request: PendingRequest, then: (mock: Mock | undefined) => void): Disposer {
    let isStopped = false;
    let cancelDelay: Disposer | undefined;
    this.mocks.whenKnown(() => {
      const mock = this.choose(request);
      const proceed = () => isStopped || then(mock);
      // A hidden tab puts a timer off by a second. But an app that asks again on each answer must not freeze the page.
      if (mock?.delayMs || typeof MessageChannel !== "function") {
        cancelDelay = this.clock.after(mock?.delayMs ?? 0, proceed);
      } else {
        this.inNextTask(proceed);
      }
    });
    return () => ((isStopped = true), cancelDelay?.());
  }
}
