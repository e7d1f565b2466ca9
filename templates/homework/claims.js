// Reads a typed number as derive/homework/claims.py does. A test holds the two to each other.
const EITHER = /^[-+]?[1-9]\d{0,2}([.,])\d{3}$/; // 1,234 is about one, or about a thousand
const GROUPED = /^[-+]?[1-9]\d{0,2}([., '’])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d+)?$/;
const DECIMAL = /^[-+]?(?=\.?\d)\d*\.?(\d*)(?:e([-+]?\d+))?$/i;

function tidy(text) {
  return text
    .replace(/[⁺⁻]?[⁰¹²³⁴⁵⁶⁷⁸⁹]+/g, "^$&") // Normalising would otherwise turn 10² into 102.
    .normalize("NFKC")
    .replace(/[−–—‐‑‒﹣]/g, "-").replace(/⁄/g, "/").replace(/。/g, ".").replace(/[\u200b\u200e\u200f\u2060\ufeff]/g, "")
    .trim().replace(/\s+/g, " ").replace(/^['=≈~ ]+/, "")
    .replace(/^([-+]) /, "$1").replace(/^([\d.,]+)-$/, "-$1")
    .replace(/ ?[×x*·] ?10(?:\^|\*\*)[({]?([-+]?\d+)[)}]?$/, "e$1");
}

const isBlank = (text) => ["", "-", "--", "/", "?", "n/a", "na"].includes(tidy(text).toLowerCase());

// Whether these answers show, beyond doubt, that their decimals start with a comma.
function usesCommas(texts) {
  const plain = texts.map(tidy).filter((text) => !EITHER.test(text));
  const marks = plain.map((text) => /^[-+]?\d*([.,])\d+(?:e.*)?$/i.exec(text)?.[1]);
  return marks.includes(",") && !marks.includes(".");
}

// The value and its places; or "unread", or "ambiguous".
function readClaim(text, comma) {
  let typed = tidy(text);
  const either = EITHER.exec(typed), grouped = GROUPED.exec(typed);
  if (either ? (either[1] === ",") !== comma : /^\([\d.,]+\)$/.test(typed)) return "ambiguous";
  if (grouped && !either) typed = typed.replaceAll(grouped[1], "");
  const parts = typed.replace(/^\((.*)\)$/, "$1").replaceAll(",", ".").split("/").map((part) => DECIMAL.exec(part.trim()));
  if (parts.length > 2 || parts.includes(null)) return "unread";
  const [top, bottom] = parts;
  const value = Number(top[0]) / Number(bottom?.[0] ?? 1);
  if (!Number.isFinite(value)) return "unread";
  const places = (number) => number[1].length - Number(number[2] ?? 0);
  // A program writes 0.813 as 0.8129999999999999.
  const digits = (number) => number.replace(/e.*|\D/gi, "").replace(/^0+/, "").length;
  const short = String(Number(value.toPrecision(15)));
  if (!bottom && digits(top[0]) > 15 && digits(short) < 13) return { value: Number(short), places: places(DECIMAL.exec(short)) };
  return { value, places: bottom ? 0 : places(top) };
}
