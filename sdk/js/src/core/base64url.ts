// Hermes has neither atob nor Buffer.
const ALPHABET = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";

/** Regroups digits of `from` bits into digits of `to` bits, dropping the bits left over. */
function regroup(digits: readonly number[], from: number, to: number): number[] {
  const regrouped: number[] = [];
  let held = 0;
  let bits = 0;
  for (const digit of digits) {
    held = (held << from) | digit;
    for (bits += from; bits >= to; bits -= to) regrouped.push((held >> (bits - to)) & ((1 << to) - 1));
  }
  return regrouped;
}

export function decodeBase64Url(text: string): number[] | undefined {
  const digits = text.split("").map((char) => ALPHABET.indexOf(char));
  return digits.includes(-1) || digits.length % 4 === 1 ? undefined : regroup(digits, 6, 8);
}

export function encodeBase64Url(bytes: readonly number[]): string {
  const digits = regroup([...bytes, 0], 8, 6).slice(0, Math.ceil((bytes.length * 8) / 6));
  return digits.map((digit) => ALPHABET.charAt(digit)).join("");
}
