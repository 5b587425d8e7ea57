// Decompresses a part of the runtime. Zstandard makes the parts a fifth smaller than gzip does.

import { ZSTDDecoder } from "./zstd.js";

/** A part starts with the length of its content. */
const LENGTH_BYTES = 4;
/** The decoder's memory never shrinks, so it gets a file in slices. */
const SLICE_BYTES = 1 << 21;

const decoder = new ZSTDDecoder();
/** Nothing else here works until this has resolved. */
export const decoderReady = decoder.init();

const read = (blob, start, count) => new FileReaderSync().readAsArrayBuffer(blob.slice(start, start + count));

function* slicesOf(blob) {
  for (let start = LENGTH_BYTES; start < blob.size; start += SLICE_BYTES) {
    yield new Uint8Array(read(blob, start, SLICE_BYTES));
  }
}

function* piecesOf(blob) {
  let empty = 0;
  for (const piece of decoder.decodeStreaming(slicesOf(blob))) {
    // The decoder reports no damage: it would give empty pieces for ever. A slice may end in one.
    empty = piece.length ? 0 : empty + 1;
    if (empty > 2) throw new Error("a downloaded file is damaged");
    if (piece.length) yield piece;
  }
}

/** The content of `blob`, as a Response that is decompressed while it is read. */
export function unpacked(blob, type = "") {
  const pieces = piecesOf(blob);
  const stream = new ReadableStream({
    pull(controller) {
      const { done, value } = pieces.next();
      if (done) controller.close();
      else controller.enqueue(value);
    },
  });
  return new Response(stream, { headers: { "Content-Type": type } });
}

/** The content of `blob`, in one array. */
export function unpackedBytes(blob) {
  const bytes = new Uint8Array(new DataView(read(blob, 0, LENGTH_BYTES)).getUint32(0, true));
  let filled = 0;
  for (const piece of piecesOf(blob)) {
    bytes.set(piece, filled);
    filled += piece.length;
    release(piece);
  }
  return bytes;
}

/** Frees an array's memory now, in a browser that can, and not at some later collection. */
export const release = (bytes) => bytes.buffer.transfer?.(0);
