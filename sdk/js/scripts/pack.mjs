// Packs what build.mjs has built, into the directory that is its argument. Every machine makes the same bytes, which
// `npm pack` does not: its compression changes with the version of Node.
import { createHash } from "node:crypto";
import { readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join, sep } from "node:path";
import { fileURLToPath } from "node:url";
import { gzipSync } from "fflate";
import { createTar } from "nanotar";

const ROOT = fileURLToPath(new URL("../../..", import.meta.url));
const BUILT = "build/js";
// Some tools take a time of zero for none.
const FILE_TIME = Date.UTC(2000, 0);
// nanotar leaves this out when the files happen to fill its last record.
const END_OF_TAR = Buffer.alloc(1024);

const manifest = JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8"));
// These only build the package, and package managers warn of a `prepare` script, or refuse it.
delete manifest.scripts;
delete manifest.devDependencies;

function entry(path, data) {
  const mode = Object.values(manifest.bin).includes(path) ? "755" : "644";
  return { name: `package/${path}`, data, attrs: { mode, mtime: FILE_TIME, uid: 0, gid: 0 } };
}

const paths = readdirSync(join(ROOT, BUILT), { recursive: true })
  .map((path) => `${BUILT}/${path.replaceAll(sep, "/")}`)
  .filter((path) => statSync(join(ROOT, path)).isFile())
  .sort();
const tar = createTar([
  entry("package.json", `${JSON.stringify(manifest, null, 2)}\n`),
  ...paths.map((path) => entry(path, readFileSync(join(ROOT, path)))),
]);
const archive = gzipSync(Buffer.concat([tar, END_OF_TAR]), { mtime: 0 });
const hash = createHash("sha256").update(archive).digest("hex").slice(0, 12);
writeFileSync(join(process.argv[2], `appduct-${manifest.version}-${hash}.tgz`), archive);
