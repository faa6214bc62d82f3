import './routing-changes.ts';
import './tap.ts';
import './topology.ts';
