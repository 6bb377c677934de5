// Above a list of letters: a closer look at all of them, and the rarer things to do with them.
import { useMemo, type ReactNode } from "react";
import { useMay } from "../api/caller";
import { EraseButton } from "../archive/EraseDialog";
import { RegroupButton } from "../causes/RegroupDialog";
import type { Letter } from "../gen/dlo/v1/letter_pb";
import { useParam } from "../route";
import { ExportButton } from "../transfer/ExportDialog";
import { Choice } from "../widgets/layout";
import { Explain } from "./Explain";
import { fieldsOf } from "./fields";
import { Split } from "./Split";
import { Totals } from "./Totals";

const NEEDS = { Explain: "ExplainLetters", Split: "ListCauses", Totals: "ListTotals" };
type View = keyof typeof NEEDS;

interface Props {
  query: string;
  /** Those that the page shows. */
  letters: Letter[];
  /** The query is that of one cause, which is explained unasked. */
  isOneCause?: boolean;
  /** Further buttons. */
  children?: ReactNode;
}

export function Inspect({ query, letters, isOneCause, children }: Props) {
  const may = useMay();
  const [chosen, choose] = useParam("view");
  const views = (Object.keys(NEEDS) as View[]).filter((each) => may(NEEDS[each]));
  const view = views.find((each) => each === (chosen || (isOneCause && "Explain")));
  const fields = useMemo(() => fieldsOf(letters), [letters]);
  return (
    <>
      <div className="tools">
        <Choice
          label="Look closer"
          options={views}
          value={view}
          onChange={(next) => choose(next === view ? "none" : next)}
        />
        {/* A dialog is about one query, and closes when the page gets another. */}
        <div className="actions" key={query}>
          <ExportButton query={query} />
          {children}
          <RegroupButton query={query || "queue:*"} />
          <EraseButton query={query} />
        </div>
      </div>
      {view === "Explain" && <Explain query={query} />}
      {view === "Split" && <Split query={query} fields={fields} isOneCause={isOneCause} />}
      {view === "Totals" && <Totals query={query} fields={fields} />}
    </>
  );
}
