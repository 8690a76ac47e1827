import type { Object as ApiObject, Event, ObjectRef } from "../wire";

/** Which events the learner wants to see: those of one component, of one object and what it owns, or all. */
export class Focus {
  component = "";
  object: ObjectRef | undefined;
  private family = new Set<string>();

  /** known holds every object that could descend from it, in any order. */
  follow(object: ObjectRef | undefined, known: readonly ApiObject[]): void {
    this.object = object;
    this.family = new Set(object?.uid ? [object.uid] : []);
    this.adopt(known);
  }

  adopt(objects: readonly ApiObject[]): void {
    // An object that is made again under its name is still the one followed.
    for (const object of objects) if (this.isNamed(object)) this.family.add(object.uid);
    for (let size = 0; size < this.family.size; ) {
      size = this.family.size;
      for (const { uid, owner } of objects) if (owner && this.family.has(owner)) this.family.add(uid);
    }
  }

  /** Faults always pass, since they explain what follows. */
  admits({ component, watch, object, fault }: Event): boolean {
    if (fault) return true;
    if (this.component && component !== this.component && !watch?.receivers?.includes(this.component)) return false;
    return !this.object || this.family.has(object?.uid ?? "") || this.isNamed(object);
  }

  private isNamed(object: ObjectRef | undefined): boolean {
    const { kind, namespace, name } = this.object ?? {};
    return object !== undefined && object.kind === kind && object.namespace === namespace && object.name === name;
  }
}
