// Prints each failure in vitest's JSON reports, and then the counts. It is brief, because a long log keeps only its end.
import { existsSync, readFileSync } from 'node:fs';
import { basename, relative } from 'node:path';
import { stripVTControlCharacters } from 'node:util';

const LINES_SHOWN = 3;
const LINE_LENGTH = 300;

const isFailed = ({ status }) => status === 'failed';

/** The first lines of a message, and the place in the test file where it arose. */
function excerpt(message, file) {
  const lines = stripVTControlCharacters(message).split('\n');
  const text = lines.filter((line) => line.trim() && !/^\s+at /.test(line)).slice(0, LINES_SHOWN);
  const line = message.split(`${file}:`)[1]?.match(/^\d+/)?.[0];
  return [...text, ...(line ? [`at line ${line}`] : [])].map((each) => `\n    ${each.slice(0, LINE_LENGTH)}`).join('');
}

/** A file that fails while loading, or in a hook, has no failed test of its own: it counts as one. */
function failuresOf(file) {
  const path = relative(process.cwd(), file.name);
  const tests = file.assertionResults.filter(isFailed);
  if (tests.length === 0) return isFailed(file) ? [`${path}${excerpt(file.message ?? '', file.name)}`] : [];
  return tests.map(({ fullName, failureMessages }) => `${path} > ${fullName}${excerpt(failureMessages[0], file.name)}`);
}

let passed = 0;
const failures = [];
for (const path of process.argv.slice(2)) {
  const suite = basename(path, '.json');
  const report = existsSync(path) ? JSON.parse(readFileSync(path, 'utf8')) : { testResults: [] };
  if (report.testResults.length === 0) failures.push(`[${suite}] ran no tests`);
  passed += report.numPassedTests ?? 0;
  failures.push(...report.testResults.flatMap(failuresOf).map((failure) => `[${suite}] ${failure}`));
}
for (const failure of failures) console.log(`FAIL ${failure}`);
console.log(`${passed} passed, ${failures.length} failed`);
process.exitCode = failures.length > 0 ? 1 : 0;
