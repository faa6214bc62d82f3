import { captureScenario, stoppedArtemisTap } from '../backlog.ts';
import type { Scenario } from '../scenario.ts';

export const scenario: Scenario = captureScenario(stoppedArtemisTap);
