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
  // With `keepalive`, an edit arrives even if the page is closed or reloaded at once.
  const options = { method: "POST", body: JSON.stringify(body), keepalive: true };
  return (await request(path, options)).json();
}

/** A picture, and the frame that it is of. */
export async function getImage(path, options) {
  const response = await request(path, options);
  const [frame, time] = ["Frame", "Frame-Time"].map((name) =>
    JSON.parse(response.headers.get(name)),
  );
  return { bitmap: await createImageBitmap(await response.blob()), frame, time };
}

/** A frame's picture, each of whose pixels covers `shrink` by `shrink` of the frame's. */
export async function getPicture(frame, { shrink, lossless = false, urgent = false }) {
  const query = `shrink=${shrink}${lossless ? "&lossless" : ""}${urgent ? "&urgent" : ""}`;
  return { ...(await getImage(`frames/${frame}/picture?${query}`)), shrink, lossless };
}

export const getRows = (frame, parts) => get(`frames/${frame}/rows${parts ? "?parts" : ""}`);
