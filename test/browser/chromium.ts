import { type Browser, chromium } from 'playwright-core';
import { findProgram } from '../../src/sandbox/programs.ts';

const NAMES = ['chromium', 'chromium-browser', 'google-chrome'];

export function chromiumPath(): string {
  const path = process.env.TAPLINE_CHROMIUM || NAMES.map((name) => findProgram(name)).find(Boolean);
  if (!path) throw new Error('Install Chromium, or set TAPLINE_CHROMIUM to the path of its program.');
  return path;
}

/** The installed Chromium, headless. Playwright's own flags already keep it from calling home. */
export function launchChromium(): Promise<Browser> {
  return chromium.launch({ executablePath: chromiumPath(), args: ['--disable-gpu', '--disable-quic'] });
}
