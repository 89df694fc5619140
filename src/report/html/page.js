// Filters the findings, and keeps the chart in step with what is shown.
const form = document.querySelector("form");

/**
 * @param {ParentNode} parent
 * @param {string} selector
 */
function all(parent, selector) {
  return /** @type {HTMLElement[]} */ (Array.from(parent.querySelectorAll(selector)));
}

/** @param {HTMLFormElement} filters */
function apply(filters) {
  const values = new FormData(filters);
  const path = String(values.get("path")).trim().toLowerCase();
  const cards = all(document, ".finding");
  for (const card of cards) {
    const fits = ["rule", "level", "fate"].every((key) => !values.get(key) || values.get(key) === card.dataset[key]);
    card.hidden = !fits || !card.dataset.path?.toLowerCase().includes(path);
  }
  for (const commit of all(document, ".commit")) {
    commit.hidden = !commit.querySelector(".finding:not([hidden])");
  }
  const shown = cards.filter((card) => !card.hidden);
  all(document, "#shown").forEach((count) => (count.textContent = String(shown.length)));
  all(document, "#no-match").forEach((notice) => (notice.hidden = shown.length > 0));
  drawChart(shown);
}

/** @param {HTMLElement[]} shown */
function drawChart(shown) {
  /** @type {Map<string, number>} */
  const counts = new Map();
  for (const card of shown.filter((finding) => finding.dataset.rule !== "not-judged")) {
    const key = `${card.parentElement?.dataset.period} ${card.dataset.level}`;
    counts.set(key, (counts.get(key) ?? 0) + 1);
  }
  let most = 1;
  for (const [period, bar] of all(document, ".bars li").entries()) {
    const [block, warn] = ["block", "warn"].map((level) => counts.get(`${period} ${level}`) ?? 0);
    bar.style.cssText = `--blocks: ${block}; --warns: ${warn}`;
    bar.title = `${bar.dataset.name}: ${block} blocking, ${warn} warning`;
    most = Math.max(most, block + warn);
  }
  all(document, ".bars").forEach((bars) => bars.style.setProperty("--most", String(most)));
  all(document, "#most").forEach((label) => (label.textContent = String(most)));
}

if (form) {
  form.hidden = false;
  form.addEventListener("input", () => apply(form));
  form.addEventListener("submit", (event) => event.preventDefault());
  // The browser restores the controls after a reload, later than this script runs.
  window.addEventListener("pageshow", () => apply(form));
}
