// Whatever the next page has at the spot that was just pressed, the next press there was not meant
// for it. This is no module, so that it runs before the page is drawn.
{
  const KEY = "countersign-spot";

  const pressed = JSON.parse(sessionStorage.getItem(KEY));
  sessionStorage.removeItem(KEY);
  if (pressed) {
    const cover = Object.assign(document.createElement("div"), { id: "spot" });
    Object.assign(cover.style, { left: `${pressed.x}px`, top: `${pressed.y}px` });
    // Whoever moves the mouse away and back has aimed.
    cover.onmouseleave = cover.onanimationend = () => cover.remove();
    document.documentElement.append(cover);
  }

  addEventListener("click", ({ target, detail, clientX: x, clientY: y }) => {
    const byPointer = detail > 0;
    if (byPointer && target.closest("main :is(button, a.button)")) {
      sessionStorage.setItem(KEY, JSON.stringify({ x, y }));
    }
  });
}
