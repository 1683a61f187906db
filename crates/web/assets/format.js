// Numbers as people read them. An absent value reads N/A.

/** @typedef {number | null | undefined} Value */

export const ABSENT = "N/A";

/** @type {Map<number, Intl.NumberFormat>} */
const fixed = new Map();
const threeDigits = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 3 });

/**
 * @param {Value} value
 * @returns {value is number}
 */
const isPresent = (value) => Number.isFinite(value);

/**
 * Whole numbers get no decimals, and a small number is never rounded to zero.
 * @param {Value} value
 * @param {number} [decimals]
 */
export function number(value, decimals = 2) {
  if (!isPresent(value)) return ABSENT;
  if (value !== 0 && decimals > 0 && Math.abs(value) < 10 ** -decimals / 2)
    return value.toExponential(1);
  const digits = Number.isInteger(value) ? 0 : decimals;
  const format =
    fixed.get(digits) ??
    new Intl.NumberFormat("en-US", {
      minimumFractionDigits: digits,
      maximumFractionDigits: digits,
    });
  fixed.set(digits, format);
  return format.format(value);
}

/**
 * @param {number} count
 * @param {string} one
 */
export const counted = (count, one, many = `${one}s`) =>
  `${number(count)} ${count === 1 ? one : many}`;

/**
 * @param {Value} value From 0 to 100.
 * @param {number} [decimals]
 */
export function percent(value, decimals = 1) {
  if (!isPresent(value)) return ABSENT;
  const least = 10 ** -decimals;
  return value > 0 && value < least / 2
    ? `<${least.toFixed(decimals)}%`
    : `${value.toFixed(decimals)}%`;
}

/**
 * @param {Value} value
 * @param {number} base
 * @param {string[]} units
 */
function scaled(value, base, units) {
  if (!isPresent(value)) return ABSENT;
  let power = 0;
  while (power < units.length - 1 && Math.abs(value) >= base ** (power + 1)) power += 1;
  const shown = value / base ** power;
  return `${Math.abs(shown) < 100 ? threeDigits.format(shown) : number(shown, 0)} ${units[power]}`;
}

/** @param {Value} nanoseconds */
export function duration(nanoseconds) {
  return scaled(nanoseconds, 1000, ["ns", "µs", "ms", "s"]);
}

/** @param {Value} count */
export function bytes(count) {
  return scaled(count, 1024, ["B", "KiB", "MiB", "GiB", "TiB"]);
}
