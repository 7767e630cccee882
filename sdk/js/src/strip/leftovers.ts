import type { Binding, NodePath } from "@babel/traverse";
import type { Node } from "@babel/types";
import { cutOf, cutValue, type Cut } from "./cuts";
import type { Part } from "./definitions";
import { hasEffects } from "./effects";
import type { Removal } from "./registrations";
import { isType } from "./syntax";

/** Code that can go if everything that mentions it goes. */
interface Candidate {
  readonly path: NodePath;
  readonly cut: Cut;
  readonly mentions: NodePath[];
}

/** Works out what of a file is removed: its registrations, and what has no effect and only they lead to. */
export class Leftovers {
  /** True for the top of what is removed, and false for a part of that which is kept. */
  private readonly marks = new Map<Node, boolean>();
  private readonly candidates = new Map<Node, Candidate>();

  constructor(private readonly registrations: Removal[]) {
    for (const { path, kept } of registrations) {
      this.marks.set(path.node, true);
      for (const { node } of kept) this.marks.set(node, false);
    }
  }

  get cuts(): Cut[] {
    return [
      ...this.registrations.flatMap(({ cuts }) => cuts),
      ...Array.from(this.candidates.values(), ({ cut }) => cut),
    ];
  }

  readonly isRemoved = (path: NodePath): boolean => {
    let isInKeptPart = false;
    for (let at: NodePath | null = path; at; at = at.parentPath) {
      const mark = this.marks.get(at.node);
      if (this.candidates.has(at.node) || (mark && !isInKeptPart)) return true;
      if (mark !== undefined) isInKeptPart = !mark;
    }
    return false;
  };

  readonly isLive = (path: NodePath): boolean => !this.isRemoved(path) && !path.find(isType);

  /** First all that the registrations lead to is taken; then what live code mentions is put back, with what it needs. */
  sweep(parts: Part[]): void {
    for (const { path, cut, fate } of parts) {
      if (!fate.registered || hasEffects(path)) continue;
      this.candidates.set(path.node, { path, cut, mentions: [...fate.uses, ...fate.losses] });
    }
    const reached = [...this.registrations, ...this.candidates.values()].map(({ path }) => path);
    const seen = new Set<Binding>();
    for (const path of reached) {
      for (const binding of bindingsIn(path)) {
        const candidate = !seen.has(binding) && !this.candidates.has(binding.path.node) && declarationOf(binding);
        seen.add(binding);
        if (!candidate) continue;
        this.candidates.set(candidate.path.node, candidate);
        reached.push(candidate.path);
      }
    }
    this.putBackWhatIsNeeded();
  }

  private putBackWhatIsNeeded(): void {
    const mentionedIn = new Map<Node, Set<Candidate>>();
    for (const candidate of this.candidates.values()) {
      for (const { node } of candidate.mentions.flatMap((mention) => mention.getAncestry())) {
        if (this.candidates.has(node)) mentionedIn.set(node, (mentionedIn.get(node) ?? new Set()).add(candidate));
      }
    }
    const waiting = [...this.candidates.values()];
    for (const { path, mentions } of waiting) {
      if (mentions.some(this.isLive) && this.candidates.delete(path.node))
        waiting.push(...(mentionedIn.get(path.node) ?? []));
    }
  }
}

export function mentionsOf({ referencePaths, constantViolations }: Binding): NodePath[] {
  return [...referencePaths, ...constantViolations];
}

function declarationOf(binding: Binding): Candidate | undefined {
  const { path } = binding;
  const statement = path.isVariableDeclarator() ? path.parentPath : path;
  if (statement.parentPath?.isExportDeclaration()) return undefined;
  if (path.isFunctionDeclaration() || path.isClassDeclaration()) {
    return hasEffects(path) ? undefined : { path, cut: cutOf(path, ";"), mentions: mentionsOf(binding) };
  }
  if (!path.isVariableDeclarator() || !path.node.init || hasEffects(path)) return undefined;
  if ((statement.node as { kind: string }).kind.includes("using")) return undefined;
  const names = Object.keys(path.getBindingIdentifiers());
  return {
    path,
    cut: path.node.id.type === "Identifier" ? cutValue(path.get("init") as NodePath) : cutOf(path, "{}=0"),
    mentions: names.flatMap((name) => mentionsOf(path.scope.getBinding(name)!)),
  };
}

function bindingsIn(code: NodePath): Binding[] {
  const found = new Set<Binding | undefined>();
  const note = (path: NodePath) => {
    if (path.isIdentifier() || path.isJSXIdentifier()) found.add(path.scope.getBinding(path.node.name));
  };
  note(code);
  code.traverse({ ReferencedIdentifier: note, BindingIdentifier: note });
  return [...found].filter((binding) => binding !== undefined);
}
