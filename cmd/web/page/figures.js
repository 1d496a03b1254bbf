// Numbers as people read them.

const short = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

export const grouped = (number) => number.toLocaleString("en");
export const compact = (number) => short.format(Math.round(number * 10) / 10).replace("K", "k");
export const bytes = (number) => `${compact(number).replace("B", "G")}B`;
export const clock = (unixSeconds) => new Date(unixSeconds * 1000).toLocaleTimeString("en-GB");

export function span(seconds) {
  if (seconds === 0) return "0";
  if (seconds < 0.9995e-3) return `${compact(seconds * 1e6)}µs`;
  if (seconds < 0.9995) return `${compact(seconds * 1e3)}ms`;
  if (seconds < 60) return `${compact(seconds)}s`;
  const two = (number) => String(Math.floor(number % 60)).padStart(2, "0");
  if (seconds < 3600) return `${Math.floor(seconds / 60)}m${two(seconds)}s`;
  return `${Math.floor(seconds / 3600)}h${two(seconds / 60)}m`;
}
