import assert from "node:assert/strict";
import { test } from "node:test";
import fc from "fast-check";
import { DRAFTS_KEPT, Drafts, type Shelf } from "../src/editor/drafts";
import "./fixtures";

function memory(): () => Shelf {
  const items = new Map<string, string>();
  return () => ({
    getItem: (key) => items.get(key) ?? null,
    setItem: (key, value) => void items.set(key, value),
    removeItem: (key) => void items.delete(key),
  });
}

test("a replaced text survives a reload, unless it is blank or an example", () => {
  fc.assert(
    fc.property(fc.array(fc.oneof(fc.string(), fc.constant("example")), { maxLength: DRAFTS_KEPT }), (texts) => {
      const storage = memory();
      for (const text of texts) new Drafts(storage, ["example"]).setAside(text);
      const own = texts.filter((text) => text.trim() && text !== "example");
      assert.deepEqual(new Drafts(storage, []).earlier, [...new Set(own.reverse())]);
    }),
  );
});

test("an emptied text counts as unsaved", () => {
  const drafts = new Drafts(memory(), []);
  assert.equal(drafts.unsaved("a"), undefined);
  drafts.setUnsaved("a", { text: "", base: "1" });
  assert.deepEqual(drafts.unsaved("a"), { text: "", base: "1" });
  drafts.setUnsaved("a", undefined);
  assert.equal(drafts.unsaved("a"), undefined);
});

test("blocked storage is reported, and drafts are still kept until a reload", () => {
  const drafts = new Drafts(() => {
    throw new Error("denied");
  }, []);
  assert.equal(drafts.setUnsaved("a", { text: "text", base: "" }), false);
  drafts.setAside("text");
  assert.deepEqual(drafts.earlier, ["text"]);
});
