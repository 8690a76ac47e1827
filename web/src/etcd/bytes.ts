export const fromBase64 = (text: string): Uint8Array => Uint8Array.from(atob(text), (c) => c.charCodeAt(0));

const isPlain = (byte: number): boolean => byte >= 0x20 && byte < 0x7f;
const hex = (n: number, digits: number): string => n.toString(16).padStart(digits, "0");

/** Lines of offset, bytes and their ASCII, as `hexdump -C` prints. */
export function hexDump(bytes: Uint8Array, width: number): string {
  const lines: string[] = [];
  for (let at = 0; at < bytes.length; at += width) {
    const line = [...bytes.subarray(at, at + width)];
    const digits = line.map((byte) => hex(byte, 2)).join(" ");
    const text = line.map((byte) => (isPlain(byte) ? String.fromCharCode(byte) : ".")).join("");
    lines.push(`${hex(at, 4)}  ${digits.padEnd(width * 3 - 1)}  ${text}`);
  }
  return lines.join("\n");
}

/** The bytes as UTF-8, with a dot for whatever is not a printable character. */
export const asText = (bytes: Uint8Array): string =>
  new TextDecoder("utf-8", { ignoreBOM: true }).decode(bytes).replace(/(?![\n\t])[\p{C}\uFFFD]/gu, "·");

export function size(bytes: number): string {
  const power = Math.min(3, Math.floor(Math.log2(Math.max(bytes, 1)) / 10));
  const scaled = bytes / 1024 ** power;
  return `${Number(scaled.toFixed(scaled < 100 ? 1 : 0))} ${["B", "KiB", "MiB", "GiB"][power]}`;
}
