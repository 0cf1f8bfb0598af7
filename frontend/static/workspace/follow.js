/** @import {Box} from "./types.js" */
import { call } from "./api.js";

/**
 * Where the person in a box is on the next keyframes, for as long as they can be followed.
 * @param {number} movie @param {number} time @param {Box} box @param {number} keyframes
 * @returns {Promise<Box[] | null>} Null if the server could not say.
 */
export async function follow(movie, time, box, keyframes) {
  const reply = await call("tasks/follow", { movie, time, box, keyframes }).catch(() => null);
  return reply && reply.track.map((/** @type {{box: Box}} */ point) => point.box);
}
