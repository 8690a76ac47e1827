import { command } from "../api";
import type { Order, Receipt, Track } from "../wire";

/** The class that this page is about. Another is another page. */
export const classID = new URLSearchParams(location.search).get("class") ?? "";

export const deskOf = (id = ""): string => `/desk?class=${encodeURIComponent(id)}`;

export const ofClass = (route: string): string => `/desk/api/${route}?class=${encodeURIComponent(classID)}`;

export const give = (order: Omit<Order, "class">): Promise<Receipt> =>
  command("/desk/api/order", { ...order, class: classID });

export const shelf: { tracks: Track[] } = { tracks: [] };

export function labTitle(id: string): string {
  for (const { labs = [] } of shelf.tracks) for (const lab of labs) if (lab.id === id) return plain(lab.title);
  return id;
}

/** A title without the backticks that mark its code. */
export const plain = (title: string): string => title.replaceAll("`", "");

let skew = 0;

/** Takes an HTTP date, so that a wrong clock here does not change how long a step has lasted. */
export function setServerTime(date: string | null): void {
  skew = Date.parse(date ?? "") - Date.now() || 0;
}

/** The milliseconds since a time of the server's. */
export const since = (time: string): number => Date.now() + skew - Date.parse(time);
