// Failures over time: the chart by reason, and a cause's sparkline.
import { timestampMs } from "@bufbuild/protobuf/wkt";
import {
  BarController,
  BarElement,
  CategoryScale,
  Chart,
  LinearScale,
  Tooltip,
  type ChartOptions,
} from "chart.js";
import { useEffect, useMemo, useRef } from "react";
import { Reason, type Cause } from "../gen/dlo/v1/letter_pb";
import { counted, number, word, zone } from "../text/format";
import { Card, Choice } from "../widgets/layout";
import { Loading, Status } from "../widgets/states";
import { PERIODS, type Period, type useTrends } from "./trends";

Chart.register(BarController, BarElement, CategoryScale, LinearScale, Tooltip);

// These read on both a light and a dark ground.
const COLOURS: Record<Reason, string> = {
  [Reason.ERROR]: "#7668ee",
  [Reason.REJECTED]: "#e5607a",
  [Reason.EXPIRED]: "#e0a12e",
  [Reason.OVERFLOW]: "#2aa9c9",
  [Reason.DELIVERY_LIMIT]: "#3bab78",
  [Reason.UNDELIVERABLE]: "#c46ad1",
  [Reason.MANUAL]: "#a67c52",
  [Reason.UNSPECIFIED]: "#8b90a0",
};
const AXIS = "#82869a";
const OPTIONS: ChartOptions<"bar"> = {
  animation: false,
  maintainAspectRatio: false,
  interaction: { mode: "index", intersect: false },
  scales: {
    x: {
      stacked: true,
      grid: { display: false },
      ticks: { color: AXIS, maxRotation: 0, autoSkipPadding: 32 },
    },
    y: {
      stacked: true,
      border: { display: false },
      grid: { color: `${AXIS}30` },
      ticks: { color: AXIS, precision: 0, maxTicksLimit: 4 },
    },
  },
};

interface Series {
  reason: Reason;
  counts: bigint[];
}

const sum = (counts: bigint[]) => counts.reduce((total, count) => total + count, 0n);

function Bars({ labels, series }: { labels: string[]; series: Series[] }) {
  const canvas = useRef<HTMLCanvasElement>(null);
  const chart = useRef<Chart<"bar">>(null);
  useEffect(() => {
    chart.current = new Chart(canvas.current!, {
      type: "bar",
      data: { datasets: [] },
      options: OPTIONS,
    });
    return () => chart.current?.destroy();
  }, []);
  useEffect(() => {
    const datasets = series.map(({ reason, counts }) => ({
      label: word(Reason, reason),
      data: counts.map(Number),
      backgroundColor: COLOURS[reason],
      borderRadius: 2,
      categoryPercentage: 0.92,
    }));
    chart.current!.data = { labels, datasets };
    chart.current!.update();
  }, [labels, series]);
  return (
    <div className="chart">
      <canvas ref={canvas} role="img" aria-label="Failures over time. The totals follow." />
    </div>
  );
}

interface ChartProps {
  trends: ReturnType<typeof useTrends>;
  /** Draws this cause alone. */
  cause?: Cause;
  period: Period;
  onPeriod: (period: Period) => void;
}

function barsOf(data: ChartProps["trends"]["data"], causeReason?: Reason) {
  const { startTime, bucketHours = 1, bucketCount = 0, reasons = [], causes = [] } = data ?? {};
  const series: Series[] =
    causeReason === undefined
      ? reasons
      : causes.map(({ counts }) => ({ reason: causeReason, counts }));
  const format = new Intl.DateTimeFormat(undefined, {
    hour: "2-digit",
    minute: "2-digit",
    hourCycle: "h23",
    ...(bucketHours > 1 && { month: "short", day: "numeric" }),
  });
  const startMs = startTime ? timestampMs(startTime) : 0;
  const labels = Array.from({ length: bucketCount }, (_, bucket) =>
    format.format(startMs + bucket * bucketHours * 3_600_000),
  );
  return { labels, series };
}

export function FailureChart({ trends, cause, period, onPeriod }: ChartProps) {
  // Drawing is costly, so only new counts may cause it.
  const { labels, series } = useMemo(
    () => barsOf(trends.data, cause?.reason),
    [trends.data, cause?.reason],
  );
  return (
    <Card
      title={cause ? "Failures" : "All failures by reason"}
      tools={
        <Choice
          label="Period"
          options={Object.keys(PERIODS) as Period[]}
          value={period}
          onChange={onPeriod}
        />
      }
    >
      {trends.isPending ? (
        <div className="chart">
          <Loading what="the chart" />
        </div>
      ) : (
        <Status of={trends} what="the chart" />
      )}
      {trends.data && series.length === 0 && (
        <p className="chart blank">Nothing failed in this period.</p>
      )}
      {series.length > 0 && <Bars labels={labels} series={series} />}
      <div className="meta">
        {series.map(({ reason, counts }) => (
          <span key={reason}>
            <i className="swatch" style={{ background: COLOURS[reason] }} />
            {word(Reason, reason)} <b>{number(sum(counts))}</b>
          </span>
        ))}
        <span className="zone">times in UTC{zone(new Date())}</span>
      </div>
    </Card>
  );
}

export function Sparkline({ counts = [], reason }: { counts?: bigint[]; reason: Reason }) {
  const peak = Math.max(1, ...counts.map(Number));
  const bars = counts.map((count, at) =>
    count ? `M${at} 24h.75v-${2 + (22 * Number(count)) / peak}h-.75z` : "",
  );
  return (
    <svg
      className="sparkline"
      viewBox={`0 0 ${counts.length || 1} 24`}
      preserveAspectRatio="none"
      role="img"
      aria-label={`${counted(sum(counts), "failure")} in the period`}
    >
      <path d={bars.join("")} fill={COLOURS[reason]} />
    </svg>
  );
}
