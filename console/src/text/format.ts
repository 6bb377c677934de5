// Numbers, times and enum values in words.
export const number = (value: number | bigint) => value.toLocaleString("en");

export const counted = (count: number | bigint, noun: string) =>
  `${number(count)} ${noun}${Number(count) === 1 ? "" : "s"}`;

/** A value of a generated enum, such as "died again". */
export function word(names: Record<number, string>, value: number) {
  const name = value === 0 ? undefined : names[value];
  return name?.toLowerCase().replaceAll("_", " ") ?? "unknown";
}

/** To the nearest unit, so 2 days and 23 hours are "3 d". */
export function duration(seconds: number) {
  const inUnits = (unit: number) => Math.round(seconds / unit);
  if (inUnits(1) < 120) return `${Math.max(1, inUnits(1))} s`;
  if (inUnits(60) < 120) return `${inUnits(60)} min`;
  if (inUnits(3600) < 48) return `${inUnits(3600)} h`;
  return `${inUnits(86400)} d`;
}

/** This browser's distance from UTC at that time, such as "+08:00". */
export function zone(date: Date) {
  const minutes = -date.getTimezoneOffset();
  const clock = new Date(Math.abs(minutes) * 60_000).toISOString().slice(11, 16);
  return `${minutes < 0 ? "-" : "+"}${clock}`;
}

/** Local time with its zone, spelt as a query takes it: 2026-11-01T10:00:00+08:00. */
export function moment(date: Date) {
  const local = new Date(date.getTime() - date.getTimezoneOffset() * 60_000);
  return local.toISOString().replace(/\.\d+Z$/, zone(date));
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
