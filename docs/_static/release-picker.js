document.addEventListener("DOMContentLoaded", () => {
  const picker = document.getElementById("release-picker");
  if (!picker) return;
  const { pieces, pairs } = JSON.parse(picker.querySelector("script").textContent);
  const [from, to] = picker.querySelectorAll("select");
  const show = () => {
    const list = picker.querySelector("[aria-live]");
    list.innerHTML = pairs[`${from.value} ${to.value}`].map((number) => pieces[number]).join("");
    for (const name of list.querySelectorAll("[data-side]")) {
      name.textContent = { from, to }[name.dataset.side].value;
    }
  };
  picker.addEventListener("change", show);
  picker.hidden = false;
  show();
});
