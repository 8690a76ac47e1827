export type Grid = { columns: number; rows: number };

/** How the workers' cards share their space, and how many pods each has room for. */
export type Arrangement = { cards: Grid; chips: Grid; tiles: Grid };

const grid = (columns: number, rows: number): Grid => ({ columns, rows });

export function arrange(workers: number): Arrangement {
  if (workers <= 3) return { cards: grid(Math.max(workers, 1), 1), chips: grid(1, 3), tiles: grid(8, 5) };
  if (workers === 4) return { cards: grid(4, 1), chips: grid(1, 3), tiles: grid(6, 5) };
  if (workers <= 6) return { cards: grid(3, 2), chips: grid(1, 1), tiles: grid(8, 2) };
  if (workers <= 8) return { cards: grid(4, 2), chips: grid(1, 1), tiles: grid(6, 2) };
  return { cards: grid(Math.max(4, Math.ceil(workers / 3)), 3), chips: grid(0, 0), tiles: grid(7, 1) };
}

export const gridTemplate = ({ columns, rows }: Grid): string =>
  `repeat(${rows}, minmax(0, 1fr)) / repeat(${columns}, minmax(0, 1fr))`;
