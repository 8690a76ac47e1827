import fc from "fast-check";
import type { Entry, Event, Stage } from "../src/wire";

fc.configureGlobal({ seed: 20_240_611, numRuns: 100 });

export const writeStages: Stage[] = [
  "authenticate",
  "flowcontrol",
  "authorize",
  "mutate",
  "validate",
  "admit",
  "store",
  "watch",
];

let seq = 0;

export function event(fields: Partial<Event>): Event {
  const base = { time: "2026-01-01T00:00:00Z", actor: "replicaset-controller", component: "kube-controller-manager" };
  return { ...base, seq: ++seq, stage: "store", outcome: "ok", micros: 10, summary: "", ...fields };
}

export function write(fields: Partial<Event> = {}): Entry[] {
  const request = `request-${++seq}`;
  return writeStages.map((stage) => ({
    event: event({ request, stage, store: stage === "store" ? { key: request } : undefined, ...fields }),
  }));
}

/** The traffic of a Deployment and a Service, in the proportions of a real cluster. */
export function rollout(replicas: number): Entry[] {
  const status = () => write({ subresource: "status" });
  const pod = () => [
    ...write(),
    { event: event({ stage: "schedule" }) },
    ...write({ subresource: "binding" }),
    ...Array.from({ length: 7 }, () => ({ event: event({ stage: "kubelet" }) })),
    ...[status(), status(), status(), status(), write(), write({ background: true })].flat(),
  ];
  const own = () => write({ component: "client" });
  return [own(), write(), status(), own(), write(), status(), ...Array.from({ length: replicas }, pod)].flat();
}

export const anyEntries: fc.Arbitrary<Entry[]> = fc
  .array(
    fc.oneof(
      fc.record({ component: fc.constantFrom("client", "node-1"), background: fc.boolean() }).map(write),
      fc.constantFrom<Stage>("schedule", "kubelet").map((stage) => [{ event: event({ stage }) }]),
      fc.tuple(fc.constantFrom("a", "b", "c"), fc.nat(5)).map(([key, revision]) => {
        const object = revision ? { key, uid: key, name: key, kind: "", revision } : undefined;
        return [{ change: { key, object } }];
      }),
    ),
  )
  .map((runs) => runs.flat());
