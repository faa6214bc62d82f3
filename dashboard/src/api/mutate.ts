import type { HazardFactsFragment, TypedDocumentString } from '../generated/graphql.ts';
import { type Problem, type RequestOptions, request } from './client.ts';

export interface Refusal extends Problem {
  hazards?: HazardFactsFragment[];
}

export type Success<Data> = Exclude<Data[Exclude<keyof Data, '__typename'>], { __typename: 'Failure' }>;
export type Outcome<Data> = { success: Success<Data>; failure?: never } | { success?: never; failure: Refusal };

const UNKNOWN: Refusal = {
  code: 'NO_ANSWER',
  message: 'The gateway did not answer. Whether the change was made is unknown.',
};

/** Runs a document of one mutation, which selects `__typename ...Refusal` on its result. */
export async function mutate<Data extends object, Variables>(
  document: TypedDocumentString<Data, Variables>,
  variables: NoInfer<Variables>,
  options?: RequestOptions,
): Promise<Outcome<Data>> {
  const { data, problem } = await request(document, variables, options?.signal, options?.timeoutMs);
  const [result] = Object.values(data ?? {}) as ((Refusal & { __typename: string }) | undefined)[];
  if (!result) return { failure: problem && problem.code !== 'NO_ANSWER' ? problem : UNKNOWN };
  return result.__typename === 'Failure' ? { failure: result } : { success: result as Success<Data> };
}
