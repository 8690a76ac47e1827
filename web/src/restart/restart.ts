import { call } from "../api";
import { find, setText } from "../dom";
import { reason } from "../format";
import type { Part } from "../page";
import { type Status, type Topology, UsualEtcdMembers } from "../wire";
import { Checkpoints } from "./checkpoints";

/** The ways to replace the whole cluster. */
export class Restart implements Part {
  private readonly dialog = find<HTMLDialogElement>("#reset-dialog");
  private readonly members = find<HTMLSelectElement>("#reset-members");
  private readonly highlyAvailable = find<HTMLInputElement>("#reset-ha");
  private topology: Topology = { etcdMembers: UsualEtcdMembers, highlyAvailable: false };

  constructor(private readonly setBusy: (busy: boolean) => void) {
    const checkpoints = new Checkpoints();
    find("#checkpoints").addEventListener("click", () => checkpoints.open());
    find("#reset").addEventListener("click", () => this.ask(this.topology, ""));
    find("#reset-cancel").addEventListener("click", () => this.dialog.close());
    find("#reset-confirm").addEventListener("click", () => void this.reset());
  }

  showStatus(status: Status | undefined): void {
    for (const id of ["#reset", "#checkpoints"]) find<HTMLButtonElement>(id).disabled = !status;
    this.topology = status?.topology ?? this.topology;
  }

  private ask(topology: Topology, error: string): void {
    this.members.selectedIndex = topology.etcdMembers - 1;
    this.highlyAvailable.checked = topology.highlyAvailable;
    find("#reset-error").hidden = !error;
    setText(find("#reset-error"), error);
    this.dialog.showModal();
  }

  private async reset(): Promise<void> {
    const topology: Topology = {
      etcdMembers: this.members.selectedIndex + 1,
      highlyAvailable: this.highlyAvailable.checked,
    };
    this.dialog.close();
    this.setBusy(true);
    await call("/api/reset", { method: "POST", body: JSON.stringify(topology) }).catch((error) =>
      this.ask(topology, `The reset failed: ${reason(error)}`),
    );
    this.setBusy(false);
  }
}
