import {call, hasCode} from "./lib/api.js";
import {keepCredentials} from "./lib/credentials.js";
import {ask, field} from "./lib/dialog.js";
import {h} from "./lib/dom.js";

/**
 * @param {string} user
 * @param {string} password
 */
function basic(user, password) {
  if (user.includes(":")) throw new Error("a user's name cannot hold a colon");
  const bytes = new TextEncoder().encode(`${user}:${password}`);
  return {name: user, authorization: `Basic ${btoa(String.fromCharCode(...bytes))}`};
}

/** @param {string} token */
function bearer(token) {
  if (!/^[!-~]+$/.test(token)) throw new Error("the admin token is one word of ASCII");
  return {name: "administrator", authorization: `Bearer ${token}`};
}

/** @param {() => void} signedIn */
export function askToSignIn(signedIn) {
  const user = h("input", {name: "user", autocomplete: "username", autocapitalize: "off"});
  const password =
    h("input", {name: "password", type: "password", autocomplete: "current-password"});
  const token = h("input", {name: "token", type: "password", autocomplete: "off"});

  async function submit() {
    const [name, word] = [user.value.trim(), token.value.trim()];
    if (Boolean(name) === Boolean(word)) throw new Error("give either a user or the admin token");
    const candidate = word ? bearer(word) : basic(name, password.value);
    await call("/v1/status", {authorization: candidate.authorization}).catch((error) => {
      if (!hasCode(error, "unauthenticated")) throw error;
      throw new Error(`this member does not accept that ${word ? "token" : "user and password"}`);
    });
    keepCredentials(candidate);
    signedIn();
  }

  ask({title: "Sign in", action: "Sign in", submit},
    field("User", user), field("Password", password),
    h("p", {class: "or"}, "or"), field("Admin token", token),
    h("p", {class: "hint"}, "Kept until you close this tab.",
      !window.isSecureContext && " This connection is not encrypted."));
}
