// Runs a WebAssembly program, which may read and write the current folder.
import { readFileSync } from "node:fs";
import { WASI } from "node:wasi";

const options = { version: "preview1", args: ["driver"], preopens: { ".": "." } };
const wasi = new WASI({ ...options, returnOnExit: true });
const imports = { wasi_snapshot_preview1: wasi.wasiImport };
const { instance } = await WebAssembly.instantiate(readFileSync(process.argv[2]), imports);
process.exitCode = wasi.start(instance);
