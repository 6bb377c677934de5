// Numbers, durations and enum values in words.
export const number = (value: number | bigint) => value.toLocaleString("en");

export const counted = (count: number | bigint, noun: string) =>
  `${number(count)} ${noun}${Number(count) === 1 ? "" : "s"}`;

/** A value of a generated enum, such as "died again". */
export function word(names: Record<number, string>, value: number) {
  const name = value === 0 ? undefined : names[value];
  return name?.toLowerCase().replaceAll("_", " ") ?? "unknown";
}

export function duration(seconds: number) {
  if (seconds >= 2 * 86400) return `${Math.floor(seconds / 86400)} d`;
  if (seconds >= 2 * 3600) return `${Math.floor(seconds / 3600)} h`;
  if (seconds >= 120) return `${Math.floor(seconds / 60)} min`;
  return `${Math.max(1, Math.round(seconds))} s`;
}

export function size(bytes: number | bigint) {
  const power = Math.min(4, Math.floor(Math.log2(Math.max(1, Number(bytes))) / 10));
  if (power === 0) return counted(bytes, "byte");
  return `${(Number(bytes) / 1024 ** power).toFixed(1)} ${"KMGT".charAt(power - 1)}iB`;
}

export function place(where?: { broker: string; queue: string }) {
  return [where?.broker, where?.queue || "unknown origin"].filter(Boolean).join(" / ");
}

/** The end of an id, since its start is a time that its neighbours share. */
export const shortId = (id: string) => id.slice(-8);
