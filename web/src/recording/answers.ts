import { AnyKubelet, type Difference, type Inspected, type Profile, type RecordedObject } from "../wire";
import type { Recording } from "./unpack";

const MISSING = "The recording does not hold this.";

/** Answers the inspector's calls from a recording, as its sandbox would have when it was made. */
export class Answers {
  constructor(private readonly recording: Pick<Recording, "head" | "objects">) {}

  /** Throws a sentence for the reader if there is no answer. */
  get(path: string, query: Record<string, string | number>): unknown {
    const revision = Number(query.revision);
    if (path === "/api/object") return inspected(this.object(query), revision);
    if (path === "/api/object/difference") return difference(this.object(query), revision);
    if (path === "/api/profile") return this.profile(String(query.name));
    throw new Error(MISSING);
  }

  private object({ key, kind, namespace = "", name }: Record<string, string | number>): RecordedObject {
    const found = this.recording.objects.find((candidate) => {
      if (key) return candidate.key === key;
      const object = candidate.versions?.find(({ seen }) => seen)?.seen?.link.object;
      return object && object.kind === kind && (object.namespace ?? "") === namespace && object.name === name;
    });
    if (!found) throw new Error(MISSING);
    return found;
  }

  /** Any other name is that of a node that was removed. */
  private profile(name: string): Profile | undefined {
    const { profiles = {} } = this.recording.head;
    return profiles[Object.hasOwn(profiles, name) ? name : AnyKubelet];
  }
}

/** The object at a revision, or with zero as it was last. Failing that it is the earliest that is held. */
function inspected({ versions = [], forgotten }: RecordedObject, revision: number): Inspected {
  const existing = versions.filter(({ text }) => text);
  const version = existing.find((each) => !revision || each.revision.revision <= revision) ?? existing.at(-1);
  const seen = version?.seen;
  if (!seen) throw new Error(version ? `It cannot be shown: ${version.text.slice(2).trim()}.` : MISSING);
  const newest = existing.find((each) => each.seen?.link.object.uid === seen.link.object.uid)?.seen;
  const revisions = versions.map((each) => each.revision);
  return { ...newest, ...seen, past: seen.past, deleted: !versions[0]?.text, revisions, forgotten };
}

function difference({ versions = [] }: RecordedObject, revision: number): Difference {
  const at = versions.findIndex((each) => each.revision.revision === revision);
  const version = versions[at];
  if (!version) throw new Error(MISSING);
  return { before: versions[at + 1]?.text ?? "", after: version.text, note: version.note };
}
