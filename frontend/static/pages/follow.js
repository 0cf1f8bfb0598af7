import { boxAt } from "../workspace/geometry.js";

const NEAR_KEYFRAME_MS = 200;

/**
 * Moves a card's box with its clip. It is solid at its keyframe, and dashed where it is only estimated.
 * @param {HTMLElement} card @param {SVGSVGElement} overlay @param {HTMLVideoElement} video
 * @returns {() => void} Stops it.
 */
export function follow(card, overlay, video) {
  const rectangle = overlay.querySelector("rect");
  if (!rectangle) return () => {};
  const track = JSON.parse(String(card.dataset.track));
  const { width, height } = overlay.viewBox.baseVal;
  let animation = 0;
  const draw = () => {
    const keyframe = Number(card.dataset.time);
    const time = video.played.length ? Number(card.dataset.start) + video.currentTime * 1000 : keyframe;
    const [x1, y1, x2, y2] = boxAt(track, time);
    const sides = { x: x1 * width, y: y1 * height, width: (x2 - x1) * width, height: (y2 - y1) * height };
    for (const [side, pixels] of Object.entries(sides)) rectangle.setAttribute(side, String(pixels));
    rectangle.classList.toggle("between", Math.abs(time - keyframe) > NEAR_KEYFRAME_MS);
    animation = requestAnimationFrame(draw);
  };
  draw();
  return () => cancelAnimationFrame(animation);
}
