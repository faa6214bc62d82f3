export { lifeOf } from '../drain/reading.ts';
