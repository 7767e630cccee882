export type Scope = "loopback" | "private" | "public";

/** `address` is 4 or 16 bytes. */
export function scopeOf(address: readonly number[]): Scope {
  const [a = 0, b = 0] = address;
  if (address.length === 4) {
    if (a === 127) return "loopback";
    const local = a === 10 || (a === 172 && b >> 4 === 1) || (a === 192 && b === 168) || (a === 169 && b === 254);
    return local ? "private" : "public";
  }
  const text = formatAddress(address);
  if (text === "::1") return "loopback";
  if (/^::ffff:\w+:\w+$/.test(text)) return scopeOf(address.slice(12));
  return a >> 1 === 0x7e || (a === 0xfe && b >> 6 === 2) ? "private" : "public";
}

/** Dotted IPv4, or IPv6 in its shortest form. */
export function formatAddress(address: readonly number[]): string {
  if (address.length === 4) return address.join(".");
  const groups: string[] = [];
  for (let i = 0; i < address.length; i += 2) groups.push(bigEndian(address.slice(i, i + 2)).toString(16));
  const text = groups.join(":");
  const [longestZeros] = (text.match(/\b0(:0)+\b/g) ?? []).sort((x, y) => y.length - x.length);
  return longestZeros ? text.replace(new RegExp(`(^|:)${longestZeros}(:|$)`), "::") : text;
}

/** The host and port, as a URL has them. */
export function authorityOf({ address, port }: { address: readonly number[]; port: number }): string {
  return `${address.length === 4 ? formatAddress(address) : `[${formatAddress(address)}]`}:${port}`;
}

export function bigEndian(bytes: readonly number[]): number {
  return bytes.reduce((total, byte) => total * 256 + byte, 0);
}
