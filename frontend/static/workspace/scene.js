/** In a whole-scene project a task is about the whole picture, so there is no box to draw, zoom to or flag. */
export const wholeScene = document.body.dataset.wholeScene === "true";
