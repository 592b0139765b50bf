// Numbers as people type them. A browser's own number field drops what it does not understand.

const DECIMAL = /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i;
const MAY_BE_THOUSANDS = /^[+-]?[1-9]\d{0,2},\d{3}$/;

/** Reads 0.05, 0,05 or 4.5/90, and gives null for an empty text. Throws for anything else. */
export function parseNumber(text) {
  if (!text.trim()) return null;
  const terms = text.split("/").map((term) => term.trim().replace("−", "-"));
  for (const term of terms.filter((each) => MAY_BE_THOUSANDS.test(each))) {
    throw new Error(
      `“${term}” could be ${term.replace(",", "")} or ${term.replace(",", ".")}. Type one of those.`,
    );
  }
  const [top, bottom = 1, ...more] = terms
    .map((term) => term.replace(",", "."))
    .map((term) => (DECIMAL.test(term) ? Number(term) : NaN));
  if (more.length || !Number.isFinite(top / bottom)) {
    throw new Error(`“${text}” is not a number. Type one such as 12, 0.05 or 4.5/90.`);
  }
  return top / bottom;
}

export const formatNumber = (value, digits = 6) =>
  value === null || value === undefined ? "" : String(Number(value.toPrecision(digits)));
