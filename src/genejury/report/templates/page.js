"use strict";
const collator = new Intl.Collator(undefined, { numeric: true });

function sortBy(table, heading) {
  const rising = heading.getAttribute("aria-sort") !== "ascending";
  for (const other of heading.parentElement.cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", rising ? "ascending" : "descending");
  const body = table.tBodies[0];
  const cells = Array.from(body.rows, (row) => row.cells[heading.cellIndex]);
  cells.sort((a, b) => {
    if (!a.textContent || !b.textContent) return !a.textContent - !b.textContent; // gaps go last
    const order = heading.classList.contains("n")
      ? a.dataset.n - b.dataset.n
      : collator.compare(a.textContent, b.textContent);
    return rising ? order : -order;
  });
  body.append(...cells.map((cell) => cell.parentElement));
}

for (const heading of document.querySelectorAll("table.sortable th")) {
  const button = document.createElement("button");
  button.append(...heading.childNodes);
  heading.append(button);
  heading.addEventListener("click", () => sortBy(heading.closest("table"), heading));
}

for (const input of document.querySelectorAll("input[data-table]")) {
  const rows = Array.from(document.getElementById(input.dataset.table).tBodies[0].rows);
  const texts = rows.map((row) => Array.from(row.cells, (c) => c.textContent).join("\n").toLowerCase());
  input.parentElement.hidden = false;
  input.addEventListener("input", () => {
    const wanted = input.value.trim().toLowerCase();
    rows.forEach((row, place) => { row.hidden = !texts[place].includes(wanted); });
    const found = rows.filter((row) => !row.hidden).length;
    input.nextElementSibling.value = wanted ? `${found} of the ${rows.length} rows on this page` : "";
  });
}
