// Keeps a page up to date at a pace that the broker does not feel.

import { request } from './api.js';

// A pause is this many times what the broker spent on the answers, so a task takes about 1% of one core.
const pauseFactor = 100;
const retryPause = 2000;
const answerTimeout = 20_000;

// steady is the pace for answers whose cost does not grow with the broker. They are slow only
// because it is saturated, which is when people watch.
export const steady = { longest: 2000 };

// startPolling runs task(get) now and after each pause, while the tab is visible and until the signal.
// After each run it calls report with the error, if any. It returns a function that runs the task at once.
export function startPolling(task, signal, report, { shortest = 1000, longest = 60_000 } = {}) {
  let timer;
  let run = new AbortController();
  let costs = []; // of the last runs

  function stop() {
    clearTimeout(timer);
    run.abort();
  }

  async function refresh() {
    stop();
    if (document.hidden || signal.aborted) return;
    run = new AbortController();
    const stopped = run.signal;
    const began = performance.now();
    let cost = 0;
    let failure;
    try {
      await task(async (url, query) => {
        const response = await request('GET', url, { query, signal: AbortSignal.any([stopped, AbortSignal.timeout(answerTimeout)]) });
        cost += Number(response.headers.get('Server-Timing')?.match(/dur=([\d.]+)/)?.[1] ?? 0);
        return response.json();
      });
    } catch (error) {
      failure = error;
    }
    if (stopped.aborted) return;
    report(failure);
    const pause = failure?.lost ? Math.max(retryPause, performance.now() - began) : pauseAfter(cost);
    timer = setTimeout(refresh, Math.min(pause, longest));
  }

  function pauseAfter(cost) {
    // The least is what the work costs: the others have also waited for a processor, and the first may have.
    costs = [...costs.slice(-2), cost];
    const least = costs.length > 1 ? Math.min(...costs) : cost / 4;
    return Math.max(shortest, pauseFactor * least);
  }

  document.addEventListener('visibilitychange', refresh, { signal });
  signal.addEventListener('abort', stop);
  refresh();
  return refresh;
}
