import { command } from "../api";
import { button, el, setText, toned } from "../dom";
import type { Fault, FaultOption } from "../wire";
import { commandLine, type Offer } from "./offers";
import { Outcome } from "./outcome";

function select(choices: string[], chosen: string): HTMLSelectElement {
  return el("select", "", ...choices.map((choice) => new Option(choice, choice, false, choice === chosen)));
}

function control(option: FaultOption): HTMLInputElement | HTMLSelectElement {
  const input = option.choices ? select(option.choices, option.default) : el("input");
  if (input instanceof HTMLInputElement) {
    Object.assign(input, { value: option.default, autocomplete: "off", spellcheck: false });
  }
  input.name = option.name;
  return input;
}

const field = (label: string, input: HTMLElement, help?: string): HTMLElement =>
  el("label", "", el("span", "", label), input, help && el("span", "muted", help));

/** Sets one fault up and starts it. Its offers differ in their target. */
export class FaultForm {
  readonly element = el("form", "fault-form");
  private readonly about = el("div", "fault-about");
  private readonly options = el("div", "fault-options");
  private readonly line = el("code", "fault-command");
  private readonly start = el("button", "button danger");
  private readonly actions = el("div", "fault-actions");
  private readonly outcome = new Outcome();

  /** With started, a fault that stays in force is handed on instead of being reported here. */
  constructor(
    private offer: Offer,
    offers: Offer[],
    private readonly started: () => void = () => {},
    private readonly deliver = (fault: Fault): Promise<Fault> => command("/api/break", fault),
  ) {
    const target = select(
      offers.map(({ target }) => target),
      offer.target,
    );
    target.name = "target";
    target.addEventListener("change", () => this.aim(offers[target.selectedIndex] ?? offer));
    const fields = el("div", "fields", offers.length > 1 && field("target", target), this.options);
    this.element.append(this.about, fields, this.line, this.actions, this.outcome.element);
    this.element.addEventListener("input", () => this.showLine());
    this.element.addEventListener("submit", (event) => {
      event.preventDefault();
      if (this.offer.kind.destroys) this.ask();
      else void this.send();
    });
    this.aim(offer);
  }

  private aim(offer: Offer): void {
    const { kind } = offer;
    if (kind !== this.offer.kind || !this.options.hasChildNodes()) {
      this.options.replaceChildren(...(kind.options ?? []).map((o) => field(o.name, control(o), o.help)));
    }
    this.offer = offer;
    this.about.replaceChildren(
      el(
        "p",
        "",
        kind.destroys && toned("bad", el("span", "pill", "Destroys data")),
        kind.modelled && el("span", "tag", "Modelled"),
        kind.summary,
      ),
    );
    setText(this.start, `${kind.once ? "Do it once" : "Break it"}${kind.destroys ? "…" : ""}`);
    this.actions.replaceChildren(this.start);
    this.outcome.clear();
    this.showLine();
  }

  private values(): Record<string, string> {
    const inputs = this.options.querySelectorAll<HTMLInputElement>("[name]");
    return Object.fromEntries([...inputs].map(({ name, value }) => [name, value.trim()]));
  }

  private showLine(): void {
    setText(this.line, commandLine(this.offer, this.values()));
  }

  private ask(): void {
    const back = () => {
      this.actions.replaceChildren(this.start);
      this.start.focus();
    };
    const confirm = () => {
      back();
      void this.send();
    };
    const question = toned("bad", el("p", "note", `This deletes the data of ${this.offer.target}. Go on?`));
    question.setAttribute("role", "alert");
    const cancel = button("button", back, "Cancel");
    this.actions.replaceChildren(question, cancel, button("button danger confirm", confirm, "Delete the data"));
    cancel.focus();
  }

  private send(): Promise<void> {
    const { kind, target } = this.offer;
    return this.outcome.run(this.start, "Starting the fault…", async () => {
      const fault = await this.deliver({ name: kind.name, target, options: this.values() });
      if (kind.once) return fault.summary;
      this.started();
      return undefined;
    });
  }
}
