import type { Event } from "../wire";
import type { Tape } from "./tape";

/** A record, and the event that says how it stands at the tape's position. */
export type Row = { record: string; last: Event; position: number };

/** The latest records that have begun, oldest first. */
export function latestRecords(tape: Tape, wanted: (event: Event) => boolean, limit: number): Row[] {
  const rows = new Map<string, Row>();
  // A record is also wanted for whom its commit was sent to, which comes after it.
  const announced = new Set<string>();
  for (let position = tape.position - 1; position >= tape.start; position--) {
    const { entry, record = "" } = tape.at(position) ?? {};
    const event = entry?.event;
    if (!event || !(announced.has(record) || wanted(event))) continue;
    const row = rows.get(record);
    if (event.stage === "watch") announced.add(record);
    else if (row) row.position = position;
    else if (rows.size < limit) rows.set(record, { record, last: event, position });
    else break;
  }
  return [...rows.values()].sort((a, b) => a.position - b.position);
}

/** All retained events of a record, also those that the replay has not reached. */
export const eventsOf = (tape: Tape, record: string): Event[] =>
  tape.all.filter((frame) => frame.record === record).flatMap(({ entry }) => entry.event ?? []);
