const fold = text => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
const [box, count] = ["find", "found"].map(id => document.getElementById(id));
const rows = [...document.querySelectorAll("#all tbody tr")];
const names = rows.map(row => fold(row.cells[0].textContent));
box.hidden = false;
box.addEventListener("input", () => {
  const words = fold(box.value).split(/\s+/).filter(Boolean);
  rows.forEach((row, i) => { row.hidden = !words.every(word => names[i].includes(word)); });
  count.textContent = words.length ? `${rows.filter(row => !row.hidden).length} found` : "";
});
