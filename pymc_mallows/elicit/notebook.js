// The view of PriorWidget. Names reach the page only as text, never as markup.

function add(parent, tag, properties = {}) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

const percent = (probability) => `${Math.round(100 * probability)}%`;

function render({ model, el }) {
  const names = model.get("names");
  const n = names.length;
  const root = add(el, "div", { className: "pmm-prior tex2jax_ignore mathjax_ignore" });

  function send(name, value) {
    model.set(name, value);
    model.save_changes();
  }

  function slider(text, name, range, describe) {
    const label = add(root, "label");
    add(label, "span", { textContent: text });
    const input = add(label, "input", { type: "range", name, ...range });
    const output = add(label, "output");
    input.oninput = () => (output.textContent = describe(input.valueAsNumber));
    input.onchange = () => send(name, input.valueAsNumber);
    return () => {
      input.value = model.get(name);
      output.textContent = describe(model.get(name));
    };
  }

  const sliders = [
    slider("How sure are you of this order?", "confidence", { min: 0, max: 0.99, step: 0.01 },
      (value) => (value ? value.toFixed(2) : "no idea")),
    slider("How many can you put in order?", "n_ranked", { min: 1, max: n, step: 1 },
      (value) => (value >= n - 1 ? "all" : `the top ${value}`)),
  ];
  const reading = add(root, "p", { className: "pmm-reading", ariaLive: "polite" });
  const table = add(add(root, "div", { className: "pmm-scroll" }), "table");
  const head = add(add(table, "thead"), "tr");
  add(head, "th", { textContent: "Drag the best to the top", colSpan: 2 });
  names.forEach((_, rank) => add(head, "th", { textContent: rank + 1 }));
  const body = add(table, "tbody");

  function move(item, place) {
    if (place < 0 || place >= n) return;
    const order = model.get("order").filter((other) => other !== item);
    order.splice(place, 0, item);
    send("order", order);
  }

  let dragged = null;
  const placeOf = (item) => model.get("order").indexOf(item);
  const rows = names.map((name, item) => {
    const row = add(body, "tr", { draggable: true });
    const buttons = add(row, "td", { className: "pmm-buttons" });
    for (const [arrow, word, step] of [["▲", "up", -1], ["▼", "down", 1]]) {
      const button = add(buttons, "button", { textContent: arrow, ariaLabel: `Move ${name} ${word}` });
      button.onclick = () => {
        move(item, placeOf(item) + step);
        button.focus();
      };
    }
    add(row, "th", { textContent: name, title: name, scope: "row" });
    row.ondragstart = (event) => {
      dragged = item;
      event.dataTransfer.setData("application/x-pymc-mallows", item); // Firefox needs some data
    };
    row.ondragend = () => (dragged = null);
    row.ondragover = (event) => {
      if (dragged === null) return;
      event.preventDefault();
      event.stopPropagation(); // or the notebook takes the drag for one of its cells
    };
    row.ondrop = (event) => {
      row.ondragover(event);
      if (dragged !== null) move(dragged, placeOf(item));
    };
    return { row, cells: names.map(() => add(row, "td", { className: "pmm-cell" })) };
  });

  function draw() {
    const order = model.get("order");
    const probabilities = model.get("probabilities");
    const darkest = Math.max(Math.min(1, 3 / n), ...probabilities.flat());
    sliders.forEach((update) => update());
    order.forEach((item, place) => {
      const { row, cells } = rows[item];
      body.appendChild(row);
      row.classList.toggle("pmm-tied", place >= model.get("n_ranked") && model.get("n_ranked") < n - 1);
      probabilities[place].forEach((probability, rank) => {
        const shade = probability / darkest;
        const cell = cells[rank];
        cell.style.background = `rgb(33 113 181 / ${shade})`;
        cell.style.color = shade > 0.6 ? "white" : "";
        cell.textContent = n <= 15 && probability >= 0.005 ? percent(probability) : "";
        cell.title = `${names[item]} has rank ${rank + 1}: ${percent(probability)}`;
      });
    });
    const k = Math.max(2, Math.round(n / 4));
    const top = probabilities[0].slice(0, k).reduce((sum, probability) => sum + probability);
    reading.textContent =
      `You are saying that ${names[order[0]]} is first with probability ` +
      percent(probabilities[0][0]) + (n > 2 ? `, and in the top ${k} with ${percent(top)}.` : ".");
  }

  const changes = ["order", "n_ranked", "confidence", "probabilities"].map((name) => `change:${name}`);
  changes.forEach((change) => model.on(change, draw));
  draw();
  return () => changes.forEach((change) => model.off(change, draw));
}

export default { render };
