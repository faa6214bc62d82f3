import type { GraphQLResolveInfo } from 'graphql';
import { endingOfError, SUCCEEDED } from '../../access/audit.ts';
import { mayRead, requireView } from '../../access/roles.ts';
import { Failure } from '../../model/failure.ts';
import type { Maybe } from '../../model/input.ts';
import { remember } from '../../model/memo.ts';
import { type PagingArguments, pagingFrom } from '../../model/paging.ts';
import type { StreamStart } from '../../stream/feed.ts';
import { SearchLimits } from '../../stream/history/limits.ts';
import { partsOfId, type ViewBatch, type ViewMessage } from '../items.ts';
import { type Test, type Where, whereTest } from '../payload/where.ts';
import { Reader, type ViewPage } from '../reader.ts';
import type { Source } from '../source.ts';
import type { ViewContext } from './builder.ts';

export const limitsOf = remember((_context: ViewContext) => new SearchLimits(), new WeakMap());

/** The one way to a view's messages. */
export function readerOf(
  source: Source,
  { principal }: ViewContext,
  info: GraphQLResolveInfo,
  test?: () => Test,
): Reader {
  const { name, trusted } = source.view;
  requireView(principal, name);
  if (trusted && !trusted.has(info))
    throw new Failure('FORBIDDEN', `The view ${name} takes only its trusted documents.`);
  return new Reader(source, principal.claims ?? {}, test?.());
}

function filtered(name: string, where: Maybe<Where>, context: ViewContext, info: GraphQLResolveInfo): Reader {
  const source = context.sources.get(name) as Source;
  return readerOf(source, context, info, where ? () => whereTest(source.view.type, where) : undefined);
}

export function pageOf(
  name: string,
  args: PagingArguments & { where?: Maybe<Where> },
  context: ViewContext,
  info: GraphQLResolveInfo,
): Promise<ViewPage> {
  return filtered(name, args.where, context, info).page(pagingFrom(args), limitsOf(context));
}

export async function streamOf(
  name: string,
  { after, start, where }: { after?: Maybe<string>; start?: Maybe<StreamStart>; where?: Maybe<Where> },
  context: ViewContext,
  info: GraphQLResolveInfo,
): Promise<AsyncIterableIterator<ViewBatch>> {
  const reader = filtered(name, where, context, info);
  const from = context.resumeAfter || after || null;
  const description = `view ${name} ${JSON.stringify({ ...(from ? { after: from } : { start }), where: where ? '(not recorded)' : undefined })}`;
  const finish = await context.audit.begin({
    actor: context.principal.id,
    action: 'STREAM_OPEN',
    broker: null,
    node: null,
    description,
  });
  try {
    const stream = await reader.open(from, start ?? 'NOW');
    await finish(SUCCEEDED);
    return stream;
  } catch (error) {
    await finish(endingOfError(error));
    throw error;
  }
}

export function messageWithId(
  id: string,
  context: ViewContext,
  info: GraphQLResolveInfo,
): Promise<ViewMessage | null> | null {
  const [name, cursor] = partsOfId(id);
  const source = context.sources.get(name);
  if (!source || !mayRead(context.principal, name)) return null;
  const reader = readerOf(source, context, info);
  return limitsOf(context).serially(() => reader.message(cursor));
}
