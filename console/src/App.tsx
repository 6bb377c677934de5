// The frame around every page: signing in, navigation, and the table of pages.
import { Code } from "@connectrpc/connect";
import { useQuery } from "@tanstack/react-query";
import { useEffect, useRef, type ComponentType } from "react";
import { codeOf, isUnanswered, REFRESH_MS } from "./api/cache";
import { Caller, useMay } from "./api/caller";
import { api } from "./api/client";
import { RunPage } from "./archive/RunPage";
import { CausePage } from "./causes/CausePage";
import { CausesPage } from "./causes/CausesPage";
import { DrainsPage } from "./drains/DrainsPage";
import { CallerRole, type GetCallerResponse } from "./gen/dlo/v1/access_service_pb";
import icon from "./icon.svg";
import { JobPage } from "./jobs/JobPage";
import { JobsPage } from "./jobs/JobsPage";
import { LetterPage } from "./letter/LetterPage";
import { ArchivePage } from "./records/ArchivePage";
import { AuditPage } from "./records/AuditPage";
import { RulesPage } from "./records/RulesPage";
import { useRoute, useVisitName } from "./route";
import { SearchPage } from "./search/SearchPage";
import { listenForShortcuts } from "./shortcuts";
import { isSignedOn, signOutEverywhere } from "./signOn/session";
import { SignIn } from "./signOn/SignIn";
import { word } from "./text/format";
import { usePlace, Visit } from "./visit";
import { Freshness } from "./widgets/Freshness";
import { Heading } from "./widgets/layout";
import { Status } from "./widgets/states";
import { Toasts } from "./widgets/Toast";

interface Section {
  name: string;
  /** The method without which it is not offered. */
  needs: string;
  List: ComponentType<{ query: string }>;
  One?: ComponentType<{ id: string }>;
}

const SECTIONS: Section[] = [
  { name: "Causes", needs: "ListCauses", List: CausesPage, One: CausePage },
  { name: "Letters", needs: "SearchLetters", List: SearchPage, One: LetterPage },
  { name: "Jobs", needs: "ListJobs", List: JobsPage, One: JobPage },
  { name: "Drains", needs: "ListDrains", List: DrainsPage },
  { name: "Rules", needs: "ListRules", List: RulesPage },
  { name: "Archive", needs: "ListArchivedMonths", List: ArchivePage, One: RunPage },
  { name: "Audit", needs: "ListAuditEntries", List: AuditPage },
];

/** Longer than the wait for a sign-on provider, which may come first. */
const FIRST_ANSWER_MS = 15_000;

/** `failure` is why the sign-on that led back here did not work. */
export function App({ failure }: { failure?: string }) {
  const caller = useQuery({
    queryKey: ["caller"],
    queryFn: () => api.access.getCaller({}, { timeoutMs: FIRST_ANSWER_MS }),
    staleTime: Infinity,
    refetchOnWindowFocus: false,
    refetchInterval: ({ state }) => isUnanswered(state.error) && REFRESH_MS,
  });
  const code = caller.error && codeOf(caller.error);
  // While the provider is down, a static token is the way in.
  const isStuck = code === Code.Unavailable && !isUnanswered(caller.error) && isSignedOn();
  if (code === Code.Unauthenticated || code === Code.PermissionDenied || isStuck)
    return <SignIn refusal={caller.error} failure={failure} />;
  if (!caller.data)
    return (
      <main className="gate">
        <Heading title="Dead Letter Office" />
        <Status of={caller} what="the console" />
      </main>
    );
  return (
    <Caller value={caller.data}>
      <Toasts>
        <Frame caller={caller.data} />
      </Toasts>
    </Caller>
  );
}

function Frame({ caller }: { caller: GetCallerResponse }) {
  const { section, id, query } = useRoute();
  const may = useMay();
  const offered = SECTIONS.filter(({ needs }) => may(needs));
  const current = offered.find(({ name }) => name.toLowerCase() === section);
  const main = useRef<HTMLElement>(null);
  useEffect(listenForShortcuts, []);
  const visit = useVisitName();
  usePlace(visit, `${section}/${id}`, main);

  let page = (
    <Heading title="No such page" under="The address is wrong, or your role may not see it." />
  );
  if (current)
    page = id && current.One ? <current.One key={id} id={id} /> : <current.List query={query} />;
  return (
    <>
      <header className="bar">
        <a className="brand" href="#/" title={`Dead Letter Office ${caller.version}`}>
          <img src={icon} alt="" />
          dlo
        </a>
        <nav aria-label="Sections">
          {offered.map(({ name }) => (
            <a
              key={name}
              href={`#/${name.toLowerCase()}`}
              aria-current={name === current?.name ? "page" : undefined}
            >
              {name}
            </a>
          ))}
        </nav>
        <Freshness />
        {caller.hasToken && (
          <div className="actions">
            <span>
              {caller.name} · {word(CallerRole, caller.role)}
              {caller.teams.length > 0 && ` · ${caller.teams.join(", ")}`}
            </span>
            <button onClick={signOutEverywhere}>Sign out</button>
          </div>
        )}
      </header>
      <main ref={main} tabIndex={-1}>
        <Visit value={visit}>{page}</Visit>
      </main>
    </>
  );
}
