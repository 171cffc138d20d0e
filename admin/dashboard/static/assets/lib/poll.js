// Keeps a page up to date at a pace that the broker does not feel.

import { request } from './api.js';

// A pause is this many times what the broker spent on the answers, so a task takes 1% of one core at most.
const pauseFactor = 100;
const longestPause = 60_000;
const retryPause = 2000;
const answerTimeout = 20_000;

// startPolling runs task(get) now and after each pause, while the tab is visible and until the signal.
// After each run it calls report with the error, if any. It returns a function that runs the task at once.
export function startPolling(task, signal, report, shortestPause = 1000) {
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
    // The least is what the work costs: the others have also waited for a processor, and the first may have.
    costs = [...costs.slice(-2), cost];
    const least = costs.length > 1 ? Math.min(...costs) : cost / 4;
    const pause = Math.max(failure ? retryPause : 0, shortestPause, pauseFactor * least);
    timer = setTimeout(refresh, Math.min(pause, longestPause));
  }

  document.addEventListener('visibilitychange', refresh, { signal });
  signal.addEventListener('abort', stop);
  refresh();
  return refresh;
}
