import { type Journal, defined } from "./call.js";
import type { Erased, ForgetPlan, Forgotten } from "./generated/types.js";
import { type StoreOptions, callCore } from "./store.js";

export interface PlanForgetOptions extends StoreOptions {
  journal: Journal;
  /** By default every team and agent that can be found. An agent includes the person's own one, and needs its team. */
  only?: { team_id?: string; agent_id?: string };
}

export interface ForgetOptions extends StoreOptions {
  /** It keeps the person out of later imports. */
  journal: Journal;
  /** Also removes the plan's `shared_summaries`, which costs every user of those agents theirs. */
  erase_shared?: boolean;
}

/** Finds all that Memory Core holds of one person, for someone to confirm. It changes nothing. */
export function planForget(person: string, options: PlanForgetOptions): Promise<ForgetPlan> {
  return callCore(options, (core, call, log, rest) => core.plan_forget(call.state, log, defined({ ...rest, person })));
}

/** Empties the scopes that a plan showed, reads back, and keeps the person out. It is safe to abort and to repeat. */
export function forget(plan: ForgetPlan, options: ForgetOptions): Promise<Erased> {
  return callCore(options, (core, call, log, rest) => core.forget(call.state, log, defined(plan), defined(rest)));
}

/** The records of the forgotten people, or of this one, oldest first. */
export function listForgotten(journal: Journal, person?: string): Promise<Forgotten[]> {
  return callCore({ journal }, (core, _, log) => core.list_forgotten(log, person));
}

/** Lets later imports bring a person in again. The id of their record will do too. */
export function liftForgetting(journal: Journal, person: string): Promise<Forgotten[]> {
  return callCore({ journal }, (core, _, log) => core.lift_forgetting(log, person));
}
