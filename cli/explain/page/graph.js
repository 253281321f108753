// The list of kernels, with the graph's edges beside it. Only the rows in view are elements.

const ROW_HEIGHT = 28;
const GUTTER_WIDTH = 96;
const MOST_CHIPS = 10;

// A step's results run down a lane of their own until their last reader.
function assignLanes() {
  for (const step of steps) for (const producer of step.producers) producer.lastReader = step;
  const lanes = [];
  for (const step of steps) {
    const ended = step.producers.filter((producer) => producer.lastReader === step);
    for (const producer of ended) lanes[producer.lane] = null;
    const free = lanes.indexOf(null);
    step.lane = ended.length ? least(ended, (producer) => producer.lane) : free < 0 ? lanes.length : free;
    lanes[step.lane] = step.lastReader ? step : null;
  }
  return Math.max(lanes.length, 1);
}

const laneCount = assignLanes();
const laneWidth = Math.min(12, GUTTER_WIDTH / laneCount);
const laneX = (step) => 8 + step.lane * laneWidth;
const longestMs = most(steps, (step) => step.ms);
let listed = steps;

function drawEdges(step, passing) {
  const middle = ROW_HEIGHT / 2;
  const x = laneX(step);
  const edge = (d, isLit) => svg("path", { d, class: isLit ? "lit" : "" });
  const feedsSelected = (from) => selected.producers.includes(from) && step.number < selected.number;
  return svg(
    "svg",
    { width: 16 + (laneCount - 1) * laneWidth, height: ROW_HEIGHT },
    passing
      .filter((from) => from.number <= step.number && from.lastReader.number > step.number)
      .map((from) => edge(`M${laneX(from)} ${from === step ? middle : 0}V${ROW_HEIGHT}`, from === selected || feedsSelected(from))),
    step.producers.map((from) => edge(`M${laneX(from)} 0Q${laneX(from)} ${middle} ${x} ${middle}`, from === selected || step === selected)),
    svg("circle", { cx: x, cy: middle, r: 5.5 }),
  );
}

function drawRow(step, position, passing) {
  const hidden = step.sources.length - MOST_CHIPS;
  const row = html(
    "div",
    {
      class: `row ${step.family}`,
      role: "option",
      "aria-selected": step === selected,
      style: `top: ${position * ROW_HEIGHT}px; height: ${ROW_HEIGHT}px`,
    },
    passing ? drawEdges(step, passing) : html("span", { class: "dot" }),
    html("span", { class: "name" }, step.name),
    html(
      "span",
      { class: "chips" },
      step.sources.slice(0, MOST_CHIPS).map((node) => html("span", { class: "chip", title: node.name }, node.label)),
      hidden > 0 && html("span", { class: "chip" }, `+${hidden}`),
      html("span", { class: "note" }, html("bdi", {}, step.sources.at(-1)?.name)),
    ),
    html("span", { class: "bar" }, html("i", { style: `width: ${percent(step.ms, longestMs)}` })),
    html("span", { class: "time" }, timeOf(step)),
  );
  row.onclick = () => select(step);
  return row;
}

function drawRows() {
  const list = byId("list");
  const first = Math.max(Math.floor(list.scrollTop / ROW_HEIGHT) - 5, 0);
  const end = first + Math.ceil(list.clientHeight / ROW_HEIGHT) + 10;
  const passing = listed === steps && steps.filter((step) => step.number < end && step.lastReader?.number >= first);
  show(byId("rows"), listed.slice(first, end).map((step, i) => drawRow(step, first + i, passing)));
}

function scrollToSelected() {
  const list = byId("list");
  const top = listed.indexOf(selected) * ROW_HEIGHT;
  if (top >= 0 && (top < list.scrollTop || top + ROW_HEIGHT > list.scrollTop + list.clientHeight)) {
    list.scrollTop = (Math.round(top / ROW_HEIGHT) - Math.floor(list.clientHeight / ROW_HEIGHT / 2)) * ROW_HEIGHT;
  }
  drawRows();
}

// Edges are drawn only while every step is listed, in order.
function listSteps() {
  const wanted = byId("search").value.trim().toLowerCase();
  const has = (text) => text.toLowerCase().includes(wanted);
  const matches = (step) => has(step.name) || step.sources.some((node) => has(`${node.label} ${node.name}`));
  listed = wanted ? steps.filter(matches) : steps;
  if (byId("order").value === "time") listed = [...listed].sort((a, b) => b.ms - a.ms);
  show(byId("shown"), wanted && `${listed.length} found, ${percent(sum(listed, (step) => step.ms), totalMs)} of the time`);
  byId("rows").style.height = `${listed.length * ROW_HEIGHT}px`;
  byId("list").scrollTop = 0;
  if (listed === steps) scrollToSelected();
  else drawRows();
}
