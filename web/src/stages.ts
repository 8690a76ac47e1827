import type { Stage } from "./wire";

const names = new Map<string, string>([
  ["store", "etcd write"],
  ["watch", "Watch"],
  ["schedule", "Scheduling"],
  ["kubelet", "Kubelet"],
  ["proxy", "Service proxy"],
  ["raft", "Raft"],
  ["fault", "Fault"],
]);

// The checkpoints are called what the diagram calls them.
for (const gate of document.querySelectorAll<HTMLElement>("[data-gate]")) {
  names.set(gate.dataset.gate ?? "", gate.querySelector(".gate-name")?.textContent ?? "");
}

export const stageName = (stage: Stage): string => names.get(stage) ?? stage;
