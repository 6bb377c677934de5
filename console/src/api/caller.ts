// Who is signed in, and what they may do.
import { createContext, useContext } from "react";
import { CallerRole, type GetCallerResponse } from "../gen/dlo/v1/access_service_pb";

export const Caller = createContext<GetCallerResponse | undefined>(undefined);

/** Gives a test of a method's name, such as "PlanReplay". */
export function useMay() {
  const methods = useContext(Caller)?.methods ?? [];
  return (method: string) => methods.some((allowed) => allowed.endsWith(`/${method}`));
}

export const useSeesContent = () => useContext(Caller)?.role !== CallerRole.VIEWER;

export function useSeesUnmasked() {
  const role = useContext(Caller)?.role;
  return role !== CallerRole.VIEWER && role !== CallerRole.SUPPORT;
}
