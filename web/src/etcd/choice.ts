import { button, el } from "../dom";

/** A row of buttons of which one is pressed, at first the first. */
export function choice<T extends string>(
  label: string,
  options: Record<T, string>,
  chosen: (value: T) => void,
): HTMLElement {
  const group = el("div", "etcd-choice");
  group.role = "group";
  group.ariaLabel = label;
  for (const value of Object.keys(options) as T[]) {
    const option = button(
      "",
      () => {
        for (const other of group.children) other.ariaPressed = String(other === option);
        chosen(value);
      },
      options[value],
    );
    option.value = value;
    option.ariaPressed = String(group.children.length === 0);
    group.append(option);
  }
  return group;
}
