import { find, setText } from "../dom";
import { placeName, placeSelector } from "./places";
import { Rings } from "./rings";

/** The mode in which a click on the picture answers a diagnosis, and opens nothing. */
export class Chooser {
  private readonly rings = new Rings("--choice-ring");
  private readonly hovered = new Rings("--choice-ring-hovered");
  private readonly scene = find("#scene");
  private places: readonly string[] = [];

  constructor(
    choose: (place: string) => void,
    private readonly changed: () => void,
  ) {
    const { scene } = this;
    const onClick = (event: Event) => {
      if (!this.on) return;
      event.stopPropagation();
      const place = this.placeAt(event.target);
      if (!place) return;
      this.offer([]);
      choose(place);
    };
    scene.addEventListener("click", onClick, true);
    scene.addEventListener("pointerover", ({ target }) => this.on && this.preview(this.placeAt(target)));
    scene.addEventListener("pointerleave", () => this.preview(undefined));
    document.addEventListener("keydown", ({ key }) => key === "Escape" && this.offer([]));
    find("#choosing-cancel").addEventListener("click", () => this.offer([]));
  }

  get on(): boolean {
    return this.places.length > 0;
  }

  /** With no places, the mode ends. */
  offer(places: readonly string[]): void {
    if (!this.on && places.length === 0) return;
    this.places = places;
    this.rings.show(places.map(placeSelector));
    this.preview(undefined);
    this.scene.classList.toggle("choosing", this.on);
    find("#choosing").hidden = !this.on;
    this.changed();
  }

  private placeAt(target: EventTarget | null): string | undefined {
    return (target as Element).closest<HTMLElement>(this.places.map(placeSelector).join())?.dataset.place;
  }

  private preview(place: string | undefined): void {
    this.hovered.show(place ? [placeSelector(place)] : []);
    setText(
      find("#choosing-text"),
      place ? `Click to answer: ${placeName(place)}` : "Click the part that is at fault.",
    );
  }
}
