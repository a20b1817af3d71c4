/** @import { Connection } from "../types.js" */

// After a restart, Home Assistant takes connections before Sandbox has its commands.
export const RETRY_MS = 2000;

/**
 * Follow one of Sandbox's subscriptions across lost connections, and return what ends it.
 * @template News, State
 * @param {Connection} connection
 * @param {object} message
 * @param {(state: State | undefined, news: News) => State} merge
 * @param {(state: State) => void} onState
 * @param {(error: string) => void} onError
 */
export function follow(connection, message, merge, onState, onError) {
  /** @type {(() => Promise<void>) | undefined} */
  let unsubscribe;
  let timer = 0;
  let round = 0;

  async function subscribe() {
    forget();
    const own = round;
    /** @type {State | undefined} */
    let state;
    /** @param {News & {error?: string}} news */
    const onNews = (news) => {
      if (own !== round) return;
      if (news.error) return onError(news.error);
      state = merge(state, news);
      onState(state);
    };
    try {
      const end = await connection.subscribeMessage(onNews, message, { resubscribe: false });
      if (own === round) unsubscribe = end;
      else await end();
    } catch {
      if (own === round) timer = setTimeout(subscribe, RETRY_MS);
    }
  }

  function forget() {
    round += 1;
    clearTimeout(timer);
    unsubscribe = undefined;
  }

  connection.addEventListener("ready", subscribe);
  connection.addEventListener("disconnected", forget);
  subscribe();
  return () => {
    connection.removeEventListener("ready", subscribe);
    connection.removeEventListener("disconnected", forget);
    // This fails only with the connection, which ends the subscription too.
    unsubscribe?.().catch(() => undefined);
    forget();
  };
}
