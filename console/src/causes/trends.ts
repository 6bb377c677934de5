// The periods that charts cover, and their counts.
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { paced } from "../api/cache";
import { api } from "../api/client";

export const PERIODS = {
  "24h": { bucketHours: 1, bucketCount: 24 },
  "7d": { bucketHours: 6, bucketCount: 28 },
  "30d": { bucketHours: 24, bucketCount: 30 },
};
export type Period = keyof typeof PERIODS;

const CAUSES_MAX = 1000;

/** Waits while `causes` is undefined. */
export function useTrends(period: Period, causes?: { id: string }[]) {
  const causeIds = (causes ?? [])
    .slice(0, CAUSES_MAX)
    .map((cause) => cause.id)
    .sort();
  return useQuery({
    queryKey: ["trends", period, causeIds],
    queryFn: async ({ signal }) => ({
      ...(await api.trends.getTrends({ ...PERIODS[period], causeIds }, { signal })),
      ...PERIODS[period],
    }),
    enabled: !!causes,
    placeholderData: keepPreviousData,
    refetchInterval: paced,
  });
}
