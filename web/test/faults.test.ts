import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { test } from "node:test";
import { commandLine, reaches } from "../src/faults/offers";
import type { FaultKind, Status } from "../src/wire";

const kind = (layer: string, name = "f"): FaultKind => ({
  name,
  layer,
  summary: "",
  targets: [],
  options: [{ name: "delay", help: "", default: "1s" }],
});

test("the command line leaves defaults out, and a shell reads back what was typed", () => {
  const offer = { kind: kind("etcd", "delay"), target: "etcd-1" };
  assert.equal(commandLine(offer, { delay: "1s" }), "playground break delay etcd-1");
  for (const delay of ["2s", "a b", "it's", "$(echo x)", "a;b|c", "*"]) {
    const script = `playground() { printf %s "$5"; }; ${commandLine(offer, { delay })}`;
    assert.equal(execFileSync("sh", ["-c", script], { encoding: "utf8" }), delay);
  }
});

test("a fault reaches a thing through its program or its zone", () => {
  const status = {
    components: [
      { name: "etcd-2", program: "etcd" },
      { name: "kube-apiserver-2", program: "kube-apiserver" },
    ],
    nodes: [{ name: "node-1", zone: "zone-a" }],
  } as Status;
  const cases: [layer: string, target: string, name: string, want: boolean][] = [
    ["etcd", "etcd", "etcd-2", true],
    ["etcd", "etcd-1", "etcd-2", false],
    ["API server", "kube-apiserver", "kube-apiserver-2", true],
    ["API server", "apiserver-etcd-client", "kube-apiserver-2", true],
    ["Component", "kube-apiserver", "kube-apiserver-2", false],
    ["Zone", "zone-a", "node-1", true],
    ["Zone", "zone-b", "node-1", false],
  ];
  for (const [layer, target, name, want] of cases) {
    assert.equal(reaches({ kind: kind(layer), target }, name, status), want, `${target} and ${name}`);
  }
});
