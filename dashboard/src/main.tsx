import { render } from 'preact';
import { request } from './api/client.ts';
import { graphql } from './generated/gql.ts';

const Viewer = graphql(`query Viewer { viewer { id role } }`);

const { data, problem } = await request(Viewer, {});
render(
  <p>
    {data?.viewer.id ?? problem?.message} <a href="graphql">GraphiQL</a>
  </p>,
  document.getElementById('app') as HTMLElement,
);
