import { locate } from "../core/schema-refs";

/**
 * What the validator's library needs of `URL`, to resolve `$id` and `$ref`. React Native's own gets fragments wrong, so
 * the build gives the library this one. The app's global stays as it is.
 */
export class URL {
  private readonly uri: string;
  private fragment: string;

  constructor(reference: string, base = "") {
    [this.uri, this.fragment] = locate(reference, base.replace(/#.*/, ""));
  }

  get hash(): string {
    return this.fragment && `#${this.fragment}`;
  }

  set hash(fragment: string) {
    this.fragment = fragment.replace(/^#/, "");
  }

  get href(): string {
    return this.uri + this.hash;
  }
}
