// Copying goes through a hidden text field, which takes the focus away from the button.
document.addEventListener("click", (event) => {
  const button = event.composedPath().find((element) => element.matches?.("button.copybtn"));
  button?.focus({ preventScroll: true });
});
