import { setTraffic } from "../api";
import { find, setText, type Tone, toned } from "../dom";
import { qualified, reason, trafficCounts } from "../format";
import { TrafficGauge, type TrafficState } from "../model/traffic";
import type { Target, Traffic } from "../wire";
import { serviceItem } from "./services";

const looks: Record<TrafficState, [Tone, string]> = {
  starting: ["busy", "Counting"],
  succeeding: ["ok", "Working"],
  faltering: ["bad", "Some fail"],
  failing: ["bad", "Failing"],
};

/**
 * Starts and stops the user traffic, and shows it as it is now, never replayed. It stands apart from
 * the Service's item because traffic outlives a Service that is deleted.
 */
export class Meter {
  private readonly element = find("#traffic");
  private readonly error = find("#traffic-error");
  private readonly gauge = new TrafficGauge();
  private target: Target | undefined;

  constructor() {
    find("#traffic-stop").addEventListener("click", () => void this.aim());
    this.error.addEventListener("click", () => this.showError(""));
  }

  async aim(target?: Target): Promise<void> {
    this.showError("");
    await setTraffic(target).catch((error) => this.showError(reason(error)));
  }

  render(traffic: Traffic | undefined): void {
    this.gauge.observe(traffic);
    this.target = traffic?.target;
    this.element.hidden = !traffic;
    this.markTarget();
    if (!traffic) return;
    const [tone, word] = looks[this.gauge.state];
    const { namespace, service, port, path } = traffic.target;
    toned(tone, this.element);
    setText(find("#traffic-target"), `Traffic to ${qualified(namespace, service)}`);
    find("#traffic-target").title = `http://${service}.${namespace}:${port}${path}`;
    setText(find("#traffic-state"), word);
    setText(find("#traffic-counts"), trafficCounts(traffic));
  }

  /** Call it when Services have come or gone. */
  markTarget(): void {
    const item = this.target && serviceItem(this.target.namespace, this.target.service);
    const marked = document.querySelector(".item.called");
    if (item === marked) return;
    marked?.classList.remove("called");
    item?.classList.add("called");
    // The meter takes room from the list, and could push the item out of sight.
    if (item) item.parentElement?.scrollTo({ top: item.offsetTop - item.parentElement.offsetTop });
  }

  private showError(text: string): void {
    this.error.hidden = !text;
    setText(this.error, text);
  }
}
