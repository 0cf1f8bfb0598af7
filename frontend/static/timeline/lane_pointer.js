/** @import {Drag, Hit} from "./types.js" */
/** @import {Lanes} from "./lanes.js" */
/** @import {MoviePage} from "./page.js" */
import { clamp } from "../workspace/geometry.js";

/** Selecting, seeking, zooming and panning with the mouse. @param {MoviePage} page @param {Lanes} lanes */
export function attachLanePointer(page, lanes) {
  const { element, scroller, area, view } = lanes;
  /** @type {Drag | undefined} */
  let drag;
  /** @type {Drag} */
  const scrub = { move: (time) => page.player.seek(time), drop: () => {}, cancel: () => {} };

  /** @param {MouseEvent} event */
  const shareAt = ({ clientX }) => {
    const { left, width } = area.getBoundingClientRect();
    return (clientX - left) / width;
  };
  /** @param {MouseEvent} event */
  const timeAt = (event) => Math.round(view.start + clamp(shareAt(event), 0, 1) * view.length);

  element.addEventListener("pointerdown", (event) => {
    const share = shareAt(event);
    if (event.button !== 0 || share > 1) return; // the scroll bar is beyond it
    const hit = hitOn(/** @type {HTMLElement} */ (event.target), timeAt(event));
    if (share >= 0 && hit.person !== null) drag = lanes.onPress?.(hit, event);
    if (!drag && hit.person !== null) page.select(hit.person, hit.bout);
    if (share < 0) return;
    if (!drag) (drag = scrub).move(hit.time);
    element.setPointerCapture(event.pointerId);
  });

  element.addEventListener("pointermove", (event) => drag?.move(timeAt(event)));

  element.addEventListener("pointerup", (event) => {
    drag?.drop(timeAt(event));
    drag = undefined;
  });

  const cancel = () => {
    drag?.cancel();
    drag = undefined;
  };
  element.addEventListener("pointercancel", cancel);
  addEventListener("keydown", ({ key }) => key === "Escape" && cancel());

  element.addEventListener(
    "wheel",
    (event) => {
      const sideways = event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY);
      const overflows = scroller.scrollHeight > scroller.clientHeight;
      const scrolls = overflows && scroller.contains(/** @type {Node} */ (event.target));
      if (scrolls && !sideways && !event.ctrlKey && !event.metaKey) return;
      event.preventDefault();
      if (sideways) view.pan((event.deltaX || event.deltaY) / area.clientWidth);
      else view.zoom(Math.exp(clamp(event.deltaY, -120, 120) / 300), timeAt(event));
      page.redraw();
    },
    { passive: false },
  );
}

/** @param {HTMLElement} target @param {number} time @returns {Hit} */
function hitOn(target, time) {
  const dataOf = (/** @type {string} */ selector) =>
    /** @type {HTMLElement | null} */ (target.closest(selector))?.dataset;
  const owner = dataOf("[data-of]")?.of ?? dataOf("[data-person]")?.person;
  if (owner === undefined) return { time, person: null };
  const person = Number(owner);
  const data = dataOf(".bout");
  if (data?.first === undefined) return { time, person };
  const bout = { person, label: Number(data.label), first: Number(data.first), last: Number(data.last) };
  return { time, person, bout, edge: /** @type {Hit["edge"]} */ (target.dataset.edge) };
}
