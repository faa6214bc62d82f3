export const MASK_HAZARDS = {} as const;
