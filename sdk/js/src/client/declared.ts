// Types that follow the declarations which `appduct-types` writes, and that allow anything without them.
/* eslint-disable @typescript-eslint/no-redundant-type-constituents -- `Tools` and `Events` are empty only here. */
/* eslint-disable @typescript-eslint/no-empty-object-type -- `appduct-types` fills them in. */

/** The app's tools: for each name, `{ args, result }`. While it is empty, any name will do. */
export interface Tools {}

/** The app's events: for each name, its payload. While it is empty, any name will do. */
export interface Events {}

type Or<Given, Otherwise> = [Given] extends [never] ? Otherwise : Given;

export type ToolName = Or<keyof Tools & string, string>;

export type ArgsOf<Name> = Name extends keyof Tools
  ? Tools[Name] extends { args: infer Args }
    ? Args
    : never
  : object;

/** `Stated` is the type that the caller wrote, if any. */
export type ResultOf<Name, Stated = never> = Or<
  Stated,
  Name extends keyof Tools ? (Tools[Name] extends { result: infer Result } ? Result : never) : unknown
>;

/** A call's args and options. The args may be left out if none is required. */
export type ArgsAnd<Name, Options> =
  Record<never, never> extends ArgsOf<Name>
    ? [args?: ArgsOf<Name>, options?: Options]
    : [args: ArgsOf<Name>, options?: Options];

/** An event's name, in which `*` is any run of characters. */
export type Pattern = Or<keyof Events & string, string> | `${string}*${string}`;

type Matching<Name> = Name extends `${infer Head}*${infer Tail}` ? `${Head}${string}${Matching<Tail> & string}` : Name;

export type PayloadOf<Name, Stated = never> = Or<Stated, Or<Events[Extract<keyof Events, Matching<Name>>], unknown>>;
