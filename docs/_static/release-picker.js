document.addEventListener("DOMContentLoaded", () => {
  const picker = document.getElementById("release-picker");
  if (!picker) return;
  const pairs = JSON.parse(picker.querySelector("script").textContent);
  const [from, to] = picker.querySelectorAll("select");
  const show = () => {
    picker.querySelector("[aria-live]").innerHTML = pairs[`${from.value} ${to.value}`];
  };
  picker.addEventListener("change", show);
  picker.hidden = false;
  show();
});
