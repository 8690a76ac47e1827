/**
 * Gives keys the slots 0 to capacity-1. A key keeps the slot it had, so nothing moves when a
 * neighbour leaves. Newcomers take the lowest free slots, and those that do not fit get none.
 */
export function assignSlots(
  previous: ReadonlyMap<string, number>,
  keys: readonly string[],
  capacity: number,
): Map<string, number> {
  const slots = new Map<string, number>();
  for (const key of keys) {
    const slot = previous.get(key);
    if (slot !== undefined && slot < capacity) slots.set(key, slot);
  }
  const taken = new Set(slots.values());
  let free = 0;
  for (const key of keys) {
    if (slots.has(key)) continue;
    while (taken.has(free)) free++;
    if (free >= capacity) break;
    slots.set(key, free++);
  }
  return slots;
}
