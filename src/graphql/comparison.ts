import './divert.ts';
