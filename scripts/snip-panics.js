// Makes each of Rust's panic functions in a wasm module a bare trap, as wasm-snip would. wasm-opt can then drop their arguments at every call.

const PANIC =
  /^(core|alloc)\b.*::(panicking::panic\w*|\w+_fail(ed)?(_rt)?|panic_already\w+|capacity_overflow)(::h\w+)?$/;
/** No locals, `unreachable` and `end`, after their length. */
const TRAP = Buffer.from([3, 0, 0x00, 0x0b]);
const [CODE_SECTION, FUNCTION_NAMES] = [10, 1];

/** @param {Buffer} bytes */
function reader(bytes, at = 0) {
  const number = () => {
    for (let [value, scale] = [0, 1]; ; scale *= 128) {
      value += (bytes[at] & 127) * scale;
      if (bytes[at++] < 128) return value;
    }
  };
  /** A length, and that many bytes. */
  const sized = (length = number()) => bytes.subarray(at, (at += length));
  return { number, sized, isDone: () => at >= bytes.length };
}

/** @type {(value: number) => number[]} */
const leb128 = (value) => (value < 128 ? [value] : [(value & 127) | 128, ...leb128(value >>> 7)]);
/** @type {(bytes: Buffer) => Buffer} */
const withLength = (bytes) => Buffer.concat([Buffer.from(leb128(bytes.length)), bytes]);

/** @param {Buffer} wasm With its name section. */
export function snipPanics(wasm) {
  const module = new WebAssembly.Module(Object(wasm));
  const imported = WebAssembly.Module.imports(module).filter(({ kind }) => kind === 'function').length;
  const panics = new Set();
  for (const all = reader(Buffer.from(WebAssembly.Module.customSections(module, 'name')[0])); !all.isDone();) {
    const [id, names] = [all.number(), reader(all.sized())];
    for (let left = id === FUNCTION_NAMES ? names.number() : 0; left > 0; left--) {
      const index = names.number() - imported;
      if (PANIC.test(names.sized().toString())) panics.add(index);
    }
  }
  const pieces = [wasm.subarray(0, 8)];
  for (const sections = reader(wasm, 8); !sections.isDone();) {
    const id = sections.number();
    let section = sections.sized();
    if (id === CODE_SECTION) {
      const code = reader(section);
      const bodies = Array.from({ length: code.number() }, () => withLength(code.sized()));
      section = Buffer.concat([
        Buffer.from(leb128(bodies.length)),
        ...bodies.map((body, index) => (panics.has(index) ? TRAP : body)),
      ]);
    }
    pieces.push(Buffer.from([id]), withLength(section));
  }
  return Buffer.concat(pieces);
}
