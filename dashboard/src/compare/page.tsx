import type { JSX } from 'preact';
import type { PageProps } from '../routes.ts';

export function Page({ route }: PageProps<'compare'>): JSX.Element {
  return <h1>{route.view}</h1>;
}
