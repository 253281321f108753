// From kwc's JSON to linked nodes, steps and tensors.

const data = JSON.parse(byId("data").textContent);
const { nodes, measured, other, roofs } = data;
const { steps, tensors } = measured;

const FAMILIES = {
  convolution: ["conv"],
  product: ["matmul"],
  attention: ["attention"],
  reduction: ["reduce", "argmax", "softmax", "normalize", "pool", "scan", "sort"],
  elementwise: ["map", "elements", "quantize", "dequantize", "fake_quantize", "centre"],
  movement: [],
};

// A location is `Conv 'name'`, `CONV_2D (operator 2)`, or the place of `%name = dialect.operation`.
function nameNode(node) {
  if (node.excerpt === null) {
    const [, label, name] = /^(\S+) (?:giving )?['(](.*)[')]$/s.exec(node.location) ?? [];
    node.label = label ?? node.operators.join(" ");
    node.name = name ?? node.location;
  } else {
    const [, result, label] = /^(?:(%[^=]*?)\s*=\s*)?"?([\w.]+)/.exec(node.excerpt) ?? [];
    node.label = label ?? node.operators.join(" ");
    node.name = `${result ?? ""} at line ${node.location.slice(data.path.length + 1)}`.trim();
  }
}

// A convolution ends in a transposition, which its readers take over. Once a kernel has written
// the node's elements, later ones that name it only read them.
function dropViews(target) {
  const sizes = (type) => type.split("x").sort().join();
  const complete = new Set();
  for (const step of target.steps) {
    const own = step.nodes.filter((number) => !complete.has(number));
    if (own.length) step.nodes = own;
    if (/_(copy|transpose|tabulate|reshape)$/.test(target.kernels[step.kernel]?.name)) continue;
    for (const number of step.nodes) {
      const node = nodes[number];
      if (node.endsInView && step.results.some((type) => sizes(type) === sizes(node.type))) complete.add(number);
    }
  }
}

// A node that no kernel names was merged into what reads it.
function placeNodes(target) {
  const homes = nodes.map(() => []);
  for (const step of target.steps) for (const number of step.nodes) homes[number].push(step);
  const heirs = [];
  for (let number = nodes.length - 1; number >= 0; number--) {
    if (!homes[number].length && heirs[number] && !nodes[number].isWeight) {
      homes[number].push(heirs[number]);
      heirs[number].nodes.push(number);
    }
    for (const input of nodes[number].inputs) heirs[input] = homes[number][0] ?? heirs[input];
  }
  target.homes = homes;
}

// A kernel is named after its main operator. Where that is `generic`, its sources tell more.
function familyOf(step) {
  const main = step.name.replace(/^k\d+_/, "");
  if (main === "matmul" && step.sources.some((node) => node.operators.includes("softmax"))) return "attention";
  const operators = main === "generic" ? step.sources.flatMap((node) => node.operators) : [main];
  const family = Object.keys(FAMILIES).find((name) => FAMILIES[name].some((each) => operators.includes(each)));
  if (step.flops && !["convolution", "attention"].includes(family) && main === "generic") return "product";
  return family ?? (main === "generic" ? "reduction" : "movement");
}

function linkTarget(target) {
  dropViews(target);
  placeNodes(target);
  target.steps.forEach((step, number) => {
    step.number = number;
    step.kernel = target.kernels[step.kernel];
    step.name = step.kernel?.name ?? "copy";
    step.sources = step.nodes.sort((a, b) => a - b).map((node) => nodes[node]);
    step.family = familyOf(step);
  });
}

// Gives each tensor its writers, readers and lifetime, and each step the steps that it reads.
function linkTensors() {
  for (const tensor of tensors) if (tensor) Object.assign(tensor, { writers: [], readers: [] });
  for (const step of steps) {
    for (const role of ["reads", "writes"]) step[role] = step[role].map((n) => tensors[n]).filter(Boolean);
    step.producers = [...new Set(step.reads.flatMap((tensor) => tensor.writers))];
    for (const tensor of step.reads) tensor.readers.push(step);
    for (const tensor of step.writes) tensor.writers.push(step);
    for (const tensor of [...step.reads, ...step.writes]) {
      tensor.first ??= step.number;
      tensor.last = step.number;
    }
  }
  // What a loop uses from before it lasts through every trip.
  for (let i = 0; i < measured.loops.length; i += 2) {
    const [first, last] = measured.loops.slice(i, i + 2);
    for (const tensor of tensors) {
      if (tensor?.first < first && tensor.last >= first) tensor.last = Math.max(tensor.last, last);
    }
  }
}

function layOutArena() {
  const held = tensors.filter((tensor) => tensor?.kind === "arena" && tensor.first !== undefined);
  const slots = [];
  for (const tensor of held) slots[tensor.slot] = Math.max(slots[tensor.slot] ?? 0, tensor.bytes);
  let bytes = 0;
  const offsets = slots.map((slot) => (bytes += slot) - slot);
  const changes = new Array(steps.length + 1).fill(0);
  for (const tensor of held) {
    tensor.offset = offsets[tensor.slot];
    changes[tensor.first] += tensor.bytes;
    changes[tensor.last + 1] -= tensor.bytes;
  }
  let live = 0;
  for (const step of steps) step.live = live += changes[step.number];
  return { held, bytes };
}

nodes.forEach(nameNode);
[measured, other].filter(Boolean).forEach(linkTarget);
linkTensors();
for (const step of steps) {
  step.ms ??= 0;
  step.operations = step.flops || step.work || 0;
  step.intensity = step.operations / step.bytes;
  step.rate = step.operations / step.ms / 1e6;
}
roofs.compute = Math.max(roofs.compute, most(steps, (step) => (step.flops && step.ms ? step.rate : 0)));
const arena = layOutArena();
const totalMs = sum(steps, (step) => step.ms);
const timeOf = (step) => (step.calls ? duration(step.ms) : step.kernel ? "not run" : "");
const describeStep = (step) =>
  `${step.name}  ${timeOf(step)}\n${step.sources.slice(0, 12).map((node) => node.label).join(", ")}`;
