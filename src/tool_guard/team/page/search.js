const PAGE = 50;
const search = document.getElementById("search");
if (search) {
  const more = document.getElementById("more");
  const rows = [...document.querySelectorAll("#stops tbody tr")].map((row) => [row, row.textContent.toLowerCase()]);
  let room = PAGE;
  const show = () => {
    const words = search.value.toLowerCase().split(/\s+/);
    let found = 0;
    for (const [row, text] of rows) {
      const matches = words.every((word) => text.includes(word));
      found += matches;
      row.hidden = !matches || found > room;
    }
    document.getElementById("found").value = `${found.toLocaleString("en")} of ${rows.length.toLocaleString("en")}`;
    more.hidden = found <= room;
  };
  search.addEventListener("input", () => {
    room = PAGE;
    show();
  });
  more.addEventListener("click", () => {
    room *= 4;
    show();
  });
  show();
}
