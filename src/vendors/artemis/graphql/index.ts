import './comparison.ts';
import './divert-changes.ts';
import './export.ts';
import './inventory.ts';
import './routing.ts';
import './setting-changes.ts';
import './tap.ts';
import './topic-subscription.ts';
