import assert from "node:assert/strict";
import { test } from "node:test";
import fc from "fast-check";
import { type Disk, OpenFile } from "../src/editor/file";
import "./fixtures";

test("whatever the order of typing, saving and outside writes, no text is lost unseen", async () => {
  const steps = fc.array(fc.constantFrom("type", "write", "sync", "tick", "editor", "disk"), { maxLength: 40 });
  await fc.assert(
    fc.asyncProperty(steps, async (script) => {
      let stored = "start";
      const onDisk = new Set([stored]);
      const shown = new Set([stored]);
      const kept = new Set<string>();
      const lost: string[] = [];
      const disk: Disk = {
        read: async (name) => ({ name, text: stored, version: stored }),
        async save({ text, base, prefer }) {
          if (text === stored) return { version: stored };
          if (prefer === "disk") return { kept: kept.add(text) && "kept" };
          if (base !== stored && !prefer) return { conflict: true };
          if (base !== stored) kept.add(stored);
          else if (!shown.has(stored)) lost.push(stored);
          stored = text;
          onDisk.add(text);
          return { version: text };
        },
      };
      const file = new OpenFile({ name: "a", text: stored, version: stored }, undefined, disk, {
        changed() {},
        replaced(text, old) {
          if (!onDisk.has(old) && !kept.has(old)) lost.push(old);
          shown.add(text);
        },
      });
      for (const [i, step] of script.entries()) {
        if (step === "type") file.text = `typed ${i}`;
        else if (step === "write") stored = `written ${i}`;
        else if (step === "sync") void file.sync();
        else if (step === "tick") await Promise.resolve();
        else void file.settle(step);
        shown.add(file.text);
        onDisk.add(stored);
      }
      await file.sync();
      await file.sync();
      assert.deepEqual(lost, []);
      assert.equal(file.text === stored, !file.conflict);
    }),
  );
});
