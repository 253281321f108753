// The strip of time, the roofline and the arena. Each chart returns a function that marks a step.

const MARGIN = { left: 58, right: 16, top: 8, bottom: 34 };

// An element that selects a step, and has a tip.
function mark(tag, attributes, step, tip = () => describeStep(step)) {
  const element = svg(tag, { ...attributes, class: `mark ${step.family} ${attributes.class ?? ""}` });
  return Object.assign(element, { tip, onclick: () => select(step) });
}

// Empties a chart. Returns its picture, and scales from 0 to 1 across its plot.
function beginChart(id, margin = MARGIN) {
  const { clientWidth: width, clientHeight: height } = byId(id);
  const picture = svg("svg", { width, height });
  show(byId(id), picture);
  return {
    add: (...children) => fill(picture, {}, children),
    x: (part) => margin.left + part * Math.max(width - margin.left - margin.right, 0),
    y: (part) => margin.top + (1 - part) * Math.max(height - margin.top - margin.bottom, 0),
  };
}

const label = (x, y, anchor, text) => svg("text", { x, y, "text-anchor": anchor }, text);

// Ticks are pairs of a place from 0 to 1 and a text.
function drawAxes({ add, x, y }, across, up, caption) {
  for (const [at, text] of across) {
    add(svg("path", { class: "grid", d: `M${x(at)} ${y(0)}V${y(1)}` }), label(x(at), y(0) + 14, "middle", text));
  }
  for (const [at, text] of up) {
    add(svg("path", { class: "grid", d: `M${x(0)} ${y(at)}H${x(1)}` }), label(x(0) - 6, y(at) + 4, "end", text));
  }
  add(label(x(0.5), y(0) + 28, "middle", caption));
}

function drawStrip() {
  const { add, x, y } = beginChart("strip", { left: 0, right: 0, top: 0, bottom: 0 });
  let start = 0;
  const boxes = steps.map((step) => {
    const width = x(step.ms / (totalMs || 1));
    start += width;
    return { x: start - width, y: 0, width: width > 3 ? width - 1 : width, height: y(0) };
  });
  const cursor = svg("rect", { class: "cursor" });
  add(steps.map((step) => mark("rect", boxes[step.number], step)), cursor);
  return (step) => fill(cursor, { ...boxes[step.number], y: 1, height: y(0) - 2, width: Math.max(boxes[step.number].width, 1) }, []);
}

function logScale(low, high) {
  const [first, last] = [Math.log10(low / 1.5), Math.log10(high * 1.8)];
  const place = (value) => (Math.log10(value) - first) / (last - first);
  const ticks = [];
  for (let power = Math.ceil(first); power <= last; power++) ticks.push([place(10 ** power), rounded(10 ** power)]);
  return { place, ticks, low: 10 ** first };
}

function drawRoofline() {
  const chart = beginChart("roofline");
  const isPlotted = (step) => step.operations && step.bytes && step.ms;
  const plotted = steps.filter(isPlotted).sort((a, b) => b.ms - a.ms);
  const ridge = roofs.compute / roofs.memory;
  const across = logScale(Math.min(ridge / 10, least(plotted, (s) => s.intensity)), Math.max(ridge * 10, most(plotted, (s) => s.intensity)));
  const up = logScale(Math.min(roofs.compute / 12, least(plotted, (s) => s.rate)), Math.max(roofs.compute, most(plotted, (s) => s.rate)));
  const x = (intensity) => chart.x(across.place(intensity));
  const y = (rate) => chart.y(up.place(rate));
  drawAxes(chart, across.ticks, up.ticks, "operations per byte");
  chart.add(fill(label(0, 0, "middle", "GFLOP/s"), { transform: `translate(20 ${chart.y(0.5)}) rotate(-90)` }, []));
  for (const name of ["cache", "memory"]) {
    const from = Math.max(across.low, up.low / roofs[name]);
    const to = Math.max(from, roofs.compute / roofs[name]);
    const start = y(Math.min(from * roofs[name], roofs.compute));
    chart.add(svg("path", { class: `roof ${name}`, d: `M${x(from)} ${start}L${x(to)} ${y(roofs.compute)}H${chart.x(1)}` }));
  }
  const lines = [`compute ${rounded(roofs.compute)} GFLOP/s`, `cache (dashed) ${rounded(roofs.cache)} GB/s`, `memory ${rounded(roofs.memory)} GB/s`];
  chart.add(lines.map((text, i) => label(chart.x(1) - 6, chart.y(0) - 34 + 14 * i, "end", text)));
  const circle = (step) => ({ cx: x(step.intensity), cy: y(step.rate), r: Math.max(2.5, 9 * Math.sqrt(step.ms / plotted[0].ms)) });
  const cursor = svg("circle", { class: "cursor" });
  chart.add(plotted.map((step) => mark("circle", { ...circle(step), class: step.flops ? "" : "ring" }, step)), cursor);
  return (step) => fill(cursor, isPlotted(step) ? { ...circle(step), r: circle(step).r + 3 } : { r: 0 }, []);
}

// Multiples of a power of `base`, or of two or five times that, up to `end`.
function evenTicks(end, base, spell) {
  const power = base ** Math.floor(Math.log(Math.max(end / 5, 1)) / Math.log(base));
  const stride = [1, 2, 5, 10].map((factor) => factor * power).find((each) => end / each <= 5);
  return Array.from({ length: Math.floor(end / stride) + 1 }, (_, i) => [(i * stride) / end, spell(i * stride)]);
}

function drawArena() {
  const chart = beginChart("arena");
  if (!arena.bytes) {
    chart.add(label(chart.x(0.5), chart.y(0.5), "middle", "No tensor lies between kernels."));
    return () => {};
  }
  const x = (number) => chart.x(number / steps.length);
  const y = (bytes) => chart.y(bytes / arena.bytes);
  drawAxes(chart, evenTicks(steps.length, 10, String), evenTicks(arena.bytes, 2, size), "steps");
  const boxes = new Map();
  for (const tensor of arena.held) {
    const step = steps[tensor.first];
    const trim = (length) => (length > 3 ? length - 1 : Math.max(length, 0.5));
    const box = {
      x: x(tensor.first),
      y: y(tensor.offset + tensor.bytes),
      width: trim(x(tensor.last + 1) - x(tensor.first)),
      height: trim(y(0) - y(tensor.bytes)),
    };
    boxes.set(tensor, mark("rect", box, step, () => `${tensor.type}  ${size(tensor.bytes)}\nfrom ${describeStep(step)}`));
  }
  const outline = steps.map((step) => `V${y(step.live)}H${x(step.number + 1)}`).join("");
  const cursor = svg("path", { class: "cursor" });
  chart.add([...boxes.values()], svg("path", { class: "live", d: `M${x(0)} ${y(0)}${outline}` }), cursor);
  return (step) => {
    for (const [tensor, box] of boxes) box.classList.toggle("lit", step.reads.includes(tensor) || step.writes.includes(tensor));
    cursor.setAttribute("d", `M${x(step.number + 0.5)} ${chart.y(0)}V${chart.y(1)}`);
  };
}
