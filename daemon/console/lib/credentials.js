// Who the user has signed in as. The browser forgets it with the tab.

/** @typedef {{name: string, authorization: string}} Credentials */

const key = "zabd.credentials";

/** @returns {Credentials | null} */
export function credentials() {
  return JSON.parse(sessionStorage.getItem(key) ?? "null");
}

/** @param {Credentials | null} value */
export function keepCredentials(value) {
  if (value) sessionStorage.setItem(key, JSON.stringify(value));
  else sessionStorage.removeItem(key);
}
