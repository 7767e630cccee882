// Types that follow the declarations which `appduct-types` writes, and that allow anything without them.
/* eslint-disable @typescript-eslint/no-empty-object-type -- `appduct-types` fills them in. */

/** The app's tools: for each name, `{ args, result }`. While it is empty, any name will do. */
export interface Tools {}

/** The app's events: for each name, its payload. While it is empty, any name will do. */
export interface Events {}

/** The project's other apps: for each alias, `{ tools, events }`. */
export interface Apps {}

type Or<Given, Otherwise> = [Given] extends [never] ? Otherwise : Given;

/** The app of a client whose alias is not in `Apps`. */
export interface FirstApp {
  tools: Tools;
  events: Events;
}

export type AppNamed<Alias> = [Alias] extends [keyof Apps] ? Or<Apps[Alias], FirstApp> : FirstApp;

type ToolsOf<App> = App extends { tools: infer Named } ? Named : never;
type EventsOf<App> = App extends { events: infer Named } ? Named : never;

export type ToolName<App = FirstApp> = Or<keyof ToolsOf<App> & string, string>;

export type ArgsOf<Name, App = FirstApp> = Name extends keyof ToolsOf<App>
  ? ToolsOf<App>[Name] extends { args: infer Args }
    ? Args
    : never
  : object;

/** `Stated` is the type that the caller wrote, if any. */
export type ResultOf<Name, Stated = never, App = FirstApp> = Or<
  Stated,
  Name extends keyof ToolsOf<App> ? (ToolsOf<App>[Name] extends { result: infer Result } ? Result : never) : unknown
>;

/** A call's args and options. The args may be left out if none is required. */
export type ArgsAnd<Name, Options, App = FirstApp> =
  Record<never, never> extends ArgsOf<Name, App>
    ? [args?: ArgsOf<Name, App>, options?: Options]
    : [args: ArgsOf<Name, App>, options?: Options];

/** An event's name, in which `*` is any run of characters. */
export type Pattern<App = FirstApp> = Or<keyof EventsOf<App> & string, string> | `${string}*${string}`;

type Matching<Name> = Name extends `${infer Head}*${infer Tail}` ? `${Head}${string}${Matching<Tail> & string}` : Name;

export type PayloadOf<Name, Stated = never, App = FirstApp> = Or<
  Stated,
  Or<EventsOf<App>[Extract<keyof EventsOf<App>, Matching<Name>>], unknown>
>;
