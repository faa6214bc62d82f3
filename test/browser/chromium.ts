import { type Browser, chromium } from 'playwright-core';
import { findProgram } from '../../src/sandbox/programs.ts';

const NAMES = ['chromium', 'chromium-browser', 'google-chrome'];

/** The installed Chromium, headless. Playwright's own flags already keep it from calling home. */
export function launchChromium(): Promise<Browser> {
  const executablePath = process.env.TAPLINE_CHROMIUM || NAMES.map((name) => findProgram(name)).find(Boolean);
  if (!executablePath) throw new Error('Install Chromium, or set TAPLINE_CHROMIUM to the path of its program.');
  return chromium.launch({ executablePath, args: ['--disable-gpu', '--disable-quic'] });
}
