// Shows a node's value and edits it. A save applies only to the version that the user has seen,
// and only a successful save or the user's own choice ends a draft.

import {call, explain, hasCode} from "../lib/api.js";
import {h, redraw} from "../lib/dom.js";
import {size} from "../lib/format.js";
import {
  bytesOf, notationFor, notationNames, parse, preview, spell, valueOf,
} from "../lib/value.js";
import {badge, button, card, toast} from "../lib/widgets.js";
import {drafts} from "./drafts.js";
import {isReadOnly, nameOf, nodeUrl} from "./paths.js";

export class Editor {
  /**
   * @param {string} path
   * @param {() => unknown} refresh Has the node read again.
   */
  constructor(path, refresh) {
    this.path = path;
    this.refresh = refresh;
    /** @type {TreeNode | null} The latest that is known; null if the node does not exist. */
    this.node = null;
    this.notation = drafts.get(path)?.notation ?? "text";
    this.saving = false;

    this.box = h("textarea", {
      "aria-label": "Value", placeholder: "Empty", spellcheck: "false", rows: 9,
      readonly: isReadOnly(path), input: () => this.noteEdit(),
      keydown: (/** @type {KeyboardEvent} */ event) => {
        const saves = event.key === "Enter" && (event.ctrlKey || event.metaKey);
        if (saves && !this.conflicted) this.save();
      },
    });
    this.box.value = drafts.get(path)?.text ?? "";
    this.tools = h("div", {class: "tools"});
    this.conflict = h("div", {class: "notice warn", role: "alert"});
    this.problem = h("p", {class: "notice bad", role: "alert"});
    this.footer = h("footer");
    this.element = card("Value", [this.tools], this.box, this.conflict, this.problem, this.footer);
  }

  get draft() {
    return drafts.get(this.path);
  }

  get conflicted() {
    return this.draft !== undefined && this.draft.base.mzxid !== this.node?.stat.mzxid;
  }

  /** @param {TreeNode | null} node */
  show(node) {
    const [old, now] = [this.node?.stat.mzxid, node?.stat.mzxid];
    // A read that began before a save can end after it.
    if (old && now && BigInt(now) < BigInt(old)) return;
    this.node = node;
    if (!this.draft && now !== old) this.fill();
    this.draw();
  }

  /** @private */
  fill() {
    const bytes = bytesOf(this.node ?? {});
    this.notation = notationFor(bytes);
    this.box.value = spell(bytes, this.notation);
  }

  /** @private */
  noteEdit() {
    const base = this.draft?.base ?? this.node?.stat;
    if (base) drafts.set(this.path, {text: this.box.value, notation: this.notation, base});
    this.draw();
  }

  /** @private */
  discard() {
    drafts.delete(this.path);
    this.problem.replaceChildren();
    this.fill();
    this.draw();
    this.box.focus();
  }

  /**
   * Runs `work` on the bytes in the box, and shows why if it fails.
   * @private
   * @param {(bytes: Uint8Array) => unknown} work
   */
  async withBytes(work) {
    this.problem.replaceChildren();
    try {
      await work(parse(this.box.value, this.notation));
    } catch (error) {
      const overtaken = hasCode(error, "bad_version", "no_node", "node_exists");
      if (overtaken) this.refresh();
      this.problem.textContent = overtaken ? "Another write came first." : explain(error);
    }
  }

  /** @private */
  switchNotation() {
    return this.withBytes((bytes) => {
      const notation = this.notation === "hex" ? notationFor(bytes) : "hex";
      if (notation === this.notation) throw new Error("these bytes are not text");
      this.notation = notation;
      this.box.value = spell(bytes, notation);
      if (this.draft) this.noteEdit();
      this.draw();
    });
  }

  /** @private */
  download() {
    return this.withBytes((bytes) => {
      const href = URL.createObjectURL(new Blob([bytes], {type: "application/octet-stream"}));
      h("a", {href, download: nameOf(this.path) || "root"}).click();
      URL.revokeObjectURL(href);
    });
  }

  /**
   * Writes over `this.node`, which is the draft's base or else the other side of a shown conflict.
   * @private
   */
  async save() {
    const {draft, node, path} = this;
    if (!draft || this.saving) return;
    this.saving = this.box.readOnly = true;
    this.draw();
    await this.withBytes(async (body) => {
      const reply = await (node
        ? call(`${nodeUrl(path)}?version=${node.stat.version}`, {method: "PUT", body})
        : call(nodeUrl(path), {method: "POST", body}));
      drafts.delete(path);
      toast(`Saved as version ${reply.body.stat.version}`);
      this.show({path, stat: reply.body.stat, ...valueOf(body)});
      this.fill();
      this.refresh();
    });
    this.saving = this.box.readOnly = false;
    this.draw();
    this.box.focus();
  }

  /** @private */
  drawConflict() {
    const {node} = this;
    if (!this.conflicted || this.saving) return redraw(this.conflict);
    return redraw(this.conflict,
      h("strong", {}, `This node was ${node ? "changed" : "deleted"} while you were editing it.`),
      h("p", {}, "Your text is kept above.", node && ` Version ${node.stat.version} holds:`),
      node && h("pre", {tabindex: 0}, preview(node, 20000) || "(empty)"));
  }

  /** @private */
  draw() {
    const {draft, node} = this;
    this.element.hidden = !draft && !node;
    redraw(this.tools,
      h("span", {class: "hint"}, node && !draft && `${size(node.stat.data_length)} · `,
        notationNames[this.notation], this.box.value.startsWith("\ufeff") && ", BOM"),
      button(this.notation === "hex" ? "As text" : "As hex", () => this.switchNotation(), "quiet"),
      button("Download", () => this.download(), "quiet"));
    this.drawConflict();
    const overwrite = node ? `Overwrite version ${node.stat.version}` : "Create it again";
    if (draft) {
      redraw(this.footer, badge(this.saving ? "Saving…" : "Unsaved", "warn"),
        button("Discard my edit", () => this.discard()),
        this.conflicted && !this.saving
          ? button(overwrite, () => this.save(), "danger")
          : button("Save", () => this.save(), "primary"));
    } else {
      redraw(this.footer, h("span", {class: "hint"}, isReadOnly(this.path)
        ? "Only the routes for locks and services write here."
        : "Type to edit; Ctrl+Enter saves."));
    }
  }
}
