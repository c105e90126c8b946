// Waiting, and doing things no more often than needed.

/** @param {number} ms */
export function sleep(ms) {
  return new Promise((resolve) => setTimeout(resolve, ms));
}

export async function whenVisible() {
  while (document.hidden) {
    await new Promise((resolve) => {
      document.addEventListener("visibilitychange", resolve, {once: true});
    });
  }
}

/**
 * Returns a function that asks for `work` to be done. Runs never overlap, have `restMs` between
 * them, and one run serves all who asked before it began.
 * @param {() => Promise<void>} work Must not throw.
 * @param {number} restMs
 */
export function coalesce(work, restMs) {
  let wanted = false;
  let running = false;
  return async () => {
    wanted = true;
    if (running) return;
    running = true;
    while (wanted) {
      wanted = false;
      await work();
      await sleep(restMs);
    }
    running = false;
  };
}
