// Usage: node browser.cjs FOLDER PART_OF_A_PATH. `outside.rs` writes the two pages into the folder.
const assert = require("node:assert/strict");
const { resolve } = require("node:path");
const { pathToFileURL } = require("node:url");
const { chromium } = require("playwright-core");

const [folder, pathPart] = process.argv.slice(2);
const shown = (page) => page.locator(".finding:visible").evaluateAll((cards) => cards.map((card) => card.dataset.rule));
const barHeights = (page) =>
  page.locator(".bars li").evaluateAll((bars) =>
    bars.map((bar) => ["::before", "::after"].map((part) => parseFloat(getComputedStyle(bar, part).height) > 0)),
  );

async function check(page, narrow) {
  assert.deepEqual(await shown(page), ["test-skipped", "test-deleted", "todo-added"]);
  const skip = page.locator(".finding").first();
  assert.match(await skip.locator(".after").innerText(), /<\/pre><img src=x onerror=alert\(1\)>/);
  assert.deepEqual(await skip.locator("mark").allInnerTexts(), [".skip"]);
  const [before, after] = [await skip.locator(".before").boundingBox(), await skip.locator(".after").boundingBox()];
  assert.deepEqual([before.x === after.x, before.y === after.y], [narrow, !narrow]);

  await page.selectOption("[name=level]", "block");
  assert.deepEqual(await shown(page), ["test-skipped", "test-deleted"]);
  await page.fill("[name=path]", pathPart.toUpperCase());
  await page.press("[name=path]", "Enter");
  assert.deepEqual(await shown(page), ["test-skipped"]);
  assert.equal(await page.getByRole("status").innerText(), "1 of 3 findings");
  await page.selectOption("[name=rule]", "todo-added");
  assert.deepEqual(await shown(page), []);
  assert.ok(await page.isVisible("#no-match"));
}

async function history(page) {
  const [both, blocks, none] = [[true, true], [true, false], [false, false]];
  assert.deepEqual(await barHeights(page), [both, none, blocks]);
  await page.selectOption("[name=fate]", "gone");
  assert.deepEqual(await shown(page), ["todo-added"]);
  assert.equal(await page.locator(".commit:visible").count(), 1);
  assert.deepEqual(await barHeights(page), [[false, true], none, none]);
}

async function visit(browser, name, test, colorScheme, width) {
  const page = await browser.newPage({ colorScheme, viewport: { width, height: 900 } });
  const address = pathToFileURL(resolve(folder, `${name}.html`)).href;
  const surprises = [];
  page.on("request", (request) => request.url() === address || surprises.push(request.url()));
  for (const event of ["console", "pageerror", "dialog"]) page.on(event, (what) => surprises.push(`${event}: ${what}`));
  await page.goto(address);

  assert.equal(await page.locator("img, i, a, iframe").count(), 0, "repository text made an element");
  assert.ok((await page.evaluate(() => document.documentElement.scrollWidth)) <= width, "the page scrolls sideways");
  const red = await page.evaluate(() => Number(getComputedStyle(document.body).backgroundColor.match(/\d+/)[0]));
  assert.equal(red < 128, colorScheme === "dark");
  await test(page, width < 600);
  assert.deepEqual(surprises, []);
  await page.close();
  console.log(`passed: ${name}, ${colorScheme}, ${width}px`);
}

(async () => {
  const browser = await chromium.launch({ executablePath: process.env.BROWSER_PATH });
  try {
    for (const [name, test] of Object.entries({ check, history })) {
      for (const scheme of ["light", "dark"]) {
        for (const width of [340, 1280]) await visit(browser, name, test, scheme, width);
      }
    }
  } finally {
    await browser.close();
  }
})();
