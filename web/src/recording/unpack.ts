import {
  type Entry,
  MaxUnpacked,
  type RecordedObject,
  type RecordingEnd,
  RecordingFormat,
  type RecordingHead,
  type RecordingPart,
} from "../wire";

/** past is newest first. */
export type Recording = { head: RecordingHead; past: Entry[]; objects: RecordedObject[]; end: RecordingEnd };

async function* lines(base64: string, limit: number): AsyncGenerator<string> {
  const binary = atob(base64);
  const packed = new Uint8Array(binary.length).map((_, i) => binary.charCodeAt(i));
  const text = new Blob([packed]).stream().pipeThrough(new DecompressionStream("gzip"));
  const reader = text.pipeThrough(new TextDecoderStream()).getReader();
  for (let size = 0, line = ""; ; ) {
    const { value } = await reader.read();
    if (value === undefined) return;
    size += value.length;
    if (size > limit) throw new Error("it unpacks to more than a recording may hold");
    for (const [i, piece] of value.split("\n").entries()) {
      if (i > 0) yield line;
      line = i > 0 ? piece : line + piece;
    }
  }
}

/** Reads a recording's data, which the sandbox made and nobody has checked. Rejects with a sentence for the reader. */
export async function unpack(base64: string, limit = MaxUnpacked): Promise<Recording> {
  const parts: RecordingPart[] = [];
  try {
    for await (const line of lines(base64, limit)) parts.push(JSON.parse(line) ?? {});
  } catch (error) {
    throw new Error(`The file is damaged: ${(error as Error).message || "it cannot be unpacked"}.`);
  }
  const [head, end] = [parts[0]?.head, parts.at(-1)?.end];
  if (head && head.format !== RecordingFormat)
    throw new Error(`Its data has format ${head.format}, and its player reads only format ${RecordingFormat}.`);
  if (!head || !end) throw new Error("The file is damaged: a part is missing.");
  return {
    head,
    past: parts.flatMap(({ past }) => past ?? []),
    objects: parts.flatMap(({ object }) => object ?? []),
    end,
  };
}
