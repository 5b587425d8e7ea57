// The page's half of the Jupyter widget protocol: models that stay in step with Python, and anywidget views.

import { CONTROLS } from "./controls.js";
import { element } from "./dom.js";
import { OutputArea } from "./outputs.js";

/** The model that anywidget hands to a widget's module. */
class Model {
  #listeners = [];
  #unsaved = {};

  constructor(state, transmit) {
    this.state = state;
    this.transmit = transmit;
  }

  get(name) {
    return this.state[name];
  }

  set(name, value) {
    this.#unsaved[name] = value;
    this.update({ [name]: value });
  }

  save_changes() {
    this.transmit({ method: "update", state: this.#unsaved, buffer_paths: [] });
    this.#unsaved = {};
  }

  send(content) {
    this.transmit({ method: "custom", content });
  }

  on(events, callback) {
    this.#listeners.push(...events.split(" ").map((event) => ({ event, callback })));
  }

  off(events, callback) {
    const matches = (listener) =>
      (!events || events.split(" ").includes(listener.event)) &&
      (!callback || listener.callback === callback);
    this.#listeners = this.#listeners.filter((listener) => !matches(listener));
  }

  update(state) {
    const changed = Object.keys(state).filter(
      (name) => JSON.stringify(state[name]) !== JSON.stringify(this.state[name]),
    );
    Object.assign(this.state, state);
    for (const name of changed) this.emit(`change:${name}`);
    if (changed.length) this.emit("change");
  }

  emit(event, ...values) {
    for (const listener of this.#listeners.filter((each) => each.event === event))
      listener.callback(...values);
  }
}

/** A canvas holds megabytes until it is collected, and a reader who edits a kernel draws many. */
function releaseCanvases(root) {
  for (const node of root.querySelectorAll("*")) {
    if (node instanceof HTMLCanvasElement) node.width = node.height = 0;
    else if (node.shadowRoot) releaseCanvases(node.shadowRoot);
  }
}

export class Widgets {
  #models = new Map();
  #outputs = new Map();
  #modules = new Map();

  /** `transmit(id, data)` sends a comm message to the kernel. */
  constructor(transmit) {
    this.transmit = transmit;
  }

  /** Takes a comm message from the kernel. */
  receive(type, { comm_id: id, target_name: target, data }, buffers = []) {
    data.buffer_paths?.forEach((path, index) => {
      const holder = path.slice(0, -1).reduce((inner, key) => inner[key], data.state);
      holder[path.at(-1)] = buffers[index];
    });
    if (type === "comm_open" && target === "jupyter.widget") {
      this.#models.set(id, new Model(data.state, (message) => this.transmit(id, message)));
      if (data.state._model_name === "OutputModel") {
        this.#outputs.set(id, new OutputArea(element("div", { className: "cs-captured" }), this));
      }
    } else if (type === "comm_close") {
      this.#models.delete(id);
      this.#outputs.delete(id);
    } else if (data.method === "update") {
      this.#models.get(id)?.update(data.state);
    } else if (data.method === "custom") {
      this.#models.get(id)?.emit("msg:custom", data.content, buffers);
    }
  }

  /** The ipywidgets.Output that is capturing what the given request puts out, if there is one. */
  capturing(request) {
    return [...this.#outputs].findLast(
      ([id]) => request && this.#models.get(id).get("msg_id") === request,
    )?.[1];
  }

  /** A node that shows the widget until `signal` aborts. */
  view(id, signal) {
    const model = this.#models.get(id);
    if (this.#outputs.has(id)) return this.#outputs.get(id).node;
    if (model?.get("_esm")) return this.#anywidget(model, signal);
    const control = CONTROLS[model?.get("_model_name")];
    if (control) return control(model, (child) => this.view(child.replace("IPY_MODEL_", ""), signal));
    return element("p", { className: "cs-note" }, "This control works in JupyterLab only.");
  }

  #anywidget(model, signal) {
    const el = element("div");
    const frame = element("div", {}, element("style", {}, model.get("_css") ?? ""), el);
    const render = async () => {
      const { default: exported } = await this.#load(model.get("_esm"));
      const widget = typeof exported === "function" ? await exported() : exported;
      model.initialized ??= Promise.resolve(widget.initialize?.({ model, signal }));
      await model.initialized;
      const cleanUp = await widget.render?.({ model, el, signal });
      if (typeof cleanUp === "function") signal.addEventListener("abort", cleanUp);
      signal.addEventListener("abort", () => releaseCanvases(el));
    };
    render().catch((error) => {
      el.replaceChildren(element("p", { className: "cs-note" }, `This widget failed: ${error.message}`));
      reportError(error);
    });
    return frame;
  }

  #load(source) {
    if (!this.#modules.has(source)) {
      const address = URL.createObjectURL(new Blob([source], { type: "text/javascript" }));
      this.#modules.set(source, import(address));
    }
    return this.#modules.get(source);
  }
}
