export { MAX_PREFETCH } from '../drain/receiver.ts';
