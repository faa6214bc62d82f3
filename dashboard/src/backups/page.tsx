import type { JSX } from 'preact';
import { useEffect } from 'preact/hooks';
import { useHasRole } from '../role.ts';
import type { PageProps } from '../routes.ts';
import { Empty } from '../ui/states.tsx';
import { BackupPage } from './backup.tsx';
import { BackupLists } from './lists.tsx';
import { RestorePage } from './restore.tsx';
import './backups.css';

export function Page({ route }: PageProps<'backups'>): JSX.Element {
  const { backup, restore } = route;
  // The link that was followed is gone, and the shell takes all this for one page.
  useEffect(() => document.querySelector('main')?.focus(), [backup, restore]);
  if (!useHasRole('ADMIN')) {
    return (
      <>
        <h1>Backups</h1>
        <Empty>Backups need the role admin.</Empty>
      </>
    );
  }
  if (restore) return <RestorePage key={restore} id={restore} route={route} />;
  return backup ? <BackupPage key={backup} id={backup} route={route} /> : <BackupLists route={route} />;
}
