// Requests to parttrack. This file's own address holds the token, so theirs do too.

export class Unreachable extends Error {
  constructor() {
    super(
      "parttrack is not answering. Your earlier edits are saved. If it has stopped, " +
        "run parttrack ui again and open the new address.",
    );
  }
}

export const address = (path) => new URL(`../${path}`, import.meta.url);

async function request(path, options) {
  const response = await fetch(address(path), options).catch(() => null);
  if (!response || response.status === 403) throw new Unreachable();
  if (!response.ok) throw new Error(await response.text());
  return response;
}

export async function get(path) {
  return (await request(path)).json();
}

export async function post(path, body = {}) {
  return (await request(path, { method: "POST", body: JSON.stringify(body) })).json();
}

/** A frame's picture, each of whose pixels covers `shrink` by `shrink` of the frame's. */
export async function getPicture(frame, { shrink, lossless = false, urgent = false }) {
  const query = `shrink=${shrink}${lossless ? "&lossless" : ""}${urgent ? "&urgent" : ""}`;
  const response = await request(`frames/${frame}/picture?${query}`);
  const bitmap = await createImageBitmap(await response.blob());
  return { bitmap, shrink, lossless, time: JSON.parse(response.headers.get("Frame-Time")) };
}

export const getRows = (frame, parts) => get(`frames/${frame}/rows${parts ? "?parts" : ""}`);
