import './message-filter.ts';
