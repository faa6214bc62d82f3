import type { JSX } from 'preact';
import type { PageProps } from '../routes.ts';

export function Page({ route }: PageProps<'replay'>): JSX.Element {
  return <h1>{route.view}</h1>;
}
