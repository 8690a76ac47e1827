import { find, setText, type Tone, toned } from "./dom";
import type { Connection } from "./feed";
import { isShared, isViewer } from "./setting";
import type { Status } from "./wire";

type Health = { tone: Tone; label: string; notice?: [title: string, text: string] };

/** The seat's owner is told more, over the whole page. */
const resting = (text: string): Partial<Health> => (isViewer ? { notice: ["This cluster is not running", text] } : {});

function health(connection: Connection, status: Status | undefined, resetting: boolean, preparing: boolean): Health {
  if (connection === "gone")
    return { tone: "skipped", label: "Ended", notice: ["This seat is no longer on show", "It may have been removed."] };
  if (connection === "signed-out" && isShared)
    return { tone: "bad", label: "Signed out", notice: ["You are signed out", "Open your link again."] };
  if (connection === "signed-out") {
    const text = "Open the new “Ready:” link from the terminal that runs playground.";
    return { tone: "bad", label: "Signed out", notice: ["The playground was restarted", text] };
  }
  if (connection === "lost") {
    const text = isShared ? "Trying again." : "Trying again. If playground was stopped, start it again.";
    return { tone: "retry", label: "Reconnecting", notice: ["The connection was lost", text] };
  }
  if (resetting) return { tone: "busy", label: "Resetting", notice: ["Starting a new cluster", status?.problem ?? ""] };
  if (preparing && status?.phase !== "ready" && status?.phase !== "degraded")
    return { tone: "busy", label: "Preparing the lab", notice: ["Starting a cluster for the lab", ""] };
  if (!status) return { tone: "busy", label: "Connecting", notice: ["Connecting to the playground", ""] };
  switch (status.phase) {
    case "starting":
      return { tone: "busy", label: "Starting", notice: ["Starting the cluster", status.problem ?? ""] };
    case "asleep":
      return { tone: "paused", label: "Asleep", ...resting("It wakes when its owner returns.") };
    case "queued":
      return { tone: "idle", label: "In the queue", ...resting("It starts as soon as there is room.") };
    case "down":
      return { tone: "bad", label: "Cluster down", notice: ["The cluster is down", status.problem ?? ""] };
    case "degraded":
      return { tone: "bad", label: `Degraded: ${status.problem ?? "a part is unhealthy"}` };
    case "ready":
      return { tone: "ok", label: "Connected · cluster ready" };
  }
}

/** Shows the state of the connection and the cluster. */
export class Header {
  private connection: Connection = "connecting";
  private status: Status | undefined;
  private resetting = false;
  private preparing = false;

  show(connection: Connection, status: Status | undefined): void {
    this.connection = connection;
    this.status = status;
    this.render();
  }

  setResetting(resetting: boolean): void {
    this.resetting = resetting;
    this.render();
  }

  setPreparing(preparing: boolean): void {
    this.preparing = preparing;
    this.render();
  }

  private render(): void {
    const { tone, label, notice } = health(this.connection, this.status, this.resetting, this.preparing);
    toned(tone, find("#health")).title = label;
    setText(find("#health-text"), label);
    toned(tone, find("#notice")).hidden = !notice;
    setText(find("#notice-title"), notice?.[0] ?? "");
    setText(find("#notice-text"), notice?.[1] ?? "");
    if (this.status?.kubernetesVersion) showBuild(this.status);
  }
}

/** Shows the versions, and whether containers are simulated. */
export function showBuild({ kubernetesVersion, etcdVersion = "", runtime }: Status): void {
  setText(find("#versions"), `Kubernetes ${kubernetesVersion} · etcd ${etcdVersion}`);
  for (const tag of document.querySelectorAll<HTMLElement>("[data-runtime]"))
    tag.hidden = tag.dataset.runtime !== runtime;
}
