// Reading what arrays.py has packed, and searching sorted arrays.

const ARRAY_TYPES = { B: Uint8Array, I: Int32Array, D: Float64Array };

async function unpack(text) {
  const characters = atob(text.slice(1)),
    deflated = new Uint8Array(characters.length);
  for (let i = 0; i < deflated.length; i++) deflated[i] = characters.charCodeAt(i);
  const stream = new Response(deflated).body.pipeThrough(new DecompressionStream("deflate"));
  const shuffled = new Uint8Array(await new Response(stream).arrayBuffer());
  const Type = ARRAY_TYPES[text[0]],
    width = Type.BYTES_PER_ELEMENT,
    count = shuffled.length / width;
  const bytes = new Uint8Array(shuffled.length);
  for (let byte = 0; byte < width; byte++) {
    for (let i = 0; i < count; i++) bytes[i * width + byte] = shuffled[byte * count + i];
  }
  return new Type(bytes.buffer);
}

/** An object with the same keys, once each value has been read. */
async function readAll(packed, read = unpack) {
  return Object.fromEntries(
    await Promise.all(Object.entries(packed).map(async ([key, each]) => [key, await read(each)])),
  );
}

async function unpool({ pool, places }) {
  const values = await unpack(pool);
  return readAll(places, async text => {
    const indexes = await unpack(text),
      column = new Float64Array(indexes.length);
    for (let i = 0; i < column.length; i++) column[i] = values[indexes[i]];
    return column;
  });
}

/** How many of the sorted numbers are at most `limit`. */
function countUpTo(sorted, limit) {
  let low = 0,
    high = sorted.length;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (sorted[middle] <= limit) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** The index of the sorted number that is closest. */
function nearest(sorted, value) {
  const after = countUpTo(sorted, value);
  return after === sorted.length || (after && value - sorted[after - 1] <= sorted[after] - value) ? after - 1 : after;
}

const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
