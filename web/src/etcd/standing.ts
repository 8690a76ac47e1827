import type { Tone } from "../dom";
import { count } from "../format";
import type { RaftCluster, RaftMember } from "../wire";

/** A member's place in the cluster, in a word or two. */
export function standing({ raft, absence, outsider }: RaftMember): { kind: string; tone: Tone; word: string } {
  if (outsider) return { kind: "absent", tone: "skipped", word: "no member" };
  if (!raft) return { kind: "absent", tone: "bad", word: absence ?? "silent" };
  const kind = raft.role;
  if (kind === "leader") return { kind, tone: "ok", word: kind };
  if (kind.endsWith("candidate")) return { kind, tone: "retry", word: kind };
  return raft.leader ? { kind, tone: "skipped", word: kind } : { kind, tone: "idle", word: "no leader" };
}

/** What the leader knows of a member's copy of the log. */
export function replication({ progress, raft }: RaftMember): { flowing: boolean; words: string } {
  if (!progress) return { flowing: false, words: "" };
  const flowing = progress.state === "replicate" && raft?.leader === progress.from;
  if (progress.state === "snapshot") return { flowing, words: "snapshot" };
  // A new leader starts from zero, which says nothing of the member's log.
  if (progress.match === 0) return { flowing, words: "no reply yet" };
  return { flowing, words: progress.behind ? `${progress.behind} behind` : `at ${progress.match}` };
}

/** Whether the cluster can commit, and what it would take to stop it. */
export function quorum({ leader, voters, following, members = [] }: RaftCluster): { tone: Tone; text: string } {
  const needed = Math.floor(voters / 2) + 1;
  if (leader) {
    const spare = following - needed;
    const margin = spare ? `${spare} more can fail` : "no more can fail";
    return {
      tone: following < voters ? "idle" : "ok",
      text: `${leader} leads ${following} of ${count(voters, "voter")}; ${margin}`,
    };
  }
  const answering = members.filter((m) => m.raft && !m.learner && !m.outsider).length;
  if (answering === 0) return { tone: "bad", text: "No quorum: no voter answers" };
  if (answering < needed)
    return { tone: "bad", text: `No quorum: ${answering} of ${voters} voters left, and it takes ${needed}` };
  return { tone: "bad", text: `No quorum: no leader has ${needed} of the ${count(voters, "voter")}` };
}
