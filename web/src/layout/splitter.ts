import { recall, remember } from "./settings";

export type Split = {
  /** An element with the class "splitter" and an aria-label. It fills the gap between two panes. */
  handle: HTMLElement;
  /** The pane whose size is set, and the side of the handle that it is on. */
  pane: HTMLElement;
  side: "left" | "right" | "below";
  /** The grid. It gets the size as a percentage in a custom property, which also names the setting. */
  grid: HTMLElement;
  property: `--${string}`;
  /** The least and the most, in percent. */
  range: [number, number];
};

const KEY_STEP = 2;

/** Lets a pane be resized by pointer and by arrow keys. A double click returns it to its usual size. */
export function splitter({ handle, pane, side, grid, property, range: [least, most] }: Split): void {
  const extent = side === "below" ? "height" : "width";
  const percent = (pixels: number) => (100 * pixels) / grid.getBoundingClientRect()[extent];
  const size = () => percent(pane.getBoundingClientRect()[extent]) || least;
  const bounded = (value: number) => Math.min(Math.max(value, least), most);

  function resize(wanted: number | undefined): void {
    const value = wanted ? `${bounded(wanted).toFixed(1)}%` : "";
    grid.style.setProperty(property, value);
    remember(property, value);
  }

  Object.assign(handle, {
    role: "separator",
    tabIndex: 0,
    ariaOrientation: side === "below" ? "horizontal" : "vertical",
    ariaValueMin: least,
    ariaValueMax: most,
    ariaValueNow: least,
  });
  new ResizeObserver(() => {
    handle.ariaValueNow = bounded(size()).toFixed(0);
  }).observe(pane);
  resize(Number.parseFloat(recall(property) ?? ""));

  handle.addEventListener("pointerdown", (event) => {
    event.preventDefault();
    handle.setPointerCapture(event.pointerId);
  });
  handle.addEventListener("pointermove", ({ pointerId, clientX, clientY }) => {
    if (!handle.hasPointerCapture(pointerId)) return;
    const { left, right, bottom } = pane.getBoundingClientRect();
    resize(percent({ left: clientX - left, right: right - clientX, below: bottom - clientY }[side]));
  });
  handle.addEventListener("dblclick", () => resize(undefined));
  const [shrink, grow] = {
    left: ["ArrowLeft", "ArrowRight"],
    right: ["ArrowRight", "ArrowLeft"],
    below: ["ArrowDown", "ArrowUp"],
  }[side];
  handle.addEventListener("keydown", (event) => {
    if (event.key !== grow && event.key !== shrink) return;
    event.preventDefault();
    resize(size() + (event.key === grow ? KEY_STEP : -KEY_STEP));
  });
}
