// Fetches the parts of the in-browser runtime, and keeps them in the browser's cache.

const MANIFEST_VERSION = 2;

const failure = (name, cause) =>
  new Error(`The download of ${name} failed (${cause}). Check your connection, then try again.`);

/** Null where there is none, as on a page without HTTPS. The browser's HTTP cache then has to do. */
async function openCache(manifestUrl) {
  try {
    return await caches.open(`cs61cuda:${new URL(".", manifestUrl).pathname}`);
  } catch {
    return null;
  }
}

async function download(url, options, onBytes = () => {}) {
  const name = url.pathname.split("/").at(-1);
  try {
    const response = await fetch(url, options);
    if (!response.ok) throw new Error(`status ${response.status}`);
    const counter = new TransformStream({
      transform(chunk, controller) {
        onBytes(chunk.length);
        controller.enqueue(chunk);
      },
    });
    return await new Response(response.body.pipeThrough(counter)).blob();
  } catch (error) {
    throw failure(name, error.message);
  }
}

export class Downloads {
  #blobs = new Map();
  #wanted = 0;
  #arrived = 0;
  /** After a failure, the HTTP cache may hold the damaged copy. */
  static #failed = false;

  /** `onProgress(arrived, wanted)` gets counts of bytes, for what was not in the cache. */
  static async open(manifestUrl, onProgress) {
    const text = await (await download(manifestUrl, { cache: "no-cache" })).text();
    if (!text.startsWith("{")) throw failure("manifest.json", "another page came instead");
    const manifest = JSON.parse(text);
    if (manifest.version !== MANIFEST_VERSION) throw new Error("The site has been updated. Reload the page.");
    const downloads = new Downloads();
    Object.assign(downloads, { manifestUrl, manifest, onProgress, cache: await openCache(manifestUrl) });
    downloads.#dropOldParts().catch(() => {});
    return downloads;
  }

  script(name) {
    return new URL(`${this.manifest.scripts}/${name}`, this.manifestUrl);
  }

  /** A part's compressed file, as a Blob. */
  part(name) {
    if (!this.#blobs.has(name)) {
      this.#blobs.set(name, this.#load(this.manifest.parts[name]));
      this.#blobs.get(name).catch(() => this.#blobs.delete(name));
    }
    return this.#blobs.get(name);
  }

  /** Forgets every part, since one of them may be damaged. */
  async discard() {
    Downloads.#failed = true;
    this.#blobs.clear();
    for (const request of (await this.cache?.keys()) ?? []) await this.cache.delete(request);
  }

  async #load({ file, bytes }) {
    const url = new URL(file, this.manifestUrl);
    const kept = await this.cache
      ?.match(url)
      .then((response) => response?.blob())
      .catch(() => null);
    if (kept?.size === bytes) return kept;

    this.#wanted += bytes;
    const count = (more) => this.onProgress((this.#arrived += more), this.#wanted);
    const blob = await download(url, { cache: Downloads.#failed ? "reload" : "default" }, count);
    if (blob.size !== bytes) {
      Downloads.#failed = true;
      throw failure(file, `${blob.size} of ${bytes} bytes came`);
    }
    this.cache?.put(url, new Response(blob)).catch(() => {}); // A full cache only costs another download.
    return blob;
  }

  async #dropOldParts() {
    const current = Object.values(this.manifest.parts).map(
      ({ file }) => new URL(file, this.manifestUrl).href,
    );
    for (const request of (await this.cache?.keys()) ?? []) {
      if (!current.includes(request.url)) await this.cache.delete(request);
    }
  }
}
