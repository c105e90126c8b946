// A node's bytes, and their spelling in a text box. Parsing a spelling gives the same bytes.

/**
 * A text box turns every line break into LF. So "crlf" puts the CRs back, and "mixed" shows each
 * as a symbol.
 * @typedef {"text" | "crlf" | "mixed" | "hex"} Notation
 */

const carriageReturn = "␍";
const utf8 = new TextDecoder("utf-8", {fatal: true, ignoreBOM: true});

/** @type {Record<Notation, string>} */
export const notationNames = {
  text: "UTF-8", crlf: "UTF-8, CRLF", mixed: `UTF-8, ${carriageReturn} stands for CR`, hex: "hex",
};

/** @param {Valued} valued */
export function bytesOf({data = "", data_base64: base64}) {
  if (base64 === undefined) return parse(data, "text");
  return Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
}

/**
 * @param {Uint8Array} bytes
 * @returns {Valued}
 */
export function valueOf(bytes) {
  if (notationFor(bytes) !== "hex") return {data: utf8.decode(bytes)};
  return {data_base64: btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""))};
}

/**
 * The plainest notation that keeps every byte.
 * @param {Uint8Array} bytes
 * @returns {Notation}
 */
export function notationFor(bytes) {
  let text;
  try {
    text = utf8.decode(bytes);
  } catch {
    return "hex";
  }
  if (/[^\P{Cc}\t\n\r]/u.test(text)) return "hex";
  if (!text.includes("\r")) return "text";
  if (!/[\r\n]/.test(text.replaceAll("\r\n", ""))) return "crlf";
  return text.includes(carriageReturn) ? "hex" : "mixed";
}

/**
 * @param {Uint8Array} bytes
 * @param {Notation} notation "hex", or what `notationFor` gives.
 */
export function spell(bytes, notation) {
  if (notation !== "hex") {
    return utf8.decode(bytes).replaceAll("\r", notation === "mixed" ? carriageReturn : "");
  }
  return Array.from(bytes, (byte, index) =>
    byte.toString(16).padStart(2, "0") + (index % 16 === 15 ? "\n" : " ")).join("").trimEnd();
}

/**
 * Throws if it is bad hex.
 * @param {string} text
 * @param {Notation} notation
 */
export function parse(text, notation) {
  const encoder = new TextEncoder();
  if (notation === "text") return encoder.encode(text);
  if (notation === "crlf") return encoder.encode(text.replaceAll("\n", "\r\n"));
  if (notation === "mixed") return encoder.encode(text.replaceAll(carriageReturn, "\r"));
  const stray = /[^\s0-9a-f]/iu.exec(text);
  if (stray) throw new Error(`"${stray[0]}" is not a hexadecimal digit`);
  if (text.split(/\s+/).some((word) => word.length % 2 === 1)) {
    throw new Error("each byte needs two hexadecimal digits");
  }
  return Uint8Array.from(text.match(/\S\S/g) ?? [], (pair) => parseInt(pair, 16));
}

/**
 * The start of a value, for display only.
 * @param {Valued} valued
 * @param {number} length
 */
export function preview({data, data_base64: base64 = ""}, length) {
  const text = data ?? `hex ${spell(bytesOf({data_base64: base64.slice(0, 4 * length)}), "hex")}`;
  return text.length > length ? `${text.slice(0, length)}…` : text;
}
