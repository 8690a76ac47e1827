// Builds dist/ and lists the licences of what went into it in NOTICES.md.
import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { build } from "esbuild";

const options = {
  outdir: "dist",
  // assets.go lets a browser keep a file with ".hash-" in its name for good.
  chunkNames: "[name].hash-[hash]",
  assetNames: "[name].hash-[hash]",
  loader: { ".woff2": "file", ".svg": "copy" },
  bundle: true,
  splitting: true,
  format: "esm",
  target: ["chrome123", "firefox125", "safari17.5"],
  minify: true,
  legalComments: "none",
  metafile: true,
  write: false,
};
// Each other page is one file, so that what it shares does not cut the workbench into more.
const builds = await Promise.all([
  build({ ...options, entryPoints: { main: "src/main.ts", style: "styles/index.css", logo: "styles/logo.svg" } }),
  build({ ...options, entryPoints: { desk: "src/desk/main.ts", entrance: "src/entrance.ts" }, splitting: false }),
  // These two go into a recording, which refers to no other file.
  build({
    ...options,
    entryPoints: ["src/recording/main.ts", "styles/recording.css"].map((file) => ({ in: file, out: "recording" })),
    loader: { ".woff2": "dataurl" },
    splitting: false,
  }),
]);
const outputFiles = builds.flatMap((result) => result.outputFiles);

function noticesOf(results) {
  const inputs = results.flatMap((result) => Object.keys(result.metafile.inputs));
  const packages = new Set(inputs.flatMap((input) => input.match(/^.*node_modules\/(@[^/]+\/)?[^/]+/)?.[0] ?? []));
  return [...packages].sort().map((dir) => {
    const { name, version, license } = JSON.parse(readFileSync(`${dir}/package.json`, "utf8"));
    const file = readdirSync(dir).find((entry) => /^licen[cs]e/i.test(entry));
    if (!file) throw new Error(`${name} has no licence file`);
    const text = readFileSync(`${dir}/${file}`, "utf8").replaceAll("\r\n", "\n").trim();
    return `## ${name} ${version} (${license})\n\n\`\`\`text\n${text}\n\`\`\`\n`;
  });
}

// A recording is passed on without NOTICES.md, so it carries the licences of what it holds.
const player = outputFiles.find((file) => file.path.endsWith("recording.js"));
player.contents = Buffer.from(`${player.text}/*\n${noticesOf(builds.slice(-1)).join("\n")}*/\n`);

// The Go package embeds dist/, so it is never left empty.
const built = new Set(outputFiles.map((file) => file.path.split(/[\\/]/).pop()));
for (const file of outputFiles) writeFileSync(file.path, file.contents);
for (const name of readdirSync("dist")) if (!built.has(name)) rmSync(`dist/${name}`);

const preface = "# Notices\n\nThe files in `web/dist` contain these packages. `npm run generate` writes this list.\n";
writeFileSync("NOTICES.md", [preface, ...noticesOf(builds)].join("\n"));
